package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

// settlePrecision moves to float32's tolerance, and judges again, if the code
// says that it computes in float32 or a narrow miss among the latest findings
// turns out to be its noise.
func (r *Result) settlePrecision(latest []Finding, impl Implementation) error {
	if r.Precision == oracle.Float32 {
		return nil
	}
	single := slices.ContainsFunc(latest, func(f Finding) bool {
		return f.Answer.Float32 || f.Allowed != nil && fitsFloat32(f.Answer.Grads)
	})
	probes, excused := 0, 0
	for _, f := range latest {
		if single || probes == 3 {
			break
		}
		switch {
		case f.Allowed != nil && !f.Problem.Hard && excused < 2:
			excused++ // what was put down to a small ε may be float32's rounding
		case f.Cause == "" || f.Problem.Hard && probes > 0 || f.Problem.Judge(f.Answer, oracle.Float32).Cause != "":
			continue
		default:
			probes++
		}
		var err error
		if single, err = noiseExplains(f, impl); err != nil {
			return err
		}
	}
	if single {
		r.Precision = oracle.Float32
		r.Remarks = append(r.Remarks, "The code computes in float32, so it is held to float32's precision.")
		for i, f := range r.Findings {
			r.Findings[i] = f.Problem.Judge(f.Answer, r.Precision)
		}
	}
	return nil
}

// fitsFloat32 reports whether the digits of grads are those of float32s.
func fitsFloat32(grads []nn.Array) bool {
	var all []float64
	for _, g := range grads {
		all = append(all, g.Data...)
	}
	return oracle.MadeInFloat32(all)
}

// noiseExplains reports whether the error of a failing tensor is no more than
// the code's rounding noise. Along a short line through the case, a bug is as
// smooth as the true gradient, so a third difference leaves only the noise.
func noiseExplains(f Finding, impl Implementation) (bool, error) {
	var cases []nn.Case
	for step := range 4 {
		cases = append(cases, nudged(f.Problem.Case, 1e-6*float64(step)))
	}
	answers, err := impl(cases)
	if err != nil {
		return false, err
	}
	for i, want := range f.Problem.Solution {
		third := make([]float64, len(want.Data))
		for step, weight := range []float64{1, -3, 3, -1} {
			if grads := answers[step].Grads; i >= len(grads) || len(grads[i].Data) != len(third) {
				return false, nil
			}
			floats.AddScaled(third, weight, answers[step].Grads[i].Data)
		}
		noise, miss := floats.Norm(third, 2), floats.Distance(answers[0].Grads[i].Data, want.Data, 2)
		if size := floats.Norm(want.Data, 2); want.Kink == nil && noise > 1e-8*size && noise > miss/10 && miss < 1e-3*size {
			return true, nil
		}
	}
	return false, nil
}

// nudged moves every number that is not whole, each at a fixed rate of its own.
// Whole numbers may be labels or masks.
func nudged(c nn.Case, by float64) nn.Case {
	c = c.Clone()
	rates := rand.New(rand.NewPCG(1, 1))
	for _, a := range slices.Concat(c.Inputs, c.Given, c.Upstream) {
		for i, v := range a.Data {
			if v != math.Round(v) {
				a.Data[i] -= by * v * (rates.Float64() + 0.5) // towards zero, so that a probability stays one
			}
		}
	}
	return c
}

// repeats reports whether two answers agree. Sums made in parallel may differ
// in their last digits.
func repeats(first, second []nn.Array) bool {
	return slices.EqualFunc(first, second, func(a, b nn.Array) bool {
		return len(a.Data) == len(b.Data) && !(oracle.RelativeError(a.Data, b.Data) > 1e-4)
	})
}
