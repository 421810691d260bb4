package oracle

import (
	"cmp"
	"math"
	"slices"
)

// survey compares a gradient with a black box, tensor by tensor.
type survey struct {
	*blackBox
	grad     []float64
	places   []int // room for the entries of all groups
	settings Settings
	thorough bool    // examine every entry
	horizon  float64 // the scale of the largest terms in the function
	spoilt   bool    // part of grad was not finite, and has been cleared
	split    string  // names an entry on which steps of different sizes disagree
}

func newSurvey(b *blackBox, w *workspace, s Settings, thorough bool) *survey {
	v := &survey{blackBox: b, grad: w.grad, places: w.places, settings: s, thorough: thorough}
	points := len(noiseNodes)
	if !thorough {
		points /= 2 // too low a reading costs only time: examine takes another
	}
	b.probes[0].calibrate(points, 1)
	v.horizon = max(v.farthest, math.Sqrt(math.Abs(b.value)))
	return v
}

// report runs the survey. Where steps disagreed, the first noise reading may have
// been too short to move a float32 part of the function, so it takes a longer one.
func (v *survey) report() Report {
	r := v.run()
	if v.split == "" || v.spoilt || v.settings.Precision != "" {
		return r
	}
	v.split, v.precision = "", ""
	if v.probes[0].calibrate(len(noiseNodes), widening); v.precision == Float32 {
		return v.run()
	}
	return r
}

func (v *survey) run() Report {
	tensors := make([]tensorSurvey, len(v.settings.Tensors))
	offset := 0
	for i, tensor := range v.settings.Tensors {
		end := offset + tensor.size()
		t := tensorSurvey{survey: v, offset: offset, seen: map[int]bool{}}
		t.comparison = comparison{Tensor: tensor, got: v.grad[offset:end], at: v.x[offset:end]}
		if t.requireFinite(); t.fault != "" {
			clear(t.got) // NaN would spread to the claims of other tensors' directions
			v.spoilt = true
		} else if !v.thorough {
			t.pending = t.bands()
		}
		tensors[i], offset = t, end
	}
	if v.precision == Float64 {
		// Long steps may cross a kink, which should not cost the short ones their turn.
		v.clearTogether(tensors, 0, 1e-5)
		v.clearTogether(tensors, 1e-5, 0.1)
	}
	comparisons := make([]comparison, len(tensors))
	for i := range tensors {
		if tensors[i].fault == "" {
			tensors[i].search()
		}
	}
	for i, t := range tensors {
		if v.split != "" {
			// The noise was misjudged, so no estimate can be held against the gradient.
			t.stray, t.excess = false, norm{}
			t.open = "steps of different sizes disagree at " + v.split + "; the function has very fine detail there, or mixes float32 with float64"
		}
		comparisons[i] = t.comparison
	}
	return conclude(comparisons, v.precision, func(i int) []sample {
		slices.SortFunc(tensors[i].samples, func(a, b sample) int { return cmp.Compare(a.index, b.index) })
		return tensors[i].samples
	})
}
