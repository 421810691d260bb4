package locate

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// culprit returns the line at fault, or the zero Place if that is in doubt.
func (q *inquiry) culprit() Place {
	if len(q.wrong) == 0 {
		return Place{}
	}
	if ends := q.wrong[0].events; len(ends) == 1 && ends[0].kind == crashed {
		return q.beforeCrash(ends[0])
	}
	e, cure := q.firstMiss()
	switch {
	case e == nil:
		return q.misplaced()
	case q.isRight(e) || e.constant:
		return q.blame(q.misuse(e, cure))
	}
	return q.origin(e)
}

// firstMiss returns the first event that is known to stand where another value
// belongs, with that value if it is known.
func (q *inquiry) firstMiss() (*event, nn.Array) {
	const mostDoubtful = 64 // the fault is among the first
	r := replayer{inquiry: q, operations: map[*event]operation{}}
	near := q.nearDoubt(mostDoubtful)
	var miss *event
	var best cure
	for _, e := range q.where(q.open) {
		if miss != nil && e.time > best.first.time {
			break
		}
		if e.kind == outside || q.feedsUnprovenHelper(e) {
			continue
		}
		// A value that is only handed on was tried where it was made.
		fresh := !slices.ContainsFunc(e.carried, func(in *event) bool {
			return q.open(in) && in.size == e.size && in.kind != outside && !q.feedsUnprovenHelper(in)
		})
		if fresh && near.has(e) && (!e.flat() || e.constant) {
			if c := r.cureFor(e); c.mended > best.mended {
				miss, best = e, c
			}
		}
		switch {
		case q.symptomatic(e) && q.leadsAstray(e) && (miss == nil || !q.behind(e).has(miss)):
			return e, q.cures[q.symptoms.of(e.value).array.Name]
		case q.doubtful(e) && miss == nil && q.delivers(e):
			return e, nn.Array{}
		}
	}
	return miss, best.Array
}

// nearDoubt returns the first doubtful events, the wrong results, and what comes just before those.
func (q *inquiry) nearDoubt(most int) events {
	const reach = 6 // computations
	distance := make([]int, len(q.events))
	doubtful := q.where(q.doubtful)
	for _, e := range doubtful[:min(len(doubtful), most)] {
		distance[e.time] = reach + 1
	}
	near := make(events, len(q.events))
	for _, e := range slices.Backward(q.events) {
		left := distance[e.time]
		near[e.time] = left > 0 || e.constant && e.kind == literal && len(e.consumers) > 0 && e.consumers[0].kind == bound
		if !e.moves() {
			left--
		}
		for _, in := range e.inputs {
			distance[in.time] = max(distance[in.time], left)
		}
	}
	return near
}

// leadsAstray reports whether a value of the named bug's is put to a wrong use.
// Where the bug only puts a right value in the wrong place, it has other uses too.
func (q *inquiry) leadsAstray(e *event) bool {
	if !q.isRight(e) || q.delivers(e) {
		return true
	}
	return slices.ContainsFunc(e.consumers, func(next *event) bool {
		return q.open(next) && (q.doubtful(next) || (next.moves() || q.symptomatic(next)) && q.leadsAstray(next))
	})
}

// delivers reports whether an event's numbers are handed on into a wrong result.
func (q *inquiry) delivers(e *event) bool {
	return slices.ContainsFunc(q.handedOn(e), func(e *event) bool {
		return slices.ContainsFunc(q.wrong, func(r result) bool { return slices.Contains(r.events, e) })
	})
}

// handedOn lists in order e and the open events that hand on its numbers.
func (q *inquiry) handedOn(e *event) []*event {
	const most = 256
	chain := []*event{e}
	for i := 0; i < len(chain) && len(chain) < most; i++ {
		for _, next := range chain[i].consumers {
			if q.open(next) && slices.Contains(next.carried, chain[i]) && !slices.Contains(chain, next) {
				chain = append(chain, next)
			}
		}
	}
	slices.SortFunc(chain, func(a, b *event) int { return a.time - b.time })
	return chain
}

// origin returns the line at which the making of a wrong value left the right
// path, if only one line can be that.
func (q *inquiry) origin(wrong *event) Place {
	behind := q.behind(wrong)
	var lines []Place
	for _, e := range q.events {
		doubt := e == wrong || q.doubtful(e) && !q.plausible(e) || q.steers(e)
		if behind.has(e) && doubt && !slices.Contains(lines, q.blame(e)) {
			lines = append(lines, q.blame(e))
		}
	}
	if len(lines) > 1 {
		// One slip accounts for all that is wrong.
		lines = slices.DeleteFunc(lines, func(line Place) bool {
			return !q.covers(func(e *event) bool { return q.open(e) && q.blame(e) == line })
		})
	}
	if len(lines) != 1 {
		return Place{}
	}
	return lines[0]
}

// steers reports whether an event is an index or a test that nothing right has borne out.
func (q *inquiry) steers(e *event) bool {
	if !q.open(e) || !e.flat() || e.size != 1 {
		return false
	}
	return e.kind == bound && e.constant && len(e.consumers) == 0 && e.inputs[0].kind == computed ||
		e.kind == computed && !e.constant && len(e.consumers) == 0
}

// misuse returns the event at which a right value was taken for another, the cure.
func (q *inquiry) misuse(e *event, cure nn.Array) *event {
	chain := q.handedOn(e)
	if store := q.overwrite(chain); store != nil {
		return store
	}
	// If the cure was at hand under another name, the slip is in choosing between them.
	for _, link := range slices.Backward(chain) {
		if link.kind == loaded && q.atHand(cure, link) {
			return link
		}
	}
	// A step is missing. It belongs where the value is passed on as if it had been taken.
	for _, link := range slices.Backward(chain) {
		if !e.moves() && !e.constant && renames(link) {
			return link
		}
	}
	return e
}

// atHand reports whether a variable held an array when an event took place.
func (q *inquiry) atHand(a nn.Array, e *event) bool {
	wanted, passed := newKnown([]nn.Array{a}, q.right.factors, q.tolerance), map[int]bool{0: true}
	for _, earlier := range slices.Backward(q.events[:e.time]) {
		if earlier.frame == e.frame && !passed[earlier.variable] {
			if passed[earlier.variable] = true; !earlier.flat() && wanted.of(earlier.value).found() {
				return true
			}
		}
	}
	return false
}

// renames reports whether an event gives a variable's value a new name, or returns an argument as it came.
func renames(e *event) bool {
	from := e
	for from.moves() && from.kind != loaded && from.kind != picked && from.carried[0].Place == e.Place {
		from = from.carried[0]
	}
	if from.kind != loaded || !slices.Equal(from.Shape, e.Shape) {
		return false
	}
	return e.kind == bound || e.kind == returned && from.carried[0].frame != e.frame
}

// overwrite returns the link at which others like it were put and never read.
func (q *inquiry) overwrite(chain []*event) *event {
	for _, link := range chain {
		lost := func(e *event) bool {
			return e.Place == link.Place && e.kind == link.kind && e.variable == link.variable && len(e.consumers) == 0 && !e.flat()
		}
		if (link.kind == bound || link.kind == stored) && slices.ContainsFunc(q.events[:link.time], lost) {
			return link
		}
	}
	return nil
}
