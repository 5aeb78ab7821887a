package servicetest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// Clock is the wall clock of the real Postgres that is started from PostgresBin. It needs libfaketime.
type Clock struct {
	PostgresBin string
	t           testing.TB
}

// NewClock returns a clock that is right.
func NewClock(t testing.TB) *Clock {
	t.Helper()
	debian, _ := filepath.Glob("/usr/lib/*/faketime/libfaketime.so.1")
	others, _ := filepath.Glob("/usr/lib*/faketime/libfaketime.so.1")
	libraries := slices.Concat(debian, others)
	if len(libraries) == 0 {
		t.Fatal("libfaketime is not installed; scripts/need-programs installs it")
	}
	c, bin := &Clock{PostgresBin: OpenFolder(t), t: t}, PostgresBin(t)
	c.Set(0)
	script := fmt.Sprintf("#!/bin/sh\nLD_PRELOAD=%q FAKETIME_TIMESTAMP_FILE=%q FAKETIME_NO_CACHE=1 DONT_FAKE_MONOTONIC=1 exec %q \"$@\"\n",
		libraries[0], c.file(), filepath.Join(bin, "postgres"))
	if err := errors.Join(
		os.WriteFile(filepath.Join(c.PostgresBin, "postgres"), []byte(script), 0o755),
		os.Symlink(filepath.Join(bin, "initdb"), filepath.Join(c.PostgresBin, "initdb")),
	); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *Clock) file() string { return filepath.Join(c.PostgresBin, "offset") }

// Set steps the clock, to be this far ahead of the true time.
func (c *Clock) Set(ahead time.Duration) {
	c.t.Helper()
	draft := c.file() + ".new"
	if err := errors.Join(os.WriteFile(draft, fmt.Appendf(nil, "%+.3f\n", ahead.Seconds()), 0o644), os.Rename(draft, c.file())); err != nil {
		c.t.Fatal(err)
	}
}

// PostgresBin is the folder of the programs of the tests' Postgres.
func PostgresBin(t testing.TB) string {
	t.Helper()
	return Query[string](t, Database(t), `SELECT setting FROM pg_config WHERE name = 'BINDIR'`)
}

// OpenFolder is a temporary folder for programs that will not run as root, and so run as another user.
func OpenFolder(t testing.TB) string {
	t.Helper()
	folder, err := os.MkdirTemp("", "preemptd-test-") //nolint:usetesting // Other users cannot enter a t.TempDir.
	if err == nil {
		err = os.Chmod(folder, 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}
