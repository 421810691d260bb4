package layer

import (
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// value is a number that remembers how it was made. As in micrograd, −, ÷ and
// negation are built from +, × and powers, so a slip in one of those spreads.
type value struct {
	op         Operator // the rule that applies
	written    Operator // the operator of the expression that it is a part of
	node       int      // the position of that operator
	args       []*value
	data, grad float64
}

// operate applies op to x and, if it takes two operands, y.
func operate(position int, op Operator, x, y *value) *value {
	node := func(rule Operator, data float64, args ...*value) *value {
		return &value{op: rule, written: op, node: position, args: args, data: data}
	}
	plus := func(x, y *value) *value { return node(Plus, x.data+y.data, x, y) }
	times := func(x, y *value) *value { return node(Times, x.data*y.data, x, y) }
	power := func(x, y *value) *value { return node(Pow, math.Pow(x.data, y.data), x, y) }
	switch op {
	case Plus:
		return plus(x, y)
	case Minus:
		return plus(x, times(y, node(Number, -1)))
	case Times:
		return times(x, y)
	case Over:
		return times(x, power(y, node(Number, -1)))
	case Pow:
		return power(x, y)
	case Neg:
		return times(x, node(Number, -1))
	case Rect:
		return node(op, relu.value(x.data), x)
	case Tanh:
		return node(op, math.Tanh(x.data), x)
	case Exp:
		return node(op, math.Exp(x.data), x)
	default:
		return node(op, math.Log(x.data), x)
	}
}

// localSlope returns the derivative of v by its i-th operand.
func localSlope(v *value, i int) float64 {
	x := v.args[0].data
	switch v.op {
	case Plus:
		return 1
	case Times:
		return v.args[1-i].data
	case Pow:
		if n := v.args[1].data; i == 0 && n != 0 {
			return n * math.Pow(x, n-1)
		}
		return 0
	case Rect:
		return relu.slope(v.data)
	case Tanh:
		return tanh.slope(v.data)
	case Exp:
		return v.data
	default:
		return 1 / x
	}
}

// topological lists root and all that it was made from, operands first.
func topological(root *value) []*value {
	var order []*value
	seen := map[*value]bool{}
	var visit func(v *value)
	visit = func(v *value) {
		if !seen[v] {
			seen[v] = true
			for _, arg := range v.args {
				visit(arg)
			}
			order = append(order, v)
		}
	}
	visit(root)
	return order
}

type autogradSteps struct {
	// order lists the values whose rules run, the last to run first.
	order func(root *value) []*value
	slope func(v *value, i int) float64
	// chain is the factor that v's rule takes from above.
	chain func(v *value) float64
	// join adds what v's rule gives to the gradient of its operand i.
	join func(v *value, i int, sum, term float64) float64
}

// Backward implements [nn.Op].
func (e Expression) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) (grads []nn.Array, err error) {
	defer catch(e, &err)
	s := autogradSteps{
		order: topological,
		slope: localSlope,
		chain: func(v *value) float64 { return v.grad },
		join:  func(_ *value, _ int, sum, term float64) float64 { return sum + term },
	}
	nn.Apply(&s, bugs...)
	inputs, nodes := e.build(c)
	n, root := notes{trace: trace}, nodes[len(nodes)-1]
	for i, v := range nodes {
		n.inside("node", i).note("data", scalar(v.data))
	}
	root.grad = upstream(c, []array{scalar(root.data)}, bugs)[0].Data[0]
	for _, v := range slices.Backward(s.order(root)) {
		for i, arg := range v.args {
			if arg.op != Number {
				n := n.inside("node", v.node).inside(string(v.op), i)
				slope := s.slope(v, i)
				arg.grad = s.join(v, i, arg.grad, slope*s.chain(v))
				n.note("slope", scalar(slope))
				n.note("term", scalar(slope*s.chain(v)))
				n.note("grad", scalar(arg.grad))
			}
		}
	}
	for i, v := range inputs {
		grads = append(grads, nn.Scalar(c.Inputs[i].Name, v.grad))
	}
	return grads, nil
}
