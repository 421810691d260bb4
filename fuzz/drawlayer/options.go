package drawlayer

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nabla/nabla/nn/layer"
)

// knob is a setting or a size with the values that it may take, the simplest
// first. Values have the types that JSON decodes to.
type knob struct {
	name   string
	values []any
	isSize bool
}

const (
	equalKey  = "equal"
	widthsKey = "widths"
	maxSize   = 1024
)

// The ways in which the sizes of a case relate.
const (
	distinct = "distinct" // a mixed-up axis cannot go unnoticed
	equal    = "equal"    // a mixed-up axis runs instead of crashing, and so can be named
	free     = "free"     // sizes of 1 too
)

// readOptions returns the kind's knobs as the options leave them, "widths"
// first, and the groups of them that must be equal.
func readOptions(kind layer.Kind, options Options) (knobs []knob, groups [][]string, err error) {
	widths := []any{distinct, distinct, equal, free}
	knobs = []knob{{name: widthsKey, values: widths}}
	for _, s := range kind.Settings {
		k := knob{name: s.Name}
		if err := recode(s.Values, &k.values); err != nil {
			return nil, nil, err
		}
		knobs = append(knobs, k)
	}
	for _, s := range kind.Sizes {
		knobs = append(knobs, knob{s.Name, between(float64(s.Min), float64(s.Max)), true})
	}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if key == equalKey {
			if recode(options[key], &groups) != nil {
				return nil, nil, fmt.Errorf(`%s must be a list of lists of names, such as [["H", "W"]]`, key)
			}
			continue
		}
		k, err := find(knobs, key)
		if err != nil {
			return nil, nil, err
		}
		if err := k.limit(options[key]); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	for _, name := range slices.Concat(groups...) {
		if _, err := find(knobs, name); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", equalKey, err)
		}
	}
	for _, v := range knobs[0].values {
		if !slices.Contains(widths, v) {
			return nil, nil, fmt.Errorf("%s is %v; choose from %v", widthsKey, v, widths[1:])
		}
	}
	return knobs, groups, nil
}

func find(knobs []knob, name string) (*knob, error) {
	var known []string
	for i, k := range knobs {
		if k.name == name {
			return &knobs[i], nil
		}
		known = append(known, k.name)
	}
	return nil, fmt.Errorf("unknown key %q; choose from %v", name, append(known, equalKey))
}

func between(least, most float64) (values []any) {
	for n := least; n <= most; n++ {
		values = append(values, n)
	}
	return values
}

// limit replaces the knob's values by those that an option allows.
func (k *knob) limit(option any) error {
	var decoded any
	if err := recode(option, &decoded); err != nil {
		return err
	}
	switch v := decoded.(type) {
	case map[string]any:
		if err := k.limitToRange(v); err != nil {
			return err
		}
	case []any:
		k.values = v
	default:
		k.values = []any{v}
	}
	if len(k.values) == 0 {
		return fmt.Errorf("%v leaves no value to draw; list the values", decoded)
	}
	for _, v := range k.values {
		switch v.(type) {
		case float64, bool, string:
		default:
			return fmt.Errorf("%v is not a number, a string, true or false", v)
		}
		if n, ok := v.(float64); k.isSize && !(ok && n == math.Trunc(n) && n >= 0 && n <= maxSize) {
			return fmt.Errorf("%v is not a whole number of at most %d", v, maxSize)
		}
	}
	return nil
}

// limitToRange picks among a setting's usual values; a size may go beyond its own.
func (k *knob) limitToRange(option map[string]any) error {
	least, numeric := k.values[0].(float64)
	if !numeric {
		return fmt.Errorf("a range needs numbers; list the values, such as %v", k.values)
	}
	var bounds struct{ Min, Max *float64 }
	if err := recode(option, &bounds); err != nil {
		return fmt.Errorf("a range takes the numbers min and max: %w", err)
	}
	most := least
	for _, v := range k.values {
		least, most = min(least, v.(float64)), max(most, v.(float64))
	}
	if bounds.Min != nil {
		least, most = *bounds.Min, max(most, *bounds.Min)
	}
	if bounds.Max != nil {
		most = *bounds.Max
	}
	if k.isSize {
		k.values = between(min(max(least, -1), maxSize+1), min(most, maxSize+1)) // limit refuses what is out of range
		return nil
	}
	k.values = slices.DeleteFunc(k.values, func(v any) bool { return v.(float64) < least || v.(float64) > most })
	return nil
}
