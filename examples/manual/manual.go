// Package manual holds the small models on which its tests run the code that
// docs/go.md and docs/oracle.md show.
package manual

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Network has a hidden tanh layer, a linear output and no biases.
type Network struct{ W1, W2, DW1, DW2 *mat.Dense }

// NewNetwork returns a network of these widths with small, uneven weights.
func NewNetwork(in, hidden, out int) *Network {
	weights := func(units, inputs int) *mat.Dense {
		w := mat.NewDense(units, inputs, nil)
		w.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(1 + i + 3*j)) }, w)
		return w
	}
	return &Network{W1: weights(hidden, in), W2: weights(out, hidden)}
}

func (n *Network) forward(x, y []float64) (hidden, miss *mat.Dense) {
	hidden, miss = new(mat.Dense), new(mat.Dense)
	hidden.Mul(n.W1, column(x))
	hidden.Apply(func(_, _ int, z float64) float64 { return math.Tanh(z) }, hidden)
	miss.Mul(n.W2, hidden)
	miss.Sub(miss, column(y))
	return hidden, miss
}

func column(v []float64) mat.Matrix { return mat.NewVecDense(len(v), v) }

// Loss is half the squared error on one sample.
func (n *Network) Loss(x, y []float64) float64 {
	_, miss := n.forward(x, y)
	return mat.Dot(miss.ColView(0), miss.ColView(0)) / 2
}

// Backward sets DW1 and DW2 to the gradient of Loss.
func (n *Network) Backward(x, y []float64) {
	hidden, miss := n.forward(x, y)
	var delta mat.Dense
	delta.Mul(n.W2.T(), miss)
	delta.Apply(func(i, _ int, g float64) float64 { return g * (1 - hidden.At(i, 0)*hidden.At(i, 0)) }, &delta)
	n.DW1, n.DW2 = new(mat.Dense), new(mat.Dense)
	n.DW1.Mul(&delta, column(x).T())
	n.DW2.Mul(miss, hidden.T())
}

// Train takes one step of gradient descent.
func (n *Network) Train(x, y []float64, rate float64) {
	n.Backward(x, y)
	n.W1.Apply(func(i, j int, w float64) float64 { return w - rate*n.DW1.At(i, j) }, n.W1)
	n.W2.Apply(func(i, j int, w float64) float64 { return w - rate*n.DW2.At(i, j) }, n.W2)
}

// Scale is a layer that multiplies each input by a weight of its own.
type Scale struct{ W, DW, x []float64 }

// Forward returns the outputs, and keeps x for Backward.
func (s *Scale) Forward(x []float64) []float64 {
	s.x = x
	return times(s.W, x)
}

// Backward sets DW, and returns the gradient of x.
func (s *Scale) Backward(upstream []float64) []float64 {
	s.DW = times(upstream, s.x)
	return times(upstream, s.W)
}

func times(a, b []float64) []float64 { return floats.MulTo(make([]float64, len(a)), a, b) }
