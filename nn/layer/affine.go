package layer

import (
	"slices"
	"strings"

	"github.com/nabla/nabla/nn"
)

// Affine is out = x·w + b. It flattens each sample of x, whatever its rank.
type Affine struct {
	// Temporal makes x (N, T, D) and applies the layer at every time step.
	Temporal bool `json:"temporal"`
}

func (a Affine) String() string {
	if a.Temporal {
		return "temporal affine"
	}
	return "affine"
}

// Signature implements [Layer].
func (a Affine) Signature() Signature {
	w, b := Slot{Name: "w", Axes: "D M", FanIn: "D"}, Slot{Name: "b", Axes: "M"}
	if a.Temporal {
		return Signature{Inputs: []Slot{{Name: "x", Axes: "N T D"}, w, b}, Outputs: []Slot{{Name: "out", Axes: "N T M"}}}
	}
	return Signature{
		Inputs:  []Slot{{Name: "x", Axes: "N *"}, w, b},
		Outputs: []Slot{{Name: "out", Axes: "N M"}},
		Fit:     func(s Sizes) error { s["D"] = nn.Size(s.Shape("*")); return nil },
	}
}

// linearSteps is the backward pass of x·w + b for a matrix x.
type linearSteps struct {
	dx func(g, w array) array
	dw func(x, g array) array
	db func(g array) array
	// deliver is the last touch to dx, dw and db, given the number of rows.
	deliver func(grads []array, rows float64)
}

func newLinearSteps() linearSteps {
	return linearSteps{
		dx:      func(g, w array) array { return dot(g, transpose(w)) },
		dw:      func(x, g array) array { return dot(transpose(x), g) },
		db:      func(g array) array { return sumTo(g, last(g)) },
		deliver: func([]array, float64) {},
	}
}

func (a Affine) run(in, _ []array, n notes) ([]array, pullback) {
	x, w, b := in[0], in[1], in[2]
	rows := n.note("x_rows", reshape(x, len(x.Data)/w.Shape[0], w.Shape[0]))
	out := add(n.note("xw", dot(rows, w)), b)
	if a.Temporal {
		out = reshape(out, x.Shape[0], x.Shape[1], last(w))
	}
	return []array{n.note("out", out)}, func(up []array, bugs []nn.Bug) []array {
		s := newLinearSteps()
		nn.Apply(&s, bugs...)
		g := asRows(up[0])
		grads := []array{reshape(s.dx(g, w), x.Shape...), s.dw(rows, g), s.db(g)}
		s.deliver(grads, float64(g.Shape[0]))
		return []array{n.note("dx", grads[0]), n.note("dw", grads[1]), n.note("db", grads[2])}
	}
}

// Forward implements [nn.Op].
func (a Affine) Forward(c nn.Case) ([]nn.Array, error) { return forward(a, c) }

// Backward implements [nn.Op].
func (a Affine) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(a, c, trace, bugs)
}

// Variants implements [nn.Op].
func (Affine) Variants() []nn.Bug { return slices.Concat(affineBugs(), entryBugs()) }

func affineBugs() []nn.Bug {
	averaged := func(which ...int) func(*linearSteps) {
		return func(s *linearSteps) {
			s.deliver = func(grads []array, rows float64) {
				for _, i := range which {
					grads[i] = scale(grads[i], 1/rows)
				}
			}
		}
	}
	lastRow := func(a array) array { return reshape(row(a, a.Shape[0]-1), 1, last(a)) }
	droppedUnit := mistake{"dropped-unit",
		"The sum that carries the gradient back stops one unit short.",
		"A last unit whose gradient is zero, or many units and a loose tolerance."}
	return slices.Concat(transposeBugs("x", "w", "g"), biasBugs("g"), []nn.Bug{
		accumulatorOverwritten.as("dw = xₙᵀ·gₙ for the last sample n", "dw = Σₙ xₙᵀ·gₙ", func(s *linearSteps) {
			s.dw = func(x, g array) array { return dot(transpose(lastRow(x)), lastRow(g)) }
		}),
		accumulatorOverwritten.hidden("A test that looks at the weights alone.").as("db stays 0", "db = Σₙ g", func(s *linearSteps) {
			s.db = func(g array) array { return zeros(last(g)) }
		}),
		droppedUnit.as("dx = Σⱼ gⱼ·wⱼ without the last j", "dx = Σⱼ gⱼ·wⱼ over every j", func(s *linearSteps) {
			dx := s.dx
			s.dx = func(g, w array) array {
				return dx(sub(g, mul(g, oneHot(scalar(float64(last(g)-1)), last(g)))), w)
			}
		}),
		doubleBatchMean.as("dw = xᵀ·g / N, db = Σₙ g / N", "dw = xᵀ·g, db = Σₙ g", averaged(1, 2)),
		doubleBatchMean.as("db = Σₙ g / N", "db = Σₙ g", averaged(2)),
		doubleBatchMean.as("dw = xᵀ·g / N", "dw = xᵀ·g", averaged(1)),
		doubleBatchMean.as("dx, dw and db are each divided by N", "none is divided", averaged(0, 1, 2)),
	})
}

// transposeBugs are written with the given names for the input, the weights and the gradient.
func transposeBugs(x, w, g string) []nn.Bug {
	f := strings.NewReplacer("x", x, "w", w, "g", g).Replace
	return []nn.Bug{
		missingTranspose.as(f("dx = g·w"), f("dx = g·wᵀ"), func(s *linearSteps) { s.dx = dot }),
		missingTranspose.as(f("dw = gᵀ·x"), f("dw = xᵀ·g"), func(s *linearSteps) {
			s.dw = func(x, g array) array { return dot(transpose(g), x) }
		}),
		missingTranspose.as(f("dw = x·g"), f("dw = xᵀ·g"), func(s *linearSteps) { s.dw = dot }),
	}
}

// biasBugs are written with the given name for the gradient.
func biasBugs(g string) []nn.Bug {
	right := "db = Σₙ " + g
	db := func(f func(g array) array) func(*linearSteps) { return func(s *linearSteps) { s.db = f } }
	return []nn.Bug{
		biasNotSummed.as("db = "+g, right, db(func(g array) array { return g })),
		biasNotSummed.as("db = "+g+" of the first sample", right, db(func(g array) array { return row(g, 0) })),
		biasNotSummed.as("db = "+g+" of the last sample", right, db(func(g array) array { return row(g, g.Shape[0]-1) })),
		biasSummedOverAll.as("db = Σₙ Σⱼ "+g, right, db(func(g array) array { return sumTo(g) })),
	}
}
