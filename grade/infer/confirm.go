package infer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/nabla/nabla/fuzz/search"
	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
	"github.com/nabla/nabla/oracle/diagnose"
)

// fitted marks a doubt about a network whose loss was found, which a black box could not dispel.
type fitted struct{ error }

// caseCount is how many cases the network is judged on.
func (n network) caseCount() int {
	if slices.Max(n.sizes) > 100 {
		return 12
	}
	return 24
}

// sampled finds the smallest sizes at which the code runs, and its answers to a few cases.
func (p *prober) sampled(n network) (network, samples, error) {
	const count = 3
	var failed error
	for _, n = range n.smaller() {
		family, err := n.networks().Family()
		if err != nil {
			return n, samples{}, err
		}
		var s samples
		for seed := range count {
			c := family.Draw.Example(seed)
			answers, _ := p.implementation(n)([]nn.Case{c}) // what goes wrong is in the answer
			if failed = answers[0].Raised; failed != nil {
				break
			}
			s.cases, s.answers = append(s.cases, c), append(s.answers, answers[0])
		}
		if failed == nil {
			return n, s, nil
		}
	}
	return n, samples{}, failed
}

// confirm puts the network through the cases that it will be judged on. The
// error says why the reading is in doubt, so that it may not be blamed.
func (in *inference) confirm(n network) (*reading, error) {
	n, s, err := in.sampled(n)
	if err != nil {
		return nil, err
	}
	n, ok := n.fit(s)
	if !ok {
		return nil, errors.New("the last layer's gradient is that of no standard loss, as happens with Adam, clipping or a loss of your own")
	}
	// Many routines and forms lead to the same numbers.
	key := fmt.Sprintf("%v %.6g", n.op, s.got(0))
	if in.doubted[key] != nil {
		return nil, in.doubted[key]
	}
	family, err := n.networks().Family()
	if err != nil {
		return nil, err
	}
	problems, err := family.Problems(0, n.caseCount())
	if err != nil {
		return nil, err
	}
	result, err := search.Try(problems, in.implementation(n))
	switch {
	case err != nil:
		return nil, err
	case result.Verdict == oracle.Inconclusive:
		return nil, errors.New(result.Reason)
	case result.Verdict == oracle.Pass:
		return &reading{network: n, right: true}, nil
	}
	if in.held != nil { // only a pass could change the outcome now
		return nil, fitted{errors.New(result.Reason)}
	}
	r := &reading{network: n, bugs: diagnose.Names(diagnose.Explain(search.Observations(result.Findings), result.Precision, diagnose.MostBugs).Bugs)}
	if err := in.doubt(r, result.Findings); err != nil {
		in.doubted[key] = fitted{err}
		return r, in.doubted[key]
	}
	return r, nil
}

// doubt says why a failure may be the reading's and not the code's, or returns nil.
func (in *inference) doubt(r *reading, findings []search.Finding) error {
	const plain = 1e-3 // an error that no rounding or guard against overflow makes
	plainlyWrong, still := 0, make([]int, len(r.grads))
	for _, f := range findings {
		if f.Answer.Raised != nil {
			return fmt.Errorf("it crashes on some numbers: %w", f.Answer.Raised)
		}
		if slices.ContainsFunc(f.Report.Tensors, func(t oracle.TensorReport) bool {
			return t.Verdict == oracle.Fail && (t.Error > plain || t.Fault == oracle.WrongShape)
		}) {
			plainlyWrong++
		}
		for i, g := range f.Answer.Grads {
			if r.grads[i] != "" && floats.Norm(g.Data, 1) == 0 {
				still[i]++
			}
		}
	}
	switch untouched := slices.Index(still, len(findings)); {
	case untouched >= 0 && (r.composed || r.bugs == nil):
		return fmt.Errorf("nothing that was called gives a gradient for %s", findings[0].Problem.Inputs[untouched].Name)
	case r.op.L2 != 0 && (r.bugs == nil || slices.ContainsFunc(r.bugs, func(name string) bool { return strings.Contains(name, "l2") })):
		return errors.New("it decays its weights, in a way that is no standard penalty")
	case r.bugs != nil:
		return nil
	case 2*plainlyWrong < len(findings):
		return errors.New("its gradient is off only slightly or only on some cases, as happens with clipping or finite differences")
	}
	return in.tempered(r.routine)
}

// tempered reports a call by which the routine may leave the gradient on purpose.
func (f *facts) tempered(r routine) error {
	reached := f.reached(r.calls, func(name string) bool {
		return !unitName(name) && (!lossName(name) && !initName(name) || backwardName(name) || updateName(name))
	})
	if i := slices.IndexFunc(reached, temperName); i >= 0 {
		return fmt.Errorf("its gradient is not the plain one, but it calls %s, so that may be meant", reached[i])
	}
	return nil
}

// batched reports whether the routine is meant to take several samples at once.
func (f *facts) batched(r routine) bool {
	if slices.Contains(r.run, "own.turn()") && r.target.ID == 0 {
		return true
	}
	used := false
	for _, u := range f.Uses {
		if u.Callee == r.target.Name {
			if used = true; !u.Sample {
				return true
			}
		}
	}
	reached := f.reached(r.calls, func(name string) bool { return !unitName(name) && !lossName(name) })
	return !used && (slices.Contains(reached, "sum") || slices.Contains(reached, "mean"))
}
