package job

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func fileHolding(t *testing.T, text string) *checkpointFile {
	t.Helper()
	file := &checkpointFile{path: filepath.Join(t.TempDir(), "checkpoint")}
	rewrite(t, file, text)
	return file
}

func rewrite(t *testing.T, file *checkpointFile, text string) {
	t.Helper()
	if err := os.WriteFile(file.path+".new", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(file.path+".new", file.path); err != nil {
		t.Fatal(err)
	}
}

func TestTheLastLineIsTheID(t *testing.T) {
	for _, text := range []string{"a b\n", "a b", " a b \r\n\r\n", "\ufeffa b\n", "old\na b\n", strings.Repeat("old\n", 1<<16) + "a b\n"} {
		if id, err := fileHolding(t, text).last(true); id != "a b" || err != nil {
			t.Errorf("%.20q gave %q, %v", text, id, err)
		}
	}
	for _, text := range []string{"a\x00b\n", "\xff\n", strings.Repeat("x", 1<<20) + "\n"} {
		if id, err := fileHolding(t, text).last(true); id != "" || err == nil {
			t.Errorf("%.20q gave %.20q, %v", text, id, err)
		}
	}
}

func TestEachWriteIsTakenOnceAndWhole(t *testing.T) {
	file, now := fileHolding(t, ""), time.Now()
	for i, step := range []struct {
		write string
		after time.Duration
		want  string
	}{
		{"", 0, ""},
		{"step-1", 0, ""},
		{"", time.Second, ""},
		{"step-12\n", 0, "step-12"},
		{"", time.Hour, ""},
		{"step-12\n", 0, "step-12"},
		{"step-12\nstep-2", 0, ""},
		{"step-12\nstep-24", time.Hour, ""},
		{"", settleTime, "step-24"},
		{"", time.Hour, ""},
	} {
		if step.write != "" {
			rewrite(t, file, step.write)
		}
		now = now.Add(step.after)
		if id, err := file.poll(now); id != step.want || err != nil {
			t.Errorf("step %d gave %q, %v; want %q", i, id, err, step.want)
		}
	}
}

func TestAKilledCommandsUnfinishedIDIsLeft(t *testing.T) {
	if id, err := fileHolding(t, "step-12\nstep-2").last(false); id != "step-12" || err == nil {
		t.Errorf("got %q, %v", id, err)
	}
}

func FuzzCheckpointFile(f *testing.F) {
	f.Add("a\nb")
	f.Add("\ufeff \r\n")
	f.Fuzz(func(t *testing.T, text string) {
		id, _ := fileHolding(t, text).last(true)
		if !strings.Contains(text, id) || !utf8.ValidString(id) || strings.ContainsAny(id, "\x00\n") {
			t.Errorf("%q gave the id %q", text, id)
		}
	})
}
