package demo

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

const (
	clusterName = "demo"
	// history is how much of the past is played at once, so that there is something to see.
	history = 15 * time.Minute
	// tempo makes the built-in workload's hours into minutes.
	tempo = 20
	// morning is when the workload is joined, as its night is quiet.
	morning = 9 * time.Hour
	// eighths is how much of the built-in cluster is left, to keep it contended.
	eighths = 7
	// shift is how long one simulation lasts before another takes over.
	shift = 3 * time.Hour
)

// feed runs one simulation after another, each as a new leader of the scheduler.
func (c *Command) feed(ctx context.Context, url string, token *ownToken) error {
	service, err := client.New(url, client.WithHTTPClient(&http.Client{Transport: token}))
	if err != nil {
		return err
	}
	for seed := c.Seed; ; seed++ {
		now := time.Now()
		start, err := resumeFrom(ctx, service, now)
		if err != nil {
			return err
		}
		_, err = sim.Run(ctx, lively(seed, now), sim.Options{
			Policy:     sim.Policy{Name: sim.Checkpointing, Settings: &wire.PolicyPatch{}, Checkpointing: true},
			Scheduler:  sim.DefaultScheduler,
			Service:    remote{service},
			Cluster:    clusterName,
			Epoch:      now.UnixMilli(),
			Start:      start,
			EveryRound: true,
			Before: func(elapsed time.Duration) error {
				select {
				case <-ctx.Done():
					return ctx.Err()
				case <-time.After(time.Until(start.Add(elapsed))):
					return nil
				}
			},
		})
		if err != nil {
			return err
		}
	}
}

// resumeFrom is when a simulation starts: in the past, but after the rounds that are stored.
func resumeFrom(ctx context.Context, service *client.Client, now time.Time) (time.Time, error) {
	var query client.DecisionQuery
	query.Cluster, query.Limit = clusterName, 1
	latest, err := service.Decisions(ctx, query)
	if err != nil {
		return time.Time{}, err
	}
	ago := history
	for _, decision := range latest.Items {
		ago = min(ago, max(0, now.Sub(decision.Time)))
	}
	return now.Add(-ago).Truncate(time.Second).Add(time.Second), nil
}

// lively is the built-in workload, changed to be worth watching.
func lively(seed uint64, now time.Time) *workload.Workload {
	w := workload.Builtin(seed, morning+shift*tempo)
	w.Skip(morning)
	w.Duration -= morning
	w.Nodes = w.Nodes[:len(w.Nodes)*eighths/8]
	for _, queue := range w.Queues {
		queue.Guaranteed[w.Measure] = queue.Guaranteed[w.Measure] * eighths / 8
	}
	w.AddFailures(seed, 7*workload.Day)
	w.Hasten(tempo)
	for i := range w.Jobs {
		// Checkpoints are stored by app, so no name may come back after a restart.
		w.Jobs[i].ID += fmt.Sprintf("-%05x", now.Unix()&0xfffff)
		// Some apps ignore warnings, so that there are kills too.
		w.Jobs[i].Checkpointable = i%3 != 0
	}
	return w
}

// remote is a sim.Service that uses the public client, as a real scheduler and its apps would.
type remote struct{ *client.Client }

func (r remote) RecordCheckpoint(ctx context.Context, app, task string, checkpoint wire.Checkpoint) error {
	_, err := r.App(clusterName, app).RecordCheckpoint(ctx, task, checkpoint)
	return err
}

func (r remote) ReportOutcome(ctx context.Context, app, container string, outcome wire.Outcome) error {
	return r.App(clusterName, app).ReportOutcome(ctx, container, outcome)
}
