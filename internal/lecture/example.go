package lecture

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

// Example returns the worked example with the target y: 1 in the lecture, and 0
// in the homework's first level.
func Example(y float64) nn.Case {
	weights := [][][]float64{{{-0.4, 0.5}, {-0.2, 0.4}}, {{-1.1}, {0.7}}}
	biases := [][]float64{{0.1, -0.1}, {0.2}}
	x := nn.Array{Shape: []int{1, 2}, Data: []float64{-1, -1.5}}
	return classifier(nn.Tanh, weights, biases).Case(x, nn.Array{Shape: []int{1, 1}, Data: []float64{y}})
}

// Worked is the example, worked through.
type Worked struct {
	Case nn.Case
	// Values holds the intermediates of both passes by name: z1, a1, δ2 and so on.
	Values map[string][]float64
	Outcome
	// CoinLoss is the cost of answering 0.5.
	CoinLoss float64
	// Right is the gradient, and Broken the same without the hidden layer's slope.
	Right, Broken Checked
	// Sweep holds the error of the right gradient for each of Steps.
	Steps, Sweep []float64
	// After is the outcome after one step of descent.
	After Outcome
}

// Outcome is what the network makes of the one sample.
type Outcome struct{ Prediction, Loss float64 }

// Work takes the example with the target y forward, backward and one step down.
func Work(y float64) (Worked, error) {
	c := Example(y)
	w := Worked{Case: c, Values: map[string][]float64{}}
	var trace nn.Trace
	if _, err := c.Op.Backward(c, &trace); err != nil {
		return w, err
	}
	for _, a := range trace {
		w.Values[a.Name] = a.Data
	}
	blank := c.Clone()
	blank.Inputs = nn.ZeroParams(network(c).Sizes())
	stepped := c.Clone()
	_, stepErr := network(stepped).Train(c.Given[0], c.Given[1], nn.Schedule{Epochs: 1, Rate: Rate})
	w.Outcome, w.CoinLoss, w.After = outcome(c), outcome(blank).Loss, outcome(stepped)

	var rightErr, brokenErr error
	w.Right, rightErr = check(c)
	w.Broken, brokenErr = check(c, missingSlope())
	for power := 1; power <= 14; power++ {
		w.Steps = append(w.Steps, math.Pow10(-power))
	}
	w.Sweep = oracle.Sweep(lossOf(c), flatten(c.Inputs), flatten(w.Right.Grads), w.Steps)
	return w, errors.Join(stepErr, rightErr, brokenErr)
}

// OutputError is δ2, the error at the output.
func (w Worked) OutputError() float64 { return w.Values["δ2"][0] }

func outcome(c nn.Case) Outcome {
	outputs := must(c.Forward())
	return Outcome{Loss: outputs[0].Data[0], Prediction: outputs[1].Data[0]}
}

// Checked is a gradient set against central differences with the step 1e-5.
type Checked struct {
	Grads []nn.Array
	// Error is over all entries together, and Gap is the largest difference in one.
	Error, Gap float64
}

func check(c nn.Case, bugs ...nn.Bug) (Checked, error) {
	grads, err := c.Backward(bugs...)
	if err != nil {
		return Checked{}, err
	}
	got, numeric := flatten(grads), oracle.Central(lossOf(c), flatten(c.Inputs), 1e-5)
	return Checked{grads, oracle.RelativeError(got, numeric), floats.Distance(got, numeric, math.Inf(1))}, nil
}

// lossOf returns the loss of c as a function of all its parameters in a row.
func lossOf(c nn.Case) func([]float64) float64 {
	c = c.Clone()
	return func(params []float64) float64 {
		for _, param := range c.Inputs {
			params = params[copy(param.Data, params):]
		}
		return outcome(c).Loss
	}
}

func flatten(arrays []nn.Array) (numbers []float64) {
	for _, a := range arrays {
		numbers = append(numbers, a.Data...)
	}
	return numbers
}

func network(c nn.Case) nn.Network { return nn.Network{Op: c.Op.(nn.Dense), Params: c.Inputs} }

// missingSlope is the lecture's bug.
func missingSlope() nn.Bug {
	return variant(Example(1).Op, "missing-activation-derivative", nn.HiddenLayers)
}

// variant returns the first form that a bug takes at a place.
func variant(op nn.Op, name string, place nn.Place) nn.Bug {
	variants := op.Variants()
	return variants[slices.IndexFunc(variants, func(b nn.Bug) bool { return b.Name == name && b.Place == place })]
}
