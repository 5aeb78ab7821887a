package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// opportunistic takes back spare room that was lent to opportunistic containers.
type opportunistic struct{ base }

func opportunisticRule(b base) claim.Rule {
	return claim.Rule{ByFairShare: true, Idle: len(b.plan.Opportunistic) == 0, Entitled: func(r *plan.Request, again bool) int64 {
		// A claim outlives the partition's last opportunistic container, or the room that one was killed for would go to whoever came first.
		if !again && !b.plan.Usage[r.Partition].HasOpportunistic {
			return 0
		}
		return withinFair(r, again)
	}}
}

// overfull is the resources in which a node's remaining containers exceed its capacity.
func (o *opportunistic) overfull(node int32) (over resource.Set) {
	for r, room := range o.plan.Room(node) {
		if room+o.plan.Claimed(node)[r]+o.plan.Gathered(node)[r] < 0 {
			over = over.With(r)
		}
	}
	return over
}

func relieveOverfullNodes(b base) {
	o, p := &opportunistic{b}, b.plan
	candidates := slices.DeleteFunc(slices.Clone(p.Opportunistic), func(i int32) bool {
		return o.overfull(p.Containers[i].Node) == 0 || !o.costs.IsCandidate(i)
	})
	slices.SortFunc(candidates, func(a, b int32) int {
		return cmp.Or(round.TrueFirst(!p.Containers[a].Master, !p.Containers[b].Master), p.NewestFirst(a, b))
	})
	var text round.Text
	for _, i := range candidates {
		c := &p.Containers[i]
		over, whole := o.overfull(c.Node)&p.Held[c.Shape], p.TakesWhole(c.App, c.Master, 0)
		if over == 0 || p.Taken(i) || !p.BudgetAllows(i) || !p.WithinLimit(p.PartitionOf(i), p.Size(i)) || (whole && !o.mayLoseAll(i)) {
			continue
		}
		r := over.First()
		capacity := p.Nodes[c.Node].Capacity[r]
		text.Add("this container's node runs ", p.Quantity(r, capacity-p.Vacant(c.Node)[r])).
			Add(" and has only ", p.Figure(r, capacity), "; the newest opportunistic containers there go until the rest fit")
		if whole {
			text.Add(", and this app cannot run without one of them")
		}
		p.Take(plan.Victim{Choice: plan.Choice{Container: i, Whole: whole}, Selector: o.selector, Reason: text.Add(".").Done()})
	}
}

// mayLoseAll reports whether a container's app is all opportunistic and nothing shields any of it.
func (o *opportunistic) mayLoseAll(container int32) bool {
	p, partition := o.plan, o.plan.PartitionOf(container)
	w := o.costs.Whole(p.Containers[container].App, partition, cost.ByRank, o.selector.Grace)
	return w != nil && !w.Guaranteed && p.WithinLimit(partition, w.Total) &&
		!slices.ContainsFunc(w.Budgets, func(use cost.BudgetUse) bool { return use.Count > p.BudgetLeft[use.Budget] })
}
