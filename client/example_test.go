package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// A scheduler's round. The directory examples/scheduler has the whole loop.
func ExampleClient_Decide() {
	service, err := client.New(os.Getenv("PREEMPTD_URL"), client.WithToken(os.Getenv("PREEMPTD_TOKEN")))
	if err != nil {
		log.Fatal(err)
	}
	four := wire.Resources{"gpu": 4}
	decision, err := service.Decide(context.Background(), &wire.Snapshot{
		Cluster: "prod",
		Queues: []wire.Queue{
			{Name: "ads", Quota: wire.Quota{Guaranteed: four}},
			{Name: "batch", Quota: wire.Quota{Guaranteed: four}},
		},
		Nodes: []wire.Node{{ID: "n1", Capacity: wire.Resources{"gpu": 8}}},
		Apps: []wire.App{
			{ID: "sweep", Queue: "batch", Containers: []wire.Container{
				{ID: "old", Node: "n1", Resources: four, StartedAt: time.Now().Add(-8 * time.Hour)},
				{ID: "young", Node: "n1", Resources: four, StartedAt: time.Now().Add(-10 * time.Minute)},
			}},
			{ID: "rank", Queue: "ads", Requests: []wire.Request{{ID: "r1", Resources: four}}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, event := range decision.Events {
		fmt.Println(event.Type, event.Container)
	}
	for _, claim := range decision.Claims {
		fmt.Println("hold room on", claim.Node, "for", claim.App)
	}
	// Output:
	// warn young
	// hold room on n1 for rank
}

// A task resumes from its last checkpoint, and records a new one.
func ExampleApp_Checkpoint() {
	service, err := client.New(os.Getenv("PREEMPTD_URL"), client.WithToken(os.Getenv("PREEMPTD_TOKEN")))
	if err != nil {
		log.Fatal(err)
	}
	ctx, app := context.Background(), service.App("prod", "train")
	for attempt := 1; attempt <= 2; attempt++ {
		switch record, err := app.Checkpoint(ctx, "worker-0"); {
		case errors.Is(err, client.ErrNoCheckpoint):
			fmt.Println("starting from nothing")
		case err != nil:
			log.Fatal(err) // There may be one, so do not start from nothing.
		default:
			fmt.Println("resuming from", record.CheckpointID)
		}
		saved := wire.Checkpoint{CheckpointID: fmt.Sprint("s3://models/attempt-", attempt), TakenAt: time.Now()}
		if _, err := app.RecordCheckpoint(ctx, "worker-0", saved); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// starting from nothing
	// resuming from s3://models/attempt-1
}

// A task asks this between steps.
func ExampleApp_Heartbeat() {
	service, err := client.New(os.Getenv("PREEMPTD_URL"), client.WithToken(os.Getenv("PREEMPTD_TOKEN")))
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	switch answer, err := service.App("prod", "train").Heartbeat(ctx, "train-0-run-1"); {
	case err != nil:
		fmt.Println("no answer, so work on:", err)
	case answer.Action == wire.ActionCheckpoint:
		fmt.Println("save by", answer.Deadline)
	case answer.Action == wire.ActionRelease:
		fmt.Println("exit now")
	default:
		fmt.Println("work on")
	}
	// Output: work on
}

// A refusal points at each mistake.
func ExampleError() {
	service, err := client.New(os.Getenv("PREEMPTD_URL"), client.WithToken(os.Getenv("PREEMPTD_TOKEN")))
	if err != nil {
		log.Fatal(err)
	}
	_, err = service.DryRun(context.Background(), &wire.Snapshot{
		Cluster:  "prod",
		Capacity: wire.Resources{"gpu": 8},
		Queues:   []wire.Queue{{Name: "ads"}},
		Apps:     []wire.App{{ID: "rank", Queue: "adz"}},
	})
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnprocessableEntity {
		for _, fault := range refusal.Errors {
			fmt.Println(fault.Pointer)
		}
	}
	// Output: /apps/0/queue
}
