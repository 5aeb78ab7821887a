package sim

import (
	"context"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// Service is preemptd as the simulated scheduler and its apps see it.
type Service interface {
	Decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error)
	RecordCheckpoint(ctx context.Context, app, task string, checkpoint wire.Checkpoint) error
	ReportOutcome(ctx context.Context, app, container string, outcome wire.Outcome) error
}

// Engine is a Service that calls the engine itself, and keeps in memory what the
// store would keep in Postgres. Its zero value is a cluster with no history.
type Engine struct {
	previous memory.Previous
	memory   memory.Memory
	// saved holds the latest checkpoint of each task, by app.
	saved map[string]map[string]cluster.Instant
}

// Decide runs one round.
func (e *Engine) Decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error) {
	c, err := cluster.FromWire(snapshot)
	if err != nil {
		return nil, err
	}
	now, err := preempt.Admit(c, e.previous, snapshot.Time)
	if err != nil {
		return nil, err
	}
	round := preempt.Round{
		ID:       e.previous.ID + 1,
		Time:     now,
		Policy:   wire.EffectivePolicy(c.Policy, wire.PolicyPatch{}),
		Previous: e.previous,
		Memory:   e.memory,
	}
	for _, app := range preempt.TaskApps(c, &e.memory) {
		for task, at := range e.saved[app] {
			round.Reports.Checkpoints = append(round.Reports.Checkpoints, memory.Checkpoint{App: app, Task: task, TakenAt: at})
		}
	}
	result, err := preempt.Decide(ctx, c, round)
	if err != nil {
		return nil, err
	}
	e.previous, e.memory = memory.Previous{ID: round.ID, Time: now, Epoch: c.Epoch}, result.Memory
	return &result.Decision, nil
}

// RecordCheckpoint remembers when the task last saved.
func (e *Engine) RecordCheckpoint(_ context.Context, app, task string, checkpoint wire.Checkpoint) error {
	if e.saved == nil {
		e.saved = map[string]map[string]cluster.Instant{}
	}
	if e.saved[app] == nil {
		e.saved[app] = map[string]cluster.Instant{}
	}
	e.saved[app][task] = cluster.InstantOf(checkpoint.TakenAt)
	return nil
}

// ReportOutcome forgets the checkpoint of a task that has completed.
func (e *Engine) ReportOutcome(_ context.Context, app, _ string, outcome wire.Outcome) error {
	if outcome.Outcome == wire.OutcomeCompleted {
		delete(e.saved[app], outcome.Task)
	}
	return nil
}
