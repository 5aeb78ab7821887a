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

// gang is containers of one app that are placed together. Mostly they are those that it is short of its minimum.
type gang struct {
	planner *Planner
	app     int32
	// members are its requests, masters first and then those that are hardest to place.
	members []*plan.Request
	// pendingSince is that of the member that has waited longest.
	pendingSince cluster.Instant
	// goal, if it is more than the minimum needs, is how many claims the app is to have. Fewer will do.
	goal int64
}

// Past its minimum, no more than this many of a gang's containers are priced with victims.
const mostPriced = 64

func (p *Planner) gangOf(app int32) *gang {
	g := &gang{planner: p, app: app, pendingSince: math.MaxInt64}
	for i := range p.plan.RequestsOf(app) {
		if r := &p.plan.RequestsOf(app)[i]; p.mayAsk(r) && p.couldFit(r) {
			g.members, g.pendingSince = append(g.members, r), min(g.pendingSince, r.PendingSince)
		}
	}
	slices.SortFunc(g.members, func(a, b *plan.Request) int {
		return cmp.Or(round.TrueFirst(a.Master, b.Master), cmp.Compare(len(a.Nodes.Open), len(b.Nodes.Open)), inLeafOrder(p.plan, a, b))
	})
	return g
}

// short is how many more claims it is to have.
func (g *gang) short() int64 {
	return max(g.planner.plan.Missing(g.app), g.goal-g.planner.plan.App(g.app).Claimed)
}

// entitled reports whether a rule could let the gang have enough claims to be of use.
func (g *gang) entitled(rule *Rule) bool {
	return slices.ContainsFunc(g.lineups(), func(members []*plan.Request) bool { return g.entitledAs(rule, members) })
}

func (g *gang) entitledAs(rule *Rule, members []*plan.Request) bool {
	var count int64
	for _, r := range members {
		if most := min(r.Remaining(), g.planner.entitled(rule, r, false)); most > 0 && g.planner.plan.CouldFit(r) {
			count = resource.SaturatingAdd(count, most)
		}
	}
	return count >= max(g.planner.plan.Missing(g.app), 1)
}

// complete brings the gang to minContainers, or changes nothing.
func (g *gang) complete(rule *Rule) bool {
	p := g.planner
	return g.entitled(rule) && g.serve(rule, func(freeOnly bool) bool {
		chosen, wait := g.choose(rule, freeOnly)
		if p.noteWait(gather.Unit{App: g.app}, wait); chosen != nil {
			p.accept(chosen)
		} else if wait != nil {
			p.show(Answer{Request: g.members[0], Selector: rule.Name, Member: true, Waits: true, Node: cluster.None})
		}
		return chosen != nil
	})
}

func (g *gang) choose(rule *Rule, freeOnly bool) (*offer, *wait) {
	return g.planner.choose(rule, g.main(), g.pendingSince, func(a attempt, _ *offer) *offer {
		a.freeOnly = freeOnly
		return g.best(a)
	})
}

// best is the best offer for any of its lineups, or nil.
func (g *gang) best(a attempt) (best *offer) {
	for lineup, members := range g.lineups() {
		if g.settled(best) || !g.entitledAs(a.rule, members) {
			continue
		}
		if o := g.bestAs(a, members); o != nil && (best == nil || o.compare(best) < 0) {
			best, o.lineup = o, lineup
		}
	}
	return best
}

// settled reports whether an offer cannot be bettered.
func (g *gang) settled(o *offer) bool { return o != nil && len(o.Leaves) == 0 && o.placed >= g.short() }

// bestAs places the members in a few orders, and returns the cheapest as a whole.
func (g *gang) bestAs(a attempt, lineup []*plan.Request) (best *offer) {
	hadVictims := false
	try := func(a attempt, members []*plan.Request, mastersLast, shareCosts bool) {
		if g.settled(best) {
			return
		}
		g.planner.plan.Try(func() bool {
			o, _ := g.placeAll(a, members, mastersLast, shareCosts)
			hadVictims = hadVictims || len(o.Leaves) > 0
			if g.planner.plan.Missing(g.app) == 0 && o.placed > 0 && (best == nil || cmp.Or(o.compare(best), o.price.Compare(&best.price)) < 0) {
				best = o
			}
			return false
		})
	}
	inEachOrder := func(a attempt, shareCosts bool) {
		try(a, lineup, false, shareCosts)
		if len(lineup) > 1 && lineup[0].Master {
			// A master that goes first can take the room that a worker needs.
			try(a, lineup, true, shareCosts)
		}
		if len(lineup) > 1 && best == nil {
			// Where the gang has members to spare, its smaller ones may be enough.
			reversed := slices.Clone(lineup)
			slices.Reverse(reversed)
			slices.SortStableFunc(reversed, func(a, b *plan.Request) int { return round.TrueFirst(a.Master, b.Master) })
			try(a, reversed, false, shareCosts)
		}
	}
	inEachPricing := func(a attempt) {
		if inEachOrder(a, false); hadVictims && !a.roughly && g.planner.plan.Missing(g.app) > 1 {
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

// placeAll claims for one member after another, until the gang is short of none. It also returns the first that found no room.
// With shareCosts, a victim that makes room for several members is priced at its share for one.
func (g *gang) placeAll(a attempt, members []*plan.Request, mastersLast, shareCosts bool) (o *offer, stopped *plan.Request) {
	p, o := g.planner, &offer{}
	placeUntil := func(members []*plan.Request, left int64) {
		for _, r := range members {
			for r.Remaining() > 0 && g.short() > left && p.ctx.Err() == nil {
				if !g.placeOne(o, a, r, g.short()-left, shareCosts) {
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
	for i := range p.plan.RequestsOf(g.app) {
		for _, way := range p.plan.Ways(&p.plan.RequestsOf(g.app)[i]) {
			o.size += float64(way.Part * float64(way.Claimed))
		}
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
	answer := Answer{Request: r, Selector: a.rule.Name, Member: true, Node: cluster.None}
	missing := p.plan.Missing(g.app)
	a.freeOnly = a.freeOnly || (missing == 0 && len(o.steps) >= mostPriced)
	if most = min(most, r.Remaining(), g.planner.entitled(a.rule, r, false)); most > 0 {
		if claim, found := p.onFreeRoom(a.rule, r, most); found {
			answer.Node, o.steps = claim.Node, append(o.steps, step{claim: claim})
		} else if !a.freeOnly {
			q := p.query(a, r)
			if shareCosts {
				q.Members = missing
			}
			if found := p.victims(a.rule, &q, p.nodes.Best); found != nil {
				p.addFound(o, a.rule, &q, found)
				answer.Node, answer.Victims = found.Node, found.Victims
			}
		}
	}
	if answer.Node != cluster.None || (a.payers == "" && !a.freeOnly) {
		p.show(answer)
	}
	if answer.Node == cluster.None {
		return false
	}
	last := o.steps[len(o.steps)-1]
	p.plan.Add(last.claim, last.victims)
	o.placed += last.claim.Count
	return true
}
