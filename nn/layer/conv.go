package layer

import (
	"fmt"
	"slices"

	"github.com/nabla/nabla/nn"
)

// Conv slides F filters of shape (C, HH, WW) over zero-padded images. As in
// every deep learning library, the filters are not flipped.
type Conv struct {
	Stride int `json:"stride"`
	Pad    int `json:"pad"`
	// Exact refuses an image whose last window stops short of its edge.
	Exact bool `json:"exact"`
}

func (l Conv) String() string { return fmt.Sprintf("convolution, stride %d, pad %d", l.Stride, l.Pad) }

// Signature implements [Layer].
func (l Conv) Signature() Signature {
	return Signature{
		Inputs:  []Slot{{Name: "x", Axes: "N C H W"}, {Name: "w", Axes: "F C HH WW", FanIn: "C HH WW"}, {Name: "b", Axes: "F"}},
		Outputs: []Slot{{Name: "out", Axes: "N F H′ W′"}},
		Fit: func(s Sizes) error {
			if l.Pad < 0 || l.Pad > maxEntries || !allowed([]int{s["N"], s["C"], s["H"] + 2*l.Pad, s["W"] + 2*l.Pad}) {
				return fmt.Errorf("pad must be 0 or more, and the padded x (N C H W) must have from 1 to %d entries", maxEntries)
			}
			return fitWindows(s, s["HH"], s["WW"], l.Stride, l.Pad, l.Exact)
		},
	}
}

type convSteps struct {
	windowSteps
	// kernel is the filters as they carry the gradient back to the image.
	kernel func(w array) array
	// toFilter adds one window's share to a cell of dw.
	toFilter accumulate
	db       func(perSample array) array
	// unpad returns the size of what is kept of the padded dx.
	unpad func(height, width, pad int) (int, int)
}

func (l Conv) run(in, _ []array, n notes) ([]array, pullback) {
	x, w, b := in[0], in[1], in[2]
	samples, height, width, filters := x.Shape[0], x.Shape[2], x.Shape[3], w.Shape[0]
	padded := n.note("x_padded", reframe(x, -l.Pad, height+2*l.Pad, width+2*l.Pad))
	// pairs visits the cells of a window, each with the weight that it meets.
	pairs := func(win window, visit func(cell, weight int)) {
		for c := range w.Shape[1] {
			for i := range w.Shape[2] {
				cell, weight := at(padded, win.sample, c, win.top+i, win.left), at(w, win.channel, c, i, 0)
				for j := range w.Shape[3] {
					visit(cell+j, weight+j)
				}
			}
		}
	}
	out := zeros(samples, filters, 1+(padded.Shape[2]-w.Shape[2])/l.Stride, 1+(padded.Shape[3]-w.Shape[3])/l.Stride)
	newWindowSteps().walk(out, l.Stride, func(win window, entry int) {
		sum := b.Data[win.channel]
		pairs(win, func(cell, weight int) { sum += padded.Data[cell] * w.Data[weight] })
		out.Data[entry] = sum
	})

	return []array{n.note("out", out)}, func(up []array, bugs []nn.Bug) []array {
		s := convSteps{
			windowSteps: newWindowSteps(),
			kernel:      func(w array) array { return w },
			toFilter:    plus,
			db:          func(perSample array) array { return sumTo(perSample, filters) },
			unpad:       func(height, width, _ int) (int, int) { return height, width },
		}
		nn.Apply(&s.windowSteps, bugs...)
		nn.Apply(&s, bugs...)
		g, kernel := up[0], s.kernel(w)
		db := n.note("db", s.db(reshape(sumTo(g, samples, filters, 1, 1), samples, filters)))
		dpadded, dw := zerosLike(padded), zerosLike(w)
		s.walk(g, l.Stride, func(win window, entry int) {
			pairs(win, func(cell, weight int) {
				dpadded.Data[cell] = s.toImage(dpadded.Data[cell], g.Data[entry]*kernel.Data[weight], win.channel == 0)
				dw.Data[weight] = s.toFilter(dw.Data[weight], g.Data[entry]*padded.Data[cell], win.i == 0 && win.j == 0)
			})
		})
		n.note("dw", dw)
		keptHeight, keptWidth := s.unpad(height, width, l.Pad)
		return []array{n.note("dx", reframe(n.note("dx_padded", dpadded), l.Pad, keptHeight, keptWidth)), dw, db}
	}
}

// reframe cuts height×width images from a, starting at row and column offset.
// What lies outside a is zero.
func reframe(a array, offset, height, width int) array {
	out := zeros(a.Shape[0], a.Shape[1], height, width)
	for image := range a.Shape[0] * a.Shape[1] {
		for i := max(0, -offset); i < min(height, a.Shape[2]-offset); i++ {
			for j := max(0, -offset); j < min(width, a.Shape[3]-offset); j++ {
				out.Data[at(out, 0, image, i, j)] = a.Data[at(a, 0, image, i+offset, j+offset)]
			}
		}
	}
	return out
}

// Forward implements [nn.Op].
func (l Conv) Forward(c nn.Case) ([]nn.Array, error) { return forward(l, c) }

// Backward implements [nn.Op].
func (l Conv) Backward(c nn.Case, trace *nn.Trace, bugs ...nn.Bug) ([]nn.Array, error) {
	return backward(l, c, trace, bugs)
}

// Variants implements [nn.Op].
func (Conv) Variants() []nn.Bug {
	const crop, bias = "dx = padded[pad : pad+H, pad : pad+W]", "db = Σ g over samples and positions"
	return slices.Concat([]nn.Bug{
		mistake{"conv-zero-pad-crop",
			"The padding is cut off with a slice that ends at −pad. When pad is 0 that slice is 0:0, and dx comes out empty.",
			"Any padding of 1 or more.",
		}.as("dx = padded[pad : −pad, pad : −pad]", crop, func(s *convSteps) {
			s.unpad = func(height, width, pad int) (int, int) { return height * min(pad, 1), width * min(pad, 1) }
		}),
		mistake{"conv-kernel-flip",
			"The filter is turned by 180° relative to the forward pass, so each cell of dx meets the wrong weight.",
			"Filters that are 1×1, or look the same when turned.",
		}.as("dx[window] += g · rot180(w)", "dx[window] += g · w", func(s *convSteps) {
			s.kernel = func(w array) array {
				turned := w.Clone()
				for filter := range slices.Chunk(turned.Data, w.Shape[2]*w.Shape[3]) {
					slices.Reverse(filter)
				}
				return turned
			}
		}),
		windowOverwrite.as("dx[window] = Σ over filters", "dx[window] += Σ over filters", func(s *convSteps) { s.toImage = replaceByGroup }),
		heightWidthSwapped.as("dx = padded[pad : pad+H, pad : pad+H]", crop, func(s *convSteps) {
			s.unpad = func(height, width, pad int) (int, int) { return height, min(height, width+pad) }
		}),
	}, windowBugs(), []nn.Bug{
		accumulatorOverwritten.as("dw[f] = g · window", "dw[f] += g · window", func(s *convSteps) { s.toFilter = replace }),
		accumulatorOverwritten.as("dw = the last sample's share", "dw = Σ over samples", func(s *convSteps) { s.toFilter = replaceByGroup }),
		biasNotSummed.as("db = Σ g over positions only", bias, func(s *convSteps) { s.db = func(g array) array { return g } }),
		biasNotSummed.as("db = Σ g of the last sample", bias, func(s *convSteps) {
			s.db = func(g array) array { return row(g, g.Shape[0]-1) }
		}),
		biasSummedOverAll.as("db = Σ g over filters too", bias, func(s *convSteps) { s.db = func(g array) array { return sumTo(g) } }),
	}, entryBugs())
}
