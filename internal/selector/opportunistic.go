package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
)

// opportunistic takes back spare room that was lent to opportunistic containers.
type opportunistic struct{ fairClaimant }

func newOpportunistic(name string, l *ledger) selector {
	return &opportunistic{fairClaimant{claiming{l.plan(), name, l.Policy.Grace}}}
}

func (o *opportunistic) run() {
	if len(o.lent) > 0 {
		o.relieveOverfullNodes()
		o.serve(o)
	}
}

// allowance lets a claim outlive the partition's last opportunistic container,
// or the room that one was killed for would go to whoever came first.
func (o *opportunistic) allowance(a *ask) int64 {
	if !o.hasOpportunistic[a.Partition] && !o.carrying {
		return 0
	}
	return o.fairRoom(a, a.leaf)
}

func (o *opportunistic) licence(a *ask) licence { return o.opportunisticOnly(a) }

// accuse has nothing to say: this rule takes no guaranteed container.
func (o *opportunistic) accuse(*ask, int32, int) {}

// overfull is the resources in which a node's remaining containers exceed its capacity.
func (o *opportunistic) overfull(node int32) resource.Set {
	var over resource.Set
	for r, room := range o.room.Row(node) {
		if room+o.claimed.Row(node)[r] < 0 {
			over = over.With(r)
		}
	}
	return over
}

func (o *opportunistic) relieveOverfullNodes() {
	candidates := slices.DeleteFunc(slices.Clone(o.lent), func(i int32) bool {
		return o.Containers[i].Leaving() || o.overfull(o.Containers[i].Node) == 0 || o.Shielded(i)
	})
	slices.SortFunc(candidates, func(a, b int32) int {
		return cmp.Or(round.TrueFirst(!o.Containers[a].Master, !o.Containers[b].Master), o.NewestFirst(a, b))
	})
	for _, i := range candidates {
		c := &o.Containers[i]
		over := o.overfull(c.Node) & o.Held[c.Shape]
		if over == 0 || o.selected(i) || !o.budgetAllows(i) || !o.withinLimit(o.PartitionOf(i), o.Size(i)) {
			continue
		}
		entry := victim{Victim: Victim{Container: i, Selector: o.name, Grace: o.grace}}
		whole := o.takesWhole(c.App, c.Master, 0)
		if whole && !o.mayLoseAll(c.App, o.PartitionOf(i)) {
			continue
		}
		entry.Reason = o.overfullReason(c.Node, over.First(), whole)
		if whole {
			o.takeWhole(entry)
		} else {
			o.take(entry)
		}
	}
}

// mayLoseAll reports whether an app is all opportunistic and nothing shields any of it.
func (o *opportunistic) mayLoseAll(app, partition int32) bool {
	w := o.wholeOf(app, partition, o.grace)
	overBudget := func(b budgetUse) bool { return b.count > o.budgetLeft[b.budget] }
	return o.mayGoWhole(app, w) && w.price.flags&guaranteedVictim == 0 &&
		!slices.ContainsFunc(w.budgets, overBudget) && o.withinLimit(partition, w.total)
}

func (o *opportunistic) overfullReason(node int32, r int, whole bool) string {
	capacity := o.Nodes[node].Capacity[r]
	o.text.Add("this container's node runs ").Number(capacity-o.vacant.Row(node)[r]).
		Add(" ", o.Resources[r], " and has only ").Number(capacity).Add("; the newest opportunistic containers there go until the rest fit")
	if whole {
		o.text.Add(", and this app cannot run without one of them")
	}
	return o.text.Add(".").Done()
}
