package selector

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// compact clears a node for a request that has waited long, by moving containers to free room elsewhere.
type compact struct{ base }

func compactRule(b base) claim.Rule {
	c := &compact{b}
	return claim.Rule{
		Means: claim.Moves, Entitled: c.entitled, SayOwner: c.sayOwner, SayClaimant: c.sayClaimant,
		Permission: func(r *plan.Request) search.Permission { return movable{c, r.Partition} },
	}
}

func (c *compact) entitled(r *plan.Request, again bool) int64 {
	p := c.plan
	if r.PendingSince == cluster.Unset || p.Now < r.PendingSince.Add(p.Policy.GatherAfter) {
		return 0
	}
	most := min(c.planner.Entitled(r, again), p.UnderMax(r))
	switch {
	case again || most == 0:
		return most
	case p.Missing(r.App) == 0 && c.planner.HasFreeRoom(r):
		return 0
	}
	return min(most, p.FreeRoom(r.Partition).Holds(r.Size))
}

func (c *compact) sayOwner(text *round.Text, r *plan.Request, app int32, because int) {
	text.Add("app ", c.plan.Apps[app].ID, " is movable, and the ", c.plan.Quantity(because, c.plan.Usage[r.Partition].Free[because]),
		" of free room is scattered over the nodes")
}

func (c *compact) sayClaimant(text *round.Text, r *plan.Request, _ int32, prefer resource.Set) int {
	text.Add("queue ", r.Claimant.Queue, " has waited ").Seconds(c.plan.Now.SecondsSince(r.PendingSince)).Add(" and ")
	return cmp.Or(prefer, r.Held).First()
}

// movable is the permission to take a container that has somewhere to go.
type movable struct {
	*compact
	partition int32
}

func (m movable) Reaches(app int32) bool { return m.plan.Movable(app) }

func (m movable) Over(victim search.Loss, held, lacks resource.Set, _ *search.Losses) resource.Set {
	if !m.Reaches(victim.App) || victim.ForMaster || m.plan.SaysItWouldLose(victim.Container) {
		return 0
	}
	if mover := m.plan.Mover(victim.App, m.partition, victim.Amount); !m.planner.HasFreeRoom(&mover) {
		return 0
	}
	return held & lacks
}
