//go:build freeze

package job_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/preemptd/preemptd/wire"
)

func TestFreezingIsRefused(t *testing.T) {
	t.Parallel()
	in := sites(t)

	const withOnly = `mkdir -p bin; ln -sf /bin/sh /bin/sleep bin; `
	for reason, around := range map[string]string{
		"criu is not on the PATH": withOnly + `PATH=$PWD/bin exec "$@"`,
		"criu 3.17.1 is too old":  withOnly + `printf '#!/bin/sh\necho Version: 3.17.1\n' >bin/criu; chmod +x bin/criu; PATH=$PWD/bin exec "$@"`,
		"the kernel forbids":      `exec unshare --map-root-user sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"' sh "$@"`,
		"masks parts of /proc":    `exec unshare --map-root-user --mount sh -c 'mount --bind /dev/null /proc/uptime; exec "$@"' sh "$@"`,
		"permission denied":       `program=$1; shift 4; exec "$program" run --freeze /usr/images "$@"`,
	} {
		in(reason, func(s *site) {
			job := s.prepareFor(around, `count`).start().awaitProgress()
			s.awaitSaving(false, reason)
			s.finish(job)
			s.expectCount(job.output())
			expect(s.world, "the times that it says why", strings.Count(read(job.stderr), reason), 1)

			check := s.prepareFor(`set -- "$1" "$2" "$3" "$4" --freeze-check; `+around, "")
			check.start().expectExit(1).awaitLog(reason)
		})
	}

	in("the check needs no service and no names", func(s *site) {
		check := s.prepareFor(`exec env -i PATH="$PATH" "$1" run --freeze-check --freeze "$4"`, "").start()
		check.expectExit(0).awaitOutput("can be frozen here").awaitOutput("MB a second")
		expect(s.world, "what is left", fmt.Sprint(s.glob("*")), "[]")
	})

	// Each of these has its obstacle until the file "free" exists.
	holding := func(python string) string {
		return `python3 -c '` + python + "\nimport os, time\n" + `while not os.path.exists("free"): time.sleep(0.05)' & count`
	}
	for reason, script := range map[string]string{
		"has a connection to 127.0.0.1":  holding(`import os, socket; c = socket.create_connection(("127.0.0.1", int(os.environ["PORT"])))`),
		"has a connection to the socket": holding(`import os, socket; c = socket.socket(socket.AF_UNIX); c.connect("outside")`),
		"has a network socket":           holding(`import socket; server = socket.create_server(("127.0.0.1", 0))`),
		"uses the device":                holding(`import os; os.openpty()`),
		"uses a GPU":                     holding(`f = open("/dev/nvidia0")`),
		"named semaphore":                holding(`import multiprocessing; lock = multiprocessing.Lock()`),
		"uses inotify":                   holding(`import ctypes; ctypes.CDLL(None).inotify_init()`),
	} {
		in(reason, func(s *site) {
			tcp, err := net.Listen("tcp", "127.0.0.1:0")
			s.must(err)
			defer tcp.Close()
			local, err := net.Listen("unix", s.folder+"/outside")
			s.must(err)
			defer local.Close()
			s.must(os.Chmod(s.folder+"/outside", 0o777))
			around := `exec "$@"`
			if reason == "uses a GPU" {
				// A GPU is told by its name, so a /dev of the job's own will do.
				around = `mkdir dev; exec unshare --map-root-user --mount sh -c 'mount --rbind /dev dev; mount -t tmpfs none /dev; mkdir /dev/pts; ` +
					`touch /dev/null /dev/nvidia0; mount --bind dev/null /dev/null; mount --bind dev/pts /dev/pts; exec "$@" </dev/null' sh "$@"`
			}
			job := s.prepareFor(fmt.Sprintf("export PORT=%d; %s", tcp.Addr().(*net.TCPAddr).Port, around), script).start()
			s.awaitSaving(false, reason)
			job.awaitLog(reason)
			s.write("free", "")
			s.freeze(job)
		})
	}

	for reason, around := range map[string]string{
		"still being written":        `seq 1000000 | "$@"`,
		"opened before preemptd run": `exec "$@" 3>shared`,
	} {
		in(reason, func(s *site) {
			job := s.prepareFor(around, `count`).start()
			s.awaitSaving(false, reason)
			s.finish(job)
		})
	}

	in("a file that other nodes do not see", func(s *site) {
		// The program does not know this file system, and so takes it for a shared one.
		s.mount("ramfs", "")
		s.prepareFor(`cd "$4"; exec "$@"`, `exec 3>"$HOME/local"; count`).start()
		s.awaitSaving(false, "/local, which other nodes do not see")
	})

	in("too little room is seen beforehand", func(s *site) {
		s.mount("tmpfs", "size=30m")
		job := s.job(`exec python3 busy.py`)
		s.awaitSaving(false, "has room for")
		s.remount("size=500m")
		s.freeze(job)
	})
}

// stallingCRIU puts a criu on the PATH that locks the file "stall", if there is one, and waits for it to go.
const stallingCRIU = `mkdir bin; cat >bin/criu <<END
#!/bin/sh
[ "\$1" = --version ] || [ ! -e $PWD/stall ] || flock $PWD/stall sh -c 'while [ -e $PWD/stall ]; do sleep 0.5; done'
exec $(command -v criu) "\$@"
END
chmod +x bin/criu; PATH=$PWD/bin:$PATH exec "$@"`

func TestFreezingFails(t *testing.T) {
	t.Parallel()
	in := sites(t)

	in("a disk that fills up costs nothing", func(s *site) {
		s.mount("tmpfs", "size=100m")
		s.frozen(`count`)
		previous := s.checkpoint()
		job := s.job(`count`).awaitProgress()
		s.awaitSaving(true, "")
		var disk syscall.Statfs_t
		s.must(syscall.Statfs(s.images, &disk))
		s.remount(fmt.Sprint("nr_inodes=", disk.Files-disk.Ffree+5))
		s.warn()
		s.awaitSaving(false, "No space left")
		job.awaitLog("the freeze failed").awaitMore()
		expect(s.world, "the checkpoint", s.checkpoint(), previous)
		s.image()
		s.expectCount(s.output())

		job.signal(syscall.SIGKILL)
		job.expectExit(-1)
		again := s.job(`count`)
		s.finish(again)
		s.expectCount(s.runs[0].output() + again.output())
	})

	in("the warning is weighed again, and the command can still complete", func(s *site) {
		s.waitingSince, s.maxWait = s.now, new(wire.Duration(time.Hour))
		job := s.job(`count`).awaitProgress()
		s.awaitSaving(true, "")
		s.must(os.Remove(s.glob("*")[0]))
		s.warn()
		s.awaitSaving(false, "a freeze failed")
		expect(s.world, "the event at the true loss", s.round(time.Second, true), wire.Cancel)
		s.finish(job)
		expect(s.world, "the outcome", s.outcomes(), "completed")
	})

	in("a freeze that overruns its grace says so in time, and still counts", func(s *site) {
		job := s.prepareFor(stallingCRIU, `count`).start().awaitProgress()
		s.awaitSaving(true, "")
		s.must(os.WriteFile(s.folder+"/stall", nil, 0o644))
		s.now = time.Now().Add(-grace + 5*time.Second)
		s.waitingSince, s.maxWait = s.now, new(wire.Duration(time.Hour))
		s.warn()
		s.awaitSaving(false, "longer than its grace")
		expect(s.world, "the event at the true loss", s.round(time.Second, true), wire.Cancel)
		s.must(os.Remove(s.folder + "/stall"))
		job.expectExit(75)
		s.finish(s.job(`count`))
		s.expectCount(s.output())
	})

	in("a restore that hangs is ended, and keeps the image", func(s *site) {
		s.frozen(`count`)
		s.must(os.WriteFile(s.folder+"/stall", nil, 0o644))
		hung := s.prepareFor(stallingCRIU, `count`).start()
		select {
		case <-hung.exited:
		case <-time.After(10 * time.Minute):
		}
		hung.expectExit(75).awaitLog("criu has not finished").awaitLog("failure 1 of 3")
		lock, err := os.Open(s.folder + "/stall")
		s.must(err)
		defer lock.Close()
		s.must(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB))
		s.finish(s.job(`count`))
		s.expectCount(s.output())
	})

	in("an image that cannot be recorded does not end the command", func(s *site) {
		job := s.prepareFor(`PREEMPTD_REPORT_TIMEOUT=2s exec "$@"`, `count`).start().awaitProgress()
		s.awaitSaving(true, "")
		s.dropCheckpoints.Store(true)
		s.warn()
		s.finish(job.awaitLog("the image was not recorded"))
		s.expectCount(s.output())
	})

	in("a kill in the middle of a freeze leaves the previous image", func(s *site) {
		const script = `exec python3 busy.py`
		s.frozen(script)
		job := s.job(script).awaitProgress()
		s.awaitSaving(true, "")
		s.dropCheckpoints.Store(true)
		s.warn()
		s.await("part of an image", func() bool { return len(s.glob("*/*/pages-1.img")) == 2 })
		job.signal(syscall.SIGKILL)
		job.expectExit(-1)
		s.dropCheckpoints.Store(false)
		s.withdraw()

		again := s.job(script).awaitLog("numbers back to").awaitProgress()
		s.image()
		s.finish(again)
		s.expectCount(s.runs[0].output() + again.output())
		s.expectCount(s.file("numbers"))
	})

	in("after three failed restores it starts from the beginning", func(s *site) {
		const script = `echo data >input; exec 3<input; count`
		s.frozen(script)
		id := s.checkpoint()
		s.must(os.Remove(s.folder + "/input"))
		for failure := 1; failure <= 3; failure++ {
			failed := s.job(script).expectExit(75).awaitLog(fmt.Sprintf("failure %d of 3", failure)).awaitLog("input")
			expect(s.world, "the output and the checkpoint", failed.output()+s.checkpoint(), id)
			s.image()
		}
		fresh := s.job(script).awaitLog("starting from the beginning").awaitProgress()
		expect(s.world, "the checkpoint and the images", s.checkpoint()+fmt.Sprint(s.glob("*/*Z-*")), "[]")
		s.freeze(fresh)
		last := s.job(script)
		s.finish(last)
		s.expectCount(fresh.output() + last.output())
	})

	in("another node can do what one could not", func(s *site) {
		s.frozen(`count`)
		s.prepareFor(`PATH=/missing exec "$@"`, `count`).start().expectExit(75).awaitLog("not on the PATH")
		s.prepareFor(`exec "$1" run --freeze elsewhere true`, "").start().expectExit(75)
		s.prepareFor(`exec "$1" run true`, "").start().expectExit(125).awaitLog("only with --freeze")
		s.finish(s.job(`count`))
		s.expectCount(s.output())
	})

	pages := func(s *site) string { return filepath.Join(s.image(), "pages-1.img") }
	for _, test := range []struct {
		name, reason string
		spoil        func(*site) error
	}{
		{"another user's file", "belongs to the user 2", func(s *site) error { return os.Chown(pages(s), 2, 2) }},
		{"a file that others can write", "could have written", func(s *site) error { return os.Chmod(pages(s), 0o620) }},
		{"a folder that others can write", "could have written", func(s *site) error { return os.Chmod(filepath.Dir(s.image()), 0o777) }},
		{"a link in place of the folder", "not a directory", func(s *site) error {
			folder := filepath.Dir(s.image())
			s.must(os.Rename(folder, s.folder+"/moved"))
			return os.Symlink(s.folder+"/moved", folder)
		}},
		{"an id that leads elsewhere", "not the name of an image", func(s *site) error {
			return s.record("frozen:../" + strings.TrimPrefix(s.image(), s.images+"/"))
		}},
		{"a changed byte", "pages-1.img is damaged", func(s *site) error {
			memory := []byte(read(pages(s)))
			memory[len(memory)/2]++
			return os.WriteFile(pages(s), memory, 0)
		}},
		{"no manifest", "is not whole", func(s *site) error { return os.Remove(s.image() + "/preemptd.json") }},
		{"a file that was edited since", "table has changed", func(s *site) error { return os.WriteFile(s.folder+"/table", []byte("new\n"), 0) }},
	} {
		in("an image is refused for "+test.name, func(s *site) {
			const script = `echo old >table; exec 3<>table; count`
			s.frozen(script)
			for _, path := range append(s.glob("*"), append(s.glob("*/*"), s.glob("*/*/*")...)...) {
				info, err := os.Stat(path)
				s.must(err)
				expect(s.world, "what others may do with "+path, info.Mode().Perm()&0o077, 0)
			}
			s.must(test.spoil(s))
			expect(s.world, "the output", s.job(script).expectExit(75).awaitLog(test.reason).output(), "")
		})
	}
}
