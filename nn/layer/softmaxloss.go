package layer

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// SoftmaxLoss is −Σ ln softmax(x)[y] / N, for scores x and labels y.
type SoftmaxLoss struct {
	// Temporal makes x (N, T, V) and counts only the positions at which a mask
	// is 1. The sum is still divided by N alone.
	Temporal bool `json:"temporal"`
}

func (l SoftmaxLoss) String() string {
	if l.Temporal {
		return "temporal softmax loss"
	}
	return "softmax loss"
}

// Signature implements [Layer].
func (l SoftmaxLoss) Signature() Signature {
	if !l.Temporal {
		return scoresAndLabels()
	}
	return Signature{
		Inputs:  []Slot{{Name: "x", Axes: "N T V"}},
		Given:   []Slot{{Name: "y", Axes: "N T", IndexOf: "V"}, {Name: "mask", Axes: "N T", Ones: 0.6}},
		Outputs: []Slot{Loss},
	}
}

func scoresAndLabels() Signature {
	return Signature{Inputs: []Slot{{Name: "x", Axes: "N C"}}, Given: []Slot{{Name: "y", Axes: "N", IndexOf: "C"}}, Outputs: []Slot{Loss}}
}

// meanSteps is the step from a sum of losses to their mean.
type meanSteps struct {
	// divisor is given the scores and a column with a 1 for each row that counts.
	divisor func(x, mask array) float64
}

func samples(x, _ array) float64 { return float64(x.Shape[0]) }

func meanBack(dsum, g, x, mask array, bugs []nn.Bug) array {
	s := meanSteps{samples}
	nn.Apply(&s, bugs...)
	return reshape(scale(dsum, g.Data[0]/s.divisor(x, mask)), x.Shape...)
}

type crossEntropySteps struct {
	over   axis
	delta  func(p, y array) array
	masked func(delta, mask array) array
}

func (l SoftmaxLoss) run(in, given []array, n notes) ([]array, pullback) {
	x := in[0]
	scores, y := asRows(x), n.note("one_hot", asRows(oneHot(given[0], last(x))))
	mask := scalar(1)
	if l.Temporal {
		mask = reshape(given[1], scores.Shape[0], 1)
	}
	_, logP := softmax(scores, alongRows, n)
	losses := n.note("losses", scale(mul(sumTo(mul(n.note("log_probs", logP), y), alongRows(y)...), mask), -1))
	loss := n.note("loss", scale(sumTo(losses), 1/samples(x, mask)))

	return []array{loss}, func(g []array, bugs []nn.Bug) []array {
		s := crossEntropySteps{alongRows, sub, mul}
		nn.Apply(&s, bugs...)
		p, _ := softmax(scores, s.over, notes{})
		delta := n.note("delta", s.delta(n.note("probs_again", guarded(p, bugs)), y))
		return []array{n.note("dx", meanBack(n.note("masked_delta", s.masked(delta, mask)), g[0], x, mask, bugs))}
	}
}

// Forward implements [nn.Op].
func (l SoftmaxLoss) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l SoftmaxLoss) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op].
func (l SoftmaxLoss) Variants() []nn.Bug {
	bugs := slices.Concat(crossEntropyBugs(), batchAxisBugs(), meanBugs())
	if l.Temporal {
		bugs = append(bugs,
			maskNotApplied.as("dx = (p − y) / N", "dx = mask ⊙ (p − y) / N", func(s *crossEntropySteps) {
				s.masked = func(delta, _ array) array { return delta }
			}),
			dividedBy(wrongBatchSize, "N·T", func(x, _ array) float64 { return float64(x.Shape[0] * x.Shape[1]) }),
			dividedBy(wrongBatchSize, "T", func(x, _ array) float64 { return float64(x.Shape[1]) }),
			dividedBy(wrongBatchSize, "the number of unmasked positions", func(_, mask array) float64 { return sumTo(mask).Data[0] }))
	}
	return append(bugs, signFlipped())
}

func crossEntropyBugs() []nn.Bug {
	return []nn.Bug{
		softmaxDiagonalOnly.as("−(y / p) ⊙ p(1 − p)", "p − y", func(s *crossEntropySteps) {
			s.delta = func(p, y array) array { return mul(y, sub(p, y)) }
		}),
		mistake{"extra-output-derivative",
			"p − y is already the gradient of the scores. Multiplying it by the slope counts the softmax twice.",
			"Training, which still makes progress because every sign is right.",
		}.as("(p − y) ⊙ p(1 − p)", "p − y", func(s *crossEntropySteps) {
			s.delta = func(p, y array) array { return mul(sub(p, y), apply(p, sigmoid.slope)) }
		}),
	}
}

func batchAxisBugs() []nn.Bug {
	const right = "p sums to 1 along each row"
	return []nn.Bug{
		softmaxWrongAxis.as("p sums to 1 down each column", right, func(s *crossEntropySteps) { s.over = downColumns }),
		softmaxWrongAxis.as("p sums to 1 over the whole array", right, func(s *crossEntropySteps) { s.over = overAll }),
	}
}

var wrongBatchSize = mistake{"wrong-batch-size",
	"The gradient is divided by some other count than the number of samples, which the loss is divided by.",
	"Sizes at which the two counts are equal."}

func dividedBy(m mistake, count string, divisor func(x, mask array) float64) nn.Bug {
	return m.as("the loss's gradient is divided by "+count, "it is divided by N", func(s *meanSteps) { s.divisor = divisor })
}

func meanBugs() []nn.Bug {
	missing := mistake{"missing-batch-mean",
		"The loss is a mean over the samples, but its gradient is that of their sum.",
		"With one sample the sum is the mean."}
	mismatch := mistake{"loss-scale-mismatch",
		"The gradient belongs to a constant multiple of the loss.",
		"A comparison of directions alone, or training with a tuned learning rate."}
	return []nn.Bug{
		dividedBy(missing, "1", func(_, _ array) float64 { return 1 }),
		dividedBy(doubleBatchMean, "N²", func(x, _ array) float64 { return float64(x.Shape[0] * x.Shape[0]) }),
		dividedBy(wrongBatchSize, "the number of classes", func(x, _ array) float64 { return float64(last(x)) }),
		dividedBy(mismatch, "the number of scores", func(x, _ array) float64 { return float64(len(x.Data)) }),
	}
}
