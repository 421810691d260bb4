package lecture

import "github.com/nabla/nabla/nn"

// Example returns the worked example with the target y: 1 in the lecture, and 0
// in the homework's first level.
func Example(y float64) nn.Case {
	weights := [][][]float64{{{-0.4, 0.5}, {-0.2, 0.4}}, {{-1.1}, {0.7}}}
	biases := [][]float64{{0.1, -0.1}, {0.2}}
	x := nn.Array{Shape: []int{1, 2}, Data: []float64{-1, -1.5}}
	return classifier(nn.Tanh, weights, biases).Case(x, nn.Array{Shape: []int{1, 1}, Data: []float64{y}})
}
