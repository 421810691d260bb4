package layer

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla/nabla/nn"
)

// Classifier is a stack of the other layers. Each hidden block is affine, then
// normalisation if any, the activation, and inverted dropout if any. A last
// affine layer feeds the softmax loss, to which Penalty·Reg·Σ‖W‖² is added.
//
// The inputs are W1, b1, gamma1, beta1, W2, …; it is given x, the labels y, and
// with dropout mask1, mask2, ….
type Classifier struct {
	// Hidden is the number of hidden blocks.
	Hidden int `json:"hidden"`
	// Activation is "relu" or "sigmoid".
	Activation string `json:"activation"`
	// Norm is BatchNorm, LayerNorm, or empty for none.
	Norm NormKind `json:"norm"`
	Eps  float64  `json:"eps"`
	// Keep is dropout's keep probability; 1 leaves dropout out.
	Keep float64 `json:"keep"`
	Reg  float64 `json:"reg"`
	// Penalty is the factor before Reg, ½ or 1 in most courses.
	Penalty float64 `json:"penalty"`
}

const maxHidden = 100

var activations = map[string]Layer{"relu": ReLU{}, "sigmoid": Sigmoid{}}

func (l Classifier) String() string {
	text := fmt.Sprintf("%d-layer %s classifier", l.Hidden+1, l.Activation)
	if l.Norm != "" {
		text += ", " + l.norm().String()
	}
	if l.Keep != 1 {
		text += fmt.Sprintf(", dropout keep %g", l.Keep)
	}
	if l.Reg != 0 {
		text += fmt.Sprintf(", penalty %g·%g·Σ‖W‖²", l.Penalty, l.Reg)
	}
	return text
}

func (l Classifier) norm() Norm { return Norm{Kind: l.Norm, Eps: l.Eps} }

// Signature implements [Layer].
func (l Classifier) Signature() Signature {
	sig := Signature{Given: []Slot{{Name: "x", Axes: "N D"}, {Name: "y", Axes: "N", IndexOf: "C"}}, Outputs: []Slot{Loss}, Fit: l.fit}
	from := "D"
	for i := range min(l.Hidden, maxHidden) + 1 {
		k := strconv.Itoa(i + 1)
		to := "H" + k
		if i == l.Hidden {
			to = "C"
		}
		sig.Inputs = append(sig.Inputs, Slot{Name: "W" + k, Axes: from + " " + to, FanIn: from}, Slot{Name: "b" + k, Axes: to})
		if i < l.Hidden && l.Norm != "" {
			sig.Inputs = append(sig.Inputs, Slot{Name: "gamma" + k, Axes: to}, Slot{Name: "beta" + k, Axes: to})
		}
		if i < l.Hidden && l.Keep != 1 {
			sig.Given = append(sig.Given, Slot{Name: "mask" + k, Axes: "N " + to, Ones: l.Keep})
		}
		from = to
	}
	return sig
}

func (l Classifier) fit(s Sizes) error {
	switch {
	case l.Hidden < 0 || l.Hidden > maxHidden:
		return fmt.Errorf("hidden is %d; it must be from 0 to %d", l.Hidden, maxHidden)
	case activations[l.Activation] == nil:
		return fmt.Errorf("unknown activation %q; choose relu or sigmoid", l.Activation)
	case l.Norm == BatchNorm || l.Norm == LayerNorm:
		if err := l.norm().fit(s); err != nil {
			return err
		}
	case l.Norm != "":
		return fmt.Errorf("norm is %q; choose %s, %s or leave it empty", l.Norm, BatchNorm, LayerNorm)
	}
	return Dropout{Keep: l.Keep}.fit(s)
}

// penaltySteps gives the multiple of each kind of parameter that the penalty
// adds to its gradient. The right multiple of a weight is k = 2·Penalty·Reg.
type penaltySteps struct {
	weights, biases func(k, samples float64) float64
}

func (l Classifier) run(in, given []array, n notes) ([]array, pullback) {
	type stage struct {
		back         pullback
		first, count int // the inputs that are its parameters
	}
	var stages []stage
	var weights []int
	x, used := given[0], 0
	push := func(layer Layer, name string, block, count int, given ...array) {
		out, back := layer.run(append([]array{x}, in[used:used+count]...), given, n.inside(name, block+1))
		x, stages, used = out[0], append(stages, stage{back, used, count}), used+count
	}
	for i := range l.Hidden + 1 {
		weights = append(weights, used)
		push(Affine{}, "affine", i, 2)
		if i == l.Hidden {
			break
		}
		if l.Norm != "" {
			push(l.norm(), "norm", i, 2)
		}
		push(activations[l.Activation], l.Activation, i, 0)
		if l.Keep != 1 {
			push(Dropout{Keep: l.Keep}, "dropout", i, 0, given[2+i])
		}
	}
	push(SoftmaxLoss{}, "softmax", 0, 0, given[1])
	squares := 0.0
	for _, i := range weights {
		squares += sumTo(mul(in[i], in[i])).Data[0]
	}
	loss := n.note("loss", add(x, n.note("penalty", scalar(l.Penalty*l.Reg*squares))))

	return []array{loss}, func(up []array, bugs []nn.Bug) []array {
		s := penaltySteps{func(k, _ float64) float64 { return k }, func(_, _ float64) float64 { return 0 }}
		nn.Apply(&s, bugs...)
		grads, g := make([]array, len(in)), up
		for _, stage := range slices.Backward(stages) {
			g = stage.back(g[:1], bugs)
			copy(grads[stage.first:stage.first+stage.count], g[1:])
		}
		k, samples := 2*l.Penalty*l.Reg*up[0].Data[0], float64(given[0].Shape[0])
		for block, i := range weights {
			n := n.inside("affine", block+1)
			grads[i] = n.note("dw_total", addTo(grads[i], n.note("dw_penalty", scale(in[i], s.weights(k, samples)))))
			if k := s.biases(k, samples); k != 0 { // adding zero would broadcast a bias gradient of the wrong shape
				grads[i+1] = add(grads[i+1], scale(in[i+1], k))
			}
			n.note("db_total", grads[i+1])
		}
		return grads
	}
}

// Clearance implements [Kinked].
func (l Classifier) Clearance(c nn.Case) float64 {
	var trace nn.Trace
	l.run(c.Inputs, c.Given, notes{trace: &trace})
	least := math.Inf(1)
	for i, a := range trace {
		if strings.HasPrefix(a.Name, "relu") { // the note before a ReLU's is its input
			least = min(least, nearestZero(trace[i-1]))
		}
	}
	return least
}

// Forward implements [nn.Op].
func (l Classifier) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l Classifier) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op]. A layer's variant applies to every such layer.
func (Classifier) Variants() []nn.Bug {
	return slices.Concat(penaltyBugs(), slopeBugs("f", "z", "a", sigmoidShortcut), normBugs(LayerNorm), dropoutBugs(),
		crossEntropyBugs(), batchAxisBugs(), meanBugs(), affineBugs(), []nn.Bug{signFlipped()})
}

func penaltyBugs() []nn.Bug {
	const noPenalty, right = "A penalty of zero, or tiny weights.", "dW += λW, for a penalty of ½λ‖W‖²"
	factorTwo := mistake{"l2-factor-two", "The gradient of the penalty is off by a factor of two: that of ‖W‖² is 2W.", noPenalty}
	batchScaling := mistake{"l2-batch-scaling",
		"The penalty is divided by the number of samples in one pass and not in the other.", "One sample, or a penalty of zero."}
	weights := func(f func(k, samples float64) float64) func(*penaltySteps) {
		return func(s *penaltySteps) { s.weights = f }
	}
	times := func(factor float64) func(*penaltySteps) {
		return weights(func(k, _ float64) float64 { return factor * k })
	}
	return []nn.Bug{
		mistake{"missing-l2-term", "The loss includes a penalty on the weights, and their gradient leaves it out.", noPenalty}.as(
			"dW = the data's part alone", right, times(0)),
		factorTwo.as("dW += 2λW", right, times(2)),
		factorTwo.as("dW += λW", "dW += 2λW, for a penalty of λ‖W‖²", times(0.5)),
		mistake{"l2-wrong-sign", "The gradient of the penalty is subtracted, which would make the weights grow.", noPenalty}.as(
			"dW −= λW", right, times(-1)),
		batchScaling.as("dW += λW / N", right, weights(func(k, samples float64) float64 { return k / samples })),
		batchScaling.as("dW += λW", "dW += λW / N, for a penalty of ½λ‖W‖² / N", weights(func(k, samples float64) float64 { return k * samples })),
		mistake{"l2-on-bias", "The biases get a penalty's gradient although the loss does not penalise them.",
			"Biases of zero, as they are at the start of training.",
		}.as("db += λb", "db = the data's part alone", func(s *penaltySteps) { s.biases = func(k, _ float64) float64 { return k } }),
	}
}
