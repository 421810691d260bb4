package sandbox

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// measure looks at a process and, if it may have started others, at its whole
// session. What /proc does not tell counts as zero.
func measure(pid int, session bool) (u usage) {
	// Positions in /proc/PID/stat, counted from the field after the name.
	const sessionID, userTime, systemTime, threads, resident = 3, 11, 12, 17, 21
	const clockTick = 10 * time.Millisecond

	candidates := []string{strconv.Itoa(pid)}
	if session {
		candidates = names("/proc")
	}
	for _, name := range candidates {
		folder := "/proc/" + name
		stat := numbers(folder + "/stat")
		if len(stat) <= resident || stat[sessionID] != int64(pid) {
			continue
		}
		u.computing += time.Duration(stat[userTime]+stat[systemTime]) * clockTick
		u.threads += int(stat[threads])
		var pages int64
		for _, thread := range names(folder + "/task") {
			if times := numbers(folder + "/task/" + thread + "/schedstat"); len(times) > 1 {
				u.queuing += time.Duration(times[1])
			}
			// Any thread gives the size, but one that has ended gives 0.
			if pages == 0 {
				if stat := numbers(folder + "/task/" + thread + "/stat"); len(stat) > resident {
					pages = stat[resident]
				}
			}
		}
		u.resident += pages * int64(os.Getpagesize())
		for _, fd := range names(folder + "/fd") {
			var file syscall.Stat_t
			if syscall.Stat(folder+"/fd/"+fd, &file) == nil && file.Nlink == 0 {
				u.unlinked += file.Size
			}
		}
	}
	return u
}

func names(folder string) []string {
	f, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer f.Close()
	list, _ := f.Readdirnames(-1)
	return list
}

// numbers reads the fields of a file in /proc, after any name in brackets.
func numbers(path string) []int64 {
	content, _ := os.ReadFile(path)
	text := string(content)
	var list []int64
	for field := range strings.FieldsSeq(text[strings.LastIndexByte(text, ')')+1:]) {
		n, _ := strconv.ParseInt(field, 10, 64)
		list = append(list, n)
	}
	return list
}
