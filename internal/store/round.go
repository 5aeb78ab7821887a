package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

const (
	// lockPatience is how long a round keeps a connection while another replica has
	// its cluster. Then it goes to the back of the pool's line and tries again.
	lockPatience = "250ms"
	// frozenMargin is how much longer than its limit a round may be silent before it counts as frozen.
	frozenMargin = time.Second
	// cleanupTimeout bounds what must still be done after a request has ended.
	cleanupTimeout = 2 * time.Second
)

// ErrKeyReused means that the idempotency key was first used with another snapshot.
var ErrKeyReused = errors.New("this Idempotency-Key was used with another body")

// RoundRequest is a snapshot to decide.
type RoundRequest struct {
	Cluster *cluster.Cluster
	// DryRun takes no lock, and the Round cannot be committed.
	DryRun bool
	// IdempotencyKey may be empty. SHA256 is of the snapshot, and is needed with a key.
	IdempotencyKey string
	SHA256         []byte
	// Snapshot waits for the request's body in the form of Compress. A dry run needs none.
	Snapshot func() []byte
	// Limit is how long the round may hold its cluster's lock.
	Limit time.Duration
}

// Round is an open transaction that holds its cluster's lock. Close it.
type Round struct {
	// Input is what the engine needs beside the snapshot.
	Input preempt.Round
	// Repeat is the first reply to this idempotency key. If it is set there is nothing to decide.
	Repeat []byte

	store   *Store
	request RoundRequest
	conn    *pgxpool.Conn
	endTurn func()

	// clock is the database's time when the lock was taken, and began is ours.
	clock, began time.Time
	// overlapped is set when the previous decision was made while this round waited.
	overlapped   bool
	firstSeen    *int64
	unheardSince int64
	memoryID     *int64
	memoryGob    []byte
	digests      map[string][]byte
	// writes are the statements that Postgres works on while we do something else. Wait for them before using conn.
	writes errgroup.Group
}

// BeginRound locks the cluster and loads all that the engine needs. It returns
// the errors of preempt.Admit, and then nothing has changed.
func (s *Store) BeginRound(ctx context.Context, request RoundRequest) (_ *Round, err error) {
	r := &Round{store: s, request: request}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	if !request.DryRun {
		if r.endTurn, r.overlapped, err = s.turns.take(ctx, request.Cluster.Name); err != nil {
			return nil, err
		}
	}
	state, err := r.lock(ctx)
	if err != nil {
		return nil, err
	}
	if state.repeatID != 0 {
		return r, r.repeat(ctx, state)
	}
	if err := r.load(ctx, state); err != nil {
		return nil, err
	}
	if !request.DryRun {
		r.writes.Go(func() error { return r.writeInput(ctx) })
	}
	return r, nil
}

// clusterState is what a round reads under the lock.
type clusterState struct {
	undelivered  bool
	overrides    wire.PolicyPatch
	memory       []byte
	repeatID     int64
	repeatSHA256 []byte
	repeatAnswer []byte
}

func (r *Round) lock(ctx context.Context) (*clusterState, error) {
	for {
		var err error
		if r.conn, err = r.store.roundPool.Acquire(ctx); err != nil {
			return nil, err
		}
		batch, state := &pgx.Batch{}, &clusterState{}
		if r.request.DryRun {
			batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
		} else {
			r.queueLock(batch)
		}
		r.queueReads(batch, state)
		err = r.conn.SendBatch(ctx, batch).Close()
		if !lockTimedOut(err) {
			r.began = time.Now()
			return state, err
		}
		r.release()
		if err := r.store.endFrozenRounds(ctx, r.request.Limit+frozenMargin); err != nil {
			return nil, err
		}
	}
}

func (r *Round) queueLock(batch *pgx.Batch) {
	name := r.request.Cluster.Name
	frozenAfter := strconv.FormatInt((r.request.Limit + frozenMargin).Milliseconds(), 10)
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	batch.Queue(`
		SELECT coalesce((SELECT last_decision FROM clusters WHERE name = $1), 0),
		       set_config('lock_timeout', $2, true), set_config('jit', 'off', true),
		       set_config('idle_in_transaction_session_timeout', $3, true)`,
		name, lockPatience, frozenAfter,
	).QueryRow(func(row pgx.Row) error {
		if r.firstSeen != nil {
			return row.Scan(nil, nil, nil, nil)
		}
		return row.Scan(&r.firstSeen, nil, nil, nil)
	})
	batch.Queue(`INSERT INTO clusters (name) VALUES ($1) ON CONFLICT DO NOTHING`, name)
	batch.Queue(`SELECT FROM clusters WHERE name = $1 FOR UPDATE`, name)
	batch.Queue(`SELECT next_id('decision_ids'), set_config('lock_timeout', '0', true)`).
		QueryRow(func(row pgx.Row) error { return row.Scan(&r.Input.ID, nil) })
}

// endFrozenRounds disconnects writers of clusters that stopped halfway through
// sending or reading a statement, where Postgres's own timeouts miss them.
func (s *Store) endFrozenRounds(ctx context.Context, frozenAfter time.Duration) error {
	_, err := s.roundPool.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN pg_locks USING (pid)
		WHERE datname = current_database() AND usename = current_user AND relation = 'clusters'::regclass AND mode = 'RowExclusiveLock'
			AND state = 'active' AND wait_event_type = 'Client' AND query_start < now() - $1::interval`, frozenAfter)
	return err
}

func (r *Round) queueReads(batch *pgx.Batch, state *clusterState) {
	c, in := r.request.Cluster, &r.Input
	batch.Queue(`
		SELECT clock_timestamp(), coalesce(c.last_decision, 0), c.time, coalesce(c.epoch, 0),
		       coalesce(c.undelivered, false), coalesce(c.unheard_since, 0), c.memory_id,
		       (SELECT body FROM memories WHERE id = c.memory_id),
		       coalesce((SELECT policy FROM policy_overrides WHERE cluster = $1), '{}'),
		       $2::bigint IS NOT NULL AND (SELECT cluster FROM decisions WHERE id = $2) IS DISTINCT FROM $1
		FROM (SELECT) always LEFT JOIN clusters c ON c.name = $1`, c.Name, c.Applied,
	).QueryRow(func(row pgx.Row) error {
		var previousTime pgtype.Timestamptz
		err := row.Scan(&r.clock, &in.Previous.ID, &previousTime, &in.Previous.Epoch, &state.undelivered,
			&r.unheardSince, &r.memoryID, &state.memory, &state.overrides, &in.Reports.ForeignApplied)
		if previousTime.Valid {
			in.Previous.Time = cluster.InstantOf(previousTime.Time)
		}
		return err
	})
	batch.Queue(`SELECT app, container FROM offers WHERE cluster = $1 ORDER BY app, container`, c.Name).
		Query(func(rows pgx.Rows) (err error) {
			in.Reports.Offers, err = pgx.CollectRows(rows, pgx.RowToStructByPos[memory.Offer])
			return err
		})
	if r.request.DryRun {
		return
	}
	batch.Queue(`SELECT app, digest FROM messages WHERE cluster = $1`, c.Name).Query(func(rows pgx.Rows) error {
		var app string
		var digest []byte
		r.digests = map[string][]byte{}
		_, err := pgx.ForEachRow(rows, []any{&app, &digest}, func() error {
			r.digests[app] = digest
			return nil
		})
		return err
	})
	if r.request.IdempotencyKey == "" {
		return
	}
	batch.Queue(`SELECT decision_id, snapshot_sha256, body FROM answers WHERE cluster = $1 AND idempotency_key = $2`,
		c.Name, r.request.IdempotencyKey,
	).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, []any{&state.repeatID, &state.repeatSHA256, &state.repeatAnswer},
			func() error { return nil })
		return err
	})
}

// repeat answers a retry. The caller has not seen that reply until now, which
// may be too late for the warnings in it.
func (r *Round) repeat(ctx context.Context, state *clusterState) (err error) {
	if !bytes.Equal(state.repeatSHA256, r.request.SHA256) {
		return fmt.Errorf("%w, for decision %d", ErrKeyReused, state.repeatID)
	}
	r.Input.ID = state.repeatID
	batch := &pgx.Batch{}
	batch.Queue(`
		UPDATE clusters SET undelivered = true
		WHERE name = $1 AND last_decision = $2 AND deliver_by < clock_timestamp()`, r.request.Cluster.Name, r.Input.ID)
	batch.Queue(`COMMIT`)
	if err := r.conn.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	r.Repeat, err = expand(state.repeatAnswer)
	return err
}

func (r *Round) load(ctx context.Context, state *clusterState) (err error) {
	c, in := r.request.Cluster, &r.Input
	if in.Time, err = preempt.Admit(c, in.Previous, r.clock); err != nil {
		return err
	}
	in.Policy = wire.EffectivePolicy(c.Policy, state.overrides)
	// A snapshot that was sent before the previous reply existed shows that its sender gave up on that reply.
	if state.undelivered || r.overlapped || r.firstSeen != nil && *r.firstSeen != in.Previous.ID {
		in.Reports.UndeliveredSince = r.unheardSince
	}
	if r.memoryGob, err = decodeGob(state.memory, &in.Memory); err != nil {
		return err
	}
	apps := preempt.TaskApps(c, &in.Memory)
	if len(apps) == 0 {
		return nil
	}
	rows, _ := r.conn.Query(ctx, `
		SELECT app, task, taken_at FROM latest_checkpoints WHERE cluster = $1 AND app = ANY($2) ORDER BY app, task`,
		c.Name, apps)
	var saved memory.Checkpoint
	var takenAt time.Time
	_, err = pgx.ForEachRow(rows, []any{&saved.App, &saved.Task, &takenAt}, func() error {
		saved.TakenAt = cluster.InstantOf(takenAt)
		in.Reports.Checkpoints = append(in.Reports.Checkpoints, saved)
		return nil
	})
	return err
}

// Close gives up the lock, and undoes the round unless it was committed. It may be called twice.
func (r *Round) Close() {
	r.release()
	if r.endTurn != nil {
		r.endTurn()
		r.endTurn = nil
	}
}

func (r *Round) release() {
	if r.conn == nil {
		return
	}
	_ = r.writes.Wait()
	if r.conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		// If this fails the pool closes the connection, which rolls back as well.
		_, _ = r.conn.Exec(ctx, `ROLLBACK`)
	}
	r.conn.Release()
	r.conn = nil
}
