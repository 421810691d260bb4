package layer

import (
	"fmt"
	"slices"

	"github.com/nabla/nabla/nn"
)

// Dropout zeroes the entries of x at which the given mask is 0. It is inverted
// by default: training divides by Keep, and testing changes nothing.
type Dropout struct {
	// Keep is the probability with which the mask was 1.
	Keep float64 `json:"keep"`
	// Plain leaves training unscaled, and multiplies by Keep in testing.
	Plain bool `json:"plain"`
	// Test selects testing, which ignores the mask.
	Test bool `json:"test"`
}

func (d Dropout) String() string {
	style, mode := "inverted", "train"
	if d.Plain {
		style = "plain"
	}
	if d.Test {
		mode = "test"
	}
	return fmt.Sprintf("%s dropout, keep %g, %s mode", style, d.Keep, mode)
}

// Signature implements [Layer].
func (d Dropout) Signature() Signature {
	sig := elementwise("x")
	sig.Given, sig.Fit = []Slot{{Name: "mask", Axes: "*", Ones: d.Keep}}, d.fit
	return sig
}

func (d Dropout) fit(Sizes) error {
	if !(d.Keep > 0 && d.Keep <= 1) {
		return fmt.Errorf("keep is %g; it must be above 0 and at most 1", d.Keep)
	}
	return nil
}

// dropoutSteps works out what the gradient is multiplied by.
type dropoutSteps struct {
	trainScale, testScale func(k float64) float64
	masked                func(mask array, k float64) array
}

func newDropoutSteps() dropoutSteps {
	same := func(k float64) float64 { return k }
	return dropoutSteps{same, same, scale}
}

func (d Dropout) factor(s dropoutSteps, mask array) array {
	train, test := 1/d.Keep, 1.0
	if d.Plain {
		train, test = 1, d.Keep
	}
	if d.Test {
		return scalar(s.testScale(test))
	}
	return s.masked(mask, s.trainScale(train))
}

func (d Dropout) run(in, given []array, n notes) ([]array, pullback) {
	out := mul(in[0], n.note("scaled_mask", d.factor(newDropoutSteps(), given[0])))
	return []array{n.note("out", out)}, func(g []array, bugs []nn.Bug) []array {
		s := newDropoutSteps()
		nn.Apply(&s, bugs...)
		return []array{n.note("dx", mul(g[0], d.factor(s, given[0])))}
	}
}

// Forward implements [nn.Op].
func (d Dropout) Forward(c nn.Case) ([]nn.Array, error) { return forward(d, c) }

// Backward implements [nn.Op].
func (d Dropout) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(d, c, trace, bugs)
}

// Variants implements [nn.Op].
func (d Dropout) Variants() []nn.Bug {
	return slices.Concat(dropoutBugs(), []nn.Bug{
		scaleMissing.as("dx = g in test mode", "dx = g · keep, for plain dropout", func(s *dropoutSteps) { s.testScale = one }),
	}, entryBugs())
}

var scaleMissing = mistake{"dropout-scale-missing",
	"The forward pass rescales by the keep probability and the backward pass does not.",
	"Keeping every unit, or testing only the mode that has no scale."}

func one(float64) float64 { return 1 }

// dropoutBugs are those that show in training.
func dropoutBugs() []nn.Bug {
	lost := mistake{"dropout-mask-lost",
		"The backward pass does not use the mask of the forward pass, so dropped units get a gradient.",
		"Keeping every unit, test mode, or reseeding so that a new mask equals the old."}
	const right = "dx = g ⊙ mask / keep"
	return []nn.Bug{
		lost.as("dx = g", right, func(s *dropoutSteps) { s.masked = func(array, float64) array { return scalar(1) } }),
		lost.as("dx = g / keep", right, func(s *dropoutSteps) { s.masked = func(_ array, k float64) array { return scalar(k) } }),
		lost.as("dx = g ⊙ (a new mask) / keep", right, func(s *dropoutSteps) {
			// The old mask moved along by one stands for a new draw, and repeats.
			s.masked = func(mask array, k float64) array {
				return scale(array{Shape: mask.Shape, Data: slices.Concat(mask.Data[1:], mask.Data[:1])}, k)
			}
		}),
		scaleMissing.as("dx = g ⊙ mask", right, func(s *dropoutSteps) { s.trainScale = one }),
	}
}
