package layer

import (
	"fmt"
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// Masking says which keys a query may attend to.
type Masking string

// The maskings. In a given mask, 1 means "attend", and each row needs a 1.
const (
	NoMask        Masking = "none"
	CausalMask    Masking = "causal"     // query i sees keys 0 … i, of as many keys as queries
	SharedMask    Masking = "shared"     // a given mask (Tq, Tk)
	PerSampleMask Masking = "per_sample" // a given mask with the leading axes of Q
)

// Attention is out = softmax(Q·Kᵀ / √D)·V. Q, K and V may share any leading
// axes, such as a batch and heads.
type Attention struct {
	Mask Masking `json:"mask"`
}

func (a Attention) String() string { return fmt.Sprintf("attention, mask %s", a.Mask) }

// Signature implements [Layer].
func (a Attention) Signature() Signature {
	sig := Signature{
		Inputs:  []Slot{{Name: "Q", Axes: "* Tq D"}, {Name: "K", Axes: "* Tk D"}, {Name: "V", Axes: "* Tk Dv"}},
		Outputs: []Slot{{Name: "out", Axes: "* Tq Dv"}},
	}
	switch a.Mask {
	case NoMask:
	case CausalMask:
		sig.Fit = func(s Sizes) error { s["Tk"] = s["Tq"]; return nil }
	case SharedMask:
		sig.Given = []Slot{{Name: "mask", Axes: "Tq Tk", Ones: 0.6}}
	case PerSampleMask:
		sig.Given = []Slot{{Name: "mask", Axes: "* Tq Tk", Ones: 0.6}}
	default:
		sig.Fit = func(Sizes) error {
			return fmt.Errorf("unknown mask %q; choose from %v", a.Mask, []Masking{NoMask, CausalMask, SharedMask, PerSampleMask})
		}
	}
	return sig
}

// masked returns the scores with −∞ where a query may not look.
func (a Attention) masked(scores array, given []array) array {
	mask := scalar(1)
	if a.Mask == CausalMask {
		keys := last(scores)
		mask = zeros(keys, keys)
		for i := range mask.Data {
			mask.Data[i] = isPositive(float64(i/keys - i%keys + 1))
		}
	} else if len(given) > 0 {
		if mask = given[0]; nearestZero(sumTo(mask, alongRows(mask)...)) == 0 {
			crash("a row of the mask is all 0; every query needs a key to attend to")
		}
	}
	return add(scores, apply(mask, math.Log))
}

type attentionSteps struct {
	// weights picks the softmax that the backward pass works with.
	weights        func(masked, unmasked array) array
	forV, forK     func(a array) array // the transposes of A and of dS
	scaleQ, scaleK func(k float64) float64
}

func (a Attention) run(in, given []array, n notes) ([]array, pullback) {
	q, k, v := in[0], in[1], in[2]
	if !allowed([]int{len(q.Data) / last(q), k.Shape[len(k.Shape)-2]}) {
		crash("there would be more than %d scores; use shorter sequences", maxEntries)
	}
	factor := 1 / math.Sqrt(float64(last(q)))
	scores := n.note("scores", scale(n.note("QK", dot(q, transpose(k))), factor))
	weights, _ := softmax(a.masked(scores, given), alongRows, n)

	return []array{n.note("out", dot(weights, v))}, func(up []array, bugs []nn.Bug) []array {
		same := func(k float64) float64 { return k }
		s := attentionSteps{func(masked, _ array) array { return masked }, transpose, transpose, same, same}
		nn.Apply(&s, bugs...)
		unmasked, _ := softmax(scores, alongRows, notes{})
		g, p := up[0], guarded(s.weights(weights, unmasked), bugs)
		dv := n.note("dV", dot(s.forV(p), g))
		ds := n.note("dscores", softmaxBack(n.note("dprobs", dot(g, transpose(v))), p, bugs, n))
		dqk := n.note("dQK", scale(ds, s.scaleQ(factor)))
		return []array{n.note("dQ", dot(dqk, k)), n.note("dK", dot(s.forK(scale(ds, s.scaleK(factor))), q)), dv}
	}
}

// Forward implements [nn.Op].
func (a Attention) Forward(c nn.Case) ([]nn.Array, error) { return forward(a, c) }

// Backward implements [nn.Op].
func (a Attention) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(a, c, trace, bugs)
}

// Variants implements [nn.Op].
func (Attention) Variants() []nn.Bug {
	unscaled := mistake{"attention-scale-missing",
		"The scores were divided by √d, so the gradients of Q and K must be too.",
		"Keys of width 1."}
	untransposed := mistake{"attention-transpose",
		"The rows of the attention matrix belong to queries. To sum over the queries for each key, it must be transposed.",
		"As many keys as queries lets it run; one position, or nearly even attention, makes it look right."}
	asItIs := func(a array) array { return a }
	return slices.Concat([]nn.Bug{
		unscaled.as("dQ = dS·K, dK = dSᵀ·Q", "dQ = dS·K / √d, dK = dSᵀ·Q / √d", func(s *attentionSteps) { s.scaleQ, s.scaleK = one, one }),
		unscaled.as("dQ = dS·K", "dQ = dS·K / √d", func(s *attentionSteps) { s.scaleQ = one }),
		unscaled.as("dK = dSᵀ·Q", "dK = dSᵀ·Q / √d", func(s *attentionSteps) { s.scaleK = one }),
		untransposed.as("dK = dS·Q / √d", "dK = dSᵀ·Q / √d", func(s *attentionSteps) { s.forK = asItIs }),
		untransposed.as("dV = A·g", "dV = Aᵀ·g", func(s *attentionSteps) { s.forV = asItIs }),
		maskNotApplied.as("the backward pass uses A = softmax(S)", "it uses A = softmax(masked S)", func(s *attentionSteps) {
			s.weights = func(_, unmasked array) array { return unmasked }
		}),
	}, softmaxBugs(), entryBugs())
}
