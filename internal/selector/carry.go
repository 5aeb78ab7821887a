package selector

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// carry places last round's claims again, each under its own selector and in
// the order in which they were made, so that an unchanged cluster keeps its victims.
func (p *planner) carry() {
	p.recallClaims()
	p.recallStrikes()
	var live []*carried
	for i := range p.carried {
		c := &p.carried[i]
		if c.count == 0 || c.ask == nil || c.rule == nil {
			continue
		}
		if c.wasReady() && p.Now >= c.ReadySince.Add(p.Policy.StuckAfter) {
			p.strike(c)
		} else {
			live = append(live, c)
		}
	}
	p.placements = slices.Grow(p.placements, len(live))
	p.carrying = true
	// An app that turns out to deserve none of its claims must not have crowded out the others.
	for len(live) > 0 && p.ctx.Err() == nil {
		var failed map[int32]bool
		if p.attempt(func() bool { p.replay(live); failed = p.failedApps(); return len(failed) == 0 }) {
			break
		}
		live = slices.DeleteFunc(live, func(c *carried) bool { return failed[c.app] || c.struck })
		p.forgetMarkets()
	}
	p.carrying = false
}

// replay first places the claims that need no new victim, since a later claim's
// victims may be what an earlier one was counting on.
func (p *planner) replay(live []*carried) {
	for _, c := range live {
		c.waiting = 0
		p.earmark(c, c.count)
	}
	for _, c := range live {
		p.placeAgain(c, true)
	}
	for _, c := range live {
		if c.waiting > 0 && c.paid && p.entitled(c) {
			p.strike(c)
		} else if c.waiting > 0 {
			p.placeAgain(c, false)
		}
		p.earmark(c, -c.waiting)
	}
}

// earmark keeps claims that move from taking the room of one that has yet to be placed.
func (p *planner) earmark(c *carried, count int64) {
	c.waiting += count
	if c.node != cluster.None && count != 0 {
		p.earmarked.Row(c.node).AddTimes(c.ask.size, count)
		p.touch(c.node)
	}
}

func (p *planner) entitled(c *carried) bool { return p.mayAsk(c.ask) && c.rule.allowance(c.ask) > 0 }

// placeAgain places as many of c's waiting containers as it can.
func (p *planner) placeAgain(c *carried, openOnly bool) {
	a := c.ask
	for c.waiting > 0 && p.mayAsk(a) && c.node != cluster.None && a.pool.has(c.node) && p.ctx.Err() == nil {
		most := min(c.waiting, c.rule.allowance(a))
		if most == 0 {
			return
		}
		placed := p.placeOnce(c, min(most, p.underMax(a)), openOnly)
		if placed == nil {
			return
		}
		if placed.node == c.node {
			placed.from = c
		}
		p.earmark(c, -placed.count)
	}
}

// placeOnce places up to free containers with no victim, or else one with victims.
func (p *planner) placeOnce(c *carried, free int64, openOnly bool) *placement {
	a := c.ask
	if count := min(free, p.room.Row(c.node).Holds(a.size)); count > 0 {
		return p.place(c.rule, a, c.node, count)
	}
	var q query
	var found *solution
	if a.preempts() {
		q = p.newQuery(c.rule, a, liftNothing)
		q.openOnly = openOnly
		found = p.findAgain(&q, c)
	}
	// A claim that has lost what was paid for is to be struck, not moved.
	if free > 0 && (found != nil || !c.paid) {
		if node := p.freeNode(a); node != cluster.None {
			return p.place(c.rule, a, node, min(free, p.unclaimedHolds(a, node)))
		}
	}
	if found == nil {
		return nil
	}
	return p.placeWith(&q, found)
}

// findAgain searches c's node. Its own victims are the best set if they still
// work, which spares a look at the node's other containers. A cheaper set would
// have to be all opportunistic.
func (p *planner) findAgain(q *query, c *carried) *solution {
	s := &p.search
	best := s.result.reset()
	for i := 0; i < len(c.victims) && len(q.needs) > 0; i++ {
		var donor candidate
		if own := &c.victims[i]; p.PartitionOf(own.container) == q.partition && s.admitDonor(q, own, &donor) {
			q.donors = append(q.donors, donor)
		}
	}
	s.improve(q, c.node, c.victims[:c.onNode], best)
	if !best.exists() || best.price.fresh() {
		if len(q.needs) == 0 || p.findDonors(q) {
			s.improve(q, c.node, p.census.on(c.node), best)
		}
	}
	if !best.exists() {
		return nil
	}
	if best.price.flags&guaranteedVictim != 0 && p.hasOpportunistic[q.partition] && len(q.needs) == 0 {
		lent := *q
		lent.licence, lent.openOnly = p.opportunisticOnly(q.ask), false
		s.improve(&lent, c.node, p.census.on(c.node), best)
	}
	return best
}

// failedApps lists those with claims that are now in backoff, or are gangs that cannot be made whole.
func (p *planner) failedApps() map[int32]bool {
	failed := map[int32]bool{}
	for i := range len(p.placements) {
		app, rule := p.placements[i].ask.App, p.placements[i].rule
		if !failed[app] && (p.apps[app].strikes.pausedAt(p.Now) || (p.missing(app) > 0 && !p.completeGang(rule, app))) {
			failed[app] = true
		}
	}
	return failed
}
