//go:build linux

package freeze

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/rpc"
	"os"
	"os/user"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// linger is how long what the command leaves behind, such as a tee, has to finish.
const linger = 5 * time.Second

// keeper answers the Sandbox from inside the namespaces. When it exits, the kernel kills all that is in them.
type keeper struct {
	plan
	// command is the process id of the command, which leads a session of its own.
	command int
	// foreign has the names of the descriptors that came from outside, other than the streams.
	foreign map[string]bool
	// rehearsal is set for a command that will be restored on this node.
	rehearsal bool
	// release ends the hold of a Dump, and dumped is then closed.
	release, dumped chan struct{}
}

// None stands where a call has no argument or no result.
type None = struct{}

// Command is what to run.
type Command struct {
	Path string
	Args []string
	// Stdin is a file to open as its standard input, at Offset. With "" it gets the keeper's.
	Stdin  string
	Offset int64
}

// Whom says which of the command's processes get a signal.
type Whom int

// The command alone, those that a terminal would reach, and all.
const (
	TheCommand Whom = iota
	ItsGroup
	Everyone
)

// Delivery is a signal to send.
type Delivery struct {
	Signal syscall.Signal
	To     Whom
}

func runKeeper(p plan) error {
	unix.CloseOnExec(p.Control)
	unix.CloseOnExec(p.Folder)
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("the kernel forbids a /proc of its own, as in a container that masks parts of /proc: %w", err)
	}
	hideJavaCounters()
	server := rpc.NewServer()
	if err := server.RegisterName("keeper", &keeper{plan: p}); err != nil {
		return err
	}
	control := os.NewFile(uintptr(p.Control), "control")
	if _, err := fmt.Fprintln(control); err != nil {
		return err
	}
	server.ServeConn(lifeline{control})
	return nil
}

// lifeline ends the keeper once the Sandbox has gone, whatever calls are under way.
type lifeline struct{ *os.File }

func (l lifeline) Read(into []byte) (int, error) {
	n, err := l.File.Read(into)
	if err != nil {
		os.Exit(0)
	}
	return n, nil
}

// hideJavaCounters makes Java keep its counters in memory. Their file would be missing on
// another node, and is named by a process id, which is not unique across namespaces.
func hideJavaCounters() {
	if owner, err := user.Current(); err == nil {
		folder := "/tmp/hsperfdata_" + owner.Username
		_ = os.Mkdir(folder, 0o755)
		_ = unix.Mount("tmpfs", folder, "tmpfs", unix.MS_RDONLY, "")
	}
}

// raiseProcessIDs keeps the command clear of the low ids that the keeper and CRIU will have at a
// restore. They are random because scripts name temporary files by them.
func raiseProcessIDs() error {
	return os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(1000+rand.N(29000))), 0)
}

// Start gives the reason why the command cannot be executed, or 0.
func (k *keeper) Start(command Command, refusal *syscall.Errno) error {
	stdin := os.Stdin
	if command.Stdin != "" {
		file, err := openAt(command.Stdin, os.O_RDONLY, command.Offset)
		if err != nil {
			return err
		}
		defer file.Close()
		stdin = file
	}
	k.foreign, k.rehearsal = adopt(command.Args), command.Args[0] == standInStage
	if err := raiseProcessIDs(); err != nil {
		return err
	}
	failures, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer failures.Close()
	failure, err := inheritable(writer)
	if err := errors.Join(err, writer.Close()); err != nil {
		return err
	}
	process, err := os.StartProcess(self, append([]string{entryStage, strconv.Itoa(failure), command.Path}, command.Args...), &os.ProcAttr{
		Files: []*os.File{stdin, os.Stdout, os.Stderr}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err := errors.Join(err, unix.Close(failure)); err != nil {
		return err
	}
	k.command = process.Pid
	if reason, _ := io.ReadAll(failures); len(reason) > 0 {
		*refusal = syscall.Errno(reason[0])
	}
	return nil
}

func (k *keeper) Signal(delivery Delivery, _ *None) error {
	return syscall.Kill(map[Whom]int{TheCommand: k.command, ItsGroup: -k.command, Everyone: -1}[delivery.To], delivery.Signal)
}

func (k *keeper) Wait(_ None, status *syscall.WaitStatus) error {
	for {
		if _, err := syscall.Wait4(k.command, status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// Linger waits for the processes that have outlived the command.
func (k *keeper) Linger(None, *None) error {
	for giveUp := time.Now().Add(linger); time.Now().Before(giveUp); {
		ended, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			break
		} else if ended <= 0 {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return nil
}
