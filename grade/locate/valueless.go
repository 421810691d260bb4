package locate

import (
	"slices"

	"github.com/nabla/nabla/nn"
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
		if line := q.blame(q.wrongMove(r)); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return Place{}
	}
	return slices.MinFunc(lines, func(a, b Place) int { return a.Line - b.Line })
}

// wrongMove returns the event that put right numbers in a result where they do not belong.
func (q *inquiry) wrongMove(r result) *event {
	chain := []*event{r.events[0]}
	for e := chain[0]; e.moves() && !q.cleared.has(e.carried[0]) && e.carried[0].kind != outside; e = e.carried[0] {
		chain = append(chain, e.carried[0])
	}
	made, wanted := chain[len(chain)-1], newKnown([]nn.Array{r.want}, q.right.factors, q.tolerance)
	// If the right result was made too, another has taken its place.
	if !wanted.of(made.value).found() && slices.ContainsFunc(q.events, func(e *event) bool { return !e.flat() && wanted.of(e.value).found() }) {
		if i := slices.IndexFunc(chain, func(e *event) bool { return e.kind == stored }); i >= 0 {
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

// unscaled returns the last line that would have mended every wrong result, and no right one, with one division.
func (q *inquiry) unscaled() Place {
	makers := q.where(func(e *event) bool {
		return q.suspect.has(e) && !q.needed.has(e) && e.kind == computed && !e.moves() && !e.constant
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

// beforeCrash returns the line that made an operand unfit, or else that of the crash itself.
func (q *inquiry) beforeCrash(crash *event) Place {
	for _, e := range q.where(q.doubtful) {
		if q.plausible(e) {
			continue
		}
		fits := func(a nn.Array) bool {
			return len(a.Shape) <= 2 && slices.Equal(sorted(withoutOnes(a.Shape)), sorted(withoutOnes(e.Shape)))
		}
		if q.symptomatic(e) || !slices.ContainsFunc(q.right.arrays, fits) {
			return q.origin(e)
		}
		if q.blame(e) != crash.Place {
			return Place{}
		}
	}
	return crash.Place
}

func sorted(shape []int) []int { return slices.Sorted(slices.Values(shape)) }
