package nn

import "strings"

// Bug is one way to get a backward pass wrong. Bugs combine: pass several to
// Backward. Variants of one mistake share a Name and differ in Wrong or Place.
type Bug struct {
	Name     string // such as "missing-activation-derivative"
	Summary  string // a sentence or two for the student
	Wrong    string // the formula as the bug has it
	Right    string // the formula as it should be
	HiddenBy string // why an easy test would not show it
	Place    Place

	// Edit is a func(*S) that replaces a step in S, the struct that holds the
	// named steps of some backward pass. See [Apply].
	Edit any `json:"-"`
}

// Apply makes to steps the edits of those bugs that were written for steps of
// this type. Other bugs belong to other passes and are left for them.
func Apply[S any](steps *S, bugs ...Bug) {
	for _, bug := range bugs {
		if edit, ok := bug.Edit.(func(*S)); ok {
			edit(steps)
		}
	}
}

// Place narrows a bug to a part of a dense network. The zero Place is
// everywhere; a layer and a tensor combine with |.
type Place uint8

// The places in a dense network.
const (
	OutputLayer Place = 1 << iota
	HiddenLayers
	WeightsOnly
	BiasesOnly
)

// String says where, as in "hidden layers, biases only". It is empty for everywhere.
func (p Place) String() string {
	var words []string
	for i, word := range []string{"output layer", "hidden layers", "weights only", "biases only"} {
		if p&(1<<i) != 0 {
			words = append(words, word)
		}
	}
	return strings.Join(words, ", ")
}

// String tells this variant from the others of its name.
func (b Bug) String() string {
	if b.Place == 0 {
		return b.Name + " (" + b.Wrong + ")"
	}
	return b.Name + " (" + b.Wrong + "; " + b.Place.String() + ")"
}
