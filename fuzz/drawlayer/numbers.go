package drawlayer

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/nn/layer"
)

// decimal draws a normal number, rounded to the given places and never zero.
func decimal(r *rand.Rand, spread float64, places int) float64 {
	unit, v := math.Pow10(places), spread*r.NormFloat64()
	return math.Copysign(max(1, math.Round(math.Abs(v)*unit)), v) / unit
}

// fill gives a plan its numbers. Two decimal places are easy to read, but they
// can land on a tie or a kink; then it draws again, in the end with more places.
func (p plan) fill(r *rand.Rand) (c nn.Case) {
	spread := oneOf(r.IntN, []float64{1, 1, 0.5, 2})
	sig := p.op.Signature()
	for try := range 40 {
		places := 2 + try/10
		drawAll := func(slots []layer.Slot) (arrays []nn.Array) {
			for _, slot := range slots {
				arrays = append(arrays, p.array(slot, arrays, r, spread, places))
			}
			return arrays
		}
		c = nn.Case{Op: p.op, Inputs: drawAll(sig.Inputs), Given: drawAll(sig.Given)}
		if op, kinked := p.op.(layer.Kinked); !kinked || op.Clearance(c) > 0.5/math.Pow10(places) {
			break
		}
	}
	for _, slot := range sig.Outputs {
		g := p.array(slot, nil, r, 1, 2)
		if g.Name = "d" + slot.Name; slot == layer.Loss {
			g.Data[0] = 1
		}
		c.Upstream = append(c.Upstream, g)
	}
	return c
}

func (p plan) array(slot layer.Slot, earlier []nn.Array, r *rand.Rand, spread float64, places int) nn.Array {
	a := nn.Zeros(slot.Name, p.sizes.Shape(slot.Axes)...)
	width := 1
	if len(a.Shape) > 0 {
		width = a.Shape[len(a.Shape)-1]
	}
	if slot.FanIn != "" { // keeps the layer's sums of order 1
		spread = 1
		for _, n := range p.sizes.Shape(slot.FanIn) {
			spread /= math.Sqrt(float64(n))
		}
	}
	for i := range a.Data {
		switch choices := p.sizes[slot.IndexOf]; {
		case slot.Unlike != "":
			other := int(named(earlier, slot.Unlike).Data[i/width])
			a.Data[i] = float64((other + 1 + r.IntN(choices-1)) % choices)
		case slot.IndexOf != "":
			a.Data[i] = float64(r.IntN(choices))
		case slot.Ones == 0:
			a.Data[i] = decimal(r, spread, places)
		case r.Float64() < slot.Ones:
			a.Data[i] = 1
		}
	}
	if slot.Ones != 0 { // a query must attend to something
		for row := range slices.Chunk(a.Data, width) {
			if slices.Max(row) == 0 {
				row[r.IntN(width)] = 1
			}
		}
	}
	return a
}

// named returns the array with that name, or one without data.
func named(arrays []nn.Array, name string) nn.Array {
	if i := slices.IndexFunc(arrays, func(a nn.Array) bool { return a.Name == name }); i >= 0 {
		return arrays[i]
	}
	return nn.Array{}
}
