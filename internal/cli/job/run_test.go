package job_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/preemptd/preemptd/wire"
)

func TestPreemption(t *testing.T) {
	t.Parallel()
	in := worlds(t)

	in("the example loses no step and does none twice", func(w *world) {
		if _, err := exec.LookPath("python3"); err != nil {
			w.Fatal("the example job needs python3; install it")
		}
		example, err := filepath.Abs("../../../examples/job/count.py")
		expect(w, "the example's path", err, nil)
		// The first attempt is too slow to finish before it is warned.
		first := w.run("--", example, "2000", "saved", "0.05").awaitOutput("3\n")
		w.warn()
		first.expectExit(75)
		second := w.run("--container", "run-2", "--", example, "2000", "saved", "0").expectExit(0)

		var want strings.Builder
		for step := 1; step <= 2000; step++ {
			fmt.Fprintln(&want, step)
		}
		expect(w, "the steps", first.output()+second.output(), want.String())
		expect(w, "the outcomes", w.outcomes(), "preempted completed")
		expect(w, "the checkpoint of a completed task", w.checkpoint(), "")
	})

	in("a job that ignores the signal is ordered killed at its deadline", func(w *world) {
		job := w.script(`trap 'echo ignored' USR1; idle`).awaitOutput("ready")
		w.warn()
		job.awaitOutput("ignored")
		expect(w, "the event just before the deadline", w.round(grace-time.Microsecond, true), wire.Warn)
		expect(w, "the event at the deadline", w.round(time.Microsecond, true), wire.Kill)
		w.awaitHeartbeats()
		expect(w, "alive until the scheduler acts", job.alive(), true)
		job.signal(syscall.SIGTERM)
		job.expectExit(128 + int(syscall.SIGTERM))
		expect(w, "the output", job.output(), "ready\nignored\n")
		expect(w, "the outcome", w.outcomes(), "preempted")
	})

	in("exit 0 after saving keeps the checkpoint", func(w *world) {
		job := w.script(`trap 'save one; exit 0' USR2; idle`, "--signal", "USR2").awaitOutput("ready")
		w.warn()
		job.expectExit(75)
		expect(w, "the outcome", w.outcomes(), "preempted")
		expect(w, "the next attempt's id", w.script(`echo "$PREEMPTD_CHECKPOINT_ID"`).expectExit(0).output(), "one\n")
		expect(w, "the id after completion", w.script(`echo "${PREEMPTD_CHECKPOINT_ID-unset}"`).expectExit(0).output(), "unset\n")
	})

	in("a job that runs on is offered, and hears a second warning", func(w *world) {
		job := w.script(`n=0; trap 'n=$((n+1)); save $n' USR1; idle; echo $n`, "--exit-within", "0").awaitOutput("ready")
		for _, id := range []string{"1", "2"} {
			w.warn()
			w.await("the checkpoint", func() bool { return w.checkpoint() == id })
			w.await("the offer", func() bool { return w.query("container", "offers") == "run-1" })
			w.withdraw()
			w.awaitHeartbeats()
		}
		w.proceed()
		expect(w, "the count of signals", job.expectExit(0).output(), "ready\n2\n")
		expect(w, "the outcome", w.outcomes(), "completed")
	})

	in("a checkpoint that nobody asked for is recorded, and no offer", func(w *world) {
		job := w.script(`printf half >"$PREEMPTD_CHECKPOINT_FILE"; idle; save last; exit 3`)
		w.await("an id with no newline", func() bool { return w.checkpoint() == "half" })
		w.proceed()
		job.expectExit(3)
		expect(w, "the id written just before the exit", w.checkpoint(), "last")
		expect(w, "the outcome and offers", w.outcomes()+w.query("container", "offers"), "failed")
	})

	in("SIGTERM is passed on, and exit 0 after it is no completion", func(w *world) {
		job := w.script(`trap 'save one; exit 0' TERM; idle`, "--preempted-exit-code", "99").awaitOutput("ready")
		job.signal(syscall.SIGTERM)
		job.expectExit(99)
		expect(w, "the checkpoint", w.checkpoint(), "one")
	})

	in("exit 0 after a SIGTERM for the whole group is no completion", func(w *world) {
		w.script(`trap 'exit 0' TERM; save one; kill -TERM 0; exit 1`).expectExit(75)
		expect(w, "the checkpoint and outcome", w.checkpoint()+" "+w.outcomes(), "one preempted")
	})

	in("a slow clock does not hide the newer checkpoint", func(w *world) {
		_, err := w.app.RecordCheckpoint(w.Context(), "task", wire.Checkpoint{CheckpointID: "old", TakenAt: time.Now().Add(25 * time.Second)})
		expect(w, "recording", err, nil)
		w.script(`save new; exit 1`).expectExit(1)
		expect(w, "the checkpoint", w.checkpoint(), "new")
	})
}

func TestOutagesAndMistakes(t *testing.T) {
	t.Parallel()
	in := worlds(t)

	in("the start waits for the service", func(w *world) {
		w.script(`save one; exit 1`).expectExit(1)
		w.down.Store(true)
		expect(w, "the output", w.script(`echo ran`, "--start-timeout", "200ms").expectExit(75).output(), "")
		job := w.script(`echo "$PREEMPTD_CHECKPOINT_ID"`).awaitLog("will keep trying")
		w.down.Store(false)
		expect(w, "the id", job.expectExit(0).output(), "one\n")
	})

	in("the 404 of a wrong URL is not taken for no checkpoint", func(w *world) {
		expect(w, "the output", w.script(`echo ran`, "--url", w.url+"/wrong").expectExit(125).output(), "")
	})

	in("a running job runs on, and its reports arrive later", func(w *world) {
		job := w.script(`idle; save one; echo saved; idle; save two; exit 4`).awaitOutput("ready")
		w.down.Store(true)
		w.proceed()
		job.awaitLog("runs on").awaitLog("cannot record a checkpoint yet").awaitOutput("saved")
		w.proceed()
		job.awaitLog("exited with 4")
		w.down.Store(false)
		job.expectExit(4)
		expect(w, "the checkpoint and outcome", w.checkpoint()+" "+w.outcomes(), "two failed")
	})

	in("an id that cannot be recorded is printed", func(w *world) {
		job := w.script(`idle; save one; exit 4`, "--report-timeout", "200ms").awaitOutput("ready")
		w.down.Store(true)
		w.proceed()
		job.expectExit(4).awaitLog(`"one" was NOT recorded`)
	})

	in("commands and flags that cannot work", func(w *world) {
		w.run("--", "no-such-command").expectExit(127)
		w.run("--", w.folder).expectExit(126)
		w.run("--task=", "--", "true").expectExit(1).awaitLog("must not be empty")
		expect(w, "the outcomes", w.outcomes(), "")
		expect(w, "the command's own flags", w.run("echo", "--task", "--").expectExit(0).output(), "--task --\n")
	})
}
