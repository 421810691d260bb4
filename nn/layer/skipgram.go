package layer

import (
	"slices"

	"github.com/nabla/nabla/nn"
)

// SkipGram sums a [WordLoss] over the W words around one centre word, whose
// vector is a row of its first input.
type SkipGram struct {
	Negative bool `json:"negative"`
}

func (l SkipGram) String() string { return "skip-gram with " + WordLoss(l).String() }

// Signature implements [Layer].
func (l SkipGram) Signature() Signature {
	return Signature{
		Inputs:  []Slot{{Name: "centre_vectors", Axes: "V D"}, outsideVectors},
		Given:   append([]Slot{{Name: "centre", IndexOf: "V"}}, WordLoss(l).words("W")...),
		Outputs: []Slot{Loss},
	}
}

type skipGramSteps struct {
	// reached says how many of the words the loop gets to.
	reached        func(words int) int
	totalV, totalU func(sum, term array) array
	// place puts the centre word's gradient into that of the whole table.
	place func(table, centre, dv array) array
}

func (l SkipGram) run(in, given []array, n notes) ([]array, pullback) {
	table, u, centre := in[0], in[1], given[0]
	v := n.note("v", row(table, int(centre.Data[0])))
	loss, backs := scalar(0), make([]pullback, len(given[1].Data))
	for i := range backs {
		var words, term []array
		for _, a := range given[1:] {
			words = append(words, row(a, i))
		}
		term, backs[i] = WordLoss(l).run([]array{v, u}, words, n.inside("word", i))
		loss = add(loss, term[0])
	}

	return []array{n.note("loss", loss)}, func(g []array, bugs []nn.Bug) []array {
		s := skipGramSteps{func(words int) int { return words }, addTo, addTo,
			func(table, centre, dv array) array { return scatter(table, centre, asRows(dv), plus) }}
		nn.Apply(&s, bugs...)
		dv, du := zerosLike(v), zerosLike(u)
		for i, back := range backs[:s.reached(len(backs))] {
			n, terms := n.inside("word", i), back(g, bugs)
			dv, du = n.note("dv_sum", s.totalV(dv, terms[0])), n.note("dU_sum", s.totalU(du, terms[1]))
		}
		return []array{n.note("dcentre_vectors", s.place(table, centre, dv)), du}
	}
}

// Forward implements [nn.Op].
func (l SkipGram) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l SkipGram) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op].
func (SkipGram) Variants() []nn.Bug {
	return slices.Concat([]nn.Bug{
		accumulatorOverwritten.as("dv, dU = the last word's terms", "dv, dU += each word's terms", func(s *skipGramSteps) { s.totalV, s.totalU = newest, newest }),
		accumulatorOverwritten.as("dv = the last word's term", "dv += each word's term", func(s *skipGramSteps) { s.totalV = newest }),
		accumulatorOverwritten.as("dU = the last word's term", "dU += each word's term", func(s *skipGramSteps) { s.totalU = newest }),
		earlyReturn.as("return after the first word", "return after the loop", func(s *skipGramSteps) { s.reached = func(int) int { return 1 } }),
		mistake{"wrong-gradient-slot",
			"The gradient of the centre vector belongs in the centre word's row alone.",
			"A test that looks only at that row.",
		}.as("every row gets dv", "only the centre word's row gets dv", func(s *skipGramSteps) {
			s.place = func(table, _, dv array) array { return addTo(zerosLike(table), dv) }
		}),
	}, naiveBugs(), samplingBugs(), []nn.Bug{signFlipped()})
}
