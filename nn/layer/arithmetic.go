package layer

import "github.com/nabla/nabla/nn"

// pairSteps is the backward pass of a function of two arrays.
type pairSteps struct {
	// slopes returns ∂out/∂x and ∂out/∂y.
	slopes func(x, y array) (array, array)
}

func (s pairSteps) pullback(x, y array, n notes) pullback {
	return func(g []array, bugs []nn.Bug) []array {
		s := s
		nn.Apply(&s, bugs...)
		byX, byY := s.slopes(x, y)
		return []array{n.note("dx", mul(g[0], byX)), n.note("dy", mul(g[0], byY))}
	}
}

func sumSlopes(x, y array) (array, array)     { return onesLike(x), onesLike(y) }
func productSlopes(x, y array) (array, array) { return y, x }
func ownValues(x, y array) (array, array)     { return x, y }

// Add is out = x + y, for two arrays of one shape.
type Add struct{}

func (Add) String() string { return "addition" }

// Signature implements [Layer].
func (Add) Signature() Signature { return elementwise("x", "y") }

func (Add) run(in, _ []array, n notes) ([]array, pullback) {
	return []array{n.note("out", add(in[0], in[1]))}, pairSteps{sumSlopes}.pullback(in[0], in[1], n)
}

// Forward implements [nn.Op].
func (a Add) Forward(c nn.Case) ([]nn.Array, error) { return forward(a, c) }

// Backward implements [nn.Op].
func (a Add) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(a, c, trace, bugs)
}

// Variants implements [nn.Op].
func (Add) Variants() []nn.Bug {
	const right = "dx = g, dy = g"
	return append([]nn.Bug{
		wrongLocalDerivative.as("dx = g·y, dy = g·x", right, func(s *pairSteps) { s.slopes = productSlopes }),
		wrongLocalDerivative.as("dx = g·x, dy = g·y", right, func(s *pairSteps) { s.slopes = ownValues }),
	}, entryBugs()...)
}

// Multiply is out = x ⊙ y, for two arrays of one shape.
type Multiply struct{}

func (Multiply) String() string { return "multiplication" }

// Signature implements [Layer].
func (Multiply) Signature() Signature { return elementwise("x", "y") }

func (Multiply) run(in, _ []array, n notes) ([]array, pullback) {
	return []array{n.note("out", mul(in[0], in[1]))}, pairSteps{productSlopes}.pullback(in[0], in[1], n)
}

// Forward implements [nn.Op].
func (m Multiply) Forward(c nn.Case) ([]nn.Array, error) { return forward(m, c) }

// Backward implements [nn.Op].
func (m Multiply) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(m, c, trace, bugs)
}

// Variants implements [nn.Op].
func (Multiply) Variants() []nn.Bug {
	const right = "dx = g·y, dy = g·x"
	return append([]nn.Bug{
		wrongLocalDerivative.as("dx = g·x, dy = g·y", right, func(s *pairSteps) { s.slopes = ownValues }),
		wrongLocalDerivative.as("dx = g, dy = g", right, func(s *pairSteps) { s.slopes = sumSlopes }),
	}, entryBugs()...)
}
