//go:build freeze

package job_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/preemptd/preemptd/wire"
)

func TestFreezing(t *testing.T) {
	t.Parallel()
	in := sites(t)

	in("python with threads, a child, files and a timer", func(s *site) {
		const script = `exec python3 busy.py`
		for range 3 {
			s.frozen(script)
		}
		record, err := s.app.Checkpoint(s.Context(), "task")
		s.must(err)
		expect(s.world, "an image with the memory and the deleted file", record.Frozen && record.Bytes > 40e6 && record.DurationMs > 0, true)
		s.image()
		s.finish(s.job(script))
		s.expectCount(s.output())
		var errors string
		for _, r := range s.runs {
			errors += withoutOurs(read(r.stderr))
		}
		expect(s.world, "standard error", errors, s.output())
		expect(s.world, "the file", s.file("numbers"), s.output())
		expect(s.world, "the checkpoint", s.checkpoint(), "")
		expect(s.world, "what is left", fmt.Sprint(s.glob("*")), "[]")
	})

	for name, script := range map[string]string{
		"java":                          `java Busy.java`,
		"a pipeline with full pipes":    `seq 1000000 | cat | while read n && [ ! -e go ]; do echo $n; sleep 0.01; done | cat`,
		"an orphan":                     `mkfifo link; (count >link &); cat link`,
		"output as fast as it can come": `seq 100000000 | python3 -c 'import os, sys, time` + "\n" + `while not os.path.exists("go"): sys.stdout.writelines(sys.stdin.readlines(200000)); time.sleep(0.2)'`,
	} {
		in(name, func(s *site) {
			s.frozen(script)
			s.frozen(script)
			s.finish(s.job(script))
			s.expectCount(s.output())
		})
	}

	in("a daemon carries over once, and is never left out of an image", func(s *site) {
		const script = `mkfifo link; setsid sh -c '(until [ -e go ]; do echo; sleep 0.02; done >link &)'; while read _; do echo $((n+=1)); done <link`
		s.frozen(script)
		second := s.job(script)
		s.awaitSaving(false, "is a daemon")
		s.finish(second)
		s.expectCount(s.output())
	})

	in("the user, the signals and the exit code are the command's", func(s *site) {
		const script = `trap 'echo usr1' USR1; trap 'exit 9' TERM; who() { id -u; id -g; umask; grep CapEff /proc/self/status; }; who; idle; who; idle`
		const who = "1\n1\n0027\nCapEff:\t0000000000000000\nready\n"
		s.freeze(s.prepareFor(`umask 027; exec "$@"`, script).start().awaitOutput("ready"))
		second := s.job(script).awaitLog("restored")
		second.signal(syscall.SIGUSR1)
		second.awaitOutput("usr1")
		s.proceed()
		second.awaitOutput("ready").signal(syscall.SIGTERM)
		second.expectExit(9)
		expect(s.world, "the output", s.output(), who+"usr1\n"+who)

		s.job(script).awaitLog("restored").signal(syscall.SIGUSR2)
		s.runs[2].expectExit(128 + int(syscall.SIGUSR2))
		expect(s.world, "the image is kept", strings.HasSuffix(s.image(), strings.TrimPrefix(s.checkpoint(), "frozen:")), true)
	})

	in("root can freeze too", func(s *site) {
		run := func() *running {
			r := s.prepareFor(`exec "$@"`, `count`)
			r.process.SysProcAttr.Credential = nil
			return r.start().awaitProgress()
		}
		s.freeze(run())
		s.finish(run())
		s.expectCount(s.output())
	})

	in("as the first process of a container with no privilege", func(s *site) {
		run := func() *running {
			r := s.prepareFor(`exec unshare --pid --fork --kill-child --mount-proc setpriv --reuid 1 --regid 1 --clear-groups --no-new-privs --bounding-set -all "$@"`, `count`)
			r.process.SysProcAttr.Credential = nil
			return r.start().awaitProgress()
		}
		s.freeze(run())
		s.finish(run())
		s.expectCount(s.output())
	})

	in("a sleep ends on time on a node that was booted later", func(s *site) {
		const script = `exec python3 busy.py`
		first := s.prepareFor(`exec unshare --time --monotonic 1000000 --boottime 1000000 setpriv --reuid 1 --regid 1 --groups 2,4 "$@"`, script)
		first.process.SysProcAttr.Credential = nil
		s.freeze(first.start().awaitProgress())
		s.finish(s.job(script))
		s.expectCount(s.output())
	})

	for name, redirect := range map[string]string{"emptied": ">", "appended to": ">>"} {
		in("output to a file that each run has "+name, func(s *site) {
			lines := 0
			run := func() *running {
				r := s.prepareFor(`exec "$@" `+redirect+`out`, `count`).start()
				s.await("more lines", func() bool { return strings.Count(s.file("out"), "\n") > lines+3 })
				return r
			}
			for range 2 {
				s.freeze(run())
				lines = strings.Count(s.file("out"), "\n")
			}
			last := run()
			s.proceed()
			last.expectExit(0)
			s.expectCount(s.file("out"))
		})
	}

	in("both streams to one place keep their order", func(s *site) {
		const script = `count | while read n; do echo $n >&$((1 + n % 2)); done`
		s.freeze(s.prepareFor(`exec "$@" 2>&1`, script).start().awaitProgress())
		s.finish(s.prepareFor(`exec "$@" 2>&1`, script).start().awaitOutput("restored"))
		s.expectCount(withoutOurs(s.output()))
	})

	for name, around := range map[string]string{"a file": `seq 5000 >in; exec "$@" <in`, "a pipe that has ended": `seq 5000 | "$@"`} {
		in("input from "+name, func(s *site) {
			const script = `while read n && [ ! -e go ]; do echo $n; sleep 0.02; done`
			s.freeze(s.prepareFor(around, script).start().awaitProgress())
			s.finish(s.prepareFor(around, script).start())
			s.expectCount(s.output())
		})
	}

	in("descriptors that the scheduler left open", func(s *site) {
		const around, script = `seq 5000 >in; exec "$@" 3<in 4>/dev/null 5>>log`, `while read n <&3 && [ ! -e go ]; do echo $n; echo $n >&5; sleep 0.02; done`
		s.freeze(s.prepareFor(around, script).start().awaitProgress())
		s.finish(s.prepareFor(around, script).start())
		s.expectCount(s.output())
		s.expectCount(s.file("log"))
	})

	in("a pipe that the scheduler leaked", func(s *site) {
		s.freeze(s.prepareFor(`exec bash -c 'exec "$@" 200< <(true)' bash "$@"`, `count`).start().awaitProgress())
	})

	in("input that has not begun comes from the next run", func(s *site) {
		const script = `echo ready; read line; echo $line`
		s.freeze(s.prepareFor(`mkfifo in; exec "$@" <>in`, script).start().awaitOutput("ready"))
		expect(s.world, "the output", s.prepareFor(`echo typed | "$@"`, script).start().expectExit(0).output(), "typed\n")
	})

	in("what outlives the command can finish its output", func(s *site) {
		expect(s.world, "the output", s.job(`(sleep 0.3; echo late) &`).expectExit(0).output(), "late\n")
	})

	in("all of it dies with a killed wrapper", func(s *site) {
		job := s.job(`exec 9>lock; flock 9; setsid sleep 100 & count`).awaitProgress()
		job.signal(syscall.SIGKILL)
		lock, err := os.Open(s.folder + "/lock")
		s.must(err)
		defer lock.Close()
		s.await("the lock", func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
	})

	in("Ctrl-C reaches the whole pipeline", func(s *site) {
		keyboard, tty := openTerminal(s.world)
		job := s.prepareFor(`exec "$@"`, `trap : INT; count | cat; echo interrupted`)
		job.process.Stdin, job.process.SysProcAttr.Setctty = tty, true
		job.start().awaitProgress()
		fmt.Fprint(keyboard, "\x03")
		job.awaitOutput("interrupted").expectExit(0)
	})

	in("the command's own checkpoint takes the place of an image", func(s *site) {
		const script = `echo "from $PREEMPTD_CHECKPOINT_ID"; idle; save own; exit 1`
		s.freeze(s.job(script).awaitOutput("ready"))
		s.proceed()
		s.job(script).expectExit(1)
		s.job(script).awaitOutput("from own")
	})

	in("the grace follows the memory", func(s *site) {
		s.job(`idle; exec python3 -c 'import time; memory = b"x" * 1_000_000_000; time.sleep(100)'`)
		small := s.awaitSaving(true, "").Grace
		expect(s.world, "the least grace", small >= wire.Duration(10*time.Second), true)
		s.proceed()
		s.await("a longer grace", func() bool { return s.awaitSaving(true, "").Grace >= small+wire.Duration(2*time.Second) })
	})

	in("a command that cannot be executed", func(s *site) {
		s.prepareFor(`printf '#!/missing\n' >bad; chmod +x bad; exec "$1" "$2" "$3" "$4" ./bad`, "").start().expectExit(127).awaitLog("not starting")
		expect(s.world, "what is left", fmt.Sprint(s.glob("*")), "[]")
	})
}
