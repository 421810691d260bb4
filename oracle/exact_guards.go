package oracle

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
)

// People guard their code on purpose: they clip z or a probability, and add an ε
// to a denominator. This file says how far that can move a unit, whatever form
// the guard takes. Away from saturation it is less than the tolerance.

const (
	// widestClip is the furthest from 0 and 1 that a probability may be clipped.
	// For a sigmoid, that is clipping z at 11.5.
	widestClip = 1e-5
	// smallEpsilon, times safety, is the largest ε that needs no form of its own.
	// Larger ones show on ordinary cases, and are the op's allowances.
	smallEpsilon = 2e-9
	// softmaxEpsilon is the largest ε in the denominator of a softmax.
	softmaxEpsilon = 1e-8
)

// Guarded is [Exact] for code that may clip a saturated unit or add a tiny ε to
// a denominator. Its bounds hold whatever such guards could change, so a tensor
// that depends on them is undecided.
func Guarded(c nn.Case) (Solution, error) {
	solution, err := exact(c, false)
	if err != nil {
		return nil, err
	}
	guarded, err := exact(c, true)
	for i := range guarded {
		// Unlike rounding, a guard is no larger in float32.
		floats.Sub(guarded[i].Rounding, solution[i].Rounding)
		solution[i].Bound = guarded[i].Rounding
	}
	return solution, err
}

// clipping is how far a clip may move the value or the slope of f at z.
func clipping(f nn.Activation, z float64) float64 {
	switch {
	case math.Exp(-math.Abs(z)) >= widestClip:
	case f == nn.Sigmoid, f == nn.Softplus, f == nn.ELU && z < 0:
		return widestClip
	case f == nn.Tanh:
		return 4 * widestClip * widestClip
	}
	return 0
}

// guardedShare is the part of a division by the probability p that a guard may lose.
func guardedShare(p float64) float64 {
	if p < widestClip {
		return 1
	}
	return smallEpsilon / p
}

// guardOutput adds to the output's errors what guards on the probabilities may do.
func (s *exactRow) guardOutput() {
	top := s.layers[len(s.layers)-1]
	switch {
	case top.f == nn.Softmax:
		s.guardSoftmax(top.units)
	case s.loss == nn.BinaryCrossEntropy:
		for k := range top.units {
			u := &top.units[k]
			u.lossError += math.Abs(u.loss) * guardedShare(min(u.a.value, 1-u.a.value))
		}
	}
}

func (s *exactRow) guardSoftmax(units []unit) {
	z := make([]float64, len(units))
	for k, u := range units {
		z[k] = u.z
	}
	logSum := floats.LogSumExp(z)
	// The denominator is below 1 only if the largest score is not subtracted first.
	shrinkage := min(softmaxEpsilon*math.Exp(max(-logSum, 0)), 1)
	moved := 0.0
	if len(z) == 1 || math.Exp(floats.Min(z)-logSum) < widestClip {
		moved += widestClip
	}
	for k := 0; k < len(z) && s.loss == nn.CrossEntropy; k++ {
		moved += s.y[k] * guardedShare(math.Exp(z[k]-logSum))
	}
	for k := range units {
		units[k].lossError += moved + shrinkage*math.Exp(z[k]-logSum)
	}
}
