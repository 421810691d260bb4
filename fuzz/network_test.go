package fuzz

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nabla/nabla/examples/network"
	"github.com/nabla/nabla/fuzz/saved"
	"github.com/nabla/nabla/nn"
)

// textbook is backpropagation as people write it, with every cancellation left
// in, and with round applied to each result. It is right for any Spec.
func textbook(spec Spec, round func(float64) float64) Backprop {
	logistic := func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
	phi := func(z float64) float64 { return (1 + math.Erf(z/math.Sqrt2)) / 2 }
	activate := func(f nn.Activation, z float64) (a, slope float64) {
		switch {
		case f == nn.Sigmoid:
			a = round(logistic(z))
			return a, a * (1 - a)
		case f == nn.Tanh:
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
					out[j] = round(out[j] / total)
				}
				if g[j] = out[j] - y[n][j]; spec.Loss == nn.MeanSquaredError {
					g[j] *= 2 / float64(len(out))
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

// watcher is a test that records its end instead of ending.
type watcher struct {
	testing.TB
	failure, log string
}

func (w *watcher) Fatalf(format string, args ...any) { w.failure = fmt.Sprintf(format, args...) }
func (w *watcher) Logf(format string, args ...any)   { w.log += fmt.Sprintf(format, args...) }

func watch(t testing.TB, test func(testing.TB)) *watcher {
	w := &watcher{TB: t}
	test(w)
	return w
}

var lectureSpec = Spec{Hidden: nn.Tanh, Output: nn.Sigmoid, Loss: nn.BinaryCrossEntropy}

// altered is the example's backward pass with a change made to its result.
func altered(change func(dW [][][]float64, db [][]float64, rows int)) Backprop {
	return func(weights [][][]float64, biases, x, y [][]float64) ([][][]float64, [][]float64) {
		dW, db := network.Backprop(weights, biases, x, y)
		change(dW, db, len(x))
		return dW, db
	}
}

var biasesNotAveraged = altered(func(_ [][][]float64, db [][]float64, rows int) {
	for _, layer := range db {
		for j := range layer {
			layer[j] *= float64(rows)
		}
	}
})

func TestNetworkFailures(t *testing.T) {
	for name, test := range map[string]struct {
		spec Spec
		b    Backprop
		want []string
	}{
		"named and shrunk": {lectureSpec, biasesNotAveraged, []string{"missing-batch-mean (biases only)", "a 1-1 network on a batch of 2", "b1[0]: got", "right: W1", "replay: NABLA_SEED=0"}},
		"only when deep": {lectureSpec, altered(func(dW [][][]float64, _ [][]float64, _ int) {
			if len(dW) >= 9 {
				dW[0][0][0] *= 1.001
			}
		}), []string{"unknown", "a 1-1-1-1-1-1-1-1-1-1 network"}},
		"slightly off": {lectureSpec, altered(func(_ [][][]float64, db [][]float64, _ int) { db[0][0] *= 1.000005 }), []string{"fail", "unknown"}},
		"NaN":          {lectureSpec, altered(func(_ [][][]float64, db [][]float64, _ int) { db[0][0] = math.NaN() }), []string{"b1[0] is NaN"}},
		"panic":        {lectureSpec, altered(func(_ [][][]float64, db [][]float64, _ int) { _ = db[1] }), []string{"index out of range", "network_test.go:", "a 1-1 network"}},
		"ragged":       {lectureSpec, altered(func(dW [][][]float64, _ [][]float64, _ int) { dW[0][0] = append(dW[0][0], 1) }), []string{"misshapen"}},
		"random":       {lectureSpec, altered(func(_ [][][]float64, db [][]float64, _ int) { db[0][0] += rand.Float64() }), []string{"inconclusive", "two answers"}},
		"nothing": {lectureSpec, func([][][]float64, [][]float64, [][]float64, [][]float64) ([][][]float64, [][]float64) {
			return nil, nil
		}, []string{"missing"}},
		"no spec":     {Spec{}, network.Backprop, []string{"say what the network computes"}},
		"misfit spec": {Spec{Hidden: nn.Tanh, Output: nn.Tanh, Loss: nn.CrossEntropy}, network.Backprop, []string{"needs a softmax output"}},
		"nil":         {lectureSpec, nil, []string{"nil"}},
	} {
		got := watch(t, func(t testing.TB) { Network(t, test.spec, test.b) }).failure
		for _, want := range test.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: want %q in:\n%s", name, want, got)
			}
		}
	}
}

func TestSavedNetworkIsReplayedFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(saved.Env, "1")
	watch(t, func(t testing.TB) { Network(t, lectureSpec, biasesNotAveraged) })
	t.Setenv(saved.Env, "")

	oneRow := lectureSpec // on which the bug cannot show
	oneRow.Rows = 1
	if got := watch(t, func(t testing.TB) { Network(t, oneRow, biasesNotAveraged) }); !strings.Contains(got.failure, "batch of 2") {
		t.Errorf("the saved case was not replayed: %s%s", got.failure, got.log)
	}
	Network(t, oneRow, network.Backprop)
}
