package history

import (
	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/wire"
)

// queueTotals adds to the counters behind /metrics. It must follow the changes to preemptions and claims, which it reads.
func queueTotals(batch *pgx.Batch, name string, events []wire.Event, preemptions []audit.Preemption, claims []audit.Claim) {
	queueEventTotals(batch, name, events)
	queuePreemptionTotals(batch, name, preemptions)
	queueClaimTotals(batch, name, claims)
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
		SELECT $1::text, queue, sum(killed), sum(released), sum(cancelled), sum(lost_seconds), sum(saved_seconds)
		FROM unnest($2::bigint[], $3::text[]) AS ended (opened, container),
		LATERAL (SELECT * FROM preemption_parts WHERE opened_decision = ended.opened AND container = ended.container LIMIT 1) p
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
	for _, change := range changes {
		if change.State == wire.ClaimMet || change.State == wire.ClaimDropped {
			opened, apps = append(opened, change.Opened), append(apps, change.App)
			requests, nodes = append(requests, change.Request), append(nodes, change.Node)
		}
	}
	if len(opened) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO queue_totals AS t (cluster, queue, claims_met, claims_dropped, claims_elsewhere, claims_wasted)
		SELECT $1::text, queue, sum(met), sum(dropped), sum(elsewhere), sum(wasted)
		FROM unnest($2::bigint[], $3::text[], $4::text[], $5::text[]) AS ended (opened, app, request, node),
		LATERAL (
			SELECT * FROM claim_parts
			WHERE opened_decision = ended.opened AND app = ended.app AND request = ended.request AND node = ended.node LIMIT 1
		) c
		GROUP BY 2
		ON CONFLICT (cluster, queue) DO UPDATE
		SET claims_met = t.claims_met + excluded.claims_met, claims_dropped = t.claims_dropped + excluded.claims_dropped,
		    claims_elsewhere = t.claims_elsewhere + excluded.claims_elsewhere, claims_wasted = t.claims_wasted + excluded.claims_wasted`,
		name, opened, apps, requests, nodes)
}

// QueueCheckpoint counts a checkpoint that has just been stored.
func QueueCheckpoint(batch *pgx.Batch, name string, checkpoint wire.Checkpoint) {
	batch.Queue(`
		INSERT INTO checkpoint_totals AS t (cluster, shard, checkpoints, bytes, seconds)
		VALUES ($1, pg_backend_pid() % 16, 1, $2, $3)
		ON CONFLICT (cluster, shard) DO UPDATE
		SET checkpoints = t.checkpoints + 1, bytes = t.bytes + excluded.bytes, seconds = t.seconds + excluded.seconds`,
		name, float64(checkpoint.Bytes), float64(checkpoint.DurationMs)/1000)
}

// QueueGiveUp counts as lost the work that a task's checkpoints held. It must come before they are forgotten.
func QueueGiveUp(batch *pgx.Batch, cluster, app, task string) {
	batch.Queue(statement("give_up"), pgx.NamedArgs{"cluster": cluster, "app": app, "task": task})
}
