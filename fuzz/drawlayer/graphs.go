package drawlayer

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/nn/layer"
)

// graphs is the space of expressions. While a graph is being built or cut, each
// input node carries its own value.
type graphs struct {
	Operators    []layer.Operator `json:"operators"`
	NumberLeft   []layer.Operator `json:"number_left"`
	NumberRight  []layer.Operator `json:"number_right"`
	Exponents    []float64        `json:"exponents"`
	MaxOperators int              `json:"max_operators"`
	Ordered      bool             `json:"ordered"`
}

const mostOperators = 50

func newGraphs(options Options) (*graphs, error) {
	arithmetic := []layer.Operator{layer.Plus, layer.Minus, layer.Times, layer.Over}
	g := &graphs{layer.Operators(), slices.Clone(arithmetic), slices.Clone(arithmetic), []float64{2, 3, -1, -2, 0.5}, 10, false}
	if err := recode(options, g); err != nil {
		return nil, fmt.Errorf("%w; the keys are operators, number_left, number_right, exponents, max_operators and ordered", err)
	}
	for _, list := range []struct{ got, known []layer.Operator }{
		{g.Operators, layer.Operators()}, {g.NumberLeft, arithmetic}, {g.NumberRight, arithmetic},
	} {
		for _, op := range list.got {
			if !slices.Contains(list.known, op) {
				return nil, fmt.Errorf("the operator %q is not one of %v", op, list.known)
			}
		}
	}
	if len(g.Operators) == 0 || len(g.Exponents) == 0 || g.MaxOperators < 1 || g.MaxOperators > mostOperators {
		return nil, fmt.Errorf("operators and exponents each need an entry, and max_operators must be from 1 to %d", mostOperators)
	}
	// ReLU has two sides to test, and half of all logarithms have to be drawn again.
	for _, op := range []layer.Operator{layer.Rect, layer.Rect, layer.Log} {
		if slices.Contains(g.Operators, op) {
			g.Operators = append(g.Operators, op)
		}
	}
	return g, nil
}

func (g *graphs) draw(pick picker, r *rand.Rand) nn.Case {
	var nodes []layer.Node
	for range 1 + pick(3) {
		nodes = append(nodes, layer.Node{Op: layer.Input, Value: operand(r)})
	}
	joins := slices.DeleteFunc(slices.Clone(g.Operators), func(op layer.Operator) bool { return op.Arity() == 1 || op == layer.Pow })
	for left, tries := max(1+pick(g.MaxOperators), 1+pick(g.MaxOperators)), 0; left > 0 && tries < 10*g.MaxOperators; tries++ {
		grown, added := g.grow(nodes, pick, r), 1
		// Joining a result with its own operand is what shows a rule that overwrites.
		if left > 1 && len(joins) > 0 && pick(3) > 0 {
			args := slices.Insert([]int{len(grown) - 1}, pick(2), len(nodes)-1)
			grown, added = append(grown, layer.Node{Op: oneOf(pick, joins), Args: args}), 2
		}
		if g.telling(graphCase(grown)) {
			nodes, left = grown, left-added
		}
	}
	if nodes[len(nodes)-1].Op == layer.Input { // nothing fitted, such as a logarithm of these inputs; at 1 all does
		nodes = g.grow([]layer.Node{{Op: layer.Input, Value: 1}}, pick, r)
	}
	return graphCase(nodes)
}

// operand keeps away from 0 and ±1, where wrong rules give right answers.
func operand(r *rand.Rand) float64 {
	return oneOf(r.IntN, []float64{1, -1}) * oneOf(r.IntN, []float64{30, 50, 70, 120, 140, 170, 210, 250}) / 100
}

// grow adds an operator on the newest value. A second operand is any earlier
// value, which is how inputs and interior nodes come to be reused.
func (g *graphs) grow(nodes []layer.Node, pick picker, r *rand.Rand) []layer.Node {
	var values []int
	for i, node := range nodes {
		if node.Op != layer.Number {
			values = append(values, i)
		}
	}
	op, args := oneOf(pick, g.Operators), []int{len(nodes) - 1}
	nodes = slices.Clip(nodes)
	number := func(v float64) int {
		nodes = append(nodes, layer.Node{Op: layer.Number, Value: v})
		return len(nodes) - 1
	}
	switch form := pick(8); {
	case op.Arity() == 1:
	case op == layer.Pow:
		args = append(args, number(oneOf(pick, g.Exponents)))
	case form == 7 && slices.Contains(g.NumberLeft, op):
		args = slices.Insert(args, 0, number(operand(r)))
	case form == 6 && slices.Contains(g.NumberRight, op):
		args = append(args, number(operand(r)))
	default:
		args = slices.Insert(args, form%2, oneOf(pick, values))
	}
	return append(nodes, layer.Node{Op: op, Args: args})
}

func (g *graphs) valid(c nn.Case) bool {
	_, err := c.Forward()
	return err == nil && (!g.Ordered || c.Op.(layer.Expression).Ordered(c))
}

// telling reports whether c is valid, clear of kinks and poles, of a readable
// size, and not constant like a − a, which would hide all that came before.
func (g *graphs) telling(c nn.Case) bool {
	if !g.valid(c) {
		return false
	}
	out, _ := c.Forward()
	grads, _ := c.Backward()
	return math.Abs(out[0].Data[0]) < 1000 && c.Op.(layer.Expression).Clearance(c) > 0.05 &&
		slices.ContainsFunc(grads, func(a nn.Array) bool { return math.Abs(a.Data[0]) > 1e-3 })
}

// graphCase returns the case of the last node, without the nodes that it does not use.
func graphCase(nodes []layer.Node) nn.Case {
	c := nn.Case{Upstream: []nn.Array{nn.Scalar("dout", 1)}}
	used := make([]bool, len(nodes))
	used[len(nodes)-1] = true
	for i, node := range slices.Backward(nodes) {
		for _, arg := range node.Args {
			used[arg] = used[arg] || used[i]
		}
	}
	var e layer.Expression
	moved := make([]int, len(nodes))
	for i, node := range nodes {
		if !used[i] {
			continue
		}
		node.Args = slices.Clone(node.Args)
		for j, arg := range node.Args {
			node.Args[j] = moved[arg]
		}
		if node.Op == layer.Input {
			c.Inputs = append(c.Inputs, nn.Scalar(layer.InputName(len(c.Inputs)), node.Value))
			node.Value = 0
		}
		moved[i], e.Nodes = len(e.Nodes), append(e.Nodes, node)
	}
	c.Op = e
	return c
}

// smaller removes operators: it stops at one, makes one an input, or passes one by.
func (g *graphs) smaller(c nn.Case) (cases []nn.Case) {
	e, ok := c.Op.(layer.Expression)
	values, err := e.Values(c)
	if !ok || err != nil {
		return nil
	}
	nodes := slices.Clone(e.Nodes)
	for i := range nodes {
		if nodes[i].Op == layer.Input {
			nodes[i].Value = values[i]
		}
	}
	offer := func(nodes []layer.Node) {
		if small := graphCase(nodes); g.valid(small) {
			cases = append(cases, small)
		}
	}
	for i, node := range nodes[:len(nodes)-1] {
		if node.Op.Arity() > 0 {
			offer(nodes[:i+1])
			cut := slices.Clone(nodes)
			cut[i] = layer.Node{Op: layer.Input, Value: values[i]}
			offer(cut)
		}
		for _, arg := range slices.Compact(slices.Clone(node.Args)) {
			if nodes[arg].Op != layer.Number {
				offer(redirect(nodes, i, arg))
			}
		}
	}
	slices.SortStableFunc(cases, func(a, b nn.Case) int {
		return cmp.Compare(len(a.Op.(layer.Expression).Nodes), len(b.Op.(layer.Expression).Nodes))
	})
	return cases
}

// redirect makes every use of one node a use of another.
func redirect(nodes []layer.Node, from, to int) []layer.Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Args = slices.Clone(nodes[i].Args)
		for j, arg := range nodes[i].Args {
			if arg == from {
				nodes[i].Args[j] = to
			}
		}
	}
	return nodes
}
