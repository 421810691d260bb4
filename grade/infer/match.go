package infer

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
)

// fold says where a bias is kept among the weights, as that of an extra input.
type fold int

const (
	apart fold = iota
	firstInput
	lastInput
)

// layer is one of the file's, with the places of its parameters.
type layer struct {
	weights, bias item // bias may be zero
	transposed    bool // the weights are units × inputs
	fold          fold
	inputs, units int
	f             nn.Activation
}

func (l layer) hasBias() bool { return l.bias.Path != "" || l.fold != apart }

// architecture is the layers whose values the code was seen to compute.
type architecture struct {
	layers []layer
	// outputs lists the activations that the last layer may have.
	outputs []nn.Activation
	// vague says that the numbers did not tell some activations apart.
	vague bool
}

// weight ranks architectures by how much of the file they account for.
func (a architecture) weight() (n int) {
	for _, l := range a.layers {
		if n += 4; l.hasBias() {
			n += 2
		}
	}
	if n > 0 && !a.vague {
		n++
	}
	return n
}

// matcher follows one sample through every way to stack the parameters, and
// keeps to the ways whose values the code has computed too. It compares sets of
// numbers, so it does not matter how the code lays them out.
type matcher struct {
	params    []item // with their data
	seen      []float64
	tolerance float64
	outputs   int
	best      architecture
}

// match finds the network behind the numbers that were seen.
func match(params []item, x nn.Array, seen []float64, outputs int) architecture {
	m := matcher{params: params, seen: slices.DeleteFunc(seen, math.IsNaN), outputs: outputs}
	slices.Sort(m.seen)
	for _, m.tolerance = range []float64{1e-10, 2e-6} { // the second is for float32
		for row := range slices.Chunk(x.Data, x.Shape[1]) {
			m.extend(architecture{}, row)
		}
		if m.best.layers != nil {
			break
		}
	}
	return m.best
}

// saw reports whether the code computed all of these numbers, not counting zeros.
func (m *matcher) saw(values []float64) bool {
	return floats.Norm(values, 1) > 0 && !slices.ContainsFunc(values, func(v float64) bool {
		margin := m.tolerance * (math.Abs(v) + 0.1)
		i := sort.SearchFloat64s(m.seen, v-margin)
		return v != 0 && (i == len(m.seen) || m.seen[i] > v+margin)
	})
}

func (m *matcher) extend(below architecture, input []float64) {
	free := slices.DeleteFunc(slices.Clone(m.params), func(it item) bool {
		return slices.ContainsFunc(below.layers, func(l layer) bool { return l.weights.Path == it.Path || l.bias.Path == it.Path })
	})
	for _, weights := range free {
		for _, l := range layersOf(weights, len(input)) {
			product := l.times(input)
			for _, l.bias = range append([]item{{}}, free...) {
				z := slices.Clone(product)
				if l.bias.Path != "" {
					if l.bias.Path == weights.Path || l.fold != apart || len(l.bias.data) != l.units {
						continue
					}
					floats.Add(z, l.bias.data)
				}
				m.activate(below, l, z)
			}
		}
	}
}

// activate goes on from a layer, if the code computed its z or an activation of that.
func (m *matcher) activate(below architecture, l layer, z []float64) {
	var shown []nn.Activation
	for _, f := range append([]nn.Activation{nn.Softmax}, nn.Elementwise()...) {
		if (f != nn.Softmax || len(z) > 1) && m.saw(activated(f, z)) {
			shown = append(shown, f)
		}
	}
	if shown == nil {
		return
	}
	if a := (architecture{append(slices.Clone(below.layers), l), outputsFor(shown, len(z)), below.vague}); l.units == m.outputs && a.weight() > m.best.weight() {
		m.best = a
	}
	for _, l.f = range nn.Elementwise() {
		smooth := l.f == nn.Sigmoid || l.f == nn.Tanh
		vague := below.vague || !smooth && floats.Min(z)*floats.Max(z) > 0
		if a := activated(l.f, z); floats.Norm(a, 1) > 0 {
			m.extend(architecture{layers: append(slices.Clone(below.layers), l), vague: vague}, a)
		}
	}
}

// outputsFor lists the output activations to consider. Numbers that pass
// through unchanged do not show which one let them, so the gradient must.
func outputsFor(shown []nn.Activation, units int) []nn.Activation {
	passing := []nn.Activation{nn.Identity, nn.ReLU, nn.LeakyReLU, nn.ELU}
	if squashing := slices.DeleteFunc(shown, func(f nn.Activation) bool { return slices.Contains(passing, f) }); len(squashing) > 0 {
		return squashing
	}
	if units > 1 {
		return append(passing, nn.Softmax) // along the wrong axis
	}
	return passing
}

func activated(f nn.Activation, z []float64) []float64 {
	a := make([]float64, len(z))
	for i, v := range z {
		if a[i] = f.Value(v); f == nn.Softmax {
			a[i] = math.Exp(v - floats.LogSumExp(z))
		}
	}
	return a
}

// layersOf lists the layers with these weights that take so many inputs.
func layersOf(weights item, inputs int) (layers []layer) {
	shape := weights.Shape
	if len(shape) == 1 {
		shape = []int{shape[0], 1}
	}
	for axis := range len(weights.Shape) {
		l := layer{weights: weights, transposed: axis == 1, inputs: inputs, units: shape[1-axis]}
		for _, l.fold = range []fold{apart, firstInput, lastInput} {
			if shape[axis] == inputs+min(int(l.fold), 1) {
				layers = append(layers, l)
			}
		}
	}
	return layers
}

func (l layer) times(input []float64) []float64 {
	switch l.fold {
	case firstInput:
		input = slices.Concat([]float64{1}, input)
	case lastInput:
		input = slices.Concat(input, []float64{1})
	}
	z := make([]float64, l.units)
	for j := range z {
		for i, v := range input {
			if l.transposed {
				z[j] += v * l.weights.data[j*len(input)+i]
			} else {
				z[j] += v * l.weights.data[i*l.units+j]
			}
		}
	}
	return z
}

// input is the Python for one of a case's parameters, as in case.inputs["W1"].
func input(letter string, l int) string { return fmt.Sprintf(`case.inputs["%s%d"]`, letter, l+1) }

// put returns the lines that give the file's layer the parameters of the case's layer n.
func (l layer) put(n int) []string {
	w, b := input("W", n), input("b", n)
	switch l.fold {
	case firstInput:
		w = fmt.Sprintf("np.vstack([%s, %s])", b, w)
	case lastInput:
		w = fmt.Sprintf("np.vstack([%s, %s])", w, b)
	}
	if len(l.weights.Shape) == 1 {
		w += ".ravel()"
	} else if l.transposed {
		w += ".T"
	}
	if l.bias.Path == "" {
		return []string{l.weights.put(w)}
	}
	if len(l.bias.Shape) == 2 && (l.bias.Shape[0] > 1 || l.transposed && l.units == 1) {
		b += "[:, None]"
	} else if len(l.bias.Shape) == 2 {
		b += "[None]"
	}
	return []string{l.weights.put(w), l.bias.put(b)}
}

// take returns the Python that turns items laid out like the layer's into a case's W and b.
func (l layer) take(weights, bias item) (w, b string) {
	asArray := func(it item) string {
		if it.Kind == "array" {
			return it.Path
		}
		return "np.array(" + it.Path + ")"
	}
	if w = asArray(weights); len(weights.Shape) == 1 {
		w += "[:, None]"
	} else if l.transposed {
		w += ".T"
	}
	switch {
	case l.fold == firstInput:
		return w + "[1:]", w + "[0]"
	case l.fold == lastInput:
		return w + "[:-1]", w + "[-1]"
	case bias.Path == "":
		return w, ""
	case bias.count() <= l.units:
		return w, "np.ravel(" + bias.Path + ")"
	case l.transposed:
		return w, asArray(bias) + ".T"
	}
	return w, asArray(bias)
}
