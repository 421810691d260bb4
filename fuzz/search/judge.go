package search

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

// Cause is what made a case fail.
type Cause string

// The causes, in the order in which they are looked for.
const (
	Raised        Cause = "raised"
	WrongForward  Cause = "forward"
	WrongGradient Cause = "gradient"
)

// Finding is one case, an answer to it, and the judgement of that answer.
type Finding struct {
	Problem Problem
	Answer  Answer
	// Cause is empty unless the verdict is Fail.
	Cause Cause
	// Report is on the gradients, or on the outputs for WrongForward.
	Report oracle.Report
	// Allowed is the harmless departure, if any, that the gradient passed with.
	Allowed *nn.Bug
}

// Judge compares an answer with the right ones.
func (p Problem) Judge(answer Answer, precision oracle.Precision) Finding {
	f := Finding{Problem: p, Answer: answer}
	if answer.Raised != nil {
		f.Cause, f.Report = Raised, oracle.Report{Verdict: oracle.Fail, Reason: answer.Raised.Error(), Precision: precision}
		return f
	}
	if f.Report = p.judgeOutputs(answer.Outputs, precision); f.Report.Verdict == oracle.Fail {
		f.Cause = WrongForward
		return f
	}
	if f.Report = p.Solution.Judge(answer.Grads, precision); f.Report.Verdict == oracle.Fail && !f.allow(precision) {
		f.Cause = WrongGradient
	}
	return f
}

// judgeOutputs fails the first output that is not the reference's.
func (p Problem) judgeOutputs(outputs []nn.Array, precision oracle.Precision) oracle.Report {
	for _, want := range p.Outputs {
		i := slices.IndexFunc(outputs, func(a nn.Array) bool { return a.Name == want.Name })
		if i < 0 {
			continue
		}
		// A forward pass is only asked to be the right formula. The ε that
		// people add inside a logarithm moves a loss by as much as ε/p.
		share := 1e-6
		if len(want.Shape) == 0 {
			share = 1e-3
		}
		estimate := oracle.Estimate{Array: want, Bound: make([]float64, len(want.Data))}
		for j, v := range want.Data {
			estimate.Bound[j] = share * (max(v, -v) + 0.1)
		}
		if r := (oracle.Solution{estimate}).Judge(outputs[i:i+1], precision); r.Verdict == oracle.Fail {
			r.Reason, r.Pattern = fmt.Sprintf("the forward pass gives another %s than it should", want.Name), ""
			if got := outputs[i].Shape; !slices.Equal(got, want.Shape) {
				r.Reason = fmt.Sprintf("the forward pass gives %s the shape %v, not %v", want.Name, got, want.Shape)
			}
			return r
		}
	}
	return oracle.Report{}
}

// allow passes a gradient that is right but for one of the op's allowances.
func (f *Finding) allow(precision oracle.Precision) bool {
	op, ok := f.Problem.Op.(interface{ Allowances() []nn.Bug })
	_, dense := f.Problem.Op.(nn.Dense)
	if !ok || dense && !f.Problem.Hard && f.worstError() > 0.1 { // there ε is felt only in saturation
		return false
	}
	exact, err := f.Problem.Backward()
	if err != nil || f.fault() != oracle.WrongValue || len(f.Answer.Grads) != len(exact) {
		return false
	}
	last := len(exact) - 1
	for _, allowance := range op.Allowances() {
		grads, err := f.Problem.Backward(allowance)
		if err != nil || floats.Distance(grads[last].Data, f.Answer.Grads[last].Data, 2) > floats.Distance(exact[last].Data, f.Answer.Grads[last].Data, 2) {
			continue
		}
		// Only the allowance's effect is taken from the reference, so that a
		// slip in the reference cannot excuse itself.
		solution := slices.Clone(f.Problem.Solution)
		for i := range solution {
			floats.Sub(grads[i].Data, exact[i].Data)
			floats.Add(grads[i].Data, solution[i].Data)
			solution[i].Data = grads[i].Data
		}
		if r := solution.Judge(f.Answer.Grads, precision); r.Verdict != oracle.Fail {
			f.Report, f.Allowed = r, &allowance
			return true
		}
	}
	return false
}

// worstError is the largest error of any failing tensor; a crash counts as 1.
func (f Finding) worstError() float64 {
	worst := 0.0
	for _, t := range f.Report.Tensors {
		if t.Verdict == oracle.Fail {
			worst = max(worst, t.Error)
		}
	}
	if f.Cause == Raised {
		return 1
	}
	return worst
}

// fault is the gravest way in which a tensor fails.
func (f Finding) fault() oracle.Fault {
	for _, fault := range []oracle.Fault{oracle.WrongShape, oracle.NotFinite, oracle.WrongValue} {
		if slices.ContainsFunc(f.Report.Tensors, func(t oracle.TensorReport) bool { return t.Fault == fault }) {
			return fault
		}
	}
	return ""
}
