package fuzz

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"pgregory.net/rapid"

	"github.com/nabla/nabla/oracle"
)

// TB is what the helpers need of a test. A *testing.T, a *rapid.T and a [*Draw]
// each have it.
type TB interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
}

var errNilFunc = errors.New("a function is nil")

// Func fails the test unless grad(x) is the gradient of f at x.
func Func(t TB, f func(x []float64) float64, grad func(x []float64) []float64, x []float64) {
	t.Helper()
	settle(t, "Func", func() (oracle.Report, error) {
		if f == nil || grad == nil {
			return oracle.Report{}, errNilFunc
		}
		return oracle.Check(f, x, grad(slices.Clone(x)), nil)
	})
}

// Problem fails the test unless p.Grad is the gradient of p.Func at x, and
// p.Hess, if there is one, is the derivative of p.Grad.
func Problem(t TB, p optimize.Problem, x []float64) {
	t.Helper()
	settle(t, "Problem", func() (oracle.Report, error) {
		if p.Func == nil || p.Grad == nil {
			return oracle.Report{}, errors.New("the problem needs both Func and Grad")
		}
		gradient := func(x []float64) []float64 {
			// An optimiser reuses this slice, so Grad must not count on zeros in it.
			grad := slices.Repeat([]float64{stale}, len(x))
			p.Grad(grad, x)
			return grad
		}
		r, err := oracle.Check(p.Func, x, gradient(slices.Clone(x)), nil)
		if err != nil || r.Verdict != oracle.Pass || p.Hess == nil {
			if slices.ContainsFunc(r.Tensors, holdsStale) {
				r.Remark = fmt.Sprintf("Grad must overwrite every entry of its first argument, which came filled with %v", stale)
			}
			return r, err
		}
		return checkHessian(p, gradient, x, r)
	})
}

const stale = 12345.0

func holdsStale(t oracle.TensorReport) bool {
	return slices.ContainsFunc(t.Worst, func(e oracle.Entry) bool { return math.Abs(e.Got-e.Want-stale) < 1 || e.Got == stale })
}

// checkHessian uses the fact that H·v is the gradient of v·∇f. It returns
// passed unless the Hessian is wrong: a zero one, for instance, shows nothing.
func checkHessian(p optimize.Problem, gradient func([]float64) []float64, x []float64, passed oracle.Report) (oracle.Report, error) {
	n := len(x)
	hessian := mat.NewSymDense(n, nil)
	p.Hess(hessian, slices.Clone(x))
	v, product := randomWeights(0, n), mat.NewVecDense(n, nil)
	product.MulVec(hessian, mat.NewVecDense(n, v))
	slope := func(x []float64) float64 { return floats.Dot(v, gradient(x)) }
	r, err := oracle.Check(slope, x, product.RawVector().Data, &oracle.Settings{Tensors: []oracle.Tensor{{Name: "Hess·v", Shape: []int{n}}}})
	switch {
	case err != nil || r.Verdict == oracle.Fail:
		r.Reason = "Grad is right but Hess is not; each entry below is a row of Hess times a random vector v"
		return r, err
	case r.Verdict == oracle.Inconclusive:
		passed.Remark = "Hess is undecided: " + r.Reason
	}
	return passed, nil
}

// randomWeights returns fixed numbers of either sign that are far from 0 and
// seldom near ±1, the two values at which a misused factor would not show.
func randomWeights(seed uint64, n int) []float64 {
	random := rand.New(rand.NewPCG(seed, 1))
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = float64(2*random.IntN(2)-1) * (0.3 + 1.5*random.Float64())
	}
	return weights
}

// settle runs a helper's check, and turns its outcome into the test's.
func settle(t TB, helper string, check func() (oracle.Report, error)) {
	t.Helper()
	var r oracle.Report
	var err error
	raised := catch(func() { r, err = check() })
	switch t := t.(type) {
	case *Draw:
		if raised == nil && err == nil {
			t.note(r)
			return
		}
	case *rapid.T:
		if raised == nil && r.Verdict == oracle.Inconclusive {
			t.Skipf("%v", r) // rapid draws another input, and fails if too many are skipped
		}
	}
	// rapid tells failures apart by their call site, so each cause has its own.
	switch {
	case raised != nil:
		t.Fatalf("fail: %v", raised)
	case err != nil:
		t.Fatalf("fuzz.%s: %v", helper, err)
	case r.Fault() == oracle.WrongValue:
		t.Fatalf("%v", r)
	case r.Verdict != oracle.Pass:
		t.Fatalf("%v", r)
	case r.Kinks() > 0 || r.Precision != oracle.Float64 || r.Remark != "":
		t.Logf("%v", r)
	}
}
