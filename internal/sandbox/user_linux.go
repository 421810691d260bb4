package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// The user ids that programs run as. Neither systemd nor useradd hands these
// out, and they lie within the 65,536 that a container usually has.
const (
	firstUser = 60_600
	users     = 512
)

// claimUser reserves a user id, against other runs of nabla too. The claim is
// the name of a socket that never listens, which the kernel frees however
// nabla ends.
func claimUser() (id int, release func(), err error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, func() {}, fmt.Errorf("cannot reserve a user id: %w", err)
	}
	release = sync.OnceFunc(func() { unix.Close(fd) })
	start := rand.IntN(users)
	for i := range users {
		id = firstUser + (start+i)%users
		if err = unix.Bind(fd, &unix.SockaddrUnix{Name: fmt.Sprint("@nabla-user-", id)}); err == nil {
			return id, release, nil
		}
	}
	return 0, release, fmt.Errorf("cannot reserve a user id, of %d: %w", users, err)
}

// scratchParent returns the folder for temporary files, or a usual one if that
// cannot be written, or programs run as other users who could not get there.
func scratchParent() string {
	for _, folder := range []string{os.TempDir(), "/tmp", "/var/tmp"} {
		resolved, err := realPath(folder)
		if err == nil && (os.Geteuid() != 0 || openToAll(resolved, 0)) && unix.Access(resolved, unix.W_OK) == nil {
			return resolved
		}
	}
	return os.TempDir()
}

// giveTo makes a user the owner of the scratch folder, and of the streams so
// that it can open /dev/stdin.
func (p *Process) giveTo(id int, streams [3]*os.File) error {
	err := filepath.WalkDir(p.Dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, id, id))
	})
	if err != nil {
		return err
	}
	for _, stream := range streams {
		_ = stream.Chown(id, id) // not every kernel's pipes have owners
	}
	// Only this user's group may pass, whatever the modes inside.
	return errors.Join(os.Chown(p.home, 0, id), os.Chmod(p.home, 0o710))
}

// passFileModes looks for a grant that file modes close to other users, such
// as a Python under /root. If there is one, it also returns the weakest
// capability that gets past them. Landlock or the view then binds alone.
func passFileModes(grants []grant, program string) (hidden string, capability int) {
	scratch := grants[0].real
	if parent := filepath.Dir(filepath.Dir(scratch)); !openToAll(parent, 0) {
		hidden = parent
	}
	runnable := true
	for _, g := range grants {
		if within(g.real, scratch) {
			continue
		}
		if info, err := os.Stat(g.real); err == nil && g.path == program && info.Mode()&0o001 == 0 {
			hidden, runnable = g.path, false
		}
		if !openToAll(g.real, 0o004) || !openToAll(filepath.Dir(g.path), 0) {
			hidden = g.path
		}
	}
	switch {
	case hidden == "":
		return "", 0
	case runnable && capable(unix.CAP_DAC_READ_SEARCH):
		return hidden, unix.CAP_DAC_READ_SEARCH
	}
	return hidden, unix.CAP_DAC_OVERRIDE // the only one of the two that Docker leaves
}

func capable(capability int) bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Permitted&(1<<capability) != 0
}
