package history

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

const decisionIDs = "decision_ids"

// The states that the lists can be filtered by.
var (
	PreemptionStates = []wire.PreemptionState{wire.PreemptionWarned, wire.PreemptionKilled, wire.PreemptionCancelled, wire.PreemptionReleased}
	ClaimStates      = []wire.ClaimState{wire.ClaimWaiting, wire.ClaimReady, wire.ClaimMet, wire.ClaimDropped}
)

// orAll is the one state that is wanted, or all for "".
func orAll[S ~string](all []S, wanted S) []S {
	if wanted == "" {
		return all
	}
	return []S{wanted}
}

var decisionList = list[wire.DecisionSummary]{
	name: "decisions", sequence: decisionIDs,
	scan: func(row pgx.CollectableRow) (wire.DecisionSummary, position, error) {
		var d wire.DecisionSummary
		err := row.Scan(&d.ID, &d.Cluster, inUTC(&d.Time), inUTC(&d.RecordedAt), &d.Changed, &d.ObserveOnly,
			&d.NewEvents.Warn, &d.NewEvents.Kill, &d.NewEvents.Cancel, &d.NewEvents.Unreserve,
			&d.Observed, &d.Claims, &d.Unserved, &d.EngineVersion, &d.Replayable)
		return d, position{At: d.RecordedAt, ID: d.ID}, err
	},
}

// ListDecisions lists those with or without a new event, or all if changed is nil. replayable keeps those that have their input.
func (h *History) ListDecisions(ctx context.Context, listing Listing, changed *bool, replayable bool) (*wire.Page[wire.DecisionSummary], error) {
	wanted := []bool{true, false}
	if changed != nil {
		wanted = []bool{*changed}
	}
	return decisionList.read(ctx, h, listing, pgx.NamedArgs{"changed": wanted, "replayable": replayable})
}

var preemptionList = list[wire.Preemption]{
	name: "preemptions", keys: 1, sequence: decisionIDs,
	scan: func(row pgx.CollectableRow) (wire.Preemption, position, error) {
		var p wire.Preemption
		var claimant wire.Claimant
		err := row.Scan(&p.Cluster, &p.Container, &p.App, &p.Queue, &p.Node, &p.Partition, &p.Resources, &p.State, &p.Type, &p.Selector,
			&p.Message, &p.CancelMessage, &claimant.Queue, &claimant.App, &claimant.Request,
			&p.FirstFor, &p.MoveTo, &p.User, inUTC(&p.Deadline), &p.Stuck, &p.Outcome,
			&p.Asked, &p.Frozen, inUTC(&p.GivenUpAt), &p.Stateless, inUTC(&p.CheckpointedAt), &p.LostSeconds,
			&p.AgeSeconds, &p.Size, inUTC(&p.RecordedAt), inUTC(&p.OpenedAt), inUTC(&p.KilledAt), inUTC(&p.ClosedAt),
			&p.OpenedDecision, &p.KilledDecision, &p.ClosedDecision)
		// That time is worked out from whole seconds.
		if p.OpenedAt.Sub(p.CheckpointedAt) >= time.Second {
			p.CheckpointedAt = time.Time{}
		}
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
	States                        []wire.PreemptionState
}

func (f PreemptionFilter) with(states any) pgx.NamedArgs {
	return pgx.NamedArgs{"queue": f.Queue, "app": f.App, "container": f.Container, "for_app": f.ForApp, "states": states}
}

// ListPreemptions lists one item for each preemption.
func (h *History) ListPreemptions(ctx context.Context, listing Listing, wanted PreemptionFilter) (*wire.Page[wire.Preemption], error) {
	if len(wanted.States) == 0 {
		wanted.States = PreemptionStates
	}
	return preemptionList.read(ctx, h, listing, wanted.with(wanted.States))
}

var claimList = list[wire.ClaimRecord]{
	name: "claims", keys: 3, sequence: decisionIDs,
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
func (h *History) ListClaims(ctx context.Context, listing Listing, wanted ClaimFilter) (*wire.Page[wire.ClaimRecord], error) {
	return claimList.read(ctx, h, listing, pgx.NamedArgs{"queue": wanted.Queue, "app": wanted.App, "states": orAll(ClaimStates, wanted.State)})
}

var checkpointList = list[wire.CheckpointRecord]{
	name: "checkpoints", sequence: "checkpoint_ids",
	scan: func(row pgx.CollectableRow) (wire.CheckpointRecord, position, error) {
		var c wire.CheckpointRecord
		var id int64
		err := row.Scan(&id, &c.Cluster, &c.App, &c.Task, &c.CheckpointID, &c.Bytes, &c.DurationMs,
			inUTC(&c.TakenAt), inUTC(&c.RecordedAt), inUTC(&c.ForgottenAt), &c.Frozen, &c.FailedRestores, &c.Failure)
		return c, position{At: c.RecordedAt, ID: id}, err
	},
}

// ListCheckpoints lists every record. An empty app or task matches all.
func (h *History) ListCheckpoints(ctx context.Context, listing Listing, app, task string) (*wire.Page[wire.CheckpointRecord], error) {
	return checkpointList.read(ctx, h, listing, pgx.NamedArgs{"app": app, "task": task})
}

var policyChangeList = list[wire.PolicyChange]{
	name: "policy_changes", sequence: "policy_changes_id_seq",
	scan: func(row pgx.CollectableRow) (wire.PolicyChange, position, error) {
		var c wire.PolicyChange
		err := row.Scan(&c.ID, &c.Cluster, inUTC(&c.RecordedAt), &c.Actor, &c.Reason, &c.Before, &c.After)
		return c, position{At: c.RecordedAt, ID: c.ID}, err
	},
}

// ListPolicyChanges lists the audit trail of overrides.
func (h *History) ListPolicyChanges(ctx context.Context, listing Listing) (*wire.Page[wire.PolicyChange], error) {
	return policyChangeList.read(ctx, h, listing, nil)
}
