package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

const decisionIDs = "decision_ids"

// The states that the lists can be filtered by.
var (
	PreemptionStates = []wire.PreemptionState{wire.PreemptionWarned, wire.PreemptionKilled, wire.PreemptionCancelled, wire.PreemptionReleased}
	ClaimStates      = []wire.ClaimState{wire.ClaimWaiting, wire.ClaimReady, wire.ClaimMet, wire.ClaimDropped}
)

// utcTime scans a time in UTC, and null as the zero time.
type utcTime time.Time

func (t *utcTime) ScanTimestamptz(value pgtype.Timestamptz) error {
	*t = utcTime(value.Time.UTC())
	return nil
}

// instant scans a time, and null as cluster.Unset.
type instant cluster.Instant

func (i *instant) ScanTimestamptz(value pgtype.Timestamptz) error {
	*i = instant(cluster.InstantOf(value.Time))
	return nil
}

func inUTC(t *time.Time) *utcTime { return (*utcTime)(t) }

// stateLanes is the SQL for one of an enum's values, or for all if wanted is none of them.
func stateLanes[S ~string](enum string, all []S, wanted S) string {
	if slices.Contains(all, wanted) {
		return fmt.Sprintf("ARRAY['%s'::%s]", wanted, enum)
	}
	return fmt.Sprintf("enum_range(NULL::%s)", enum)
}

var decisionList = list[wire.DecisionSummary]{
	table: "decisions", at: "t.recorded_at", decided: "t.time", id: "t.id", sequence: decisionIDs,
	columns: `id, cluster, time, recorded_at, changed, observe_only, warns, kills, cancels, unreserves, observed, claims, unserved,
		engine_version, (SELECT true FROM inputs WHERE decision_id = t.id) IS NOT NULL`,
	scan: func(row pgx.CollectableRow) (wire.DecisionSummary, position, error) {
		var d wire.DecisionSummary
		err := row.Scan(&d.ID, &d.Cluster, inUTC(&d.Time), inUTC(&d.RecordedAt), &d.Changed, &d.ObserveOnly,
			&d.NewEvents.Warn, &d.NewEvents.Kill, &d.NewEvents.Cancel, &d.NewEvents.Unreserve,
			&d.Observed, &d.Claims, &d.Unserved, &d.EngineVersion, &d.Replayable)
		return d, position{At: d.RecordedAt, ID: d.ID}, err
	},
}

// ListDecisions lists those with or without a new event, or all if changed is nil.
func (s *Store) ListDecisions(ctx context.Context, listing Listing, changed *bool) (*wire.Page[wire.DecisionSummary], error) {
	f := filter{laneColumn: "changed", lanes: "ARRAY[true, false]"}
	if changed != nil {
		f.lanes = fmt.Sprintf("ARRAY[%t]", *changed)
	}
	return decisionList.read(ctx, s, listing, f)
}

var preemptionList = list[wire.Preemption]{
	table: "preemptions", at: "t.recorded_at", decided: "t.opened_at", id: "t.opened_decision", keys: []string{"t.container"}, sequence: decisionIDs,
	columns: `cluster, container, app, queue, node, partition, resources, state::text, event, selector,
		message, coalesce(cancel_message, ''), coalesce(for_queue, ''), coalesce(for_app, ''), coalesce(for_request, ''),
		first_for, coalesce(move_to, ''), coalesce(app_user, ''), deadline, stuck, coalesce(outcome, ''),
		CASE WHEN state = 'warned' THEN t.lost_seconds
		     ELSE (SELECT f.lost_seconds FROM preemption_figures(state, outcome, age_seconds, t.lost_seconds, size) f) END,
		age_seconds, size, recorded_at, opened_at, killed_at, closed_at,
		opened_decision, coalesce(killed_decision, 0), coalesce(closed_decision, 0)`,
	scan: func(row pgx.CollectableRow) (wire.Preemption, position, error) {
		var p wire.Preemption
		var claimant wire.Claimant
		err := row.Scan(&p.Cluster, &p.Container, &p.App, &p.Queue, &p.Node, &p.Partition, &p.Resources, &p.State, &p.Type, &p.Selector,
			&p.Message, &p.CancelMessage, &claimant.Queue, &claimant.App, &claimant.Request,
			&p.FirstFor, &p.MoveTo, &p.User, inUTC(&p.Deadline), &p.Stuck, &p.Outcome, &p.LostSeconds,
			&p.AgeSeconds, &p.Size, inUTC(&p.RecordedAt), inUTC(&p.OpenedAt), inUTC(&p.KilledAt), inUTC(&p.ClosedAt),
			&p.OpenedDecision, &p.KilledDecision, &p.ClosedDecision)
		if claimant.App != "" {
			p.For = &claimant
		}
		if p.FirstFor != nil && *p.FirstFor == claimant {
			p.FirstFor = nil
		}
		return p, position{At: p.RecordedAt, ID: p.OpenedDecision, Keys: []string{p.Container}}, err
	},
}

// PreemptionFilter narrows ListPreemptions. Empty fields match everything.
type PreemptionFilter struct {
	Queue, App, Container, ForApp string
	State                         wire.PreemptionState
}

func (wanted PreemptionFilter) filter(state, lanes string) filter {
	f := filter{queue: wanted.Queue, equal: map[string]string{"app": wanted.App, "container": wanted.Container, "for_app": wanted.ForApp}}
	if wanted.Container != "" {
		// A container has few preemptions, and an index of its own.
		f.equal["state"] = state
	} else {
		f.laneColumn, f.lanes = "state", lanes
	}
	return f
}

// ListPreemptions lists one item for each preemption.
func (s *Store) ListPreemptions(ctx context.Context, listing Listing, wanted PreemptionFilter) (*wire.Page[wire.Preemption], error) {
	return preemptionList.read(ctx, s, listing, wanted.filter(string(wanted.State), stateLanes("preemption_state", PreemptionStates, wanted.State)))
}

var claimList = list[wire.ClaimRecord]{
	table: "claims", at: "t.recorded_at", decided: "t.opened_at", id: "t.opened_decision", keys: []string{"t.app", "t.request", "t.node"}, sequence: decisionIDs,
	columns: `cluster, app, request, queue, node, count, selector, victims, state::text, alternative, started_elsewhere,
		recorded_at, opened_at, ready_at, closed_at, opened_decision, coalesce(closed_decision, 0)`,
	scan: func(row pgx.CollectableRow) (wire.ClaimRecord, position, error) {
		var c wire.ClaimRecord
		err := row.Scan(&c.Cluster, &c.App, &c.Request, &c.Queue, &c.Node, &c.Count, &c.Selector, &c.Victims, &c.State, &c.Alternative, &c.StartedElsewhere,
			inUTC(&c.RecordedAt), inUTC(&c.OpenedAt), inUTC(&c.ReadyAt), inUTC(&c.ClosedAt), &c.OpenedDecision, &c.ClosedDecision)
		return c, position{At: c.RecordedAt, ID: c.OpenedDecision, Keys: []string{c.App, c.Request, c.Node}}, err
	},
}

// ClaimFilter narrows ListClaims. Empty fields match everything.
type ClaimFilter struct {
	Queue, App string
	State      wire.ClaimState
}

// ListClaims lists the claims that had victims.
func (s *Store) ListClaims(ctx context.Context, listing Listing, wanted ClaimFilter) (*wire.Page[wire.ClaimRecord], error) {
	return claimList.read(ctx, s, listing, filter{
		queue: wanted.Queue, equal: map[string]string{"app": wanted.App},
		laneColumn: "state", lanes: stateLanes("claim_state", ClaimStates, wanted.State),
	})
}

var checkpointList = list[wire.CheckpointRecord]{
	table: "checkpoints", at: "t.recorded_at", id: "t.id", sequence: "checkpoint_ids",
	columns: `id, cluster, app, task, checkpoint_id, bytes, duration_ms, taken_at, recorded_at, forgotten_at`,
	scan: func(row pgx.CollectableRow) (wire.CheckpointRecord, position, error) {
		var c wire.CheckpointRecord
		var id int64
		err := row.Scan(&id, &c.Cluster, &c.App, &c.Task, &c.CheckpointID, &c.Bytes, &c.DurationMs,
			inUTC(&c.TakenAt), inUTC(&c.RecordedAt), inUTC(&c.ForgottenAt))
		return c, position{At: c.RecordedAt, ID: id}, err
	},
}

// ListCheckpoints lists every record. An empty app or task matches all.
func (s *Store) ListCheckpoints(ctx context.Context, listing Listing, app, task string) (*wire.Page[wire.CheckpointRecord], error) {
	return checkpointList.read(ctx, s, listing, filter{equal: map[string]string{"app": app, "task": task}})
}
