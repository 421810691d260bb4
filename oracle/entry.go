package oracle

import "math"

// lengthScale guesses the distance over which a function of v changes. Only a
// tiny variable is taken to have a scale of its own below 1.
func lengthScale(v float64) float64 {
	if v = math.Abs(v); v > 1e-290 && v < 1e-3 {
		return v
	}
	return max(v, 1)
}

// axis is the line along which only entry j changes.
func (p probe) axis(j int) line {
	x := p.x[j]
	return line{
		at: func(step float64) float64 {
			copy(p.point, p.x)
			p.point[j] += step
			return p.nearby()
		},
		value:  p.value,
		noise:  p.noise,
		reach:  2 * max(math.Abs(x), 1),
		floor:  16 * epsilon64 * lengthScale(x),
		limits: p.precision.limits(),
	}
}

// derivative estimates the slope of the axis through a variable of value x.
// Two small steps settle most entries; otherwise they say where to start.
func (l line) derivative(x float64) slope {
	g := goal{relative: l.aim}
	pilot := l.descend(2*math.Cbrt(l.epsilon)*lengthScale(x), 2, g, unknownSlope)
	if g.met(pilot) {
		return pilot
	}
	pilot.kink = false
	top := l.stepFor(l.aim * max(math.Abs(pilot.value)-pilot.bound, 0))
	if pilot.bound > 64*(l.noise+epsilon64*math.Abs(l.value))/pilot.step {
		top = max(top, 4*pilot.step) // the function bends sharply; extrapolation needs a run-up
	}
	return l.descend(min(4*top, l.reach), maxRungs, g, pilot)
}

// rounding is how far the slope moves when x is rounded, which right code does
// to its intermediates all the time.
func (s slope) rounding(x, epsilon float64) float64 {
	return 4 * epsilon * s.curvature * lengthScale(x)
}

// finding is the outcome of examining one entry.
type finding struct {
	sample
	kink  bool
	stray bool // wrong for its own size, whatever the size of its tensor
	doubt bool // only steps too large to trust disagree with it
}

// examine compares got with the derivative by entry j. Before it holds anything
// against an entry, it measures the noise again, where that entry was probed.
func (p probe) examine(j int, got, slack, horizon float64) finding {
	l, x := p.axis(j), p.x[j]
	var s slope
	compare := func() sample {
		bound := s.bound + s.rounding(x, l.epsilon) + slack
		return sample{j, got, s.value, min(bound, math.MaxFloat64)}
	}
	s = l.derivative(x)
	if s.kink || compare().off(l.tolerance) {
		offset := s.step
		local := measureNoise(func(t float64) float64 { return l.at(offset + t*towardsZero(lengthScale(x))) }, len(noiseNodes))
		if noise := noiseMargin * local.deviation; noise > 1.5*l.noise && !(s.kink && noise > 1e3*l.noise) {
			l.noise = noise
			s = l.derivative(x)
		}
	}
	f := finding{sample: compare(), kink: s.kink}
	if f.kink {
		return f
	}
	lenient := f.sample
	lenient.bound = 4*f.bound + 64*l.epsilon*p.magnitude/max(math.Abs(x), 1) + l.underflow
	f.stray = lenient.off(l.resolution)

	// Beside much larger terms, an entry shows only at steps as large as they are.
	if f.bound > l.resolution*math.Abs(got) && f.excess() == 0 && horizon > 16*l.reach {
		s = l.descend(horizon, 8, goal{relative: l.aim}, s)
		far := compare()
		if resolved := s.step > l.reach && far.bound < 0.1*math.Abs(far.want); resolved && far.off(l.resolution) {
			f.doubt = true
		} else if resolved && far.excess() == 0 {
			f.sample = far
		}
	}
	return f
}
