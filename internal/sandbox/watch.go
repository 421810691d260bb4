package sandbox

import "time"

// Tick is how often a process is looked at, and so how finely Spent counts.
const Tick = 25 * time.Millisecond

// Spent returns the time that the process has spent computing or sleeping.
func (p *Process) Spent() time.Duration { return time.Duration(p.spent.Load()) }

func (p *Process) watch(_ Spec, ended <-chan struct{}) Resource {
	ticker := time.NewTicker(Tick)
	defer ticker.Stop()
	for start := time.Now(); ; {
		select {
		case <-ended:
			return ""
		case <-ticker.C:
			p.spent.Store(int64(time.Since(start)))
		}
	}
}
