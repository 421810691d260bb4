package launcher

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// View is a file system that holds only what the program may touch. It stands
// in for Landlock, and needs a mount namespace.
type View struct {
	// Root is an empty folder to build it in.
	Root    []byte
	Entries []Entry
}

// Entry puts the file or folder Real at Path: as a link, if the two differ.
type Entry struct {
	Path, Real []byte
	Write      bool
}

func (v *View) enter() error {
	if v == nil {
		return nil
	}
	defer unix.Umask(unix.Umask(0o022))
	root := string(v.Root)
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", root, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for _, entry := range v.Entries {
		if err := entry.place(root); err != nil {
			return err
		}
	}
	// Intel's MKL, for one, finds its parts through /proc/self/exe. This /proc
	// shows only the program's own processes. Some containers refuse it.
	if unix.Mkdir(root+"/proc", 0o755) == nil {
		_ = unix.Mount("proc", root+"/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	}
	for fd, name := range []string{"stdin", "stdout", "stderr"} {
		_ = os.Symlink("/proc/self/fd/"+strconv.Itoa(fd), root+"/dev/"+name)
	}
	if err := makeReadOnly(root); err != nil {
		return err
	}
	return unix.Chroot(root)
}

func (e Entry) place(root string) error {
	source, target := string(e.Real), root+string(e.Path)
	if err := os.MkdirAll(target[:strings.LastIndexByte(target, '/')], 0o755); err != nil {
		return err
	}
	if source != string(e.Path) {
		return os.Symlink(source, target)
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		err = unix.Mkdir(target, 0o755)
	} else {
		err = unix.Mknod(target, unix.S_IFREG|0o644, 0)
	}
	if err != nil && !os.IsExist(err) {
		return err
	}
	if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || e.Write {
		return err
	}
	return makeReadOnly(target)
}

func makeReadOnly(path string) error {
	var mount unix.Statfs_t
	if err := unix.Statfs(path, &mount); err != nil {
		return err
	}
	// A user namespace may not clear these flags, so they are repeated.
	kept := uintptr(mount.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	return unix.Mount("", path, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|kept, "")
}
