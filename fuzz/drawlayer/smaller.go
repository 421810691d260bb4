package drawlayer

import (
	"maps"
	"reflect"
	"slices"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/nn/layer"
)

// smaller turns down knobs and crops the arrays to match. Every cut makes some
// knob simpler and none less so, so cutting comes to an end.
func (s *shapes) smaller(c nn.Case) (cases []nn.Case) {
	now, ok := s.choiceOf(c)
	if !ok {
		return nil
	}
	for _, cut := range s.cuts(now) {
		p, err := s.plan(cut)
		if err != nil {
			continue
		}
		// What shows the fault may be at either end of an axis.
		for _, fromEnd := range []bool{false, true} {
			if small, ok := p.crop(c, fromEnd); ok && (len(cases) == 0 || !reflect.DeepEqual(small, cases[len(cases)-1])) {
				cases = append(cases, small)
			}
		}
	}
	return cases
}

// choiceOf reads the knobs off a case.
func (s *shapes) choiceOf(c nn.Case) (now choice, ok bool) {
	op, ok := c.Op.(layer.Layer)
	if !ok || recode(op, &now) != nil {
		return nil, false
	}
	sizes, err := op.Signature().Measure(c)
	for name, n := range sizes {
		now[name] = float64(n)
	}
	return now, err == nil
}

// cuts lists simpler choices, the boldest first.
func (s *shapes) cuts(now choice) (cuts []choice) {
	// Capping all sizes at once is fast, and keeps equal sizes equal.
	for _, most := range []float64{1, 2, 3} {
		capped := maps.Clone(now)
		for _, k := range s.knobs {
			if n, used := now[k.name].(float64); used && k.isSize && n > most && slices.Contains(k.values, any(most)) {
				capped[k.name] = most
			}
		}
		if !maps.Equal(capped, now) {
			cuts = append(cuts, capped)
		}
	}
	for _, k := range s.knobs {
		for i, v := range k.values {
			simpler := i < slices.Index(k.values, now[k.name])
			if n, used := now[k.name].(float64); used && k.isSize {
				simpler = v.(float64) < n
			}
			if simpler {
				cut := maps.Clone(now)
				for _, name := range s.tiedTo(k.name) {
					cut[name] = v
				}
				cuts = append(cuts, cut)
			}
		}
	}
	return slices.DeleteFunc(cuts, func(cut choice) bool {
		tied := maps.Clone(cut)
		s.tie(tied)
		return slices.ContainsFunc(s.knobs, func(k knob) bool { return cut[k.name] != nil && cut[k.name] != tied[k.name] })
	})
}

// tiedTo returns name and the names that must equal it.
func (s *shapes) tiedTo(name string) []string {
	names := []string{name}
	for _, group := range s.groups {
		if slices.Contains(group, name) {
			names = append(names, group...)
		}
	}
	return names
}

// crop fits the arrays of c to the plan, and reports whether that is a valid new case.
func (p plan) crop(c nn.Case, fromEnd bool) (small nn.Case, ok bool) {
	sig, ok := p.op.Signature(), true
	changed := p.op != c.Op
	cropAll := func(slots []layer.Slot, arrays []nn.Array, prefix string) (cropped []nn.Array) {
		for _, slot := range slots {
			a := named(arrays, prefix+slot.Name)
			if len(a.Data) == 0 {
				ok = false
				return nil
			}
			shape := p.sizes.Shape(slot.Axes)
			changed = changed || !slices.Equal(shape, a.Shape)
			a = crop(a, shape, fromEnd)
			if slot.IndexOf != "" {
				for i, index := range a.Data {
					a.Data[i] = float64(int(index) % p.sizes[slot.IndexOf])
				}
			}
			cropped = append(cropped, a)
		}
		return cropped
	}
	small = nn.Case{
		Op: p.op, Inputs: cropAll(sig.Inputs, c.Inputs, ""), Given: cropAll(sig.Given, c.Given, ""),
		Upstream: cropAll(sig.Outputs, c.Upstream, "d"),
	}
	_, err := small.Forward()
	return small, ok && changed && err == nil
}

// crop takes the start or the end of each axis. An axis that has to grow, as an
// output's does when a stride shrinks, repeats.
func crop(a nn.Array, shape []int, fromEnd bool) nn.Array {
	out := nn.Zeros(a.Name, shape...)
	for i := range out.Data {
		source := i % len(a.Data)
		if len(shape) == len(a.Shape) {
			source = 0
			for axis, j := range out.Index(i) {
				if fromEnd {
					j += max(0, a.Shape[axis]-shape[axis])
				}
				source = source*a.Shape[axis] + j%a.Shape[axis]
			}
		}
		out.Data[i] = a.Data[source]
	}
	return out
}
