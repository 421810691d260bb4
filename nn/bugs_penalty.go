package nn

// penaltyMistakes are made in the derivative of the L2 penalty, λ/2·ΣW².
var penaltyMistakes = []mistake{{
	name:     "missing-l2-term",
	summary:  "The loss has an L2 penalty, but its derivative is not added to the weights' gradient.",
	right:    "dW = data part + λW",
	hiddenBy: "It vanishes when λ is 0 and is lost in the noise when the weights are tiny.",
	forms:    []form{{wrong: "dW = data part", places: anyWeights, when: penalised, tensor: scalePenalty(constant(0))}},
}, {
	name:     "l2-factor-two",
	summary:  "The penalty's derivative is off by a factor of two: λ/2·ΣW² gives λW, and λ·ΣW² gives 2λW.",
	right:    "λW, for λ/2·ΣW²",
	hiddenBy: "It vanishes when λ is 0, and otherwise acts like another λ.",
	forms: []form{
		{wrong: "2λW", places: anyWeights, when: penalised, tensor: scalePenalty(constant(2))},
		{wrong: "λW/2", places: anyWeights, when: penalised, tensor: scalePenalty(constant(0.5))},
	},
}, {
	name:     "l2-wrong-sign",
	summary:  "The penalty's derivative is subtracted, so training makes the weights grow.",
	right:    "dW = data part + λW",
	hiddenBy: "It vanishes when λ is 0, and a small λ does its harm slowly.",
	forms:    []form{{wrong: "dW = data part − λW", places: anyWeights, when: penalised, tensor: scalePenalty(constant(-1))}},
}, {
	name:     "l2-batch-scaling",
	summary:  "The penalty is divided by the number of samples in one of the two passes and not in the other.",
	right:    "the same λ in the loss and in the gradient",
	hiddenBy: "It vanishes with one sample or when λ is 0.",
	forms: []form{
		{wrong: "λW / N", places: anyWeights, when: penalised, tensor: scalePenalty(func(p *Pass) float64 { return 1 / float64(p.rows()) })},
		{wrong: "λW · N", places: anyWeights, when: penalised, tensor: scalePenalty(func(p *Pass) float64 { return float64(p.rows()) })},
	},
}, {
	name:     "l2-on-bias",
	summary:  "The biases' gradient has a penalty term, but the loss penalises the weights only.",
	right:    "db = Σ δ",
	hiddenBy: "Biases usually start at zero, where λb is zero too.",
	forms: []form{{wrong: "db = Σ δ + λb", places: anyBiases, when: penalised, tensor: func(s *tensorSteps) {
		s.penalty = func(p *Pass) float64 { return p.net.Op.L2 }
	}}},
}}

func scalePenalty(factor func(*Pass) float64) func(*tensorSteps) {
	return func(s *tensorSteps) {
		right := s.penalty
		s.penalty = func(p *Pass) float64 { return factor(p) * right(p) }
	}
}
