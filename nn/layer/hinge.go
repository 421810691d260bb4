package layer

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// HingeLoss is the multiclass SVM loss: max(0, xⱼ − x_y + 1), summed over the
// classes j other than the label y and averaged over the samples.
type HingeLoss struct{}

func (HingeLoss) String() string { return "hinge loss" }

// Signature implements [Layer].
func (HingeLoss) Signature() Signature { return scoresAndLabels() }

// excess returns xⱼ − x_y + 1 for one-hot labels y. It is 1 at the label itself.
func excess(x, y array) array { return add(sub(x, sumTo(mul(x, y), alongRows(x)...)), scalar(1)) }

type hingeSteps struct {
	// pull is what the true class loses, given how many margins are violated.
	pull func(count float64) float64
}

func (HingeLoss) run(in, given []array, n notes) ([]array, pullback) {
	x, y := in[0], oneHot(given[0], last(in[0]))
	margins := n.note("margins", sub(n.note("clamped", apply(n.note("excess", excess(x, y)), relu.value)), y))
	loss := n.note("loss", scale(sumTo(margins), 1/float64(x.Shape[0])))

	return []array{loss}, func(g []array, bugs []nn.Bug) []array {
		s := hingeSteps{func(count float64) float64 { return count }}
		nn.Apply(&s, bugs...)
		violated := n.note("violated", apply(margins, isPositive))
		counts := n.note("counts", sumTo(violated, alongRows(x)...))
		delta := n.note("delta", sub(violated, mul(y, apply(counts, s.pull))))
		return []array{n.note("dx", meanBack(delta, g[0], x, array{}, bugs))}
	}
}

// Clearance implements [Kinked].
func (HingeLoss) Clearance(c nn.Case) float64 {
	return nearestZero(excess(c.Inputs[0], oneHot(c.Given[0], last(c.Inputs[0]))))
}

// Forward implements [nn.Op].
func (l HingeLoss) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l HingeLoss) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op].
func (HingeLoss) Variants() []nn.Bug {
	countMissing := mistake{"hinge-count-missing",
		"The true class's score is in every violated margin, so its gradient is minus their number.",
		"Exactly one violated margin in each sample."}
	const right = "the true class gets −(number of violated margins)"
	return slices.Concat([]nn.Bug{
		countMissing.as("the true class gets −1", right, func(s *hingeSteps) { s.pull = one }),
		countMissing.as("the true class gets −1 if any margin is violated", right, func(s *hingeSteps) { s.pull = isPositive }),
		countMissing.hidden("No violated margin at all.").as("the true class gets 0", right, func(s *hingeSteps) {
			s.pull = func(float64) float64 { return 0 }
		}),
	}, meanBugs(), []nn.Bug{signFlipped()})
}
