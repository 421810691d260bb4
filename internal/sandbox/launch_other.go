package sandbox

import (
	"os"
	"os/exec"
)

func (p *Process) launch(program string, spec Spec, streams [3]*os.File) error {
	p.cmd = exec.Command(program, spec.Args[1:]...)
	p.cmd.Dir, p.cmd.Env = p.Dir, environment(program, p.Dir, spec.Env)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = streams[0], streams[1], streams[2]
	return p.cmd.Start()
}

func (p *Process) kill() {
	if p.cmd != nil && p.cmd.Process != nil {
		_ = p.cmd.Process.Kill()
	}
}
