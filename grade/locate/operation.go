package locate

import (
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// operation computes an event's numbers from values for its inputs.
type operation func(inputs []nn.Array) nn.Array

// replayable is the most numbers that an array may have for an operation on it to be redone.
const replayable = 2048

var unary = []func(float64) float64{
	func(v float64) float64 { return -v },
	func(v float64) float64 { return v * v },
	func(v float64) float64 { return 1 / v },
	math.Exp, math.Log, math.Sqrt, math.Tanh, math.Cosh, math.Abs, nn.Sigmoid.Value,
}

var binaries = []func(a, b float64) float64{
	func(a, b float64) float64 { return a * b },
	func(a, b float64) float64 { return a + b },
	func(a, b float64) float64 { return a - b },
	func(a, b float64) float64 { return a / b },
	math.Pow, math.Max,
	func(a, b float64) float64 { return choose(a > b, 1, 0) },
	func(a, b float64) float64 { return choose(a <= b, 1, 0) },
	func(a, b float64) float64 { return choose(a != 0, b, 0) },
}

func choose(test bool, yes, no float64) float64 {
	if test {
		return yes
	}
	return no
}

// operationOf tells from the values alone what an event did, however it was
// spelt. It returns nil if that is nothing familiar.
func operationOf(e *event, tolerance float64) operation {
	unfit := func(e *event) bool { return e.size == 0 || e.size > replayable || e.sampled() }
	if len(e.inputs) == 0 || unfit(e) || slices.ContainsFunc(e.inputs, unfit) {
		return nil
	}
	inputs := make([]nn.Array, len(e.inputs))
	for i, in := range e.inputs {
		inputs[i] = in.Array
	}
	candidates := arithmetic(inputs)
	if e.moves() {
		candidates = moves(e)
	}
	for _, op := range candidates {
		if same(op(inputs), e.Array, tolerance) {
			return func(inputs []nn.Array) nn.Array { return shaped(op(inputs), e.Shape...) }
		}
	}
	return nil
}

func arithmetic(inputs []nn.Array) (ops []operation) {
	if len(inputs) >= 2 {
		for _, f := range binaries {
			ops = append(ops, func(in []nn.Array) nn.Array { return broadcast(in[0], in[1], f) })
		}
		ops = append(ops,
			func(in []nn.Array) nn.Array { return product(in[0], in[1]) },
			func(in []nn.Array) nn.Array { return outer(in[0], in[1]) },
			sumOfAll)
	}
	for _, f := range unary {
		ops = append(ops, func(in []nn.Array) nn.Array { return mapped(in[0], f) })
	}
	for axes := 1; axes < 1<<min(len(inputs[0].Shape), 4); axes++ {
		ops = append(ops, func(in []nn.Array) nn.Array { return summed(in[0], axes) }, func(in []nn.Array) nn.Array {
			sum := summed(in[0], axes)
			return scaled(sum, float64(len(sum.Data))/float64(len(in[0].Data)))
		})
	}
	return ops
}

// sumOfAll is Python's sum.
func sumOfAll(inputs []nn.Array) nn.Array {
	sum := inputs[0]
	for _, in := range inputs[1:] {
		if len(sum.Data) > 0 {
			sum = broadcast(sum, in, func(a, b float64) float64 { return a + b })
		}
	}
	return sum
}

// moves lists the ways in which an event may have handed on its numbers.
func moves(e *event) []operation {
	first := slices.Index(e.inputs, e.carried[0])
	ops := []operation{func(in []nn.Array) nn.Array { return in[first] }}
	if len(e.carried[0].Shape) == 2 {
		ops = append(ops, func(in []nn.Array) nn.Array { return in[first].T() })
	}
	if e.value == e.carried[0].value {
		return ops
	}
	type position struct{ input, entry int }
	from := map[float64]position{}
	for i, in := range e.inputs {
		for j, v := range in.Data {
			if !whole(v) {
				from[v] = position{i, j}
			}
		}
	}
	return append(ops, func(in []nn.Array) nn.Array {
		return mapped(e.Array, func(v float64) float64 {
			if at, ok := from[v]; ok {
				return in[at.input].Data[at.entry]
			}
			return v
		})
	})
}
