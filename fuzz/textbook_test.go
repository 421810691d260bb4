package fuzz

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/nabla/nabla/nn"
)

// textbook is backpropagation as people write it, with every cancellation left
// in, and with round applied to each result. It is right for any Spec.
func textbook(spec Spec, round func(float64) float64) Backprop {
	return guardedTextbook(spec, round, guards{})
}

// guards are departures that people make on purpose. A nil one is left out.
type guards struct {
	z           func(z float64) float64    // before a sigmoid or tanh
	delta       func(p, y float64) float64 // in place of p − y
	denominator float64                    // added to softmax's
}

func guardedTextbook(spec Spec, round func(float64) float64, guard guards) Backprop {
	logistic := func(z float64) float64 {
		if guard.z != nil {
			z = guard.z(z)
		}
		return 1 / (1 + math.Exp(-z))
	}
	phi := func(z float64) float64 { return (1 + math.Erf(z/math.Sqrt2)) / 2 }
	activate := func(f nn.Activation, z float64) (a, slope float64) {
		switch {
		case f == nn.Sigmoid:
			a = round(logistic(z))
			return a, a * (1 - a)
		case f == nn.Tanh:
			if guard.z != nil {
				z = guard.z(z)
			}
			a = round((math.Exp(z) - math.Exp(-z)) / (math.Exp(z) + math.Exp(-z)))
			return a, 1 - a*a
		case f == nn.Softplus:
			return math.Log(1 + math.Exp(z)), logistic(z)
		case f == nn.GELU:
			return z * phi(z), phi(z) + z*math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
		case f == nn.Softmax:
			return math.Exp(z), 1
		case f == nn.ELU && z < 0:
			a = round(math.Exp(z) - 1)
			return a, a + 1
		case f == nn.ReLU && z < 0: // its slope at 0 is 1, where nn's is 0
			return 0, 0
		case f == nn.LeakyReLU && z < 0:
			return z / 100, 0.01
		}
		return z, 1
	}
	return func(weights [][][]float64, biases, x, y [][]float64) ([][][]float64, [][]float64) {
		const rows = nn.SamplesAsRows
		params, _ := rows.Params(weights, biases)
		dW, db := rows.Weights(nn.ZeroParams(nn.Network{Op: nn.Dense{Activations: make([]nn.Activation, len(weights))}, Params: params}.Sizes()))
		for n := range x {
			a, slopes, total := [][]float64{x[n]}, [][]float64{}, 0.0
			for l, f := range nn.Stack(len(weights), spec.Hidden, spec.Output) {
				a, slopes, total = append(a, make([]float64, len(biases[l]))), append(slopes, make([]float64, len(biases[l]))), 0
				for j, z := range biases[l] {
					for i := range a[l] {
						z = round(z + a[l][i]*weights[l][i][j])
					}
					a[l+1][j], slopes[l][j] = activate(f, z)
					total += a[l+1][j]
				}
			}
			out := a[len(weights)]
			g, mean := make([]float64, len(out)), 0.0
			for j := range out {
				if spec.Output == nn.Softmax {
					out[j] = round(out[j] / (total + guard.denominator))
				}
				if g[j] = out[j] - y[n][j]; spec.Loss == nn.MeanSquaredError {
					g[j] *= 2 / float64(len(out))
				}
				if guard.delta != nil {
					g[j] = guard.delta(out[j], y[n][j])
				}
				mean += g[j] * out[j]
			}
			for j := range g {
				switch {
				case spec.Loss == nn.BinaryCrossEntropy || spec.Loss == nn.CrossEntropy:
					slopes[len(weights)-1][j] = 1
				case spec.Output == nn.Softmax:
					g[j] = out[j] * (g[j] - mean)
				}
				if !spec.Sum {
					g[j] /= float64(len(x))
				}
			}
			for l := len(weights) - 1; l >= 0; l-- {
				below := make([]float64, len(a[l]))
				for j := range g {
					delta := round(g[j] * slopes[l][j])
					db[l][j] = round(db[l][j] + delta)
					for i := range below {
						dW[l][i][j] = round(dW[l][i][j] + a[l][i]*delta + spec.L2*weights[l][i][j]/float64(len(x)))
						below[i] = round(below[i] + weights[l][i][j]*delta)
					}
				}
				g = below
			}
		}
		return dW, db
	}
}

func TestTextbookCodeRaisesNoAlarm(t *testing.T) {
	ends := []Spec{
		{Output: nn.Sigmoid, Loss: nn.BinaryCrossEntropy},
		{Output: nn.Softmax, Loss: nn.CrossEntropy, L2: 0.1},
		{Output: nn.Softmax, Loss: nn.SquaredError},
		{Output: nn.Sigmoid, Loss: nn.SquaredError, Sum: true},
		{Loss: nn.MeanSquaredError},
	}
	for i, hidden := range nn.Elementwise() {
		for j, spec := range ends {
			if spec.Hidden, spec.Cases, spec.Seed = hidden, 40, uint64(10*i+j); spec.Output == "" {
				spec.Output = hidden
			}
			t.Run(fmt.Sprint(hidden, " ", spec.Output, " ", spec.Loss), func(t *testing.T) {
				Network(t, spec, textbook(spec, func(v float64) float64 { return v }))
				got := watch(t, func(t testing.TB) {
					Network(t, spec, textbook(spec, func(v float64) float64 { return float64(float32(v)) }))
				})
				if got.failure != "" || !strings.Contains(got.log, "float32") {
					t.Errorf("in float32: %s%s", got.failure, got.log)
				}
			})
		}
	}
}

func TestGuardsRaiseNoAlarmAndHideNoBug(t *testing.T) {
	binary, classes := Spec{Hidden: nn.Sigmoid, Output: nn.Sigmoid, Loss: nn.BinaryCrossEntropy}, Spec{Hidden: nn.GELU, Output: nn.Softmax, Loss: nn.CrossEntropy}
	clipped := func(p, y float64) float64 { return min(max(p, 1e-7), 1-1e-7) - y }
	unfused := func(eps float64) func(p, y float64) float64 {
		return func(p, y float64) float64 { return ((1-y)/(1-p+eps) - y/(p+eps)) * p * (1 - p) }
	}
	for name, test := range map[string]struct {
		spec  Spec
		guard guards
	}{
		"z clipped":       {binary, guards{z: func(z float64) float64 { return min(max(z, -20), 20) }}},
		"tanh clipped":    {lectureSpec, guards{z: func(z float64) float64 { return min(max(z, -12), 12) }}},
		"sigmoid clipped": {binary, guards{delta: clipped}},
		"softmax clipped": {classes, guards{delta: clipped}},
		"tiny ε":          {binary, guards{delta: unfused(1e-12)}},
		"usual ε":         {binary, guards{delta: unfused(1e-8)}},
		"ε in a softmax":  {classes, guards{denominator: 1e-8}},
	} {
		right := guardedTextbook(test.spec, func(v float64) float64 { return v }, test.guard)
		if got := watch(t, func(t testing.TB) { Network(t, test.spec, right) }); got.failure != "" || !strings.Contains(got.log, "allowed for") {
			t.Errorf("%s: %s%s", name, got.failure, got.log)
		}
		wrong := func(weights [][][]float64, biases, x, y [][]float64) ([][][]float64, [][]float64) {
			dW, db := right(weights, biases, x, y)
			if len(db) > 3 {
				db[0][0] *= 1.00001
			}
			return dW, db
		}
		if got := watch(t, func(t testing.TB) { Network(t, test.spec, wrong) }); !strings.HasPrefix(got.failure, "fail") {
			t.Errorf("%s, with a bug: %s%s", name, got.failure, got.log)
		}
	}
}
