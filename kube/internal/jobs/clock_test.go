package jobs

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// However a job's pods wait and run, its controller ends it after just the running time that was stated.
func TestOnlyRunningUsesUpALimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stated := rapid.Int64Range(1, 7200).Draw(t, "stated")
		c, now, ran := clock{start: noon, limit: stated}, noon, int64(0)
		for range 40 {
			pods, seconds := Pods{Running: true}, rapid.Int64Range(1, leastSlack-1).Draw(t, "seconds")
			if rapid.Bool().Draw(t, "waits") {
				pods.WaitingSince = now
			}
			if next := c.follow(pods, now); next != c.note {
				if c.limit, c.note = next.Written, next; !next.explains(c.limit) {
					t.Fatalf("the note %s would not be read back", next)
				}
			}
			if now = now.Add(time.Duration(seconds) * time.Second); pods.WaitingSince.IsZero() {
				ran += seconds
			}
			if ended := c.elapsed(now) >= c.limit; ended != (ran >= stated) {
				t.Fatalf("after running %d of %d seconds, ended is %t", ran, stated, ended)
			} else if ended {
				return
			}
		}
	})
}

func job(limit int64, annotation string) *Job {
	return Read(Resources[0], &unstructured.Unstructured{Object: map[string]any{
		"metadata": map[string]any{"annotations": map[string]any{ClockAnnotation: annotation}},
		"spec":     map[string]any{"activeDeadlineSeconds": limit},
		"status":   map[string]any{"startTime": noon.Format(time.RFC3339)},
	}})
}

func TestAnOwnersNewLimitStandsAndTheOldOneDoesNot(t *testing.T) {
	const moved = `{"stated":60,"written":1860,"left":60}`
	for limit, want := range map[int64]bool{60: true, 90: false, 1860: false} {
		if _, kept, got := Reapplied(job(1860, moved), job(limit, moved)); got != want || kept != 1860 {
			t.Errorf("a limit of %d is taken for the old one: %t", limit, got)
		}
	}
	if deadline := job(90, moved).Deadline(); !deadline.Equal(noon.Add(90 * time.Second)) {
		t.Errorf("the owner's new limit ends at %s", deadline)
	}
}

func FuzzNote(f *testing.F) {
	f.Add(int64(1860), `{"stated":60,"written":1860,"left":60}`)
	f.Add(int64(5), `{"stated":-1,"written":5,"left":9223372036854775807}`)
	f.Fuzz(func(t *testing.T, limit int64, annotation string) {
		if j := job(limit, annotation); j.Timed() {
			if next := j.follow(Pods{WaitingSince: noon}, noon.Add(time.Hour)); next.Written <= 3600 {
				t.Errorf("a job that has only waited gets the limit %s", next)
			}
		}
	})
}
