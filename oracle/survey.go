package oracle

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// leafSize is the size of group below which entries are examined singly.
	leafSize = 4
	// enoughWrong wrong entries in a large tensor end the search for more.
	enoughWrong = 32
	// spotChecks is how many entries are drawn from a large tensor that looks wrong.
	spotChecks = 24
	// maxSingles limits the entries of a large tensor that are examined singly,
	// unless a budget is set.
	maxSingles = 4096
)

// survey compares a gradient with a black box, tensor by tensor.
type survey struct {
	*blackBox
	grad     []float64
	settings Settings
	thorough bool      // examine every entry
	weights  []float64 // random, for directions
	horizon  float64   // the scale of the largest terms in the function
	farthest float64   // the largest |x|
}

func newSurvey(b *blackBox, grad []float64, s Settings, thorough bool) *survey {
	v := &survey{blackBox: b, grad: grad, settings: s, thorough: thorough}
	v.weights = make([]float64, len(grad)+retries)
	points := len(noiseNodes)
	if !thorough {
		points /= 2 // too low a reading costs only time: examine takes another
	}
	b.probes[0].calibrate(v.weights[:len(grad)], points)
	drawWeights(v.weights)
	for _, x := range b.x {
		if x = math.Abs(x); x > v.farthest {
			v.farthest = x
		}
	}
	v.horizon = max(v.farthest, math.Sqrt(math.Abs(b.value)))
	return v
}

// tensorSurvey is the work on one tensor.
type tensorSurvey struct {
	*survey
	comparison
	offset  int
	seen    map[int]bool // the entries examined singly, by their place in x
	samples []sample
	wrong   int
}

func (v *survey) run() Report {
	comparisons := make([]comparison, len(v.settings.Tensors))
	samples := make([][]sample, len(comparisons))
	offset := 0
	for i, tensor := range v.settings.Tensors {
		end := offset + tensor.size()
		t := tensorSurvey{survey: v, offset: offset, seen: map[int]bool{}}
		t.comparison = comparison{Tensor: tensor, got: v.grad[offset:end], at: v.x[offset:end]}
		if t.requireFinite(); t.fault == "" {
			t.search()
		}
		comparisons[i], samples[i], offset = t.comparison, t.samples, end
	}
	return conclude(comparisons, v.precision, func(i int) []sample {
		slices.SortFunc(samples[i], func(a, b sample) int { return cmp.Compare(a.index, b.index) })
		return samples[i]
	})
}

// search clears the tensor in groups, and halves a group that is not cleared
// until single entries are left.
func (t *tensorSurvey) search() {
	if t.thorough {
		all := make([]int, len(t.got))
		for i := range all {
			all[i] = t.offset + i
		}
		t.examineAll(all)
		t.open = cmp.Or(t.interruption(), t.open)
		return
	}
	var cleared []clearance
	pending := t.bands()
	for round := 0; len(pending) > 0 && !t.refused.Load(); round++ {
		if round == 1 && len(t.got) > 4*spotChecks && t.spotCheck() || t.wrong >= enoughWrong && len(t.got) > 4*enoughWrong {
			t.sampled = true
			t.open = "many of its entries are slightly off"
			break
		}
		if len(t.seen) > maxSingles && t.budget == 0 {
			t.open = fmt.Sprintf("over %d of its entries are at kinks or too noisy to check together; move the point a little, or set Settings.Budget to go on", maxSingles)
			break
		}
		split := max(len(pending)-batchSize, 0)
		batch := slices.Clone(pending[split:])
		pending = pending[:split]
		for i, c := range inBatches(t.blackBox, batch, t.clear) {
			g := batch[i]
			switch half := len(g.entries) / 2; {
			case c.ok:
				cleared = append(cleared, c)
			case len(g.entries) <= leafSize:
				t.examineAll(g.entries)
			default:
				pending = append(pending, group{g.entries[half:], g.aim}, group{g.entries[:half], g.aim})
			}
		}
	}
	t.open = cmp.Or(t.interruption(), t.open)
	if t.sampled {
		return // the samples stand for the tensor
	}
	for _, c := range cleared {
		t.gotNorm.add(c.norm)
		t.wantNorm.add(c.norm)
		t.difference.add(c.miss)
		t.bound.add(c.bound)
	}
}

// spotCheck examines entries drawn at random, and reports whether so many are
// wrong that there is no need to find them all.
func (t *tensorSurvey) spotCheck() bool {
	random := rand.New(rand.NewPCG(1, uint64(t.offset)))
	entries := make([]int, spotChecks)
	stride := len(t.got) / spotChecks
	for i := range entries {
		entries[i] = t.offset + i*stride + random.IntN(stride)
	}
	t.examineAll(entries)
	return t.wrong >= spotChecks/4
}

func (t *tensorSurvey) examineAll(entries []int) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(j int) bool { return t.seen[j] })
	examine := func(p probe, j int) finding { return p.examine(j, t.grad[j], t.settings.Slack, t.horizon) }
	for _, f := range inBatches(t.blackBox, entries, examine) {
		t.seen[f.index] = true
		f.index -= t.offset
		if f.kink {
			t.kinks++
			continue
		}
		t.add(f.sample)
		t.samples = append(t.samples, f.sample)
		t.stray = t.stray || f.stray
		if f.off(t.precision.limits().tolerance) {
			t.wrong++
		}
		if f.doubt {
			t.open = t.array(nil).Entry(f.index) + " is lost beside far larger terms, and the large steps that do show it disagree with the gradient; check it at a point of more even scale"
		}
	}
}
