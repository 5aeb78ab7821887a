package sim

import (
	"context"
	"time"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/wire"
)

// Service is preemptd as the simulated scheduler and its apps see it.
type Service interface {
	Decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error)
	RecordCheckpoint(ctx context.Context, app, task string, checkpoint wire.Checkpoint) error
	ReportOutcome(ctx context.Context, app, container string, outcome wire.Outcome) error
}

// Engine is a Service in this process. Its zero value is a cluster with no history.
type Engine struct {
	state engine.State
	// saved and completed have come since the last round, which may be long ago.
	saved     map[engine.Task]time.Time
	completed []engine.Task
}

// Decide runs one round.
func (e *Engine) Decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error) {
	reports := engine.Reports{Forgotten: e.completed}
	for task, at := range e.saved {
		reports.Checkpoints = append(reports.Checkpoints, engine.Checkpoint{Task: task, TakenAt: at})
	}
	decision, next, err := engine.Step(ctx, e.state, snapshot, engine.Options{Reports: reports})
	if err == nil {
		*e = Engine{state: next}
	}
	return decision, err
}

// RecordCheckpoint tells the next round when the task last saved.
func (e *Engine) RecordCheckpoint(_ context.Context, app, task string, checkpoint wire.Checkpoint) error {
	if e.saved == nil {
		e.saved = map[engine.Task]time.Time{}
	}
	e.saved[engine.Task{App: app, Name: task}] = checkpoint.TakenAt
	return nil
}

// ReportOutcome forgets the checkpoint of a task that has completed.
func (e *Engine) ReportOutcome(_ context.Context, app, _ string, outcome wire.Outcome) error {
	if task := (engine.Task{App: app, Name: outcome.Task}); outcome.Outcome == wire.OutcomeCompleted {
		delete(e.saved, task)
		e.completed = append(e.completed, task)
	}
	return nil
}
