package lecture

import (
	_ "embed" // for the weights
	"encoding/json"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
)

// The lecture trains by full-batch descent.
const (
	Epochs = 3000
	Rate   = 0.5
)

// trainingJSON records the lecture's runs, which were made with NumPy and scikit-learn.
//
//go:embed data/training.json
var trainingJSON []byte

type recordedRuns struct {
	Shallow recordedRun `json:"tanh"`
	Deep    recordedRun `json:"deep_tanh"`
	Scikit  struct {
		Weights       [][][]float64
		Biases        [][]float64
		Probabilities []float64 `json:"probabilities_of_first_rows"`
	} `json:"sklearn"`
}

type recordedRun struct {
	Weights [][][]float64 `json:"initial_weights"`
}

var recorded = sync.OnceValue(func() recordedRuns {
	var runs recordedRuns
	return must(runs, json.Unmarshal(trainingJSON, &runs))
})

// Shallow returns the 2-2-1 network with the lecture's initial weights.
func Shallow(hidden nn.Activation) nn.Network { return recorded().Shallow.start(hidden) }

// Deep returns the 2-4-4-1 network with the lecture's initial weights.
func Deep(hidden nn.Activation) nn.Network { return recorded().Deep.start(hidden) }

func (r recordedRun) start(hidden nn.Activation) nn.Network {
	var biases [][]float64
	for _, w := range r.Weights {
		biases = append(biases, make([]float64, len(w[0])))
	}
	return classifier(hidden, r.Weights, biases)
}

// classifier returns a network that gives the probability of fraud.
func classifier(hidden nn.Activation, weights [][][]float64, biases [][]float64) nn.Network {
	op := nn.Dense{Activations: nn.Stack(len(weights), hidden, nn.Sigmoid), Loss: nn.BinaryCrossEntropy}
	return nn.Network{Op: op, Params: must(nn.SamplesAsRows.Params(weights, biases))}
}

// Run is the outcome of training one network on a board.
type Run struct {
	// Network holds the weights at the end.
	Network nn.Network
	// Norms holds the norm of each layer's weight gradient at the start.
	Norms []float64
	// Losses holds the training loss after each epoch's step.
	Losses                      []float64
	TrainAccuracy, TestAccuracy float64
}

// Fit trains a copy of start, following the gradient that the bugs give. If
// that crashes or diverges, it returns the losses so far with the error.
func (b Board) Fit(start nn.Network, bugs ...nn.Bug) (Run, error) {
	c := start.Case(b.Train.X, b.Train.Y).Clone()
	run := Run{Network: nn.Network{Op: start.Op, Params: c.Inputs}}
	grads, err := c.Backward(bugs...)
	if err != nil {
		return run, err
	}
	for layer := range slices.Chunk(grads, 2) {
		run.Norms = append(run.Norms, floats.Norm(layer[0].Data, 2))
	}
	run.Losses, err = run.Network.Train(b.Train.X, b.Train.Y, nn.Schedule{Epochs: Epochs, Rate: Rate, Bugs: bugs})
	if err != nil {
		return run, err
	}
	if run.TrainAccuracy, err = b.Train.score(run.Network); err != nil {
		return run, err
	}
	run.TestAccuracy, err = b.Test.score(run.Network)
	return run, err
}

func (b Batch) score(n nn.Network) (float64, error) {
	prediction, err := n.Predict(b.X)
	return b.Accuracy(prediction.Data), err
}

// NormRatio is the norm of the last layer's gradient over the first's, at the start.
func (r Run) NormRatio() float64 { return r.Norms[len(r.Norms)-1] / r.Norms[0] }

// Trains reports whether the loss went down.
func (r Run) Trains() bool { return len(r.Losses) > 1 && r.Losses[len(r.Losses)-1] < r.Losses[0] }
