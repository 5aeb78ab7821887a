package live

import (
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

func TestTheProxyStretchesTime(t *testing.T) {
	service, err := client.New(Service(t, NoWait))
	if err != nil {
		t.Fatal(err)
	}
	now, gpus := time.Now(), wire.Resources{"gpu": 8}
	decision, err := service.Decide(t.Context(), &wire.Snapshot{
		Cluster: "test",
		Time:    now,
		Nodes:   []wire.Node{{ID: "n", Capacity: gpus}},
		Queues:  []wire.Queue{{Name: "a", Quota: wire.Quota{Guaranteed: gpus}}, {Name: "b"}},
		Apps: []wire.App{
			{ID: "borrower", Queue: "b", Containers: []wire.Container{{ID: "c", Node: "n", Resources: gpus, StartedAt: now.Add(-time.Minute)}}},
			{ID: "owner", Queue: "a", Requests: []wire.Request{{ID: "r", Resources: gpus, PendingSince: now}}},
		},
	})
	if err != nil || len(decision.Events) != 1 {
		t.Fatal(decision, err)
	}
	warning := decision.Events[0]
	if warning.LostSeconds/60 != 60 {
		t.Errorf("the engine took a minute's work for %d s", warning.LostSeconds)
	}
	if grace := warning.Deadline.Sub(now).Round(time.Millisecond); grace != 250*time.Millisecond || time.Duration(warning.Grace) != grace {
		t.Errorf("the deadline is in %s, and the grace is %s", grace, warning.Grace)
	}
	if lease := decision.ValidUntil.Sub(decision.Time); lease != 2*time.Minute {
		t.Errorf("the decision is valid for %s", lease)
	}
	if decision.Policy.MaxWait != 0 {
		t.Errorf("maxWait is %s", decision.Policy.MaxWait)
	}
}
