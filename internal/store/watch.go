package store

import (
	"context"
	"time"
)

const watchInterval = time.Second

// Ping reports whether the database can take a round.
func (s *Store) Ping(ctx context.Context) error {
	if !s.migrated.Load() {
		return ErrNotMigrated
	}
	var readOnly bool
	now := reading{asked: uptime()}
	err := s.appPool.QueryRow(ctx, `
		SELECT clock_timestamp(), coalesce(pg_sequence_last_value('decision_ids'), 0), current_setting('transaction_read_only')::boolean`).
		Scan(&now.clock, &now.newestDecision, &readOnly)
	if err != nil {
		return err
	}
	if readOnly {
		s.reconnect()
		return ErrReadOnly
	}
	now.answered = uptime()
	s.clock.observe(now)
	return nil
}

// reconnect drops every connection, since a new one may reach the new primary.
func (s *Store) reconnect() {
	for _, p := range s.pools() {
		p.conns.Reset()
	}
}

// Watch pings every second until ctx ends, and tells report how it went. That follows the
// database's clock between rounds, and keeps a connection each for rounds and for apps.
func (s *Store) Watch(ctx context.Context, report func(error)) {
	for ticks := time.Tick(watchInterval); ; {
		pinging, cancel := context.WithTimeout(ctx, connectTimeout)
		err := s.Ping(pinging)
		if err == nil && s.roundPool.conns.Stat().AcquiredConns() == 0 {
			_, err = s.roundPool.Exec(pinging, `SELECT`)
		}
		cancel()
		if ctx.Err() != nil {
			return
		}
		report(err)
		s.chains.forgetIdle()
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
