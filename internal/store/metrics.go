package store

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// queueRoundMetrics adds a round to the figures behind /metrics. It shares the
// round's transaction, so nothing is counted twice or without its decision. It
// must follow the round's changes to preemptions and claims, which it reads.
func queueRoundMetrics(batch *pgx.Batch, name string, result *preempt.Result, standing *Standing) {
	queueStanding(batch, name, standing)
	queueEventTotals(batch, name, result.Decision.Events)
	queuePreemptionTotals(batch, name, result.Preemptions)
	queueClaimTotals(batch, name, result.Claims)
}

func queueStanding(batch *pgx.Batch, name string, standing *Standing) {
	body, _ := json.Marshal(standing) // It holds only text and finite numbers.
	digest := sha256.Sum256(body)
	batch.Queue(`
		INSERT INTO standings (cluster, digest, body)
		SELECT $1::text, $2::bytea, $3::bytea
		WHERE NOT EXISTS (SELECT FROM standings WHERE cluster = $1 AND digest = $2)
		ON CONFLICT (cluster) DO UPDATE SET digest = excluded.digest, body = excluded.body`,
		name, digest[:], Compress(body))
}

func queueEventTotals(batch *pgx.Batch, name string, events []wire.Event) {
	type total struct{ events, stuck int64 }
	totals := map[EventKind]total{}
	for i := range events {
		event := &events[i]
		if event.Repeat {
			continue
		}
		kind := EventKind{event.Type, event.Selector}
		sum := totals[kind]
		sum.events++
		if event.Stuck {
			sum.stuck++
		}
		totals[kind] = sum
	}
	for kind, sum := range totals {
		batch.Queue(`
			INSERT INTO event_totals AS t (cluster, type, selector, events, stuck) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (cluster, type, selector) DO UPDATE
			SET events = t.events + excluded.events, stuck = t.stuck + excluded.stuck`,
			name, string(kind.Type), kind.Selector, sum.events, sum.stuck)
	}
}

// queuePreemptionTotals counts a preemption when it closes, since until then a
// kill can be cancelled. It takes the report's own figures of each row. LIMIT keeps
// the lookups on the primary key even in a plan made while the table was small.
func queuePreemptionTotals(batch *pgx.Batch, name string, changes []audit.Preemption) {
	var opened []int64
	var containers []string
	for i := range changes {
		if change := &changes[i]; change.Closed {
			opened, containers = append(opened, change.Opened), append(containers, change.Container)
		}
	}
	if len(opened) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO queue_totals AS t (cluster, queue, killed, released, cancelled, lost_seconds, saved_seconds)
		SELECT $1::text, p.queue, sum(f.killed), sum(f.released), sum(f.cancelled), sum(f.lost_seconds), sum(f.saved_seconds)
		FROM unnest($2::bigint[], $3::text[]) AS ended (opened, container),
		LATERAL (SELECT * FROM preemptions WHERE opened_decision = ended.opened AND container = ended.container LIMIT 1) p,
		preemption_figures(p.state, p.outcome, p.age_seconds, p.lost_seconds, p.size) f
		GROUP BY 2
		ON CONFLICT (cluster, queue) DO UPDATE
		SET killed = t.killed + excluded.killed, released = t.released + excluded.released,
		    cancelled = t.cancelled + excluded.cancelled,
		    lost_seconds = t.lost_seconds + excluded.lost_seconds,
		    saved_seconds = t.saved_seconds + excluded.saved_seconds`,
		name, opened, containers)
}

func queueClaimTotals(batch *pgx.Batch, name string, changes []audit.Claim) {
	var opened []int64
	var apps, requests, nodes []string
	var met []bool
	for _, change := range changes {
		if change.State == wire.ClaimMet || change.State == wire.ClaimDropped {
			opened, apps = append(opened, change.Opened), append(apps, change.App)
			requests, nodes = append(requests, change.Request), append(nodes, change.Node)
			met = append(met, change.State == wire.ClaimMet)
		}
	}
	if len(opened) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO queue_totals AS t (cluster, queue, claims_met, claims_dropped, claims_elsewhere, claims_wasted)
		SELECT $1::text, c.queue, count(*) FILTER (WHERE ended.met), count(*) FILTER (WHERE NOT ended.met),
		       count(*) FILTER (WHERE c.started_elsewhere), count(*) FILTER (WHERE c.wasted)
		FROM unnest($2::bigint[], $3::text[], $4::text[], $5::text[], $6::boolean[]) AS ended (opened, app, request, node, met),
		LATERAL (
			SELECT queue, started_elsewhere, `+wasted+` AS wasted FROM claims t
			WHERE opened_decision = ended.opened AND app = ended.app AND request = ended.request AND node = ended.node LIMIT 1
		) c
		GROUP BY 2
		ON CONFLICT (cluster, queue) DO UPDATE
		SET claims_met = t.claims_met + excluded.claims_met, claims_dropped = t.claims_dropped + excluded.claims_dropped,
		    claims_elsewhere = t.claims_elsewhere + excluded.claims_elsewhere, claims_wasted = t.claims_wasted + excluded.claims_wasted`,
		name, opened, apps, requests, nodes, met)
}

// queueCheckpointMetrics counts a checkpoint that has just been stored.
func queueCheckpointMetrics(batch *pgx.Batch, name string, checkpoint wire.Checkpoint) {
	batch.Queue(`
		INSERT INTO checkpoint_totals AS t (cluster, shard, checkpoints, bytes, seconds)
		VALUES ($1, pg_backend_pid() % 16, 1, $2, $3)
		ON CONFLICT (cluster, shard) DO UPDATE
		SET checkpoints = t.checkpoints + 1, bytes = t.bytes + excluded.bytes, seconds = t.seconds + excluded.seconds`,
		name, float64(checkpoint.Bytes), float64(checkpoint.DurationMs)/1000)
}
