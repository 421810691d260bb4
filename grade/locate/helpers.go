package locate

import (
	"cmp"
	"slices"
)

// call is a line, as run in one call of its function.
type call struct {
	Place
	frame int
}

// blame returns the line that answers for an event: its own or, inside a helper
// that has been seen to work, that of the call.
func (q *inquiry) blame(e *event) Place {
	e = cmp.Or(e.patch(), e)
	at := call{e.Place, e.frame}
	// A sum or a product of matrices can work on one shape and not on another.
	trusted := e.moves() || !slices.ContainsFunc(e.inputs, func(in *event) bool { return in.size > 1 && !slices.Equal(in.Shape, e.Shape) })
	for at.frame > 0 && (at.Line == 0 || trusted && q.worksElsewhere(at)) {
		f := q.frames[at.frame]
		if f.parent == 0 && at.Line > 0 {
			break
		}
		at = call{f.caller, f.parent}
	}
	return at.Place
}

// worksElsewhere reports whether all that a line did led to right values when its function was called from another line.
func (q *inquiry) worksElsewhere(at call) bool {
	if q.proven == nil {
		q.proven = map[Place][]int{}
		works := map[call]bool{}
		for _, e := range q.events {
			here := call{e.Place, e.frame}
			if before, seen := works[here]; !e.constant && (q.cleared.has(e) || q.suspect.has(e)) {
				works[here] = (before || !seen) && !q.open(e)
			}
		}
		for here, ok := range works {
			if ok {
				q.proven[here.Place] = append(q.proven[here.Place], here.frame)
			}
		}
	}
	return slices.ContainsFunc(q.proven[at.Place], func(frame int) bool { return q.frames[frame].caller != q.frames[at.frame].caller })
}

// feedsUnprovenHelper reports whether an event is an argument to a function that
// goes wrong wherever it is called from. One slip there is likelier than one at each call.
func (q *inquiry) feedsUnprovenHelper(e *event) bool {
	for _, use := range q.handedOn(e) {
		if q.frames[use.frame].parent != e.frame || use.frame == e.frame || !q.isRight(e) {
			continue
		}
		if q.callers == nil {
			q.callers = map[Place][]Place{}
			for _, e := range q.events {
				if caller := q.frames[e.frame].caller; q.open(e) && !slices.Contains(q.callers[e.Place], caller) {
					q.callers[e.Place] = append(q.callers[e.Place], caller)
				}
			}
		}
		return len(q.callers[use.Place]) > 1 && use.Line > 0 && !q.worksElsewhere(call{use.Place, use.frame})
	}
	return false
}
