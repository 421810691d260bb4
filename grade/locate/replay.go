package locate

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// Bounds on the search for a cure.
const (
	mostTried    = 48      // events redone to see whether a value mends any
	mostFollowed = 400     // and to see how many, if it does
	mostWork     = 150_000 // operations redone in one inquiry
)

// replayer redoes part of a trace, here in Go, with one value replaced.
type replayer struct {
	*inquiry
	operations map[*event]operation
	work       int
}

// cure is a right value that, in place of an event's, makes the code after it
// compute right values that it now lacks. That code is then sound, and the
// event is where the cure ought to have been.
type cure struct {
	nn.Array
	// mended counts the events that it puts right, and first is the first of them.
	mended int
	first  *event
}

// cureFor returns the best cure for e. If there is none, it mends nothing.
func (r *replayer) cureFor(e *event) (best cure) {
	after := r.downstream(e, mostTried)
	if !slices.ContainsFunc(after, r.mendable) {
		return best
	}
	var all []*event
	values := map[*event]nn.Array{}
	try := func(a nn.Array) {
		if values[e] = a; r.work > mostWork || same(a, e.Array, r.tolerance) || len(r.mend(a, after, values)) == 0 {
			return
		}
		if all == nil {
			all = r.downstream(e, mostFollowed)
		}
		if mended := r.mend(a, all, values); len(mended) > best.mended {
			best = cure{a, len(mended), mended[0]}
		}
	}
	if e.constant {
		if e.size == 1 {
			try(nn.Scalar("N", r.samples))
		}
		return best
	}
	pool := r.right.arrays
	if e.size > 1 {
		pool = slices.Concat(pool, r.derived().arrays)
	}
	for _, array := range pool {
		if e.size == 1 && len(array.Shape) > 2 {
			continue // too many to try one by one
		}
		for piece := range pieces(array, e.Shape) {
			if try(piece); r.samples > 1 {
				try(scaled(piece, r.samples))
			}
		}
	}
	return best
}

// downstream lists in order the first events that follow from e and can be redone.
func (r *replayer) downstream(e *event, most int) (after []*event) {
	next := slices.Clone(e.consumers)
	for len(next) > 0 && len(after) < most {
		first := slices.MinFunc(next, func(a, b *event) int { return a.time - b.time })
		next = slices.DeleteFunc(next, func(e *event) bool { return e == first })
		if !r.suspect.has(first) {
			continue
		}
		if _, ok := r.operations[first]; !ok {
			r.operations[first] = operationOf(first, r.tolerance)
		}
		if r.operations[first] != nil {
			after, next = append(after, first), append(next, first.consumers...)
		}
	}
	return after
}

func (r *replayer) mendable(e *event) bool {
	return r.doubtful(e) || !e.moves() && r.symptomatic(e) || r.misscaled(e)
}

// misscaled reports whether an event is a wrong result that is a multiple of the right one.
func (q *inquiry) misscaled(e *event) bool {
	return slices.ContainsFunc(q.wrong, func(r result) bool { return slices.Contains(r.events, e) && r.ratio(q.tolerance) != 0 })
}

// mend redoes events, and returns those that come out as right values that were lacking.
func (r *replayer) mend(cure nn.Array, after []*event, values map[*event]nn.Array) (mended []*event) {
	var inputs []nn.Array
	misses := 0
	for _, e := range after {
		inputs = inputs[:0]
		for _, in := range e.inputs {
			if a, changed := values[in]; changed {
				inputs = append(inputs, a)
			} else {
				inputs = append(inputs, in.Array)
			}
		}
		r.work += 1 + e.size/16
		values[e] = r.operations[e](inputs)
		if !r.mendable(e) {
			continue
		}
		// Undoing the step that led to the cure proves nothing.
		if m := r.right.match(values[e]); m.found() && cure.Name != stepFrom+m.array.Name && r.lacked(values[e]) {
			mended, misses = append(mended, e), 0
		} else if misses++; misses == 12 {
			break // no formula takes so many steps from one intermediate to the next
		}
	}
	return mended
}

// lacked reports whether some number of an array is nowhere in the trace.
func (q *inquiry) lacked(a nn.Array) bool {
	if q.present == nil {
		all := nn.Array{}
		for v := range q.latest {
			all.Data = append(all.Data, v)
		}
		q.present = newKnown([]nn.Array{all}, []float64{1}, q.tolerance)
	}
	return slices.ContainsFunc(a.Data, func(v float64) bool { return telling(v) && len(q.present.near(v, q.tolerance/30)) == 0 })
}
