package lecture

import (
	"errors"
	"math"

	"github.com/nabla/nabla/nn"
)

// What the homework asks for, besides a right gradient.
const (
	// Level1Loss is what the loss of the worked example must be under, with y = 0.
	Level1Loss = 0.3
	// accuracyMargin is how far two test accuracies may be apart and still agree.
	accuracyMargin = 0.03
)

// Level2 sets ReLU against tanh in the hidden layer, from the same weights.
type Level2 struct{ ReLU, Tanh Run }

// Level2 trains both networks of the homework's second level.
func (b Board) Level2() (Level2, error) {
	relu, reluErr := b.Fit(Shallow(nn.ReLU))
	tanh, tanhErr := b.Fit(Shallow(nn.Tanh))
	return Level2{relu, tanh}, errors.Join(reluErr, tanhErr)
}

// Done reports whether the two test accuracies agree.
func (l Level2) Done() bool { return agree(l.ReLU.TestAccuracy, l.Tanh.TestAccuracy) }

func agree(accuracy, other float64) bool { return math.Abs(accuracy-other) <= accuracyMargin }

// Level3 trains the 2-4-4-1 network of the third level. It is done when the run
// [Run.Trains], and its [Run.NormRatio] is shown.
func (b Board) Level3(hidden nn.Activation) (Run, error) { return b.Fit(Deep(hidden)) }
