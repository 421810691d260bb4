package locate

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// beforeCrash returns the line that made an operand unfit, or else that of the crash itself.
func (q *inquiry) beforeCrash(crash *event) Place {
	for _, e := range q.events {
		if q.suspect.has(e) && adds(e) && e.size > max(e.inputs[0].size, e.inputs[1].size) && !q.needed.has(e) {
			return q.blame(e) // a column met a row, and NumPy stretched both
		}
		if q.doubtful(e) && !q.plausible(e) && (q.symptomatic(e) || q.misshapen(e) || crash.constant) {
			return q.origin(e)
		}
		if e.kind == picked && e.size == 0 && e.frame == crash.frame {
			return q.blame(e)
		}
		slice := e.kind == picked && e.moves() && e.size != e.carried[0].size && q.open(e)
		if slice && e.Place != crash.Place && q.misshapen(e) {
			return Place{}
		}
		// A size that was worked out on another line is as likely to be wrong as the index.
		size := e.kind == bound && e.moves() && e.constant && e.size == 1 && (e.inputs[0].kind == computed || q.suspect.has(e))
		if q.raised == "IndexError" && size && e.frame == crash.frame && !q.cleared.has(e) {
			return Place{}
		}
		// So is the key under which something was stored.
		if q.raised == "KeyError" && e.kind == stored && e.frame == crash.frame {
			return Place{}
		}
	}
	return crash.Place
}

// misshapen reports whether no right value, nor any piece of one, has an event's shape.
func (q *inquiry) misshapen(e *event) bool {
	return !slices.ContainsFunc(q.right.arrays, func(a nn.Array) bool {
		for range pieces(a, e.Shape) {
			return true
		}
		return false
	})
}

// adds reports whether an event is the sum or the difference of two others.
func adds(e *event) bool {
	if e.kind != computed || len(e.inputs) != 2 || e.flat() || e.inputs[0].sampled() || e.inputs[1].sampled() || min(e.inputs[0].size, e.inputs[1].size) == 0 {
		return false
	}
	return slices.ContainsFunc([]float64{1, -1}, func(sign float64) bool {
		return same(broadcast(e.inputs[0].Array, e.inputs[1].Array, func(a, b float64) float64 { return a + sign*b }), e.Array, 1e-6)
	})
}
