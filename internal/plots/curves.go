package plots

import (
	"errors"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla/nabla/internal/lecture"
	"github.com/nabla/nabla/oracle"
)

func loss(l lecture.Lecture) *picture {
	p := lossPicture("Training the 2-2-1 network")
	p.run("tanh", l.Tanh, blue)
	p.fitLosses()
	return p
}

// rightAndBroken shows the bug that was asked for, where it got to train, and
// otherwise the lecture's.
func rightAndBroken(l lecture.Lecture) *picture {
	title, right, broken := "Without the slope of tanh, on the lecture's 2-2-1", l.Tanh, l.Broken
	if t := l.Trial; t != nil && t.Network != "" {
		title, right, broken = fmt.Sprintf("%s, on %s", t.Bug.Name, t.Network), t.Right, t.Broken
	}
	p := lossPicture(title)
	p.run("broken", broken, orange)
	p.run("right", right, blue)
	p.fitLosses()
	return p
}

func lossPicture(title string) *picture {
	p := newPicture(title, "epoch", "training loss")
	p.X.Min, p.X.Max = 0, lecture.Epochs
	return p
}

// ceiling is as far as a diverging loss is followed.
const ceiling = 1e12

func (p *picture) run(name string, r lecture.Run, c color.Color) {
	var points plotter.XYs
	for epoch, loss := range r.Losses {
		if !(loss < ceiling) {
			break
		}
		points = append(points, plotter.XY{X: float64(epoch), Y: loss})
	}
	if len(points) < lecture.Epochs {
		p.line(fmt.Sprintf("%s: diverges by epoch %d", name, len(points)), points, c)
		return
	}
	p.line(fmt.Sprintf("%s: test accuracy %.4f", name, r.TestAccuracy), points, c)
}

// fitLosses leaves room around the curves, on a log axis if they are far apart.
func (p *picture) fitLosses() {
	if low, high := p.Y.Min, p.Y.Max; low > 0 && high > 20*low {
		logarithmic(&p.Y, 1)
		p.Y.Min, p.Y.Max = low/2, high*2
		return
	}
	room := (p.Y.Max - p.Y.Min) / 10
	p.Y.Min, p.Y.Max = p.Y.Min-room, p.Y.Max+room
}

func stepSize(l lecture.Lecture) *picture {
	const floor = 1e-13 // a log axis cannot show an error of 0
	w := l.Worked
	p := newPicture("The worked example against central differences", "step h", "relative error")
	points := make(plotter.XYs, len(w.Steps))
	for i, h := range w.Steps {
		points[i] = plotter.XY{X: h, Y: max(w.Sweep[i], floor)}
	}
	low, high := slices.Min(w.Steps), slices.Max(w.Steps)
	p.band("advised steps", 1e-6, 1e-4, floor, 1)
	p.line("right", points, blue)
	p.dots("", points, draw.GlyphStyle{Color: blue, Radius: 3, Shape: draw.CircleGlyph{}})
	p.line("broken, at h = 1e-5", plotter.XYs{{X: low, Y: w.Broken.Error}, {X: high, Y: w.Broken.Error}}, orange, 5, 3)
	p.line("tolerance", plotter.XYs{{X: low, Y: oracle.Tolerance}, {X: high, Y: oracle.Tolerance}}, grey, 2, 3)
	p.note("rounding grows with 1/h", 1e-12, 3e-3)
	p.note("truncation\nfalls with h²", 2e-4, 1e-3)
	logarithmic(&p.X, 1)
	logarithmic(&p.Y, 1)
	return p
}

func (p *picture) band(label string, left, right, bottom, top float64) {
	band, err := plotter.NewPolygon(plotter.XYs{{X: left, Y: bottom}, {X: right, Y: bottom}, {X: right, Y: top}, {X: left, Y: top}})
	if p.err = errors.Join(p.err, err); err == nil {
		band.Color, band.Width = color.NRGBA{0x00, 0x9e, 0x73, 0x28}, 0
		p.Add(band)
		p.Legend.Add(label, band)
	}
}

func (p *picture) note(text string, x, y float64) {
	labels, err := plotter.NewLabels(plotter.XYLabels{XYs: plotter.XYs{{X: x, Y: y}}, Labels: []string{text}})
	if p.err = errors.Join(p.err, err); err == nil {
		labels.TextStyle[0].Font, labels.TextStyle[0].Color = sans(10), grey
		p.Add(labels)
	}
}
