package store

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// promptReply is a delay that never counts as late, however short the grace.
const promptReply = 2 * time.Second

// Commit stores the round. Unless it returns nil, the reply must not be sent.
// answer waits for that reply, from Pack, so that it can still be
// in the making while Postgres writes the rows.
func (r *Round) Commit(ctx context.Context, result *preempt.Result, answer func() Answer) error {
	summary := summarize(r.request.Cluster, result)
	rows := &pgx.Batch{}
	r.queueSummary(rows, &result.Decision, summary)
	r.queueOffers(rows, result.TakenOffers)
	if err := r.queueMessages(rows, result.Decision.Messages); err != nil {
		return err
	}
	shadows, err := r.openShadows(ctx, &result.Decision)
	if err != nil {
		return err
	}
	r.history().Queue(rows, result, summary.standing, shadows)
	// An outcome locks its preemption and then its saving, so a round must take them in that order too.
	r.queueStaleSavings(rows)

	if err := r.writes.Wait(); err != nil {
		return err
	}
	r.writes.Go(func() error { return r.conn.SendBatch(ctx, rows).Close() })
	last := &pgx.Batch{}
	remembered, err := encodeGob(&result.Memory, len(r.memoryGob))
	if err != nil {
		return err
	}
	memoryID := r.memoryID
	if !bytes.Equal(remembered, r.memoryGob) {
		memoryID = r.queueMemory(last, r.Input.ID, remembered)
	}
	r.queueCluster(last, result, summary, memoryID)
	packed := answer()
	r.queueAnswer(last, packed)
	last.Queue(`COMMIT`)
	if err := r.writes.Wait(); err != nil {
		return err
	}

	// A caller that has gone gets no decision. Past this point its going must not
	// cut the commit short, or we would not know that there is one to mark.
	if err := ctx.Err(); err != nil {
		return err
	}
	committing, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.limit)
	defer cancel()
	if err = r.conn.SendBatch(committing, last).Close(); err == nil {
		r.extendChain(packed, *memoryID, remembered)
	}
	r.release()
	late := summary.shortestGrace > 0 && time.Since(r.began) > summary.shortestGrace
	if err != nil || late || errors.Is(context.Cause(ctx), context.Canceled) {
		r.MarkUndelivered()
	}
	return err
}

func (r *Round) history() history.Round {
	return history.Round{Cluster: r.request.Cluster, ID: r.Input.ID, Time: r.Input.Time, Previous: min(r.Input.Previous.Time, r.Input.Time), RecordedAt: r.clock}
}

func (r *Round) openShadows(ctx context.Context, d *wire.Decision) ([]audit.Shadow, error) {
	if !d.Policy.ObserveOnly {
		return nil, nil
	}
	if err := r.writes.Wait(); err != nil {
		return nil, err
	}
	return history.OpenShadows(ctx, r.conn.Conn(), r.request.Cluster.Name)
}

// MarkUndelivered records that the round's reply did not reach its caller in
// time, so that its warnings start again before they turn into kills. If the
// database cannot be told, the snapshot's "applied" is the remaining guard.
func (r *Round) MarkUndelivered() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	// The id is not in the WHERE, so that this waits for a commit that is still under way.
	_, _ = r.store.roundPool.Exec(ctx, `UPDATE clusters SET undelivered = undelivered OR last_decision = $2 WHERE name = $1`,
		r.request.Cluster.Name, r.Input.ID)
}

// summary is the figures of a decision.
type summary struct {
	// fresh counts the events that are no repeats.
	fresh   map[wire.EventType]int
	changed bool
	// waits is a digest of who waits, or nil if nobody does.
	waits    []byte
	standing *history.Standing
	// shortestGrace is the least that is left of a new warning's, at least promptReply, or 0 with none.
	shortestGrace time.Duration
}

func summarize(c *cluster.Cluster, result *preempt.Result) summary {
	decision, s := &result.Decision, summary{fresh: map[wire.EventType]int{}, standing: history.StandingOf(c, result)}
	s.waits = digestOfWaits(decision)
	for i := range decision.Events {
		event := &decision.Events[i]
		if event.Repeat {
			continue
		}
		s.fresh[event.Type]++
		if event.Type != wire.Warn {
			continue
		}
		if grace := max(event.Deadline.Sub(decision.Time), promptReply); s.shortestGrace == 0 || grace < s.shortestGrace {
			s.shortestGrace = grace
		}
	}
	s.changed = len(s.fresh) > 0 || slices.ContainsFunc(decision.Observed, func(e wire.Event) bool { return !e.Repeat })
	return s
}

func (r *Round) queueSummary(batch *pgx.Batch, d *wire.Decision, s summary) {
	c := r.request.Cluster
	batch.Queue(`
		INSERT INTO decisions (id, cluster, time, recorded_at, epoch, engine_version, changed, observe_only,
			warns, kills, cancels, unreserves, events, observed, claims, unserved, nodes, containers)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)`,
		d.ID, c.Name, d.Time, r.clock, c.Epoch, preempt.Version, s.changed, d.Policy.ObserveOnly,
		s.fresh[wire.Warn], s.fresh[wire.Kill], s.fresh[wire.Cancel], s.fresh[wire.Unreserve],
		len(d.Events), len(d.Observed), len(d.Claims), len(d.Unserved), len(c.Nodes), len(c.Containers))
	batch.Queue(`
		UPDATE inputs SET changed = true WHERE decision_id = $1 AND ($2 OR (SELECT waits FROM clusters WHERE name = $3) IS DISTINCT FROM $4)`,
		d.ID, s.changed, c.Name, s.waits)
}

func (r *Round) queueCluster(batch *pgx.Batch, result *preempt.Result, s summary, memoryID *int64) {
	in := &r.Input
	var deliverBy *time.Time
	if s.shortestGrace > 0 {
		deliverBy = new(r.clock.Add(s.shortestGrace))
	}
	unheardSince := in.Reports.UndeliveredSince
	if unheardSince == 0 {
		unheardSince = in.ID
	}
	batch.Queue(`
		UPDATE clusters SET last_decision = $2, time = $3, epoch = $4, memory_id = $5, recorded_at = $6, expires_at = $7,
			deliver_by = $8, undelivered = false, unheard_since = $9, open_warnings = $10, open_kills = $11, open_claims = $12,
			clock_origin = $13, waits = $14, units = units || coalesce($15::jsonb, '{}')
		WHERE name = $1`,
		r.request.Cluster.Name, in.ID, in.Time.Time(), r.request.Cluster.Epoch, memoryID, r.clock,
		r.clock.Add(time.Duration(result.Decision.Policy.MaxGap)), deliverBy, unheardSince,
		s.standing.Warned, s.standing.Killed, openRecords(result.Memory.Claims), r.clockOrigin, s.waits, r.request.Cluster.Units)
}

// openRecords counts the records of the audit trail that these keep open. Several may share one.
func openRecords(held []memory.Claim) int {
	seen := make(map[[3]string]bool, len(held))
	for i := range held {
		if c := &held[i]; c.Opened != 0 {
			seen[[3]string{c.App, c.Request, c.Node}] = true
		}
	}
	return len(seen)
}
