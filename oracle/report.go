package oracle

import (
	"fmt"
	"strings"
)

// Verdict is the answer to "is this gradient right?".
type Verdict string

// The verdicts on a gradient.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Report is the outcome of one check.
type Report struct {
	Verdict Verdict
	// Reason says in a sentence what is wrong, or why the question is open and
	// what to change.
	Reason string
	// Pattern describes the fault across tensors, where it has a shape.
	Pattern string
	// Precision is the one that the gradient was held to.
	Precision Precision
	Tensors   []TensorReport
}

// TensorReport is the outcome for one tensor.
type TensorReport struct {
	Tensor
	Verdict Verdict
	// Fault is the kind of failure; it is empty unless the verdict is Fail.
	Fault Fault
	// Error is ‖got−want‖ / (‖got‖+‖want‖). Bound is the oracle's own
	// uncertainty on the same scale.
	Error, Bound float64
	// Kinks counts the entries that were left out for having no derivative.
	Kinks int
	// Worst holds the entries that are furthest off, the worst first.
	Worst []Entry
	// Pattern describes the fault, as in "every entry is 2 times too large".
	Pattern string
}

// Fault is the way in which a tensor fails.
type Fault string

// The faults, in the order in which they are looked for.
const (
	WrongShape Fault = "shape"
	NotFinite  Fault = "not finite"
	WrongValue Fault = "value"
)

// Entry is one number of a gradient beside the oracle's.
type Entry struct {
	Index     []int
	Got, Want float64
}

// String writes the report for a person, with passing tensors folded.
func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s", r.Verdict, r.Reason)
	for _, t := range r.Tensors {
		if t.Verdict != Pass {
			fmt.Fprintf(&text, "\n  %s: error %.2e %s %v", t.Name, t.Error, t.Pattern, t.Worst)
		}
	}
	return text.String()
}
