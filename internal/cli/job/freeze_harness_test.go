//go:build freeze

package job_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// owner runs the jobs. The id 1 has a name on every system, and no privilege.
var owner = &syscall.Credential{Uid: 1, Gid: 1, Groups: []uint32{2, 4}}

// counting prints 1, 2, 3... until the file "go" exists.
const counting = `count() { n=0; until [ -e go ]; do n=$((n+1)); echo $n; sleep 0.02; done; }
`

// site is a world whose jobs run with --freeze, as the owner.
type site struct {
	*world
	binary, images string
	// runs has those that were started, in order.
	runs []*running
}

func sites(t *testing.T) func(name string, test func(*site)) {
	in, binary := worlds(t), publicBinary(t)
	return func(name string, test func(*site)) {
		in(name, func(w *world) { test(newSite(w, binary)) })
	}
}

func publicFolder(t testing.TB) string {
	folder, err := os.MkdirTemp("", "freeze-test-")
	if err := errors.Join(err, os.Chmod(folder, 0o777|os.ModeSticky)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

func publicBinary(t testing.TB) string {
	if os.Geteuid() != 0 {
		t.Fatal("run these tests with scripts/test-freeze")
	}
	binary := filepath.Join(publicFolder(t), "preemptd")
	if out, err := exec.Command("install", servicetest.Binary(t), binary).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	return binary
}

func newSite(w *world, binary string) *site {
	w.folder = publicFolder(w)
	s := &site{world: w, binary: binary, images: publicFolder(w)}
	s.must(os.Chown(w.folder, int(owner.Uid), int(owner.Gid)))
	s.must(os.CopyFS(w.folder, os.DirFS("testdata")))
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// prepareFor gives a run of a shell script. The shell around is the scheduler's, in which "$@" is "preemptd run".
func (s *site) prepareFor(around, script string) *running {
	r := s.prepare()
	r.process.Path = "/bin/sh"
	r.process.Args = []string{"sh", "-c", around, "sh", s.binary, "run", "--freeze", s.images, "--", "sh", "-c", prelude + counting + script}
	r.process.SysProcAttr.Credential = owner
	r.process.Env = append(r.process.Env, "TMPDIR="+publicFolder(s), "HOME="+s.folder, "PREEMPTD_INTERVAL=100ms")
	s.runs = append(s.runs, r)
	return r
}

func (s *site) job(script string) *running { return s.prepareFor(`exec "$@"`, script).start() }

// freeze warns a run, and leaves the cluster ready for the next.
func (s *site) freeze(r *running) {
	s.Helper()
	s.awaitSaving(true, "")
	s.warn()
	s.await("the freeze", func() bool { return !r.alive() || strings.Contains(read(r.stderr), "freeze failed") })
	expect(s.world, "it runs on", r.alive(), false)
	r.expectExit(75)
	s.withdraw()
}

// frozen leaves an image of a script that prints.
func (s *site) frozen(script string) {
	s.Helper()
	s.freeze(s.job(script).awaitProgress())
}

func (r *running) awaitProgress() *running {
	r.Helper()
	r.await("three lines of output", func() bool { return strings.Count(r.output(), "\n") >= 3 || !r.alive() })
	expect(r.world, "it runs", r.alive(), true)
	return r
}

func (r *running) awaitMore() *running {
	r.Helper()
	before := len(r.output())
	r.await("more output", func() bool { return len(r.output()) > before+10 })
	return r
}

// finish lets a counting job end, once it has shown that it runs.
func (s *site) finish(r *running) {
	s.Helper()
	r.awaitMore()
	s.proceed()
	r.expectExit(0)
}

func (s *site) awaitSaving(able bool, reason string) (said wire.Saving) {
	s.Helper()
	defer func() {
		if s.Failed() {
			s.Logf("the last report: %+v", said)
		}
	}()
	s.await("a report with "+strconv.FormatBool(able)+" "+reason, func() bool {
		saving, err := s.app.Saving(s.Context(), "run-1")
		if s.must(err); saving != nil {
			said = *saving
		}
		if saving != nil && !said.Able && strings.Contains(said.Reason, "trial") {
			s.Fatal("this machine cannot freeze")
		}
		return saving != nil && said.Able == able && strings.Contains(said.Reason, reason)
	})
	return said
}

func (s *site) output() (all string) {
	for _, r := range s.runs {
		all += r.output()
	}
	return all
}

func withoutOurs(log string) string {
	return strings.Join(slices.DeleteFunc(strings.SplitAfter(log, "\n"), func(line string) bool { return strings.HasPrefix(line, "preemptd: ") }), "")
}

// expectCount fails unless text is 1, 2, 3... with nothing lost or doubled.
func (s *site) expectCount(text string) {
	s.Helper()
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		expect(s.world, "line "+strconv.Itoa(i+1), line, strconv.Itoa(i+1))
	}
}

func (s *site) glob(pattern string) []string {
	found, err := filepath.Glob(filepath.Join(s.images, pattern))
	s.must(err)
	return found
}

// image is the folder of the only one.
func (s *site) image() string {
	s.Helper()
	found := s.glob("*/*Z-*")
	expect(s.world, "the number of images", len(found), 1)
	return found[0]
}

func (s *site) record(id string) error {
	_, err := s.app.RecordCheckpoint(s.Context(), "task", wire.Checkpoint{CheckpointID: id})
	return err
}

func (s *site) file(name string) string { return read(filepath.Join(s.folder, name)) }

// mount puts a file system of its own under the images.
func (s *site) mount(kind, options string) {
	s.must(syscall.Mount(kind, s.images, kind, 0, "mode=1777,"+options))
	s.Cleanup(func() { _ = syscall.Unmount(s.images, syscall.MNT_DETACH) })
}

func (s *site) remount(options string) {
	s.must(syscall.Mount("", s.images, "", syscall.MS_REMOUNT, options))
}
