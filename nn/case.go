package nn

import "slices"

// Op is a computation with a backward pass: a dense network, a convolution,
// an expression. Its value holds its settings, such as a stride, in fields
// that encoding/json can write and read back.
type Op interface {
	// Forward returns the outputs for c.
	Forward(c Case) ([]Array, error)
	// Backward returns a gradient for each of c.Inputs, under the same name.
	// With bugs it returns what code with those bugs would, or an error where
	// such code would crash. It notes its intermediates in trace.
	Backward(c Case, trace *Trace, bugs ...Bug) ([]Array, error)
	// Variants lists the bugs that Backward can be given, the more specific first.
	Variants() []Bug
	// String describes the computation in a few words.
	String() string
}

// Case is one set of numbers to put through an Op. The function that is
// differentiated is the sum of each output times its upstream gradient.
type Case struct {
	Op Op
	// Inputs are the arrays that get a gradient.
	Inputs []Array
	// Given are those that get none: samples, labels, masks.
	Given []Array
	// Upstream holds a gradient for each of the first outputs; for a loss it
	// is the scalar 1. Later outputs are only there to be compared.
	Upstream []Array
}

// Forward returns the outputs of the reference.
func (c Case) Forward() ([]Array, error) { return c.Op.Forward(c) }

// Backward returns the gradients of the reference, or of its variant with bugs.
func (c Case) Backward(bugs ...Bug) ([]Array, error) { return c.Op.Backward(c, nil, bugs...) }

// Clone returns a copy whose arrays share no memory with those of c.
func (c Case) Clone() Case {
	return Case{c.Op, cloneAll(c.Inputs), cloneAll(c.Given), cloneAll(c.Upstream)}
}

func cloneAll(arrays []Array) []Array {
	clones := slices.Clone(arrays)
	for i := range clones {
		clones[i] = clones[i].Clone()
	}
	return clones
}

// Trace collects the intermediate values of both passes, in the order in which
// they are made. Comparing a student's values with them finds the faulty line.
type Trace []Array

// Note adds a copy of each array. A nil trace takes no notes.
func (t *Trace) Note(arrays ...Array) {
	if t != nil {
		*t = append(*t, cloneAll(arrays)...)
	}
}
