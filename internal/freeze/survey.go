//go:build linux

package freeze

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const deleted = " (deleted)"

// Survey is what a look at the command's processes shows.
type Survey struct {
	// Obstacle is why it cannot be frozen now, or "".
	Obstacle string
	// Bytes is about the size of its image.
	Bytes int64
	// Written lists the files that it can write to.
	Written []writtenFile
	// Folders are those that it works in.
	Folders []string
}

// savedObjects are the kernel's nameless objects that CRIU can save without root.
var savedObjects = []string{"[eventpoll]", "[eventfd]", "[timerfd]", "[signalfd]", "[pidfd]"}

// nodeLocal are the file systems that no other node sees.
var nodeLocal = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC,
	0x2fc12fc1, // ZFS
}

type surveyor struct {
	Survey
	foreign map[string]bool
	// travels is set if the images are on storage that other nodes see.
	travels   bool
	rehearsal bool
	// seen has the files that have been looked at as mappings.
	seen map[string]bool
}

func (k *keeper) Survey(_ None, found *Survey) error {
	*found = k.survey()
	return nil
}

func (k *keeper) survey() Survey {
	s := surveyor{foreign: k.foreign, rehearsal: k.rehearsal, travels: !k.rehearsal && !isNodeLocal(fmt.Sprint("/proc/self/fd/", k.Folder)), seen: map[string]bool{}}
	for _, pid := range family(k.command) {
		if obstacle := s.process(pid); obstacle != "" && s.Obstacle == "" {
			s.Obstacle = programOf(pid) + " " + obstacle
		}
	}
	// A restore leaves a daemon here whose session has lost its leader. CRIU is in the keeper's session, which has no id inside.
	for _, pid := range children(1) {
		if session, _ := unix.Getsid(pid); session > 0 && pid != k.command {
			if ended, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, nil); ended == 0 {
				s.Obstacle = programOf(pid) + " is a daemon that is no longer below the command"
			}
		}
	}
	return s.Survey
}

func programOf(pid int) string { return strings.TrimSpace(readText(fmt.Sprintf("/proc/%d/comm", pid))) }

// family lists a process and all below it.
func family(pid int) []int {
	members := []int{pid}
	for _, child := range children(pid) {
		members = append(members, family(child)...)
	}
	return members
}

func children(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		for child := range strings.FieldsSeq(readText(list)) {
			if child, err := strconv.Atoi(child); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

// number reads a field of a file of /proc, such as "VmSwap:   12 kB". It is octal if it starts with 0.
func number(text, field string) (value int64) {
	_, rest, _ := strings.Cut("\n"+text, "\n"+field+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

func (s *surveyor) process(pid int) (obstacle string) {
	proc := fmt.Sprintf("/proc/%d/", pid)
	status := readText(proc + "status")
	s.Bytes += (number(status, "RssAnon") + number(status, "RssShmem") + number(status, "VmSwap")) << 10
	if number(status, "Seccomp") != 0 {
		return "runs under a seccomp filter"
	}
	if folder, _ := os.Readlink(proc + "cwd"); s.staysBehind(folder, false) {
		return fmt.Sprintf("works in %s, which other nodes do not see", folder)
	} else if folder != "" && !s.rehearsal && !slices.Contains(s.Folders, folder) {
		s.Folders = append(s.Folders, folder)
	}
	descriptors, _ := os.ReadDir(proc + "fd")
	for _, entry := range descriptors {
		descriptor, _ := strconv.Atoi(entry.Name())
		// Its files are followed whatever the obstacle.
		obstacle = cmp.Or(obstacle, s.descriptor(pid, descriptor))
	}
	if obstacle != "" {
		return obstacle
	}
	for line := range strings.Lines(readText(proc + "maps")) {
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 {
			if obstacle := s.mapping(strings.TrimSpace(fields[5]), fields[1] == "rw-s"); obstacle != "" {
				return obstacle
			}
		}
	}
	return ""
}

func (s *surveyor) descriptor(pid, descriptor int) (obstacle string) {
	link := fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor)
	name, _ := os.Readlink(link)
	info, err := os.Stat(link)
	if err != nil {
		return ""
	}
	details := readText(fmt.Sprintf("/proc/%d/fdinfo/%d", pid, descriptor))
	object, nameless := strings.CutPrefix(name, "anon_inode:")
	switch {
	case s.foreign[identity(name, details)]:
		return fmt.Sprintf("has %s open as descriptor %d, which was opened before preemptd run", name, descriptor)
	case nameless && !slices.Contains(savedObjects, object):
		return "uses " + strings.Trim(object, "[]")
	case nameless:
		return ""
	case info.Mode()&fs.ModeSocket != 0:
		return connection(pid, descriptor)
	case strings.HasSuffix(name, deleted) && info.Sys().(*syscall.Stat_t).Nlink > 0:
		return fmt.Sprintf("has %s open, and the file lives on under another name", name)
	case strings.HasSuffix(name, deleted):
		s.Bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		return ""
	}
	flags, manner := number(details, "flags"), reading
	switch {
	case flags&unix.O_ACCMODE == unix.O_RDONLY:
	case flags&unix.O_ACCMODE == unix.O_WRONLY && flags&unix.O_APPEND != 0:
		manner = appending
	case flags&unix.O_ACCMODE == unix.O_WRONLY && number(details, "pos") == info.Size():
		manner = extending
	default:
		manner = editing
	}
	return s.file(name, info, manner, number(details, "pos"))
}

func (s *surveyor) mapping(name string, writes bool) (obstacle string) {
	key := fmt.Sprint(writes, name)
	if s.seen[key] {
		return ""
	}
	s.seen[key] = true
	switch {
	case strings.HasPrefix(name, "anon_inode:"):
		return "uses " + strings.Trim(strings.TrimPrefix(name, "anon_inode:"), "[]")
	// Shared memory with no file has the first of these names, and the second once it has been restored.
	case !strings.HasPrefix(name, "/"), name == "/dev/zero"+deleted, name == "/memfd:"+deleted, strings.HasPrefix(name, "/anon_hugepage"):
		return ""
	case strings.HasPrefix(name, "/SYSV"):
		return "uses System V shared memory"
	case strings.HasPrefix(name, "/dev/shm/sem."):
		return "uses a named semaphore, as Python's multiprocessing does"
	case strings.HasSuffix(name, deleted):
		// Only the real root may open such a mapping.
		return "has mapped " + name
	}
	info, err := os.Stat(name)
	if err != nil {
		return ""
	} else if writes {
		return s.file(name, info, editing, 0)
	}
	return s.file(name, info, reading, 0)
}

func (s *surveyor) file(name string, info fs.FileInfo, manner manner, position int64) (obstacle string) {
	// The major number 1 is that of /dev/null, /dev/zero and /dev/random.
	device := info.Mode()&fs.ModeDevice != 0 && unix.Major(info.Sys().(*syscall.Stat_t).Rdev) != 1
	switch gpu := strings.HasPrefix(name, "/dev/nvidia"); {
	case gpu && !HasCUDAPlugin():
		return fmt.Sprintf("uses a GPU (%s), which needs CRIU's CUDA plug-in and cuda-checkpoint", name)
	case device && !gpu:
		return "uses the device " + name
	case !info.Mode().IsRegular() || strings.HasPrefix(name, "/proc/"):
	case s.staysBehind(name, manner != reading):
		return fmt.Sprintf("uses %s, which other nodes do not see", name)
	case manner != reading:
		s.Written = append(s.Written, writtenFile{Path: name, Manner: manner, Size: info.Size(), Position: position})
	}
	return ""
}

// staysBehind takes it that every node has the same programs and inputs, but not what a job writes or keeps in a temporary folder.
func (s *surveyor) staysBehind(path string, written bool) bool {
	within := func(folder string) bool { return strings.HasPrefix(path, filepath.Clean(folder)+"/") }
	return s.travels && (written || slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/dev/shm", os.TempDir()}, within)) && isNodeLocal(path)
}

func isNodeLocal(path string) bool {
	var system unix.Statfs_t
	return unix.Statfs(path, &system) == nil && slices.Contains(nodeLocal, uint32(system.Type))
}

// connection describes any socket but a local one within the image. A connection on loopback needs
// root to be saved, and CRIU 4.1 fails on every network socket under a recent kernel.
func connection(pid, descriptor int) (obstacle string) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(process)
	socket, err := unix.PidfdGetfd(process, descriptor, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(socket)
	switch peer, _ := unix.Getpeername(socket); peer := peer.(type) {
	case *unix.SockaddrInet4:
		return fmt.Sprint("has a connection to ", netip.AddrPortFrom(netip.AddrFrom4(peer.Addr), uint16(peer.Port)))
	case *unix.SockaddrInet6:
		return fmt.Sprint("has a connection to ", netip.AddrPortFrom(netip.AddrFrom16(peer.Addr).Unmap(), uint16(peer.Port)))
	case *unix.SockaddrUnix:
		// A process outside the namespace has no id in it.
		if other, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil && other.Pid == 0 {
			return fmt.Sprintf("has a connection to the socket %q", peer.Name)
		}
	}
	if domain, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_DOMAIN); err == nil && domain != unix.AF_UNIX {
		return "has a network socket open"
	}
	return ""
}
