package network

import (
	"testing"

	"github.com/nabla/nabla/fuzz"
	"github.com/nabla/nabla/nn"
)

func TestBackprop(t *testing.T) {
	fuzz.Network(t, fuzz.Spec{Hidden: nn.Tanh, Output: nn.Sigmoid, Loss: nn.BinaryCrossEntropy}, Backprop)
}
