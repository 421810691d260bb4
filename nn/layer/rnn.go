package layer

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// RNN is next_h = tanh(x·Wx + prev_h·Wh + b), for one step or along a sequence.
type RNN struct {
	Sequence bool `json:"sequence"`
}

func (r RNN) String() string {
	if r.Sequence {
		return "RNN"
	}
	return "RNN step"
}

// Signature implements [Layer].
func (r RNN) Signature() Signature { return recurrentSignature(r.Sequence, "H", "h") }

func rnnCell(z array, _ state, n notes) (state, cellPullback) {
	return state{h: apply(z, tanh.value)}, func(d state, h array, bugs []nn.Bug) (array, array) {
		s := newSlopeSteps()
		nn.Apply(&s, bugs...)
		return mul(d.h, n.note("slope", s.slope(tanh, z, h))), array{}
	}
}

func (r RNN) run(in, _ []array, n notes) ([]array, pullback) {
	if r.Sequence {
		return runSequence(rnnCell, in, n)
	}
	_, next, back := unroll(rnnCell, stack(in[0]), state{h: in[1]}, in[2:], newest, n)
	return []array{next.h}, func(g []array, bugs []nn.Bug) []array {
		dx, prev, params := back(stack(g[0]), state{h: zerosLike(next.h)}, bugs)
		return append([]array{column(dx, 0), prev.h}, params...)
	}
}

// Forward implements [nn.Op].
func (r RNN) Forward(c nn.Case) ([]nn.Array, error) { return forward(r, c) }

// Backward implements [nn.Op].
func (r RNN) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(r, c, trace, bugs)
}

// Variants implements [nn.Op].
func (r RNN) Variants() []nn.Bug {
	bugs := slices.Concat(slopeBugs("tanh", "z", "h", tanhShortcut), stepBugs())
	if r.Sequence {
		shifted := bpttStateOffByOne.as("step t uses hₜ₋₂ and hₜ₋₁", "step t uses hₜ₋₁ and hₜ", func(s *recurrentSteps) {
			s.states = func(t, steps int) (int, int) { return (t + steps) % (steps + 1), t }
		})
		bugs = slices.Concat(bugs, sequenceBugs(), []nn.Bug{shifted})
	}
	return append(bugs, entryBugs()...)
}
