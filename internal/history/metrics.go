package history

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// retiredAfter is how long a silent cluster stays in the metrics.
const retiredAfter = 7 * 24 * time.Hour

// ClusterMetrics is all that /metrics says about one cluster.
type ClusterMetrics struct {
	Cluster string
	Standing
	// AgeSeconds is the time since its last decision, by the database's clock.
	AgeSeconds                                      float64
	StuckKills                                      float64
	Checkpoints, CheckpointBytes, CheckpointSeconds float64
	Events                                          map[EventKind]float64
	// Totals lacks the queues that have nothing to count yet.
	Totals map[string]QueueTotals
}

// EventKind is what events are counted by.
type EventKind struct {
	Type     wire.EventType
	Selector string
}

// QueueTotals sums a queue's preemptions and claims that have ended.
type QueueTotals struct {
	Killed, Released, Cancelled   float64
	LostSeconds, SavedSeconds     float64
	ClaimsMet, ClaimsDropped      float64
	ClaimsElsewhere, ClaimsWasted float64
}

// ClusterMetrics reads the figures of every cluster that is not retired, as of one moment.
func (h *History) ClusterMetrics(ctx context.Context) (map[string]*ClusterMetrics, error) {
	var clusters map[string]*ClusterMetrics
	err := h.inOneView(ctx, func(tx pgx.Tx, _ time.Time) (err error) {
		if clusters, err = readStandings(ctx, tx); err != nil {
			return err
		}
		if err := readEventTotals(ctx, tx, clusters); err != nil {
			return err
		}
		return readQueueTotals(ctx, tx, clusters)
	})
	if err != nil {
		return nil, fmt.Errorf("reading the clusters' metrics: %w", err)
	}
	return clusters, nil
}

func readStandings(ctx context.Context, tx pgx.Tx) (map[string]*ClusterMetrics, error) {
	rows, _ := tx.Query(ctx, `
		SELECT c.name, greatest(extract(epoch FROM now() - c.recorded_at), 0)::float8, s.body, saved.*
		FROM clusters c JOIN standings s ON s.cluster = c.name,
		LATERAL (
			SELECT coalesce(sum(checkpoints), 0)::float8, coalesce(sum(bytes), 0), coalesce(sum(seconds), 0)
			FROM checkpoint_totals WHERE cluster = c.name
		) saved
		WHERE c.recorded_at > now() - $1::interval`, retiredAfter)
	clusters := map[string]*ClusterMetrics{}
	var row ClusterMetrics
	var stored []byte
	into := []any{&row.Cluster, &row.AgeSeconds, &stored, &row.Checkpoints, &row.CheckpointBytes, &row.CheckpointSeconds}
	_, err := pgx.ForEachRow(rows, into, func() error {
		standing, err := decodeStanding(stored)
		if err != nil {
			return err
		}
		standing.limitShares(maxScrapedShares)
		m := row
		m.Standing, m.Events, m.Totals = *standing, map[EventKind]float64{}, map[string]QueueTotals{}
		clusters[m.Cluster] = &m
		return nil
	})
	return clusters, err
}

func readEventTotals(ctx context.Context, tx pgx.Tx, clusters map[string]*ClusterMetrics) error {
	rows, _ := tx.Query(ctx, `SELECT cluster, type, selector, events::float8, stuck::float8 FROM event_totals`)
	var name string
	var kind EventKind
	var events, stuck float64
	_, err := pgx.ForEachRow(rows, []any{&name, &kind.Type, &kind.Selector, &events, &stuck}, func() error {
		if m := clusters[name]; m != nil {
			m.Events[kind] = events
			m.StuckKills += stuck
		}
		return nil
	})
	return err
}

// readQueueTotals asks for today's queues by name, since the rows of removed ones stay.
func readQueueTotals(ctx context.Context, tx pgx.Tx, clusters map[string]*ClusterMetrics) error {
	var names, queues []string
	for name, m := range clusters {
		for _, queue := range m.Queues {
			names, queues = append(names, name), append(queues, queue.Name)
		}
	}
	rows, _ := tx.Query(ctx, `
		SELECT cluster, queue, killed::float8, released::float8, cancelled::float8,
		       lost_seconds, saved_seconds, claims_met::float8, claims_dropped::float8, claims_elsewhere::float8, claims_wasted::float8
		FROM queue_totals WHERE (cluster, queue) IN (SELECT * FROM unnest($1::text[], $2::text[]))`, names, queues)
	var name, queue string
	var t QueueTotals
	into := []any{&name, &queue, &t.Killed, &t.Released, &t.Cancelled, &t.LostSeconds, &t.SavedSeconds, &t.ClaimsMet, &t.ClaimsDropped, &t.ClaimsElsewhere, &t.ClaimsWasted}
	_, err := pgx.ForEachRow(rows, into, func() error {
		clusters[name].Totals[queue] = t
		return nil
	})
	return err
}
