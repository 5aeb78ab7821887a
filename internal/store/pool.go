package store

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// idleLifetime soon gives spare connections back, for other replicas and commands.
	idleLifetime = 5 * time.Second
	// crowdedWait is how long a call waits while Postgres has no connection to spare.
	crowdedWait, crowdedPause = 2 * idleLifetime, 20 * time.Millisecond
	// lastResort is when a pool with no connection at all may close another's last one.
	lastResort = time.Second
)

// pool is a pgxpool.Pool that copes with Postgres allowing fewer connections than
// it may open: it closes the idle ones of its siblings, and waits instead of failing.
type pool struct {
	conns    *pgxpool.Pool
	siblings []*pool
	// keeps is how many connections its siblings leave it.
	keeps int32
}

func (p *pool) patiently(ctx context.Context, call func() error) error {
	for began := time.Now(); ; {
		err := call()
		if stateOf(err) != tooManyConnections || time.Since(began) > crowdedWait {
			return err
		}
		desperate := p.conns.Stat().TotalConns() == 0 && time.Since(began) > lastResort
		for _, sibling := range p.siblings {
			sibling.closeIdle(ctx, desperate)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(crowdedPause):
		}
	}
}

func (p *pool) closeIdle(ctx context.Context, all bool) {
	for _, conn := range p.conns.AcquireAllIdle(ctx) {
		if all || p.conns.Stat().AcquiredConns() > p.keeps {
			_ = conn.Hijack().Close(ctx)
		} else {
			conn.Release()
		}
	}
}

func (p *pool) Acquire(ctx context.Context) (conn *pgxpool.Conn, err error) {
	err = p.patiently(ctx, func() (err error) { conn, err = p.conns.Acquire(ctx); return err })
	return conn, err
}

func (p *pool) Begin(ctx context.Context) (pgx.Tx, error) { return p.BeginTx(ctx, pgx.TxOptions{}) }

func (p *pool) BeginTx(ctx context.Context, options pgx.TxOptions) (tx pgx.Tx, err error) {
	err = p.patiently(ctx, func() (err error) { tx, err = p.conns.BeginTx(ctx, options); return err })
	return tx, err
}

func (p *pool) Exec(ctx context.Context, sql string, arguments ...any) (tag pgconn.CommandTag, err error) {
	err = p.patiently(ctx, func() (err error) { tag, err = p.conns.Exec(ctx, sql, arguments...); return err })
	return tag, err
}

func (p *pool) Query(ctx context.Context, sql string, arguments ...any) (rows pgx.Rows, err error) {
	err = p.patiently(ctx, func() (err error) { rows, err = p.conns.Query(ctx, sql, arguments...); return err })
	return rows, err
}

// QueryRow runs the query when its row is scanned.
func (p *pool) QueryRow(ctx context.Context, sql string, arguments ...any) pgx.Row {
	return postponed(func(into ...any) error {
		return p.patiently(ctx, func() error { return p.conns.QueryRow(ctx, sql, arguments...).Scan(into...) })
	})
}

// SendBatch runs the batch when the result is closed.
func (p *pool) SendBatch(ctx context.Context, batch *pgx.Batch) io.Closer {
	return postponed(func(...any) error {
		return p.patiently(ctx, func() error { return p.conns.SendBatch(ctx, batch).Close() })
	})
}

type postponed func(into ...any) error

func (run postponed) Scan(into ...any) error { return run(into...) }
func (run postponed) Close() error           { return run() }

// allowPooler prepares statements only on connections that go straight to Postgres, because
// a pooler in transaction mode may run each one on another. A pooler makes up the process
// id that it announces. Preparing nearly doubles the heartbeats that a database can answer.
func allowPooler(config *pgxpool.Config) {
	if config.ConnConfig.DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return
	}
	var direct atomic.Bool
	config.BeforeConnect = func(_ context.Context, config *pgx.ConnConfig) error {
		if !direct.Load() {
			config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
		return nil
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		var pid uint32
		if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
			return err
		}
		direct.Store(pid == conn.PgConn().PID())
		if pid != conn.PgConn().PID() && conn.Config().DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
			return errBehindPooler
		}
		return nil
	}
}

var errBehindPooler = errors.New("the database has moved behind a pooler")
