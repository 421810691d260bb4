package grade

import (
	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/fuzz/search"
	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

// differences reports whether a dense network's gradients come from finite
// differences. With an input of 1e-25, nudging the first weights cannot move
// the loss by one bit, so differences give 0 where the chain rule gives a tiny
// but exact number.
func differences(findings []search.Finding, impl search.Implementation) (bool, error) {
	for _, f := range findings {
		op, dense := f.Problem.Op.(nn.Dense)
		if !dense || f.Answer.Raised != nil || !roughlyRight(f.Answer.Grads[0], f.Problem.Solution[0].Array) {
			continue
		}
		probe := f.Problem.Clone()
		floats.Scale(1e-25, probe.Given[0].Data)
		if op.L2 != 0 {
			clear(probe.Inputs[0].Data) // or the penalty would swamp the rest
		}
		want, err := probe.Backward()
		if err != nil || allZero(want[:1]) {
			continue
		}
		answers, err := impl([]nn.Case{probe})
		if err != nil || answers[0].Raised != nil {
			return false, err
		}
		return allZero(answers[0].Grads[:1]), nil
	}
	return false, nil
}

func roughlyRight(got, want nn.Array) bool {
	return len(got.Data) == len(want.Data) && !allZero([]nn.Array{want}) && oracle.RelativeError(got.Data, want.Data) < 0.01
}
