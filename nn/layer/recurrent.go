package layer

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// state is what one time step hands to the next, or its gradient. A plain RNN has no c.
type state struct{ h, c array }

// cell turns z = x·Wx + h·Wh + b and the previous state into the next state.
type cell func(z array, prev state, n notes) (state, cellPullback)

// cellPullback returns the gradients of z and of the previous c. It is handed
// the h that it made, so that a variant can hand it another.
type cellPullback func(d state, h array, bugs []nn.Bug) (dz, dc array)

// recurrentSteps is backpropagation through time, for any cell.
type recurrentSteps struct {
	input, hidden linearSteps
	// states picks from h₀ … h_T the states before and after step t, counted from 0.
	states func(t, steps int) (before, after int)
	// carry joins the gradient from above with that from the following step.
	carry func(g array, following state) state
	// total adds one step's term to dWx, dWh and db.
	total [3]func(sum, term array) array
}

// unroll runs a cell along x, (N, T, D), with the parameters Wx, Wh and b. It
// returns every h, the last state, and a pullback that takes their gradients to
// those of x, the first state and the parameters. A lone step sums nothing, so
// its total is newest, and a term of the wrong shape comes out as it is.
func unroll(step cell, x array, first state, params []array, total func(sum, term array) array, n notes) (
	array, state, func(g array, end state, bugs []nn.Bug) (array, state, []array),
) {
	wx, wh, b, steps := params[0], params[1], params[2], x.Shape[1]
	hs, backs, now := []array{first.h}, make([]cellPullback, steps), first
	for t := range steps {
		n := n.inside("t", t)
		z := add(add(n.note("xWx", dot(column(x, t), wx)), n.note("hWh", dot(now.h, wh))), b)
		now, backs[t] = step(n.note("z", z), now, n)
		hs = append(hs, n.note("next_h", now.h))
	}

	return n.note("h", stack(hs[1:]...)), now, func(g array, d state, bugs []nn.Bug) (array, state, []array) {
		s := recurrentSteps{
			input: newLinearSteps(), hidden: newLinearSteps(),
			states: func(t, _ int) (int, int) { return t, t + 1 },
			carry:  func(g array, following state) state { return state{add(g, following.h), following.c} },
			total:  [3]func(sum, term array) array{total, total, total},
		}
		nn.Apply(&s, bugs...)
		dx, totals := make([]array, steps), []array{zerosLike(wx), zerosLike(wh), zerosLike(b)}
		for t := steps - 1; t >= 0; t-- {
			n := n.inside("t", t)
			before, after := s.states(t, steps)
			d = s.carry(column(g, t), d)
			n.note("dnext_h", d.h)
			dz, dc := backs[t](d, hs[after], bugs)
			dx[t] = n.note("dx", s.input.dx(n.note("dz", dz), wx))
			d = state{n.note("dprev_h", s.hidden.dx(dz, wh)), dc}
			terms := []array{
				n.note("dWx", s.input.dw(column(x, t), dz)), n.note("dWh", s.hidden.dw(hs[before], dz)), n.note("db", s.input.db(dz)),
			}
			for i, name := range []string{"dWx_sum", "dWh_sum", "db_sum"} {
				totals[i] = n.note(name, s.total[i](totals[i], terms[i]))
			}
		}
		return n.note("dx", stack(dx...)), d, totals
	}
}

// runSequence is a layer from x, h0, Wx, Wh and b to every h. The first c is zero.
func runSequence(step cell, in []array, n notes) ([]array, pullback) {
	zero := zerosLike(in[1])
	h, _, back := unroll(step, in[0], state{in[1], zero}, in[2:], add, n)
	return []array{h}, func(g []array, bugs []nn.Bug) []array {
		dx, first, params := back(g[0], state{zero, zero}, bugs)
		return append([]array{dx, first.h}, params...)
	}
}

// recurrentSignature has the given states between x and the parameters. The
// parameters are width wide.
func recurrentSignature(sequence bool, width string, states ...string) Signature {
	sig := Signature{
		Inputs:  []Slot{{Name: "x", Axes: "N T D"}, {Name: "h0", Axes: "N H"}},
		Outputs: []Slot{{Name: "h", Axes: "N T H"}},
	}
	if !sequence {
		sig = Signature{Inputs: []Slot{{Name: "x", Axes: "N D"}}}
		for _, name := range states {
			sig.Inputs = append(sig.Inputs, Slot{Name: "prev_" + name, Axes: "N H"})
			sig.Outputs = append(sig.Outputs, Slot{Name: "next_" + name, Axes: "N H"})
		}
	}
	sig.Inputs = append(sig.Inputs,
		Slot{Name: "Wx", Axes: "D " + width, FanIn: "D"}, Slot{Name: "Wh", Axes: "H " + width, FanIn: "H"}, Slot{Name: "b", Axes: width})
	return sig
}

// stepBugs show in a single step.
func stepBugs() []nn.Bug {
	return slices.Concat(
		[]nn.Bug{bpttStateOffByOne.as("dWh = hₜᵀ·dz", "dWh = hₜ₋₁ᵀ·dz", func(s *recurrentSteps) {
			s.states = func(t, _ int) (int, int) { return t + 1, t + 1 }
		})},
		within(func(s *recurrentSteps) *linearSteps { return &s.hidden }, transposeBugs("h", "Wh", "dz")),
		within(func(s *recurrentSteps) *linearSteps { return &s.input }, append(transposeBugs("x", "Wx", "dz"), biasBugs("dz")...)),
	)
}

var noCarry = mistake{"bptt-no-carry",
	"Each state also feeds the following step, but the gradient that comes back from there is dropped.",
	"A sequence of one step, or recurrent weights near zero."}

const carried = "dhₜ = gₜ + the gradient from step t+1"

// sequenceBugs need several steps to show.
func sequenceBugs() []nn.Bug {
	overwritten := func(which ...int) func(*recurrentSteps) {
		return func(s *recurrentSteps) {
			for _, i := range which {
				s.total[i] = newest
			}
		}
	}
	return []nn.Bug{
		noCarry.as("dhₜ = gₜ", carried, func(s *recurrentSteps) {
			s.carry = func(g array, following state) state { return state{g, following.c} }
		}),
		bpttStateOffByOne.as("the first step uses h[−1], the last state", "the first step uses h₀", func(s *recurrentSteps) {
			s.states = func(t, steps int) (int, int) { return (t+steps-1)%steps + 1, t + 1 }
		}),
		accumulatorOverwritten.as("dWx, dWh, db = one step's terms", "dWx, dWh, db += each step's terms", overwritten(0, 1, 2)),
		accumulatorOverwritten.as("dWx = one step's term", "dWx += each step's term", overwritten(0)),
		accumulatorOverwritten.as("dWh = one step's term", "dWh += each step's term", overwritten(1)),
		accumulatorOverwritten.as("db = one step's term", "db += each step's term", overwritten(2)),
	}
}
