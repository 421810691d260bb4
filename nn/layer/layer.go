// Package layer holds reference layers beyond the dense network: convolution,
// pooling, normalisation, recurrence, attention, losses and scalar autograd.
//
// Each is a plain struct of settings that implements [nn.Op]. Its backward pass
// stands beside its forward pass and is made of a few named steps; each of its
// variants replaces one of them. Samples are rows, weights are (in, out), and
// images are (N, C, H, W). [Kinds] lists them all.
package layer

import (
	"fmt"
	"strconv"

	"github.com/nabla/nabla/nn"
)

// Layer is an Op whose arrays have shapes made of named sizes. That is enough
// to check, draw and shrink its cases.
type Layer interface {
	nn.Op
	Signature() Signature
	// run is the forward pass on arrays that fit the signature.
	run(in, given []array, n notes) ([]array, pullback)
}

// Kinked is an Op that has no derivative at some points.
type Kinked interface {
	// Clearance returns how far a valid case is from the nearest kink or tie.
	Clearance(c nn.Case) float64
}

type array = nn.Array

// pullback is a backward pass: from a gradient for each output to one for each input.
type pullback func(g []array, bugs []nn.Bug) []array

func forward(l Layer, c nn.Case) (outs []array, err error) {
	defer catch(l, &err)
	sig := l.Signature()
	if _, err := sig.Measure(c); err != nil {
		return nil, err
	}
	outs, _ = l.run(c.Inputs, c.Given, notes{})
	for i := range outs {
		outs[i].Name = sig.Outputs[i].Name
	}
	return outs, nil
}

func backward(l Layer, c nn.Case, trace *nn.Trace, bugs []nn.Bug) (grads []array, err error) {
	defer catch(l, &err)
	if _, err := l.Signature().Measure(c); err != nil {
		return nil, err
	}
	outs, back := l.run(c.Inputs, c.Given, notes{trace: trace})
	grads = back(upstream(c, outs, bugs), bugs)
	for i := range grads {
		grads[i].Name = c.Inputs[i].Name
	}
	return grads, nil
}

// entrySteps is the step with which every backward pass begins.
type entrySteps struct {
	receive func(g float64) float64
}

// upstream returns a gradient for each output, zero where c has none.
func upstream(c nn.Case, outs []array, bugs []nn.Bug) []array {
	if len(c.Upstream) < 1 || len(c.Upstream) > len(outs) {
		crash("got %d upstream gradients for %d outputs", len(c.Upstream), len(outs))
	}
	s := entrySteps{receive: func(g float64) float64 { return g }}
	nn.Apply(&s, bugs...)
	g := make([]array, len(outs))
	for i, out := range outs {
		g[i] = zerosLike(out)
		if i < len(c.Upstream) {
			if !hasShape(c.Upstream[i], out.Shape) {
				crash("upstream gradient %d is %s; it needs its output's shape, %v", i+1, describe(c.Upstream[i]), out.Shape)
			}
			g[i] = apply(c.Upstream[i], s.receive)
		}
	}
	return g
}

func signFlipped() nn.Bug {
	return flippedSign.as("−∂L/∂x", "∂L/∂x", func(s *entrySteps) {
		receive := s.receive
		s.receive = func(g float64) float64 { return -receive(g) }
	})
}

// entryBugs suit any layer that is not a loss, whose upstream gradient is 1.
func entryBugs() []nn.Bug {
	const right = "local derivative × g"
	return []nn.Bug{
		upstreamMisapplied.as("local derivative alone", right, func(s *entrySteps) {
			s.receive = func(float64) float64 { return 1 }
		}),
		upstreamMisapplied.as("local derivative × g × g", right, func(s *entrySteps) {
			s.receive = func(g float64) float64 { return g * g }
		}),
		signFlipped(),
	}
}

// crashed carries an error from deep in a formula to Forward or Backward, so
// that the formulas can be written as they would be in NumPy.
type crashed struct{ error }

func crash(format string, args ...any) { panic(crashed{fmt.Errorf(format, args...)}) }

// catch turns a crash into *err, and puts the op's name before any error.
func catch(op nn.Op, err *error) {
	switch r := recover().(type) {
	case nil:
	case crashed:
		*err = r.error
	default:
		panic(r)
	}
	if *err != nil {
		*err = fmt.Errorf("%v: %w", op, *err)
	}
}

// notes writes intermediates to a trace, under a prefix such as "t2." when one
// layer runs inside another.
type notes struct {
	trace  *nn.Trace
	prefix string
}

// note records a under name and returns it.
func (n notes) note(name string, a array) array {
	if n.trace != nil {
		n.trace.Note(array{Name: n.prefix + name, Shape: a.Shape, Data: a.Data})
	}
	return a
}

func (n notes) inside(part string, number int) notes {
	if n.trace != nil {
		n.prefix += part + strconv.Itoa(number) + "."
	}
	return n
}
