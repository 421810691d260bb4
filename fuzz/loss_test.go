package fuzz_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/nabla/nabla/nn"
)

// outputLayer is a network that is nothing but its output: with zero weights,
// its biases are z and their gradient is ∂loss/∂z. The batch repeats one row.
type outputLayer struct {
	f    nn.Activation
	loss nn.Loss
	rows int
}

type outputs struct {
	loss      float64
	a, slopes []float64
}

// run reports false for numbers that are not finite, which nn must refuse.
func (o outputLayer) run(t *testing.T, z, y []float64) (outputs, bool) {
	t.Helper()
	n := nn.Network{Op: nn.Dense{Activations: []nn.Activation{o.f}, Loss: o.loss}, Params: nn.ZeroParams([]int{1, len(z)})}
	copy(n.Params[1].Data, z)
	c := n.Case(nn.Zeros("x", o.rows, 1), nn.Array{Shape: []int{o.rows, len(y)}, Data: slices.Repeat(y, o.rows)})
	forward, forwardErr := c.Forward()
	grads, backwardErr := c.Backward()
	if valid := allFinite(z...) && allFinite(y...); valid != (forwardErr == nil) || valid != (backwardErr == nil) {
		t.Fatalf("%s at z = %v, y = %v: the two passes return %v and %v", o.loss, z, y, forwardErr, backwardErr)
	} else if !valid {
		return outputs{}, false
	}
	return outputs{forward[0].Data[0], forward[1].Data[:len(z)], grads[1].Data}, true
}

// lossLaws is what must hold of a loss on a row of three outputs.
type lossLaws struct {
	f    nn.Activation
	loss nn.Loss
	// target turns any float64 into a valid target.
	target func(float64) float64
	// truth returns the loss, and each slope as the difference of two terms.
	truth func(z, y []float64) (loss precise, slopes [3][2]precise)
	// mirror returns another row that has the same loss.
	mirror func(z, y []float64) (otherZ, otherY []float64)
}

func squaredErrorLaws(loss nn.Loss, weight precise) lossLaws {
	return lossLaws{
		f: nn.Identity, loss: loss,
		target: func(y float64) float64 { return y },
		mirror: func(z, y []float64) (_, _ []float64) { return y, z },
		truth: func(z, y []float64) (loss precise, slopes [3][2]precise) {
			loss = exactly(0)
			for k := range z {
				miss := exactly(z[k]).minus(exactly(y[k]))
				loss = loss.plus(weight.times(miss).times(miss))
				slopes[k] = [2]precise{exactly(2).times(weight).times(miss), exactly(0)}
			}
			return loss, slopes
		},
	}
}

func FuzzSquaredError(f *testing.F) { squaredErrorLaws(nn.SquaredError, exactly(0.5)).fuzz(f) }

func FuzzMeanSquaredError(f *testing.F) {
	squaredErrorLaws(nn.MeanSquaredError, preciseOne.over(exactly(3))).fuzz(f)
}

// probability folds the whole line into [0, 1].
func probability(y float64) float64 { return min(math.Abs(y), 1/math.Abs(y)) }

func FuzzBinaryCrossEntropy(f *testing.F) {
	lossLaws{
		f: nn.Sigmoid, loss: nn.BinaryCrossEntropy, target: probability,
		// Swapping the two classes changes nothing, where 1 − y is exact.
		mirror: func(z, y []float64) (_, _ []float64) {
			z, y = slices.Clone(z), slices.Clone(y)
			for k := range z {
				if 1-(1-y[k]) == y[k] {
					z[k], y[k] = -z[k], 1-y[k]
				}
			}
			return z, y
		},
		truth: func(z, y []float64) (loss precise, slopes [3][2]precise) {
			loss = exactly(0)
			for k := range z {
				p, logP := softmaxOf(z[k], 0)
				yes, no := exactly(y[k]), preciseOne.minus(exactly(y[k]))
				loss = loss.minus(yes.times(logP[0])).minus(no.times(logP[1]))
				slopes[k] = [2]precise{no.times(p[0]), yes.times(p[1])}
			}
			return loss, slopes
		},
	}.fuzz(f)
}

func FuzzCrossEntropy(f *testing.F) {
	lossLaws{
		f: nn.Softmax, loss: nn.CrossEntropy, target: probability,
		mirror: func(z, y []float64) (_, _ []float64) { return rotated(z), rotated(y) },
		truth: func(z, y []float64) (loss precise, slopes [3][2]precise) {
			p, logP := softmaxOf(z...)
			loss = exactly(0)
			for k := range z {
				loss = loss.minus(exactly(y[k]).times(logP[k]))
				otherTargets := exactly(y[(k+1)%3]).plus(exactly(y[(k+2)%3]))
				slopes[k] = [2]precise{otherTargets.times(p[k]), exactly(y[k]).times(preciseOne.minus(p[k]))}
			}
			return loss, slopes
		},
	}.fuzz(f)
}

func (laws lossLaws) fuzz(f *testing.F) {
	mask := make([]byte, 48)
	for i, z := range awkward {
		f.Add(z, -z, 0.5, 1.0, 0.0, 0.0, uint8(0), mask)
		f.Add(-z, z, awkward[i/2], 1.0, 0.0, awkward[i/3], uint8(i), mask)
		f.Add(0.0, 0.1, -0.1, z, -z, 0.3, uint8(255), mask)
	}
	f.Add(-1e300, 1e300, 1e300, math.SmallestNonzeroFloat64, 0.0, 0.0, uint8(6), mask)
	f.Fuzz(func(t *testing.T, z0, z1, z2, y0, y1, y2 float64, moreRows uint8, mask []byte) {
		flip(mask, &z0, &z1, &z2, &y0, &y1, &y2)
		z, y := []float64{z0, z1, z2}, []float64{laws.target(y0), laws.target(y1), laws.target(y2)}
		laws.holdAt(t, outputLayer{laws.f, laws.loss, 1 + int(moreRows)}, z, y)
	})
}

func (laws lossLaws) holdAt(t *testing.T, layer outputLayer, z, y []float64) {
	got, ok := layer.run(t, z, y)
	if !ok {
		return
	}
	at := fmt.Sprintf("%s at z = %v, y = %v over %d rows", laws.loss, z, y, layer.rows)
	if !(got.loss >= 0) || slices.ContainsFunc(got.slopes, math.IsNaN) {
		t.Fatalf("%s is %v, with slopes %v", at, got.loss, got.slopes)
	}
	// Each row may lose what is subnormal in its own share of the mean.
	underflow := exactly(float64(layer.rows) * subnormalPlaces / threeDigitsLost)
	loss, slopes := laws.truth(z, y)
	wantNear(t, at, got.loss, loss, loss.plus(underflow), threeDigitsLost)
	otherZ, otherY := laws.mirror(z, y)
	mirrored, _ := layer.run(t, otherZ, otherY)
	wantNear(t, "the mirror of "+at, mirrored.loss, loss, loss.plus(underflow), threeDigitsLost)
	if math.IsInf(got.loss, 1) {
		return // the true loss is past float64, and its slopes may be too
	}
	for k, terms := range slopes {
		size := terms[0].size().plus(terms[1].size()).plus(underflow)
		wantNear(t, fmt.Sprintf("slope %d of %s", k, at), got.slopes[k], terms[0].minus(terms[1]), size, threeDigitsLost)
	}
	// Every loss is convex in z, so it does not fall on the uphill side.
	uphill := slices.Clone(z)
	uphill[0] += float64(slopes[0][0].Cmp(slopes[0][1].Float)) * (1 + math.Abs(z[0])/8)
	if higher, ok := layer.run(t, uphill, y); ok && !(higher.loss >= got.loss*(1-threeDigitsLost)-float64(layer.rows)*subnormalPlaces) {
		t.Errorf("%s is %v, but falls to %v uphill at z = %v", at, got.loss, higher.loss, uphill)
	}
}
