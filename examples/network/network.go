// Package network is a small classifier written from scratch on plain slices:
// tanh layers, a sigmoid output and mean binary cross-entropy. Its test shows
// all that it takes to put such code under nabla.
package network

import "math"

// Backprop returns the gradient of the loss on the rows of x and y.
// weights[l][i][j] joins input i of layer l to its unit j.
func Backprop(weights [][][]float64, biases, x, y [][]float64) (gradWeights [][][]float64, gradBiases [][]float64) {
	for l, layer := range weights {
		gradWeights = append(gradWeights, make([][]float64, len(layer)))
		for i := range layer {
			gradWeights[l][i] = make([]float64, len(biases[l]))
		}
		gradBiases = append(gradBiases, make([]float64, len(biases[l])))
	}
	for row := range x {
		activations := forward(weights, biases, x[row])
		delta := make([]float64, len(y[row]))
		for j, a := range activations[len(weights)] {
			delta[j] = (a - y[row][j]) / float64(len(x))
		}
		for l := len(weights) - 1; l >= 0; l-- {
			below := make([]float64, len(weights[l]))
			for i, a := range activations[l] {
				for j, d := range delta {
					gradWeights[l][i][j] += a * d
					below[i] += weights[l][i][j] * d * (1 - a*a)
				}
			}
			for j, d := range delta {
				gradBiases[l][j] += d
			}
			delta = below
		}
	}
	return gradWeights, gradBiases
}

// forward returns the input, then each layer's activations.
func forward(weights [][][]float64, biases [][]float64, x []float64) [][]float64 {
	activations := [][]float64{x}
	for l, layer := range weights {
		out := make([]float64, len(biases[l]))
		for j, z := range biases[l] {
			for i, a := range activations[l] {
				z += a * layer[i][j]
			}
			if out[j] = math.Tanh(z); l == len(weights)-1 {
				out[j] = 1 / (1 + math.Exp(-z))
			}
		}
		activations = append(activations, out)
	}
	return activations
}
