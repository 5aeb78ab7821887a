package job

import (
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Signal is a signal that a command can handle.
type Signal syscall.Signal

func (s Signal) String() string { return unix.SignalName(syscall.Signal(s)) }

// UnmarshalText reads "SIGUSR1", "usr1" or a number.
func (s *Signal) UnmarshalText(text []byte) error {
	name := strings.ToUpper(strings.TrimSpace(string(text)))
	parsed := Signal(unix.SignalNum("SIG" + strings.TrimPrefix(name, "SIG")))
	if number, err := strconv.Atoi(name); err == nil {
		parsed = Signal(number)
	}
	switch {
	case parsed.String() == "":
		return fmt.Errorf("%q is not a signal such as USR1 or TERM", text)
	case parsed == Signal(syscall.SIGKILL), parsed == Signal(syscall.SIGSTOP):
		return fmt.Errorf("no command can handle %s", parsed)
	}
	*s = parsed
	return nil
}

// listen catches the signals that are passed on to the command.
func listen() chan os.Signal {
	received := make(chan os.Signal, 16)
	for _, passed := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		// What nohup ignores must stay ignored, for the command to inherit that.
		if !signal.Ignored(passed) {
			signal.Notify(received, passed)
		}
	}
	return received
}

func asksToStop(received syscall.Signal) bool {
	return received != syscall.SIGUSR1 && received != syscall.SIGUSR2
}

// sentByTerminal reports whether the command has had this signal already. A
// terminal sends Ctrl-C to the whole foreground group, and many programs take a
// second one as "stop without saving".
func sentByTerminal(received syscall.Signal) bool {
	if received != syscall.SIGINT && received != syscall.SIGQUIT {
		return false
	}
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}
