package layer

import (
	"math"
	"strings"

	"github.com/nabla/nabla/nn"
)

// WordLoss is word2vec's loss for a centre vector v and one outside word o,
// whose vector is a row of U. By default it is −ln softmax(U·v)[o].
type WordLoss struct {
	// Negative selects negative sampling: −ln σ(u_o·v) − Σₖ ln σ(−uₖ·v) over the
	// given words k, which may repeat but are never o.
	Negative bool `json:"negative"`
}

func (l WordLoss) String() string {
	if l.Negative {
		return "negative sampling"
	}
	return "naive softmax"
}

// Signature implements [Layer].
func (l WordLoss) Signature() Signature {
	return Signature{Inputs: []Slot{{Name: "v", Axes: "D"}, outsideVectors}, Given: l.words(""), Outputs: []Slot{Loss}}
}

var outsideVectors = Slot{Name: "U", Axes: "V D", FanIn: "D"}

func (l WordLoss) words(axes string) []Slot {
	words := []Slot{{Name: "outside", Axes: axes, IndexOf: "V"}}
	if l.Negative {
		words = append(words, Slot{Name: "negatives", Axes: strings.TrimSpace(axes + " K"), IndexOf: "V", Unlike: "outside"})
	}
	return words
}

func (l WordLoss) run(in, given []array, n notes) ([]array, pullback) {
	v, u := reshape(in[0], 1, last(in[0])), in[1]
	if l.Negative {
		return negativeSampling(v, u, given[0], given[1], n)
	}
	scores := n.note("scores", dot(v, transpose(u)))
	loss, back := SoftmaxLoss{}.run([]array{scores}, []array{reshape(given[0], 1)}, n)
	return loss, func(g []array, bugs []nn.Bug) []array {
		s := naiveSteps{dot, func(delta, v array) array { return dot(transpose(delta), v) }}
		nn.Apply(&s, bugs...)
		delta := back(g, bugs)[0]
		return []array{n.note("dv", row(s.dv(delta, u), 0)), n.note("dU", s.du(delta, v))}
	}
}

type naiveSteps struct {
	dv, du func(delta, other array) array
}

type samplingSteps struct {
	// outside and negative give the slope of a word's loss at its score.
	outside, negative func(score float64) float64
	toRow             accumulate
}

func negativeSampling(v, u, outside, negatives array, n notes) ([]array, pullback) {
	softplus := func(z float64) float64 { return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) } // −ln σ(−z)
	uo, uk := n.note("u_outside", lookUp(u, outside)), n.note("u_negatives", lookUp(u, negatives))
	zo, zk := n.note("outside_score", dot(uo, transpose(v))), n.note("negative_scores", dot(uk, transpose(v)))
	loss := n.note("loss", scalar(softplus(-zo.Data[0])+sumTo(apply(zk, softplus)).Data[0]))

	return []array{loss}, func(g []array, bugs []nn.Bug) []array {
		s := samplingSteps{func(z float64) float64 { return -sigmoid.value(-z) }, sigmoid.value, plus}
		nn.Apply(&s, bugs...)
		n.note("outside_sigmoid", apply(zo, sigmoid.value))
		n.note("negative_sigmoids", apply(scale(zk, -1), sigmoid.value))
		do := n.note("outside_delta", mul(apply(zo, s.outside), g[0]))
		dk := n.note("negative_deltas", mul(apply(zk, s.negative), g[0]))
		dv := add(n.note("dv_outside", dot(do, uo)), n.note("dv_negatives", dot(transpose(dk), uk)))
		du := add(scatter(u, outside, n.note("du_outside", dot(do, v)), plus), scatter(u, negatives, n.note("du_negatives", dot(dk, v)), s.toRow))
		return []array{n.note("dv", row(dv, 0)), n.note("dU", du)}
	}
}

// Forward implements [nn.Op].
func (l WordLoss) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l WordLoss) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op].
func (l WordLoss) Variants() []nn.Bug {
	if l.Negative {
		return append(samplingBugs(), signFlipped())
	}
	return append(naiveBugs(), signFlipped())
}

func naiveBugs() []nn.Bug {
	return append(crossEntropyBugs(),
		missingTranspose.as("dv = U·(p − y)", "dv = Uᵀ·(p − y)", func(s *naiveSteps) {
			s.dv = func(delta, u array) array { return dot(delta, transpose(u)) }
		}),
		missingTranspose.as("dU = v·(p − y)ᵀ", "dU = (p − y)·vᵀ", func(s *naiveSteps) {
			s.du = func(delta, v array) array { return dot(transpose(v), delta) }
		}))
}

func samplingBugs() []nn.Bug {
	const outside, negative = "the outside word's factor is σ(u·v) − 1", "a negative word's factor is 1 − σ(−u·v)"
	return []nn.Bug{
		duplicateIndexLost.as("dU[negatives] += …, in one indexed step", "add once for each occurrence", func(s *samplingSteps) { s.toRow = replace }),
		flippedSign.as("the outside word's factor is 1 − σ(u·v)", outside, func(s *samplingSteps) {
			s.outside = func(z float64) float64 { return sigmoid.value(-z) }
		}),
		flippedSign.as("a negative word's factor is σ(−u·v) − 1", negative, func(s *samplingSteps) {
			s.negative = func(z float64) float64 { return -sigmoid.value(z) }
		}),
		wrongLocalDerivative.hidden("Scores near zero, where σ(z) and σ(−z) agree.").as(
			"a negative word's factor is 1 − σ(u·v)", negative, func(s *samplingSteps) {
				s.negative = func(z float64) float64 { return sigmoid.value(-z) }
			}),
	}
}
