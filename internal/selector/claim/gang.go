package claim

import (
	"cmp"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/gather"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// gang is an app that is short of its minimum, while it is being served.
type gang struct {
	planner *Planner
	app     int32
	// members are its requests, masters first and then those that are hardest to place.
	members []*plan.Request
	// pendingSince is that of the member that has waited longest.
	pendingSince cluster.Instant
}

func (p *Planner) gangOf(app int32) *gang {
	g := &gang{planner: p, app: app, pendingSince: math.MaxInt64}
	for i := range p.plan.RequestsOf(app) {
		if r := &p.plan.RequestsOf(app)[i]; p.mayAsk(r) && p.plan.CouldFit(r) {
			g.members, g.pendingSince = append(g.members, r), min(g.pendingSince, r.PendingSince)
		}
	}
	slices.SortFunc(g.members, func(a, b *plan.Request) int {
		return cmp.Or(round.TrueFirst(a.Master, b.Master), cmp.Compare(len(a.Nodes.Open), len(b.Nodes.Open)), inLeafOrder(p.plan, a, b))
	})
	return g
}

// mastersLast lists the members in the order in which they gather.
func (g *gang) mastersLast() []*plan.Request {
	var asked int64
	for _, r := range g.members {
		asked = resource.SaturatingAdd(asked, r.Remaining())
	}
	members := slices.Clone(g.members)
	// With members to spare, a master that came last would be left out.
	if asked == g.planner.plan.Missing(g.app) {
		slices.SortStableFunc(members, func(a, b *plan.Request) int { return round.TrueFirst(!a.Master, !b.Master) })
	}
	return members
}

// entitled reports whether a rule could let the gang have enough claims.
func (g *gang) entitled(rule Rule) bool {
	var count int64
	for _, r := range g.members {
		count = resource.SaturatingAdd(count, min(r.Remaining(), rule.Entitled(r, false)))
	}
	return count >= g.planner.plan.Missing(g.app)
}

// complete brings the gang to minContainers, or changes nothing.
func (g *gang) complete(rule Rule) bool {
	p := g.planner
	if !g.entitled(rule) {
		return false
	}
	chosen, wait := p.choose(rule, p.plan.Apps[g.app].Queue, g.pendingSince, func(a attempt, _ *offer) *offer { return g.best(a) })
	if p.noteWait(gather.Unit{App: g.app}, wait); chosen != nil {
		p.accept(chosen)
	} else if wait != nil {
		p.show(Answer{Request: g.members[0], Selector: rule.Selector().Name, Member: true, Waits: true, Node: cluster.None})
	}
	return chosen != nil
}

// best places the members in a few ways, and returns the cheapest as a whole.
func (g *gang) best(a attempt) (best *offer) {
	hadVictims := false
	try := func(a attempt, members []*plan.Request, mastersLast, shareCosts bool) {
		if best != nil && len(best.Leaves) == 0 {
			return
		}
		g.planner.plan.Try(func() bool {
			o, _ := g.placeAll(a, members, mastersLast, shareCosts)
			hadVictims = hadVictims || len(o.Leaves) > 0
			if g.planner.plan.Missing(g.app) == 0 && (best == nil || o.price.Less(&best.price)) {
				best = o
			}
			return false
		})
	}
	inEachOrder := func(a attempt, shareCosts bool) {
		try(a, g.members, false, shareCosts)
		if len(g.members) > 1 && g.members[0].Master {
			// A master that goes first can take the room that a worker needs.
			try(a, g.members, true, shareCosts)
		}
		if len(g.members) > 1 && best == nil {
			// Where the gang has members to spare, its smaller ones may be enough.
			reversed := slices.Clone(g.members)
			slices.Reverse(reversed)
			slices.SortStableFunc(reversed, func(a, b *plan.Request) int { return round.TrueFirst(a.Master, b.Master) })
			try(a, reversed, false, shareCosts)
		}
	}
	inEachPricing := func(a attempt) {
		if inEachOrder(a, false); hadVictims && g.planner.plan.Missing(g.app) > 1 {
			inEachOrder(a, true)
		}
	}
	if inEachPricing(a); best != nil && best.waitSeconds > 0 {
		// One member's wait holds up all of them.
		a.awaitUntil = 0
		inEachPricing(a)
	}
	return best
}

// placeAll claims for one member after another, until the gang has its minimum. It also returns the first that found no room.
// With shareCosts, a victim that makes room for several members is priced at its share for one.
func (g *gang) placeAll(a attempt, members []*plan.Request, mastersLast, shareCosts bool) (o *offer, stopped *plan.Request) {
	p, o := g.planner, &offer{}
	placeUntil := func(members []*plan.Request, left int64) {
		for _, r := range members {
			for r.Remaining() > 0 && p.plan.Missing(g.app) > left && p.ctx.Err() == nil {
				if !g.placeOne(o, a, r, p.plan.Missing(g.app)-left, shareCosts) {
					stopped = cmp.Or(stopped, r)
					break
				}
			}
		}
	}
	if workers := slices.IndexFunc(members, func(r *plan.Request) bool { return !r.Master }); mastersLast && workers > 0 {
		var masters int64
		for _, r := range members[:workers] {
			masters += r.Remaining()
		}
		placeUntil(members[workers:], masters)
	}
	placeUntil(members, 0)

	o.size = 0
	for _, r := range p.plan.RequestsOf(g.app) {
		o.size += float64(r.Part * float64(r.Claimed))
	}
	o.price.Waiting = float64(o.waitSeconds * o.size)
	if a.order != cost.Soonest {
		o.price.Cost = o.ByPriority.Cost
	}
	return o, stopped
}

// placeOne makes claims for up to most containers of r in free room, or else for one with victims, and adds them to o.
func (g *gang) placeOne(o *offer, a attempt, r *plan.Request, most int64, shareCosts bool) bool {
	p := g.planner
	answer := Answer{Request: r, Selector: a.rule.Selector().Name, Member: true, Node: cluster.None}
	missing := p.plan.Missing(g.app)
	if most = min(most, r.Remaining(), a.rule.Entitled(r, false)); most > 0 {
		if claim, found := p.onFreeRoom(a.rule, r, most); found {
			answer.Node, o.steps = claim.Node, append(o.steps, step{claim: claim})
		} else if r.Preempts() {
			q := p.query(a, r)
			if shareCosts {
				q.Members = missing
			}
			if found := p.nodes.Best(&q); found != nil {
				p.addFound(o, a.rule, &q, found)
				answer.Node, answer.Victims = found.Node, found.Victims
			}
		}
	}
	if answer.Node != cluster.None || a.payers == "" {
		p.show(answer)
	}
	if answer.Node == cluster.None {
		return false
	}
	last := o.steps[len(o.steps)-1]
	p.plan.Add(last.claim, last.victims)
	return true
}
