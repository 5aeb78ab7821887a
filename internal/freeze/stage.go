//go:build linux

package freeze

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const self = "/proc/self/exe"

// A stage is told by the name that it is started under.
const (
	clockStage   = "preemptd-clock"
	keeperStage  = "preemptd-keeper"
	entryStage   = "preemptd-entry"
	standInStage = "preemptd-stand-in"
)

// plan is what the clock and the keeper are told.
type plan struct {
	// Control and Folder are inherited descriptors.
	Control, Folder int
	// Scratch is a private folder on this node, for CRIU's log and cache.
	Scratch string
	// Clocks is nil for a command that starts from the beginning.
	Clocks *clocks
}

// clocks are those that count from a node's boot, and so differ between nodes.
type clocks struct{ Monotonic, Boot time.Duration }

func readClocks() clocks {
	var monotonic, boot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &monotonic)
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &boot)
	return clocks{time.Duration(monotonic.Nano()), time.Duration(boot.Nano())}
}

// RunStage must begin main. It does not return in a process that was started as a stage.
func RunStage() {
	switch os.Args[0] {
	case clockStage:
		runPlanned(runClock)
	case keeperStage:
		runPlanned(runKeeper)
	case entryStage:
		enter(os.Args[1], os.Args[2], os.Args[3:])
	case standInStage:
		time.Sleep(time.Hour)
	default:
		return
	}
	os.Exit(0)
}

// runPlanned gives the Sandbox a line with the stage's failure. The keeper sends an empty one once it is ready.
func runPlanned(stage func(plan) error) {
	var p plan
	if json.Unmarshal([]byte(os.Args[1]), &p) != nil {
		os.Exit(2)
	}
	// A scheduler may signal every process of a job. What nohup ignores must stay ignored, for the command to inherit that.
	for _, dropped := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM} {
		if !signal.Ignored(dropped) {
			signal.Notify(make(chan os.Signal, 1), dropped)
		}
	}
	if err := stage(p); err != nil {
		_, _ = unix.Write(p.Control, []byte(strings.ReplaceAll(err.Error(), "\n", "; ")+"\n"))
	}
}

// runClock is a stage of its own because older kernels let only a true fork enter a time
// namespace, and Go makes one only together with a user namespace.
func runClock(p plan) error {
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWTIME); err != nil {
		return fmt.Errorf("the kernel forbids a time namespace: %w", err)
	}
	if p.Clocks != nil {
		if err := shiftClocks(*p.Clocks); err != nil {
			return fmt.Errorf("set the clocks: %w", err)
		}
	}
	keeper, err := os.StartProcess(self, []string{keeperStage, os.Args[1]}, &os.ProcAttr{
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
		Sys:   newUserNamespace(unix.CLONE_NEWPID | unix.CLONE_NEWNS),
	})
	if err != nil {
		return fmt.Errorf("the kernel forbids PID and mount namespaces: %w", err)
	}
	_, err = keeper.Wait()
	return err
}

// shiftClocks sets what this thread's children will read. Without it, a sleep until some
// time since boot could last for days on a node that was booted later.
func shiftClocks(to clocks) error {
	path := fmt.Sprintf("/proc/%d/timens_offsets", unix.Gettid())
	inherited, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	now := readClocks()
	shifts := map[string]time.Duration{"monotonic": to.Monotonic - now.Monotonic, "boottime": to.Boot - now.Boot}
	var offsets []byte
	for line := range strings.Lines(string(inherited)) {
		var name string
		var seconds, nanoseconds int64
		if _, err := fmt.Sscan(line, &name, &seconds, &nanoseconds); err != nil {
			return err
		}
		offset := unix.NsecToTimespec(seconds*1e9 + nanoseconds + int64(shifts[name]))
		offsets = fmt.Appendln(offsets, name, offset.Sec, offset.Nsec)
	}
	return os.WriteFile(path, offsets, 0)
}

// newUserNamespace keeps the user's own ids, and gives capabilities that hold only inside it.
func newUserNamespace(others uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | others,
		UidMappings: sameIDs("uid_map", os.Geteuid()),
		GidMappings: sameIDs("gid_map", os.Getegid()),
		AmbientCaps: []uintptr{unix.CAP_CHECKPOINT_RESTORE, unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_SYS_TIME, unix.CAP_DAC_OVERRIDE},
	}
}

// sameIDs maps all that may be mapped: for root every id, so that it still reaches others' files.
func sameIDs(table string, own int) []syscall.SysProcIDMap {
	if os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	var ids []syscall.SysProcIDMap
	for line := range strings.Lines(readText("/proc/self/" + table)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return ids
}

// enter becomes the command, or else writes one byte with the reason to the descriptor failure.
func enter(failure, path string, args []string) {
	descriptor, _ := strconv.Atoi(failure)
	unix.CloseOnExec(descriptor)
	runtime.LockOSThread()
	// CRIU saves one tree, so orphans must come to the command and not to the keeper.
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	if err == nil {
		err = unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0])
	}
	if err == nil {
		err = syscall.Exec(path, args, os.Environ())
	}
	_, _ = unix.Write(descriptor, []byte{byte(err.(syscall.Errno))}) //nolint:errorlint // These calls return nothing else.
}

// inheritable copies a descriptor to one that children get under the same number. Go's own
// way starts at 3, which would hide what the command was meant to inherit there.
func inheritable(file *os.File) (int, error) { return unix.Dup(int(file.Fd())) }

// readText gives "" for a file of /proc whose process has gone.
func readText(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
