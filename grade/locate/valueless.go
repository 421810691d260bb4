package locate

import (
	"math"
	"slices"
)

// misplaced finds the line of a bug that makes no wrong number: a right one is
// delivered in the wrong place, the wrong way round, or without its 1/N.
func (q *inquiry) misplaced() Place {
	var lines []Place
	for _, r := range q.wrong {
		if len(r.events) == 0 {
			continue // nothing was put there
		}
		if r.ratio(q.tolerance) != 0 {
			return q.unscaled()
		}
		gathered := r.events[0]
		for len(gathered.carried) == 1 && !q.cleared.has(gathered.carried[0]) {
			gathered = gathered.carried[0]
		}
		if gathered.kind == outside && !q.isRight(gathered) {
			return Place{} // it was made in untraced code
		}
		if len(gathered.carried) > 1 || len(r.events) > 1 {
			return q.soleWriter(r.events...)
		}
		if line := q.blame(q.wrongMove(r)); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return Place{}
	}
	return slices.MinFunc(lines, func(a, b Place) int { return a.Line - b.Line })
}

// soleWriter returns the line that filled in an array piece by piece, if no other line had a say.
func (q *inquiry) soleWriter(array ...*event) Place {
	behind := q.behind(array...)
	return sole(q.lines(func(e *event) bool {
		return behind.has(e) && (q.steers(e) || q.open(e) && (e.kind == stored || e.kind == computed && !e.constant && !e.moves()))
	}))
}

// wrongMove returns the event that put right numbers in a result where they do not belong.
func (q *inquiry) wrongMove(r result) *event {
	chain := []*event{r.events[0]}
	for e := chain[0]; e.moves() && !q.cleared.has(e.carried[0]) && e.carried[0].kind != outside; e = e.carried[0] {
		chain = append(chain, e.carried[0])
	}
	made, wanted := chain[len(chain)-1], q.only(r.want)
	// If the right result was made too, another has taken its place.
	if !wanted.of(made.value).found() && slices.ContainsFunc(q.events, func(e *event) bool { return !e.flat() && wanted.of(e.value).found() }) {
		if i := slices.IndexFunc(chain, func(e *event) bool { return e.kind == stored || q.renames(e, made) }); i >= 0 {
			return chain[i]
		}
		if i := slices.IndexFunc(chain, func(e *event) bool { return e.kind == loaded }); i >= 0 {
			return chain[i]
		}
	}
	for _, e := range chain {
		if e.moves() && e.size == e.carried[0].size && !slices.Equal(e.Data, e.carried[0].Data) {
			return e // a transpose too many
		}
	}
	return q.misuse(made, r.want)
}

// dividedAgain returns the line of a division by N too many. It may leave a
// value that looks right, as the 1/N can sit anywhere.
func (q *inquiry) dividedAgain() Place {
	for _, r := range q.wrong {
		times := -math.Log(r.ratio(q.tolerance)) / math.Log(q.samples)
		if !(times > 0.5 && math.Abs(times-math.Round(times)) < 1e-3) {
			return Place{}
		}
	}
	divides := func(e *event) bool {
		return e.kind == computed && q.suspect.has(e) && !q.needed.has(e) && (q.isRight(e) || q.doubtful(e)) && slices.ContainsFunc(e.inputs, func(in *event) bool {
			return !e.constant && in.constant && in.size == 1 && (in.Data[0] == q.samples || in.Data[0] == 1/q.samples)
		})
	}
	return sole(slices.DeleteFunc(q.lines(divides), func(line Place) bool {
		return !q.covers(func(e *event) bool { return e.Place == line && divides(e) })
	}))
}

// unscaled returns the last line that would have mended every wrong result, and no right one, with one division.
func (q *inquiry) unscaled() Place {
	for _, e := range q.events {
		divisor := e.kind == bound && e.constant && e.size == 1 && e.Data[0] == 1 && !q.needed.has(e)
		if divisor && q.covers(func(other *event) bool { return other.Place == e.Place && other.variable == e.variable }) {
			return q.blame(e) // it should have been N
		}
	}
	makers := q.where(func(e *event) bool {
		return q.suspect.has(e) && !q.needed.has(e) && e.kind == computed && (!e.moves() || len(e.inputs) == 2) && !e.constant
	})
	const most = 64
	for i, e := range slices.Backward(makers) {
		if i >= len(makers)-most && q.covers(func(other *event) bool { return other == e }) && q.isRight(e) {
			return q.blame(e)
		}
	}
	tried := map[Place]bool{}
	for _, e := range slices.Backward(makers) {
		if !tried[e.Place] && q.covers(func(other *event) bool { return other.Place == e.Place && !q.needed.has(other) }) {
			return q.blame(e)
		}
		tried[e.Place] = true
	}
	return Place{}
}
