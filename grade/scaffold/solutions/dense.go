// Package solutions holds a network of tanh layers with a sigmoid output, under
// the mean binary cross-entropy.
package solutions

import (
	"math"
	"slices"
)

// Backprop returns the gradient of the loss, shaped like weights and biases.
func Backprop(weights [][][]float64, biases, x, y [][]float64) (gradWeights [][][]float64, gradBiases [][]float64) {
	for l, w := range weights {
		gradBiases = append(gradBiases, make([]float64, len(biases[l])))
		gradWeights = append(gradWeights, make([][]float64, len(w)))
		for i := range w {
			gradWeights[l][i] = make([]float64, len(biases[l]))
		}
	}
	for row := range x {
		seen := forward(weights, biases, x[row])
		delta := seen[len(weights)]
		for j := range delta {
			delta[j] = (delta[j] - y[row][j]) / float64(len(x))
		}
		for l, w := range slices.Backward(weights) {
			below := make([]float64, len(w))
			for j, d := range delta {
				gradBiases[l][j] += d
				for i, a := range seen[l] {
					gradWeights[l][i][j] += a * d
					below[i] += w[i][j] * d * (1 - a*a)
				}
			}
			delta = below
		}
	}
	return gradWeights, gradBiases
}

// forward returns the sample, then the output of each layer.
func forward(weights [][][]float64, biases [][]float64, sample []float64) [][]float64 {
	seen := [][]float64{sample}
	for l, w := range weights {
		out := slices.Clone(biases[l])
		for j := range out {
			for i, a := range seen[l] {
				out[j] += a * w[i][j]
			}
			if l < len(weights)-1 {
				out[j] = math.Tanh(out[j])
			} else {
				out[j] = 1 / (1 + math.Exp(-out[j]))
			}
		}
		seen = append(seen, out)
	}
	return seen
}
