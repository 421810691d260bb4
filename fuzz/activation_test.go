package fuzz_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nabla/nabla/nn"
)

// activationLaws is what must hold of an activation at every float64.
type activationLaws struct {
	f nn.Activation
	// truth returns the value and the slope; at a kink, the slope to the left.
	truth          func(z precise) (value, slope precise)
	values, slopes [2]float64 // the least and the greatest
	// mirror returns f(−z), given z and f(z). It is nil where there is no symmetry.
	mirror func(z, value precise) precise
	// rises reports whether f never falls between two points. Nil means always.
	rises func(low, high float64) bool
	// sensitivity is how many times f magnifies the rounding of z. Nil means once.
	sensitivity func(z float64) float64
	// slopeTerms is the size of what the slope is summed from, where that cancels.
	slopeTerms func(z precise) precise
}

var (
	anyValue      = [2]float64{-math.MaxFloat64, math.MaxFloat64}
	positiveValue = [2]float64{0, math.MaxFloat64}
	zeroToOne     = [2]float64{0, 1}
)

func preciseSigmoid(z precise) precise {
	if z.Sign() < 0 {
		return preciseOne.minus(preciseSigmoid(z.negated()))
	}
	return preciseOne.over(preciseOne.plus(z.negated().exp()))
}

// lessZ is the mirror of the functions with f(z) − f(−z) = z.
func lessZ(z, value precise) precise { return value.minus(z) }

func odd(_, value precise) precise { return value.negated() }

func rectifier(leak precise) func(precise) (value, slope precise) {
	return func(z precise) (value, slope precise) {
		if z.Sign() > 0 {
			return z, preciseOne
		}
		return z.times(leak), leak
	}
}

func FuzzSigmoid(f *testing.F) {
	activationLaws{
		f: nn.Sigmoid, values: zeroToOne, slopes: [2]float64{0, 0.25},
		mirror: func(_, value precise) precise { return preciseOne.minus(value) },
		truth: func(z precise) (value, slope precise) {
			a := preciseSigmoid(z)
			return a, a.times(preciseOne.minus(a))
		},
	}.fuzz(f)
}

func FuzzTanh(f *testing.F) {
	activationLaws{
		f: nn.Tanh, values: [2]float64{-1, 1}, slopes: zeroToOne, mirror: odd,
		truth: func(z precise) (value, slope precise) {
			a := exactly(2).times(preciseSigmoid(z.plus(z))).minus(preciseOne)
			return a, preciseOne.minus(a.times(a))
		},
	}.fuzz(f)
}

func FuzzReLU(f *testing.F) {
	activationLaws{f: nn.ReLU, values: positiveValue, slopes: zeroToOne, mirror: lessZ, truth: rectifier(exactly(0))}.fuzz(f)
}

func FuzzLeakyReLU(f *testing.F) {
	leak := preciseOne.over(exactly(100))
	activationLaws{
		f: nn.LeakyReLU, values: anyValue, slopes: [2]float64{0.01, 1}, truth: rectifier(leak),
		mirror: func(z, value precise) precise { return value.minus(z).minus(leak.times(z)) },
	}.fuzz(f)
}

func FuzzIdentity(f *testing.F) {
	activationLaws{f: nn.Identity, values: anyValue, slopes: [2]float64{1, 1}, mirror: odd, truth: rectifier(preciseOne)}.fuzz(f)
}

func FuzzELU(f *testing.F) {
	activationLaws{
		f: nn.ELU, values: [2]float64{-1, math.MaxFloat64}, slopes: zeroToOne,
		truth: func(z precise) (value, slope precise) {
			if z.Sign() > 0 {
				return z, preciseOne
			}
			return z.exp().minus(preciseOne), z.exp()
		},
	}.fuzz(f)
}

func FuzzSoftplus(f *testing.F) {
	activationLaws{
		f: nn.Softplus, values: positiveValue, slopes: zeroToOne, mirror: lessZ,
		truth: func(z precise) (value, slope precise) {
			p, logP := softmaxOf(z.rounded(), 0)
			return logP[1].negated(), p[0]
		},
	}.fuzz(f)
}

func FuzzGELU(f *testing.F) {
	activationLaws{
		f: nn.GELU, values: [2]float64{-0.17, math.MaxFloat64}, slopes: [2]float64{-0.129, 1.129}, mirror: lessZ,
		rises: func(low, _ float64) bool { return low > -0.75 },
		// Φ falls like e^(−z²/2), until it is 0 by −39.
		sensitivity: func(z float64) float64 { return 1 + min(max(-z, 0), 39)*min(max(-z, 0), 39) },
		truth: func(z precise) (value, slope precise) {
			cdf, density := z.normal()
			return z.times(cdf), cdf.plus(z.times(density))
		},
		slopeTerms: func(z precise) precise {
			cdf, density := z.normal()
			return cdf.plus(z.size().times(density))
		},
	}.fuzz(f)
}

func (laws activationLaws) fuzz(f *testing.F) {
	for i, z := range awkward {
		f.Add(z, awkward[(i+1)%len(awkward)], make([]byte, 16))
		f.Add(-z, math.Nextafter(-z, 1), make([]byte, 16))
	}
	f.Fuzz(func(t *testing.T, z, other float64, mask []byte) {
		flip(mask, &z, &other)
		if value := laws.f.Value(z); math.IsNaN(z) && !math.IsNaN(value) {
			t.Errorf("%s hides a NaN as %v", laws.f, value)
		}
		if allFinite(z) {
			laws.holdAt(t, z)
		}
		if low, high := min(z, other), max(z, other); allFinite(low, high) && (laws.rises == nil || laws.rises(low, high)) {
			// Neighbours may swap by rounding, but by no more.
			if a, b := laws.f.Value(low), laws.f.Value(high); !(a-b <= fewPlaces*math.Abs(a)) {
				t.Errorf("%s falls from %v at %v to %v at %v", laws.f, a, low, b, high)
			}
		}
	})
}

func (laws activationLaws) holdAt(t *testing.T, z float64) {
	at := fmt.Sprintf("%s(%v)", laws.f, z)
	value, slope := laws.f.Value(z), laws.f.Slope(z)
	if !(laws.values[0] <= value && value <= laws.values[1]) || !(laws.slopes[0] <= slope && slope <= laws.slopes[1]) {
		t.Fatalf("%s is %v with slope %v, want them within %v and %v", at, value, slope, laws.values, laws.slopes)
	}
	wantValue, wantSlope := laws.truth(exactly(z))
	share, slopeTerms := fewPlaces, wantSlope
	if laws.sensitivity != nil {
		share *= laws.sensitivity(z)
	}
	if laws.slopeTerms != nil {
		slopeTerms = laws.slopeTerms(exactly(z))
	}
	wantNear(t, at, value, wantValue, wantValue, share)
	wantNear(t, "the slope of "+at, slope, wantSlope, slopeTerms, threeDigitsLost)
	if laws.mirror != nil {
		mirrored := laws.mirror(exactly(z), exactly(value))
		wantNear(t, "the mirror of "+at, laws.f.Value(-z), mirrored, mirrored.size().plus(exactly(value).size()), fewPlaces)
	}
}

func FuzzSoftmax(f *testing.F) {
	for i, z := range awkward {
		f.Add(z, -z, awkward[i/2], uint8(i), make([]byte, 24))
		f.Add(-z, -z, 0.0, uint8(i), make([]byte, 24))
	}
	f.Fuzz(func(t *testing.T, z0, z1, z2 float64, label uint8, mask []byte) {
		flip(mask, &z0, &z1, &z2)
		// Under squared error, the gradient is softmax's Jacobian times p − y.
		z, y := []float64{z0, z1, z2}, make([]float64, 3)
		y[label%3] = 1
		layer := outputLayer{nn.Softmax, nn.SquaredError, 1}
		got, ok := layer.run(t, z, y)
		if !ok {
			return
		}
		p, _ := softmaxOf(z...)
		turned, _ := layer.run(t, rotated(z), rotated(y))
		wantNear(t, "the sum", got.a[0]+got.a[1]+got.a[2], preciseOne, preciseOne, fewPlaces)
		for k := range z {
			what := fmt.Sprintf("softmax(%v)[%d]", z, k)
			wantNear(t, what, got.a[k], p[k], p[k], threeDigitsLost)
			wantNear(t, what+", in another order,", turned.a[k], exactly(rotated(got.a)[k]), exactly(turned.a[k]), fewPlaces)
			slope, terms := exactly(0), exactly(0)
			for j := range z {
				jacobian := p[k].times(p[j]).negated()
				if j == k {
					jacobian = jacobian.plus(p[k])
				}
				slope = slope.plus(jacobian.times(p[j].minus(exactly(y[j]))))
				terms = terms.plus(jacobian.size().times(p[j].plus(exactly(y[j]))))
				if z[j] <= z[k] && !(0 <= got.a[j] && got.a[j] <= got.a[k]*(1+fewPlaces) && got.a[k] <= 1) {
					t.Errorf("softmax(%v) is %v, want the same order and all from 0 to 1", z, got.a)
				}
			}
			wantNear(t, "the slope through "+what, got.slopes[k], slope, terms, threeDigitsLost)
		}
	})
}

func rotated(v []float64) []float64 { return append(v[1:len(v):len(v)], v[0]) }
