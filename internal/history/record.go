package history

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// Round writes one round's part of the history. Its statements share the
// round's transaction, so nothing is counted twice or without its decision.
type Round struct {
	Cluster *cluster.Cluster
	ID      int64
	// Time and Previous are those of this decision and the last, and RecordedAt is the database's.
	Time, Previous cluster.Instant
	RecordedAt     time.Time
}

// Queue records a decision. Under observeOnly, shadows are the cluster's OpenShadows.
func (r Round) Queue(batch *pgx.Batch, result *preempt.Result, standing *Standing, shadows []audit.Shadow) {
	d, name := &result.Decision, r.Cluster.Name
	r.queuePreemptions(batch, result.Preemptions, d.Messages)
	r.queueClaims(batch, result.Claims)
	queueTotals(batch, name, d.Events, result.Preemptions, result.Claims)
	queueStanding(batch, name, standing)
	batch.Queue(`
		INSERT INTO queue_samples (cluster, decision_id, time, recorded_at, body)
		SELECT cluster, $2, $3, $4, body FROM standings WHERE cluster = $1`, name, r.ID, d.Time, r.RecordedAt)
	queueTree(batch, name, d.Time, standing)
	if !d.Policy.ObserveOnly {
		// What follows from here on is no longer what happens without preemption.
		r.queueEndOfShadows(batch)
		return
	}
	changed, begun := audit.FollowShadows(r.Cluster, d, r.Previous, shadows)
	r.queueShadowChanges(batch, changed)
	r.queueNewShadows(batch, begun)
}

// QueueCancel records that all that was open has been withdrawn, with no snapshot: r is then the cluster's
// last decision, and each preemption has its cancel as Event. It reads from conn to bring the gauges up to date.
func (r Round) QueueCancel(ctx context.Context, conn *pgx.Conn, batch *pgx.Batch, preemptions []audit.Preemption, claims []audit.Claim) error {
	var stored []byte
	if err := conn.QueryRow(ctx, `SELECT body FROM standings WHERE cluster = $1`, r.Cluster.Name).Scan(&stored); err != nil {
		return err
	}
	standing, err := decodeStanding(stored)
	if err != nil {
		return err
	}
	standing.cancelAll()
	queueStanding(batch, r.Cluster.Name, standing)
	r.queueEndedPreemptions(batch, preemptions)
	r.queueChangedClaims(batch, claims)
	r.queueEndOfShadows(batch)
	queueTotals(batch, r.Cluster.Name, column(preemptions, func(p audit.Preemption) wire.Event { return *p.Event }), preemptions, claims)
	return nil
}

func (r Round) userOf(app string) string {
	if i := r.Cluster.FindApp(app); i != cluster.None {
		return r.Cluster.Apps[i].User
	}
	return ""
}

// victim is what the snapshot says about the container of an event.
type victim struct {
	user, task string
	stateless  bool
	started    cluster.Instant
	partition  string
}

func (r Round) victimOf(e *wire.Event) victim {
	c := r.Cluster
	app := c.FindApp(e.App)
	container := &c.Containers[c.FindContainer(app, e.Container)]
	return victim{c.Apps[app].User, container.Task, c.Apps[app].Stateless, container.Started, c.Partitions[c.Nodes[container.Node].Partition].Name}
}
