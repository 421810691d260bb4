package plots

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/nabla/nabla/internal/lecture"
	"github.com/nabla/nabla/nn"
)

func board(l lecture.Lecture) *picture {
	p := newPicture("Frauds lie above and below the honest prices", "account age in days", "price over the model's median")
	var honest, frauds plotter.XYs
	for _, ad := range l.Board.Ads {
		if point := (plotter.XY{X: ad.AccountAge, Y: ad.Relative}); ad.Fraud {
			frauds = append(frauds, point)
		} else {
			honest = append(honest, point)
		}
	}
	p.classes(honest, frauds)
	logarithmic(&p.X, 1, 3)
	logarithmic(&p.Y, 1, 2, 5)
	return p
}

func (p *picture) classes(honest, frauds plotter.XYs) {
	faint := blue
	faint.A = 0x90
	p.dots(fmt.Sprintf("honest (%d)", len(honest)), honest, draw.GlyphStyle{Color: faint, Radius: 2, Shape: draw.CircleGlyph{}})
	p.dots(fmt.Sprintf("fraud (%d)", len(frauds)), frauds, draw.GlyphStyle{Color: orange, Radius: 3, Shape: draw.PyramidGlyph{}})
}

func decision(l lecture.Lecture) *picture {
	title := fmt.Sprintf("What the network learnt, with the test rows (accuracy %.4f)", l.Tanh.TestAccuracy)
	p := newPicture(title, "ln(account age), standardised", "ln(relative price), standardised")
	test := l.Board.Test
	var byClass [2]plotter.XYs
	for i, y := range test.Y.Data {
		byClass[int(y)] = append(byClass[int(y)], plotter.XY{X: test.X.Data[2*i], Y: test.X.Data[2*i+1]})
	}
	const room = 0.3
	left, right, bottom, top := plotter.XYRange(slices.Concat(byClass[:]...))
	s := surface{left: left - room, right: right + room, bottom: bottom - room, top: top + room}
	if err := s.predict(l.Tanh.Network); err != nil {
		p.err = errors.Join(p.err, err)
		return p
	}
	boundary := plotter.NewContour(s, []float64{0.5}, nil)
	boundary.LineStyles = []draw.LineStyle{{Color: color.Black, Width: 1.5}}
	p.Add(plotter.NewImage(s.image(), s.left, s.bottom, s.right, s.top), boundary)
	p.classes(byClass[0], byClass[1])
	p.Legend.Add("P(fraud) = 0.5", &plotter.Line{LineStyle: boundary.LineStyles[0]})
	p.Legend.Add("P(fraud) near 1", &plotter.Polygon{Color: shade(1)})
	p.Legend.Add("P(fraud) near 0", &plotter.Polygon{Color: shade(0)})
	return p
}

// surface is a network's probability of fraud on a grid. It is a [plotter.GridXYZ].
type surface struct {
	left, right, bottom, top float64
	probabilities            []float64
}

const gridSize = 160

func (s surface) Dims() (columns, rows int) { return gridSize, gridSize }
func (s surface) X(column int) float64      { return between(s.left, s.right, column) }
func (s surface) Y(row int) float64         { return between(s.bottom, s.top, row) }
func (s surface) Z(column, row int) float64 { return s.probabilities[row*gridSize+column] }

func between(low, high float64, i int) float64 { return low + (high-low)*(float64(i)+0.5)/gridSize }

func (s *surface) predict(n nn.Network) error {
	points := nn.Zeros("x", gridSize*gridSize, 2)
	for i := range gridSize * gridSize {
		points.Data[2*i], points.Data[2*i+1] = s.X(i%gridSize), s.Y(i/gridSize)
	}
	prediction, err := n.Predict(points)
	s.probabilities = prediction.Data
	return err
}

func (s surface) image() image.Image {
	shaded := image.NewNRGBA(image.Rect(0, 0, gridSize, gridSize))
	for i, probability := range s.probabilities {
		shaded.Set(i%gridSize, gridSize-1-i/gridSize, shade(probability))
	}
	return shaded
}

// shade runs from a pale blue at 0 through white to a pale orange at 1.
func shade(probability float64) color.Color {
	c := blue
	if probability > 0.5 {
		c = orange
	}
	strength := 0.45 * math.Abs(probability-0.5)
	pale := func(v uint8) uint8 { return 0xff - uint8(strength*float64(0xff-v)) }
	return color.NRGBA{pale(c.R), pale(c.G), pale(c.B), 0xff}
}
