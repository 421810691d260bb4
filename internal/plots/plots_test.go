package plots

import (
	"bytes"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot"

	"github.com/nabla/nabla/internal/lecture"
)

// The command's tests draw the ordinary pictures.
func TestRunsThatGoWrongCanBeDrawn(t *testing.T) {
	right := lecture.Run{Losses: []float64{0.6, 0.4}}
	for name, losses := range map[string][]float64{
		"no epoch":   nil,
		"diverging":  {0.6, 1e3, 1e11, 1e300, math.Inf(1)},
		"not finite": {0.6, math.NaN()},
	} {
		trial := lecture.Trial{Network: "2-2-1", Right: right, Broken: lecture.Run{Losses: losses}}
		path := filepath.Join(t.TempDir(), "picture.png")
		if err := rightAndBroken(lecture.Lecture{Trial: &trial}).save(path); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		file, _ := os.ReadFile(path)
		if config, err := png.DecodeConfig(bytes.NewReader(file)); err != nil || config.Width != 1152 {
			t.Errorf("%s: a picture %d wide, and the error %v", name, config.Width, err)
		}
	}
}

func TestTicks(t *testing.T) {
	var axis plot.Axis
	logarithmic(&axis, 1)
	for want, ticks := range map[string][]plot.Tick{
		"0.3 0.35 0.4 0.45 0.5 0.55":       roundTicks(0.28, 0.59),
		"0 500 1000 1500 2000 2500 3000":   roundTicks(0, 3000),
		"-2 -1 0 1 2 3":                    roundTicks(-2.9, 3.2),
		"1 10 100":                         axis.Tick.Marker.Ticks(0.2, 900),
		"1e-9 1e-7 1e-5 1e-3 1e-1 1e1 1e3": axis.Tick.Marker.Ticks(1e-10, 1e3),
	} {
		var labels []string
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("got the ticks %s, want %s", got, want)
		}
	}
}
