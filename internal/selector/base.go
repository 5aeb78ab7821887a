package selector

import (
	"cmp"
	"math"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// base is what every selector has.
type base struct {
	plan  *plan.Plan
	costs *cost.Table
	// planner is nil in a chain with no claim selector.
	planner  *claim.Planner
	selector plan.Selector
}

// ruleOf is a selector's rule with its defaults filled in, or nil if it has none.
func (b base) ruleOf(k kind) *claim.Rule {
	if k.rule == nil {
		return nil
	}
	rule := k.rule(b)
	if rule.Selector = b.selector; rule.Level == nil {
		rule.Level = b.fairLevel
	}
	if rule.SayClaimant == nil {
		rule.SayClaimant = b.sayWithinFair
	}
	return &rule
}

// fairRoom is how many more containers one queue's fair share covers.
func fairRoom(quota *plan.Quota, q int32) int64 {
	return quota.Usage.FitsUnder(quota.Usage.Fair, q, quota.Size, quota.Tested)
}

func (b *base) fairLevel(to []float64, r *plan.Request) []float64 {
	return append(to, b.level(r, r.Quota.Usage.Fair))
}

func (b *base) sayWithinFair(text *round.Text, r *plan.Request, _ int32, prefer resource.Set) int {
	quota := r.Quota
	if prefer != 0 && r.Own.Tested != 0 {
		quota = r.Own
	}
	u, in := quota.Usage, cmp.Or(quota.Tested&prefer, quota.Tested).First()
	b.sayClaimantsUse(text, u, r.Leaf, in, u.Fair.Row(r.Leaf)[in]-quota.Size[in]).Add(" of a fair share of ", b.plan.Figure(in, u.Fair.Row(r.Leaf)[in]), " and ")
	return in
}

// sayUse writes "queue batch uses 8 GPUs", with the usage that the snapshot shows.
func (b *base) sayUse(text *round.Text, u *plan.Usage, queue int32, r int) *round.Text {
	return text.Add("queue ", b.plan.Queues[queue].Name, " uses ", b.plan.Quantity(r, u.AtStart.Row(queue)[r]))
}

// sayClaimantsUse is sayUse, unless the queue is only within most once it has lost this round's victims.
func (b *base) sayClaimantsUse(text *round.Text, u *plan.Usage, queue int32, r int, most int64) *round.Text {
	if u.AtStart.Row(queue)[r] <= most {
		return b.sayUse(text, u, queue, r)
	}
	return text.Add("queue ", b.plan.Queues[queue].Name, " will use ", b.plan.Quantity(r, u.Running.Row(queue)[r]))
}

// level is how far r's leaf has come toward an entitlement. For a claim beyond the leaf's guarantee, past usage counts against it.
func (b *base) level(r *plan.Request, entitlement resource.Table) (level float64) {
	for in := range r.Quota.Tested.All() {
		u := r.Quota.Usage
		held, standing := float64(u.Promised(r.Leaf, in)), 1.0
		if u.Promised(r.Leaf, in)+r.Quota.Size[in] > u.Stated.Row(r.Leaf)[in] {
			standing = u.Weight(r.Leaf, in).Standing
		}
		if entitled := entitlement.Row(r.Leaf)[in]; entitled > 0 {
			level = max(level, (held+1-standing)/float64(entitled)/standing)
		} else {
			// Leaves that are entitled to nothing come after all others, and still take turns.
			level = max(level, math.MaxInt64*(1+held)/standing)
		}
	}
	return level
}
