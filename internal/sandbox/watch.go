package sandbox

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"
)

// Tick is how often a process is looked at, and so how finely Spent counts.
const Tick = 25 * time.Millisecond

// MaxThreads is how many threads and processes a program may have.
const MaxThreads = 128

// usage is one look at a process and those that it started.
type usage struct {
	// computing and queuing are the time so far on, and waiting for, a processor.
	computing, queuing time.Duration
	threads            int
	// resident is its memory, and unlinked the size of the files that it has
	// deleted but holds open.
	resident, unlinked int64
}

// Spent returns the time that the process has spent computing or sleeping. On
// Linux, waiting for a processor counts only for a twentieth.
func (p *Process) Spent() time.Duration { return time.Duration(p.spent.Load()) }

// watch keeps the clock of the process until it has ended, and ends it if it
// takes more than the kernel's own limits can deny it.
func (p *Process) watch(spec Spec, room int64, ended <-chan struct{}) Resource {
	ticker := time.NewTicker(Tick)
	defer ticker.Stop()
	var before usage
	var owed time.Duration
	for last := time.Now(); ; {
		select {
		case <-ended:
			return ""
		case <-ticker.C:
		}
		now := measure(p.cmd.Process.Pid, spec.Fork)
		// A long gap means that nabla was suspended, or the whole machine.
		wall := min(time.Since(last), 10*Tick)
		// The kernel reports a wait only when it is over, so it may belong to
		// ticks that have already been counted.
		owed = min(owed+max(now.queuing-before.queuing, 0), 10*Tick)
		spent := min(wall, max(wall-owed, now.computing-before.computing, wall/20))
		owed -= wall - spent
		p.spent.Add(int64(spent))
		last, before = time.Now(), now

		var over Resource
		switch {
		case now.threads > MaxThreads:
			over = Threads
		case now.resident > spec.Memory:
			over = Memory
		case now.unlinked+folderSize(p.Dir, room) > room:
			over = Scratch
		default:
			continue
		}
		p.kill()
		return over
	}
}

// folderSize adds up a folder's files, and stops once it is past limit.
func folderSize(folder string, limit int64) (size int64) {
	const block = 4096 // what even an empty file costs
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case err == nil:
			size += max(info.Size(), block)
		case !errors.Is(err, fs.ErrNotExist):
			size = limit + 1 // what cannot be seen could be of any size
		}
		if size > limit {
			return fs.SkipAll
		}
		return nil
	})
	return size
}
