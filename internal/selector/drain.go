package selector

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// drain empties the nodes that have a drainBy. It runs before the chain, whatever that is.
type drain struct {
	*plan.Plan
	costs    *cost.Table
	selector plan.Selector
	text     round.Text
	// groups makes each app's victims go together, and left says by node why containers stay.
	groups map[int32]int32
	left   map[int32][]string
}

func anyDrain(v *round.View) bool {
	return slices.ContainsFunc(v.Nodes, func(n cluster.Node) bool { return n.DrainBy != cluster.Unset })
}

// runDrains takes the containers whose time has come, and gives a notice for each node that will not be empty.
func runDrains(p *plan.Plan, costs *cost.Table) []wire.Notice {
	d := &drain{Plan: p, costs: costs, selector: plan.Selector{Name: "drain", Grace: p.Policy.Grace}, groups: map[int32]int32{}, left: map[int32][]string{}}
	var draining []int32
	for i := range int32(len(p.Containers)) {
		c := &p.Containers[i]
		by, end := p.Nodes[c.Node].DrainBy, p.KnownEnd(i)
		if by != cluster.Unset && c.State != cluster.Queued && !c.Leaving() && (end == cluster.Unset || end > by) {
			draining = append(draining, i)
		}
	}
	// Where a budget allows only some, those that are warned already keep their turn.
	slices.SortStableFunc(draining, func(a, b int32) int {
		return cmp.Or(round.TrueFirst(p.Is(a, round.Warned), p.Is(b, round.Warned)), cmp.Compare(d.by(a), d.by(b)))
	})
	for _, i := range draining {
		if why := d.take(i); why != "" {
			d.left[p.Containers[i].Node] = append(d.left[p.Containers[i].Node], p.Containers[i].ID+" ("+why+")")
		}
	}
	return d.notices()
}

func (d *drain) by(container int32) cluster.Instant {
	return d.Nodes[d.Containers[container].Node].DrainBy
}

// take makes a victim of a container if its time has come. It returns why it may not, or "".
func (d *drain) take(container int32) (why string) {
	c, grace := &d.Containers[container], d.Grace(container, d.selector.Grace)
	switch {
	case d.Taken(container):
		return ""
	case d.AppOf(container).Queue == cluster.None:
		return "its app has no queue"
	case d.Is(container, round.Unkillable):
		return "its kill got stuck"
	case d.Shielded(container):
		return "protected"
	case d.Now.Add(grace).Add(d.Policy.MaxGap) < d.by(container):
		return ""
	}
	whole := c.State == cluster.Running && d.TakesWhole(c.App, c.Master, 0)
	if why := d.guarded(container, whole); why != "" {
		return why
	}
	d.text.Add("node ", d.Nodes[c.Node].ID, " must be empty by ", d.by(container).Time().Format(time.RFC3339), ", and a container there is warned its grace of ",
		grace.String(), " and the maxGap of ", d.Policy.MaxGap.String(), " before that, or at once if less is left")
	if whole {
		d.text.Add("; this app cannot run without ", c.ID, ", so all its containers go")
	}
	if d.groups[c.App] == 0 {
		d.groups[c.App] = d.NewGroup()
	}
	victim := plan.Victim{Choice: plan.Choice{Container: container, Whole: whole}, Selector: d.selector, Reason: d.text.Add(".").Done()}
	if whole || d.Apps[c.App].MinContainers > 0 {
		victim.Group = d.groups[c.App]
	}
	d.Take(victim)
	return ""
}

// guarded says what forbids a loss, or "".
func (d *drain) guarded(container int32, whole bool) (why string) {
	c := &d.Containers[container]
	uses := []cost.BudgetUse{{Budget: c.Budget, Count: 1}}
	if whole {
		all := d.costs.Whole(c.App, d.PartitionOf(container), cost.ByCost, d.selector.Grace)
		if all == nil {
			return "its app would go whole, and some of that is protected"
		}
		uses = all.Budgets
	}
	for _, use := range uses {
		if use.Budget != cluster.None && use.Count > d.BudgetLeft[use.Budget] {
			return "budget " + d.Budgets[use.Budget].Name + " allows no more"
		}
	}
	return ""
}

func (d *drain) notices() (notices []wire.Notice) {
	const mostNamed = 20
	for _, node := range slices.Sorted(maps.Keys(d.left)) {
		left, separator := d.left[node], ": "
		d.text.Add("node ", d.Nodes[node].ID, " must be empty by ", d.Nodes[node].DrainBy.Time().Format(time.RFC3339), ", and ").
			Number(int64(len(left))).Add(" of its containers may not be taken")
		for _, container := range left[:min(len(left), mostNamed)] {
			d.text.Add(separator, container)
			separator = ", "
		}
		if len(left) > mostNamed {
			d.text.Add(" and more")
		}
		notices = append(notices, wire.Notice{Code: wire.NoticeDrainBlocked, Node: d.Nodes[node].ID, Message: d.text.Add(".").Done()})
	}
	return notices
}
