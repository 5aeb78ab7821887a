package api_test

import (
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store/postgres"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func TestStepsOfTheDatabasesClock(t *testing.T) {
	t.Parallel()
	clock := st.NewClock(t)
	database, err := postgres.Start(t.Context(), postgres.Options{Dir: t.TempDir(), Bin: clock.PostgresBin, Settings: []string{"fsync=off"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Stop)
	service := st.Start(t, func(o *serve.Options) { o.Database.URL = database.URL })
	decideAt := func(replica *st.Service, cluster string, at time.Time) wire.Decision {
		snapshot := st.Contended(cluster, 0)
		snapshot.Time, snapshot.Policy.MaxGap = at, new(wire.Duration(2*time.Hour))
		for i := range snapshot.Apps[0].Containers {
			snapshot.Apps[0].Containers[i].StartedAt = time.Now().Add(time.Duration(i-3) * time.Hour).Truncate(time.Hour)
		}
		return replica.Decide(t, snapshot)
	}
	expectFullGrace := func(decision wire.Decision) {
		t.Helper()
		expectOrders(t, decision, "warn new")
		if grace := decision.Events[0].Deadline.Sub(decision.Time); grace != 15*time.Second || decision.Notices[0].Code != wire.NoticeWarningsRestarted {
			t.Errorf("decision %d leaves %s, and notes %+v", decision.ID, grace, decision.Notices)
		}
		if !st.Read[wire.Replay](t, service.Call(t, "POST", decisionRoute(decision.ID)+"/replay", nil), 200).Identical {
			t.Errorf("decision %d does not replay", decision.ID)
		}
	}

	expectOrders(t, decideAt(service, "c", time.Time{}), "warn new")
	// A replica that starts on a steady clock carries on.
	expectOrders(t, decideAt(replicaOf(t, service), "c", time.Time{}), "warn new again")
	for _, ahead := range []time.Duration{40 * time.Second, time.Hour, 0, -time.Hour} {
		clock.Set(ahead)
		expectFullGrace(decideAt(service, "c", time.Time{}))
		expectOrders(t, decideAt(service, "c", time.Time{}), "warn new again")
	}
	clock.Set(0)
	expectFullGrace(decideAt(replicaOf(t, service), "c", time.Time{}))

	// A scheduler and its tasks that share the database's clock are not shut out by what they sent while it was ahead.
	save := func(id string) {
		service.Call(t, "PUT", sweepRoutes+"/tasks/t/checkpoint", wire.Checkpoint{CheckpointID: id}).Expect(t, 200)
	}
	clock.Set(time.Hour)
	decideAt(service, "own", time.Now().Add(time.Hour))
	save("older")
	clock.Set(0)
	expectFullGrace(decideAt(service, "own", time.Now()))
	save("newer")
	if latest := st.Read[wire.Checkpoint](t, service.Call(t, "GET", sweepRoutes+"/tasks/t/checkpoint", nil), 200); latest.CheckpointID != "newer" {
		t.Errorf("the task would resume from %q", latest.CheckpointID)
	}
}
