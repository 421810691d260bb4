package layer

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// LSTM splits x·Wx + prev_h·Wh + b into four blocks: the sigmoid gates i, f and
// o, then the tanh candidate g. It gives next_c = f ⊙ prev_c + i ⊙ g and
// next_h = o ⊙ tanh(next_c). A sequence starts with c = 0 and returns only h.
type LSTM struct {
	Sequence bool `json:"sequence"`
}

func (l LSTM) String() string {
	if l.Sequence {
		return "LSTM"
	}
	return "LSTM step"
}

// Signature implements [Layer].
func (l LSTM) Signature() Signature {
	sig := recurrentSignature(l.Sequence, "4H", "h", "c")
	sig.Fit = func(s Sizes) error { s["4H"] = 4 * s["H"]; return nil }
	return sig
}

type lstmSteps struct {
	gates, candidate, squash slopeSteps
	// dc joins the two paths by which the cell state reaches the loss.
	dc func(fromNext, throughH array) array
	// forgotten is the cell state that the forget gate multiplied.
	forgotten func(prev, next array) array
}

func lstmCell(z array, prev state, n notes) (state, cellPullback) {
	blocks := reshape(z, z.Shape[0], 4, last(z)/4)
	zi, zf, zo, zg := column(blocks, 0), column(blocks, 1), column(blocks, 2), column(blocks, 3)
	i, f := n.note("i", apply(zi, sigmoid.value)), n.note("f", apply(zf, sigmoid.value))
	o, g := n.note("o", apply(zo, sigmoid.value)), n.note("g", apply(zg, tanh.value))
	c := n.note("next_c", add(mul(f, prev.c), mul(i, g)))
	squashed := n.note("tanh_c", apply(c, tanh.value))

	return state{mul(o, squashed), c}, func(d state, _ array, bugs []nn.Bug) (array, array) {
		s := lstmSteps{newSlopeSteps(), newSlopeSteps(), newSlopeSteps(), add, func(prev, _ array) array { return prev }}
		nn.Apply(&s, bugs...)
		do := n.note("do", mul(d.h, squashed))
		throughH := mul(n.note("dtanh_c", mul(d.h, o)), n.note("slope_c", s.squash.slope(tanh, c, squashed)))
		dc := n.note("dc", s.dc(d.c, n.note("dc_by_h", throughH)))
		dprev := n.note("dprev_c", mul(dc, f))
		di, df, dg := n.note("di", mul(dc, g)), n.note("df", mul(dc, s.forgotten(prev.c, c))), n.note("dg", mul(dc, i))
		dz := stack(
			n.note("dz_i", mul(di, n.note("slope_i", s.gates.slope(sigmoid, zi, i)))),
			n.note("dz_f", mul(df, n.note("slope_f", s.gates.slope(sigmoid, zf, f)))),
			n.note("dz_o", mul(do, n.note("slope_o", s.gates.slope(sigmoid, zo, o)))),
			n.note("dz_g", mul(dg, n.note("slope_g", s.candidate.slope(tanh, zg, g)))),
		)
		return reshape(dz, z.Shape...), dprev
	}
}

func (l LSTM) run(in, _ []array, n notes) ([]array, pullback) {
	if l.Sequence {
		return runSequence(lstmCell, in, n)
	}
	_, next, back := unroll(lstmCell, stack(in[0]), state{in[1], in[2]}, in[3:], newest, n)
	return []array{next.h, next.c}, func(g []array, bugs []nn.Bug) []array {
		dx, prev, params := back(stack(g[0]), state{zerosLike(next.h), g[1]}, bugs)
		return append([]array{column(dx, 0), prev.h, prev.c}, params...)
	}
}

// Forward implements [nn.Op].
func (l LSTM) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l LSTM) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op].
func (l LSTM) Variants() []nn.Bug {
	pathMissing := mistake{"lstm-cell-path-missing",
		"The cell state reaches the loss twice, through the next cell state and through h. Its gradient needs both.",
		"An upstream gradient that is zero for one of the two."}
	const both = "dc = dnext_c + dh ⊙ o ⊙ (1 − tanh² c)"
	bugs := slices.Concat([]nn.Bug{
		pathMissing.as("dc = dnext_c", both, func(s *lstmSteps) { s.dc = func(next, _ array) array { return next } }),
		pathMissing.as("dc = dh ⊙ o ⊙ (1 − tanh² c)", both, func(s *lstmSteps) { s.dc = func(_, byH array) array { return byH } }),
		bpttStateOffByOne.as("df = dc ⊙ cₜ", "df = dc ⊙ cₜ₋₁", func(s *lstmSteps) {
			s.forgotten = func(_, next array) array { return next }
		}),
	},
		within(func(s *lstmSteps) *slopeSteps { return &s.gates }, slopeBugs("σ", "z_gate", "gate", sigmoidShortcut)),
		within(func(s *lstmSteps) *slopeSteps { return &s.candidate }, slopeBugs("tanh", "z_g", "g", tanhShortcut)),
		within(func(s *lstmSteps) *slopeSteps { return &s.squash }, slopeBugs("tanh", "c", "tanh_c", tanhShortcut)),
		stepBugs())
	if l.Sequence {
		neither := noCarry.hidden("A sequence of one step.").as("dhₜ = gₜ, dcₜ = 0", carried+", and dcₜ from there too", func(s *recurrentSteps) {
			s.carry = func(g array, _ state) state { return state{g, zerosLike(g)} }
		})
		bugs = slices.Concat(bugs, sequenceBugs(), []nn.Bug{neither})
	}
	return append(bugs, entryBugs()...)
}
