package nn

import (
	"cmp"
	"strings"
)

// Bug is one way to get a backward pass wrong. Bugs combine: pass several to
// Backward. Variants of one mistake share a Name and differ in Wrong or Place.
type Bug struct {
	Name     string // such as "missing-activation-derivative"
	Summary  string // a sentence or two for the student
	Wrong    string // the formula as the bug has it
	Right    string // the formula as it should be
	HiddenBy string // why an easy test would not show it
	Place    Place
	// Step says what the bug gets wrong, where its Name would not: bugs of one
	// Step are rivals. See [Bug.Excludes].
	Step string

	// Edit is a func(*S) that replaces a step in S, the struct that holds the
	// named steps of some backward pass. See [Apply].
	Edit any `json:"-"`
	// Tune is set where the bug has a free number, such as a learning rate. It
	// returns the variant that has v for that number, or the nearest sensible
	// one. The gradient nearest the output that it changes is linear in v.
	Tune func(v float64) Bug `json:"-"`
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

// Excludes reports whether b and other are rival ways to write one step in one
// place, so that no program has both.
func (b Bug) Excludes(other Bug) bool {
	const tensors, depth = WeightsOnly | BiasesOnly, 3
	apart := true
	for l := range depth {
		apart = apart && (!b.Place.covers(l, depth) || !other.Place.covers(l, depth))
	}
	apart = apart || (b.Place|other.Place)&tensors == tensors
	return !apart && cmp.Or(b.Step, b.Name) == cmp.Or(other.Step, other.Name)
}

// Place narrows a bug to a part of a dense network. The zero Place is
// everywhere; a layer and a tensor combine with |.
type Place uint8

// The places in a dense network.
const (
	OutputLayer Place = 1 << iota
	HiddenLayers
	// Code that is written out layer by layer can slip in just one of them.
	FirstHiddenLayer
	LastHiddenLayer
	WeightsOnly
	BiasesOnly
)

// covers reports whether p includes layer l of so many, counted from 0.
func (p Place) covers(l, layers int) bool {
	hidden := l < layers-1
	switch p &^ (WeightsOnly | BiasesOnly) {
	case OutputLayer:
		return !hidden
	case HiddenLayers:
		return hidden
	case FirstHiddenLayer:
		return hidden && l == 0
	case LastHiddenLayer:
		return l == layers-2
	}
	return true
}

// String says where, as in "hidden layers, biases only". It is empty for everywhere.
func (p Place) String() string {
	var words []string
	for i, word := range []string{"output layer", "hidden layers", "first hidden layer", "last hidden layer", "weights only", "biases only"} {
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
