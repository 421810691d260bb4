package drawlayer_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/nabla/nabla/fuzz/drawlayer"
	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/nn/layer"
)

func decoded(t *testing.T, text string) (options drawlayer.Options) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &options); err != nil {
		t.Fatal(err)
	}
	return options
}

func TestOptionsHoldForDrawsAndCuts(t *testing.T) {
	for _, test := range []struct {
		kind, options string
		holds         func(c nn.Case) bool
	}{
		{"conv", `{"pad": {"min": 1}, "exact": true, "N": 2, "equal": [["H", "W"], ["HH", "WW"]]}`, func(c nn.Case) bool {
			op, x, w := c.Op.(layer.Conv), c.Inputs[0].Shape, c.Inputs[1].Shape
			return op.Pad >= 1 && (x[2]+2*op.Pad-w[2])%op.Stride == 0 && x[0] == 2 && x[2] == x[3] && w[2] == w[3]
		}},
		{"max_pool", `{"stride": [2, 3], "equal": [["stride", "pool_height", "pool_width"]]}`, func(c nn.Case) bool {
			op := c.Op.(layer.Pool)
			return op.Stride > 1 && op.Height == op.Stride && op.Width == op.Stride
		}},
		{"batchnorm", `{"eps": 1e-6, "D": {"min": 8, "max": 9}}`, func(c nn.Case) bool {
			return c.Op.(layer.Norm).Eps == 1e-6 && c.Inputs[0].Shape[1] >= 8
		}},
		{"attention", `{"rank": 2, "mask": "causal", "Tk": [2, 3]}`, func(c nn.Case) bool {
			q := c.Inputs[0].Shape
			return len(q) == 4 && (q[2] == 2 || q[2] == 3)
		}},
		{"classifier", `{"hidden": 1, "norm": "", "keep": 1}`, func(c nn.Case) bool { return len(c.Inputs) == 4 && len(c.Given) == 2 }},
		{"expression", `{"operators": ["sub", "tanh"], "number_left": [], "ordered": true}`, func(c nn.Case) bool {
			e := c.Op.(layer.Expression)
			return e.Ordered(c) && !slices.ContainsFunc(e.Nodes, func(n layer.Node) bool {
				return n.Args != nil && (n.Op != layer.Minus && n.Op != layer.Tanh || e.Nodes[n.Args[0]].Op == layer.Number)
			})
		}},
		{"expression", `{"operators": ["log"]}`, func(c nn.Case) bool { _, err := c.Forward(); return err == nil }},
	} {
		family, cuts := mustFamily(t, test.kind, decoded(t, test.options)), 0
		for seed := range 8 {
			c := family.Draw.Example(seed)
			smaller := family.Smaller(c)
			cuts += len(smaller)
			for _, c := range append(smaller, c) {
				if !test.holds(c) {
					t.Fatalf("%s does not hold for %v on %v", test.options, c.Op, c.Inputs)
				}
			}
		}
		if cuts == 0 {
			t.Errorf("%s leaves nothing to cut", test.options)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, test := range []struct{ kind, options, want string }{
		{"conv", `{"padding": 1}`, `unknown key "padding"; choose from [widths stride pad exact`},
		{"conv", `{"stride": [1, 0]}`, "no case has stride = 0"},
		{"conv", `{"stride": 1.5}`, "stride"},
		{"conv", `{"stride": null}`, "not a number"},
		{"conv", `{"pad": {"min": 7}}`, "leaves no value"},
		{"conv", `{"pad": {"least": 1}}`, "min and max"},
		{"conv", `{"exact": {"min": 1}}`, "a range needs numbers"},
		{"conv", `{"N": "two"}`, "whole number"},
		{"conv", `{"N": {"max": 1e18}}`, "at most 1024"},
		{"conv", `{"N": 0}`, "no case meets them"},
		{"conv", `{"H": 1000, "W": 1000}`, "smaller sizes"},
		{"conv", `{"H": 2, "HH": 3, "pad": 0}`, "does not fit"},
		{"conv", `{"equal": ["H", "W"]}`, "list of lists"},
		{"conv", `{"equal": [["H", "Z"]]}`, `unknown key "Z"`},
		{"conv", `{"equal": [["exact", "N"]]}`, "no case meets them"},
		{"conv", `{"widths": "square"}`, "choose from [distinct equal free]"},
		{"attention", `{"mask": "upper"}`, "unknown mask"},
		{"negative_sampling", `{"V": 1}`, "V must be at least 2"},
		{"expression", `{"operators": ["sin"]}`, `"sin" is not one of`},
		{"expression", `{"operators": []}`, "need an entry"},
		{"expression", `{"depth": 3}`, "the keys are"},
	} {
		if _, err := drawlayer.Family(test.kind, decoded(t, test.options)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s %s: got %v, want %q", test.kind, test.options, err, test.want)
		}
	}
}

func TestWidths(t *testing.T) {
	for widths, different := range map[string]int{"distinct": 4, "equal": 1} {
		family := mustFamily(t, "rnn", drawlayer.Options{"widths": widths})
		for seed := range 10 {
			c := family.Draw.Example(seed)
			sizes := slices.Sorted(slices.Values(slices.Concat(c.Inputs[0].Shape, c.Inputs[1].Shape)))
			if sizes[0] < 2 || len(slices.Compact(sizes)) != different {
				t.Errorf("%s widths gave the sizes %v", widths, sizes)
			}
		}
	}
}

func TestDrawsKeepOffKinks(t *testing.T) {
	for _, name := range []string{"relu", "max_pool", "hinge_loss", "classifier", "expression"} {
		family := mustFamily(t, name, nil)
		for seed := range 40 {
			if c := family.Draw.Example(seed); c.Op.(layer.Kinked).Clearance(c) < 1e-4 {
				t.Errorf("%s, seed %d, is at a kink", name, seed)
			}
		}
	}
}

func FuzzOptions(f *testing.F) {
	f.Add(uint8(5), `{"pad": {"min": 1}, "equal": [["H", "W"]]}`)
	f.Add(uint8(20), `{"rank": [0, 2], "mask": "shared"}`)
	f.Add(uint8(27), `{"hidden": 0, "keep": 0.1}`)
	f.Add(uint8(28), `{"operators": ["pow"], "exponents": [0, 1.5]}`)
	kinds := layer.Kinds()
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		var options drawlayer.Options
		if json.Unmarshal([]byte(text), &options) != nil {
			return
		}
		if family, err := drawlayer.Family(kinds[int(kind)%len(kinds)].Name, options); err == nil {
			c := family.Draw.Example(0)
			for _, c := range append(family.Smaller(c), c) {
				if _, err := c.Backward(); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}
