//go:build linux

package freeze

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// CRIU cannot save a descriptor that was opened outside the mount namespace, and would cut a pipe that leads there.

// inherited lists the descriptors, beyond the streams, that a child of this process would get.
func inherited() (descriptors []int) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		descriptor, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0); descriptor > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			descriptors = append(descriptors, descriptor)
		}
	}
	return descriptors
}

// adopt opens again those inherited descriptors for which that changes nothing. It withholds those
// that were only leaked, and gives the identities of the rest, with which the command cannot be frozen.
func adopt(args []string) (foreign map[string]bool) {
	foreign = map[string]bool{}
	for _, descriptor := range inherited() {
		name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", descriptor))
		details := readText(fmt.Sprint("/proc/self/fdinfo/", descriptor))
		// A redirection names one below 10, and a process substitution gives a path.
		meant := descriptor < 10 || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, fmt.Sprint("/fd/", descriptor)) })
		switch {
		case reopen(descriptor, name, details):
		case meant && args[0] != standInStage:
			foreign[identity(name, details)] = true
		default:
			unix.CloseOnExec(descriptor)
		}
	}
	return foreign
}

func reopen(descriptor int, name, details string) bool {
	flags := int(number(details, "flags"))
	info, err := os.Stat(name)
	// Writers who share a position would overwrite each other.
	if err != nil || name != os.DevNull && (!info.Mode().IsRegular() || flags&unix.O_ACCMODE != unix.O_RDONLY && flags&unix.O_APPEND == 0) {
		return false
	}
	again, err := openAt(name, flags, number(details, "pos"))
	if err != nil {
		return false
	}
	defer again.Close()
	return unix.Dup3(int(again.Fd()), descriptor, 0) == nil
}

func openAt(path string, flags int, offset int64) (*os.File, error) {
	file, err := os.OpenFile(path, flags, 0)
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// identity tells a file that was opened outside the mount namespace from the same one opened inside.
func identity(name, details string) string { return fmt.Sprint(number(details, "mnt_id"), name) }
