// Package preempt runs the three stages of a decision.
package preempt

import (
	"context"
	"slices"

	"github.com/preemptd/preemptd/internal/event"
	"github.com/preemptd/preemptd/internal/event/app"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/wire"
)

// Decide is a pure function of c and r. It fails only when ctx ends first, or
// when the policy names a selector that does not exist.
func Decide(ctx context.Context, c *cluster.Cluster, r Round) (*Result, error) {
	return decide(ctx, c, r, claim.Defaults)
}

func decide(ctx context.Context, c *cluster.Cluster, r Round, options claim.Options) (*Result, error) {
	r = r.rewound()
	v := round.New(c, r.ID, r.Time, r.Policy, r.Previous, &r.Memory, r.Reports)
	execution := app.ExecutionPolicyOf(r.Policy.Policy)

	shares, pastUsage := share.Compute(v, execution.Promotes())
	selection, err := selector.Run(ctx, v, shares, options)
	if err != nil {
		return nil, err
	}
	orders := event.Order(v, selection.Victims)

	d := wire.Decision{
		ID: r.ID, Cluster: c.Name, Time: r.Time.Time(), ValidUntil: r.Time.Add(v.Policy.MaxGap).Time(),
		Policy: v.Policy.Policy, Adaptive: v.Policy.Adaptive(), Shares: shares.Wire(v), Unserved: selection.Unserved, Observed: []wire.Event{},
	}
	d.Policy.Governed, d.Policy.LossAllowance = shares.GovernedNames(v), new(v.LossAllowance)
	d.ExecutionTypes, d.Promotions = execution.Assign(v, shares, selection.Victims)
	d.Notices = slices.Concat(shares.Notices(v), noEffect(v, shares), selection.Notices)
	if r.Policy.ObserveOnly {
		d.Observed = slices.DeleteFunc(orders.Events, func(e wire.Event) bool { return e.Type == wire.Cancel })
		d.Promotions = []string{}
		selection, orders = selector.Empty(v), event.Order(v, nil)
	}
	d.Events, d.Claims, d.Notices = orders.Events, selection.Claims, append(d.Notices, orders.Notices...)
	if d.Notices == nil {
		d.Notices = []wire.Notice{}
	}

	next := memory.Memory{
		Open: orders.StillOpen, Unreserved: orders.Unreserved, Unkillable: v.Unkillable, Offered: v.Offered,
		Claims: selection.Held, Strikes: selection.Strikes, Gatherings: selection.Gatherings,
		Preempted: v.CountPreempted(), Withdrawn: orders.Cancelled, Moves: selection.Moves, PastUsage: pastUsage,
		Ends: v.RememberEnds(selection.Awaited), Intervals: v.Intervals, Undone: v.Undone,
	}
	d.Messages, next.Saving = app.Messages(v, selection, orders.Warnings)
	return &Result{
		Decision: d, Previous: memory.Previous{ID: r.ID, Time: r.Time, Epoch: c.Epoch}, Memory: next,
		Preemptions: orders.Changes, Claims: selection.Changes, TakenOffers: v.TakenOffers,
	}, nil
}
