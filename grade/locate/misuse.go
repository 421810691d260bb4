package locate

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// misuse returns the event at which a right value was taken for another, the
// cure. That is somewhere on its way from e to where it does harm.
func (q *inquiry) misuse(e *event, cure nn.Array) *event {
	chain, wanted := q.handedOn(e), q.only(cure)
	isCure := func(e *event) bool {
		return e.size == len(cure.Data) && e.sum != chain[0].sum && sameNumbers(e.Array, cure, q.tolerance) ||
			!e.flat() && wanted.of(e.value).found() && e.sum != chain[0].sum && !q.symptomatic(e)
	}
	if store := q.overwrite(chain); store != nil {
		return store
	}
	if (result{got: e.Array, want: cure}).ratio(q.tolerance) < 0 && e.size > 1 && !e.moves() {
		return e // it has the wrong sign
	}
	// What follows a new name only trusts it.
	for i, link := range slices.Backward(chain) {
		if link.kind == bound && q.renames(link, e) {
			chain = chain[:i+1]
			break
		}
	}
	turned := sameNumbers(cure, e.Array, q.tolerance)
	// If the cure was on offer too, or is this value transposed, the slip is in choosing between them.
	for _, link := range slices.Backward(chain) {
		if link.kind == loaded && (turned || slices.ContainsFunc(q.variables(link), isCure)) {
			return link
		}
	}
	for i, link := range chain {
		beside := func(other *event) bool {
			return other.Place == link.Place && isCure(other) || other.site == link.site && q.cleared.has(other)
		}
		pick := slices.IndexFunc(chain[i:], func(e *event) bool { return e.kind == picked })
		if pick > 0 && slices.ContainsFunc(q.events, beside) {
			return chain[i+pick]
		}
	}
	if e.constant {
		return e
	}
	return q.gap(chain)
}

// gap returns the link at which a step is missing: where the value is passed
// on as if the step had been taken, or else where it was made.
func (q *inquiry) gap(chain []*event) *event {
	made := chain[0]
	for _, link := range chain {
		if !link.moves() && q.rescales(link, made) && made.frame == link.frame {
			made = link
		}
	}
	for _, link := range slices.Backward(chain) {
		if q.renames(link, made) {
			return link
		}
	}
	for _, link := range chain {
		if i := slices.IndexFunc(link.consumers, func(e *event) bool { return q.firstHarm(e) && adds(e) }); i >= 0 && !made.moves() && link.frame == made.frame {
			return link.consumers[i] // a term is missing
		}
	}
	// An activation that is worked out again may be meant as the slope, or as a step to it.
	for _, link := range chain {
		if q.repeated.has(made) && link.frame == made.frame && link.Place != made.Place && q.doesHarm(link) {
			return &event{} // no line
		}
	}
	// A helper that used all that it was given was not meant to take the step,
	// unless all that it does is to repeat another's work.
	for _, link := range chain {
		back := link.kind == received && link.carried[0].frame == made.frame && link.frame != made.frame
		if back && !q.repeated.has(chain[0]) && slices.ContainsFunc(chain, q.doesHarm) && !q.ignoresArgument(link) {
			made = link
		}
	}
	return made
}

func (q *inquiry) doesHarm(e *event) bool { return slices.ContainsFunc(e.consumers, q.doubtful) }

// variables returns what the variables of an event's function held when it took place.
func (q *inquiry) variables(e *event) (held []*event) {
	passed := map[int]bool{0: true}
	for _, earlier := range slices.Backward(q.events[:e.time]) {
		if earlier.frame == e.frame && !passed[earlier.variable] {
			passed[earlier.variable], held = true, append(held, earlier)
		}
	}
	return held
}

// renames reports whether an event passes off a variable's value as a new one:
// by another name, by multiplying it by 1, or as the result of a function that did not make it.
func (q *inquiry) renames(e, made *event) bool {
	from := e
	for from.moves() && from.kind != loaded && from.kind != picked && from.carried[0].Place == e.Place {
		from = from.carried[0]
	}
	if from.kind != loaded || !slices.Equal(from.Shape, e.Shape) || e == from {
		return false
	}
	if e.kind == returned {
		return from.carried[0].frame != e.frame || made.frame != e.frame && q.blame(made) != made.Place
	}
	return e.kind == bound && e.carried[0].kind != computed || e.kind == bound && len(e.carried[0].inputs) == 1 || timesOne(e)
}

func timesOne(e *event) bool {
	return e.kind == computed && e.moves() && len(e.inputs) == 2 && e.inputs[1].constant && e.inputs[1].size == 1 &&
		e.inputs[1].Data[0] == 1 && e.value == e.inputs[0].value
}

// ignoresArgument reports whether the call that gave a result made no use of an argument.
func (q *inquiry) ignoresArgument(result *event) bool {
	for _, e := range slices.Backward(q.events[:result.time]) {
		if e.frame == result.frame && e.Place != result.Place {
			break
		}
		if e.frame == result.frame && !e.constant && len(e.consumers) == 0 {
			return true
		}
	}
	return false
}

// overwrite returns the link at which others like it were put and never read.
func (q *inquiry) overwrite(chain []*event) *event {
	for _, link := range chain {
		lost := func(e *event) bool {
			return e.Place == link.Place && e.kind == link.kind && e.variable == link.variable && e.size == link.size && len(e.consumers) == 0 && !e.flat()
		}
		if (link.kind == bound || link.kind == stored) && link.moves() && !adds(link.carried[0]) && slices.ContainsFunc(q.events[:link.time], lost) {
			return link
		}
	}
	return nil
}
