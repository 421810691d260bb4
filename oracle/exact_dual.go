package oracle

import (
	"math"

	"github.com/nabla/nabla/nn"
)

// dual is value + slope·ε with ε² = 0. Arithmetic on duals carries a
// derivative along, so the activations and losses below are written as values
// only, in forms whose derivatives do not cancel in saturation.
type dual struct{ value, slope float64 }

func variable(v float64) dual { return dual{v, 1} }

func (a dual) plus(b dual) dual     { return dual{a.value + b.value, a.slope + b.slope} }
func (a dual) shift(c float64) dual { return dual{a.value + c, a.slope} }
func (a dual) scale(c float64) dual { return dual{c * a.value, c * a.slope} }
func (a dual) times(b dual) dual {
	return dual{a.value * b.value, a.slope*b.value + a.value*b.slope}
}

func (a dual) inverse() dual { return dual{1 / a.value, -a.slope / (a.value * a.value)} }
func (a dual) exp() dual     { e := math.Exp(a.value); return dual{e, a.slope * e} }
func (a dual) expm1() dual   { return dual{math.Expm1(a.value), a.exp().slope} }
func (a dual) log1p() dual   { return dual{math.Log1p(a.value), a.slope / (1 + a.value)} }
func (a dual) erfc() dual {
	return dual{math.Erfc(a.value), -a.slope * 2 / math.SqrtPi * math.Exp(-a.value*a.value)}
}

// activate applies an elementwise activation. Softmax is left to rowLoss.
func activate(f nn.Activation, z dual) dual {
	positive := z.value > 0
	switch {
	case f == nn.Sigmoid && positive:
		return z.scale(-1).exp().shift(1).inverse()
	case f == nn.Sigmoid:
		return z.exp().times(z.exp().shift(1).inverse())
	case f == nn.Tanh && positive:
		return activate(f, z.scale(-1)).scale(-1)
	case f == nn.Tanh:
		m := z.scale(2).expm1()
		return m.times(m.shift(2).inverse())
	case f == nn.Softplus && positive:
		return z.plus(z.scale(-1).exp().log1p())
	case f == nn.Softplus:
		return z.exp().log1p()
	case f == nn.GELU:
		return z.times(z.scale(-1 / math.Sqrt2).erfc().scale(0.5))
	case f == nn.ReLU && !positive:
		return dual{}
	case f == nn.LeakyReLU && !positive:
		return z.scale(0.01)
	case f == nn.ELU && !positive:
		return z.expm1()
	}
	return z
}

// rowLoss is the loss of one row, from the last layer's z.
func rowLoss(loss nn.Loss, output nn.Activation, z []dual, y []float64) (total dual) {
	var logits []dual
	if output == nn.Softmax {
		logits = logSoftmax(z)
	}
	for k := range z {
		switch loss {
		case nn.BinaryCrossEntropy:
			total = total.plus(activate(nn.Softplus, z[k].scale(-1)).scale(y[k])).plus(activate(nn.Softplus, z[k]).scale(1 - y[k]))
		case nn.CrossEntropy:
			total = total.plus(logits[k].scale(-y[k]))
		default:
			a := activate(output, z[k])
			if output == nn.Softmax {
				a = logits[k].exp()
			}
			miss := a.shift(-y[k])
			total = total.plus(miss.times(miss).scale(squareWeight(loss, len(z))))
		}
	}
	return total
}

// squareWeight is what a squared error multiplies each (a−y)² by.
func squareWeight(loss nn.Loss, outputs int) float64 {
	if loss == nn.MeanSquaredError {
		return 1 / float64(outputs)
	}
	return 0.5
}

func logSoftmax(z []dual) []dual {
	top := 0
	for k := range z {
		if z[k].value > z[top].value {
			top = k
		}
	}
	gaps := make([]dual, len(z))
	var others dual
	for k := range z {
		if k != top {
			gaps[k] = z[k].plus(z[top].scale(-1))
			others = others.plus(gaps[k].exp())
		}
	}
	logSum := others.log1p().scale(-1)
	for k := range gaps {
		gaps[k] = gaps[k].plus(logSum)
	}
	return gaps
}
