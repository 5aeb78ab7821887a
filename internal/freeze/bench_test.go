//go:build linux

package freeze

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	RunStage()
	os.Exit(m.Run())
}

// BenchmarkGigabyte freezes and restores a process with 1 GB of memory, and copies a file of that size, under $TMPDIR.
// The copy reads from memory and is synced. The restore reads from the disk, as it would on another node.
func BenchmarkGigabyte(b *testing.B) {
	check := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	dir := b.TempDir()
	folder, err := NewFolder(dir, Task{}, "")
	check(err)
	defer folder.Close()
	null, err := os.Open(os.DevNull)
	check(err)
	output, stdout, err := os.Pipe()
	check(err)
	python, err := exec.LookPath("python3")
	check(err)
	setting := Setting{Folder: folder, Scratch: b.TempDir(), Env: os.Environ(), Stdin: null, Stdout: stdout, Stderr: stdout, Logf: b.Logf}
	setting.Args = []string{python, "-c", "import os, time; memory = os.urandom(10**9); print(flush=True); time.sleep(9999)"}
	sandbox, err := Start(setting, python)
	check(err)
	_, err = bufio.NewReader(output).ReadString('\n')
	check(err)
	original, copied := filepath.Join(dir, "original"), filepath.Join(dir, "copy")
	check(exec.Command("dd", "if=/dev/urandom", "of="+original, "bs=1MB", "count=1000", "conv=fsync").Run())

	seconds := map[string]float64{}
	timed := func(what string, do func()) {
		began := time.Now()
		do()
		seconds[what] += time.Since(began).Seconds()
	}
	for b.Loop() {
		dd := exec.Command("dd", "if="+original, "of="+copied, "bs=1M", "conv=fsync")
		// Linux may share the processor out by session, and CRIU has one of its own.
		dd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		timed("copy", func() { check(dd.Run()) })
		check(os.Remove(copied))
		var id string
		timed("freeze", func() {
			check(sandbox.Freeze(func(image Image) error { id = image.ID; return nil }))
			sandbox.Close()
		})
		files, _ := filepath.Glob(filepath.Join(folder.Path, "*", "*"))
		for _, path := range files {
			file, err := os.Open(path)
			check(err)
			check(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
			check(file.Close())
		}
		timed("restore", func() {
			sandbox, err = Restore(setting, id)
			check(err)
		})
	}
	sandbox.Signal(syscall.SIGKILL, Everyone)
	sandbox.Close()
	for what, total := range seconds {
		b.ReportMetric(total/float64(b.N), what+"-s")
	}
	b.ReportMetric(seconds["freeze"]/seconds["copy"], "freeze/copy")
	b.ReportMetric(seconds["restore"]/seconds["copy"], "restore/copy")
}
