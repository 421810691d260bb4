package fuzz_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nabla/nabla/fuzz"
	"github.com/nabla/nabla/fuzz/drawlayer"
	"github.com/nabla/nabla/nn"
)

// opRecorder stands in for a *testing.T, and keeps the failure.
type opRecorder struct {
	testing.TB
	failure string
}

func (*opRecorder) Helper()                             {}
func (*opRecorder) Name() string                        { return "TestLayer" }
func (*opRecorder) Logf(string, ...any)                 {}
func (r *opRecorder) Fatalf(format string, args ...any) { r.failure = fmt.Sprintf(format, args...) }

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

	t := &opRecorder{} // in a test, its *testing.T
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
		r := &opRecorder{}
		if fuzz.Op(r, test.spec, test.layer); !strings.Contains(r.failure, test.want) {
			t.Errorf("want %q in the failure:\n%s", test.want, r.failure)
		}
	}
}
