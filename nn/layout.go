package nn

import (
	"fmt"
	"slices"
)

// Layout is a convention for writing down weights and batches.
type Layout int

const (
	// SamplesAsRows has Z = A·W + b: weights[input][unit] and x[sample][input].
	SamplesAsRows Layout = iota
	// SamplesAsColumns has Z = W·A + b: weights[unit][input] and x[input][sample].
	SamplesAsColumns
)

// Matrix copies nested slices written in this layout into an array.
func (l Layout) Matrix(name string, rows [][]float64) (Array, error) {
	a := Array{Name: name, Shape: []int{len(rows), 0}, Data: slices.Concat(rows...)}
	for i, row := range rows {
		if a.Shape[1] = len(rows[0]); len(row) != a.Shape[1] {
			return Array{}, fmt.Errorf("%s[%d] has %d numbers, but %s[0] has %d", name, i, len(row), name, a.Shape[1])
		}
	}
	if l == SamplesAsColumns {
		a = a.T()
	}
	return a, nil
}

// Slices copies a matrix into nested slices written in this layout.
func (l Layout) Slices(a Array) [][]float64 {
	if l == SamplesAsColumns {
		a = a.T()
	}
	rows := make([][]float64, a.Shape[0])
	for i := range rows {
		rows[i] = slices.Clone(a.row(i))
	}
	return rows
}

// Params copies weights and biases, or their gradients, into W1, b1, W2, b2….
func (l Layout) Params(weights [][][]float64, biases [][]float64) ([]Array, error) {
	if len(weights) != len(biases) {
		return nil, fmt.Errorf("there are weights for %d layers and biases for %d", len(weights), len(biases))
	}
	var params []Array
	for i := range weights {
		w, err := l.Matrix(fmt.Sprint("W", i+1), weights[i])
		if err != nil {
			return nil, err
		}
		params = append(params, w, Array{fmt.Sprint("b", i+1), []int{len(biases[i])}, slices.Clone(biases[i])})
	}
	return params, nil
}

// Weights is the reverse of Params.
func (l Layout) Weights(params []Array) (weights [][][]float64, biases [][]float64) {
	for pair := range slices.Chunk(params, 2) {
		weights, biases = append(weights, l.Slices(pair[0])), append(biases, slices.Clone(pair[1].Data))
	}
	return weights, biases
}

// Network returns the network that has these weights and biases.
func (l Layout) Network(op Dense, weights [][][]float64, biases [][]float64) (Network, error) {
	params, err := l.Params(weights, biases)
	if err != nil {
		return Network{}, err
	}
	n := Network{op, params}
	return n, n.Validate()
}
