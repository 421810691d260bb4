package nn

import "strconv"

// note records an intermediate of layer l in the trace, and returns it.
func (p *Pass) note(name string, l int, a Array) Array {
	if p.trace != nil {
		p.trace.Note(Array{name + strconv.Itoa(l+1), a.Shape, a.Data})
	}
	return a
}

// noteChainRule records what code that writes out the chain rule at the output
// passes through, and the reference does not.
func (p *Pass) noteChainRule() {
	if p.trace == nil {
		return
	}
	l, a, loss := p.last(), p.Prediction(), p.net.Op.Loss
	p.note("a−y", l, p.plus(a, -1, p.y))
	if loss.partner() == "" {
		return
	}
	e := p.like(a)
	loss.byActivation(e, a, p.y)
	p.note("∂L/∂a", l, p.scaled(e, p.rowWeight()))
	p.note("y/a", l, p.broadcast(p.y, a, func(y, a float64) float64 { return y / a }))
	if loss == BinaryCrossEntropy {
		p.note("(1−y)/(1−a)", l, p.broadcast(p.y, a, func(y, a float64) float64 { return (1 - y) / (1 - a) }))
		p.note("slope", l, slope(p, Sigmoid, p.Z[l], a))
	}
}

// noteTerms records the products that make up aᵀδ and δWᵀ, which code with
// loops forms one by one.
func (p *Pass) noteTerms(l int, delta Array) {
	const most = 4096 // nobody loops over a large layer
	a, w := p.A[l], p.net.weights(l)
	if p.trace == nil || p.rows()*len(w.Data) > most || delta.Shape[0] != p.rows() || delta.Shape[1] != w.Shape[1] {
		return
	}
	ofWeights, ofError := Zeros("", p.rows(), w.Shape[0], w.Shape[1]), Zeros("", p.rows(), w.Shape[0], w.Shape[1])
	for k := range ofWeights.Data {
		at := ofWeights.Index(k)
		d := delta.row(at[0])[at[2]]
		ofWeights.Data[k], ofError.Data[k] = d*a.row(at[0])[at[1]], d*w.row(at[1])[at[2]]
	}
	p.note("terms of aᵀδ", l, ofWeights)
	p.note("terms of δWᵀ", l, ofError)
}
