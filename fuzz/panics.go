package fuzz

import (
	"fmt"
	"runtime"
	"strings"
)

// crash is a panic in the code under test.
type crash struct {
	value any
	site  string
}

func (c *crash) Error() string { return fmt.Sprintf("panic: %v%s", c.value, c.site) }

// catch calls f, and returns its panic if there is one.
func catch(f func()) (c *crash) {
	defer func() {
		if value := recover(); value != nil {
			c = &crash{value, panicSite()}
		}
	}()
	f()
	return nil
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
