package launcher

import (
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Name is the whole command line of a binary that is to act as the launcher.
const Name = "nabla-sandbox-launcher"

// The descriptors that the launcher is given.
const (
	planFD    = 3 + iota // holds a Plan
	failureFD            // takes a Failure, and closes empty if the program starts
	rulesetFD            // a Landlock ruleset
)

// Plan is all that the launcher is to do. Paths, arguments and the environment
// are bytes, since JSON would alter a string that is not UTF-8.
type Plan struct {
	Program, Dir []byte
	Args, Env    [][]byte
	// View, if not nil, replaces the file system.
	View *View
	// User, if not 0, is the user and group to become.
	User int
	// Keep is the one capability to keep, or 0 for none.
	Keep     int
	Landlock bool
	Filter   []unix.SockFilter
	Limits   map[int]uint64
}

// Step is a part of the launch.
type Step string

// The steps whose failure a parent tells apart.
const (
	MakeView   Step = "make a private file system"
	ChangeUser Step = "change user"
	Run        Step = "run it"
)

// Failure says which step went wrong.
type Failure struct {
	Step  Step
	Errno syscall.Errno
}

func (f *Failure) Error() string { return "cannot " + string(f.Step) + ": " + f.Errno.Error() }

func init() {
	if len(os.Args) != 1 || os.Args[0] != Name {
		return
	}
	// Each step binds only this thread, which is the one that outlives the exec.
	runtime.LockOSThread()
	failure := Failure{Errno: syscall.EINVAL}
	var err error
	failure.Step, err = launch()
	errors.As(err, &failure.Errno)
	_ = json.NewEncoder(os.NewFile(failureFD, "failure")).Encode(failure)
	os.Exit(1)
}

// launch returns only if a step fails.
func launch() (Step, error) {
	var plan Plan
	if err := json.NewDecoder(os.NewFile(planFD, "plan")).Decode(&plan); err != nil {
		return "read the plan", err
	}
	// When the machine runs out of memory, the program should go before nabla.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	for _, step := range []struct {
		Step
		do func() error
	}{
		{"close descriptors", closeOnExec},
		{MakeView, plan.View.enter},
		{"enter the scratch folder", func() error { return unix.Chdir(string(plan.Dir)) }},
		{ChangeUser, plan.changeUser},
		{"give up privileges", plan.dropPrivileges},
		{"apply Landlock", plan.restrictFiles},
		{"apply seccomp", plan.restrictCalls},
		{"set limits", plan.setLimits}, // last, or they could starve the launcher
	} {
		if err := step.do(); err != nil {
			return step.Step, err
		}
	}
	return Run, syscall.Exec(string(plan.Program), texts(plan.Args), texts(plan.Env))
}

// closeOnExec also covers whatever nabla itself was left by its parent.
func closeOnExec() error {
	if unix.CloseRange(planFD, ^uint(0), unix.CLOSE_RANGE_CLOEXEC) != nil {
		for fd := planFD; fd < 1024; fd++ { // before Linux 5.11
			unix.CloseOnExec(fd)
		}
	}
	return nil
}

func (p *Plan) changeUser() error {
	if p.User == 0 {
		return nil
	}
	if p.Keep != 0 {
		// Capabilities then survive the change, and count in access(2) as well.
		const noSetuidFixup = 1 << 2
		if err := unix.Prctl(unix.PR_SET_SECUREBITS, noSetuidFixup, 0, 0, 0); err != nil {
			return err
		}
	}
	id := uintptr(p.User)
	if err := errors.Join(raw(unix.SYS_SETGROUPS, 0, 0, 0), raw(unix.SYS_SETRESGID, id, id, id), raw(unix.SYS_SETRESUID, id, id, id)); err != nil {
		return err
	}
	if p.Keep == 0 {
		return nil
	}
	if err := p.setCapabilities(); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_RAISE, uintptr(p.Keep), 0, 0)
}

func (p *Plan) setCapabilities() error {
	var sets [2]unix.CapUserData
	if p.Keep != 0 {
		sets[0] = unix.CapUserData{Effective: 1 << p.Keep, Permitted: 1 << p.Keep, Inheritable: 1 << p.Keep}
	}
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
}

func (p *Plan) dropPrivileges() error {
	return errors.Join(
		p.setCapabilities(),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		// This must follow the change of user, which clears it.
		unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0),
	)
}

func (p *Plan) restrictFiles() error {
	if !p.Landlock {
		return nil
	}
	return raw(unix.SYS_LANDLOCK_RESTRICT_SELF, rulesetFD, 0, 0)
}

func (p *Plan) restrictCalls() error {
	if len(p.Filter) == 0 {
		return nil
	}
	program := unix.SockFprog{Len: uint16(len(p.Filter)), Filter: &p.Filter[0]}
	if _, _, errno := syscall.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}

func (p *Plan) setLimits() error {
	for resource, value := range p.Limits {
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(resource, &limit); err != nil {
			return err
		}
		value = min(value, limit.Max)
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: value, Max: value}); err != nil {
			return err
		}
	}
	return nil
}

// raw makes a system call on this thread alone.
func raw(call, a, b, c uintptr) error {
	if _, _, errno := syscall.RawSyscall(call, a, b, c); errno != 0 {
		return errno
	}
	return nil
}

func texts(list [][]byte) []string {
	result := make([]string, len(list))
	for i, b := range list {
		result[i] = string(b)
	}
	return result
}
