//go:build freeze

package job_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestFreezingKeepsJobsApart(t *testing.T) {
	t.Parallel()
	in := sites(t)

	in("another command starts anew, and leaves the image alone however it ends", func(s *site) {
		s.frozen(`count`)
		for code, script := range []string{`echo "other$PREEMPTD_CHECKPOINT_ID"`, `echo other; exit 1`} {
			expect(s.world, "the output", s.job(script).expectExit(code).awaitLog("another job's").output(), "other\n")
		}
		elsewhere := s.prepareFor(`mkdir sub; cd sub; touch go; exec "$@"`, `count`).start()
		expect(s.world, "the output in another folder", elsewhere.expectExit(0).awaitLog("another job's").output(), "")
		last := s.job(`count`)
		s.finish(last)
		s.expectCount(s.runs[0].output() + last.output())
		expect(s.world, "what is left", s.checkpoint()+fmt.Sprint(s.glob("*")), "[]")
	})

	in("another command's image takes the place of the first", func(s *site) {
		s.frozen(`count`)
		other := s.job(`:; count`).awaitProgress()
		s.freeze(other)
		other.awaitLog("the work in the other job's image is lost")
		s.image()
		last := s.job(`:; count`)
		s.finish(last)
		s.expectCount(other.output() + last.output())
	})

	in("an identity stands in for the command", func(s *site) {
		as := func(identity, script string) *running {
			return s.prepareFor(`PREEMPTD_IDENTITY=`+identity+` exec "$@"`, script).start()
		}
		s.freeze(as("a", `count`).awaitProgress())
		s.proceed()
		as("b", `count`).expectExit(0).awaitLog("another job's")
		s.must(os.Remove(s.folder + "/go"))
		s.finish(as("a", `exit 3`))
		s.expectCount(s.output())
	})

	for name, end := range map[string]func(*running){
		"failed":          func(r *running) { r.proceed(); r.expectExit(1) },
		"was interrupted": func(r *running) { r.signal(syscall.SIGINT); r.expectExit(128 + int(syscall.SIGINT)) },
	} {
		in("a program that "+name+" and was mended runs as it is now", func(s *site) {
			const script = `. ./program`
			s.must(os.WriteFile(s.folder+"/program", []byte("count; exit 1\n"), 0o644))
			s.frozen(script)
			end(s.job(script).awaitProgress())
			expect(s.world, "what is left", s.checkpoint()+fmt.Sprint(s.glob("*")), "[]")
			s.write("program", "echo mended\n")
			expect(s.world, "the output", s.job(script).expectExit(0).output(), "mended\n")
		})
	}

	in("a command that fails falls back on its own checkpoint", func(s *site) {
		const script = `echo "from $PREEMPTD_CHECKPOINT_ID"; [ "$PREEMPTD_CHECKPOINT_ID" ] || { save own; exit 1; }; idle; exit 1`
		s.job(script).expectExit(1)
		s.freeze(s.job(script).awaitOutput("ready"))
		s.proceed()
		s.job(script).awaitLog("restored").expectExit(1)
		expect(s.world, "the checkpoint", s.checkpoint(), "own")
	})
}

func TestFreezingGoesBack(t *testing.T) {
	t.Parallel()
	in := sites(t)

	const logged = `exec 3>>log; count | while read n; do echo $n >&3; echo $n; done`
	kill := func(r *running) {
		r.signal(syscall.SIGKILL)
		r.expectExit(-1)
	}
	addLine := func(s *site) {
		file, err := os.OpenFile(s.folder+"/log", os.O_WRONLY|os.O_APPEND, 0)
		s.must(err)
		_, err = file.WriteString("another's\n")
		s.must(err)
		s.must(file.Close())
	}

	in("twice, with a file that it appends to", func(s *site) {
		s.frozen(logged)
		kill(s.job(logged).awaitProgress())
		kill(s.job(logged).awaitProgress())
		s.finish(s.job(logged).awaitLog("going back").awaitLog("log back to"))
		s.expectCount(s.file("log"))
		kept, err := filepath.Glob(s.folder + "/.log.cut-*")
		s.must(err)
		expect(s.world, "the files with what was cut", len(kept), 2)
	})

	in("to an image whose record was made, though the reply was lost", func(s *site) {
		job := s.prepareFor(`PREEMPTD_REPORT_TIMEOUT=2s exec "$@"`, logged).start().awaitProgress()
		s.awaitSaving(true, "")
		s.dropCheckpoints.Store(true)
		s.warn()
		kill(job.awaitLog("the image was not recorded").awaitMore())
		s.withdraw()
		s.must(s.record("frozen:" + filepath.Base(s.image())))
		s.finish(s.job(logged).awaitLog("going back"))
		s.expectCount(s.file("log"))
	})

	in("not at all, so others may append meanwhile", func(s *site) {
		s.frozen(logged)
		addLine(s)
		s.finish(s.job(logged))
		before, after, found := strings.Cut(s.file("log"), "another's\n")
		expect(s.world, "the other's line is there", found, true)
		s.expectCount(before + after)
	})

	for when, play := range map[string]func(*site){
		"while it was frozen": func(s *site) {
			addLine(s)
			kill(s.job(logged).awaitProgress())
		},
		"while it ran": func(s *site) {
			job := s.job(logged).awaitProgress()
			s.await("the other writer to be seen", func() bool { addLine(s); return strings.Contains(read(s.image()+"/trail.json"), `"Shared":true`) })
			kill(job)
		},
		"after it was killed": func(s *site) {
			kill(s.job(logged).awaitProgress())
			addLine(s)
			s.must(os.Chtimes(s.folder+"/log", time.Time{}, time.Now().Add(time.Minute)))
		},
	} {
		in("never over what another appended "+when, func(s *site) {
			s.frozen(logged)
			play(s)
			s.job(logged).expectExit(75).awaitLog("could double them")
			expect(s.world, "the other's line is there", strings.Contains(s.file("log"), "another's"), true)
		})
	}

	in("never over a file that it opens for each line", func(s *site) {
		const script = `mkdir -p out; count | while read n; do echo $n >>out/log; echo $n; done`
		s.frozen(script)
		s.frozen(script)
		s.expectCount(s.file("out/log"))
		kill(s.job(script).awaitProgress())
		s.job(script).expectExit(75).awaitLog("out/log has grown")
	})

	for name, redirect := range map[string]string{"emptied": ">out", "appended to": ">>out", "appended to with its messages": ">>out 2>&1"} {
		in("with output that each run has "+name, func(s *site) {
			run := func() *running {
				lines := func() int { return strings.Count(withoutOurs(s.file("out")), "\n") }
				before := lines()
				r := s.prepareFor(`exec "$@" `+redirect, `count`).start()
				s.await("more lines", func() bool { return lines() > before+20 })
				return r
			}
			s.freeze(run())
			kill(run())
			last := run()
			s.proceed()
			last.expectExit(0)
			s.expectCount(withoutOurs(s.file("out")))
		})
	}
}
