package sandbox

import (
	"testing"
	"time"
)

func TestClockLeavesOutWaitingForAProcessor(t *testing.T) {
	const ticks = 400
	for name, test := range map[string]struct {
		// What the kernel adds to its counts, once in every so many ticks.
		computing, queuing time.Duration
		every              int
		want               float64 // the share of the wall time that counts
	}{
		"computing":                {Tick, 0, 1, 1},
		"sleeping":                 {0, 0, 1, 1},
		"one of five on a core":    {Tick / 5, 4 * Tick / 5, 1, 0.2},
		"long waits, told late":    {Tick, 9 * Tick, 10, 0.1},
		"crowded by its own":       {2 * Tick, 30 * Tick, 1, 1},
		"never getting to run":     {0, Tick, 1, 0.05},
		"sleeping, and woken late": {0, Tick / 10, 1, 0.9},
	} {
		var c clock
		var now usage
		var spent time.Duration
		for i := 1; i <= ticks; i++ {
			if i%test.every == 0 {
				now.computing, now.queuing = now.computing+test.computing, now.queuing+test.queuing
			}
			spent += c.advance(Tick, now)
		}
		if got := float64(spent) / float64(ticks*Tick); got < test.want-0.01 || got > test.want+0.07 {
			t.Errorf("%s: %.2f of the time counted, want %.2f", name, got, test.want)
		}
	}
}
