package controller

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

func TestClaimantsThatShareANodeShareAHold(t *testing.T) {
	now := time.Now()
	old, fresh := &command.Job{Submitted: 1}, &command.Job{Submitted: command.Number(now.Unix())}
	holds := planHolds([]*claimant{
		{id: "a", job: old, stage: gathering, nodes: []string{"n1", "n2"}},
		{id: "b", job: fresh, stage: preempting, nodes: []string{"n3"}, victims: []string{"v"}},
		{id: "c", job: old, stage: preempting, nodes: []string{"n2", "n3"}, victims: []string{"w"}},
		{id: "left to Slurm", job: fresh, stage: ready, nodes: []string{"n4"}},
		{id: "d", job: fresh, stage: ready, nodes: []string{"n5"}},
		{id: "e", job: old, stage: ready, nodes: []string{"n6"}},
	}, map[string]*reservation{
		"less":  {"less", []string{"n1"}, now.Add(time.Minute)},
		"more":  {"more", []string{"n2", "n3", "n5"}, now.Add(time.Minute)},
		"ended": {"ended", []string{"n6"}, now},
	}, now, 10*time.Second)
	var got []string
	for _, h := range holds {
		var admitted []string
		for _, c := range h.admitted() {
			admitted = append(admitted, c.id)
		}
		slices.Sort(admitted)
		got = append(got, fmt.Sprint(h.name[:4], slices.Sorted(maps.Keys(h.nodes)), admitted))
	}
	if want := []string{"more[n1 n2 n3] [b c]", "pree[n5] [d]", "pree[n6] [e]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASweepNeedsEveryVictimDueAndItsClaimantTriedInItsHold(t *testing.T) {
	type state struct {
		claimant, victim *command.Job
		hold             command.Fields
		warning          *bridge.Warning
		glance           map[int64]*command.Job
	}
	for name, change := range map[string]func(*state){
		"":                             func(*state) {},
		"one victim is only warned":    func(s *state) { s.warning.Event.Type = wire.Warn },
		"one victim was told just now": func(s *state) { s.warning.ToldAt = time.Now() },
		"the claimant is not admitted": func(s *state) { s.claimant.Reservation = "" },
		"Slurm has not tried it":       func(s *state) { s.claimant.Reason = "Priority" },
		"Slurm cannot place it":        func(s *state) { s.claimant.Reason = "ReqNodeNotAvail" },
		"a node is not held":           func(s *state) { s.hold["Nodes"] = "n1" },
		"the hold has ended":           func(s *state) { s.hold["EndTime"] = "1" },
		"the claimant has gone since":  func(s *state) { delete(s.glance, 1) },
		"it has been held since":       func(s *state) { s.glance[1].Priority = 0 },
		"a victim is in its next run":  func(s *state) { s.glance[2].Restarts++ },
	} {
		running := func(record int64) *command.Job { return &command.Job{Record: record, State: command.Words{"RUNNING"}} }
		due := func(container string) *bridge.Warning {
			return &bridge.Warning{Event: wire.Event{Type: wire.Kill, Container: container, App: container}, Grace: time.Minute, ToldAt: time.Now().Add(-time.Hour)}
		}
		pending := command.Job{Record: 1, State: command.Words{"PENDING"}, Priority: 1, Reason: "Resources", Reservation: "preemptd-1"}
		s := &state{
			claimant: new(pending), victim: running(2), warning: due("x"), glance: map[int64]*command.Job{1: new(pending), 2: running(2), 3: running(3)},
			hold: command.Fields{"ReservationName": "preemptd-1", "Nodes": "n[1-2]", "EndTime": fmt.Sprint(time.Now().Unix() + 60)},
		}
		change(s)
		jobs := map[string]*command.Job{"1": s.claimant, "x": s.victim, "y": running(3)}
		warnings := bridge.Warnings{Open: map[string]*bridge.Warning{"x": s.warning, "y": due("y")}}
		round := &bridge.Round{Decision: &wire.Decision{Claims: []wire.Claim{
			{App: "1", Node: "n1", Victims: []string{"x"}}, {App: "1", Node: "n2", Victims: []string{"y"}},
		}}}
		view := &command.View{Jobs: []*command.Job{s.claimant}, Reservations: []command.Fields{s.hold}}
		sweeps := warnings.Sweeps(round, everyJobIsAGang, triedInHold(view, jobs))
		if goes := slices.ContainsFunc(sweeps, func(sweep *bridge.Sweep) bool { return stands(sweep, jobs, s.glance) }); goes != (name == "") {
			t.Errorf("%q: the sweep goes ahead: %v", name, goes)
		}
	}
}

func TestAFileThatAnyoneMayWriteOrWithTooShortAGapIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "slurm.yaml")
	if err := os.WriteFile(path, []byte("{queues: [{name: a}], defaultQueue: a, policy: {maxGap: 2m}}"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadConfig(path, time.Second); err != nil {
		t.Error(err)
	}
	if _, err := LoadConfig(path, time.Hour); err == nil || !strings.Contains(err.Error(), "maxGap") {
		t.Errorf("a long interval gives %v", err)
	}
	_ = os.Chmod(path, 0o666)
	if _, err := LoadConfig(path, time.Second); err == nil || !strings.Contains(err.Error(), "anyone may write") {
		t.Errorf("an open file gives %v", err)
	}
}
