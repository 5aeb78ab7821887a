package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// ErrNoCheckpoint is the service's own word that a task has no checkpoint. A
// failure to ask, even a 404 from a wrong URL, is never this error.
var ErrNoCheckpoint = errors.New("the task has no checkpoint")

// App makes the calls of one app and its tasks. It is safe for use by many goroutines.
type App struct {
	client      *Client
	cluster, id string
}

// App returns the calls of one app. No snapshot needs to have named it yet.
func (c *Client) App(cluster, app string) *App {
	return &App{client: c, cluster: cluster, id: app}
}

func (a *App) path(rest ...string) []string {
	return append([]string{"clusters", a.cluster, "apps", a.id}, rest...)
}

// Message returns what the latest decision says to the app, or nil when none of
// its containers is warned.
func (a *App) Message(ctx context.Context) (*wire.Message, error) {
	var message *wire.Message
	err := a.client.do(ctx, call{method: http.MethodGet, path: a.path("message"), into: &message, noContent: true})
	if err != nil {
		return nil, err
	}
	return message, nil
}

// Heartbeat asks whether a container is being preempted, and what it should do.
// It is cheap enough to ask every second.
func (a *App) Heartbeat(ctx context.Context, container string) (wire.Heartbeat, error) {
	var answer wire.Heartbeat
	err := a.client.do(ctx, call{method: http.MethodGet, path: a.path("containers", container, "preemption"), into: &answer})
	if err != nil {
		return wire.Heartbeat{}, err
	}
	if answer.Action == "" {
		return wire.Heartbeat{}, fmt.Errorf("%w (it names no action)", errForeignReply)
	}
	return answer, nil
}

// Offer says that the app has saved this container's work, and would rather lose
// it than another. The offer stands while the container lives.
func (a *App) Offer(ctx context.Context, container string) error {
	return a.client.do(ctx, call{method: http.MethodPost, path: a.path("containers", container, "offer")})
}

// ReportOutcome records how a container ended. [wire.OutcomeCompleted] also
// forgets the checkpoint of the outcome's task.
func (a *App) ReportOutcome(ctx context.Context, container string, outcome wire.Outcome) error {
	return a.client.do(ctx, call{method: http.MethodPost, path: a.path("containers", container, "outcome"), body: outcome})
}

// RecordCheckpoint records that a task has saved its work. Set TakenAt: the
// record with the latest one counts, so a request that arrives late then cannot
// hide a newer checkpoint.
func (a *App) RecordCheckpoint(ctx context.Context, task string, checkpoint wire.Checkpoint) (*wire.CheckpointRecord, error) {
	return a.checkpoint(ctx, call{method: http.MethodPut, path: a.path("tasks", task, "checkpoint"), body: checkpoint})
}

// Checkpoint returns the task's latest checkpoint, or [ErrNoCheckpoint]. After
// any other error the task may well have one, and should not start from nothing.
func (a *App) Checkpoint(ctx context.Context, task string) (*wire.CheckpointRecord, error) {
	record, err := a.checkpoint(ctx, call{method: http.MethodGet, path: a.path("tasks", task, "checkpoint")})
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Type == wire.ProblemNoCheckpoint {
		return nil, ErrNoCheckpoint
	}
	return record, err
}

func (a *App) checkpoint(ctx context.Context, call call) (*wire.CheckpointRecord, error) {
	record, err := fetch[wire.CheckpointRecord](ctx, a.client, call)
	if err == nil && record.CheckpointID == "" {
		return nil, fmt.Errorf("%w (it names no checkpoint)", errForeignReply)
	}
	return record, err
}

// ForgetCheckpoint makes the task's next attempt start from nothing. The audit
// trail keeps the records.
func (a *App) ForgetCheckpoint(ctx context.Context, task string) error {
	return a.client.do(ctx, call{method: http.MethodDelete, path: a.path("tasks", task, "checkpoint")})
}

// ReportRestoreFailure records that a task could not resume. A report on any checkpoint but its latest is ignored.
func (a *App) ReportRestoreFailure(ctx context.Context, task string, failure wire.RestoreFailure) error {
	return a.client.do(ctx, call{method: http.MethodPost, path: a.path("tasks", task, "checkpoint", "failures"), body: failure})
}

// ReportSaving says whether a container can save its work. The last report stands until the container's outcome.
func (a *App) ReportSaving(ctx context.Context, container string, saving wire.Saving) error {
	return a.client.do(ctx, call{method: http.MethodPut, path: a.path("containers", container, "saving"), body: saving})
}

// Saving returns a container's last [App.ReportSaving], or nil if there is none.
func (a *App) Saving(ctx context.Context, container string) (*wire.Saving, error) {
	var saving *wire.Saving
	err := a.client.do(ctx, call{method: http.MethodGet, path: a.path("containers", container, "saving"), into: &saving, noContent: true})
	return saving, err
}

// IssueToken makes a token that is good for this app's routes alone, for a
// scheduler to hand to the app's containers. A ttl of 0 takes the service's default.
func (a *App) IssueToken(ctx context.Context, ttl time.Duration) (*wire.IssuedToken, error) {
	request := wire.TokenRequest{TTL: wire.Duration(ttl)}
	return fetch[wire.IssuedToken](ctx, a.client, call{method: http.MethodPost, path: a.path("tokens"), body: request, once: true})
}
