package layer

import (
	"fmt"
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// NormKind says which entries share a mean and a variance.
type NormKind string

// The kinds of normalisation.
const (
	BatchNorm        NormKind = "batchnorm"         // x is (N, D); each column
	LayerNorm        NormKind = "layernorm"         // x is (N, D); each row
	SpatialBatchNorm NormKind = "spatial_batchnorm" // x is (N, C, H, W); each channel
	GroupNorm        NormKind = "groupnorm"         // x is (N, C, H, W); each sample's group of channels
)

// Norm is out = γ·x̂ + β with x̂ = (x − μ) / √(v + ε), as in training. The
// variance v is the biased one; γ and β hold a number per column or channel.
type Norm struct {
	Kind   NormKind `json:"kind"`
	Eps    float64  `json:"eps"`
	Groups int      `json:"groups,omitempty"` // for GroupNorm
}

func (l Norm) String() string {
	if l.Kind == GroupNorm {
		return fmt.Sprintf("%s, groups %d, eps %g", l.Kind, l.Groups, l.Eps)
	}
	return fmt.Sprintf("%s, eps %g", l.Kind, l.Eps)
}

// Signature implements [Layer].
func (l Norm) Signature() Signature {
	x, unit := "N D", "D"
	if l.Kind == SpatialBatchNorm || l.Kind == GroupNorm {
		x, unit = "N C H W", "C"
	}
	return Signature{
		Inputs:  []Slot{{Name: "x", Axes: x}, {Name: "gamma", Axes: unit}, {Name: "beta", Axes: unit}},
		Outputs: []Slot{{Name: "out", Axes: x}},
		Fit:     l.fit,
	}
}

func (l Norm) fit(s Sizes) error {
	switch kinds := []NormKind{BatchNorm, LayerNorm, SpatialBatchNorm, GroupNorm}; {
	case !slices.Contains(kinds, l.Kind):
		return fmt.Errorf("unknown normalisation %q; choose from %v", l.Kind, kinds)
	case !(l.Eps > 0):
		return fmt.Errorf("eps is %g; it must be above 0", l.Eps)
	case l.Kind == GroupNorm && (l.Groups < 1 || s["C"]%l.Groups != 0):
		return fmt.Errorf("groups is %d; it must divide the %d channels", l.Groups, s["C"])
	}
	return nil
}

// shapes is all that tells the kinds apart. With x seen in the shape view, the
// statistics have the shape stats, and γ and β the shape units.
func (l Norm) shapes(x array) (view, stats, units []int) {
	n, c, rest := x.Shape[0], x.Shape[1], nn.Size(x.Shape[2:])
	switch l.Kind {
	case LayerNorm:
		return x.Shape, []int{n, 1}, []int{c}
	case GroupNorm:
		return []int{n, l.Groups, c / l.Groups, rest}, []int{n, l.Groups, 1, 1}, []int{l.Groups, c / l.Groups, 1}
	case SpatialBatchNorm:
		return x.Shape, []int{c, 1, 1}, []int{c, 1, 1}
	default:
		return x.Shape, []int{c}, []int{c}
	}
}

type normSteps struct {
	// gamma splits γ into the factors that apply before and after the means.
	gamma func(gamma array) (before, after array)
	// stdEps and varEps give the ε of 1/s and of (v + ε)^(−3/2).
	stdEps, varEps func(eps float64) float64
	dmean          func(sumH, std array) array
	dvar           func(sumHCentred, varPlusEps array) array
	// count is what a mean divides by, for a group of m entries and N samples.
	count func(m, samples float64) float64
	dbeta func(g array, units []int) array
}

func (l Norm) run(in, _ []array, n notes) ([]array, pullback) {
	view, stats, units := l.shapes(in[0])
	x, gamma, beta := reshape(in[0], view...), reshape(in[1], units...), reshape(in[2], units...)
	m := float64(len(x.Data) / nn.Size(stats))
	centred := n.note("centred", sub(x, n.note("mean", scale(sumTo(x, stats...), 1/m))))
	variance := n.note("var", scale(sumTo(n.note("squares", mul(centred, centred)), stats...), 1/m))
	stdWith := func(eps float64) array { return apply(variance, func(v float64) float64 { return math.Sqrt(v + eps) }) }
	xhat := n.note("xhat", div(centred, n.note("std", stdWith(l.Eps))))
	out := n.note("out", reshape(add(mul(xhat, gamma), beta), in[0].Shape...))

	return []array{out}, func(up []array, bugs []nn.Bug) []array {
		same := func(eps float64) float64 { return eps }
		s := normSteps{
			gamma:  func(gamma array) (array, array) { return gamma, scalar(1) },
			stdEps: same, varEps: same,
			dmean: func(sum, std array) array { return scale(div(sum, std), -1) },
			dvar: func(sum, v array) array {
				return zip(sum, v, func(sum, v float64) float64 { return -sum / (2 * v * math.Sqrt(v)) })
			},
			count: func(m, _ float64) float64 { return m },
			dbeta: func(g array, units []int) array { return reshape(sumTo(g, units...), nn.Size(units)) },
		}
		nn.Apply(&s, bugs...)
		g := reshape(up[0], view...)
		dbeta := n.note("dbeta", s.dbeta(g, units))
		dgamma := n.note("dgamma", reshape(sumTo(mul(g, xhat), units...), nn.Size(units)))
		before, after := s.gamma(gamma)
		h := n.note("dxhat", mul(g, before))
		std, count := stdWith(s.stdEps(l.Eps)), s.count(m, float64(x.Shape[0]))
		n.note("inv_std", div(scalar(1), std))
		// x reaches x̂ by three paths: directly, through the variance and through the mean.
		// The short form, (h − mean h − x̂·mean(h·x̂)) / std, goes through these.
		meanH := n.note("mean_dxhat", scale(sumTo(h, stats...), 1/m))
		along := n.note("sum_dxhat_xhat", sumTo(n.note("dxhat_xhat", mul(h, xhat)), stats...))
		byXhat := n.note("by_xhat", mul(xhat, n.note("mean_dxhat_xhat", scale(along, 1/m))))
		n.note("bracket", sub(n.note("dxhat_centred", sub(h, meanH)), byXhat))
		direct := n.note("dx_direct", div(h, std))
		dvar := n.note("dvar", s.dvar(n.note("dinv_std", sumTo(mul(h, centred), stats...)), add(variance, scalar(s.varEps(l.Eps)))))
		byVar := n.note("dx_by_var", scale(mul(dvar, centred), 2/count))
		dmean := n.note("dmean", s.dmean(n.note("sum_dxhat", sumTo(h, stats...)), std))
		dx := add(n.note("dcentred", add(direct, byVar)), n.note("dx_by_mean", scale(dmean, 1/count)))
		return []array{n.note("dx", reshape(mul(dx, after), in[0].Shape...)), dgamma, dbeta}
	}
}

// Forward implements [nn.Op].
func (l Norm) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l Norm) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op].
func (l Norm) Variants() []nn.Bug { return slices.Concat(normBugs(l.Kind), entryBugs()) }

func normBugs(kind NormKind) []nn.Bug {
	constant := mistake{"norm-statistics-constant",
		"The mean and the variance are computed from x, so the gradient also flows through each of them. Here a path is missing.",
		"Large groups, in which those paths are faint; a constant upstream gradient hides the one through the variance."}
	epsDropped := mistake{"norm-eps-dropped",
		"The forward pass adds ε to the variance and the backward pass does not.",
		"The usual ε of 1e-5 beside a variance near 1, which leaves an error of about 1e-5."}
	misplaced := mistake{"norm-gamma-misplaced",
		"The gradient must be multiplied by γ before anything is averaged.",
		"γ of all ones, as it is at the start of training."}
	wrongCount := mistake{"norm-wrong-count",
		"A mean in the backward pass does not divide by the number of entries that were normalised together.",
		"Sizes that happen to be equal, or groups so large that one more or less hardly matters."}
	const (
		full  = "dx = (h − mean h − x̂ ⊙ mean(h ⊙ x̂)) / s, with h = g ⊙ γ"
		count = "divide by m, the size of the normalised group"
	)
	none := func(sum, _ array) array { return zerosLike(sum) }
	zero := func(float64) float64 { return 0 }
	bugs := []nn.Bug{
		constant.as("dx = h / s", full, func(s *normSteps) { s.dmean, s.dvar = none, none }),
		constant.as("dx = (h − mean h) / s", full, func(s *normSteps) { s.dvar = none }),
		constant.as("dx = (h − x̂ ⊙ mean(h ⊙ x̂)) / s", full, func(s *normSteps) { s.dmean = none }),
		mistake{"norm-wrong-std-power",
			"The path through the mean is multiplied by the standard deviation where it should be divided by it.",
			"A variance near 1, or an upstream gradient that sums to zero.",
		}.as("dμ = −Σ h · s", "dμ = −Σ h / s", func(s *normSteps) {
			s.dmean = func(sum, std array) array { return scale(mul(sum, std), -1) }
		}),
		epsDropped.as("v^(−3/2)", "(v + ε)^(−3/2)", func(s *normSteps) { s.varEps = zero }),
		epsDropped.as("1 / √v", "1 / √(v + ε)", func(s *normSteps) { s.stdEps = zero }),
		epsDropped.as("s = √v throughout", "s = √(v + ε)", func(s *normSteps) { s.stdEps, s.varEps = zero, zero }),
		misplaced.as("h = g", "h = g ⊙ γ", func(s *normSteps) {
			s.gamma = func(array) (array, array) { return scalar(1), scalar(1) }
		}),
		wrongCount.as("divide by m − 1", count, func(s *normSteps) { s.count = func(m, _ float64) float64 { return m - 1 } }),
		biasNotSummed.as("dβ = g", "dβ = Σ g for each unit", func(s *normSteps) { s.dbeta = func(g array, _ []int) array { return g } }),
		biasSummedOverAll.as("dβ = Σ g over every axis", "dβ = Σ g for each unit", func(s *normSteps) {
			s.dbeta = func(g array, _ []int) array { return sumTo(g) }
		}),
	}
	if kind != BatchNorm {
		bugs = append(bugs, wrongCount.as("divide by N, the number of samples", count, func(s *normSteps) {
			s.count = func(_, samples float64) float64 { return samples }
		}))
	}
	if kind == LayerNorm || kind == GroupNorm { // in the others γ is constant within a group
		bugs = append(bugs, misplaced.hidden("γ that is the same for every unit.").as(
			"dx = γ ⊙ (g − mean g − x̂ ⊙ mean(g ⊙ x̂)) / s", full, func(s *normSteps) {
				s.gamma = func(gamma array) (array, array) { return scalar(1), gamma }
			}))
	}
	return bugs
}
