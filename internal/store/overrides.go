package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// Overrides returns the operator's overrides of a cluster, which may be none.
func (s *Store) Overrides(ctx context.Context, cluster string) (overrides wire.PolicyPatch, err error) {
	err = s.pool.QueryRow(ctx, `SELECT coalesce((SELECT policy FROM policy_overrides WHERE cluster = $1), '{}')`, cluster).Scan(&overrides)
	return overrides, err
}

// EditOverrides removes the fields in edit.Unset, lays edit.Set over the rest,
// and returns the result. It is audited, unless it changes nothing. It never
// waits for a round.
func (s *Store) EditOverrides(ctx context.Context, cluster string, edit wire.OverridesEdit, actor, reason string) (wire.PolicyPatch, error) {
	args := pgx.NamedArgs{"cluster": cluster, "set": edit.Set, "unset": edit.Unset, "actor": actor, "reason": reason}
	var overrides wire.PolicyPatch
	// A batch is one transaction. Its first statement only takes the row's lock.
	var batch pgx.Batch
	batch.Queue(`
		INSERT INTO policy_overrides AS o (cluster, policy, changed_by) VALUES (@cluster, '{}', @actor)
		ON CONFLICT (cluster) DO UPDATE SET policy = o.policy`, args)
	batch.Queue(`
		WITH edit AS (
			SELECT policy AS previous, (policy - coalesce(@unset::text[], '{}')) || @set::jsonb AS policy, clock_timestamp() AS at
			FROM policy_overrides WHERE cluster = @cluster
		), stored AS (
			UPDATE policy_overrides o SET policy = edit.policy, changed_at = edit.at, changed_by = @actor
			FROM edit WHERE o.cluster = @cluster AND edit.policy <> edit.previous
		), audited AS (
			INSERT INTO policy_changes (id, cluster, previous, policy, changed_at, changed_by, reason) OVERRIDING SYSTEM VALUE
			SELECT next_id('policy_changes_id_seq'), @cluster, previous, policy, at, @actor, @reason FROM edit WHERE policy <> previous
		)
		SELECT policy FROM edit`, args).QueryRow(func(row pgx.Row) error { return row.Scan(&overrides) })
	if err := s.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return wire.PolicyPatch{}, fmt.Errorf("changing overrides: %w", err)
	}
	return overrides, nil
}
