package infer

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/nabla/nabla/fuzz/draw"
	"github.com/nabla/nabla/fuzz/search"
	"github.com/nabla/nabla/nn"
)

// network is a setting whose forward pass is that of an nn network.
type network struct {
	setting
	architecture
	// sizes are the widths that cases have, which may be less than the file's own.
	sizes []int
	// grads holds Python for the gradient of W1, b1, W2…, times scale. It is
	// empty for a bias that is not there.
	grads []string
	scale float64
	// stepped says that they are recovered from a step.
	stepped bool
	op      nn.Dense
	// held lists what may be its parameters, for as long as there are no layers.
	held []item
}

func (a architecture) widths() []int {
	sizes := []int{a.layers[0].inputs}
	for _, l := range a.layers {
		sizes = append(sizes, l.units)
	}
	return sizes
}

// newNetwork starts with the first output and a loss that any output allows.
func newNetwork(s setting, a architecture) network {
	n := network{setting: s, architecture: a, sizes: a.widths(), scale: 1, op: nn.Dense{Loss: nn.SquaredError}}
	for i, l := range a.layers {
		if n.op.Activations = append(n.op.Activations, l.f); !l.hasBias() {
			n.op.NoBias = append(n.op.NoBias, i+1)
		}
	}
	n.op.Activations[len(a.layers)-1] = a.outputs[0]
	return n
}

// puts returns the lines that give the file's network a case's parameters.
func (n network) puts() (lines []string) {
	for i, l := range n.layers {
		lines = append(lines, l.put(i)...)
	}
	return lines
}

// fromStep reads the gradient as what a step has taken from each parameter.
func (n network) fromStep(after []item) (network, bool) {
	n.stepped, n.grads = true, nil
	moved := false
	for i, l := range n.layers {
		weights, ok := find(after, l.weights.Path)
		bias, _ := find(after, l.bias.Path)
		if !ok || !slices.Equal(weights.Shape, l.weights.Shape) || bias.Path != l.bias.Path {
			return n, false
		}
		moved = moved || !slices.Equal(weights.data, l.weights.data)
		w, b := l.take(weights, bias)
		if b != "" {
			b = fmt.Sprintf("(%s - %s) / rate", input("b", i), b)
		}
		n.grads = append(n.grads, fmt.Sprintf("(%s - %s) / rate", input("W", i), w), b)
	}
	return n, moved
}

// fromArrays reads the gradient from arrays that are named like one. Where
// several have a parameter's shape, the one most in line with its true gradient counts.
func (n network) fromArrays(after []item, x, y nn.Array) (network, bool) {
	left := slices.DeleteFunc(slices.Clone(after), func(it item) bool {
		return it.data == nil || it.Whole || !gradsName(it.Path) || stateName(it.Path) && !gradsName(lastName(it.Path))
	})
	truth, err := nn.Network{Op: n.op, Params: n.params()}.Case(x, y).Backward()
	if err != nil {
		return n, false
	}
	pick := func(want nn.Array, fits func(item) bool) (best item) {
		closest := -1.0
		for _, it := range left {
			if c := math.Abs(cosine(it.data, want.Data)); fits(it) && c > closest+1e-9 {
				best, closest = it, c
			}
		}
		left = slices.DeleteFunc(left, func(it item) bool { return it.Path == best.Path })
		return best
	}
	weights := make([]item, len(n.layers))
	for i, l := range n.layers {
		want := truth[2*i]
		if l.transposed {
			want = want.T()
		}
		if weights[i] = pick(want, func(it item) bool { return slices.Equal(it.Shape, l.weights.Shape) }); weights[i].Path == "" {
			return n, false
		}
	}
	n.stepped, n.grads = false, nil
	for i, l := range n.layers {
		var bias item
		if l.bias.Path != "" {
			// A sum over too much or too little has another shape, so there the name must tell.
			bias = pick(truth[2*i+1], func(it item) bool { return it.Path == biasName(weights[i].Path) })
			if bias.Path == "" {
				bias = pick(truth[2*i+1], func(it item) bool { return it.count() == l.units })
			}
			if bias.Path == "" {
				return n, false
			}
		}
		w, b := l.take(weights[i], bias)
		n.grads = append(n.grads, w, b)
	}
	return n, true
}

// params returns the values that the layers had when they were matched.
func (n network) params() []nn.Array {
	params := nn.ZeroParams(n.widths())
	for i, l := range n.layers {
		unit := make([]float64, l.inputs)
		bias := l.times(unit)
		copy(params[2*i+1].Data, bias)
		copy(params[2*i+1].Data, l.bias.data)
		w := nn.Array{Shape: []int{len(l.weights.data) / l.units, l.units}, Data: l.weights.data}
		if l.transposed {
			w = l.weights.array().T()
		}
		if l.fold == firstInput {
			w.Data = w.Data[l.units:]
		}
		copy(params[2*i].Data, w.Data)
	}
	return params
}

// smaller lists the network at sizes that are quicker to check and easier to
// read, the smallest first. Its weights are ours to replace, so most code takes them.
func (n network) smaller() (networks []network) {
	const small = 12
	if slices.Max(n.sizes[:len(n.sizes)-1]) > small {
		sizes := slices.Clone(n.sizes)
		for i := 1; i < len(sizes)-1; i++ {
			sizes[i] = min(sizes[i], hiddenWidths[(i-1)%len(hiddenWidths)])
		}
		for _, inputs := range []int{min(sizes[0], trialInputs), sizes[0]} {
			cut := n
			cut.sizes = slices.Concat([]int{inputs}, sizes[1:])
			networks = append(networks, cut)
		}
	}
	return append(networks, n)
}

// maxZ keeps units short of where anyone clips against overflow.
const maxZ = 10

// networks says which cases to draw.
func (n network) networks() draw.Networks {
	options := draw.Networks{
		Activations: n.op.Activations, Loss: n.op.Loss, Sum: n.op.Sum, NoBias: n.op.NoBias,
		Sizes: n.sizes, Rows: n.rows, MaxZ: maxZ, Classes: true, Ordinary: true,
	}
	if n.op.L2 != 0 {
		options.L2 = []float64{n.op.L2}
	}
	return options
}

// gradients returns the Python for each gradient, at the scale of the loss.
func (n network) gradients() []string {
	sources := make([]string, len(n.grads))
	for i, source := range n.grads {
		switch {
		case source == "":
			sources[i] = "np.zeros_like(" + input("b", i/2) + ")"
		case n.scale == 1:
			sources[i] = source
		default:
			sources[i] = source + " / " + strconv.FormatFloat(n.scale, 'g', -1, 64)
		}
	}
	return sources
}

// implementation answers cases as the network's adapter will.
func (p *prober) implementation(n network) search.Implementation {
	return search.Each(func(c nn.Case) (answer search.Answer) {
		r, failed := p.probe(n.setting, c, n.puts(), request{Want: n.gradients()})
		if failed != nil {
			return search.Answer{Raised: failed}
		}
		for i, value := range r.Values {
			answer.Grads = append(answer.Grads, nn.Array{Name: c.Inputs[i].Name, Shape: value.Shape, Data: value.data})
		}
		return answer
	})
}
