package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Retention says how long things are kept, by the database's clock. 0 is for ever.
type Retention struct {
	// QuietRounds is for the input and the reply of a round with no new event, in which the same requests wait as before.
	QuietRounds time.Duration
	// Inputs and Replies are for those of the other rounds.
	Inputs, Replies time.Duration
	// History is for summaries of decisions, closed preemptions and claims, queues over time, outcomes and checkpoint records.
	History time.Duration
}

// DefaultRetention keeps a year's audit trail and a week of rounds to replay.
func DefaultRetention() Retention {
	const day = 24 * time.Hour
	return Retention{QuietRounds: time.Hour, Inputs: 7 * day, Replies: 30 * day, History: 400 * day}
}

const (
	// A batch is some tens of megabytes at most, so that no transaction is long.
	documentBatch = 20
	rowBatch      = 2000
	// unmatchedOfferAge is how long an offer waits for a snapshot that names its container.
	unmatchedOfferAge = 24 * time.Hour
	// deadTokenAge is how long an app's token is listed after it has expired.
	deadTokenAge = 7 * 24 * time.Hour
)

// sweep deletes at most @batch rows that are older than @age.
type sweep struct {
	what      string
	age       time.Duration
	batch     int
	statement string
	// changed picks the class of rounds, where the statement is about those.
	changed bool
}

// deleteInputs takes along each memory that only they needed.
const deleteInputs = `
	WITH doomed AS (SELECT decision_id, memory_id FROM inputs WHERE changed = @changed AND recorded_at < now() - @age::interval ORDER BY recorded_at LIMIT @batch),
	forgotten AS (
		DELETE FROM memories m WHERE id IN (SELECT memory_id FROM doomed)
		AND NOT EXISTS (SELECT FROM clusters WHERE memory_id = m.id)
		AND NOT EXISTS (SELECT FROM inputs WHERE memory_id = m.id AND decision_id NOT IN (SELECT decision_id FROM doomed)))
	DELETE FROM inputs WHERE decision_id IN (SELECT decision_id FROM doomed)`

const deleteAnswers = `
	DELETE FROM answers WHERE decision_id = ANY(ARRAY(
		SELECT decision_id FROM answers WHERE changed = @changed AND recorded_at < now() - @age::interval
		AND decision_id NOT IN (SELECT last_decision FROM clusters) LIMIT @batch))`

func (r Retention) sweeps() []sweep {
	rows := func(what string, age time.Duration, statement string) sweep {
		return sweep{what, age, rowBatch, statement, false}
	}
	// A row of sums stands for the hour that begins at its time.
	hours := r.History
	if hours > 0 {
		hours += time.Hour
	}
	return []sweep{
		{"quiet inputs", r.QuietRounds, documentBatch, deleteInputs, false},
		{"inputs", r.Inputs, documentBatch, deleteInputs, true},
		{"quiet replies", r.QuietRounds, documentBatch, deleteAnswers, false},
		{"replies", r.Replies, documentBatch, deleteAnswers, true},
		rows("decisions", r.History, `DELETE FROM decisions WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM decisions d WHERE recorded_at < now() - @age::interval AND id NOT IN (SELECT last_decision FROM clusters)
			AND NOT EXISTS (SELECT FROM answers WHERE decision_id = d.id) AND NOT EXISTS (SELECT FROM inputs WHERE decision_id = d.id) LIMIT @batch))`),
		rows("preemptions", r.History, `DELETE FROM preemptions WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM preemptions WHERE closed_recorded_at < now() - @age::interval LIMIT @batch))`),
		rows("claims", r.History, `DELETE FROM claims WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM claims WHERE closed_recorded_at < now() - @age::interval LIMIT @batch))`),
		rows("shadow preemptions", r.History, `DELETE FROM shadow_preemptions WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM shadow_preemptions WHERE closed_recorded_at < now() - @age::interval LIMIT @batch))`),
		rows("sums of preemptions", hours, `DELETE FROM preemption_sums WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM preemption_sums WHERE recorded_hour < now() - @age::interval LIMIT @batch))`),
		rows("sums of claims", hours, `DELETE FROM claim_sums WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM claim_sums WHERE recorded_hour < now() - @age::interval LIMIT @batch))`),
		rows("sums of costs", hours, `DELETE FROM cost_sums WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM cost_sums WHERE recorded_hour < now() - @age::interval LIMIT @batch))`),
		rows("hours of queues", hours, `DELETE FROM queue_hours WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM queue_hours WHERE recorded_hour < now() - @age::interval LIMIT @batch))`),
		rows("outcomes", r.History, `DELETE FROM outcomes WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM outcomes WHERE recorded_at < now() - @age::interval LIMIT @batch))`),
		rows("savings", r.History, `DELETE FROM savings WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM savings WHERE recorded_at < now() - @age::interval LIMIT @batch))`),
		rows("offers", unmatchedOfferAge, `DELETE FROM offers WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM offers WHERE recorded_at < now() - @age::interval LIMIT @batch))`),
		rows("tokens", deadTokenAge, `DELETE FROM tokens WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM tokens WHERE issued_by IS NOT NULL AND expires_at < now() - @age::interval LIMIT @batch))`),
		rows("checkpoints", r.History, `DELETE FROM checkpoints WHERE ctid = ANY(ARRAY(
			SELECT ctid FROM checkpoints c WHERE recorded_at < now() - @age::interval AND NOT EXISTS (
				SELECT FROM latest_checkpoints l WHERE (l.cluster, l.app, l.task, l.record_id) = (c.cluster, c.app, c.task, c.id)) LIMIT @batch))`),
	}
}

// Prune removes all that is past its retention, in small transactions, and
// counts it by kind. It gives way to another replica that is pruning.
func (s *Store) Prune(ctx context.Context, retention Retention) (map[string]int64, error) {
	removed := map[string]int64{}
	for _, sweep := range retention.sweeps() {
		for more := sweep.age > 0; more; {
			count, ours, err := s.pruneBatch(ctx, sweep)
			if err != nil {
				return removed, fmt.Errorf("pruning %s: %w", sweep.what, err)
			}
			if !ours {
				return removed, nil
			}
			if count > 0 {
				removed[sweep.what] += count
			}
			more = count == int64(sweep.batch)
		}
	}
	return removed, nil
}

func (s *Store) pruneBatch(ctx context.Context, sweep sweep) (count int64, ours bool, err error) {
	// One batch is one transaction, so a replica that freezes holds nothing. Two
	// pruners at once could each leave a memory for the other's input.
	batch := &pgx.Batch{}
	batch.Queue(`SELECT set_config('lock_timeout', '1s', true), set_config('plan_cache_mode', 'force_custom_plan', true)`)
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext('preemptd'), hashtext('retention'))`)
	batch.Queue(sweep.statement, pgx.NamedArgs{"age": sweep.age, "batch": sweep.batch, "changed": sweep.changed}).Exec(func(tag pgconn.CommandTag) error {
		count = tag.RowsAffected()
		return nil
	})
	err = s.pool.SendBatch(ctx, batch).Close()
	if lockTimedOut(err) {
		return 0, false, nil
	}
	return count, true, err
}
