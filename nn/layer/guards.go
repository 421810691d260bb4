package layer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nabla/nabla/nn"
)

// Saturation says how far a valid case drives an exponential: it is the largest
// −ln p of a true class, or the largest operand of tanh or exp. Far out, right
// code may clip a probability or overflow.
func Saturation(c nn.Case) (most float64) {
	switch op := c.Op.(type) {
	case Expression:
		values, _ := op.Values(c)
		for _, node := range op.Nodes {
			if node.Op == Tanh || node.Op == Exp {
				most = max(most, math.Abs(values[node.Args[0]]))
			}
		}
	case SoftmaxLoss, Classifier:
		var trace nn.Trace
		op.(Layer).run(c.Inputs, c.Given, notes{trace: &trace})
		for _, a := range trace {
			if strings.HasSuffix(a.Name, "losses") {
				most = max(most, slices.Max(a.Data))
			}
		}
	}
	return most
}

// guardSteps holds the ε that some people add to a softmax's denominator.
type guardSteps struct{ eps float64 }

// guarded returns the probabilities p as they are with that ε. The denominator
// is 1/max p, since the largest score is subtracted first.
func guarded(p array, bugs []nn.Bug) array {
	var s guardSteps
	if nn.Apply(&s, bugs...); s.eps == 0 {
		return p
	}
	return zip(p, reduce(p, alongRows(p), 0, math.Max), func(p, most float64) float64 { return p / (1 + s.eps*most) })
}

func softmaxGuards() (allowances []nn.Bug) {
	guard := mistake{"loss-clipping", "A small ε guards the softmax's division.", ""}
	for _, eps := range []float64{1e-12, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6} {
		allowances = append(allowances, guard.as(fmt.Sprintf("ε = %g", eps), "ε = 0", func(s *guardSteps) { s.eps = eps }))
	}
	return allowances
}

// Allowances lists the harmless departures that a gradient may pass with.
func (Attention) Allowances() []nn.Bug { return softmaxGuards() }

// Allowances lists the harmless departures that a gradient may pass with.
func (SoftmaxLoss) Allowances() []nn.Bug { return softmaxGuards() }

// Allowances lists the harmless departures that a gradient may pass with.
func (Classifier) Allowances() []nn.Bug { return softmaxGuards() }
