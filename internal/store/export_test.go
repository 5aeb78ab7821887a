package store

import "context"

// StopReading leaves the round's backend blocked on sending a large result,
// where none of Postgres's idle timeouts applies.
func (r *Round) StopReading(ctx context.Context) {
	_ = r.writes.Wait()
	r.conn.Conn().PgConn().Exec(ctx, `SELECT repeat('x', 1 << 20) FROM generate_series(1, 100)`)
}

// RoundsInLine counts this process's rounds of a cluster that are under way or wait their turn.
func (s *Store) RoundsInLine(cluster string) int {
	s.turns.mutex.Lock()
	defer s.turns.mutex.Unlock()
	return s.turns.clusters[cluster].length
}
