// Package store is a round's transaction, what apps report, tokens and retention.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/preemptd/preemptd/internal/history"
)

// DefaultConnections lets four replicas share a Postgres with its default max_connections.
const DefaultConnections = 21

const connectTimeout = 5 * time.Second

// The errors that callers tell apart.
var (
	ErrNotFound = history.ErrNotFound
	ErrPruned   = errors.New("removed by retention")
	// ErrNotMigrated means that the database has not been reached since the start.
	ErrNotMigrated = errors.New("the database has not been prepared yet")
	ErrReadOnly    = errors.New("the database is read-only")
)

// Store is the database. Rounds, apps and everything else have a pool each, so
// that a slow report holds up no round, and a round no heartbeat.
type Store struct {
	pool, roundPool, appPool *pool

	migrated atomic.Bool
	turns    turns
	clock    clockWatch
	chains   chains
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
	config.MaxConnIdleTime, config.HealthCheckPeriod = idleLifetime, time.Second
	allowPooler(config)
	s := &Store{pool: &pool{}, roundPool: &pool{keeps: 1}, appPool: &pool{keeps: 1}, chains: chains{clusters: map[string]*chain{}}}
	isSound := config.ConnConfig.OnPgError
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, refusal *pgconn.PgError) bool {
		if refusal.Code == readOnlyTransaction {
			s.reconnect()
		}
		return isSound(conn, refusal)
	}
	for i, p := range s.pools() {
		p.siblings = slices.Delete(s.pools(), i, i+1)
		if p.conns, err = pgxpool.NewWithConfig(context.Background(), config.Copy()); err != nil {
			return nil, fmt.Errorf("opening the database: %w", err)
		}
	}
	return s, nil
}

// History shares the operators' connections.
func (s *Store) History() *history.History { return history.New(s.pool) }

func (s *Store) pools() []*pool { return []*pool{s.pool, s.roundPool, s.appPool} }

// Close waits for the connections that are in use.
func (s *Store) Close() {
	for _, p := range s.pools() {
		p.conns.Close()
	}
}

// PoolStats describes each pool, by its name.
func (s *Store) PoolStats() map[string]*pgxpool.Stat {
	return map[string]*pgxpool.Stat{"operators": s.pool.conns.Stat(), "rounds": s.roundPool.conns.Stat(), "apps": s.appPool.conns.Stat()}
}

// These are SQLSTATEs.
const readOnlyTransaction, tooManyConnections, lockNotAvailable = "25006", "53300", "55P03"

// stateOf is the SQLSTATE of Postgres's answer, or "" if err is none.
func stateOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// passingStates are the SQLSTATEs, or their classes, that say nothing against
// the statement: connection, read-only standby, idle timeout, rollback, lack of
// resources, lock timeout, operator intervention and system error.
var passingStates = []string{"08", readOnlyTransaction, "25P03", "40", "53", lockNotAvailable, "57", "58"}

// Unavailable reports whether err is the database's absence or distress, so
// that the same call may succeed later.
func Unavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if state := stateOf(err); state != "" {
		return slices.ContainsFunc(passingStates, func(passing string) bool { return strings.HasPrefix(state, passing) })
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, ErrNotMigrated) || ReadOnly(err) || errors.Is(err, errBehindPooler) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// ReadOnly reports whether the database answers but takes no writes, as a standby does.
func ReadOnly(err error) bool {
	return errors.Is(err, ErrReadOnly) || stateOf(err) == readOnlyTransaction
}

// Misconfigured reports whether the database answered and turned us away for a
// wrong user, password or database name, which waiting will not mend.
func Misconfigured(err error) bool {
	return strings.HasPrefix(stateOf(err), "28") || stateOf(err) == "3D000"
}

func lockTimedOut(err error) bool { return stateOf(err) == lockNotAvailable }

// Refused reports whether err is Postgres's answer to a statement.
func Refused(err error) bool { return stateOf(err) != "" }
