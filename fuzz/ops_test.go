package fuzz_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/nabla/nabla/fuzz"
	"github.com/nabla/nabla/fuzz/drawlayer"
	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/nn/layer"
)

func ExampleOp() {
	// This embedding assigns where it should add, so a repeated word loses a gradient.
	embedding := func(c nn.Case) (outputs, grads []nn.Array) {
		w, words, g := c.Inputs[0], c.Given[0], c.Upstream[0]
		dw, width := nn.Zeros("dW", w.Shape...), w.Shape[1]
		for i, word := range words.Data {
			for j := range width {
				dw.Data[int(word)*width+j] = g.Data[i*width+j]
			}
		}
		return nil, []nn.Array{dw}
	}

	t := &transcript{} // in a test, its *testing.T
	fuzz.Op(t, fuzz.OpSpec{Name: "embedding"}, embedding)

	for line := range strings.Lines(t.failure) {
		if strings.HasPrefix(line, "bug:") {
			fmt.Print(line)
		}
	}
	// Output: bug: duplicate-index-lost
}

// multiply is right, though it reuses a buffer and alters its arguments.
func multiply() fuzz.Layer {
	var buffer []float64
	return func(c nn.Case) (outputs, grads []nn.Array) {
		x, y, g := c.Inputs[0], c.Inputs[1], c.Upstream[0]
		buffer = buffer[:0]
		for i := range x.Data {
			buffer = append(buffer, x.Data[i]*y.Data[i])
			x.Data[i], y.Data[i] = g.Data[i]*y.Data[i], g.Data[i]*x.Data[i]
		}
		return []nn.Array{{Shape: x.Shape, Data: buffer}}, []nn.Array{x, y}
	}
}

func TestOpPassesRightCode(t *testing.T) {
	fuzz.Op(t, fuzz.OpSpec{Name: "multiply"}, multiply())
}

func TestOpSaysWhatIsWrong(t *testing.T) {
	spec := fuzz.OpSpec{Name: "multiply", Cases: 10}
	altered := func(alter func(outputs, grads []nn.Array) []nn.Array) fuzz.Layer {
		return func(c nn.Case) ([]nn.Array, []nn.Array) {
			outputs, grads := multiply()(c)
			return outputs, alter(outputs, grads)
		}
	}
	for _, test := range []struct {
		want  string
		spec  fuzz.OpSpec
		layer fuzz.Layer
	}{
		{`unknown op "convolution"; choose from [affine`, fuzz.OpSpec{Name: "convolution"}, multiply()},
		{`unknown key "padding"`, fuzz.OpSpec{Name: "conv", Options: drawlayer.Options{"padding": 1}}, multiply()},
		{"the Layer is nil", spec, nil},
		{"bug: wrong-local-derivative", spec, altered(func(_, g []nn.Array) []nn.Array { return []nn.Array{g[1], g[0]} })},
		{"forward pass", spec, altered(func(out, g []nn.Array) []nn.Array { out[0].Data[0]++; return g })},
		{"1 gradients, but multiplication has 1 and 2", spec, altered(func(_, g []nn.Array) []nn.Array { return g[:1] })},
		{"fail: ", spec, altered(func(_, g []nn.Array) []nn.Array { g[0].Data = nil; return g })},
		{"ops_test.go:", spec, altered(func(_, g []nn.Array) []nn.Array { return g[len(g)+1:] })},
	} {
		r := &transcript{}
		if fuzz.Op(r, test.spec, test.layer); !strings.Contains(r.failure, test.want) {
			t.Errorf("want %q in the failure:\n%s", test.want, r.failure)
		}
	}
}

// batchNorm32 computes in float32, with dx multiplied by a factor.
func batchNorm32(factor float32) fuzz.Layer {
	return func(c nn.Case) (outputs, grads []nn.Array) {
		x, gamma, dout := c.Inputs[0], c.Inputs[1], c.Upstream[0]
		out, dx, dGamma, dBeta := x.Clone(), x.Clone(), gamma.Clone(), gamma.Clone()
		n, width := float32(x.Shape[0]), x.Shape[1]
		for j := range width {
			var mean, variance, sum, dot float32
			for i := j; i < len(x.Data); i += width {
				mean += float32(x.Data[i]) / n
			}
			centred := func(i int) float32 { return float32(x.Data[i]) - mean }
			for i := j; i < len(x.Data); i += width {
				variance += float32(x.Data[i]) * float32(x.Data[i]) / n
			}
			variance -= mean * mean // which cancels, and makes the outputs noisy too
			std := float32(math.Sqrt(float64(variance) + c.Op.(layer.Norm).Eps))
			for i := j; i < len(x.Data); i += width {
				sum, dot = sum+float32(dout.Data[i]), dot+float32(dout.Data[i])*centred(i)/std
			}
			for i := j; i < len(x.Data); i += width {
				out.Data[i] = float64(centred(i)/std*float32(gamma.Data[j]) + float32(c.Inputs[2].Data[j]))
				dx.Data[i] = float64(factor * float32(gamma.Data[j]) / std * (float32(dout.Data[i]) - sum/n - centred(i)/std*dot/n))
			}
			dGamma.Data[j], dBeta.Data[j] = float64(dot), float64(sum)
		}
		return []nn.Array{out}, []nn.Array{dx, dGamma, dBeta}
	}
}

// On two rows, dx is what little ε leaves of terms that cancel.
func TestOpJudgesFloat32BatchNormByItsNoise(t *testing.T) {
	for factor, fails := range map[float32]bool{1: false, 1.001: true} {
		got := &transcript{}
		if fuzz.Op(got, fuzz.OpSpec{Name: "batchnorm"}, batchNorm32(factor)); (got.failure != "") != fails {
			t.Errorf("times %v: %s%s", factor, got.failure, got.log)
		}
	}
}
