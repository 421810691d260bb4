package nn

import "fmt"

// routingMistakes send the right numbers to the wrong place, or the wrong
// numbers to the layer below.
var routingMistakes = []mistake{{
	name:     "wrong-gradient-slot",
	summary:  "Each hidden layer's gradient is stored in the last layer's place, so it overwrites that one and its own stays zero.",
	right:    "gradients[l] = …",
	hiddenBy: "With equal widths every gradient has the same shape, so nothing complains.",
	forms: []form{{wrong: "gradients[last] = …", places: []Place{HiddenLayers, HiddenLayers | WeightsOnly, HiddenLayers | BiasesOnly}, tensor: func(s *tensorSteps) {
		s.slot = func(p *Pass, _ int) int { return p.last() }
	}}},
}, {
	name:     "missing-transpose",
	summary:  "A matrix product has one of its factors the wrong way round.",
	right:    "Wᵀδ and dW = δ·aᵀ (δ·Wᵀ and aᵀ·δ where samples are rows)",
	hiddenBy: "With square matrices the shapes still fit, and with width 1 so do the numbers.",
	forms: []form{
		{wrong: "W·δ", places: []Place{0, OutputLayer, HiddenLayers}, layer: func(s *layerSteps) {
			s.pullBack = func(p *Pass, l int, _, delta Array) Array { return p.product(plain(delta), plain(p.net.weights(l))) }
		}},
		{wrong: "dW = a·δᵀ", places: anyWeights, tensor: func(s *tensorSteps) {
			right := s.gradient
			s.gradient = func(p *Pass, l int, delta Array) Array { return right(p, l, delta).T() }
		}},
		{wrong: "dW = δ·a", places: anyWeights, tensor: func(s *tensorSteps) {
			s.gradient = func(p *Pass, l int, delta Array) Array { return p.product(plain(p.A[l]), plain(delta)) }
		}},
	},
}, {
	name:     "updated-weights-in-backward",
	summary:  "A layer's weights are updated before the error is carried back through them, so the layers below see the new ones.",
	right:    "Wᵀδ, with W as it was in the forward pass",
	hiddenBy: "The difference shrinks with the learning rate.",
	forms: []form{{places: everywhere, example: 0.5, tuned: func(rate float64) form {
		rate = max(rate, 1e-6)
		return form{wrong: fmt.Sprintf("(W − %.4g·dW)ᵀδ", rate), layer: func(s *layerSteps) {
			s.pullBack = func(p *Pass, l int, _, delta Array) Array {
				w := p.net.weights(l)
				dW := p.plus(s.weights.gradient(p, l, delta), s.weights.penalty(p), w)
				return p.product(plain(delta), transposed(p.plus(w, -rate, dW)))
			}
		}}
	}}},
}, {
	name:     "raw-error-propagated",
	summary:  "The layer below is handed the error from before it was multiplied by this layer's slope.",
	right:    "Wᵀδ, with δ = error ⊙ σ′(z)",
	hiddenBy: "The last layer is right and the others mostly keep their signs, so the network trains.",
	forms: []form{
		{wrong: "Wᵀ·error", places: []Place{OutputLayer, HiddenLayers, 0}, layer: pullBackIncoming},
		{wrong: "Wᵀ·∂L/∂a, under cross-entropy", places: []Place{OutputLayer, 0}, when: crossEntropy, byHand: true, layer: pullBackIncoming},
	},
}, {
	name:     "dropped-unit",
	summary:  "The sum that carries the error back skips one unit, as if it were a bias unit.",
	right:    "Σ over every unit j of W[j]·δ[j]",
	hiddenBy: "With many units, one unit's share is small.",
	forms: []form{
		{wrong: "Σ over all units but the last", places: []Place{0, OutputLayer, HiddenLayers}, layer: dropUnit(func(units int) int { return units - 1 })},
		{wrong: "Σ over all units but the first", places: everywhere, layer: dropUnit(func(int) int { return 0 })},
	},
}}

func pullBackIncoming(s *layerSteps) {
	right := s.pullBack
	s.pullBack = func(p *Pass, l int, incoming, _ Array) Array { return right(p, l, incoming, incoming) }
}

func dropUnit(which func(units int) int) func(*layerSteps) {
	return func(s *layerSteps) {
		right := s.pullBack
		s.pullBack = func(p *Pass, l int, incoming, delta Array) Array {
			without := func(a Array) Array {
				a = p.scaled(a, 1)
				for i := range a.Shape[0] {
					a.row(i)[which(a.Shape[1])] = 0
				}
				return a
			}
			return right(p, l, without(incoming), without(delta))
		}
	}
}
