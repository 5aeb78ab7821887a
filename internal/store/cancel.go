package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

// cancelLimit stands for a round's limit where CancelOpen must tell a frozen replica from a busy one.
const cancelLimit = time.Minute

// CancelOpen withdraws every warning, kill and claim of a cluster, with no snapshot. The records
// close at its last decision, and the audit of overrides gets a line. It may return ErrNotFound.
func (s *Store) CancelOpen(ctx context.Context, name, actor, reason string) (cancelled wire.Cancelled, err error) {
	r := &Round{store: s, request: RoundRequest{Cluster: &cluster.Cluster{Name: name}, Limit: cancelLimit, Extension: cancelLimit}}
	defer r.Close()
	state, err := r.lock(ctx)
	if err != nil {
		return cancelled, err
	}
	in := &r.Input
	if in.Previous.ID == 0 {
		return cancelled, fmt.Errorf("the cluster %q was %w", name, ErrNotFound)
	}
	// Once the work has begun it is finished, however soon the caller gives up.
	ctx = context.WithoutCancel(ctx)
	if err := r.recall(ctx, state); err != nil {
		return cancelled, err
	}
	memoryID := in.ID
	in.ID, in.Time, in.Policy = in.Previous.ID, in.Previous.Time, round.PolicyOf(wire.PolicyPatch{}, state.overrides)

	batch, because := &pgx.Batch{}, strings.TrimSuffix(": "+reason, ": ")
	was := &in.Memory
	left := memory.Memory{
		Unkillable: was.Unkillable, Strikes: was.Strikes, Offered: was.Offered,
		Preempted: was.Preempted, Withdrawn: was.Withdrawn, PastUsage: was.PastUsage, Ends: was.Ends, Intervals: was.Intervals, Undone: was.Undone,
	}
	for _, open := range was.Open {
		if open.KilledAt != cluster.Unset {
			// The scheduler may have acted on it, and then a later round records the loss.
			open.Claim = 0
			left.Withdrawn = append(left.Withdrawn, memory.Withdrawn{Preemption: open, Until: in.Time.Add(in.Policy.StuckAfter)})
			cancelled.Kills++
		}
	}
	cancelled.Warnings = len(was.Open) - cancelled.Kills
	cancelled.Claims = len(was.Claims)
	if err := r.queueCancels(ctx, batch, actor+" cancelled all that was open in the cluster"+because); err != nil {
		return cancelled, err
	}
	if err := r.queueMessages(batch, nil); err != nil {
		return cancelled, err
	}
	remembered, err := encodeGob(&left, 0)
	if err != nil {
		return cancelled, err
	}
	batch.Queue(`UPDATE clusters SET memory_id = $2, open_warnings = 0, open_kills = 0, open_claims = 0 WHERE name = $1`,
		name, r.queueMemory(batch, memoryID, remembered))
	batch.Queue(`
		INSERT INTO policy_changes (id, cluster, previous, policy, changed_at, changed_by, reason) OVERRIDING SYSTEM VALUE
		VALUES (next_id('policy_changes_id_seq'), $1, $2, $2, clock_timestamp(), $3, $4)`,
		name, state.overrides, actor, fmt.Sprintf("cancelled %s, %s and %s%s", phrase.Count(cancelled.Warnings, "warning"),
			phrase.Count(cancelled.Kills, "kill"), phrase.Count(cancelled.Claims, "claim"), because))
	batch.Queue(`COMMIT`)
	return cancelled, r.conn.SendBatch(ctx, batch).Close()
}

// queueCancels closes the records of all that the round's memory has open.
func (r *Round) queueCancels(ctx context.Context, batch *pgx.Batch, message string) error {
	in := &r.Input
	events, preemptions := make([]wire.Event, len(in.Memory.Open)), make([]audit.Preemption, len(in.Memory.Open))
	for i, open := range in.Memory.Open {
		events[i] = wire.Event{Type: wire.Cancel, Selector: open.Selector, Message: message}
		preemptions[i] = audit.Preemption{
			Container: open.Container, Opened: open.Opened, State: wire.PreemptionCancelled, Closed: true,
			Event: &events[i], AgeSeconds: in.Time.SecondsSince(open.Started),
		}
	}
	claims := recordedClaims(in.Memory.Claims)
	for i := range claims {
		claims[i].State = wire.ClaimDropped
	}
	return r.history().QueueCancel(ctx, r.conn.Conn(), batch, preemptions, claims)
}
