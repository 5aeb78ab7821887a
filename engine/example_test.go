package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/wire"
)

// The queue batch has borrowed the half of a node that ads is guaranteed, and now
// ads wants it. The scheduler restarts between the warning and the kill.
func Example() {
	ctx, noon := context.Background(), time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)
	half := wire.Resources{"gpu": 4}
	snapshot := &wire.Snapshot{
		Cluster: "prod",
		Time:    noon,
		Queues: []wire.Queue{
			{Name: "ads", Quota: wire.Quota{Guaranteed: half}},
			{Name: "batch", Quota: wire.Quota{Guaranteed: half}},
		},
		Nodes: []wire.Node{{ID: "n1", Capacity: wire.Resources{"gpu": 8}}},
		Apps: []wire.App{
			{ID: "sweep", Queue: "batch", Containers: []wire.Container{
				{ID: "c1", Task: "t1", Node: "n1", Resources: half, StartedAt: noon.Add(-time.Hour)},
				{ID: "c2", Task: "t2", Node: "n1", Resources: half, StartedAt: noon.Add(-time.Minute)},
			}},
			{ID: "rank", Queue: "ads", Requests: []wire.Request{{ID: "r1", Resources: half}}},
		},
	}

	decision, state, err := engine.Step(ctx, engine.State{}, snapshot, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, event := range decision.Events {
		fmt.Println(event.Type, event.Container, "with a grace of", event.Grace)
	}

	saved, err := json.Marshal(state)
	if err != nil {
		log.Fatal(err)
	}
	var loaded engine.State
	if err := json.Unmarshal(saved, &loaded); err != nil {
		log.Fatal(err)
	}

	// The warned task has saved its work meanwhile.
	snapshot.Time = noon.Add(15 * time.Second)
	reports := engine.Reports{Checkpoints: []engine.Checkpoint{
		{Task: engine.Task{App: "sweep", Name: "t2"}, TakenAt: noon.Add(12 * time.Second)},
	}}
	decision, _, err = engine.Step(ctx, loaded, snapshot, engine.Options{Reports: reports})
	if err != nil {
		log.Fatal(err)
	}
	for _, event := range decision.Events {
		fmt.Println(event.Type, event.Container, "which loses", event.LostSeconds, "seconds")
	}
	// Output:
	// warn c2 with a grace of 15s
	// kill c2 which loses 3 seconds
}
