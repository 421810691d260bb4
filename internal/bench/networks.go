package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
)

// network is a case with a gradient to judge. Its loss is
// Σ(output − y)² / (2·rows) + L2·ΣW²/2 + Offset.
type network struct {
	Regime      string          `json:"regime"`
	Bug         string          `json:"bug"` // empty where the gradient is right
	Activations []nn.Activation `json:"activations"`
	L2          float64         `json:"l2"`
	Offset      float64         `json:"offset"`
	Weights     [][][]float64   `json:"weights"`
	Biases      [][]float64     `json:"biases"`
	X           [][]float64     `json:"x"`
	Y           [][]float64     `json:"y"`
	GradWeights [][][]float64   `json:"grad_weights"`
	GradBiases  [][]float64     `json:"grad_biases"`
}

const layout = nn.SamplesAsRows

// drawNetworks returns so many right gradients in each of six regimes, and so
// many with each of five bugs in three of them.
func drawNetworks(each int) (networks []network) {
	random := rand.New(rand.NewPCG(2, 7))
	add := func(regime, bug string) {
		for drawn := 0; drawn < each; {
			if n, shows := drawNetwork(random, regime, bug); shows {
				networks, drawn = append(networks, n), drawn+1
			}
		}
	}
	for _, regime := range []string{"tame", "saturated", "deep", "kinked", "near-minimum", "offset"} {
		add(regime, "")
	}
	for _, regime := range []string{"tame", "deep", "kinked"} {
		for _, bug := range []string{"all × 1.0001", "first layer × 1.001", "one entry × 1.01", "missing-activation-derivative", "missing-l2-term"} {
			add(regime, bug)
		}
	}
	return networks
}

// drawNetwork also reports whether the bug, if any, changes the gradient.
func drawNetwork(random *rand.Rand, regime, bug string) (network, bool) {
	layers, width, hidden, gain := 2+random.IntN(2), 6, []nn.Activation{nn.Tanh, nn.Sigmoid}[random.IntN(2)], 1.0
	switch regime {
	case "saturated":
		gain = 8
	case "deep":
		layers, hidden = 8+random.IntN(4), nn.Sigmoid
	case "kinked":
		layers, width, hidden = 3+random.IntN(2), 3, nn.ReLU
	}
	sizes := make([]int, layers+1)
	for l := range sizes {
		sizes[l] = 2 + random.IntN(width-1)
	}
	net := nn.Network{Op: nn.Dense{Activations: nn.Stack(layers, hidden, nn.Identity), Loss: nn.SquaredError}, Params: nn.ZeroParams(sizes)}
	if bug == "missing-l2-term" {
		net.Op.L2 = 1e-4
	}
	fill := func(a nn.Array, scale float64) nn.Array {
		for i := range a.Data {
			a.Data[i] += scale * random.NormFloat64()
		}
		return a
	}
	for l := range layers {
		if fill(net.Params[2*l], gain/math.Sqrt(float64(sizes[l]))); regime != "kinked" {
			fill(net.Params[2*l+1], 0.3)
		}
	}
	rows := 1 + random.IntN(4)
	x, y := fill(nn.Zeros("x", rows, sizes[0]), 1), fill(nn.Zeros("y", rows, sizes[layers]), 1)
	if regime == "near-minimum" {
		y = fill(must(net.Predict(x)), 1e-6)
	}
	c := net.Case(x, y)
	right, grads := must(c.Backward()), withBug(c, bug)

	n := network{Regime: regime, Bug: bug, Activations: net.Op.Activations, L2: net.Op.L2, X: layout.Slices(x), Y: layout.Slices(y)}
	if regime == "offset" {
		n.Offset = 1e6
	}
	n.Weights, n.Biases = layout.Weights(net.Params)
	n.GradWeights, n.GradBiases = layout.Weights(grads)
	return n, bug == "" || !slices.Equal(flat(right), flat(grads))
}

func withBug(c nn.Case, bug string) []nn.Array {
	variants := c.Op.Variants()
	if i := slices.IndexFunc(variants, func(b nn.Bug) bool { return b.Name == bug }); i >= 0 {
		return must(c.Backward(variants[i]))
	}
	grads := must(c.Backward())
	switch first := grads[0].Data; bug {
	case "all × 1.0001":
		for _, grad := range grads {
			floats.Scale(1.0001, grad.Data)
		}
	case "first layer × 1.001":
		floats.Scale(1.001, first)
	case "one entry × 1.01":
		first[floats.MaxIdx(first)] *= 1.01
	}
	return grads
}

func flat(arrays []nn.Array) (numbers []float64) {
	for _, a := range arrays {
		numbers = append(numbers, a.Data...)
	}
	return numbers
}

// must is for networks that were just made to be valid, or read from a file of such.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
