package api_test

import (
	"bytes"
	"fmt"
	"sync"
	"testing"
	"time"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

const sweepRoutes = "/clusters/c/apps/sweep"

func expectAction(t *testing.T, service *st.Service, app, container string, want wire.ActionType) wire.Heartbeat {
	t.Helper()
	got := st.Read[wire.Heartbeat](t, service.Call(t, "GET", app+"/containers/"+container+"/preemption", nil), 200)
	if got.Action != want || got.Preempted != (want != wire.ActionNone) {
		t.Fatalf("%s of %s hears %+v, want %s", container, app, got, want)
	}
	return got
}

func TestMessagesFollowTheLatestDecision(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	service.Call(t, "GET", sweepRoutes+"/message", nil).Expect(t, 204)
	expectAction(t, service, sweepRoutes, "new", wire.ActionNone)

	decision := service.Decide(t, st.Contended("c", 0))
	message := st.Read[wire.Message](t, service.Call(t, "GET", sweepRoutes+"/message", nil), 200)
	if got, want := st.JSON(t, message), st.JSON(t, decision.Messages[0]); !bytes.Equal(got, want) {
		t.Errorf("the message is %s, want %s", got, want)
	}
	if heard := expectAction(t, service, sweepRoutes, "new", wire.ActionRelease); !heard.Deadline.Equal(st.Epoch.Add(15 * time.Second)) {
		t.Errorf("the deadline is %s", heard.Deadline)
	}
	expectAction(t, service, sweepRoutes, "old", wire.ActionNone)
	expectAction(t, service, "/clusters/c/apps/rank", "new", wire.ActionNone)
	expectAction(t, service, "/clusters/other/apps/sweep", "new", wire.ActionNone)

	moved := st.Contended("c", 1)
	moved.Apps[0].Containers[1].Protected = true
	expectOrders(t, service.Decide(t, moved), "cancel new, warn old")
	expectAction(t, service, sweepRoutes, "new", wire.ActionNone)
	expectAction(t, service, sweepRoutes, "old", wire.ActionRelease)

	// A scheduler that has been silent for maxGap obeys nothing, so no task should.
	st.Exec(t, service.DatabaseURL, `UPDATE clusters SET expires_at = expires_at - interval '2 minutes'`)
	expectAction(t, service, sweepRoutes, "old", wire.ActionNone)
	service.Call(t, "GET", sweepRoutes+"/message", nil).Expect(t, 204)

	moved.Apps[1].Requests = nil
	expectOrders(t, service.Decide(t, moved), "cancel old")
	expectAction(t, service, sweepRoutes, "old", wire.ActionNone)
	service.Call(t, "GET", sweepRoutes+"/message", nil).Expect(t, 204)
}

func TestAnOfferMovesAWarningWithinItsOwnAppOnly(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	fifo := func(seconds int) wire.Decision {
		snapshot := st.Contended("c", seconds)
		snapshot.Policy.Selectors = []string{"fifo"}
		return service.Decide(t, snapshot)
	}
	service.Call(t, "POST", "/clusters/c/apps/rank/containers/old/offer", nil).Expect(t, 204)
	expectOrders(t, fifo(0), "warn new")
	for range 2 {
		service.Call(t, "POST", sweepRoutes+"/containers/old/offer", nil).Expect(t, 204)
	}
	expectOrders(t, fifo(1), "cancel new, warn old")
	if left := st.Query[int](t, service.DatabaseURL, `SELECT count(*) FROM offers WHERE app = 'sweep'`); left != 0 {
		t.Errorf("%d offers are still in the inbox", left)
	}
	expectOrders(t, fifo(2), "warn old again")
}

func TestAStoredCheckpointMakesItsOwnTaskCheap(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	saved := wire.Checkpoint{CheckpointID: "1", TakenAt: st.Epoch.Add(-time.Second)}
	service.Call(t, "PUT", sweepRoutes+"/tasks/t-old/checkpoint", saved).Expect(t, 200)
	service.Call(t, "PUT", "/clusters/other/apps/rank/tasks/t-old/checkpoint", saved).Expect(t, 200)
	service.Call(t, "DELETE", "/clusters/c/apps/rank/tasks/t-old/checkpoint", nil).Expect(t, 204)
	service.Call(t, "POST", "/clusters/c/apps/rank/containers/old/outcome", wire.Outcome{Outcome: "completed", Task: "t-old"}).Expect(t, 204)
	expectOrders(t, service.Decide(t, st.Contended("c", 0)), "warn old")
	expectOrders(t, service.Decide(t, st.Contended("other", 0)), "warn new")
}

func TestCheckpointRecords(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	const path = sweepRoutes + "/tasks/t/checkpoint"
	save := func(id string, takenAt time.Time) wire.CheckpointRecord {
		return st.Read[wire.CheckpointRecord](t, service.Call(t, "PUT", path, wire.Checkpoint{CheckpointID: id, Bytes: 7, TakenAt: takenAt}), 200)
	}
	expectLatest := func(want wire.CheckpointRecord) {
		t.Helper()
		if got := st.Read[wire.CheckpointRecord](t, service.Call(t, "GET", path, nil), 200); got != want {
			t.Fatalf("the latest is %+v, want %+v", got, want)
		}
	}
	expectNone := func() {
		t.Helper()
		if problem := st.Read[wire.Problem](t, service.Call(t, "GET", path, nil), 404); problem.Type != wire.ProblemNoCheckpoint {
			t.Fatalf("the problem's type is %q", problem.Type)
		}
	}
	end := func(outcome wire.OutcomeType) {
		service.Call(t, "POST", sweepRoutes+"/containers/x/outcome", wire.Outcome{Outcome: outcome, Task: "t"}).Expect(t, 204)
	}

	expectNone()
	second := save("second", st.Epoch.Add(time.Minute+1500*time.Nanosecond))
	save("first, reported late", st.Epoch)
	if retried := save("second", st.Epoch.Add(time.Minute+1500*time.Nanosecond)); retried != second {
		t.Errorf("a retry got %+v, want %+v", retried, second)
	}
	end(wire.OutcomeFailed)
	end(wire.OutcomeFailed)
	end(wire.OutcomePreempted)
	expectLatest(second)
	end(wire.OutcomeCompleted)
	expectNone()
	expectLatest(save("of a new run", st.Epoch.Add(-time.Hour)))
	now := save("now", time.Time{})
	if !now.TakenAt.Equal(now.RecordedAt) {
		t.Errorf("takenAt defaults to %s, not %s", now.TakenAt, now.RecordedAt)
	}
	expectLatest(now)
	service.Call(t, "DELETE", path, nil).Expect(t, 204)
	expectNone()

	trail := st.Query[string](t, service.DatabaseURL, `
		SELECT (SELECT count(*) || ' records, ' || count(forgotten_at) || ' forgotten, ' FROM checkpoints) || count(*) || ' outcomes' FROM outcomes`)
	if trail != "4 records, 4 forgotten, 3 outcomes" {
		t.Errorf("the audit trail has %s", trail)
	}
}

func TestOfCheckpointsSavedAtOnceTheLatestWins(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	const path = sweepRoutes + "/tasks/t/checkpoint"
	var savers sync.WaitGroup
	for i := range 40 {
		savers.Go(func() {
			service.Call(t, "PUT", path, wire.Checkpoint{CheckpointID: fmt.Sprint(i / 2), TakenAt: st.Epoch.Add(time.Duration(i/2) * time.Second)})
		})
	}
	savers.Wait()
	latest := st.Read[wire.CheckpointRecord](t, service.Call(t, "GET", path, nil), 200)
	if records := st.Query[int](t, service.DatabaseURL, `SELECT count(*) FROM checkpoints`); latest.CheckpointID != "19" || records != 20 {
		t.Errorf("the latest of %d records is %q", records, latest.CheckpointID)
	}
}

func TestBadReportsNameTheirField(t *testing.T) {
	t.Parallel()
	service := st.Start(t)
	before := everyRow(t, service)
	for _, c := range []struct{ method, path, body, pointer string }{
		{"PUT", "/tasks/t/checkpoint", `{}`, "/checkpointId"},
		{"PUT", "/tasks/t/checkpoint", `{"checkpointId": "a\u0000"}`, "/checkpointId"},
		{"PUT", "/tasks/t/checkpoint", `{"checkpointId": "a", "bytes": -1}`, "/bytes"},
		{"PUT", "/tasks/t/checkpoint", `{"checkpointId": "a", "durationMs": -1}`, "/durationMs"},
		{"PUT", "/tasks/t/checkpoint", `{"checkpointId": "a", "takenAt": "8000-01-01T00:00:00Z"}`, "/takenAt"},
		{"PUT", "/tasks/t/checkpoint", `{"checkpointId": "a", "size": 1}`, "/size"},
		{"POST", "/containers/x/outcome", `{"outcome": "done"}`, "/outcome"},
		{"POST", "/containers/x/outcome", `{}`, "/outcome"},
		{"POST", "/tokens", `{"ttl": "-1h"}`, "/ttl"},
		{"POST", "/tokens", `{"ttl": "10000h"}`, "/ttl"},
	} {
		problem := st.Read[wire.Problem](t, service.Call(t, c.method, sweepRoutes+c.path, c.body), 422)
		if len(problem.Errors) != 1 || problem.Errors[0].Pointer != c.pointer {
			t.Errorf("%s: got %+v, want a fault at %s", c.body, problem, c.pointer)
		}
	}
	service.Call(t, "PUT", sweepRoutes+"/tasks/t/checkpoint", bytes.Repeat([]byte(" "), 65<<10)).Expect(t, 413)
	if everyRow(t, service) != before {
		t.Error("a refused report was stored")
	}
}
