package search

import (
	"pgregory.net/rapid"

	"github.com/nabla/nabla/nn"
)

// Family is a kind of case to search: how to draw one, and how to cut one down.
type Family struct {
	Draw *rapid.Generator[nn.Case]
	// Smaller lists valid cases with less structure than c (a row, a unit or a
	// layer fewer), the boldest cut first. The search simplifies the numbers
	// in Inputs and Upstream by itself.
	Smaller func(c nn.Case) []nn.Case
}
