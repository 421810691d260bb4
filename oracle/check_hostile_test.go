package oracle_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/optimize/functions"

	"github.com/nabla/nabla/oracle"
)

// curve is a function of one variable, its derivative, and where to try it.
type curve struct {
	f, slope func(float64) float64
	at       []float64
}

var everyScale = []float64{1e-8, 3e-6, 2e-3, 0.7, 45, 1e4, 1e8}

func wave(frequency float64, at ...float64) curve {
	return curve{
		func(x float64) float64 { return math.Sin(frequency * x) },
		func(x float64) float64 { return frequency * math.Cos(frequency*x) }, at,
	}
}

var hostileCurves = map[string]curve{
	"log":    {math.Log, func(x float64) float64 { return 1 / x }, append([]float64{1e-100, 1, 1e100}, everyScale...)},
	"sqrt":   {math.Sqrt, func(x float64) float64 { return 0.5 / math.Sqrt(x) }, everyScale},
	"square": {func(x float64) float64 { return x * x }, func(x float64) float64 { return 2 * x }, everyScale},
	"pole":   {func(x float64) float64 { return 1 / x }, func(x float64) float64 { return -1 / (x * x) }, everyScale},
	"exp":    {math.Exp, math.Exp, []float64{-600, -30, 0, 1e-8, 1e-20, 30, 700}},
	"tan":    {math.Tan, func(x float64) float64 { return 1 / (math.Cos(x) * math.Cos(x)) }, []float64{1.57, 1.5707, 1.570796}},
	"edge at 1": {
		func(x float64) float64 { return math.Log(1 - x) },
		func(x float64) float64 { return -1 / (1 - x) }, []float64{0.999, 1 - 1e-6, 1 - 1e-8},
	},
	"panics past 1": {
		func(x float64) float64 { return []float64{x * x * x}[int(x)] },
		func(x float64) float64 { return 3 * x * x }, []float64{0.999, 1 - 1e-6},
	},
	"jump nearby": {
		func(x float64) float64 { return math.Floor(x) + x*x },
		func(x float64) float64 { return 2 * x }, []float64{1.001, 1 + 1e-6, 2 - 1e-6, 2 - 3e-8},
	},
	"kink nearby": {math.Abs, func(x float64) float64 { return math.Copysign(1, x) }, []float64{1e-3, -1e-6, 1e-9, 1e-15}},
	"shifted kink": {
		func(x float64) float64 { return math.Abs(x-1) + 3*x },
		func(x float64) float64 { return math.Copysign(1, x-1) + 3 }, []float64{1 + 1e-4, 1 - 1e-6, 1 + 1e-7},
	},
	"narrow bump": {
		func(x float64) float64 { return math.Exp(-1e10 * (x - 1) * (x - 1)) },
		func(x float64) float64 { return -2e10 * (x - 1) * math.Exp(-1e10*(x-1)*(x-1)) }, []float64{1 + 1e-5, 1 - 2e-6},
	},
	"far from zero": {
		func(x float64) float64 { return (x - 1e8) * (x - 1e8) },
		func(x float64) float64 { return 2 * (x - 1e8) }, []float64{1e8 + 1, 1e8 - 30.5},
	},
	"absorbed":         {func(x float64) float64 { return math.Log(1 + x) }, func(x float64) float64 { return 1 / (1 + x) }, []float64{1e-20, 3e-16, 1e-13, 1e-11, 1e-9, 1e-6}},
	"cancelled offset": {func(x float64) float64 { return math.Sin(x) + 1e6 - 1e6 }, math.Cos, []float64{0.3, 1, 2}},
	"sine":             wave(1, 0, 1e-8, 1, 1e4, 1e6, 1e8),
	"whole periods":    wave(2048*math.Pi, 0, 0.25, 1.0001),
	"aliased wave":     wave(1e3, 898.5174545855317),
	"fast wave":        wave(1e4, 0, 0.3, 7),
	"faster wave":      wave(1e6, 0, 0.3, 1.1),
	"ripple": {
		func(x float64) float64 { return x + 1e-6*math.Sin(1e5*x) },
		func(x float64) float64 { return 1 + 0.1*math.Cos(1e5*x) }, []float64{0, 0.4, 3},
	},
	"chirp": {
		func(x float64) float64 { return math.Sin(1 / x) },
		func(x float64) float64 { return -math.Cos(1/x) / (x * x) }, []float64{0.1, 1e-2, 1.1e-3, 1e-5},
	},
}

func TestCheckOnHostileCurves(t *testing.T) {
	for name, c := range hostileCurves {
		f := func(x []float64) float64 { return c.f(x[0]) }
		for _, x := range c.at {
			for factor, want := range map[float64]oracle.Verdict{1: oracle.Pass, 1.001: oracle.Fail, -1: oracle.Fail} {
				if r := mustCheck(t, f, []float64{x}, []float64{factor * c.slope(x)}, nil); r.Verdict != want {
					t.Errorf("%s at %v, times %v: %v", name, x, factor, r)
				}
			}
		}
	}
}

// Noise keeps the steps from getting far below the period, but that makes it no kink.
func TestCheckSeesAnErrorOnAFastWaveBesideALargeTerm(t *testing.T) {
	f := func(x []float64) float64 { return x[0]*math.Log(x[0]) + math.Sin(1e3*x[1]) }
	x := []float64{3.905644450661873e7, -149.5139676865756}
	for factor, fails := range map[float64]bool{1: false, 1.01: true} {
		if r := mustCheck(t, f, x, []float64{1 + math.Log(x[0]), factor * 1e3 * math.Cos(1e3*x[1])}, nil); (r.Verdict == oracle.Fail) != fails {
			t.Errorf("times %v: %v", factor, r)
		}
	}
}

// Sums of hostile curves may be beyond resolving, but must never raise an alarm.
func TestCheckRaisesNoAlarmOnHostileSums(t *testing.T) {
	var names []string
	for name := range hostileCurves {
		names = append(names, name)
	}
	slices.Sort(names)
	for seed := range uint64(soakRounds(300)) {
		random := rand.New(rand.NewPCG(seed, 9))
		var terms []curve
		var x, grad []float64
		var recipe string
		for range 1 + random.IntN(4) {
			name := names[random.IntN(len(names))]
			c := hostileCurves[name]
			at := c.at[random.IntN(len(c.at))] * (1 - 1e-9*random.Float64())
			terms, x, grad = append(terms, c), append(x, at), append(grad, c.slope(at))
			recipe += fmt.Sprintf("%s(%v) ", name, at)
		}
		f := func(x []float64) (sum float64) {
			for i, c := range terms {
				sum += c.f(x[i])
			}
			return sum
		}
		if r := mustCheck(t, f, x, grad, nil); r.Verdict == oracle.Fail {
			t.Errorf("seed %d: %s%v", seed, recipe, r)
		}
	}
}

// Near its minimum, this function adds tiny variables to terms of size 1.
func TestCheckRaisesNoAlarmBelowTheFunctionsGrain(t *testing.T) {
	for seed := range uint64(soakRounds(200)) {
		random := rand.New(rand.NewPCG(seed, 11))
		x := []float64{random.NormFloat64() * math.Pow10(-random.IntN(20)), random.NormFloat64() * math.Pow10(-10-random.IntN(10))}
		f, grad := functions.Trigonometric{}, make([]float64, 2)
		f.Grad(grad, x)
		if r := mustCheck(t, f.Func, x, grad, nil); r.Verdict == oracle.Fail {
			t.Errorf("at %v: %v", x, r)
		}
	}
}

func TestCheckSeesEveryScaleInOneVector(t *testing.T) {
	for _, copies := range []int{1, 100} {
		for _, name := range []string{"log", "sqrt", "square", "pole"} {
			c, x := hostileCurves[name], slices.Repeat(everyScale, copies)
			f := func(x []float64) (sum float64) {
				for _, v := range x {
					sum += c.f(v)
				}
				return sum
			}
			grad := make([]float64, len(x))
			for i, v := range x {
				grad[i] = c.slope(v)
			}
			if r := mustCheck(t, f, x, grad, nil); r.Verdict == oracle.Fail || copies == 1 && r.Verdict != oracle.Pass {
				t.Errorf("%s × %d: %v", name, copies, r)
			}
			for i, v := range everyScale {
				// The rest are lost in the rounding of the largest term at any step.
				if name == "square" && (v < 1e-3 || copies > 1 && v < 1e8) || name == "pole" && v > 1e3/float64(copies) {
					continue
				}
				wrong := slices.Clone(grad)
				wrong[i] *= 1.01
				if r := mustCheck(t, f, x, wrong, nil); r.Verdict == oracle.Pass || name != "square" && r.Verdict != oracle.Fail {
					t.Errorf("%s × %d, wrong at %v: %v", name, copies, v, r)
				}
			}
		}
	}
}

func TestCheckLeavesOutWhatHasNoDerivative(t *testing.T) {
	for name, rough := range map[string]func(float64) float64{
		"relu":       func(x float64) float64 { return max(x, 0) },
		"abs":        math.Abs,
		"faint kink": func(x float64) float64 { return 1e-4*math.Abs(x) + x*x },
		"jump":       math.Floor,
		"odd jump":   func(x float64) float64 { return x / max(math.Abs(x), 1e-300) },
		"cusp":       math.Cbrt,
		"edge":       math.Sqrt,
	} {
		for _, size := range []int{2, 2000} {
			f := func(x []float64) float64 { return rough(x[0]-1) + 3*x[1] }
			x, grad := slices.Repeat([]float64{1}, size), make([]float64, size)
			for slope, want := range map[float64]oracle.Verdict{3: oracle.Pass, 3.001: oracle.Fail} {
				grad[1] = slope
				if r := mustCheck(t, f, x, grad, nil); r.Verdict != want || r.Kinks() != 1 {
					t.Errorf("%s among %d: want %s with one kink, got %v", name, size, want, r)
				}
			}
		}
	}
}
