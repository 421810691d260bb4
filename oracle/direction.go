package oracle

import (
	"math"
	"slices"
)

// group is a set of entries that are probed together, along one direction.
type group struct {
	entries []int   // places in x
	aim     float64 // the bound at which its slope is settled
}

// bandBits is the width of a band of magnitudes, in binary digits.
const bandBits = 14

// bands groups the tensor's entries by the size of their gradient. Along one
// direction for all, the large entries would drown an error in the small.
func (t *tensorSurvey) bands() []group {
	var top uint64
	for _, g := range t.got {
		top = max(top, exponent(g))
	}
	// What is too small to show above the noise shares one band with the zeros.
	faint := exponent((t.noise + epsilon64*math.Abs(t.value)) / max(t.farthest, 1))
	bands := make([][]int, 2+(top-min(faint, top))/bandBits)
	main, last := make([]int, 0, len(t.got)), len(bands)-1
	for i, g := range t.got {
		switch e := exponent(g); {
		case e <= faint:
			bands[last] = append(bands[last], t.offset+i)
		case top-e < bandBits:
			main = append(main, t.offset+i)
		default:
			bands[(top-e)/bandBits] = append(bands[(top-e)/bandBits], t.offset+i)
		}
	}
	bands[0] = main
	groups := make([]group, len(bands))
	l := t.precision.limits()
	aim := 0.0
	for i, entries := range bands {
		size := math.Ldexp(math.Sqrt(float64(len(entries))), int(top)-1023-i*bandBits) / 4 // roughly the band's norm
		switch {
		case i == last:
			aim /= 100
		case i == 0:
			aim = l.aim * t.normOf(entries)
		case size > 0:
			aim = min(aim, l.resolution/10*size)
		}
		groups[i] = group{entries, aim}
	}
	return slices.DeleteFunc(groups, func(g group) bool { return len(g.entries) == 0 })
}

func exponent(v float64) uint64 { return math.Float64bits(v) << 1 >> 53 }

func (v *survey) normOf(entries []int) float64 {
	var n norm
	for _, j := range entries {
		n.add(v.grad[j])
	}
	return n.value()
}

// drawWeights fills weights with fixed pseudo-random numbers of either sign and
// of size 1 to 2. None is small, so no entry's error is hidden; they are not
// equal, so two errors do not cancel.
func drawWeights(weights []float64) {
	for i := range weights {
		z := uint64(i+1) * goldenRatio
		z = (z ^ z>>32) * goldenRatio
		z = (z ^ z>>32) * goldenRatio
		weights[i] = math.Float64frombits(z&(1<<63) | 1023<<52 | z<<1>>12)
	}
}

// retries is how many further directions must confirm that a small miss is small.
const retries = 2

// clearance is the outcome of probing a group.
type clearance struct {
	ok                bool
	norm, miss, bound float64
}

// clear tries to show that the gradient is right on all of a group. The miss
// along a random direction estimates the norm of the group's error.
func (v *survey) clear(p probe, g group) clearance {
	if len(g.entries) == 1 {
		return clearance{} // as cheap to examine, which says more
	}
	c := clearance{norm: v.normOf(g.entries)}
	for try := range retries + 1 {
		l, claim := v.direction(p, g, v.weights[try:])
		s := l.descend(l.stepFor(g.aim), maxRungs, goal{absolute: g.aim}, unknownSlope)
		miss := math.Abs(s.value - claim)
		bound := s.bound + 2*v.settings.Slack*math.Sqrt(float64(len(g.entries)))
		// Past this bound something other than noise is in the way, and halving will isolate it.
		resolved := s.bound <= max(g.aim, l.resolution/10*c.norm) || !s.kink && s.bound <= 1e5*l.noise/l.reach
		if !resolved || !(miss <= bound+l.tolerance*c.norm) {
			return clearance{}
		}
		c.miss, c.bound = max(c.miss, miss), max(c.bound, bound)
		if try == 0 && miss <= bound {
			break
		}
	}
	c.ok = true
	return c
}

// direction returns the line that moves g's entries in proportion to weights,
// and the slope that the gradient claims for it.
func (v *survey) direction(p probe, g group, weights []float64) (l line, claim float64) {
	weights = weights[:len(g.entries)]
	var rounding norm // of the moved entries, as it shows in the function
	var largest float64
	for k, j := range g.entries {
		claim += weights[k] * v.grad[j]
		rounding.add(v.grad[j] * v.x[j])
		if x := math.Abs(v.x[j]); x > largest {
			largest = x
		}
	}
	return line{
		at: func(step float64) float64 {
			point := p.point
			copy(point, p.x)
			for k, j := range g.entries {
				point[j] += step * weights[k]
			}
			return p.nearby()
		},
		value:  v.value,
		noise:  v.noise + epsilon64*(rounding.value()+math.Abs(v.value)),
		reach:  max(largest, 1),
		floor:  16 * epsilon64 * lengthScale(largest),
		limits: v.precision.limits(),
	}, claim
}
