package golden

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

type tolerance struct{ relative, absolute float64 }

func (t tolerance) String() string {
	return fmt.Sprintf("%g relative, %g absolute", t.relative, t.absolute)
}

// diff lists what differs between got and a stored file. It is empty if nothing does.
func (t tolerance) diff(got snapshot, file string) string {
	stored, err := parse(file)
	if err != nil {
		return err.Error()
	}
	want, err := stored.byPath()
	if err != nil {
		return err.Error()
	}
	var changes []string
	total := len(got)
	for _, e := range got {
		if old, ok := want[e.path]; !ok {
			changes = append(changes, fmt.Sprintf("%s: new, %s", e.path, e.value))
		} else if change := t.change(e.value, old); change != "" {
			changes = append(changes, e.path+": "+change)
		}
		delete(want, e.path)
	}
	for _, e := range stored {
		if _, left := want[e.path]; left {
			changes, total = append(changes, fmt.Sprintf("%s: gone, was %s", e.path, e.value)), total+1
		}
	}
	if len(changes) == 0 {
		return ""
	}
	summary := fmt.Sprintf("%d of %d values moved (tolerance %v)", len(changes), total, t)
	const shown = 20
	if len(changes) > shown {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return summary + "\n  " + strings.Join(changes, "\n  ")
}

// change describes how a value moved. It is empty if it did not.
func (t tolerance) change(got, want string) string {
	if got == want {
		return ""
	}
	change := fmt.Sprintf("got %s, want %s", got, want)
	a, gotErr := strconv.ParseFloat(got, 64)
	b, wantErr := strconv.ParseFloat(want, 64)
	switch gap := math.Abs(a - b); {
	case gotErr != nil || wantErr != nil || math.IsInf(b, 0):
		return change
	case gap <= t.relative*math.Abs(b)+t.absolute:
		return ""
	default:
		return fmt.Sprintf("%s (off by %.1e)", change, gap)
	}
}
