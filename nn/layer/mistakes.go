package layer

import "github.com/nabla/nabla/nn"

// mistake is what the variants of one name share.
type mistake struct{ name, summary, hiddenBy string }

// as returns one form of the mistake; edit is a func(*S) for some steps S.
func (m mistake) as(wrong, right string, edit any) nn.Bug {
	return nn.Bug{Name: m.name, Summary: m.summary, HiddenBy: m.hiddenBy, Wrong: wrong, Right: right, Edit: edit}
}

// hidden returns the mistake for a form that other inputs hide.
func (m mistake) hidden(by string) mistake {
	m.hiddenBy = by
	return m
}

// within turns bugs in the steps Inner into bugs in one part of the steps Outer.
func within[Outer, Inner any](part func(*Outer) *Inner, bugs []nn.Bug) []nn.Bug {
	for i, bug := range bugs {
		bugs[i].Edit = func(s *Outer) { nn.Apply(part(s), bug) }
	}
	return bugs
}

// The mistakes that more than one file has a form of.
var (
	flippedSign = mistake{"flipped-sign",
		"The gradient has the wrong sign, so a descent step would climb.",
		"A test that compares only sizes or norms cannot see a sign."}
	upstreamMisapplied = mistake{"upstream-misapplied",
		"The chain rule takes the gradient from above exactly once. Here it is left out or used again.",
		"An upstream gradient of all ones changes nothing."}
	wrongLocalDerivative = mistake{"wrong-local-derivative",
		"The rule for one operation is not that operation's derivative.",
		"Operands of 0 or 1, equal operands, or a test that never uses the operation."}
	missingActivationDerivative = mistake{"missing-activation-derivative",
		"The gradient passes through a non-linear function as if the function were not there.",
		"Inputs at which the slope is 1: positive ones for ReLU, tiny ones for tanh."}
	missingTranspose = mistake{"missing-transpose",
		"A matrix product in the backward pass has a factor the wrong way round.",
		"Square matrices let it run, and symmetric or 1×1 ones make it right."}
	biasNotSummed = mistake{"bias-not-summed",
		"Every sample uses the same bias, so its gradient is the sum of all their shares.",
		"With one sample there is nothing to add up."}
	biasSummedOverAll = mistake{"bias-summed-over-all",
		"The sum for the bias runs over the units too, which leaves one number where each unit needs its own.",
		"A layer with one unit."}
	accumulatorOverwritten = mistake{"accumulator-overwritten",
		"A gradient that is a sum of several terms loses terms, as when = stands for +=.",
		"A sum of one term: one sample, one step or one window."}
	doubleBatchMean = mistake{"double-batch-mean",
		"The gradient is divided by the number of samples once more than the loss is.",
		"With one sample the division does nothing."}
	earlyReturn = mistake{"early-return",
		"The function returns from inside a loop, so only the loop's first round counts.",
		"A loop that has just one round: one sample, one window, one word."}
	heightWidthSwapped = mistake{"height-width-swapped",
		"A height stands where a width belongs, so the gradient lands in the wrong cell or outside the array.",
		"Square images and square windows."}
	windowOverwrite = mistake{"window-overwrite",
		"A cell that feeds several outputs needs the gradient from each; here a later one erases the earlier.",
		"Windows that never overlap, such as 2×2 with stride 2, with a single filter."}
	duplicateIndexLost = mistake{"duplicate-index-lost",
		"An index that occurs several times gets only one of its gradients. In NumPy a[indices] += g does this; np.add.at does not.",
		"Indices that are all different."}
	maskNotApplied = mistake{"mask-not-applied",
		"The forward pass leaves out the masked positions, but the backward pass still sends them a gradient.",
		"A mask of all ones."}
	softmaxDiagonalOnly = mistake{"softmax-diagonal-only",
		"Softmax is treated as if each probability depended on its own score alone. It depends on every score in its row.",
		"Looking only at the true class, or testing only the fused p − y formula."}
	softmaxWrongAxis = mistake{"softmax-wrong-axis",
		"A sum that belongs to one row of the softmax runs down the rows, or over the whole array.",
		"With one row, the sum over the whole array is the right one."}
	bpttStateOffByOne = mistake{"bptt-state-off-by-one",
		"The backward pass uses the state of the wrong time step. A step's weights met the state from before it, starting with the initial one.",
		"A state that hardly changes from step to step."}
)
