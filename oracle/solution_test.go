package oracle_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

func mustMarshal(t *testing.T, r oracle.Report) {
	t.Helper()
	if _, err := json.Marshal(r); err != nil {
		t.Errorf("%v: %v", r, err)
	}
}

func vectorOf(name string, data ...float64) nn.Array {
	return nn.Array{Name: name, Shape: []int{len(data)}, Data: data}
}

func TestJudgeVerdicts(t *testing.T) {
	const huge = math.MaxFloat64
	anchor := vectorOf("other", 1)
	for name, c := range map[string]struct {
		want      oracle.Estimate
		got       nn.Array
		precision oracle.Precision
		verdict   oracle.Verdict
	}{
		"within the tolerance":  {oracle.Estimate{Array: vectorOf("w", 1)}, vectorOf("w", 1+1.9e-7), "", oracle.Pass},
		"just outside":          {oracle.Estimate{Array: vectorOf("w", 1)}, vectorOf("w", 1+2.1e-7), "", oracle.Fail},
		"tiny beside the other": {oracle.Estimate{Array: vectorOf("w", 1e-200)}, vectorOf("w", 1.001e-200), "", oracle.Fail},
		"huge":                  {oracle.Estimate{Array: vectorOf("w", huge, huge)}, vectorOf("w", huge, -huge), "", oracle.Fail},
		"bound":                 {oracle.Estimate{Array: vectorOf("w", 1), Bound: []float64{2e-6}}, vectorOf("w", 1+1e-6), "", oracle.Pass},
		"another entry's bound": {oracle.Estimate{Array: vectorOf("w", 1, 1), Bound: []float64{1, 0}}, vectorOf("w", 1, 1.1), "", oracle.Fail},
		"useless bound":         {oracle.Estimate{Array: vectorOf("w", 1), Bound: []float64{0.1}}, vectorOf("w", 1), "", oracle.Inconclusive},
		"unknown":               {oracle.Estimate{Array: vectorOf("w", math.NaN())}, vectorOf("w", 1), "", oracle.Inconclusive},
		"rounding":              {oracle.Estimate{Array: vectorOf("w", 1e-17), Rounding: []float64{1e-16}}, vectorOf("w", 0), "", oracle.Pass},
		"kink":                  {oracle.Estimate{Array: vectorOf("w", 1, 2), Kink: []bool{true, false}}, vectorOf("w", 9, 2), "", oracle.Pass},
		"NaN at a kink":         {oracle.Estimate{Array: vectorOf("w", 1), Kink: []bool{true}}, vectorOf("w", math.NaN()), "", oracle.Fail},
		"float32":               {oracle.Estimate{Array: vectorOf("w", 1)}, vectorOf("w", 1+1e-6), oracle.Float32, oracle.Pass},
		"float32 zero":          {oracle.Estimate{Array: vectorOf("w", 0)}, vectorOf("w", 1e-7), oracle.Float32, oracle.Pass},
		"float64 zero":          {oracle.Estimate{Array: vectorOf("w", 0)}, vectorOf("w", 1e-7), oracle.Float64, oracle.Fail},
		"shape":                 {oracle.Estimate{Array: vectorOf("w", 1)}, nn.Scalar("w", 1), "", oracle.Fail},
		"short data":            {oracle.Estimate{Array: vectorOf("w", 1)}, nn.Array{Shape: []int{1}}, "", oracle.Fail},
	} {
		r := oracle.Solution{c.want, {Array: anchor}}.Judge([]nn.Array{c.got, anchor}, c.precision)
		if mustMarshal(t, r); r.Verdict != c.verdict {
			t.Errorf("%s: want %s, got %v", name, c.verdict, r)
		}
	}
	zero := vectorOf("w", 0, 0)
	for verdict, grads := range map[oracle.Verdict][]nn.Array{oracle.Inconclusive: {zero}, oracle.Fail: {zero, zero}} {
		if r := (oracle.Solution{{Array: zero}}).Judge(grads, ""); r.Verdict != verdict {
			t.Errorf("want %s, got %v", verdict, r)
		}
	}
}

// plainOp puts a plainNet behind nn.Op.
type plainOp struct {
	nn.Op
	loss func([]float64) float64
	err  error
}

func (o plainOp) Forward(c nn.Case) ([]nn.Array, error) {
	var p []float64
	for _, a := range c.Inputs {
		p = append(p, a.Data...)
	}
	return []nn.Array{nn.Scalar("loss", o.loss(p))}, o.err
}

func (n plainNet[F]) arrays(p []float64) (arrays []nn.Array) {
	for i, t := range n.tensors() {
		arrays = append(arrays, nn.Array{Name: t.Name, Shape: t.Shape, Data: n.split(p)[i]})
	}
	return arrays
}

func (n plainNet[F]) asCase(p []float64) nn.Case {
	return nn.Case{Op: plainOp{loss: n.loss}, Inputs: n.arrays(p), Upstream: []nn.Array{nn.Scalar("loss", 1)}}
}

func TestReportsDescribeThePattern(t *testing.T) {
	for _, width := range []int{3, 30} {
		n, p := newPlainNet(rand.New(rand.NewPCG(1, 2)), "tanh", 2, width, width, 4, 2)
		solution, err := oracle.Solve(n.asCase(p))
		if err != nil {
			t.Fatal(err)
		}
		for words, spoil := range map[string]func(all, w1 []float64){
			"every entry of every tensor has the wrong sign":       func(all, _ []float64) { floats.Scale(-1, all) },
			"every entry of every tensor is 1.0001 times":          func(all, _ []float64) { floats.Scale(1.0001, all) },
			"every entry is 1/3 of the true value":                 func(_, w1 []float64) { floats.Scale(1.0/3, w1) },
			"every entry is zero":                                  func(_, w1 []float64) { clear(w1) },
			"right down to layer 2, wrong below":                   func(_, w1 []float64) { w1[0]++ },
			"only W1[0][1] is wrong: it is 2 times the true value": func(_, w1 []float64) { w1[1] *= 2 },
			"only row 1 is wrong: each is zero":                    func(_, w1 []float64) { clear(w1[width : 2*width]) },
			"off by -0.01 times W1 itself":                         func(_, w1 []float64) { floats.AddScaled(w1, -0.01, p[:len(w1)]) },
			"transpose": func(_, w1 []float64) {
				for i, v := range slices.Clone(w1) {
					w1[i%width*width+i/width] = v
				}
			},
		} {
			grad := n.gradient(p)
			spoil(grad, n.split(grad)[0])
			probed, err := oracle.CheckCase(n.asCase(p), n.arrays(grad), nil)
			for _, r := range []oracle.Report{solution.Judge(n.arrays(grad), ""), probed} {
				if !strings.Contains(r.String(), words) {
					t.Errorf("width %d: want %q, got %v %v", width, words, r, err)
				}
			}
		}
	}
}

func TestSolveRaisesNoAlarm(t *testing.T) {
	for _, regime := range plainRegimes {
		for seed := range uint64(soakRounds(4)) {
			n, p := drawPlainNet(rand.New(rand.NewPCG(seed, 10)), regime)
			solution, err := oracle.Solve(n.asCase(p))
			if err != nil {
				t.Fatal(err)
			}
			probed, err := oracle.CheckCase(n.asCase(p), n.arrays(n.gradient(p)), nil)
			for _, r := range []oracle.Report{
				probed,
				solution.Judge(n.arrays(n.gradient(p)), oracle.Float64),
				solution.Judge(n.arrays(plainNet[float32](n).gradient(p)), oracle.Float32),
			} {
				if err != nil || r.Verdict == oracle.Fail || regime == "tame" && r.Verdict != oracle.Pass {
					t.Errorf("%s, seed %d: %v %v", regime, seed, r, err)
				}
			}
		}
	}
}

func TestSolveSaysWhyItCannot(t *testing.T) {
	calls := 0.0
	for words, op := range map[string]plainOp{
		"bad stride":  {loss: floats.Sum, err: errors.New("bad stride")},
		"NaN":         {loss: func([]float64) float64 { return math.NaN() }},
		"no rows":     {loss: func([]float64) float64 { panic("no rows") }},
		"two answers": {loss: func([]float64) float64 { calls++; return calls }},
	} {
		c := nn.Case{Op: op, Inputs: []nn.Array{vectorOf("x", 1)}, Upstream: []nn.Array{nn.Scalar("", 1)}}
		if _, err := oracle.Solve(c); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("want an error with %q, got %v", words, err)
		}
	}
}

func TestCheckCaseFailsAMisshapenGradient(t *testing.T) {
	n, p := newPlainNet(rand.New(rand.NewPCG(1, 2)), "tanh", 1, 2, 3)
	grads := n.arrays(n.gradient(p))
	grads[0].Shape = []int{3, 2}
	if r, err := oracle.CheckCase(n.asCase(p), grads, nil); r.Verdict != oracle.Fail || !strings.Contains(r.Reason, "transposed") {
		t.Errorf("got %v, %v", r, err)
	}
}

func BenchmarkJudgePassing(b *testing.B) {
	n, p := newPlainNet(rand.New(rand.NewPCG(1, 2)), "tanh", 2, 4, 5, 3)
	solution, _ := oracle.Solve(n.asCase(p))
	grads := n.arrays(n.gradient(p))
	b.ReportAllocs()
	for b.Loop() {
		if r := solution.Judge(grads, oracle.Float64); r.Verdict != oracle.Pass {
			b.Fatal(r)
		}
	}
}
