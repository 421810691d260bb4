package nn

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// factor is a matrix, or its transpose, in a product.
type factor struct {
	data             []float64
	rows, cols       int
	rowStep, colStep int
	trans            blas.Transpose
}

func plain(a Array) factor {
	return factor{a.Data, a.Shape[0], a.Shape[1], a.Shape[1], 1, blas.NoTrans}
}

func transposed(a Array) factor {
	return factor{a.Data, a.Shape[1], a.Shape[0], 1, a.Shape[1], blas.Trans}
}

// stride is the length of a row as stored.
func (f factor) stride() int { return max(f.rowStep, f.colStep) }

// Below this width a BLAS call for each row costs more than the row's arithmetic.
const narrow = 8

// product returns the matrix product a·b.
func (w *workspace) product(a, b factor) Array {
	if a.cols != b.rows {
		panic(shapeError{[]int{a.rows, a.cols}, []int{b.rows, b.cols}, "multiplied"})
	}
	c := w.matrix(a.rows, b.cols)
	switch {
	case b.cols >= narrow:
		blas64.Implementation().Dgemm(a.trans, b.trans, a.rows, b.cols, a.cols, 1, a.data, a.stride(), b.data, b.stride(), 0, c.Data, b.cols)
	case a.cols > a.rows:
		productByDots(c.Data, a, b)
	default:
		productByColumns(c.Data, a, b)
	}
	return c
}

// productByDots loops innermost over the shared axis.
func productByDots(c []float64, a, b factor) {
	for i := range a.rows {
		for j := range b.cols {
			sum := 0.0
			for k, p, q := 0, i*a.rowStep, j*b.colStep; k < a.cols; k, p, q = k+1, p+a.colStep, q+b.rowStep {
				sum += a.data[p] * b.data[q]
			}
			c[i*b.cols+j] = sum
		}
	}
}

// productByColumns loops innermost down a column of the result.
func productByColumns(c []float64, a, b factor) {
	clear(c)
	for j := range b.cols {
		for k := range a.cols {
			weight := b.data[k*b.rowStep+j*b.colStep]
			for p, q := k*a.colStep, j; q < len(c); p, q = p+a.rowStep, q+b.cols {
				c[q] += a.data[p] * weight
			}
		}
	}
}
