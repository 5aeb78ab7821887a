package job_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/preemptd/preemptd/wire"
)

func TestProcessesAndTerminals(t *testing.T) {
	t.Parallel()
	in := worlds(t)

	in("the signal waits for a handler, and passes through a wrapper", func(w *world) {
		w.warn()
		inner := prelude + `idle; trap "save one; exit 75" USR1; idle`
		job := w.run("--", "sh", "-c", `sh -c "$0"; echo wrapper saw $?`, inner).awaitLog("no handler")
		w.proceed()
		job.expectExit(75).awaitOutput("wrapper saw 75")
		expect(w, "the checkpoint and outcome", w.checkpoint()+" "+w.outcomes(), "one preempted")
	})

	in("the signal passes by a package manager that would swallow it", func(w *world) {
		w.write("npm", `trap 'echo debugger' USR1; sh -c "$1"`)
		job := w.run("--", "sh", "./npm", prelude+`trap "save one; exit 75" USR1; idle`).awaitOutput("ready")
		w.warn()
		expect(w, "the output", job.expectExit(75).output(), "ready\n")
		expect(w, "the checkpoint and outcome", w.checkpoint()+" "+w.outcomes(), "one preempted")
	})

	in("release ends the command and its children", func(w *world) {
		w.onPreempt = wire.OnPreemptKill
		job := w.script(`sleep 100 & echo $!; idle`).awaitOutput("ready")
		w.warn()
		job.expectExit(128 + int(syscall.SIGTERM)).awaitEndOfPrintedPid()
		expect(w, "the outcome", w.outcomes(), "preempted")
	})

	in("the command dies with a killed wrapper", func(w *world) {
		job := w.script(`echo $$ ready; exec sleep 100`).awaitOutput("ready")
		job.signal(syscall.SIGKILL)
		job.awaitEndOfPrintedPid()
	})

	in("the command reads the terminal, and gets Ctrl-C once", func(w *world) {
		keyboard, tty := openTerminal(w)
		job := w.prepare("--", "sh", "-c", prelude+`read line; echo "$line"; save one; trap 'echo interrupted' INT; idle`)
		job.process.Stdin, job.process.SysProcAttr.Setctty = tty, true
		job.start()
		fmt.Fprint(keyboard, "typed\n")
		job.awaitOutput("ready")
		// Stopped, the wrapper acts only after the command has dealt with the terminal's signal.
		job.signal(syscall.SIGSTOP)
		fmt.Fprint(keyboard, "\x03")
		job.awaitOutput("interrupted").signal(syscall.SIGCONT)
		w.awaitHeartbeats()
		w.proceed()
		expect(w, "the output", job.expectExit(0).output(), "typed\nready\ninterrupted\n")
		expect(w, "the checkpoint and outcome", w.checkpoint()+" "+w.outcomes(), "one failed")
	})
}

func (r *running) awaitEndOfPrintedPid() {
	r.Helper()
	stat := "/proc/" + strings.Fields(r.output())[0] + "/stat"
	r.await("the end of "+stat, func() bool {
		state := read(stat)
		return state == "" || strings.Contains(state, ") Z ")
	})
}

func openTerminal(w *world) (keyboard, tty *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	expect(w, "opening a terminal", err, nil)
	w.Cleanup(func() { _ = keyboard.Close() })
	expect(w, "unlocking it", unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0), nil)
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	expect(w, "its number", err, nil)
	tty, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	expect(w, "opening its other end", err, nil)
	w.Cleanup(func() { _ = tty.Close() })
	return keyboard, tty
}
