package drawlayer

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/nn/layer"
)

// shapes is the space of a layer that has a signature.
type shapes struct {
	kind   layer.Kind
	knobs  []knob
	groups [][]string
	// spare is a valid plan, for a draw that has no luck.
	spare plan
}

// choice gives knobs their values.
type choice map[string]any

// plan is a case without its numbers.
type plan struct {
	op    layer.Layer
	sizes layer.Sizes
}

// maxEntries bounds a case, whose every input may be differenced many times.
const maxEntries = 1 << 16

func newShapes(kind layer.Kind, options Options) (*shapes, error) {
	knobs, groups, err := readOptions(kind, options)
	if err != nil {
		return nil, err
	}
	s := &shapes{kind: kind, knobs: knobs, groups: groups}
	pick := rand.New(rand.NewPCG(1, 1)).IntN
	if s.spare, err = s.drawPlan(pick); err != nil {
		return nil, fmt.Errorf("no case meets them: %w", err)
	}
	// A listed value that is never drawn would silently go untested.
	for i, k := range knobs {
		if _, isRange := options[k.name].(map[string]any); options[k.name] == nil || k.isSize || isRange {
			continue
		}
		for _, v := range k.values {
			pinned := *s
			pinned.knobs = slices.Clone(knobs)
			pinned.knobs[i].values = []any{v}
			if _, err := pinned.drawPlan(pick); err != nil {
				return nil, fmt.Errorf("no case has %s = %v: %w", k.name, v, err)
			}
		}
	}
	return s, nil
}

func (s *shapes) draw(pick picker, numbers *rand.Rand) nn.Case {
	p, err := s.drawPlan(pick)
	if err != nil {
		p = s.spare
	}
	return p.fill(numbers)
}

// drawPlan tries many sizes for each draw of the settings, so that settings
// which few sizes suit are not rare.
func (s *shapes) drawPlan(pick picker) (p plan, err error) {
	const tries = 30
	for range tries {
		c := choice{}
		for _, k := range s.knobs {
			if !k.isSize || k.name == layer.Rank {
				c[k.name] = oneOf(pick, k.values)
			}
		}
		s.tie(c)
		var op layer.Layer
		if op, err = s.op(c); err != nil {
			continue
		}
		for try := range tries {
			if try == tries/2 {
				c[widthsKey] = free
			}
			s.drawSizes(c, op.Signature(), pick)
			s.tie(c)
			if p, err = s.plan(c); err == nil {
				return p, nil
			}
		}
	}
	return p, err
}

// tie gives each group the value of its first member that has one.
func (s *shapes) tie(c choice) {
	for _, group := range s.groups {
		if first := slices.IndexFunc(group, func(name string) bool { return c[name] != nil }); first >= 0 {
			for _, name := range group {
				c[name] = c[group[first]]
			}
		}
	}
}

// drawSizes chooses the sizes that the signature uses.
func (s *shapes) drawSizes(c choice, sig layer.Signature, pick picker) {
	var used []string
	for _, slot := range slices.Concat(sig.Inputs, sig.Given) {
		used = slices.AppendSeq(used, s.sizes(c).Axes(slot.Axes))
	}
	left := slices.DeleteFunc(slices.Clone(s.knobs), func(k knob) bool { return !k.isSize || !slices.Contains(used, k.name) })
	common := float64(2 + pick(3))
	var taken []float64
	cost := map[any]func(n float64) float64{
		free:  func(float64) float64 { return 0 },
		equal: func(n float64) float64 { return math.Abs(n - common) },
		distinct: func(n float64) float64 {
			related := func(m float64) bool { return math.Mod(max(m, n), min(m, n)) == 0 }
			switch {
			case n == 1:
				return 3
			case slices.Contains(taken, n):
				return 2
			case n == 2 || slices.ContainsFunc(taken, related):
				return 1
			}
			return 0
		},
	}[c[widthsKey]]
	for len(left) > 0 {
		i, least := pick(len(left)), math.Inf(1)
		var best []float64
		for _, v := range left[i].values {
			if n := v.(float64); cost(n) < least {
				best, least = []float64{n}, cost(n)
			} else if cost(n) == least {
				best = append(best, n)
			}
		}
		n := oneOf(pick, best)
		c[left[i].name] = n
		taken, left = append(taken, n), slices.Delete(left, i, i+1)
	}
}

func (s *shapes) sizes(c choice) layer.Sizes {
	sizes := layer.Sizes{}
	for _, k := range s.knobs {
		if n, ok := c[k.name].(float64); ok && k.isSize {
			sizes[k.name] = int(n)
		}
	}
	return sizes
}

// op returns the kind's Op with the chosen settings.
func (s *shapes) op(c choice) (layer.Layer, error) {
	settings := choice{}
	for _, setting := range s.kind.Settings {
		settings[setting.Name] = c[setting.Name]
	}
	op := reflect.New(reflect.TypeOf(s.kind.Op))
	op.Elem().Set(reflect.ValueOf(s.kind.Op))
	err := recode(settings, op.Interface())
	return op.Elem().Interface().(layer.Layer), err
}

// plan checks a choice against both the layer and the options.
func (s *shapes) plan(c choice) (plan, error) {
	op, err := s.op(c)
	if err != nil {
		return plan{}, err
	}
	p, sig := plan{op, s.sizes(c)}, op.Signature()
	if err := sig.Complete(p.sizes); err != nil {
		return plan{}, err
	}
	c = maps.Clone(c)
	for _, k := range s.knobs {
		if n, ok := p.sizes[k.name]; ok { // the layer may have derived it
			c[k.name] = float64(n)
		}
		if v, ok := c[k.name]; ok && k.name != widthsKey && !slices.Contains(k.values, v) {
			return plan{}, fmt.Errorf("%s would be %v, which is not among %v", k.name, v, k.values)
		}
	}
	entries := 0
	for _, slot := range slices.Concat(sig.Inputs, sig.Given, sig.Outputs) {
		size := 1
		for _, n := range p.sizes.Shape(slot.Axes) {
			size *= n
		}
		if entries += size; entries > maxEntries {
			return plan{}, fmt.Errorf("the case would hold more than %d numbers; use smaller sizes", maxEntries)
		}
	}
	return p, nil
}
