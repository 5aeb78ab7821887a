package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/wire"
)

// RecordSaving keeps a container's word on whether it can save, until its outcome.
func (s *Store) RecordSaving(ctx context.Context, app App, container string, saving wire.Saving) error {
	_, err := s.appPool.Exec(ctx, `
		INSERT INTO savings (cluster, app, container, able, reason, grace_ns) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (cluster, app, container) DO UPDATE
		SET able = excluded.able, reason = excluded.reason, grace_ns = excluded.grace_ns, recorded_at = now()`,
		app.Cluster, app.ID, container, saving.Able, saving.Reason, int64(saving.Grace))
	return err
}

// Saving returns a container's last word, or ErrNotFound.
func (s *Store) Saving(ctx context.Context, app App, container string) (saving wire.Saving, err error) {
	err = s.appPool.QueryRow(ctx, `SELECT able, reason, grace_ns FROM savings WHERE cluster = $1 AND app = $2 AND container = $3`,
		app.Cluster, app.ID, container).Scan(&saving.Able, &saving.Reason, (*int64)(&saving.Grace))
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNotFound
	}
	return saving, err
}

// queueSavings reads the words of the snapshot's containers. Any other that is a day old is of one that ended with no outcome.
func (r *Round) queueSavings(batch *pgx.Batch) {
	c := r.request.Cluster
	batch.Queue(`
		SELECT app, container, able, reason, grace_ns, recorded_at < now() - $2::interval
		FROM savings WHERE cluster = $1 ORDER BY app, container`, c.Name, unmatchedOfferAge,
	).Query(func(rows pgx.Rows) error {
		var s memory.Saving
		var old bool
		r.Input.Reports.Saving, r.staleSavings = nil, [2][]string{}
		_, err := pgx.ForEachRow(rows, []any{&s.App, &s.Container, &s.Able, &s.Reason, (*int64)(&s.Grace), &old}, func() error {
			if c.FindContainer(c.FindApp(s.App), s.Container) != cluster.None {
				r.Input.Reports.Saving = append(r.Input.Reports.Saving, s)
			} else if old {
				r.staleSavings = [2][]string{append(r.staleSavings[0], s.App), append(r.staleSavings[1], s.Container)}
			}
			return nil
		})
		return err
	})
}

func (r *Round) queueStaleSavings(batch *pgx.Batch) {
	if apps, containers := r.staleSavings[0], r.staleSavings[1]; len(apps) > 0 {
		batch.Queue(`
			DELETE FROM savings WHERE cluster = $1 AND recorded_at < now() - $2::interval
			AND (app, container) IN (SELECT * FROM unnest($3::text[], $4::text[]))`, r.request.Cluster.Name, unmatchedOfferAge, apps, containers)
	}
}
