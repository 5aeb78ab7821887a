// Package history is what operators read: lists, reports, standings, shadow runs and
// names. A Round writes it, within the transaction that the store holds.
package history

import (
	"context"
	"embed"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// ErrNotFound is the error for a cluster that has had no round, and for anything else that was never stored.
var ErrNotFound = errors.New("not found")

// Database begins transactions.
type Database interface {
	BeginTx(context.Context, pgx.TxOptions) (pgx.Tx, error)
}

// History reads and sums up what rounds have recorded.
type History struct{ db Database }

// New does not touch the database.
func New(db Database) *History { return &History{db} }

//go:embed sql
var statements embed.FS

// statement is a file of the folder sql.
func statement(name string) string {
	text, err := statements.ReadFile("sql/" + name + ".sql")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// inOneView runs queries on the database as it is at one moment, and tells them its time.
func (h *History) inOneView(ctx context.Context, read func(tx pgx.Tx, now time.Time) error) error {
	return pgx.BeginTxFunc(ctx, h.db, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		// Compiling these queries takes longer than running them. Planning each for its
		// arguments takes out the conditions of filters that are not in use.
		var now time.Time
		err := tx.QueryRow(ctx, `
			SELECT clock_timestamp(), set_config('jit', 'off', true),
			       set_config('plan_cache_mode', 'force_custom_plan', true), set_config('work_mem', '32MB', true)`).Scan(inUTC(&now), nil, nil, nil)
		if err != nil {
			return err
		}
		return read(tx, now)
	})
}

// column is one field of every row, so that one statement can write them all.
func column[R, V any](rows []R, field func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}

// utcTime scans a time in UTC, and null as the zero time.
type utcTime time.Time

func inUTC(t *time.Time) *utcTime { return (*utcTime)(t) }

func (t *utcTime) ScanTimestamptz(value pgtype.Timestamptz) error {
	*t = utcTime(value.Time.UTC())
	return nil
}

// instant scans a time, and null as cluster.Unset.
type instant cluster.Instant

func (i *instant) ScanTimestamptz(value pgtype.Timestamptz) error {
	*i = instant(cluster.InstantOf(value.Time))
	return nil
}
