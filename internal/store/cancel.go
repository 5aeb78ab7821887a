package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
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
	in.ID, in.Time = in.Previous.ID, in.Previous.Time

	batch, because := &pgx.Batch{}, strings.TrimSuffix(": "+reason, ": ")
	outcome := preempt.Cancel(in.Previous, in.Memory, state.overrides, actor+" cancelled all that was open in the cluster"+because)
	cancelled = outcome.Cancelled
	if err := r.history().QueueCancel(ctx, r.conn.Conn(), batch, outcome.Ended, outcome.Dropped); err != nil {
		return cancelled, err
	}
	if err := r.queueMessages(batch, nil); err != nil {
		return cancelled, err
	}
	remembered, err := encodeGob(&outcome.Memory, 0)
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
