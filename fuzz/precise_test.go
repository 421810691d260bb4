package fuzz_test

import (
	"math"
	"math/big"
	"slices"
	"sync"
	"testing"

	"github.com/nabla/nabla/nn"
)

// precise is a number of so many bits that the plain textbook formulas can be
// used on it: 1 − a still has all the digits of a float64 when it is 1e-320.
type precise struct{ *big.Float }

const preciseBits = 1280

func exactly(v float64) precise { return precise{new(big.Float).SetPrec(preciseBits).SetFloat64(v)} }

func (a precise) plus(b precise) precise  { return precise{new(big.Float).Add(a.Float, b.Float)} }
func (a precise) minus(b precise) precise { return precise{new(big.Float).Sub(a.Float, b.Float)} }
func (a precise) times(b precise) precise { return precise{new(big.Float).Mul(a.Float, b.Float)} }
func (a precise) over(b precise) precise  { return precise{new(big.Float).Quo(a.Float, b.Float)} }
func (a precise) negated() precise        { return precise{new(big.Float).Neg(a.Float)} }
func (a precise) size() precise           { return precise{new(big.Float).Abs(a.Float)} }
func (a precise) root() precise           { return precise{new(big.Float).Sqrt(a.Float)} }

func (a precise) rounded() float64 {
	v, _ := a.Float64()
	return v
}

var preciseOne = exactly(1)

// series adds up terms, each made from the one before, until they no longer count.
func series(term precise, next func(term precise, n float64) precise) precise {
	sum := term
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-preciseBits; n++ {
		term = next(term, n)
		sum = sum.plus(term)
	}
	return sum
}

// exp is for a ≤ 0. It sums the series of a small fraction of a, and squares that back up.
func (a precise) exp() precise {
	if a.rounded() < -1e4 {
		return exactly(0)
	}
	const halvings = 40
	small := a.times(exactly(math.Ldexp(1, -halvings)))
	e := series(preciseOne, func(term precise, n float64) precise { return term.times(small).over(exactly(n)) })
	for range halvings {
		e = e.times(e)
	}
	return e
}

// log is for a ≥ 1. It improves a guess by Halley's method, which triples the digits each time.
func (a precise) log() precise {
	guess := exactly(math.Log1p(a.minus(preciseOne).rounded()))
	for range 3 {
		ratio := a.times(guess.negated().exp())
		guess = guess.plus(exactly(2).times(ratio.minus(preciseOne)).over(ratio.plus(preciseOne)))
	}
	return guess
}

// rootTwoPi takes π from the series 2·Σ n!/(2n+1)!!.
var rootTwoPi = sync.OnceValue(func() precise {
	return series(exactly(4), func(term precise, n float64) precise { return term.times(exactly(n)).over(exactly(2*n + 1)) }).root()
})

// normal returns the standard normal distribution Φ at z, and its density φ.
func (a precise) normal() (cdf, density precise) {
	square := a.times(a)
	density = square.over(exactly(-2)).exp().over(rootTwoPi())
	if a.size().rounded() > 39 { // the tail is under 1e-332
		return exactly(max(float64(a.Sign()), 0)), exactly(0)
	}
	sum := series(a, func(term precise, n float64) precise { return term.times(square).over(exactly(2*n + 1)) })
	return exactly(0.5).plus(density.times(sum)), density
}

// softmaxOf returns e^z / Σ e^z, and the logarithms of those.
func softmaxOf(z ...float64) (p, logP []precise) {
	top, sum := exactly(slices.Max(z)), exactly(0)
	for _, z := range z {
		p = append(p, exactly(z).minus(top).exp())
		sum = sum.plus(p[len(p)-1])
	}
	logSum := sum.log()
	for k := range z {
		p[k], logP = p[k].over(sum), append(logP, exactly(z[k]).minus(top).minus(logSum))
	}
	return p, logP
}

// How far nn may stray, as a share of the terms that make up a result.
const (
	fewPlaces = 8 * 0x1p-52
	// Slopes and losses go through 1 − a up to a = 0.999, and through e^(z−top)
	// down to e^−745. Each multiplies the last place by up to a thousand.
	threeDigitsLost = 1e-12
	// Subnormal numbers have no relative precision to speak of.
	subnormalPlaces = 64 * math.SmallestNonzeroFloat64
)

// wantNear fails unless got is want to within a share of the size of terms.
// Where want is past the largest float64, the infinity of its sign is right.
func wantNear(t *testing.T, what string, got float64, want, terms precise, share float64) {
	t.Helper()
	allowed := terms.size().times(exactly(share)).plus(exactly(subnormalPlaces))
	low, high := want.minus(allowed).rounded(), want.plus(allowed).rounded()
	if !(low <= got && got <= high) {
		t.Errorf("%s is %v, want %v", what, got, want.rounded())
	}
}

func allFinite(values ...float64) bool {
	return nn.Array{Shape: []int{len(values)}, Data: values}.Finite() == nil
}

// flip inverts the bits of the values that are set in mask. Go's fuzzer only
// does a little arithmetic on a float64, but with bytes it reaches every one.
func flip(mask []byte, values ...*float64) {
	for i, b := range mask[:min(len(mask), 8*len(values))] {
		v := values[i/8]
		*v = math.Float64frombits(math.Float64bits(*v) ^ uint64(b)<<(56-i%8*8))
	}
}

// awkward holds the places where a formula changes, saturates, underflows or overflows.
var awkward = []float64{
	0, math.SmallestNonzeroFloat64, 0x1p-1022, 1e-160, 1e-17, 1e-8, 0.0027, 0.5, 0.7517915246935645, 1, 3.8, 4.15, 6.9, 6.91,
	19.1, 36.7, 38.2, 350, 372, 699.9999, 700, 709.8, 745.1, 746, 1e16, 1.4e154, 1e300, math.MaxFloat64, math.Inf(1), math.NaN(),
}
