//go:build planted

package faulttest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// bug is a change to one of the service's source files, and the rule that it must be seen to break.
type bug struct {
	name, file, sound, planted string
	breaks                     rule
}

var bugs = []bug{
	{
		name: "it kills a second early", file: "event/event.go", breaks: neverEarly,
		sound:   "s.Now >= next.Deadline",
		planted: "s.Now.Add(1e9) >= next.Deadline",
	},
	{
		name: "it takes every warning as heard", file: "model/round/recall.go", breaks: neverUnheard,
		sound:   "open.Heard || applied >= open.Announced",
		planted: "applied >= 0",
	},
	{
		name: "it replies before it commits", file: "store/commit.go", breaks: storedOnce,
		sound: "if err = r.conn.SendBatch(committing, last).Close(); err == nil {",
		planted: `conn := r.conn
			r.conn = nil
			go func() { conn.SendBatch(context.WithoutCancel(committing), last).Close(); conn.Release() }()
			if true {`,
	},
	{
		name: "it trusts the database's clock", file: "store/clock.go", breaks: neverEarly,
		sound:   "return previous.ID <= steadyAfter &&",
		planted: "return false &&",
	},
	{
		name: "it is ready on a read-only database", file: "store/watch.go", breaks: recovers,
		sound:   "if readOnly {",
		planted: "if false {",
	},
	{
		name: "it lets any caller fill its memory", file: "api/budget.go", breaks: neverStarved,
		sound:   "if time.Since(moved) > stallTime &&",
		planted: "if false &&",
	},
}

func TestPlantedBugsAreCaught(t *testing.T) {
	for _, bug := range bugs {
		t.Run(bug.name, func(t *testing.T) {
			overlay := plant(t, bug)
			binary := filepath.Join(t.TempDir(), "preemptd")
			build := exec.Command("go", "build", "-buildvcs=false", "-overlay", overlay, "-o", binary, "../../../cmd/preemptd")
			if output, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			breaches := check(runTrial(t, binary, *seed, shortRounds, len(faults)))[bug.breaks]
			if len(breaches) == 0 {
				t.Fatalf("the checker saw no breach of %q", bug.breaks)
			}
			t.Logf("caught %d breaches of %q, first: %s", len(breaches), bug.breaks, breaches[0])
		})
	}
}

// plant returns a file for go build's -overlay, and leaves the source as it is.
func plant(t *testing.T, bug bug) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	original, err := filepath.Abs(filepath.Join("../..", bug.file))
	must(err)
	source, err := os.ReadFile(original)
	must(err)
	if count := strings.Count(string(source), bug.sound); count != 1 {
		t.Fatalf("internal/%s has %q %d times, not once; plant this bug anew", bug.file, bug.sound, count)
	}
	folder := t.TempDir()
	planted, overlay := filepath.Join(folder, "planted.go"), filepath.Join(folder, "overlay.json")
	must(os.WriteFile(planted, []byte(strings.Replace(string(source), bug.sound, bug.planted, 1)), 0o600))
	text, err := json.Marshal(map[string]any{"Replace": map[string]string{original: planted}})
	must(err)
	must(os.WriteFile(overlay, text, 0o600))
	return overlay
}
