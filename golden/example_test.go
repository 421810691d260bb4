package golden_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/nabla/nabla/golden"
)

func ExampleAssert() {
	t := exampleT{} // in a test, this is the *testing.T

	// Descend on (w − 3)², keeping the loss and the gradient at each step.
	var run struct{ Loss, Gradient []float64 }
	for w := 0.0; len(run.Loss) < 3; w -= 0.25 * 2 * (w - 3) {
		run.Loss = append(run.Loss, (w-3)*(w-3))
		run.Gradient = append(run.Gradient, 2*(w-3))
	}
	golden.Assert(t, "descent", run, nil)

	file, _ := os.ReadFile("testdata/golden/descent.golden")
	fmt.Print(string(file))
	// Output:
	// nabla golden 1
	// Loss[0]	9
	// Loss[1]	2.25
	// Loss[2]	0.5625
	// Gradient[0]	-6
	// Gradient[1]	-3
	// Gradient[2]	-1.5
}

// exampleT prints failures, so that they spoil the example's output.
type exampleT struct{ testing.TB }

func (exampleT) Helper()                           {}
func (exampleT) FailNow()                          {}
func (exampleT) Error(args ...any)                 { fmt.Println(args...) }
func (exampleT) Errorf(format string, args ...any) { fmt.Printf(format, args...) }
