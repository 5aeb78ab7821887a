package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// ErrTakenAhead refuses a checkpoint that would outrank every real one after it.
var ErrTakenAhead = fmt.Errorf("it is over %s ahead of the database's clock", preempt.MaxClockLead)

// App names an app, which no snapshot need have named.
type App struct{ Cluster, ID string }

// Offer leaves an app's offer of a container for the cluster's next round.
func (s *Store) Offer(ctx context.Context, app App, container string) error {
	_, err := s.appPool.Exec(ctx, `INSERT INTO offers (cluster, app, container) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		app.Cluster, app.ID, container)
	return err
}

func (r *Round) queueOffers(batch *pgx.Batch, taken []memory.Offer) {
	var apps, containers []string
	for _, offer := range taken {
		apps, containers = append(apps, offer.App), append(containers, offer.Container)
	}
	if len(taken) > 0 {
		batch.Queue(`DELETE FROM offers WHERE cluster = $1 AND (app, container) IN (SELECT * FROM unnest($2::text[], $3::text[]))`,
			r.request.Cluster.Name, apps, containers)
	}
}

// RecordOutcome adds to the audit trail, unless it repeats the container's
// last outcome within a minute, as a retry does.
func (s *Store) RecordOutcome(ctx context.Context, app App, container string, outcome wire.Outcome) error {
	batch := &pgx.Batch{}
	batch.Queue(`
		INSERT INTO outcomes (cluster, app, container, task, outcome) SELECT $1::text, $2::text, $3::text, $4::text, $5::text
		WHERE (SELECT task = $4 AND outcome = $5 AND recorded_at > now() - interval '1 minute' FROM outcomes
		       WHERE cluster = $1 AND app = $2 AND container = $3 ORDER BY id DESC LIMIT 1) IS NOT TRUE`,
		app.Cluster, app.ID, container, outcome.Task, string(outcome.Outcome))
	batch.Queue(`DELETE FROM savings WHERE cluster = $1 AND app = $2 AND container = $3`, app.Cluster, app.ID, container)
	if outcome.Outcome == wire.OutcomeCompleted && outcome.Task != "" {
		queueForget(batch, app, outcome.Task)
	}
	return s.appPool.SendBatch(ctx, batch).Close()
}

// queueTaskLock makes the writers of one task's checkpoints take turns.
func queueTaskLock(batch *pgx.Batch, app App, task string) {
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext($1 || '/' || $2), hashtext($3))`, app.Cluster, app.ID, task)
}

func queueForget(batch *pgx.Batch, app App, task string) {
	queueTaskLock(batch, app, task)
	batch.Queue(`DELETE FROM latest_checkpoints WHERE cluster = $1 AND app = $2 AND task = $3`, app.Cluster, app.ID, task)
	batch.Queue(`UPDATE checkpoints SET forgotten_at = now() WHERE cluster = $1 AND app = $2 AND task = $3 AND forgotten_at IS NULL`,
		app.Cluster, app.ID, task)
}

// ForgetCheckpoint leaves a task with nothing to resume from. The records stay.
func (s *Store) ForgetCheckpoint(ctx context.Context, app App, task string) error {
	batch := &pgx.Batch{}
	queueForget(batch, app, task)
	return s.appPool.SendBatch(ctx, batch).Close()
}

// SaveCheckpoint records a checkpoint. One with the id and takenAt of a record
// that is not forgotten is a retry, and gets that record.
func (s *Store) SaveCheckpoint(ctx context.Context, app App, task string, checkpoint wire.Checkpoint) (wire.CheckpointRecord, error) {
	record := wire.CheckpointRecord{Cluster: app.Cluster, App: app.ID, Task: task, Checkpoint: checkpoint}
	err := pgx.BeginFunc(ctx, s.appPool, func(tx pgx.Tx) error {
		var repeated pgtype.Timestamptz
		reads := &pgx.Batch{}
		// A replica that freezes here must not keep the task's lock.
		reads.Queue(`SET LOCAL idle_in_transaction_session_timeout = '5s'`)
		queueTaskLock(reads, app, task)
		reads.Queue(`
			SELECT clock_timestamp(), (
				SELECT recorded_at FROM checkpoints WHERE cluster = $1 AND app = $2 AND task = $3
				AND checkpoint_id = $4 AND taken_at = $5 AND forgotten_at IS NULL LIMIT 1)`,
			app.Cluster, app.ID, task, checkpoint.CheckpointID, checkpoint.TakenAt,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&record.RecordedAt, &repeated) })
		if err := tx.SendBatch(ctx, reads).Close(); err != nil {
			return err
		}
		switch {
		case repeated.Valid:
			record.RecordedAt = repeated.Time
			return nil
		case record.TakenAt.IsZero():
			record.TakenAt = record.RecordedAt
		case record.TakenAt.Sub(record.RecordedAt) > preempt.MaxClockLead:
			return ErrTakenAhead
		}
		writes := &pgx.Batch{}
		writes.Queue(`
			WITH saved AS (
				INSERT INTO checkpoints (cluster, app, task, checkpoint_id, bytes, duration_ms, taken_at, recorded_at, frozen)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $10) RETURNING cluster, app, task, id, taken_at)
			INSERT INTO latest_checkpoints AS latest (cluster, app, task, record_id, taken_at) SELECT * FROM saved
			ON CONFLICT (cluster, app, task) DO UPDATE SET record_id = excluded.record_id, taken_at = excluded.taken_at
			WHERE latest.taken_at <= excluded.taken_at OR latest.taken_at > $9`,
			app.Cluster, app.ID, task, record.CheckpointID, record.Bytes, record.DurationMs, record.TakenAt, record.RecordedAt,
			// Only a clock that has since gone back can have let in a later one.
			record.RecordedAt.Add(preempt.MaxClockLead), record.Frozen)
		history.QueueCheckpoint(writes, app.Cluster, record.Checkpoint)
		return tx.SendBatch(ctx, writes).Close()
	})
	record.TakenAt, record.RecordedAt = record.TakenAt.UTC().Truncate(time.Microsecond), record.RecordedAt.UTC()
	return record, err
}

// RecordRestoreFailure notes that a task could not resume from its latest checkpoint. It ignores a report on any other.
func (s *Store) RecordRestoreFailure(ctx context.Context, app App, task string, failure wire.RestoreFailure) error {
	return pgx.BeginFunc(ctx, s.appPool, func(tx pgx.Tx) error {
		var latest bool
		batch := &pgx.Batch{}
		batch.Queue(`SET LOCAL idle_in_transaction_session_timeout = '5s'`)
		queueTaskLock(batch, app, task)
		batch.Queue(`
			UPDATE checkpoints SET failed_restores = greatest(failed_restores, $5), failure = CASE WHEN $5 >= failed_restores THEN $6 ELSE failure END
			WHERE id = (SELECT record_id FROM latest_checkpoints WHERE cluster = $1 AND app = $2 AND task = $3) AND checkpoint_id = $4`,
			app.Cluster, app.ID, task, failure.CheckpointID, failure.Number, failure.Reason,
		).Exec(func(tag pgconn.CommandTag) error {
			latest = tag.RowsAffected() > 0
			return nil
		})
		if err := tx.SendBatch(ctx, batch).Close(); err != nil || !latest || !failure.GivenUp {
			return err
		}
		batch = &pgx.Batch{}
		history.QueueGiveUp(batch, app.Cluster, app.ID, task)
		queueForget(batch, app, task)
		return tx.SendBatch(ctx, batch).Close()
	})
}

// LatestCheckpoint returns the task's record with the latest takenAt, or ErrNotFound.
func (s *Store) LatestCheckpoint(ctx context.Context, app App, task string) (wire.CheckpointRecord, error) {
	record := wire.CheckpointRecord{Cluster: app.Cluster, App: app.ID, Task: task}
	err := s.appPool.QueryRow(ctx, `
		SELECT checkpoint_id, bytes, duration_ms, taken_at, recorded_at, frozen, failed_restores, failure FROM checkpoints
		WHERE id = (SELECT record_id FROM latest_checkpoints WHERE cluster = $1 AND app = $2 AND task = $3)`,
		app.Cluster, app.ID, task,
	).Scan(&record.CheckpointID, &record.Bytes, &record.DurationMs, &record.TakenAt, &record.RecordedAt, &record.Frozen, &record.FailedRestores, &record.Failure)
	if errors.Is(err, pgx.ErrNoRows) {
		return record, ErrNotFound
	}
	record.TakenAt, record.RecordedAt = record.TakenAt.UTC(), record.RecordedAt.UTC()
	return record, err
}
