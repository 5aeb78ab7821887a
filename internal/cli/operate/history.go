package operate

import (
	"context"
	"iter"
	"math"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

const (
	largestPage = 1000
	// screenful is how many rows a person gets without asking for more.
	screenful = 50
)

// pages follows the cursor in query, which fetch must read, until it has limit items.
func pages[T any](query *client.ListQuery, limit int, fetch func() (*wire.Page[T], error)) iter.Seq2[*wire.Page[T], error] {
	return func(yield func(*wire.Page[T], error) bool) {
		for left := limit; left > 0; {
			query.Limit = min(left, largestPage)
			page, err := fetch()
			if !yield(page, err) || err != nil || page.Next == "" {
				return
			}
			query.Cursor, left = page.Next, left-len(page.Items)
		}
	}
}

// writeList takes query.Limit to be for the whole list. With 0, a program gets all of it.
func writeList[T any](o *Operator, noun string, columns []column[T], query *client.ListQuery, fetch func() (*wire.Page[T], error)) error {
	limit := query.Limit
	switch {
	case limit == 0 && o.Format == Text:
		limit = screenful
	case limit == 0:
		limit = math.MaxInt
	}
	s, more := newSheet(o, columns), false
	for page, err := range pages(query, limit, fetch) {
		if err != nil {
			return err
		}
		if err := s.add(page.Items...); err != nil {
			return err
		}
		more = page.Next != ""
	}
	if err := s.close(); err != nil {
		return err
	}
	if more {
		o.note("There are more than these %d. Raise --limit, or narrow the list.", s.count)
	} else if s.count == 0 && o.Format == Text {
		o.note("No %s match.", noun)
	}
	return nil
}

func claimantOf(claimant *wire.Claimant) wire.Claimant {
	if claimant == nil {
		return wire.Claimant{}
	}
	return *claimant
}

// Preemptions lists preemptions.
func (o *Operator) Preemptions(ctx context.Context, query client.PreemptionQuery) error {
	type item = wire.Preemption
	return writeList(o, "preemptions", []column[item]{
		{"openedAt", everyone, func(p item) any { return p.OpenedAt }},
		{"cluster", everyone, func(p item) any { return p.Cluster }},
		{"queue", everyone, func(p item) any { return p.Queue }},
		{"app", everyone, func(p item) any { return p.App }},
		{"container", everyone, func(p item) any { return p.Container }},
		{"state", everyone, func(p item) any { return p.State }},
		{"lostSeconds", everyone, func(p item) any { return seconds(p.LostSeconds) }},
		{"forApp", everyone, func(p item) any { return claimantOf(p.For).App }},
		{"openedDecision", everyone, func(p item) any { return p.OpenedDecision }},
		{"forQueue", programs, func(p item) any { return claimantOf(p.For).Queue }},
		{"forRequest", programs, func(p item) any { return claimantOf(p.For).Request }},
		{"node", programs, func(p item) any { return p.Node }},
		{"partition", programs, func(p item) any { return p.Partition }},
		{"resources", programs, func(p item) any { return p.Resources }},
		{"size", programs, func(p item) any { return p.Size }},
		{"ageSeconds", programs, func(p item) any { return p.AgeSeconds }},
		{"type", programs, func(p item) any { return p.Type }},
		{"selector", programs, func(p item) any { return p.Selector }},
		{"outcome", programs, func(p item) any { return p.Outcome }},
		{"stuck", programs, func(p item) any { return p.Stuck }},
		{"recordedAt", programs, func(p item) any { return p.RecordedAt }},
		{"deadline", programs, func(p item) any { return p.Deadline }},
		{"killedAt", programs, func(p item) any { return p.KilledAt }},
		{"closedAt", programs, func(p item) any { return p.ClosedAt }},
		{"killedDecision", programs, func(p item) any { return optional(p.KilledDecision) }},
		{"closedDecision", programs, func(p item) any { return optional(p.ClosedDecision) }},
		{"message", programs, func(p item) any { return p.Message }},
		{"cancelMessage", programs, func(p item) any { return p.CancelMessage }},
	}, &query.ListQuery, func() (*wire.Page[item], error) { return o.Client.Preemptions(ctx, query) })
}

// Decisions lists summaries of decisions.
func (o *Operator) Decisions(ctx context.Context, query client.DecisionQuery) error {
	type item = wire.DecisionSummary
	return writeList(o, "decisions", []column[item]{
		{"id", everyone, func(d item) any { return d.ID }},
		{"time", everyone, func(d item) any { return d.Time }},
		{"cluster", everyone, func(d item) any { return d.Cluster }},
		{"warn", everyone, func(d item) any { return d.NewEvents.Warn }},
		{"kill", everyone, func(d item) any { return d.NewEvents.Kill }},
		{"cancel", everyone, func(d item) any { return d.NewEvents.Cancel }},
		{"unreserve", everyone, func(d item) any { return d.NewEvents.Unreserve }},
		{"observed", everyone, func(d item) any { return d.Observed }},
		{"claims", everyone, func(d item) any { return d.Claims }},
		{"unserved", everyone, func(d item) any { return d.Unserved }},
		{"observeOnly", everyone, func(d item) any { return d.ObserveOnly }},
		{"replayable", everyone, func(d item) any { return d.Replayable }},
		{"changed", programs, func(d item) any { return d.Changed }},
		{"recordedAt", programs, func(d item) any { return d.RecordedAt }},
		{"engineVersion", programs, func(d item) any { return d.EngineVersion }},
	}, &query.ListQuery, func() (*wire.Page[item], error) { return o.Client.Decisions(ctx, query) })
}

// Claims lists the claims that had victims.
func (o *Operator) Claims(ctx context.Context, query client.ClaimQuery) error {
	type item = wire.ClaimRecord
	return writeList(o, "claims", []column[item]{
		{"openedAt", everyone, func(c item) any { return c.OpenedAt }},
		{"cluster", everyone, func(c item) any { return c.Cluster }},
		{"queue", everyone, func(c item) any { return c.Queue }},
		{"app", everyone, func(c item) any { return c.App }},
		{"request", everyone, func(c item) any { return c.Request }},
		{"node", everyone, func(c item) any { return c.Node }},
		{"count", everyone, func(c item) any { return c.Count }},
		{"victimCount", everyone, func(c item) any { return len(c.Victims) }},
		{"state", everyone, func(c item) any { return c.State }},
		{"readyAt", everyone, func(c item) any { return c.ReadyAt }},
		{"closedAt", programs, func(c item) any { return c.ClosedAt }},
		{"recordedAt", programs, func(c item) any { return c.RecordedAt }},
		{"selector", programs, func(c item) any { return c.Selector }},
		{"victims", programs, func(c item) any { return c.Victims }},
		{"openedDecision", programs, func(c item) any { return c.OpenedDecision }},
		{"closedDecision", programs, func(c item) any { return optional(c.ClosedDecision) }},
	}, &query.ListQuery, func() (*wire.Page[item], error) { return o.Client.Claims(ctx, query) })
}

// Checkpoints lists checkpoint records.
func (o *Operator) Checkpoints(ctx context.Context, query client.CheckpointQuery) error {
	type item = wire.CheckpointRecord
	return writeList(o, "checkpoints", []column[item]{
		{"takenAt", everyone, func(c item) any { return c.TakenAt }},
		{"cluster", everyone, func(c item) any { return c.Cluster }},
		{"app", everyone, func(c item) any { return c.App }},
		{"task", everyone, func(c item) any { return c.Task }},
		{"checkpointId", everyone, func(c item) any { return c.CheckpointID }},
		{"bytes", everyone, func(c item) any { return c.Bytes }},
		{"durationMs", everyone, func(c item) any { return c.DurationMs }},
		{"forgottenAt", everyone, func(c item) any { return c.ForgottenAt }},
		{"recordedAt", programs, func(c item) any { return c.RecordedAt }},
	}, &query.ListQuery, func() (*wire.Page[item], error) { return o.Client.Checkpoints(ctx, query) })
}

// Clusters lists clusters.
func (o *Operator) Clusters(ctx context.Context, query client.ListQuery) error {
	type item = wire.ClusterSummary
	last := func(c item) wire.DecisionSummary {
		if c.LastDecision == nil {
			return wire.DecisionSummary{}
		}
		return *c.LastDecision
	}
	return writeList(o, "clusters", []column[item]{
		{"cluster", everyone, func(c item) any { return c.Cluster }},
		{"lastDecision", everyone, func(c item) any { return optional(last(c).ID) }},
		{"recordedAt", everyone, func(c item) any { return last(c).RecordedAt }},
		{"warned", everyone, func(c item) any { return c.Open.Warned }},
		{"killed", everyone, func(c item) any { return c.Open.Killed }},
		{"claims", everyone, func(c item) any { return c.Open.Claims }},
		{"unserved", everyone, func(c item) any { return last(c).Unserved }},
		{"overrides", everyone, func(c item) any { return spell(c.Overrides) }},
	}, &query, func() (*wire.Page[item], error) { return o.Client.Clusters(ctx, query) })
}
