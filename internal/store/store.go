// Package store holds all the SQL.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// DefaultConnections lets four replicas share a Postgres with its default max_connections.
const DefaultConnections = 21

const connectTimeout = 5 * time.Second

// The errors that callers tell apart.
var (
	ErrNotFound = errors.New("not found")
	ErrPruned   = errors.New("removed by retention")
	// ErrNotMigrated means that the database has not been reached since the start.
	ErrNotMigrated = errors.New("the database has not been prepared yet")
)

// Store is the database. Rounds, apps and everything else have a pool each, so
// that a slow report holds up no round, and a round no heartbeat.
type Store struct {
	pool, roundPool, appPool *pgxpool.Pool

	migrated atomic.Bool
	turns    turns
}

// Open does not connect yet. Call Migrate before anything else.
func Open(url string, connections int) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// pgx's error quotes the URL, and cannot find the password in a malformed one.
		return nil, errors.New("the database URL is not valid: write it as " +
			"postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	config.MaxConns = int32(max(1, connections/3))
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.PingTimeout = connectTimeout
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "preemptd"
	}
	s := &Store{}
	for _, pool := range []**pgxpool.Pool{&s.pool, &s.roundPool, &s.appPool} {
		if *pool, err = pgxpool.NewWithConfig(context.Background(), config.Copy()); err != nil {
			return nil, fmt.Errorf("opening the database: %w", err)
		}
	}
	return s, nil
}

// Close waits for the connections that are in use.
func (s *Store) Close() {
	s.pool.Close()
	s.roundPool.Close()
	s.appPool.Close()
}

// Ping reports whether the database can take a round.
func (s *Store) Ping(ctx context.Context) error {
	if !s.migrated.Load() {
		return ErrNotMigrated
	}
	return s.appPool.Ping(ctx)
}

// PoolStats describes each pool, by its name.
func (s *Store) PoolStats() map[string]*pgxpool.Stat {
	return map[string]*pgxpool.Stat{"operators": s.pool.Stat(), "rounds": s.roundPool.Stat(), "apps": s.appPool.Stat()}
}

// passingStates are the SQLSTATEs, or their classes, that say nothing against
// the statement: connection, read-only standby, idle timeout, rollback, lack of
// resources, lock timeout, operator intervention and system error.
var passingStates = []string{"08", "25006", "25P03", "40", "53", "55P03", "57", "58"}

// Unavailable reports whether err is the database's absence or distress, so
// that the same call may succeed later.
func Unavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, state := range passingStates {
			if strings.HasPrefix(refusal.Code, state) {
				return true
			}
		}
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, ErrNotMigrated) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// Misconfigured reports whether the database answered and turned us away for a
// wrong user, password or database name, which waiting will not mend.
func Misconfigured(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(refusal.Code, "28") || refusal.Code == "3D000")
}

func lockTimedOut(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == "55P03"
}

// Refused reports whether err is Postgres's answer to a statement.
func Refused(err error) bool {
	_, ok := errors.AsType[*pgconn.PgError](err)
	return ok
}
