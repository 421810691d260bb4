// Package plots draws the lecture's five pictures. It is the only package that
// imports gonum/plot, which is too large to put into users' tests.
package plots

import (
	"bytes"
	"errors"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/nabla/nabla/internal/lecture"
)

// Blue and orange stay apart for colour-blind readers.
var (
	blue   = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	orange = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	grey   = color.NRGBA{0x66, 0x66, 0x66, 0xff}
)

// Save writes the pictures into the folder dir as PNG files, and returns their paths.
func Save(dir string, l lecture.Lecture) ([]string, error) {
	pictures := []struct {
		name string
		draw func(lecture.Lecture) *picture
	}{
		{"board.png", board},
		{"loss.png", loss},
		{"decision.png", decision},
		{"right-and-broken.png", rightAndBroken},
		{"step-size.png", stepSize},
	}
	paths, errs := make([]string, len(pictures)), make([]error, len(pictures))
	var drawing sync.WaitGroup
	for i, p := range pictures {
		paths[i] = filepath.Join(dir, p.name)
		drawing.Go(func() { errs[i] = p.draw(l).save(paths[i]) })
	}
	drawing.Wait()
	return paths, errors.Join(errs...)
}

// picture is a plot in the common style, which keeps its errors for save.
type picture struct {
	*plot.Plot
	err error
}

func newPicture(title, x, y string) *picture {
	p := &picture{Plot: plot.New()}
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Title.TextStyle.Font, p.Title.Padding = sans(14), 10
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Label.Padding = sans(11), sans(10), 6
		axis.Tick.Marker = plot.TickerFunc(roundTicks)
	}
	p.Legend.TextStyle.Font, p.Legend.Top, p.Legend.Padding = sans(10), true, 4
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{0xe8}, color.Gray{0xe8}
	p.Add(grid)
	return p
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func (p *picture) line(label string, points plotter.XYs, c color.Color, dashes ...vg.Length) {
	line, err := plotter.NewLine(points)
	if p.err = errors.Join(p.err, err); err == nil {
		line.LineStyle = draw.LineStyle{Color: c, Width: 1.5, Dashes: dashes}
		p.Add(line)
		p.Legend.Add(label, line)
	}
}

func (p *picture) dots(label string, points plotter.XYs, style draw.GlyphStyle) {
	dots, err := plotter.NewScatter(points)
	if p.err = errors.Join(p.err, err); err == nil {
		dots.GlyphStyle = style
		if p.Add(dots); label != "" {
			p.Legend.Add(label, dots)
		}
	}
}

func (p *picture) save(path string) error {
	if p.err != nil {
		return p.err
	}
	const margin = 12
	image := vgimg.NewWith(vgimg.UseWH(8*vg.Inch, 5*vg.Inch), vgimg.UseDPI(144))
	canvas := draw.Crop(draw.New(image), margin, -margin, margin, -margin)
	// The legend goes to the right of the axes, where it covers no data.
	legend := p.Legend
	width := legend.Rectangle(canvas).Size().X
	legend.Left, p.Legend = true, plot.NewLegend()
	// The y label is drawn apart too: on a log axis, plot leaves a gap above it.
	label := p.Y.Label
	label.TextStyle.Rotation, label.TextStyle.YAlign, p.Y.Label.Text = math.Pi/2, draw.YTop, ""
	axes := draw.Crop(canvas, 2*margin, -width-margin, 0, 0)
	p.Draw(axes)
	data := p.DataCanvas(axes)
	canvas.FillText(label.TextStyle, vg.Point{X: canvas.Min.X, Y: data.Center().Y}, label.Text)
	legend.Draw(draw.Crop(canvas, canvas.Size().X-width, 0, 0, data.Max.Y-canvas.Max.Y))

	var png bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: image}).WriteTo(&png); err != nil {
		return err
	}
	return os.WriteFile(path, png.Bytes(), 0o666)
}
