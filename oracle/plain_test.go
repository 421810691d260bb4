package oracle_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/nabla/nabla/oracle"
)

// plainNet is a dense network on one flat vector, written as a user might, so
// that the black box is tested on code that shares nothing with it.
type plainNet[F float32 | float64] struct {
	sizes      []int
	kinds      []string // one activation for each layer
	x, y       [][]float64
	l2, offset float64
}

func activate[F float32 | float64](kind string, z F) (a, slope F) {
	switch {
	case kind == "tanh":
		a = F(math.Tanh(float64(z)))
		return a, 1 - a*a
	case kind == "sigmoid":
		a = 1 / (1 + F(math.Exp(float64(-z))))
		return a, a * (1 - a)
	case kind == "relu" && z <= 0:
		return 0, 0
	}
	return z, 1
}

func (n plainNet[F]) forward(p, x []float64) (values, slopes [][]F) {
	a := make([]F, len(x))
	for i, v := range x {
		a[i] = F(v)
	}
	values = append(make([][]F, 0, len(n.sizes)), a)
	slopes = make([][]F, 0, len(n.sizes))
	for l, kind := range n.kinds {
		out := n.sizes[l+1]
		z := make([]F, 2*out)
		for _, v := range a {
			for u, w := range p[:out] {
				z[u] += v * F(w)
			}
			p = p[out:]
		}
		for u, b := range p[:out] {
			z[u], z[out+u] = activate(kind, z[u]+F(b))
		}
		p, a = p[out:], z[:out]
		values, slopes = append(values, a), append(slopes, z[out:])
	}
	return values, slopes
}

func (n plainNet[F]) loss(p []float64) float64 {
	var sum F
	for row, x := range n.x {
		values, _ := n.forward(p, x)
		for k, a := range values[len(n.kinds)] {
			sum += (a - F(n.y[row][k])) * (a - F(n.y[row][k]))
		}
	}
	loss := float64(sum / F(2*len(n.x)))
	for l := 0; l < len(n.kinds) && n.l2 > 0; l++ {
		for _, w := range n.split(p)[2*l] {
			loss += n.l2 * w * w / 2
		}
	}
	return loss + n.offset
}

func (n plainNet[F]) gradient(p []float64) []float64 {
	grad := make([]float64, len(p))
	params, grads := n.split(p), n.split(grad)
	for row, x := range n.x {
		values, slopes := n.forward(p, x)
		delta := make([]F, len(n.y[row]))
		for k, a := range values[len(n.kinds)] {
			delta[k] = (a - F(n.y[row][k])) / F(len(n.x))
		}
		for l := len(n.kinds) - 1; l >= 0; l-- {
			below := make([]F, n.sizes[l])
			for u := range delta {
				d := delta[u] * slopes[l][u]
				grads[2*l+1][u] += float64(d)
				for i, a := range values[l] {
					w := params[2*l][i*len(delta)+u]
					grads[2*l][i*len(delta)+u] += float64(a*d) + n.l2*w/float64(len(n.x))
					below[i] += F(w) * d
				}
			}
			delta = below
		}
	}
	return grad
}

func (n plainNet[F]) tensors() (tensors []oracle.Tensor) {
	for l := range n.kinds {
		tensors = append(tensors,
			oracle.Tensor{Name: fmt.Sprint("W", l+1), Shape: n.sizes[l : l+2]},
			oracle.Tensor{Name: fmt.Sprint("b", l+1), Shape: n.sizes[l+1 : l+2]})
	}
	return tensors
}

// split returns views of W1, b1, W2, b2 and so on.
func (n plainNet[F]) split(p []float64) (parts [][]float64) {
	for l := range n.kinds {
		weights, biases := n.sizes[l]*n.sizes[l+1], n.sizes[l+1]
		parts, p = append(parts, p[:weights], p[weights:weights+biases]), p[weights+biases:]
	}
	return parts
}

func gaussians(r *rand.Rand, n int, deviation float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = deviation * r.NormFloat64()
	}
	return values
}

// newPlainNet returns a network with one activation throughout, and its parameters.
func newPlainNet(r *rand.Rand, kind string, rows int, sizes ...int) (n plainNet[float64], p []float64) {
	n.sizes = sizes
	for l := range len(sizes) - 1 {
		n.kinds = append(n.kinds, kind)
		p = append(p, gaussians(r, sizes[l]*sizes[l+1], 1/math.Sqrt(float64(sizes[l])))...)
		p = append(p, gaussians(r, sizes[l+1], 0.3)...)
	}
	for range rows {
		n.x, n.y = append(n.x, gaussians(r, sizes[0], 1)), append(n.y, gaussians(r, sizes[len(sizes)-1], 1))
	}
	return n, p
}

var plainRegimes = []string{"tame", "saturated", "deep", "kinked", "near-minimum", "offset"}

func drawPlainNet(r *rand.Rand, regime string) (plainNet[float64], []float64) {
	kind, layers, width := []string{"tanh", "sigmoid"}[r.IntN(2)], 2+r.IntN(2), 5
	switch regime {
	case "deep":
		kind, layers, width = "sigmoid", 8+r.IntN(4), 4
	case "kinked":
		kind, layers, width = "relu", 3+r.IntN(2), 2
	}
	sizes := make([]int, layers+1)
	for l := range sizes {
		sizes[l] = 2 + r.IntN(width)
	}
	n, p := newPlainNet(r, kind, 1+r.IntN(4), sizes...)
	if regime != "deep" {
		n.kinds[layers-1] = "identity"
	}
	for i, part := range n.split(p) {
		for j := range part {
			if regime == "saturated" && i%2 == 0 {
				part[j] *= 8
			} else if regime == "kinked" && i%2 == 1 {
				part[j] = 0
			}
		}
	}
	switch regime {
	case "near-minimum":
		for row, x := range n.x {
			values, _ := n.forward(p, x)
			for k, a := range values[layers] {
				n.y[row][k] = a + 1e-6*r.NormFloat64()
			}
		}
	case "offset":
		n.offset = 1e6
	case "tame":
		n.l2 = 0.01 * float64(r.IntN(2))
	}
	return n, p
}

// soakRounds multiplies a test's number of cases by NABLA_SOAK.
func soakRounds(usual int) int {
	factor, _ := strconv.Atoi(os.Getenv("NABLA_SOAK"))
	return usual * max(factor, 1)
}
