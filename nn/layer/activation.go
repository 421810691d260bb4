package layer

import (
	"math"
	"slices"
	"strings"

	"github.com/nabla/nabla/nn"
)

// activation is a function of one number, with its slope in terms of its value.
type activation struct{ value, slope func(float64) float64 }

var (
	relu    = activation{func(z float64) float64 { return max(z, 0) }, isPositive}
	sigmoid = activation{func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }, func(a float64) float64 { return a * (1 - a) }}
	tanh    = activation{math.Tanh, func(a float64) float64 { return 1 - a*a }}
)

func isPositive(v float64) float64 {
	if v > 0 {
		return 1
	}
	return 0
}

// slopeSteps is the backward pass of a = f(z).
type slopeSteps struct {
	slope func(f activation, z, a array) array
}

func newSlopeSteps() slopeSteps {
	return slopeSteps{func(f activation, _, a array) array { return apply(a, f.slope) }}
}

func (f activation) run(z array, n notes) ([]array, pullback) {
	a := n.note("out", apply(z, f.value))
	return []array{a}, func(g []array, bugs []nn.Bug) []array {
		s := newSlopeSteps()
		nn.Apply(&s, bugs...)
		return []array{n.note("dx", mul(g[0], n.note("slope", s.slope(f, z, a))))}
	}
}

// slopeBugs are written for a = f(z) under the given names. The shortcut is the
// slope as a formula in a; it is empty where it works as well on z.
func slopeBugs(f, z, a, shortcut string) []nn.Bug {
	say := strings.NewReplacer("F", f, "Z", z, "A", a).Replace
	right := say("dZ = dA ⊙ F′(Z)")
	slope := func(step func(f activation, z, a array) array) func(*slopeSteps) {
		return func(s *slopeSteps) { s.slope = step }
	}
	bugs := []nn.Bug{
		missingActivationDerivative.as(say("dZ = dA"), right,
			slope(func(_ activation, z, _ array) array { return onesLike(z) })),
		mistake{"activation-for-derivative",
			"The gradient is multiplied by the activation's value where its slope belongs.",
			"Inputs at which value and slope agree, such as very negative ones for a sigmoid or a ReLU.",
		}.as(say("dZ = dA ⊙ F(Z)"), right, slope(func(_ activation, _, a array) array { return a })),
	}
	if shortcut == "" {
		return bugs
	}
	return append(bugs,
		mistake{"derivative-of-activated",
			"The derivative is taken at the activation's output, so the function is applied twice.",
			"Small inputs, at which the two slopes are close.",
		}.as(say("dZ = dA ⊙ F′(A)"), right,
			slope(func(f activation, _, a array) array { return apply(apply(a, f.value), f.slope) })),
		mistake{"shortcut-on-preactivation",
			"A formula for the slope that is meant for the activation's output is given its input.",
			"For tanh, inputs near zero, which it hardly changes.",
		}.as(say("dZ = dA ⊙ "+strings.ReplaceAll(shortcut, "A", "Z")), say("dZ = dA ⊙ "+shortcut),
			slope(func(f activation, z, _ array) array { return apply(z, f.slope) })),
	)
}

const sigmoidShortcut, tanhShortcut = "A(1 − A)", "(1 − A²)"

func elementwise(inputs ...string) Signature {
	sig := Signature{Outputs: []Slot{{Name: "out", Axes: "*"}}}
	for _, name := range inputs {
		sig.Inputs = append(sig.Inputs, Slot{Name: name, Axes: "*"})
	}
	return sig
}

// ReLU is out = max(0, x), for x of any shape.
type ReLU struct{}

func (ReLU) String() string { return "ReLU" }

// Signature implements [Layer].
func (ReLU) Signature() Signature { return elementwise("x") }

func (ReLU) run(in, _ []array, n notes) ([]array, pullback) { return relu.run(in[0], n) }

// Clearance implements [Kinked].
func (ReLU) Clearance(c nn.Case) float64 { return nearestZero(c.Inputs[0]) }

// Forward implements [nn.Op].
func (r ReLU) Forward(c nn.Case) ([]nn.Array, error) { return forward(r, c) }

// Backward implements [nn.Op].
func (r ReLU) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(r, c, trace, bugs)
}

// Variants implements [nn.Op].
func (ReLU) Variants() []nn.Bug { return slices.Concat(slopeBugs("relu", "x", "out", ""), entryBugs()) }

// Sigmoid is out = 1 / (1 + e⁻ˣ), for x of any shape.
type Sigmoid struct{}

func (Sigmoid) String() string { return "sigmoid" }

// Signature implements [Layer].
func (Sigmoid) Signature() Signature { return elementwise("x") }

func (Sigmoid) run(in, _ []array, n notes) ([]array, pullback) { return sigmoid.run(in[0], n) }

// Forward implements [nn.Op].
func (s Sigmoid) Forward(c nn.Case) ([]nn.Array, error) { return forward(s, c) }

// Backward implements [nn.Op].
func (s Sigmoid) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(s, c, trace, bugs)
}

// Variants implements [nn.Op].
func (Sigmoid) Variants() []nn.Bug {
	return slices.Concat(slopeBugs("σ", "x", "out", sigmoidShortcut), entryBugs())
}
