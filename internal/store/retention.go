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
	// QuietRounds is for the input and the reply of a round with no new event.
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

// sweep deletes at most $2 rows that are older than $1.
type sweep struct {
	what      string
	age       time.Duration
	batch     int
	statement string
}

func deleteSome(table, condition string) string {
	return `DELETE FROM ` + table + ` WHERE ctid = ANY(ARRAY(SELECT ctid FROM ` + table + ` old WHERE ` + condition + ` LIMIT $2))`
}

// deleteInputs takes along each memory that nothing else needs.
func deleteInputs(condition string) string {
	return `
		WITH doomed AS (SELECT decision_id, memory_id FROM inputs WHERE ` + condition + ` ORDER BY recorded_at LIMIT $2),
		forgotten AS (
			DELETE FROM memories m WHERE id IN (SELECT memory_id FROM doomed)
			AND NOT EXISTS (SELECT FROM clusters WHERE memory_id = m.id)
			AND NOT EXISTS (SELECT FROM inputs WHERE memory_id = m.id AND decision_id NOT IN (SELECT decision_id FROM doomed)))
		DELETE FROM inputs WHERE decision_id IN (SELECT decision_id FROM doomed)`
}

func (r Retention) sweeps() []sweep {
	const (
		old     = `recorded_at < now() - $1::interval`
		closed  = `closed_recorded_at < now() - $1::interval`
		notLast = ` NOT IN (SELECT last_decision FROM clusters)`
		rolled  = `hour < now() - $1::interval - interval '1 hour'`
		summed  = `recorded_` + rolled
	)
	return []sweep{
		{"quiet inputs", r.QuietRounds, documentBatch, deleteInputs(`NOT changed AND ` + old)},
		{"inputs", r.Inputs, documentBatch, deleteInputs(`changed AND ` + old)},
		{"quiet replies", r.QuietRounds, documentBatch, deleteSome("answers", `NOT changed AND `+old+` AND decision_id`+notLast)},
		{"replies", r.Replies, documentBatch, deleteSome("answers", `changed AND `+old+` AND decision_id`+notLast)},
		{"decisions", r.History, rowBatch, deleteSome("decisions", old+` AND id`+notLast+`
			AND NOT EXISTS (SELECT FROM answers WHERE decision_id = old.id)
			AND NOT EXISTS (SELECT FROM inputs WHERE decision_id = old.id)`)},
		{"preemptions", r.History, rowBatch, deleteSome("preemptions", closed)},
		{"claims", r.History, rowBatch, deleteSome("claims", closed)},
		{"hours of preemptions", r.History, rowBatch, deleteSome("preemption_hours", rolled)},
		{"hours of claims", r.History, rowBatch, deleteSome("claim_hours", rolled)},
		{"sums of preemptions", r.History, rowBatch, deleteSome("preemption_sums", summed)},
		{"sums of claims", r.History, rowBatch, deleteSome("claim_sums", summed)},
		{"sums of costs", r.History, rowBatch, deleteSome("cost_sums", summed)},
		{"hours of queues", r.History, rowBatch, deleteSome("queue_hours", summed)},
		{"shadow preemptions", r.History, rowBatch, deleteSome("shadow_preemptions", closed)},
		{"outcomes", r.History, rowBatch, deleteSome("outcomes", old)},
		{"checkpoints", r.History, rowBatch, deleteSome("checkpoints", old+` AND NOT EXISTS (
			SELECT FROM latest_checkpoints l WHERE (l.cluster, l.app, l.task, l.record_id) = (old.cluster, old.app, old.task, old.id))`)},
		{"offers", unmatchedOfferAge, rowBatch, deleteSome("offers", old)},
		{"tokens", deadTokenAge, rowBatch, deleteSome("tokens", `issued_by IS NOT NULL AND expires_at < now() - $1::interval`)},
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
	batch.Queue(sweep.statement, sweep.age, sweep.batch).Exec(func(tag pgconn.CommandTag) error {
		count = tag.RowsAffected()
		return nil
	})
	err = s.pool.SendBatch(ctx, batch).Close()
	if lockTimedOut(err) {
		return 0, false, nil
	}
	return count, true, err
}
