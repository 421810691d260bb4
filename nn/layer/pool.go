package layer

import (
	"fmt"
	"math"
	"slices"

	"github.com/nabla/nabla/nn"
)

// Pool keeps the largest value of each window, or its mean, channel by channel.
type Pool struct {
	Average bool `json:"average"`
	Height  int  `json:"pool_height"`
	Width   int  `json:"pool_width"`
	Stride  int  `json:"stride"`
	// Exact refuses an image whose last window stops short of its edge.
	Exact bool `json:"exact"`
}

func (p Pool) String() string {
	kind := "max"
	if p.Average {
		kind = "average"
	}
	return fmt.Sprintf("%d×%d %s pooling, stride %d", p.Height, p.Width, kind, p.Stride)
}

// Signature implements [Layer].
func (p Pool) Signature() Signature {
	return Signature{
		Inputs:  []Slot{{Name: "x", Axes: "N C H W"}},
		Outputs: []Slot{{Name: "out", Axes: "N C H′ W′"}},
		Fit:     func(s Sizes) error { return fitWindows(s, p.Height, p.Width, p.Stride, 0, p.Exact) },
	}
}

type poolSteps struct {
	windowSteps
	// locate turns a position in the flattened window into a row and a column.
	locate func(k int, p Pool) (int, int)
	// share is the part of the gradient that goes to one of a window's cells.
	share func(isMax bool, cells float64) float64
}

// patches returns an output that is still zero, and the cells behind each of
// its entries as the rows of a matrix.
func (p Pool) patches(x array) (out, patches array) {
	out = zeros(x.Shape[0], x.Shape[1], 1+(x.Shape[2]-p.Height)/p.Stride, 1+(x.Shape[3]-p.Width)/p.Stride)
	if !allowed([]int{len(out.Data), p.Height, p.Width}) {
		crash("the windows hold more than %d cells in all; use a smaller image", maxEntries)
	}
	patches = zeros(len(out.Data), p.Height*p.Width)
	newWindowSteps().walk(out, p.Stride, func(w window, entry int) {
		for i := range p.Height {
			copy(row(patches, entry).Data[i*p.Width:][:p.Width], x.Data[at(x, w.sample, w.channel, w.top+i, w.left):])
		}
	})
	return out, patches
}

func (p Pool) run(in, _ []array, n notes) ([]array, pullback) {
	x, cells := in[0], float64(p.Height*p.Width)
	out, patches := p.patches(x)
	share := maxShare
	if p.Average {
		share, out.Data = meanShare, scale(sumTo(patches, len(out.Data), 1), 1/cells).Data
	} else {
		out.Data = reduce(patches, without(patches, 1), math.Inf(-1), math.Max).Data
	}
	n.note("windows", patches)

	return []array{n.note("out", out)}, func(up []array, bugs []nn.Bug) []array {
		s := poolSteps{newWindowSteps(), func(k int, p Pool) (int, int) { return k / p.Width, k % p.Width }, share}
		nn.Apply(&s.windowSteps, bugs...)
		nn.Apply(&s, bugs...)
		g, dx, dpatches := up[0], zerosLike(x), zerosLike(patches)
		patch := make([]float64, last(patches))
		s.walk(g, p.Stride, func(w window, entry int) {
			cell := func(k int) int { return at(x, w.sample, w.channel, w.top+k/p.Width, w.left+k%p.Width) }
			for k := range patch {
				patch[k] = x.Data[cell(k)]
			}
			i, j := s.locate(max(0, slices.Index(patch, slices.Max(patch))), p)
			if w.top+i >= x.Shape[2] || w.left+j >= x.Shape[3] {
				crash("cell (%d, %d) is outside an image of shape %v", w.top+i, w.left+j, x.Shape[2:])
			}
			winner := at(x, w.sample, w.channel, w.top+i, w.left+j)
			for k := range patch {
				term := g.Data[entry] * s.share(cell(k) == winner, cells)
				row(dpatches, entry).Data[k] = term
				dx.Data[cell(k)] = s.toImage(dx.Data[cell(k)], term, true)
			}
			if i >= p.Height || j >= p.Width { // a misplaced winner can lie beyond its window
				dx.Data[winner] = s.toImage(dx.Data[winner], g.Data[entry], true)
			}
		})
		n.note("dwindows", dpatches)
		return []array{n.note("dx", dx)}
	}
}

func meanShare(_ bool, cells float64) float64 { return 1 / cells }

func maxShare(isMax bool, _ float64) float64 {
	if isMax {
		return 1
	}
	return 0
}

// Clearance implements [Kinked]: the least lead of a window's maximum.
func (p Pool) Clearance(c nn.Case) float64 {
	lead := math.Inf(1)
	if _, patches := p.patches(c.Inputs[0]); !p.Average && last(patches) > 1 {
		for patch := range slices.Chunk(patches.Data, last(patches)) {
			slices.Sort(patch)
			lead = min(lead, patch[len(patch)-1]-patch[len(patch)-2])
		}
	}
	return lead
}

// Forward implements [nn.Op].
func (p Pool) Forward(c nn.Case) ([]nn.Array, error) { return forward(p, c) }

// Backward implements [nn.Op].
func (p Pool) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(p, c, trace, bugs)
}

// Variants implements [nn.Op].
func (p Pool) Variants() []nn.Bug {
	wrongShare := mistake{"pool-wrong-share",
		"A window's gradient is shared out wrongly. Max pooling gives all of it to the largest cell; average pooling splits it evenly.",
		"A window of one cell."}
	undivided := func(s *poolSteps) { s.share = func(bool, float64) float64 { return 1 } }
	if p.Average {
		own := wrongShare.as("every cell gets g", "every cell gets g / (height·width)", undivided)
		return slices.Concat([]nn.Bug{own}, windowBugs(), entryBugs())
	}
	const right, place = "only the largest cell gets g", "row = ⌊k / width⌋, column = k mod width"
	return slices.Concat([]nn.Bug{
		wrongShare.as("every cell gets g", right, undivided),
		wrongShare.as("every cell gets g / (height·width)", right, func(s *poolSteps) { s.share = meanShare }),
		heightWidthSwapped.as("row = ⌊k / height⌋, column = k mod height", place, func(s *poolSteps) {
			s.locate = func(k int, p Pool) (int, int) { return k / p.Height, k % p.Height }
		}),
		heightWidthSwapped.as("row = ⌊k / height⌋, column = k mod width", place, func(s *poolSteps) {
			s.locate = func(k int, p Pool) (int, int) { return k / p.Height, k % p.Width }
		}),
		windowOverwrite.as("dx[largest cell] = g", "dx[largest cell] += g", func(s *poolSteps) {
			s.toImage = func(sum, term float64, _ bool) float64 { return replaceByGroup(sum, term, term != 0) }
		}),
	}, windowBugs(), entryBugs())
}
