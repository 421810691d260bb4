package oracle

import (
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// Tensor names a run of consecutive entries and gives it a shape.
type Tensor struct {
	Name  string
	Shape []int
}

// Precision is the number type that the code under test computes in.
type Precision string

// The precisions.
const (
	Float64 Precision = "float64"
	Float32 Precision = "float32"
)

// Tolerance is the largest error that a float64 gradient may have.
const Tolerance = 1e-7

// Estimate is what an oracle knows of the gradient of one tensor. The slices
// run parallel to Data; a nil one is all zero or false.
type Estimate struct {
	nn.Array
	// Bound is how far the estimate may be from the truth.
	Bound []float64
	// Rounding is how far right float64 code may be from the truth.
	Rounding []float64
	// Kink marks the entries that have no derivative at this point.
	Kink []bool
}

// Solution is the true gradient at one point, worked out once so that any
// number of answers can be judged against it.
type Solution []Estimate

// Judge compares grads, one per tensor, with the solution.
func (s Solution) Judge(grads []nn.Array, p Precision) Report {
	r := Report{Verdict: Pass, Precision: p}
	for i, want := range s {
		t := TensorReport{Tensor: Tensor{want.Name, want.Shape}, Verdict: Pass}
		switch {
		case i >= len(grads) || !slices.Equal(grads[i].Shape, want.Shape):
			t.Fault = WrongShape
		case grads[i].Finite() != nil:
			t.Fault = NotFinite
		default:
			var diff, a, n, bound float64
			for j, w := range want.Data {
				if want.Kink != nil && want.Kink[j] {
					continue
				}
				g := grads[i].Data[j]
				diff, a, n = math.Hypot(diff, g-w), math.Hypot(a, g), math.Hypot(n, w)
				if want.Rounding != nil {
					bound = math.Hypot(bound, want.Rounding[j])
				}
			}
			t.Error = diff / (a + n)
			if diff > Tolerance*(a+n)+bound {
				t.Fault = WrongValue
			}
		}
		if t.Fault != "" {
			t.Verdict, r.Verdict = Fail, Fail
		}
		r.Tensors = append(r.Tensors, t)
	}
	return r
}
