package job

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"
)

// process is the running command. It stays in this process's group, so that the
// terminal, job control and a scheduler's kill of the group reach all of it.
type process struct {
	handle  *os.Process
	started time.Time
	endings chan ending
}

func (p *process) ended() <-chan ending { return p.endings }

// ending is an exit code, or the signal that killed the command, or else it was frozen.
type ending struct {
	code   int
	signal syscall.Signal
	frozen bool
}

func endingOf(status syscall.WaitStatus) ending {
	if status.Signaled() {
		return ending{signal: status.Signal()}
	}
	return ending{code: status.ExitStatus()}
}

func (e ending) exitCode() int {
	switch {
	case e.frozen:
		return exitAgain
	case e.signal != 0:
		return 128 + int(e.signal)
	}
	return e.code
}

func (e ending) String() string {
	switch {
	case e.frozen:
		return "was frozen"
	case e.signal != 0:
		return "was killed by " + Signal(e.signal).String()
	}
	return fmt.Sprintf("exited with %d", e.code)
}

func start(path string, args, environment []string) (*process, error) {
	p := &process{started: time.Now(), endings: make(chan ending, 1)}
	failed := make(chan error)
	go func() {
		// Linux ties the command's life to the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		p.handle, err = os.StartProcess(path, args, &os.ProcAttr{
			Env: environment, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Sys: diesWithParent(),
		})
		if failed <- err; err == nil {
			p.endings <- wait(p.handle.Pid)
		}
	}()
	return p, <-failed
}

func wait(pid int) ending {
	awaited := pid
	if os.Getpid() == 1 {
		// A container's first process inherits every orphan, and must reap them.
		awaited = -1
	}
	for {
		var status syscall.WaitStatus
		got, err := syscall.Wait4(awaited, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return ending{code: exitRefused}
		case got == pid:
			return endingOf(status)
		}
	}
}

// signal can fail only for a command that has just ended, which wait will tell.
func (p *process) signal(sent syscall.Signal) { _ = p.handle.Signal(sent) }

// signalAll signals the command and all that it started.
func (p *process) signalAll(sent syscall.Signal) {
	tree := readTree(p.handle.Pid)
	if tree == nil {
		p.signal(sent)
		return
	}
	tree.walk(func(member *member) bool {
		_ = syscall.Kill(member.pid, sent)
		return true
	})
}

// signalHandlers signals the topmost processes that handle the signal, and reports
// whether there were any. So it passes through a plain wrapper script, and spares
// that script, a command that is still loading, and a program's own workers, all of
// which it would kill. Where handlers cannot be seen, the command gets it.
func (p *process) signalHandlers(sent syscall.Signal) (found bool) {
	tree := readTree(p.handle.Pid)
	if tree == nil {
		p.signal(sent)
		return true
	}
	tree.walk(func(member *member) bool {
		if member.handled&(1<<(sent-1)) == 0 {
			return true
		}
		found = syscall.Kill(member.pid, sent) == nil || found
		return false
	})
	return found
}

// member is one process of the command's tree.
type member struct {
	pid int
	// handled has bit n-1 set for each signal n that it has a handler for.
	handled  uint64
	children []*member
}

// walk visits parents first, and goes below those for which visit returns true.
func (m *member) walk(visit func(*member) bool) {
	if visit(m) {
		for _, child := range m.children {
			child.walk(visit)
		}
	}
}
