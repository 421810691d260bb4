package nn

import "slices"

// Variants lists the broken variants that apply to this kind of network.
// Those that replace a step come before those that adjust its result, so that
// any of them combine when given in this order.
func (d Dense) Variants() []Bug {
	var bugs []Bug
	for _, m := range slices.Concat(slopeMistakes, routingMistakes, batchMistakes, outputMistakes, penaltyMistakes) {
		for _, f := range m.forms {
			if f.when != nil && !f.when(d) {
				continue
			}
			for _, place := range f.places {
				if place&(FirstHiddenLayer|LastHiddenLayer) == 0 || len(d.Activations) > 2 {
					bugs = append(bugs, m.bug(f, place))
				}
			}
		}
	}
	return bugs
}

// mistake is one named kind of bug, in the forms that it takes.
type mistake struct {
	name, step, summary, right, hiddenBy string
	forms                                []form
}

// form is one way to write a mistake, and the places where it is made. It has
// one of layer, tensor and tuned.
type form struct {
	wrong  string
	places []Place
	when   func(Dense) bool // nil means any network

	layer  func(*layerSteps)
	tensor func(*tensorSteps)
	// tuned makes the form for a value of its free number; example is one such value.
	tuned   func(v float64) form
	example float64
	// byHand marks a form that, at the output, needs the chain rule written
	// out, because the usual a − y has no slope in it to get wrong.
	byHand bool
}

func (m mistake) bug(f form, place Place) Bug {
	bug := Bug{Name: m.name, Step: m.step, Summary: m.summary, Right: m.right, HiddenBy: m.hiddenBy, Place: place}
	if tuned := f.tuned; tuned != nil {
		bug.Tune = func(v float64) Bug { return m.bug(tuned(v), place) }
		f = tuned(f.example)
	}
	bug.Wrong = f.wrong
	bug.Edit = func(steps *denseSteps) {
		for l := range *steps {
			if s := &(*steps)[l]; place.covers(l, len(*steps)) {
				s.fused = s.fused && !f.byHand
				f.edit(s, place)
			}
		}
	}
	return bug
}

func (f form) edit(s *layerSteps, place Place) {
	if f.layer != nil {
		f.layer(s)
		return
	}
	if place&BiasesOnly == 0 {
		f.tensor(&s.weights)
	}
	if place&WeightsOnly == 0 {
		f.tensor(&s.biases)
	}
}

// Sets of places.
var (
	everywhere  = []Place{0}
	atOutput    = []Place{OutputLayer}
	atHidden    = []Place{HiddenLayers}
	anyHidden   = []Place{HiddenLayers, FirstHiddenLayer, LastHiddenLayer}
	anyLayers   = append([]Place{HiddenLayers, OutputLayer, 0}, anyHidden[1:]...)
	inOneHidden = []Place{FirstHiddenLayer | WeightsOnly, FirstHiddenLayer | BiasesOnly, LastHiddenLayer | WeightsOnly, LastHiddenLayer | BiasesOnly}
	anyTensors  = []Place{0, WeightsOnly, BiasesOnly}
	anyWeights  = []Place{WeightsOnly, HiddenLayers | WeightsOnly, OutputLayer | WeightsOnly}
	anyBiases   = []Place{BiasesOnly, HiddenLayers | BiasesOnly, OutputLayer | BiasesOnly}
	anyPlace    = slices.Concat([]Place{0, HiddenLayers, OutputLayer}, anyWeights, anyBiases)
)

// Kinds of network.
func averaged(d Dense) bool      { return !d.Sum }
func summed(d Dense) bool        { return d.Sum }
func penalised(d Dense) bool     { return d.L2 != 0 }
func crossEntropy(d Dense) bool  { return d.Loss.partner() != "" }
func softmaxOutput(d Dense) bool { return d.output() == Softmax }

// scaleGradient multiplies a tensor's gradient by a factor.
func scaleGradient(factor func(p *Pass, l int) float64) func(*tensorSteps) {
	return func(s *tensorSteps) {
		right := s.gradient
		s.gradient = func(p *Pass, l int, delta Array) Array { return p.scaled(right(p, l, delta), factor(p, l)) }
	}
}

// scaleError multiplies the output error by a factor.
func scaleError(factor func(p *Pass) float64) func(*layerSteps) {
	return func(s *layerSteps) {
		right := s.outputError
		s.outputError = func(p *Pass, s *layerSteps, a Array) Array { return p.scaled(right(p, s, a), factor(p)) }
	}
}

func constant(v float64) func(*Pass) float64 { return func(*Pass) float64 { return v } }
