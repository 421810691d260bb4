package fuzz

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nabla/nabla/fuzz/saved"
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
	folder := saved.For(t.Name())
	problems, err := family.Problems(seed, cases)
	if err == nil {
		problems, err = withSaved(folder, problems)
	}
	if err != nil {
		t.Fatalf("fuzz: %v", err)
		return
	}
	result, err := family.Run(problems, search.Each(guarded(answer)))
	if err != nil {
		t.Fatalf("fuzz: %v", err)
		return
	}
	if result.Verdict == oracle.Pass {
		t.Logf("%v", result)
		return
	}
	message := fmt.Sprintf("%v\nreplay: NABLA_SEED=%d NABLA_CASES=%d go test -run '^%s$'", result, seed, cases, regexp.QuoteMeta(t.Name()))
	if result.Failure != nil {
		if c, err := saved.FromCase(result.Failure.Problem.Case); err == nil {
			message += "\n" + folder.Offer(c)
		}
	}
	t.Fatalf("%s", message)
}

// withSaved puts the test's saved cases before the drawn ones. It leaves out
// those of another kind of op, which belong to another call in the same test.
func withSaved(folder saved.Folder, drawn []search.Problem) ([]search.Problem, error) {
	cases, err := folder.Load()
	if err != nil || len(drawn) == 0 {
		return drawn, err
	}
	var problems []search.Problem
	for _, c := range cases {
		op := reflect.New(reflect.TypeOf(drawn[0].Op))
		if json.Unmarshal(c.Options, op.Interface()) != nil {
			continue
		}
		candidate := c.With(op.Elem().Interface().(nn.Op))
		if !slices.ContainsFunc(drawn, func(p search.Problem) bool { return sameKind(p.Op, candidate.Op) }) {
			continue
		}
		problem, err := search.Solve(candidate)
		if _, dense := candidate.Op.(nn.Dense); err != nil && dense {
			return nil, fmt.Errorf("%s: %w", c.Path, err)
		} else if err != nil {
			continue
		}
		problem.Hard = true
		problems = append(problems, problem)
	}
	return append(problems, drawn...), nil
}

// sameKind reports whether code written for one op is meant for the other too.
// A dense network's depth may differ, but not its activations or its loss.
func sameKind(a, b nn.Op) bool {
	_, dense := a.(nn.Dense)
	return !dense || a.String() == b.String()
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
