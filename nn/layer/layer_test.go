package layer_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nabla/nabla/fuzz/drawlayer"
	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/nn/layer"
)

func drawn(t testing.TB, kind layer.Kind, n int) (cases []nn.Case) {
	t.Helper()
	family, err := drawlayer.Family(kind.Name, nil)
	if err != nil {
		t.Fatal(err)
	}
	for seed := range n {
		cases = append(cases, family.Draw.Example(seed))
	}
	return cases
}

func forEachCase(t *testing.T, test func(t *testing.T, kind layer.Kind, c nn.Case)) {
	for _, kind := range layer.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			for _, c := range drawn(t, kind, 8) {
				test(t, kind, c)
			}
		})
	}
}

func variant(t *testing.T, op nn.Op, wrong string) nn.Bug {
	t.Helper()
	i := slices.IndexFunc(op.Variants(), func(b nn.Bug) bool { return b.Wrong == wrong })
	if i < 0 {
		t.Fatalf("%v has no variant %q", op, wrong)
	}
	return op.Variants()[i]
}

func TestVariantsAreDescribed(t *testing.T) {
	forEachCase(t, func(t *testing.T, kind layer.Kind, c nn.Case) {
		bugs, seen := c.Op.Variants(), map[string]bool{}
		if len(bugs) != len(kind.Variants()) {
			t.Errorf("%v has other variants than its kind", c.Op)
		}
		for _, b := range bugs {
			if slices.Contains([]string{b.Name, b.Summary, b.Wrong, b.Right, b.HiddenBy}, "") || b.Wrong == b.Right || seen[b.String()] {
				t.Fatalf("%v is incomplete or listed twice", b)
			}
			seen[b.String()] = true
		}
	})
}

func TestSettingsSurviveJSON(t *testing.T) {
	forEachCase(t, func(t *testing.T, _ layer.Kind, c nn.Case) {
		text, _ := json.Marshal(c.Op)
		back := reflect.New(reflect.TypeOf(c.Op))
		if err := json.Unmarshal(text, back.Interface()); err != nil || !reflect.DeepEqual(back.Elem().Interface(), c.Op) {
			t.Errorf("%#v came back from %s as %#v: %v", c.Op, text, back.Elem(), err)
		}
	})
}

// Any three bugs together may give an error, but no panic and no change to the case.
func TestBugsCombine(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	forEachCase(t, func(t *testing.T, _ layer.Kind, c nn.Case) {
		before, bugs := c.Clone(), c.Op.Variants()
		for _, bug := range bugs {
			set := []nn.Bug{bug, bugs[r.IntN(len(bugs))], bugs[r.IntN(len(bugs))]}
			if grads, err := c.Backward(set...); err == nil && len(grads) != len(c.Inputs) || !reflect.DeepEqual(c, before) {
				t.Fatalf("%v lost a gradient or altered the case", set)
			}
		}
	})
}

// A bug's trace is compared with the right one note by note, unless the bug
// changes how often a loop runs.
func TestTracesLineUp(t *testing.T) {
	otherLoops := map[string]bool{"early-return": true, "node-visited-twice": true}
	names := func(trace nn.Trace) (names []string) {
		for _, a := range trace {
			names = append(names, a.Name)
		}
		return names
	}
	forEachCase(t, func(t *testing.T, _ layer.Kind, c nn.Case) {
		var right nn.Trace
		grads, err := c.Op.Backward(c, &right)
		if err != nil {
			t.Fatal(err)
		}
		if sorted := slices.Sorted(slices.Values(names(right))); len(slices.Compact(sorted)) != len(right) {
			t.Fatalf("a name is used twice in %v", names(right))
		}
		for _, g := range grads {
			if !slices.ContainsFunc(right, func(a nn.Array) bool { return slices.Equal(a.Data, g.Data) }) {
				t.Errorf("the gradient of %s is not in the trace", g.Name)
			}
		}
		for _, bug := range c.Op.Variants() {
			var wrong nn.Trace
			if _, err := c.Op.Backward(c, &wrong, bug); err == nil && !otherLoops[bug.Name] && !slices.Equal(names(wrong), names(right)) {
				t.Fatalf("%v notes %v, not %v", bug, names(wrong), names(right))
			}
		}
	})
}

func TestMalformedCasesAreErrors(t *testing.T) {
	spoilers := []func(a *nn.Array){
		func(a *nn.Array) { a.Data = a.Data[1:] },
		func(a *nn.Array) { a.Shape = append(a.Shape, 2) },
		func(a *nn.Array) { a.Shape = append(a.Shape, -1, -1) },
		func(a *nn.Array) { a.Shape = append(a.Shape, 1<<32, 1<<32) },
		func(a *nn.Array) { a.Shape, a.Data = append(a.Shape, 0), nil },
		func(a *nn.Array) { *a = nn.Array{} },
	}
	forEachCase(t, func(t *testing.T, _ layer.Kind, c nn.Case) {
		for _, part := range []func(c *nn.Case) *[]nn.Array{
			func(c *nn.Case) *[]nn.Array { return &c.Inputs },
			func(c *nn.Case) *[]nn.Array { return &c.Given },
			func(c *nn.Case) *[]nn.Array { return &c.Upstream },
		} {
			for i := range *part(&c) {
				for k, spoil := range spoilers {
					bad := c.Clone()
					spoil(&(*part(&bad))[i])
					if _, err := bad.Backward(); err == nil {
						t.Fatalf("%v accepts %s after spoiler %d", c.Op, (*part(&c))[i].Name, k)
					}
				}
			}
			bad := c.Clone()
			*part(&bad) = nil
			if _, err := bad.Backward(); err == nil && len(*part(&c)) > 0 {
				t.Fatalf("%v accepts a case without %s", c.Op, (*part(&c))[0].Name)
			}
		}
	})
}

func TestErrorsNameTheCause(t *testing.T) {
	z := func(shape ...int) nn.Array { return nn.Zeros("", shape...) }
	image := []nn.Array{z(1, 1, 4, 4), z(1, 1, 3, 3), z(1)}
	for want, c := range map[string]nn.Case{
		"b is 3 numbers in shape [3]; it needs shape (M) = [2]": {Op: layer.Affine{}, Inputs: []nn.Array{z(1, 4), z(4, 2), z(3)}},
		"each must be at least 1":                               {Op: layer.Conv{}, Inputs: image},
		"pad must be 0 or more":                                 {Op: layer.Conv{Stride: 1, Pad: 1 << 62}, Inputs: image},
		"do not end at the edge":                                {Op: layer.Conv{Stride: 2, Exact: true}, Inputs: image},
		"does not fit":                                          {Op: layer.Pool{Height: 5, Width: 1, Stride: 1}, Inputs: image[:1]},
		"must divide":                                           {Op: layer.Norm{Kind: layer.GroupNorm, Eps: 1}, Inputs: []nn.Array{image[0], z(1), z(1)}},
		"keep is 0":                                             {Op: layer.Dropout{}, Inputs: image[:1], Given: image[:1]},
		"y[0] is 2; it must be a whole number from 0 to 1": {
			Op: layer.SoftmaxLoss{}, Inputs: []nn.Array{z(1, 2)}, Given: []nn.Array{{Shape: []int{1}, Data: []float64{2}}}},
		"must differ from outside": {Op: layer.WordLoss{Negative: true}, Inputs: []nn.Array{z(1), z(2, 1)}, Given: []nn.Array{z(), z(1)}},
		"every query needs a key": {
			Op: layer.Attention{Mask: layer.SharedMask}, Inputs: []nn.Array{z(1, 1), z(1, 1), z(1, 1)}, Given: []nn.Array{z(1, 1)}},
		"needs 1 earlier nodes": {Op: layer.Expression{Nodes: []layer.Node{{Op: layer.Log, Args: []int{0}}}}},
		"within its domain": {
			Op: layer.Expression{Nodes: []layer.Node{{Op: layer.Input}, {Op: layer.Log, Args: []int{0}}}}, Inputs: []nn.Array{z()}},
	} {
		if _, err := c.Forward(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestVariantsFailAsNumPyDoes(t *testing.T) {
	z := func(shape ...int) nn.Array { return nn.Zeros("", shape...) }
	conv := nn.Case{Op: layer.Conv{Stride: 1}, Inputs: []nn.Array{z(2, 1, 3, 3), z(1, 1, 3, 3), z(1)}, Upstream: []nn.Array{z(2, 1, 1, 1)}}
	grads, err := conv.Backward(variant(t, conv.Op, "dx = padded[pad : −pad, pad : −pad]"))
	if err != nil || !slices.Equal(grads[0].Shape, []int{2, 1, 0, 0}) {
		t.Errorf("without padding the crop gives %v, %v; want an empty dx", grads, err)
	}
	affine := nn.Case{Op: layer.Affine{}, Inputs: []nn.Array{z(1, 2), z(2, 3), z(3)}, Upstream: []nn.Array{z(1, 3)}}
	if _, err := affine.Backward(variant(t, affine.Op, "dx = g·w")); err == nil {
		t.Error("multiplied a 1×3 matrix by a 2×3 one")
	}
}

func TestExpression(t *testing.T) {
	e := layer.Expression{Nodes: []layer.Node{
		{Op: layer.Input}, {Op: layer.Input}, {Op: layer.Times, Args: []int{0, 1}},
		{Op: layer.Number, Value: -2}, {Op: layer.Minus, Args: []int{3, 2}}, {Op: layer.Times, Args: []int{4, 2}},
	}}
	if got, want := e.String(), "t1 = a * b; ((-2) - t1) * t1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	c := nn.Case{Op: e, Inputs: []nn.Array{nn.Scalar("a", 2), nn.Scalar("b", 3)}, Upstream: []nn.Array{nn.Scalar("", 1)}}
	// t1 = 6 gets −8 from the product and then −6 through the difference; a gets 3 times that.
	for wrong, want := range map[string]float64{
		"":                           -42,
		"grad = … in every operator": -18,
		"grad = … in mul":            -18, // subtraction is built from it
		"grad = … in mul alone":      -42,
		"a rule runs once for each path, right operand first": -24 - 42,
	} {
		var bugs []nn.Bug
		if wrong != "" {
			bugs = append(bugs, variant(t, e, wrong))
		}
		if grads, err := c.Backward(bugs...); err != nil || grads[0].Data[0] != want {
			t.Errorf("%q: got %v, %v; want da = %v", wrong, grads, err, want)
		}
	}
	forked := layer.Expression{Nodes: []layer.Node{
		{Op: layer.Input}, {Op: layer.Exp, Args: []int{0}}, {Op: layer.Tanh, Args: []int{0}}, {Op: layer.Plus, Args: []int{1, 2}},
	}}
	if !e.Ordered(c) || forked.Ordered(nn.Case{Inputs: c.Inputs[:1]}) {
		t.Errorf("%v is ordered and %v is not", e, forked)
	}
}

func BenchmarkBackward(b *testing.B) {
	for _, kind := range layer.Kinds() {
		cases := drawn(b, kind, 20)
		b.Run(kind.Name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				if _, err := cases[i%len(cases)].Backward(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
