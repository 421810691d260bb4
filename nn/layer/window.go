package layer

import (
	"fmt"

	"github.com/nabla/nabla/nn"
)

// fitWindows writes the output's height and width, H′ and W′.
func fitWindows(s Sizes, height, width, stride, pad int, exact bool) error {
	if height < 1 || width < 1 || stride < 1 {
		return fmt.Errorf("the window is %d×%d and the stride %d; each must be at least 1", height, width, stride)
	}
	down, across := s["H"]+2*pad-height, s["W"]+2*pad-width
	if down < 0 || across < 0 {
		return fmt.Errorf("a %d×%d window does not fit a %d×%d image with padding %d", height, width, s["H"], s["W"], pad)
	}
	if exact && (down%stride != 0 || across%stride != 0) {
		return fmt.Errorf("%d×%d windows do not end at the edge of a %d×%d image; change a size or unset exact", height, width, s["H"], s["W"])
	}
	s["H′"], s["W′"] = 1+down/stride, 1+across/stride
	return nil
}

// window is the place of one output: its indices, and its corner in the image.
type window struct{ sample, channel, i, j, top, left int }

// at returns the position in Data of a[n][c][i][j].
func at(a array, n, c, i, j int) int { return ((n*a.Shape[1]+c)*a.Shape[2]+i)*a.Shape[3] + j }

// accumulate joins a term to a running sum. First marks the first term of a
// group that vectorised code would compute in one go.
type accumulate func(sum, term float64, first bool) float64

func plus(sum, term float64, _ bool) float64  { return sum + term }
func replace(_, term float64, _ bool) float64 { return term }

func replaceByGroup(sum, term float64, first bool) float64 {
	if first {
		return term
	}
	return sum + term
}

// windowSteps is the walk over the windows that convolution and pooling share.
type windowSteps struct {
	corner  func(i, stride int) int
	columns func(rows, cols int) int
	reached func(w window) bool
	// toImage adds one window's share to a cell of dx.
	toImage accumulate
}

func newWindowSteps() windowSteps {
	return windowSteps{
		corner:  func(i, stride int) int { return i * stride },
		columns: func(_, cols int) int { return cols },
		reached: func(window) bool { return true },
		toImage: plus,
	}
}

// walk visits the window behind each entry of out, with that entry's position.
func (s windowSteps) walk(out array, stride int, visit func(w window, entry int)) {
	rows, cols := out.Shape[2], s.columns(out.Shape[2], out.Shape[3])
	if cols > out.Shape[3] {
		crash("column %d is outside an output of shape %v", cols-1, out.Shape)
	}
	for n := range out.Shape[0] {
		for i := range rows {
			for j := range cols {
				for c := range out.Shape[1] {
					if w := (window{n, c, i, j, s.corner(i, stride), s.corner(j, stride)}); s.reached(w) {
						visit(w, at(out, n, c, i, j))
					}
				}
			}
		}
	}
}

func windowBugs() []nn.Bug {
	only := func(reached func(w window) bool) func(*windowSteps) {
		return func(s *windowSteps) { s.reached = reached }
	}
	const afterLoops = "return after all the loops"
	return []nn.Bug{
		mistake{"stride-ignored",
			"The backward pass moves its window one cell at a time, while the forward pass moved it by the stride.",
			"Stride 1, or an output of a single cell.",
		}.as("window i starts at i", "window i starts at i·stride", func(s *windowSteps) {
			s.corner = func(i, _ int) int { return i }
		}),
		windowOverwrite.as("dx[window] = …", "dx[window] += …", func(s *windowSteps) { s.toImage = replace }),
		heightWidthSwapped.as("columns run up to H′", "columns run up to W′", func(s *windowSteps) {
			s.columns = func(rows, _ int) int { return rows }
		}),
		earlyReturn.as("return after the first sample", afterLoops, only(func(w window) bool { return w.sample == 0 })),
		earlyReturn.as("return after the first window", afterLoops, only(func(w window) bool { return w == window{} })),
		earlyReturn.as("return after the first window of every sample and channel", afterLoops,
			only(func(w window) bool { return w.i == 0 && w.j == 0 })),
	}
}
