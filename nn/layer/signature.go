package layer

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/nabla/nabla/nn"
)

// Signature lists a layer's arrays, in order.
type Signature struct {
	Inputs, Given, Outputs []Slot
	// Fit, if set, refuses settings and sizes that do not go together, and
	// writes the sizes that follow from the others.
	Fit func(Sizes) error
}

// Slot describes one array.
type Slot struct {
	Name string
	// Axes names the size of each axis, as in "N C H W". A "*" stands for as
	// many axes d1, d2, … as the size [Rank] says.
	Axes string
	// FanIn names, for a weight, the sizes that its layer sums over.
	FanIn string
	// IndexOf names a size if the entries are whole numbers below that size.
	IndexOf string
	// Unlike names an earlier array of indices, with one entry for each row of
	// this one. No row may contain its own entry.
	Unlike string
	// Ones is set for a mask of 0s and 1s, to the share of 1s that is typical.
	Ones float64
}

// Loss is the output of a layer that ends a network.
var Loss = Slot{Name: "loss"}

// Sizes gives each named size its value.
type Sizes map[string]int

// Rank is the name of the size that counts the axes behind a "*".
const Rank = "rank"

// maxEntries bounds an array: these layers are for checking, not for training.
const maxEntries = 1 << 24

func starAxis(i int) string { return "d" + strconv.Itoa(i+1) }

// Axes yields the size's name for each of axes such as "N *".
func (s Sizes) Axes(axes string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for axis := range strings.FieldsSeq(axes) {
			if axis != "*" {
				if !yield(axis) {
					return
				}
				continue
			}
			for i := range s[Rank] {
				if !yield(starAxis(i)) {
					return
				}
			}
		}
	}
}

// Shape returns the shape that axes such as "N C H W" stand for.
func (s Sizes) Shape(axes string) []int {
	shape := make([]int, 0, 4)
	for axis := range s.Axes(axes) {
		shape = append(shape, s[axis])
	}
	return shape
}

// learn takes from shape those sizes that are not yet known.
func (s Sizes) learn(axes string, shape []int) {
	set := func(name string, n int) {
		if _, known := s[name]; !known {
			s[name] = n
		}
	}
	take := func(name string) {
		if len(shape) > 0 {
			set(name, shape[0])
			shape = shape[1:]
		}
	}
	rank := max(0, len(shape)-strings.Count(axes, " "))
	for axis := range strings.FieldsSeq(axes) {
		if axis != "*" {
			take(axis)
			continue
		}
		set(Rank, rank)
		for i := range rank {
			take(starAxis(i))
		}
	}
}

// Complete adds to sizes those that follow from them, or says why the layer
// cannot have them.
func (sig Signature) Complete(sizes Sizes) error {
	if sig.Fit != nil {
		if err := sig.Fit(sizes); err != nil {
			return err
		}
	}
	for _, slots := range [][]Slot{sig.Inputs, sig.Given, sig.Outputs} {
		for _, slot := range slots {
			if shape := sizes.Shape(slot.Axes); !allowed(shape) {
				return fmt.Errorf("%s (%s) would have shape %v; it needs every axis, and from 1 to %d entries",
					slot.Name, slot.Axes, slices.Clone(shape), maxEntries)
			}
			if slot.Unlike != "" && sizes[slot.IndexOf] < 2 {
				return fmt.Errorf("%s must differ from %s, so %s must be at least 2", slot.Name, slot.Unlike, slot.IndexOf)
			}
		}
	}
	return nil
}

func allowed(shape []int) bool {
	entries := 1
	for _, n := range shape {
		if n < 1 || n > maxEntries/entries {
			return false
		}
		entries *= n
	}
	return true
}

// Measure returns the sizes of c, or says how its Inputs and Given do not fit.
func (sig Signature) Measure(c nn.Case) (Sizes, error) {
	if len(c.Inputs) != len(sig.Inputs) || len(c.Given) != len(sig.Given) {
		return nil, fmt.Errorf("got %d inputs and %d given arrays; it takes the inputs %v and is given %v",
			len(c.Inputs), len(c.Given), names(sig.Inputs), names(sig.Given))
	}
	slots, arrays := append(slices.Clip(sig.Inputs), sig.Given...), append(slices.Clip(c.Inputs), c.Given...)
	sizes := Sizes{}
	for i, slot := range slots {
		sizes.learn(slot.Axes, arrays[i].Shape)
	}
	if err := sig.Complete(sizes); err != nil {
		return nil, err
	}
	for i, slot := range slots {
		a := arrays[i]
		if shape := sizes.Shape(slot.Axes); !hasShape(a, shape) {
			return nil, fmt.Errorf("%s is %s; it needs shape (%s) = %v", slot.Name, describe(a), slot.Axes, slices.Clone(shape))
		}
		a.Name = slot.Name
		if err := slot.checkEntries(a, sizes); err != nil {
			return nil, err
		}
		if slot.Unlike != "" {
			other := arrays[slices.Index(names(slots), slot.Unlike)]
			for j, v := range a.Data {
				if v == other.Data[j/last(a)] {
					return nil, fmt.Errorf("%s is %v; it must differ from %s", a.Entry(j), v, slot.Unlike)
				}
			}
		}
	}
	return sizes, nil
}

func (slot Slot) checkEntries(a array, sizes Sizes) error {
	limit := 2
	if slot.IndexOf != "" {
		limit = sizes[slot.IndexOf]
	} else if slot.Ones == 0 {
		return nil
	}
	for i, v := range a.Data {
		if v != math.Trunc(v) || v < 0 || v >= float64(limit) {
			return fmt.Errorf("%s is %v; it must be a whole number from 0 to %d", a.Entry(i), v, limit-1)
		}
	}
	return nil
}

func names(slots []Slot) []string {
	list := make([]string, len(slots))
	for i, slot := range slots {
		list[i] = slot.Name
	}
	return list
}

func hasShape(a array, shape []int) bool {
	return slices.Equal(a.Shape, shape) && len(a.Data) == nn.Size(shape)
}

func describe(a array) string { return fmt.Sprintf("%d numbers in shape %v", len(a.Data), a.Shape) }
