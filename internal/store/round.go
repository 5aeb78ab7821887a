package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/store/difference"
	"github.com/preemptd/preemptd/internal/store/packed"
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
	// memoryStep is the gob of 10,000 to 30,000 open warnings. The victims that a shadow run follows are not in it.
	memoryStep, shadowStep = 2 << 20, 20_000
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
	// Snapshot is the request's JSON, which the store keeps a while and nobody may change.
	// Zstd is the same in zstd, if it came so.
	Snapshot, Zstd []byte
	// Limit is how long the round may hold its cluster's lock. It has Extension more for each memoryStep
	// of the cluster's memory, since the smallest snapshot can end all that is open. Extended is then told.
	Limit, Extension time.Duration
	Extended         func(limit time.Duration)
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
	clockOrigin  time.Time
	limit        time.Duration
	// overlapped is set when the previous decision was made while this round waited.
	overlapped   bool
	firstSeen    *int64
	unheardSince int64
	shadows      uint64
	memoryID     *int64
	memoryGob    []byte
	digests      map[string][]byte
	// staleSavings are apps, and a container of each.
	staleSavings [2][]string
	// inputBytes is set by writes.
	chain      *chain
	inputBytes int
	lastAnswer *difference.Base
	// writes are the statements that Postgres works on while we do something else. Wait for them before using conn.
	writes errgroup.Group
}

// BeginRound locks the cluster and loads all that the engine needs. It returns
// the errors of Round.Admit, and then nothing has changed.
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
	circumstances := roundContext{r.Input.Previous, r.Input.Reports, r.Input.Policy.Adapts}
	if request.DryRun {
		r.release()
	} else {
		r.writes.Go(func() error { return r.writeInput(ctx, circumstances, state.memory) })
	}
	return r, nil
}

// clusterState is what a round reads under the lock.
type clusterState struct {
	reading reading
	// recordedAt and clockOrigin are those of the last decision.
	recordedAt, clockOrigin time.Time
	undelivered             bool
	chainIntact             bool
	overrides               wire.PolicyPatch
	memory                  []byte
	repeatID                int64
	repeatSHA256            []byte
	repeatAnswer            [][]byte
}

func (r *Round) lock(ctx context.Context) (*clusterState, error) {
	from := r.store.roundPool
	if r.request.DryRun {
		from = r.store.pool
	}
	for {
		var err error
		if r.conn, err = from.Acquire(ctx); err != nil {
			return nil, err
		}
		batch, state := &pgx.Batch{}, &clusterState{}
		if r.request.DryRun {
			batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
		} else {
			r.queueLock(batch)
		}
		r.queueReads(batch, state)
		state.reading.asked = uptime()
		err = r.conn.SendBatch(ctx, batch).Close()
		if !lockTimedOut(err) {
			r.clock, r.began, state.reading.answered = state.reading.clock, time.Now(), uptime()
			return state, err
		}
		r.release()
		if err := r.store.endFrozenRounds(ctx, r.limit+frozenMargin); err != nil {
			return nil, err
		}
	}
}

func (r *Round) queueLock(batch *pgx.Batch) {
	name := r.request.Cluster.Name
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	batch.Queue(`SELECT set_config('lock_timeout', $1, true), set_config('jit', 'off', true), set_config('idle_in_transaction_session_timeout', $2, true)`,
		lockPatience, frozenAfter(r.request.Limit))
	batch.Queue(`
		SELECT coalesce(c.last_decision, 0), (SELECT substring(body FOR $2::integer) FROM memories WHERE id = c.memory_id),
		       (SELECT count(*) FROM shadow_preemptions WHERE cluster = $1 AND closed_at IS NULL)
		FROM (SELECT) always LEFT JOIN clusters c ON c.name = $1`, name, packed.HeaderSize,
	).QueryRow(func(row pgx.Row) error {
		var last int64
		var memoryStart []byte
		err := row.Scan(&last, &memoryStart, &r.shadows)
		// This limit is that of the round that may hold the lock.
		r.firstSeen, r.limit = cmp.Or(r.firstSeen, &last), r.limitFor(memoryStart)
		return err
	})
	batch.Queue(`INSERT INTO clusters (name) VALUES ($1) ON CONFLICT DO NOTHING`, name)
	batch.Queue(`SELECT FROM clusters WHERE name = $1 FOR UPDATE`, name)
	batch.Queue(`SELECT next_id('decision_ids'), set_config('lock_timeout', '0', true)`).
		QueryRow(func(row pgx.Row) error { return row.Scan(&r.Input.ID, nil) })
}

func frozenAfter(limit time.Duration) string {
	return strconv.FormatInt(min((limit+frozenMargin).Milliseconds(), math.MaxInt32), 10)
}

func (r *Round) limitFor(storedMemory []byte) time.Duration {
	return r.request.Limit + r.request.Extension*time.Duration(packed.Size(storedMemory)/memoryStep+r.shadows/shadowStep)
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
		SELECT clock_timestamp(), coalesce(pg_sequence_last_value('decision_ids'), 0),
		       c.recorded_at, c.clock_origin, coalesce(c.last_decision, 0), c.time, coalesce(c.epoch, 0),
		       coalesce(c.undelivered, false), coalesce(c.unheard_since, 0), c.memory_id,
		       (SELECT body FROM memories WHERE id = c.memory_id),
		       coalesce((SELECT policy FROM policy_overrides WHERE cluster = $1), '{}'),
		       $2::bigint IS NOT NULL AND (SELECT cluster FROM decisions WHERE id = $2) IS DISTINCT FROM $1
		FROM (SELECT) always LEFT JOIN clusters c ON c.name = $1`, c.Name, c.Applied,
	).QueryRow(func(row pgx.Row) error {
		var previousTime pgtype.Timestamptz
		err := row.Scan(&state.reading.clock, &state.reading.newestDecision, (*zeronull.Timestamptz)(&state.recordedAt),
			(*zeronull.Timestamptz)(&state.clockOrigin), &in.Previous.ID, &previousTime, &in.Previous.Epoch, &state.undelivered,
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
	r.queueSavings(batch)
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
	if r.chain = r.store.chains.of(c.Name); r.chain != nil {
		r.chain.queueCheck(batch, &state.chainIntact)
	}
	if r.request.IdempotencyKey == "" {
		return
	}
	batch.Queue(`SELECT decision_id, snapshot_sha256, body FROM stored_answers WHERE cluster = $1 AND idempotency_key = $2`,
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
	r.Repeat, err = rebuild(state.repeatAnswer)
	return err
}

func (r *Round) load(ctx context.Context, state *clusterState) (err error) {
	c, in := r.request.Cluster, &r.Input
	var steadyAfter int64
	steadyAfter, r.clockOrigin = r.store.clock.observe(state.reading)
	in.Reports.ClockStepped = r.clockStepped(state, steadyAfter)
	if err := in.Admit(c, r.clock, state.overrides); err != nil {
		return err
	}
	if state.chainIntact {
		r.lastAnswer = difference.NewBase(r.chain.answer)
	} else {
		r.chain = newChain()
	}
	// A snapshot that was sent before the previous reply existed shows that its sender gave up on that reply.
	if state.undelivered || r.overlapped || r.firstSeen != nil && *r.firstSeen != in.Previous.ID {
		in.Reports.UndeliveredSince = r.unheardSince
	}
	if err := r.recall(ctx, state); err != nil {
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

// recall allows the time that the cluster's memory may take, and decodes it.
func (r *Round) recall(ctx context.Context, state *clusterState) (err error) {
	if r.limit = r.limitFor(state.memory); r.limit > r.request.Limit {
		if r.request.Extended != nil {
			r.request.Extended(r.limit)
		}
		if _, err := r.conn.Exec(ctx, `SELECT set_config('idle_in_transaction_session_timeout', $1, true)`, frozenAfter(r.limit)); err != nil {
			return err
		}
	}
	if state.chainIntact && r.chain.lastDecision == r.Input.Previous.ID {
		if left, err := r.chain.recalled(); err == nil && left.id == *r.memoryID {
			r.memoryGob, r.Input.Memory = left.gob, left.memory
			return nil
		}
	}
	r.memoryGob, err = decodeGob(&r.Input.Memory, state.memory)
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
