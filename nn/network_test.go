package nn_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
)

var classifier = nn.Dense{Activations: nn.Stack(2, nn.Tanh, nn.Sigmoid), Loss: nn.BinaryCrossEntropy}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func rows(numbers ...[]float64) nn.Array { return must(nn.SamplesAsRows.Matrix("", numbers)) }

func xor() (x, y nn.Array) {
	return rows([]float64{0, 0}, []float64{0, 1}, []float64{1, 0}, []float64{1, 1}), rows([]float64{0}, []float64{1}, []float64{1}, []float64{0})
}

func ExampleNetwork_Train() {
	x, y := xor()
	net, _ := nn.New(nn.Dense{Activations: nn.Stack(2, nn.Tanh, nn.Sigmoid), Loss: nn.BinaryCrossEntropy}, []int{2, 4, 1}, 1)
	_, _ = net.Train(x, y, nn.Schedule{Epochs: 2000, Rate: 1})
	prediction, _ := net.Predict(x)
	fmt.Printf("%.1f\n", prediction.Data)
	// Output: [0.0 1.0 1.0 0.0]
}

func ExamplePass() {
	net, _ := nn.SamplesAsColumns.Network(
		nn.Dense{Activations: nn.Stack(2, nn.Tanh, nn.Sigmoid), Loss: nn.BinaryCrossEntropy},
		[][][]float64{{{-0.4, -0.2}, {0.5, 0.4}}, {{-1.1, 0.7}}},
		[][]float64{{0.1, -0.1}, {0.2}})
	var pass nn.Pass
	_ = pass.Forward(net, rows([]float64{-1, -1.5}))
	grads, _ := pass.Backward(rows([]float64{1}))
	fmt.Println("z1 =", pass.Z[0], "a1 =", pass.A[1])
	fmt.Println("dW2 =", grads[2])
	// Output:
	// z1 = [[0.8, -1.2]] a1 = [[0.664037, -0.833655]]
	// dW2 = [[-0.499936], [0.627637]]
}

func TestBadInputIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(n *nn.Network, x, y *nn.Array){
		"the batch is empty":             func(_ *nn.Network, x, _ *nn.Array) { *x = rows() },
		"x has shape [1 3]":              func(_ *nn.Network, x, _ *nn.Array) { *x = rows([]float64{1, 2, 3}) },
		"x has shape [4 2] and 7":        func(_ *nn.Network, x, _ *nn.Array) { x.Data = x.Data[1:] },
		"x[1][0] is NaN":                 func(_ *nn.Network, x, _ *nn.Array) { x.Data[2] = math.NaN() },
		"y[3][0] is +Inf":                func(_ *nn.Network, _, y *nn.Array) { y.Data[3] = math.Inf(1) },
		"needs targets from 0 to 1":      func(_ *nn.Network, _, y *nn.Array) { y.Data[3] = -1 },
		"y has 1 rows, but x has 4":      func(_ *nn.Network, _, y *nn.Array) { *y = rows([]float64{1}) },
		"W2[1][0] is NaN":                func(n *nn.Network, _, _ *nn.Array) { n.Params[2].Data[1] = math.NaN() },
		"W2 takes 2 inputs, but layer 1": func(n *nn.Network, _, _ *nn.Array) { n.Params[2] = nn.Zeros("W2", 2, 1) },
		"b1 has shape [1 3]":             func(n *nn.Network, _, _ *nn.Array) { n.Params[1].Shape = []int{1, 3} },
		"need 4 parameter arrays":        func(n *nn.Network, _, _ *nn.Array) { n.Params = nil },
		"unknown loss":                   func(n *nn.Network, _, _ *nn.Array) { n.Op.Loss = "hinge" },
		"unknown activation":             func(n *nn.Network, _, _ *nn.Array) { n.Op.Activations = nn.Stack(2, "swish", nn.Sigmoid) },
		"for the output layer only":      func(n *nn.Network, _, _ *nn.Array) { n.Op.Activations = nn.Stack(2, nn.Softmax, nn.Sigmoid) },
		"L2 penalty is -1":               func(n *nn.Network, _, _ *nn.Array) { n.Op.L2 = -1 },
		"layer 1 overflows":              func(n *nn.Network, x, _ *nn.Array) { n.Params[0].Data[0], x.Data[0] = 1e200, 1e200 },
	} {
		net := must(nn.New(classifier, []int{2, 3, 1}, 0))
		x, y := xor()
		spoil(&net, &x, &y)
		_, forward := net.Op.Forward(net.Case(x, y))
		_, backward := net.Case(x, y).Backward()
		_, train := net.Train(x, y, nn.Schedule{Epochs: 1, Rate: 1})
		for _, err := range []error{forward, backward, train} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	if _, err := nn.SamplesAsRows.Matrix("x", [][]float64{{1, 2}, {3}}); err == nil {
		t.Error("a ragged matrix was accepted")
	}
	if _, err := new(nn.Pass).Backward(nn.Array{}); err == nil {
		t.Error("Backward ran before Forward")
	}
}

func TestMiniBatchesAreSeeded(t *testing.T) {
	x, y := xor()
	train := func(batch int, seed uint64) []float64 {
		return must(must(nn.New(classifier, []int{2, 4, 1}, 1)).Train(x, y, nn.Schedule{Epochs: 500, Rate: 0.5, Batch: batch, Seed: seed}))
	}
	losses := train(3, 1)
	if !slices.Equal(losses, train(3, 1)) || slices.Equal(losses, train(3, 2)) {
		t.Error("the seed does not decide the run")
	}
	if last := losses[len(losses)-1]; !(last < 0.05) {
		t.Errorf("the loss only fell to %v", last)
	}
	if !slices.Equal(train(4, 1), train(0, 2)) {
		t.Error("a batch of every row is not full-batch descent")
	}
}

func TestLayoutsRoundTrip(t *testing.T) {
	net := must(nn.New(classifier, []int{2, 3, 1}, 0))
	for layout, firstRows := range map[nn.Layout]int{nn.SamplesAsRows: 2, nn.SamplesAsColumns: 3} {
		weights, biases := layout.Weights(net.Params)
		back := must(layout.Network(classifier, weights, biases))
		if len(weights[0]) != firstRows || !floats.Equal(back.Params[0].Data, net.Params[0].Data) {
			t.Errorf("layout %d: %v came back as %v", layout, weights[0], back.Params[0])
		}
	}
}
