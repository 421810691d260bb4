package nn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Dense says what a dense network computes. As an [Op], its case has the
// inputs W1, b1, W2, b2…, is given x and y, and has the outputs "loss" and
// "prediction".
type Dense struct {
	// Activations holds one for each layer, the output's last.
	Activations []Activation `json:"activations"`
	Loss        Loss         `json:"loss"`
	// Sum adds up the rows' losses, which are otherwise averaged.
	Sum bool `json:"sum"`
	// L2 is λ in the penalty λ/2 · ΣW². Biases are not penalised.
	L2 float64 `json:"l2"`
	// NoBias lists the layers, counted from 1, whose bias is no parameter. Its
	// gradient is zero.
	NoBias []int `json:"no_bias,omitempty"`
}

// Stack returns the activations of a network with this many layers.
func Stack(layers int, hidden, output Activation) []Activation {
	return append(slices.Repeat([]Activation{hidden}, max(layers-1, 0)), output)
}

// Validate returns an error unless the activations and the loss exist and fit together.
func (d Dense) Validate() error {
	if len(d.Activations) == 0 {
		return errors.New("a network needs at least one layer")
	}
	for l, f := range d.Activations {
		if f == Softmax && l < len(d.Activations)-1 {
			return fmt.Errorf("layer %d is softmax, which is for the output layer only", l+1)
		}
		if f != Softmax && !slices.Contains(Elementwise(), f) {
			return fmt.Errorf("unknown activation %q: choose from %v, or softmax at the output", f, Elementwise())
		}
	}
	if losses := []Loss{SquaredError, MeanSquaredError, BinaryCrossEntropy, CrossEntropy}; !slices.Contains(losses, d.Loss) {
		return fmt.Errorf("unknown loss %q: choose from %v", d.Loss, slices.Clone(losses))
	}
	if want := d.Loss.partner(); want != "" && d.output() != want {
		return fmt.Errorf("%s needs a %s output, not %s", d.Loss, want, d.output())
	}
	if !(d.L2 >= 0 && d.L2 <= math.MaxFloat64) {
		return fmt.Errorf("the L2 penalty is %v: it must be a number from 0 up", d.L2)
	}
	return nil
}

func (d Dense) output() Activation { return d.Activations[len(d.Activations)-1] }

// Forward returns the loss and the prediction.
func (d Dense) Forward(c Case) ([]Array, error) {
	var p Pass
	y, err := d.run(&p, c)
	if err != nil {
		return nil, err
	}
	loss, err := p.Loss(y)
	return []Array{Scalar("loss", loss), p.Prediction()}, err
}

// Backward returns the gradient of the loss.
func (d Dense) Backward(c Case, trace *Trace, bugs ...Bug) ([]Array, error) {
	p := Pass{trace: trace}
	y, err := d.run(&p, c)
	if err != nil {
		return nil, err
	}
	return p.Backward(y, bugs...)
}

// Prepare makes the forward pass of c once, and returns its backward pass, for
// trying many sets of bugs quickly. Each result holds only until the next call.
func (d Dense) Prepare(c Case) func(bugs ...Bug) ([]Array, error) {
	var p Pass
	y, err := d.run(&p, c)
	p.workspace = workspace{} // Z and A keep the old one to themselves
	return func(bugs ...Bug) ([]Array, error) {
		if err != nil {
			return nil, err
		}
		p.reset()
		return p.Backward(y, bugs...)
	}
}

// run makes the forward pass of c in p, and returns the targets.
func (d Dense) run(p *Pass, c Case) (Array, error) {
	if len(c.Given) != 2 {
		return Array{}, fmt.Errorf("a dense network is given x and y, not %d arrays", len(c.Given))
	}
	if len(c.Upstream) > 1 || len(c.Upstream) == 1 && !slices.Equal(c.Upstream[0].Data, []float64{1}) {
		return Array{}, errors.New("a dense network is differentiated for its loss alone, so its upstream gradient must be 1")
	}
	return c.Given[1], p.Forward(Network{d, c.Inputs}, c.Given[0])
}

// String reads as in "tanh then sigmoid, cross-entropy averaged over rows".
func (d Dense) String() string {
	var names []string
	for _, f := range slices.Compact(slices.Clone(d.Activations)) {
		names = append(names, string(f))
	}
	reduction := "averaged"
	if d.Sum {
		reduction = "summed"
	}
	text := fmt.Sprintf("%s, %s %s over rows", strings.Join(names, " then "), d.Loss, reduction)
	if d.L2 != 0 {
		text += fmt.Sprintf(", plus %g/2·ΣW²", d.L2)
	}
	return text
}
