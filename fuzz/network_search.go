package fuzz

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/nabla/nabla/fuzz/search"
	"github.com/nabla/nabla/nn"
	"github.com/nabla/nabla/oracle"
)

const defaultCases = 200

// searchFamily fails the test unless answer is right on cases drawn from the family.
func searchFamily(t testing.TB, family search.Family, answer func(nn.Case) search.Answer, cases int, seed uint64) {
	t.Helper()
	if cases < 0 {
		t.Fatalf("fuzz: cannot try %d cases", cases)
		return
	}
	cases = int(setting(t, "NABLA_CASES", uint64(cmp.Or(cases, defaultCases))))
	seed = setting(t, "NABLA_SEED", seed)
	problems, err := family.Problems(seed, cases)
	if err != nil {
		t.Fatalf("fuzz: %v", err)
		return
	}
	result, err := family.Run(problems, search.Each(guarded(answer)))
	switch {
	case err != nil:
		t.Fatalf("fuzz: %v", err)
	case result.Verdict == oracle.Pass:
		t.Logf("%v", result)
	default:
		t.Fatalf("%v\nreplay: NABLA_SEED=%d NABLA_CASES=%d go test -run '^%s$'", result, seed, cases, t.Name())
	}
}

// setting returns the number in an environment variable, or otherwise.
func setting(t testing.TB, name string, otherwise uint64) uint64 {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return otherwise
	}
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		t.Fatalf("fuzz: %s is %q, but it must be a whole number", name, text)
	}
	return n
}

// guarded turns a panic into an answer that names the line.
func guarded(answer func(nn.Case) search.Answer) func(nn.Case) search.Answer {
	return func(c nn.Case) (a search.Answer) {
		defer func() {
			if raised := recover(); raised != nil {
				a.Raised = fmt.Errorf("panic: %v%s", raised, panicSite())
			}
		}()
		return answer(c)
	}
}

// panicSite names the innermost caller that is in neither the runtime nor gonum.
func panicSite() string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "gonum.org/") {
			return fmt.Sprintf(", at %s:%d", frame.File, frame.Line)
		}
	}
	return ""
}
