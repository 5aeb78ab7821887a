package job

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// report is a checkpoint that the service has yet to hear of.
type report struct {
	id      string
	takenAt time.Time
	offer   bool
}

// reporter sends an attempt's reports in order, and keeps trying while the
// service is down. Of the checkpoints that wait, only the newest is kept.
type reporter struct {
	*Job
	waiting chan report
	// outcome is set before waiting is closed.
	outcome wire.OutcomeType
	// latest is the takenAt of the task's newest record, and putting guards it.
	latest  time.Time
	putting sync.Mutex
	// others is that record while it is another job's image, which this run's completion must not forget.
	others *wire.CheckpointRecord
	giveUp context.CancelFunc
	done   chan struct{}
}

func startReporter(ctx context.Context, job *Job, latest time.Time) *reporter {
	ctx, giveUp := context.WithCancel(ctx)
	r := &reporter{Job: job, waiting: make(chan report, 1), latest: latest, giveUp: giveUp, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for next := range r.waiting {
			r.sendCheckpoint(ctx, next)
		}
		// It goes last: a checkpoint after "completed" would be resumed from.
		outcome := wire.Outcome{Outcome: r.outcome, Task: r.Task}
		if r.spares() {
			outcome.Task = ""
		}
		err := r.persist(ctx, "report the outcome", func() error { return r.App.ReportOutcome(ctx, r.Container, outcome) })
		if err != nil {
			r.logf("the outcome %q was not reported, so the task keeps any checkpoint that it has: %v", r.outcome, err)
		}
	}()
	return r
}

func (r *reporter) add(next report) {
	select {
	case <-r.waiting:
	default:
	}
	r.waiting <- next
}

// finish sends what is left. The scheduler's SIGTERM does not cut it short, since
// this is the work that its grace is for; an interrupt does.
func (r *reporter) finish(outcome wire.OutcomeType, signals <-chan os.Signal) {
	defer r.giveUp()
	r.outcome = outcome
	close(r.waiting)
	defer time.AfterFunc(r.ReportTimeout, r.giveUp).Stop()
	for {
		select {
		case received := <-signals:
			if received == syscall.SIGINT {
				r.giveUp()
			}
		case <-r.done:
			return
		}
	}
}

func (r *reporter) sendCheckpoint(ctx context.Context, next report) {
	err := r.persist(ctx, "record a checkpoint", func() error {
		select {
		case newer, ok := <-r.waiting:
			if ok {
				next = newer
			}
		default:
		}
		return r.put(ctx, wire.Checkpoint{CheckpointID: next.id, TakenAt: next.takenAt})
	})
	if err != nil {
		r.logf("the checkpoint %q was NOT recorded, so the next attempt will not get it: %v", next.id, err)
		return
	}
	r.logf("recorded the checkpoint %q", next.id)
	if next.offer {
		// An offer is a hint, and a stale one does harm, so it gets one try.
		if err := r.App.Offer(ctx, r.Container); err != nil {
			r.logf("could not offer the container: %v", err)
		}
	}
}

// spares reports whether the task's checkpoint is still another job's image.
func (r *reporter) spares() bool {
	r.putting.Lock()
	defer r.putting.Unlock()
	return r.others != nil
}

func (r *reporter) put(ctx context.Context, checkpoint wire.Checkpoint) error {
	r.putting.Lock()
	defer r.putting.Unlock()
	if r.others != nil {
		// A task has one checkpoint.
		if err := r.App.ReportRestoreFailure(ctx, r.Task, wire.RestoreFailure{
			CheckpointID: r.others.CheckpointID, Number: r.others.FailedRestores + 1, Reason: "another job with the same ids has saved its work", GivenUp: true,
		}); err != nil {
			return err
		}
		r.logf("the work in the other job's image is lost: this job's checkpoint takes its place")
		r.others = nil
	}
	// The latest takenAt counts, and this machine's clock may be behind the last one's.
	if earliest := r.latest.Add(time.Microsecond); checkpoint.TakenAt.Before(earliest) {
		checkpoint.TakenAt = earliest
	}
	record, err := r.App.RecordCheckpoint(ctx, r.Task, checkpoint)
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnprocessableEntity {
		// Or so far ahead that the service refuses it. Then the database's clock will do.
		checkpoint.TakenAt = time.Time{}
		record, err = r.App.RecordCheckpoint(ctx, r.Task, checkpoint)
	}
	if err == nil {
		r.latest = record.TakenAt
	}
	return err
}

// persist tries until it succeeds, is refused for good, or ctx ends.
func (j *Job) persist(ctx context.Context, what string, try func() error) error {
	var last error
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := try()
		switch {
		case err == nil, !mayPass(err):
			return err
		case ctx.Err() != nil && last != nil:
			// It says more than "context canceled".
			return last
		case ctx.Err() != nil:
			return err
		case last == nil:
			j.logf("cannot %s yet, and will keep trying: %v", what, err)
		}
		last = err
		sleep(ctx, max(pause, retryAfter(err))+rand.N(pause))
	}
}

// mayPass is false only for the service's own refusal. A proxy with no replica
// behind it can answer with any status, 404 included.
func mayPass(err error) bool {
	refusal, refused := errors.AsType[*client.Error](err)
	return !refused || refusal.Type == "" || refusal.Temporary() || refusal.Status >= http.StatusInternalServerError
}

func retryAfter(err error) time.Duration {
	if refusal, refused := errors.AsType[*client.Error](err); refused {
		return min(refusal.RetryAfter, 10*time.Second)
	}
	return 0
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
