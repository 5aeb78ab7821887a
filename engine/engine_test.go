package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/engine"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

var oldTask = engine.Task{App: "sweep", Name: "t-old"}

func step(t *testing.T, state engine.State, snapshot *wire.Snapshot, options engine.Options) (*wire.Decision, engine.State) {
	t.Helper()
	decision, next, err := engine.Step(t.Context(), state, snapshot, options)
	if err != nil {
		t.Fatal(err)
	}
	return decision, next
}

func events(decision *wire.Decision) string {
	var all []string
	for _, e := range decision.Events {
		all = append(all, fmt.Sprint(e.Type, " ", e.Container, " ", e.LostSeconds))
	}
	return strings.Join(all, ", ")
}

func TestStepsGiveTheServicesDecisions(t *testing.T) {
	service, snapshot := st.Start(t), synth.Batch(30, 1)
	var typed, fromJSON engine.State
	seen := map[wire.EventType]bool{}
	for round := range 5 {
		snapshot.Time = snapshot.Time.Add(8 * time.Second)
		if round == 4 {
			snapshot.Policy.ObserveOnly = new(true)
		}
		want := service.Decide(t, snapshot)
		var got *wire.Decision
		got, typed = step(t, typed, snapshot, engine.Options{})
		if diff := cmp.Diff(&want, got); diff != "" {
			t.Fatalf("round %d of Step:\n%s", round, diff)
		}
		body := st.JSON(t, snapshot)
		got, next, err := engine.StepJSON(t.Context(), fromJSON, body, engine.Options{})
		clear(body)
		if diff := cmp.Diff(&want, got); err != nil || diff != "" {
			t.Fatalf("round %d of StepJSON: %v\n%s", round, err, diff)
		}
		fromJSON = next
		for _, event := range got.Events {
			seen[event.Type] = true
		}
	}
	if !seen[wire.Warn] || !seen[wire.Kill] || !seen[wire.Cancel] {
		t.Errorf("the rounds had only %v", seen)
	}
}

func TestAStepChangesNothingThatItIsGiven(t *testing.T) {
	saved := engine.Options{Reports: engine.Reports{Checkpoints: []engine.Checkpoint{{Task: oldTask}}}}
	_, state := step(t, engine.State{}, st.Contended("c", 0), saved)
	snapshot := st.Contended("c", 15)
	before := string(st.JSON(t, []any{state, snapshot}))
	options := engine.Options{Reports: engine.Reports{Forgotten: []engine.Task{oldTask}}}
	first, _ := step(t, state, snapshot, options)
	second, _ := step(t, state, snapshot, options)
	if diff := cmp.Diff(first, second) + cmp.Diff(before, string(st.JSON(t, []any{state, snapshot}))); diff != "" {
		t.Error(diff)
	}

	options.DryRun = true
	dry, after := step(t, state, snapshot, options)
	if dry.ID != 0 || first.ID != 2 || events(dry) != events(first) || string(st.JSON(t, []any{after, snapshot})) != before {
		t.Errorf("the dry run is decision %d with %q, and leaves %s", dry.ID, events(dry), st.JSON(t, after))
	}
}

func TestReportsLastUntilTheyAreForgotten(t *testing.T) {
	saved := func(ago ...time.Duration) (reports engine.Reports) {
		for _, ago := range ago {
			reports.Checkpoints = append(reports.Checkpoints, engine.Checkpoint{Task: oldTask, TakenAt: st.Epoch.Add(-ago)})
		}
		return reports
	}
	offer := engine.Reports{Offers: []engine.Offer{{App: "sweep", Container: "old"}}}
	// The reports come in two quiet rounds at second 0. The claim follows at second 10.
	for name, c := range map[string]struct {
		first, second engine.Reports
		selectors     []string
		appAway       bool
		want          string
	}{
		"none":                  {want: "warn new 70"},
		"an offer":              {first: offer, selectors: []string{"fifo"}, want: "warn old 3610"},
		"no offer":              {selectors: []string{"fifo"}, want: "warn new 70"},
		"a checkpoint":          {first: saved(5 * time.Second), want: "warn old 15"},
		"the latest counts":     {first: saved(9*time.Second, 5*time.Second), second: saved(7 * time.Second), want: "warn old 15"},
		"one with no time":      {first: engine.Reports{Checkpoints: []engine.Checkpoint{{Task: oldTask}}}, want: "warn old 10"},
		"one from the future":   {first: saved(-time.Hour), want: "warn old 10"},
		"one that is forgotten": {first: saved(0), second: engine.Reports{Forgotten: []engine.Task{oldTask}}, want: "warn new 70"},
		"one whose app left":    {first: saved(0), appAway: true, want: "warn new 70"},
	} {
		quiet := st.Contended("c", 0)
		quiet.Apps = quiet.Apps[:1]
		_, state := step(t, engine.State{}, quiet, engine.Options{Reports: c.first})
		if c.appAway {
			quiet.Apps = nil
		}
		_, state = step(t, state, quiet, engine.Options{Reports: c.second})
		contended := st.Contended("c", 10)
		contended.Policy.Selectors = c.selectors
		if decision, _ := step(t, state, contended, engine.Options{}); events(decision) != c.want {
			t.Errorf("%s: %q, want %q", name, events(decision), c.want)
		}
	}
}

func TestRefusalsNameThePlaceAndKeepTheState(t *testing.T) {
	_, state := step(t, engine.State{}, st.Contended("c", 0), engine.Options{})
	for _, c := range []struct {
		pointer string
		change  func(*wire.Snapshot, *engine.Options)
	}{
		{"/apps/1/queue", func(s *wire.Snapshot, _ *engine.Options) { s.Apps[1].Queue = "adds" }},
		{"/apps/0/id", func(s *wire.Snapshot, _ *engine.Options) { s.Apps[0].ID = strings.Repeat("x", 513) }},
		{"/policy/selectors/1", func(s *wire.Snapshot, _ *engine.Options) { s.Policy.Selectors = []string{"fit", "fifi"} }},
		{"/cluster", func(s *wire.Snapshot, _ *engine.Options) { s.Cluster = "another" }},
		{"/time", func(s *wire.Snapshot, _ *engine.Options) { s.Time = time.Time{} }},
		{"/time", func(s *wire.Snapshot, o *engine.Options) { o.Now = s.Time.Add(-31 * time.Second) }},
	} {
		snapshot, options := st.Contended("c", 1), engine.Options{}
		c.change(snapshot, &options)
		_, after, err := engine.Step(t.Context(), state, snapshot, options)
		_, afterJSON, errJSON := engine.StepJSON(t.Context(), state, st.JSON(t, snapshot), options)
		for _, err := range []error{err, errJSON} {
			invalid, ok := errors.AsType[*engine.InvalidError](err)
			if !ok || invalid.Faults[0].Pointer != c.pointer || !strings.HasPrefix(err.Error(), c.pointer+": ") {
				t.Errorf("got %v, want a fault at %s", err, c.pointer)
			}
		}
		if want := st.JSON(t, state); !slices.Equal(st.JSON(t, after), want) || !slices.Equal(st.JSON(t, afterJSON), want) {
			t.Errorf("a fault at %s has changed the state", c.pointer)
		}
	}
	if _, _, err := engine.Step(t.Context(), state, st.Contended("c", -1), engine.Options{}); !errors.Is(err, engine.ErrStale) {
		t.Errorf("an older snapshot gives %v", err)
	}
	if _, _, err := engine.StepJSON(t.Context(), state, []byte("{\n  x"), engine.Options{}); err == nil || !strings.Contains(err.Error(), "line 2, column 3") {
		t.Errorf("text that is not JSON gives %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := engine.Step(ended, engine.State{}, synth.Batch(30, 1), engine.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a context that has ended gives %v", err)
	}
}

// testdata/state-1.json stands for what schedulers have saved, so it is never written again.
func TestAStateThatWasSavedEarlierStillLoads(t *testing.T) {
	text, err := os.ReadFile("testdata/state-1.json")
	if err != nil {
		t.Fatal(err)
	}
	var state engine.State
	if err := json.Unmarshal(text, &state); err != nil {
		t.Fatal(err)
	}
	if decision, _ := step(t, state, st.Contended("c", 15), engine.Options{}); decision.ID != 2 || events(decision) != "kill old 15" {
		t.Errorf("decision %d has %q", decision.ID, events(decision))
	}
}

func TestTheEngineLinksNothingOfTheServer(t *testing.T) {
	output, err := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{else}}{{.ImportPath}}{{end}}", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	modules := []string{"github.com/preemptd/preemptd", "github.com/agnivade/levenshtein", "github.com/go-json-experiment/json"}
	for _, linked := range strings.Fields(string(output)) {
		if root, _, _ := strings.Cut(linked, "/"); root == "net" || root == "database" || strings.Contains(root, ".") && !slices.Contains(modules, linked) {
			t.Errorf("the engine links %s", linked)
		}
	}
}
