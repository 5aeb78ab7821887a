// Package engine makes preemptd's decisions inside a Go program, with no server
// and no database.
//
// [Step] is pure: it reads no clock, does no I/O and changes none of its
// arguments, so the same arguments always give the same decision. The caller keeps
// the [State] from one round to the next. There is no audit trail, and no
// operator's override: the snapshot's policy is the whole policy.
package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

// Options are what a round may have beside its state and its snapshot.
type Options struct {
	// Now stands in for the service's clock: it is the time of a snapshot that
	// states none, and a snapshot over 30 seconds ahead of it is refused.
	// Without it, the snapshot must state its time.
	Now time.Time
	// DryRun gives a decision whose ID is 0, and leaves the state as it was.
	DryRun bool
	// Reports are what apps have said since the last round that was no dry run.
	Reports Reports
}

// Step decides one round, and returns the state for the next. With an error it
// returns the state that it was given. The error is an [*InvalidError], one that
// wraps [ErrStale], or that of ctx.
//
// The decision shares maps and slices among its entries and with the snapshot's
// policy, so change none of them.
func Step(ctx context.Context, state State, snapshot *wire.Snapshot, options Options) (*wire.Decision, State, error) {
	c, err := cluster.FromWire(snapshot)
	if err == nil {
		policy := cluster.Faults{Selectors: selector.Names()}
		policy.CheckPolicy("/policy", &snapshot.Policy)
		err = policy.Err()
	}
	if err != nil {
		return nil, state, public(err)
	}
	return step(ctx, state, c, options)
}

// StepJSON is [Step] for the body of POST /decide, which it reads as strictly as
// the service does. For a body that is not JSON, the error names the line and column.
func StepJSON(ctx context.Context, state State, snapshot []byte, options Options) (*wire.Decision, State, error) {
	// The ids of the decision and the state point into the text that they were read from.
	c, err := decode.Snapshot(bytes.Clone(snapshot))
	if err != nil {
		return nil, state, public(err)
	}
	decision, next, err := step(ctx, state, c, options)
	if err == nil && !options.DryRun {
		// Otherwise each open warning would keep a whole snapshot in memory.
		next, err = next.copied()
	}
	if err != nil {
		return nil, state, err
	}
	return decision, next, nil
}

func step(ctx context.Context, state State, c *cluster.Cluster, options Options) (*wire.Decision, State, error) {
	next := preempt.Round{Previous: state.kept.Previous, Memory: state.kept.Memory}
	if err := admit(&next, state.kept.Cluster, c, options.Now); err != nil {
		return nil, state, err
	}
	next.Reports = options.Reports.after(state.kept.Checkpoints, next.Time)
	if !options.DryRun {
		next.ID = next.Previous.ID + 1
	}
	result, err := preempt.Decide(ctx, c, next)
	switch {
	case err != nil:
		return nil, state, err
	case options.DryRun:
		return &result.Decision, state, nil
	}
	return &result.Decision, State{kept{
		Cluster: c.Name, Previous: result.Previous, Memory: result.Memory, Checkpoints: ofPresentApps(next.Reports.Checkpoints, c),
	}}, nil
}

// admit readies the next round of the cluster that has this name, or of any if it has none.
func admit(next *preempt.Round, name string, c *cluster.Cluster, clock time.Time) error {
	if name != "" && name != c.Name {
		return invalid("/cluster", "is %s, and the state is of %s", cluster.Quote(c.Name), cluster.Quote(name))
	}
	if clock = cmp.Or(clock, c.Time.Time()); clock.IsZero() {
		return invalid("/time", "is required, unless Options.Now is set")
	}
	err := next.Admit(c, clock, wire.PolicyPatch{})
	if errors.Is(err, preempt.ErrAhead) {
		return invalid("/time", "is more than %s ahead of this machine's clock", preempt.MaxClockLead)
	}
	return err
}

// ErrStale means that the snapshot is older than the state's last decision, or
// has a lower epoch. The service answers 409 to such a snapshot.
var ErrStale = preempt.ErrStale

// InvalidError says what is wrong with a snapshot.
type InvalidError struct {
	// Faults has at least one entry. Each names its place, such as /apps/3/queue.
	Faults []wire.Fault
	// Truncated says that the search stopped early, so there may be more.
	Truncated bool
}

func (e *InvalidError) Error() string { return (*cluster.InvalidError)(e).Error() }

func invalid(pointer, format string, args ...any) error {
	return &InvalidError{Faults: []wire.Fault{{Pointer: pointer, Detail: fmt.Sprintf(format, args...)}}}
}

// public gives the faults of a snapshot a type that callers can name.
func public(err error) error {
	if limit, ok := errors.AsType[*cluster.LimitError](err); ok {
		return invalid(limit.Pointer, "%s", limit.Detail)
	}
	if faults, ok := errors.AsType[*cluster.InvalidError](err); ok {
		return (*InvalidError)(faults)
	}
	return err
}
