package layer

import (
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// These functions follow NumPy's rules, so that a variant crashes, or quietly
// broadcasts, exactly where a student's code would. None alters an argument.

func zeros(shape ...int) array { return nn.Zeros("", shape...) }
func zerosLike(a array) array  { return zeros(a.Shape...) }
func scalar(v float64) array   { return nn.Scalar("", v) }

// last returns the length of the last axis.
func last(a array) int { return a.Shape[len(a.Shape)-1] }

func reshape(a array, shape ...int) array {
	if nn.Size(shape) != len(a.Data) {
		crash("cannot reshape %v into %v", a.Shape, shape)
	}
	return array{Shape: shape, Data: a.Data}
}

// asRows merges all axes but the last.
func asRows(a array) array { return reshape(a, len(a.Data)/last(a), last(a)) }

// row is a[i].
func row(a array, i int) array {
	size := len(a.Data) / a.Shape[0]
	return array{Shape: a.Shape[1:], Data: a.Data[i*size : (i+1)*size]}
}

// column is a[:, i].
func column(a array, i int) array {
	out := zeros(slices.Delete(slices.Clone(a.Shape), 1, 2)...)
	for n := range a.Shape[0] {
		copy(row(out, n).Data, row(row(a, n), i).Data)
	}
	return out
}

// stack undoes column: it joins arrays of one shape along a new second axis.
func stack(columns ...array) array {
	out := zeros(slices.Insert(slices.Clone(columns[0].Shape), 1, len(columns))...)
	for i, a := range columns {
		for n := range a.Shape[0] {
			copy(row(row(out, n), i).Data, row(a, n).Data)
		}
	}
	return out
}

func apply(a array, f func(float64) float64) array {
	out := zerosLike(a)
	for i, v := range a.Data {
		out.Data[i] = f(v)
	}
	return out
}

func scale(a array, k float64) array { return apply(a, func(v float64) float64 { return k * v }) }
func onesLike(a array) array         { return apply(a, func(float64) float64 { return 1 }) }

// sources gives, for each entry of an array of shape to, the entry of an array
// of shape from that is broadcast to it.
func sources(from, to []int) []int {
	index := make([]int, nn.Size(to))
	filled, stride := 1, 1
	for back := 1; back <= len(to); back++ {
		n, step := to[len(to)-back], 0
		if back <= len(from) && from[len(from)-back] > 1 {
			step, stride = stride, stride*n
		}
		for i := filled; i < filled*n; i++ {
			index[i] = index[i-filled] + step
		}
		filled *= n
	}
	return index
}

// zip applies f to each pair of entries, broadcasting the shapes.
func zip(a, b array, f func(x, y float64) float64) array {
	if !slices.Equal(a.Shape, b.Shape) {
		shape := slices.Repeat([]int{1}, max(len(a.Shape), len(b.Shape)))
		copy(shape[len(shape)-len(a.Shape):], a.Shape)
		for i, n := range b.Shape {
			if own := &shape[len(shape)-len(b.Shape)+i]; *own == 1 {
				*own = n
			} else if n != 1 && n != *own {
				crash("cannot broadcast shapes %v and %v together", a.Shape, b.Shape)
			}
		}
		a, b = broadcast(a, shape), broadcast(b, shape)
	}
	out := zerosLike(a)
	for i := range out.Data {
		out.Data[i] = f(a.Data[i], b.Data[i])
	}
	return out
}

func broadcast(a array, shape []int) array {
	if len(a.Data) == nn.Size(shape) {
		return reshape(a, shape...)
	}
	out := zeros(shape...)
	for i, source := range sources(a.Shape, shape) {
		out.Data[i] = a.Data[source]
	}
	return out
}

func add(a, b array) array { return zip(a, b, func(x, y float64) float64 { return x + y }) }
func sub(a, b array) array { return zip(a, b, func(x, y float64) float64 { return x - y }) }
func mul(a, b array) array { return zip(a, b, func(x, y float64) float64 { return x * y }) }
func div(a, b array) array { return zip(a, b, func(x, y float64) float64 { return x / y }) }

// addTo is total += term, which may not change the shape of total.
func addTo(total, term array) array {
	sum := add(total, term)
	if !slices.Equal(sum.Shape, total.Shape) {
		crash("cannot add shape %v into shape %v", term.Shape, total.Shape)
	}
	return sum
}

// newest is total = term.
func newest(_, term array) array { return term }

// reduce folds a with f along the axes that shape lacks or has as 1.
func reduce(a array, shape []int, start float64, f func(x, y float64) float64) array {
	out := array{Shape: shape, Data: slices.Repeat([]float64{start}, nn.Size(shape))}
	for i, target := range sources(shape, a.Shape) {
		out.Data[target] = f(out.Data[target], a.Data[i])
	}
	return out
}

// sumTo sums a down to the given shape; with none, to a scalar.
func sumTo(a array, shape ...int) array {
	return reduce(a, shape, 0, func(x, y float64) float64 { return x + y })
}

// without returns the shape of a with one axis, counted from the end, set to 1.
func without(a array, back int) []int {
	shape := slices.Clone(a.Shape)
	shape[len(shape)-back] = 1
	return shape
}

// transpose swaps the last two axes.
func transpose(a array) array {
	r := len(a.Shape)
	rows, cols := a.Shape[r-2], a.Shape[r-1]
	out := zeros(append(slices.Clone(a.Shape[:r-2]), cols, rows)...)
	for base := 0; base < len(a.Data); base += rows * cols {
		for i := range rows {
			for j := range cols {
				out.Data[base+j*rows+i] = a.Data[base+i*cols+j]
			}
		}
	}
	return out
}

// dot multiplies matrices, or stacks of them that share their leading axes.
func dot(a, b array) array {
	r := len(a.Shape)
	rows, inner, cols := a.Shape[r-2], last(a), last(b)
	if b.Shape[r-2] != inner {
		crash("cannot multiply matrices of shapes %v and %v", a.Shape, b.Shape)
	}
	out := zeros(append(slices.Clone(a.Shape[:r-1]), cols)...)
	for i := range len(a.Data) / inner {
		right, sums := b.Data[i/rows*inner*cols:], out.Data[i*cols:(i+1)*cols]
		for k, v := range a.Data[i*inner : (i+1)*inner] {
			for j := range sums {
				sums[j] += v * right[k*cols+j]
			}
		}
	}
	return out
}

// oneHot gives labels a last axis that is 1 at the label and 0 elsewhere.
func oneHot(labels array, classes int) array {
	out := zeros(append(slices.Clone(labels.Shape), classes)...)
	for i, label := range labels.Data {
		out.Data[i*classes+int(label)] = 1
	}
	return out
}

// nearestZero returns the smallest magnitude in a.
func nearestZero(a array) float64 { return slices.Min(apply(a, math.Abs).Data) }
