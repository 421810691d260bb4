package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/nabla/nabla/internal/sandbox/launcher"
)

// systemFiles is what any program needs in order to start.
var systemFiles = []string{
	"/usr", "/bin", "/lib", "/lib64", "/nix/store",
	"/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/dev/urandom",
}

// grants lists what a program may touch, leaving out what does not exist.
func grants(program, scratch string, read []string) []grant {
	var list []grant
	for i, path := range slices.Concat([]string{scratch, os.DevNull, program}, systemFiles, read) {
		if path == "" { // which would mean nabla's working directory
			continue
		}
		path, _ = filepath.Abs(path)
		if resolved, err := realPath(path); err == nil {
			list = append(list, grant{path, resolved, i < 2})
		}
	}
	return list
}

func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// landlockRuleset forbids all that this version of Landlock can, but the grants.
func landlockRuleset(version int, grants []grant) (*os.File, error) {
	const (
		read    = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_EXECUTE
		onFiles = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE |
			unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
		devices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	)
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER - 1} // all of version 1
	if version >= 2 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if version >= 3 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= 4 {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if version >= 6 {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, fmt.Errorf("cannot make a Landlock ruleset: %w", errno)
	}
	ruleset := os.NewFile(fd, "ruleset")
	for _, g := range grants {
		access := uint64(read)
		if g.write {
			access = attr.Handled_access_fs &^ devices
		}
		if info, err := os.Stat(g.real); err == nil && !info.IsDir() {
			access &= onFiles
		}
		if err := allow(fd, g.real, access); err != nil {
			ruleset.Close()
			return nil, fmt.Errorf("cannot grant %s: %w", g.path, err)
		}
	}
	return ruleset, nil
}

func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// view lays the grants out as a file system, each folder before its contents.
func view(root string, grants []grant) *launcher.View {
	var entries []launcher.Entry
	for _, g := range grants {
		entries = append(entries, launcher.Entry{Path: []byte(g.real), Real: []byte(g.real), Write: g.write})
		if g.path != g.real {
			entries = append(entries, launcher.Entry{Path: []byte(g.path), Real: []byte(g.real)})
		}
	}
	slices.SortStableFunc(entries, func(a, b launcher.Entry) int { return bytes.Compare(a.Path, b.Path) })
	v := &launcher.View{Root: []byte(root)}
	for _, entry := range entries {
		covers := func(placed launcher.Entry) bool { return within(string(entry.Path), string(placed.Path)) }
		if entry.Write || !slices.ContainsFunc(v.Entries, covers) {
			v.Entries = append(v.Entries, entry)
		}
	}
	return v
}
