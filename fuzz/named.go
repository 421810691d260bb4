package fuzz

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nabla/nabla/nn"
)

// Named holds a model's own tensors by name. The helpers change them in place,
// and put them back before they return.
//
// A tensor is a *mat.Dense, a *mat.VecDense, a pointer to a float64 or float32,
// or slices and arrays of these or of plain floats, nested to any depth. A list
// of matrices, or of slices of unequal shape, counts as one tensor for each
// item. If the code replaces a tensor rather than writing into it, give a
// pointer to the field that holds it.
type Named map[string]any

// read returns a copy of the tensors, in the order of their names.
func (n Named) read() ([]nn.Array, error) {
	var arrays []nn.Array
	for _, name := range slices.Sorted(maps.Keys(n)) {
		some, _, err := readTensor(name, reflect.ValueOf(n[name]), 0)
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, some...)
	}
	return arrays, nil
}

// write stores data in the tensors, in the order in which read returns it.
func (n Named) write(data []float64) (err error) {
	for _, name := range slices.Sorted(maps.Keys(n)) {
		if data, err = writeTensor(reflect.ValueOf(n[name]), data); err != nil {
			return fmt.Errorf("%s %w", name, err)
		}
	}
	return nil
}

// unwrap follows pointers and interfaces down to a matrix or a plain value.
func unwrap(v reflect.Value) (reflect.Value, mat.Matrix) {
	for range maxNesting {
		if v.Kind() == reflect.Struct && v.CanAddr() && v.Addr().Type().Implements(reflect.TypeFor[mat.Matrix]()) {
			v = v.Addr()
		}
		pointer := v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface
		if !v.IsValid() || pointer && v.IsNil() {
			return reflect.Value{}, nil
		}
		if v.Kind() == reflect.Pointer || v.Kind() == reflect.Struct {
			if m, ok := v.Interface().(mat.Matrix); ok {
				return v, m
			}
		}
		if !pointer {
			break
		}
		v = v.Elem()
	}
	return v, nil
}

const maxNesting = 16

// readTensor also reports whether the result may be stacked with its like.
func readTensor(name string, v reflect.Value, depth int) (arrays []nn.Array, stacks bool, err error) {
	v, m := unwrap(v)
	switch {
	case m != nil:
		rows, columns := m.Dims()
		a := nn.Zeros(name, rows, columns)
		for i := range a.Data {
			a.Data[i] = m.At(i/columns, i%columns)
		}
		if _, ok := m.(*mat.VecDense); ok {
			a.Shape = []int{rows}
		}
		return []nn.Array{a}, false, nil
	case !v.IsValid():
		return nil, false, fmt.Errorf("%s is nil", name)
	case v.CanFloat():
		return []nn.Array{nn.Scalar(name, v.Float())}, true, nil
	case v.Kind() != reflect.Slice && v.Kind() != reflect.Array || depth > maxNesting:
		return nil, false, fmt.Errorf("%s is a %s; give floats, slices of them or gonum matrices", name, v.Type())
	case reflect.Zero(v.Type().Elem()).CanFloat():
		a := nn.Zeros(name, v.Len())
		for i := range a.Data {
			a.Data[i] = v.Index(i).Float()
		}
		return []nn.Array{a}, true, nil
	}
	stacks = v.Len() > 0
	for i := range v.Len() {
		item, plain, err := readTensor(fmt.Sprintf("%s[%d]", name, i), v.Index(i), depth+1)
		if err != nil {
			return nil, false, err
		}
		arrays = append(arrays, item...)
		stacks = stacks && plain && slices.Equal(item[0].Shape, arrays[0].Shape)
	}
	if stacks {
		arrays = []nn.Array{{Name: name, Shape: append([]int{v.Len()}, arrays[0].Shape...), Data: allNumbers(arrays)}}
	}
	return arrays, stacks, nil
}

var errReshaped = errors.New("changed its shape during the check")

// writeTensor returns the data that is left over.
func writeTensor(v reflect.Value, data []float64) (rest []float64, err error) {
	v, m := unwrap(v)
	switch {
	case m != nil:
		return writeMatrix(m, data)
	case !v.IsValid(), v.CanFloat() && len(data) == 0:
		return nil, errReshaped
	case v.CanFloat() && !v.CanSet():
		return nil, errors.New("is a copy, which cannot be changed in place; give a pointer to it")
	case v.CanFloat():
		v.SetFloat(data[0])
		return data[1:], nil
	case v.Type() == reflect.TypeOf(data) && v.Len() <= len(data):
		return data[reflect.Copy(v, reflect.ValueOf(data)):], nil
	}
	for i := 0; i < v.Len() && err == nil; i++ {
		data, err = writeTensor(v.Index(i), data)
	}
	return data, err
}

func writeMatrix(m mat.Matrix, data []float64) (rest []float64, err error) {
	rows, columns := m.Dims()
	if rows*columns > len(data) {
		return nil, errReshaped
	}
	switch m := m.(type) {
	case *mat.Dense:
		for i := range rows {
			m.SetRow(i, data[i*columns:][:columns])
		}
	case *mat.VecDense:
		for i := range rows {
			m.SetVec(i, data[i])
		}
	default:
		return nil, fmt.Errorf("is a %T, which cannot be changed in place; give a *mat.Dense or a *mat.VecDense", m)
	}
	return data[rows*columns:], nil
}

// cloneTensor returns a tensor of the same type and shape that shares no memory with v.
func cloneTensor(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	switch m := v.Interface().(type) {
	case *mat.VecDense:
		clone.Set(reflect.ValueOf(mat.VecDenseCopyOf(m)))
		return clone
	case mat.Matrix:
		if dense := reflect.ValueOf(mat.DenseCopyOf(m)); dense.Type().AssignableTo(v.Type()) {
			clone.Set(dense)
			return clone
		}
	case mat.Dense:
		return reflect.ValueOf(*mat.DenseCopyOf(&m))
	}
	switch v.Kind() {
	case reflect.Pointer:
		clone.Set(reflect.New(v.Type().Elem()))
		clone.Elem().Set(cloneTensor(v.Elem()))
	case reflect.Interface:
		clone.Set(cloneTensor(v.Elem()))
	case reflect.Slice:
		clone.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			clone.Index(i).Set(cloneTensor(v.Index(i)))
		}
	}
	return clone
}

func allNumbers(arrays []nn.Array) (numbers []float64) {
	for _, a := range arrays {
		numbers = append(numbers, a.Data...)
	}
	return numbers
}
