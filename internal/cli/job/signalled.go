package job

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// warmUp covers runtimes, such as Go's, that catch every signal from the start
// and drop it until the program asks for it.
const warmUp = time.Second

// signalled is a running command that saves its own work when it gets a signal.
type signalled struct {
	*Job
	*process
	// toldNoHandler keeps that complaint to one line.
	toldNoHandler bool
}

func (a *attempt) startPlain(scratch, checkpointID string) error {
	path, err := exec.LookPath(a.Command[0])
	if err != nil {
		return err
	}
	a.file = &checkpointFile{path: filepath.Join(scratch, "checkpoint")}
	variables := environment(a.file.path, checkpointID)
	if a.Signal == Signal(syscall.SIGUSR1) {
		variables = withDebuggerHidden(variables)
	}
	started, err := start(path, a.Command, variables)
	a.command, a.saveSignal = &signalled{Job: a.Job, process: started}, a.Signal
	return err
}

// withDebuggerHidden is for a Node process that does not listen for SIGUSR1, and so opens a debugger's
// port. By default that gives its secret address to any user of the machine, who can then run code as this one.
func withDebuggerHidden(variables []string) []string {
	const name = "NODE_OPTIONS"
	variables = slices.DeleteFunc(variables, func(variable string) bool { return strings.HasPrefix(variable, name+"=") })
	return append(variables, strings.TrimSpace(name+"=--inspect-publish-uid=stderr "+os.Getenv(name)))
}

func (s *signalled) askToSave(deadline time.Time) bool {
	sent := time.Since(s.started) >= warmUp && s.sendSaveSignal()
	if sent {
		s.logf("sent %s: the command should save its work by %s", s.Signal, deadline.Format(time.RFC3339))
	}
	return sent
}

func (s *signalled) sendSaveSignal() (sent bool) {
	if !s.AwaitHandler {
		s.signal(syscall.Signal(s.Signal))
		return true
	}
	sent = s.signalHandlers(syscall.Signal(s.Signal))
	if !sent && !s.toldNoHandler {
		s.toldNoHandler = true
		s.logf("the command should save its work, but has no handler for %s; it is held back until there is one", s.Signal)
	}
	return sent
}

func (s *signalled) passOn(received syscall.Signal) {
	switch {
	case sentByTerminal(received):
	case Signal(received) == s.Signal && !asksToStop(received):
		s.sendSaveSignal()
	default:
		s.signal(received)
	}
}

func (*signalled) cleanUp(context.Context, wire.OutcomeType, bool) {}
