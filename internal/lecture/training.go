package lecture

import (
	_ "embed" // for the weights
	"encoding/json"
	"math"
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
	grads, err := b.Train.caseFor(start).Backward(bugs...)
	if err != nil {
		return Run{}, err
	}
	end, losses, err := b.descend(start, Epochs, bugs...)
	run := Run{Network: network(end), Losses: losses}
	for layer := range slices.Chunk(grads, 2) {
		run.Norms = append(run.Norms, floats.Norm(layer[0].Data, 2))
	}
	if err != nil {
		return run, err
	}
	if run.TrainAccuracy, err = b.Train.score(run.Network); err != nil {
		return run, err
	}
	run.TestAccuracy, err = b.Test.score(run.Network)
	return run, err
}

// descend trains a copy of start, and returns it joined with the training rows.
func (b Board) descend(start nn.Network, epochs int, bugs ...nn.Bug) (nn.Case, []float64, error) {
	c := b.Train.caseFor(start).Clone()
	schedule := nn.Schedule{Epochs: epochs, Rate: Rate, Bugs: bugs}
	if start.Op.Sum {
		schedule.Rate /= float64(b.Train.Rows())
	}
	losses, err := network(c).Train(c.Given[0], c.Given[1], schedule)
	return c, losses, err
}

// caseFor joins the batch with a network. One that has two outputs gives the
// probability of an honest advertisement, then of a fraud.
func (b Batch) caseFor(n nn.Network) nn.Case {
	if n.Op.Loss != nn.CrossEntropy {
		return n.Case(b.X, b.Y)
	}
	classes := nn.Zeros("y", b.Rows(), 2)
	for i, fraud := range b.Y.Data {
		classes.Data[2*i+int(fraud)] = 1
	}
	return n.Case(b.X, classes)
}

func (b Batch) score(n nn.Network) (float64, error) {
	prediction, err := n.Predict(b.X)
	if err != nil {
		return 0, err
	}
	return b.Accuracy(prediction.Pick(1, []int{prediction.Shape[1] - 1}).Data), nil
}

// FinalLoss is the loss after the last epoch.
func (r Run) FinalLoss() float64 { return r.Losses[len(r.Losses)-1] }

// NormRatio is the norm of the last layer's gradient over the first's, at the start.
func (r Run) NormRatio() float64 { return r.Norms[len(r.Norms)-1] / r.Norms[0] }

// Trains reports whether the loss went down.
func (r Run) Trains() bool { return len(r.Losses) > 1 && r.FinalLoss() < r.Losses[0] }

// Peer is a 2-2-1 tanh network that scikit-learn trained on the lecture's
// board, run through package nn.
type Peer struct {
	TestAccuracy float64
	// Probabilities are for the first rows of the lecture's board. Gap is how
	// far they are from scikit-learn's own.
	Probabilities []float64
	Gap           float64
}

func (b Board) peer() (Peer, error) {
	theirs := recorded().Scikit
	n := classifier(nn.Tanh, theirs.Weights, theirs.Biases)
	prediction, err := n.Predict(RealBoard().All.X)
	if err != nil {
		return Peer{}, err
	}
	ours := prediction.Data[:len(theirs.Probabilities)]
	accuracy, err := b.Test.score(n)
	return Peer{accuracy, ours, floats.Distance(ours, theirs.Probabilities, math.Inf(1))}, err
}
