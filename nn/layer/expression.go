package layer

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla/nabla/nn"
)

// Expression is a graph of operations on single numbers, as a scalar autograd
// engine builds it. The last node is the result. The k-th input node stands for
// the k-th input of the case, a scalar.
type Expression struct {
	Nodes []Node `json:"nodes"`
}

// Node is one value of an [Expression].
type Node struct {
	Op Operator `json:"op"`
	// Args are the positions of its operands, which come before it.
	Args []int `json:"args,omitempty"`
	// Value is that of a Number.
	Value float64 `json:"value"`
}

// Operator is what a [Node] does.
type Operator string

// The operators. A Number is a plain constant, which gets no gradient. It may be
// either operand of +, −, × and ÷, and it is always the exponent of Pow.
const (
	Input  Operator = "input"
	Number Operator = "number"
	Plus   Operator = "add"
	Minus  Operator = "sub"
	Times  Operator = "mul"
	Over   Operator = "div"
	Pow    Operator = "pow"
	Neg    Operator = "neg"
	Rect   Operator = "relu"
	Tanh   Operator = "tanh"
	Exp    Operator = "exp"
	Log    Operator = "log"
)

// Operators lists those that take operands.
func Operators() []Operator {
	return []Operator{Plus, Minus, Times, Over, Pow, Neg, Rect, Tanh, Exp, Log}
}

var symbols = map[Operator]string{Plus: "+", Minus: "-", Times: "*", Over: "/", Pow: "**"}

// Arity returns the number of operands that op takes.
func (op Operator) Arity() int {
	switch {
	case op == Input || op == Number:
		return 0
	case symbols[op] != "":
		return 2
	}
	return 1
}

// InputName returns the name of an expression's k-th input: a, b, c, ….
func InputName(k int) string {
	if k < 26 {
		return string(rune('a' + k))
	}
	return "x" + strconv.Itoa(k)
}

const maxNodes = 1000

func (e Expression) check() error {
	if len(e.Nodes) == 0 || len(e.Nodes) > maxNodes {
		return fmt.Errorf("there are %d nodes; it needs from 1 to %d", len(e.Nodes), maxNodes)
	}
	for i, node := range e.Nodes {
		switch {
		case node.Op.Arity() > 0 && !slices.Contains(Operators(), node.Op):
			return fmt.Errorf("node %d has the unknown operator %q; choose from %v", i, node.Op, Operators())
		case len(node.Args) != node.Op.Arity() || slices.ContainsFunc(node.Args, func(arg int) bool { return arg < 0 || arg >= i }):
			return fmt.Errorf("node %d has the operands %v; %s needs %d earlier nodes", i, node.Args, node.Op, node.Op.Arity())
		case node.Op == Pow && e.Nodes[node.Args[1]].Op != Number:
			return fmt.Errorf("node %d is a power; its exponent must be a number", i)
		}
	}
	return nil
}

// String writes the expression as Python for a micrograd-like engine. A value
// that is used more than once gets a line: "t1 = a * b; t1 + t1.tanh()".
func (e Expression) String() string {
	if e.check() != nil {
		return "malformed expression"
	}
	uses := make([]int, len(e.Nodes))
	for _, node := range e.Nodes {
		for _, arg := range node.Args {
			uses[arg]++
		}
	}
	var lines []string
	code, operand, inputs := "", make([]string, len(e.Nodes)), 0
	for i, node := range e.Nodes {
		bare := true // whether it can be an operand without brackets
		switch {
		case node.Op == Input:
			code, inputs = InputName(inputs), inputs+1
		case node.Op == Number:
			code, bare = fmt.Sprint(node.Value), node.Value >= 0
		case node.Op == Neg:
			code, bare = "-"+operand[node.Args[0]], false
		case len(node.Args) == 1:
			code = operand[node.Args[0]] + "." + string(node.Op) + "()"
		default:
			code, bare = operand[node.Args[0]]+" "+symbols[node.Op]+" "+operand[node.Args[1]], false
		}
		switch {
		case uses[i] > 1 && len(node.Args) > 0:
			operand[i] = "t" + strconv.Itoa(len(lines)+1)
			lines = append(lines, operand[i]+" = "+code)
		case bare:
			operand[i] = code
		default:
			operand[i] = "(" + code + ")"
		}
	}
	return strings.Join(append(lines, code), "; ")
}

// Values returns the value of every node.
func (e Expression) Values(c nn.Case) (values []float64, err error) {
	defer catch(e, &err)
	_, nodes := e.build(c)
	for _, v := range nodes {
		values = append(values, v.data)
	}
	return values, nil
}

// Forward implements [nn.Op]. Leaving an operator's domain is an error.
func (e Expression) Forward(c nn.Case) ([]nn.Array, error) {
	values, err := e.Values(c)
	if err != nil {
		return nil, err
	}
	return []array{nn.Scalar("out", values[len(values)-1])}, nil
}

// build evaluates the graph. It returns the inputs' values and all the nodes'.
func (e Expression) build(c nn.Case) (inputs, nodes []*value) {
	if err := e.check(); err != nil {
		crash("%w", err)
	}
	for i, node := range e.Nodes {
		v := &value{op: node.Op, data: node.Value}
		switch len(node.Args) {
		case 1:
			v = operate(i, node.Op, nodes[node.Args[0]], nil)
		case 2:
			v = operate(i, node.Op, nodes[node.Args[0]], nodes[node.Args[1]])
		}
		if node.Op == Input {
			if len(inputs) == len(c.Inputs) || !hasShape(c.Inputs[len(inputs)], nil) {
				crash("%w", errInputs)
			}
			v.data, inputs = c.Inputs[len(inputs)].Data[0], append(inputs, v)
		}
		if math.IsNaN(v.data) || math.IsInf(v.data, 0) {
			crash("node %d (%s) is %v; keep its operands within its domain", i, node.Op, v.data)
		}
		nodes = append(nodes, v)
	}
	if len(inputs) != len(c.Inputs) {
		crash("%w", errInputs)
	}
	return inputs, nodes
}

var errInputs = errors.New("it needs one scalar input for each input node")

// Clearance implements [Kinked]. A pole or the edge of a domain counts as a kink.
func (e Expression) Clearance(c nn.Case) float64 {
	_, nodes := e.build(c)
	least := math.Inf(1)
	for _, v := range topological(nodes[len(nodes)-1]) {
		if v.op == Rect || v.op == Log || v.op == Pow {
			least = min(least, math.Abs(v.args[0].data))
		}
	}
	return least
}

// Ordered reports whether, in a valid case, the uses of each value are visited
// in the same order by every topological sort. Only then does an engine that
// overwrites gradients give an answer that does not depend on its sort.
func (e Expression) Ordered(c nn.Case) bool {
	_, nodes := e.build(c)
	latestUse := map[*value]*value{}
	for _, v := range topological(nodes[len(nodes)-1]) {
		for _, arg := range v.args {
			if use := latestUse[arg]; use != nil && !slices.Contains(topological(v), use) {
				return false
			}
			latestUse[arg] = v
		}
	}
	return true
}
