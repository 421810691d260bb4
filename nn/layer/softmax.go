package layer

import (
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// Softmax turns each row of x into probabilities.
type Softmax struct{}

func (Softmax) String() string { return "softmax" }

// Signature implements [Layer].
func (Softmax) Signature() Signature {
	return Signature{Inputs: []Slot{{Name: "x", Axes: "N C"}}, Outputs: []Slot{{Name: "out", Axes: "N C"}}}
}

// An axis gives the shape that is left of an array after a sum.
type axis func(a array) []int

func alongRows(a array) []int   { return without(a, 1) }
func downColumns(a array) []int { return without(a, 2) }
func overAll(array) []int       { return nil }

// softmax returns the probabilities, and their logarithms without overflow.
func softmax(x array, over axis, n notes) (p, logP array) {
	shape := over(x)
	shifted := n.note("shifted", sub(x, reduce(x, shape, math.Inf(-1), math.Max)))
	exps := n.note("exp", apply(shifted, math.Exp))
	sums := n.note("exp_sum", sumTo(exps, shape...))
	return n.note("probs", div(exps, sums)), sub(shifted, apply(sums, math.Log))
}

type softmaxSteps struct {
	over axis
	// dx is given ⟨g, p⟩ as inner.
	dx func(g, p, inner array) array
}

func softmaxBack(g, p array, bugs []nn.Bug, n notes) array {
	s := softmaxSteps{alongRows, func(g, p, inner array) array { return mul(p, sub(g, inner)) }}
	nn.Apply(&s, bugs...)
	return s.dx(g, p, n.note("inner", sumTo(n.note("weighted", mul(g, p)), s.over(p)...)))
}

func (Softmax) run(in, _ []array, n notes) ([]array, pullback) {
	p, _ := softmax(in[0], alongRows, n)
	return []array{p}, func(g []array, bugs []nn.Bug) []array {
		return []array{n.note("dx", softmaxBack(g[0], p, bugs, n))}
	}
}

// Forward implements [nn.Op].
func (l Softmax) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l Softmax) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op].
func (Softmax) Variants() []nn.Bug {
	// Leaving out g gives zero, which says nothing about the cause.
	return slices.Concat(softmaxBugs(), entryBugs()[1:])
}

func softmaxBugs() []nn.Bug {
	const right = "p ⊙ (g − Σ g ⊙ p along each row)"
	return []nn.Bug{
		softmaxDiagonalOnly.as("g ⊙ p(1 − p)", right, func(s *softmaxSteps) {
			s.dx = func(g, p, _ array) array { return mul(g, apply(p, sigmoid.slope)) }
		}),
		softmaxWrongAxis.as("p ⊙ (g − Σ g ⊙ p down each column)", right, func(s *softmaxSteps) { s.over = downColumns }),
		softmaxWrongAxis.as("p ⊙ (g − Σ g ⊙ p over the whole array)", right, func(s *softmaxSteps) { s.over = overAll }),
		missingActivationDerivative.hidden("A loss whose gradient already includes the softmax, as p − y does.").as(
			"g passes through the softmax unchanged", right, func(s *softmaxSteps) { s.dx = func(g, _, _ array) array { return g } }),
	}
}
