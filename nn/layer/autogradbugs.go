package layer

import (
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// scope is the rules that a variant is in.
type scope struct {
	name   string
	covers func(v *value) bool
	// own is set where an operator that is built from two rules counts as one.
	own bool
}

// rule covers the rule of op, also where other operators are built from it.
func rule(op Operator) scope {
	return scope{string(op), func(v *value) bool { return v.op == op }, false}
}

// alone covers op only where the expression has it, as in an engine that gives
// every operator a rule of its own.
func alone(op Operator) scope {
	return scope{string(op) + " alone", func(v *value) bool { return v.written == op }, true}
}

// scopes returns the ways in which a slip in op can spread.
func scopes(op Operator) []scope {
	switch op {
	case Plus, Times, Pow:
		return []scope{rule(op), alone(op)}
	case Minus, Over, Neg:
		return []scope{alone(op)}
	}
	return []scope{rule(op)}
}

// Variants implements [nn.Op].
func (Expression) Variants() []nn.Bug {
	overwritten := mistake{"grad-overwritten",
		"A value that is used more than once gets a gradient from each use. Assigning with = keeps only one of them.",
		"Expressions that use every value once."}
	all := []scope{{"every operator", func(*value) bool { return true }, false}}
	for _, op := range Operators() {
		all = append(all, scopes(op)...)
	}
	var bugs, unchained []nn.Bug
	for _, in := range all {
		bugs = append(bugs, overwritten.as("grad = … in "+in.name, "grad += …", assigned(in, 0, 1)))
		unchained = append(unchained, upstreamMisapplied.hidden("Testing each operator as the last one, where out.grad is 1.").as(
			"grad += local derivative in "+in.name, "grad += local derivative × out.grad", func(s *autogradSteps) {
				chain := s.chain
				s.chain = func(v *value) float64 {
					// Of an operator that is built from two rules, only the outer one takes out.grad.
					if inner := v.written == Minus && v.op == Times || v.written == Over && v.op == Pow; in.covers(v) && (!inner || !in.own) {
						return 1
					}
					return chain(v)
				}
			}))
	}
	for _, in := range []scope{rule(Plus), rule(Times)} {
		for i, operand := range []string{"first", "second"} {
			bugs = append(bugs, overwritten.as("grad = … for the "+operand+" operand of "+in.name, "grad += …", assigned(in, i)))
		}
	}
	return slices.Concat(bugs, pathBugs(), localBugs(), unchained, []nn.Bug{signFlipped()})
}

// assigned puts = for += in a rule, for some of its operands.
func assigned(in scope, operands ...int) func(*autogradSteps) {
	return func(s *autogradSteps) {
		join := s.join
		s.join = func(v *value, i int, sum, term float64) float64 {
			if in.covers(v) && slices.Contains(operands, i) {
				return term
			}
			return join(v, i, sum, term)
		}
	}
}

// pathBugs has a form for each way to go through a node's operands, because
// each gives other numbers.
func pathBugs() []nn.Bug {
	twice := mistake{"node-visited-twice",
		"A node's rule runs once for each path that leads to it, so what it passes down is counted again.",
		"Expressions in which only the inputs are reused."}
	form := func(wrong string, operands func([]*value) []*value) nn.Bug {
		return twice.as("a rule runs once for each path, "+wrong, "each rule runs once, in reverse topological order",
			func(s *autogradSteps) { s.order = everyPath(operands) })
	}
	reversed := func(args []*value) []*value { slices.Reverse(args); return args }
	return []nn.Bug{
		form("right operand first", slices.Compact),
		form("left operand first", func(args []*value) []*value { return slices.Compact(reversed(args)) }),
		form("right operand first, and twice below x·x", slices.Clone),
		form("left operand first, and twice below x·x", reversed),
	}
}

// everyPath is a topological sort that forgets what it has seen.
func everyPath(operands func([]*value) []*value) func(*value) []*value {
	return func(root *value) []*value {
		var order []*value
		var visit func(v *value)
		visit = func(v *value) {
			for _, arg := range operands(slices.Clone(v.args)) {
				visit(arg)
			}
			if order = append(order, v); len(order) > maxNodes*maxNodes {
				crash("following every path takes too long")
			}
		}
		visit(root)
		return order
	}
}

func localBugs() []nn.Bug {
	var bugs []nn.Bug
	// wrong gives the rule of part, within op, another slope.
	wrong := func(op, part Operator, wrong, right string, slope func(v *value, i int) float64) {
		for _, in := range scopes(op) {
			bugs = append(bugs, wrongLocalDerivative.as(wrong+" in "+in.name, right, func(s *autogradSteps) {
				other := s.slope
				s.slope = func(v *value, i int) float64 {
					if v.op == part && in.covers(v) {
						return slope(v, i)
					}
					return other(v, i)
				}
			}))
		}
	}
	own := func(v *value, i int) float64 { return v.args[i].data }
	result := func(v *value, _ int) float64 { return v.data }
	unit := func(*value, int) float64 { return 1 }
	exponent := func(v *value) float64 { return v.args[1].data }

	wrong(Plus, Plus, "∂(a + b)/∂a = a", "∂(a + b)/∂a = 1", own)
	wrong(Plus, Plus, "∂(a + b)/∂b = 0", "∂(a + b)/∂b = 1", func(_ *value, i int) float64 { return float64(1 - i) })
	wrong(Minus, Times, "∂(a − b)/∂b = 1", "∂(a − b)/∂b = −1", unit)
	wrong(Times, Times, "∂(ab)/∂a = a", "∂(ab)/∂a = b", own)
	wrong(Times, Times, "∂(ab)/∂a = b.grad", "∂(ab)/∂a = b.data", func(v *value, i int) float64 { return v.args[1-i].grad })
	wrong(Over, Pow, "∂(a/b)/∂b = a/b²", "∂(a/b)/∂b = −a/b²", func(v *value, _ int) float64 { return v.data * v.data })
	wrong(Over, Pow, "∂(a/b)/∂b = −a/b", "∂(a/b)/∂b = −a/b²", func(v *value, _ int) float64 { return -v.data })
	wrong(Pow, Pow, "n·aⁿ", "n·aⁿ⁻¹", func(v *value, _ int) float64 { return exponent(v) * v.data })
	wrong(Pow, Pow, "aⁿ⁻¹", "n·aⁿ⁻¹", func(v *value, _ int) float64 { return math.Pow(own(v, 0), exponent(v)-1) })
	wrong(Neg, Times, "∂(−a)/∂a = 1", "∂(−a)/∂a = −1", unit)
	wrong(Rect, Rect, "slope 1 everywhere", "slope 1 where a > 0, else 0", unit)
	wrong(Rect, Rect, "slope relu(a)", "slope 1 where a > 0, else 0", result)
	wrong(Tanh, Tanh, "1 − a²", "1 − tanh² a", func(v *value, _ int) float64 { return tanh.slope(own(v, 0)) })
	wrong(Tanh, Tanh, "1 − tanh a", "1 − tanh² a", func(v *value, _ int) float64 { return 1 - v.data })
	wrong(Exp, Exp, "slope a", "slope eᵃ", own)
	wrong(Exp, Exp, "slope exp(eᵃ)", "slope eᵃ", func(v *value, _ int) float64 { return math.Exp(v.data) })
	wrong(Log, Log, "slope 1 / ln a", "slope 1/a", func(v *value, _ int) float64 { return 1 / v.data })
	wrong(Log, Log, "slope ln a", "slope 1/a", result)
	wrong(Log, Log, "slope a", "slope 1/a", own)
	return bugs
}
