// Package bridge is the loop that joins a scheduler to a preemptd service.
//
// The caller implements [Scheduler]: it describes the cluster, carries out a
// decision, and takes its holds and warnings back. A [Loop] does the rest. It
// asks the service every few seconds, sends epoch and applied, obeys only what
// is still valid, waits when it is told to, and keeps the metrics.
//
// The rules that make a kill safe are here too: [Warnings.Tellable] holds room
// before a warning, [Warnings.Sweeps] takes all of a claimant's victims or none,
// [SetAside] gives up on writes that keep failing, and [NameNodes] never offers
// a request a node that it cannot use.
//
// Nothing is queued from one round to the next, so what a round leaves undone
// is done only if the next decision still wants it.
package bridge

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// Scheduler is the side of a bridge that knows the cluster. A [Loop] makes one call at a time.
type Scheduler interface {
	// Snapshot describes the cluster as it is now. The loop fills in Cluster and
	// Epoch. If Applied is nil, it becomes the last decision for which Obey
	// returned nil; a scheduler whose warnings can lag sets it from [Warnings].
	Snapshot(ctx context.Context) (*wire.Snapshot, error)
	// Obey carries out the decision on the latest snapshot. ctx ends when the
	// decision expires. It is never called on a loop that only observes.
	Obey(ctx context.Context, round *Round) error
	// Withdraw takes back every hold and warning. It is called before each round
	// that begins with no decision in force, so it must be cheap when there are none.
	Withdraw(ctx context.Context)
}

// Round is a decision, with its times on the local clock. The service's clock
// may differ from that one, so only its durations are used.
type Round struct {
	Decision *wire.Decision
	// AskedAt is no later than the decision's time.
	AskedAt time.Time
}

// Local turns a time of the decision into one on the local clock that is no later.
func (r *Round) Local(t time.Time) time.Time { return r.AskedAt.Add(t.Sub(r.Decision.Time)) }

// ValidUntil is when the decision expires, on the local clock.
func (r *Round) ValidUntil() time.Time { return r.Local(r.Decision.ValidUntil) }

// DefaultInterval is the default of Options.Interval.
const DefaultInterval = 3 * time.Second

// Options says which cluster a [Loop] speaks for, and how. Service and Cluster are required.
type Options struct {
	Service *client.Client
	// Cluster is the cluster's name in the service.
	Cluster string
	// Epoch must be above that of every earlier leader. The default is the time in milliseconds.
	Epoch int64
	// Interval is the time between the rounds of [Loop.Run].
	Interval time.Duration
	// Enforce makes the loop obey. Without it, the service only records what it would have ordered.
	Enforce bool
	// InheritedUntil is how long an enforcing loop leaves the last leader's holds
	// and warnings in place while it has no decision of its own.
	InheritedUntil time.Time
	// Log defaults to [slog.Default].
	Log *slog.Logger
	// Metrics may be nil. The loops of one process share theirs.
	Metrics *Metrics
}

// The ways in which a round fails. Each but ErrDeposed has its own result in the metrics.
var (
	// ErrService is a failure to get a decision in time.
	ErrService = errors.New("ask the service")
	// ErrDeposed is the ErrService in which the service has heard a higher epoch, or a later time.
	ErrDeposed = errors.New("another bridge has spoken for the cluster")
	// ErrStale is for [Scheduler.Snapshot] to wrap when its view of the cluster may be out of date.
	ErrStale = errors.New("the view of the cluster is stale")
	// ErrNoConfig is for [Scheduler.Snapshot] to wrap when it has no queues to send.
	ErrNoConfig = errors.New("there is no valid configuration")
)

// InvalidConfigError is a fault of the configuration, as opposed to a failure to check it.
type InvalidConfigError struct{ Err error }

func (e *InvalidConfigError) Error() string { return e.Err.Error() }

func (e *InvalidConfigError) Unwrap() error { return e.Err }
