package layer

import "github.com/nabla/nabla/nn"

// Embedding looks up a row of W for each index in x.
type Embedding struct{}

func (Embedding) String() string { return "embedding" }

// Signature implements [Layer].
func (Embedding) Signature() Signature {
	return Signature{
		Inputs:  []Slot{{Name: "W", Axes: "V D"}},
		Given:   []Slot{{Name: "x", Axes: "N T", IndexOf: "V"}},
		Outputs: []Slot{{Name: "out", Axes: "N T D"}},
	}
}

// lookUp is table[indices], with one row for each index.
func lookUp(table, indices array) array {
	out := zeros(len(indices.Data), last(table))
	for i, index := range indices.Data {
		copy(row(out, i).Data, row(table, int(index)).Data)
	}
	return out
}

// scatter is the backward pass of lookUp: each row of g joins the row that it came from.
func scatter(table, indices, g array, join accumulate) array {
	grad := zerosLike(table)
	for i, index := range indices.Data {
		sums := row(grad, int(index)).Data
		for j, term := range row(g, i).Data {
			sums[j] = join(sums[j], term, true)
		}
	}
	return grad
}

type embeddingSteps struct {
	// reached returns the indices that the loop gets to.
	reached func(x array) array
	toRow   accumulate
}

func (Embedding) run(in, given []array, n notes) ([]array, pullback) {
	table, x := in[0], given[0]
	out := n.note("out", reshape(lookUp(table, x), x.Shape[0], x.Shape[1], last(table)))
	return []array{out}, func(g []array, bugs []nn.Bug) []array {
		s := embeddingSteps{func(x array) array { return x }, plus}
		nn.Apply(&s, bugs...)
		return []array{n.note("dW", scatter(table, s.reached(x), asRows(g[0]), s.toRow))}
	}
}

// Forward implements [nn.Op].
func (e Embedding) Forward(c nn.Case) ([]nn.Array, error) { return forward(e, c) }

// Backward implements [nn.Op].
func (e Embedding) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(e, c, trace, bugs)
}

// Variants implements [nn.Op].
func (Embedding) Variants() []nn.Bug {
	return append([]nn.Bug{
		duplicateIndexLost.as("dW[x] += g, in one indexed step", "add once for each occurrence", func(s *embeddingSteps) { s.toRow = replace }),
		earlyReturn.as("return after the first sample", "return after the loop", func(s *embeddingSteps) {
			s.reached = func(x array) array { return row(x, 0) }
		}),
	}, entryBugs()...)
}
