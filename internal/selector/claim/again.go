package claim

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/recall"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// oldClaim is one of last round's claims while it is being placed again.
type oldClaim struct {
	*recall.Claim
	index int32
	rule  *Rule
	// waiting is how many of its containers have not been placed yet.
	waiting int64
}

// PlaceAgain places last round's claims, each under its own selector and in
// the order in which they were made, so that an unchanged cluster keeps its victims.
func (p *Planner) PlaceAgain() {
	p.resumeMoves()
	resumed, live := len(p.plan.Claims), make([]oldClaim, 0, len(p.recalled.Claims))
	for i := range p.recalled.Claims {
		c := &p.recalled.Claims[i]
		switch rule := p.ruleNamed(c.Selector); {
		case c.Pending == 0 || c.Request == nil || rule == nil:
		case rule.Means == FreeRoom && !c.WasReady():
			// It may have counted on a victim's room, and is made anew in its turn.
		case c.WasReady() && p.plan.Now >= c.ReadySince.Add(p.plan.Policy.StuckAfter):
			p.recalled.Strike(c)
		default:
			live = append(live, oldClaim{Claim: c, index: int32(i), rule: rule})
		}
	}
	// An app that turns out to deserve none of its claims must not have crowded out the others.
	for len(live) > 0 && p.ctx.Err() == nil {
		var failed map[int32]bool
		if p.plan.Try(func() bool { p.placeAll(live); failed = p.failedApps(resumed); return len(failed) == 0 }) {
			return
		}
		live = slices.DeleteFunc(live, func(c oldClaim) bool { return failed[c.App] || c.Struck })
	}
}

// placeAll first places the claims that need no new victim, since a later claim's
// victims may be what an earlier one was counting on.
func (p *Planner) placeAll(live []oldClaim) {
	for i := range live {
		p.earmark(&live[i], live[i].Pending)
	}
	p.moveWholeApps(live)
	for i := range live {
		p.placeOld(&live[i], true)
	}
	for i := range live {
		c := &live[i]
		if c.waiting > 0 && c.Paid && p.mayAsk(c.Request) && p.entitled(c.rule, c.Request, true) > 0 {
			p.recalled.Strike(c.Claim)
		} else {
			p.placeOld(c, false)
		}
		p.earmark(c, -c.waiting)
	}
}

// moveWholeApps drops the claims of an app that needs victims where it is, and none in another domain or another way.
func (p *Planner) moveWholeApps(live []oldClaim) {
	var apps []int32
	byApp := map[int32][]*oldClaim{}
	for i := range live {
		if c := &live[i]; p.plan.App(c.App).Topologies != nil || len(p.plan.Ways(c.Request)) > 1 {
			if byApp[c.App] = append(byApp[c.App], c); len(byApp[c.App]) == 1 {
				apps = append(apps, c.App)
			}
		}
	}
	for _, app := range apps {
		claims, g := byApp[app], p.gangOf(app)
		if p.plan.Missing(app) == 0 {
			g.members = slices.DeleteFunc(g.members, func(r *plan.Request) bool {
				return !slices.ContainsFunc(claims, func(c *oldClaim) bool { return c.Request.Stated == r })
			})
		}
		if len(g.members) == 0 || (!g.choosesDomain() && !g.hasAlternatives()) || slices.ContainsFunc(claims, func(c *oldClaim) bool { return c.Paid }) ||
			!slices.ContainsFunc(claims, func(c *oldClaim) bool { return len(c.Victims) > 0 }) {
			continue
		}
		g.goal = p.plan.App(app).Claimed
		for _, c := range claims {
			g.goal += c.waiting
			p.earmark(c, -c.waiting)
		}
		if o := cmp.Or(g.onFreeRoom(claims[0].rule), g.borrowed(claims[0].rule)); o != nil {
			p.accept(o)
			continue
		}
		for _, c := range claims {
			p.earmark(c, c.Pending)
		}
	}
}

// earmark keeps claims that move from taking the room of one that has yet to be placed.
func (p *Planner) earmark(c *oldClaim, count int64) {
	if c.waiting += count; c.Node != cluster.None && count != 0 {
		p.plan.Earmark(c.Node, c.Request.Size, count)
	}
}

// placeOld places as many of c's waiting containers as it can.
func (p *Planner) placeOld(c *oldClaim, warnedOnly bool) {
	r, t := c.Request, p.plan.App(c.App).Topologies
	if c.waiting == 0 || c.Node == cluster.None || !slices.Contains(p.plan.Ways(r), r) {
		return
	}
	domain := t.Bounds()
	if t != nil && t.Required != nil {
		domain = cmp.Or(domain, t.Required.Of(c.Node))
	}
	p.confine([]*plan.Request{r}, domain, func() {
		for c.waiting > 0 && p.mayAsk(r) && r.Nodes.Has(c.Node) && p.ctx.Err() == nil {
			most := min(c.waiting, r.Remaining())
			if !c.Moved {
				most = min(most, p.entitled(c.rule, r, true))
			}
			if most == 0 {
				return
			}
			placed := p.placeOldOnce(c, most, warnedOnly)
			if placed == nil {
				return
			}
			if placed.Node == c.Node {
				placed.Recalled = c.index + 1
			}
			p.earmark(c, -placed.Count)
		}
	})
}

// placeOldOnce places up to most containers with no victim, or else one with victims.
func (p *Planner) placeOldOnce(c *oldClaim, most int64, warnedOnly bool) *plan.Claim {
	r := c.Request
	answer := Answer{Request: r, Selector: c.Selector, Again: true, Node: c.Node}
	count := min(most, p.plan.UnderMax(r), p.plan.Room(c.Node).Holds(r.Size))
	if !c.Moved {
		count = min(count, p.plan.Lendable(r))
	}
	if c.rule.Means == FreeRoom {
		vacant := slices.Clone(p.plan.Vacant(c.Node))
		vacant.Sub(p.plan.Claimed(c.Node))
		count = min(count, vacant.Holds(r.Size))
	}
	if count > 0 {
		p.show(answer)
		return p.plan.Add(plan.Claim{Request: r, Selector: c.rule.Selector, Node: c.Node, Count: count, Moved: c.Moved}, nil)
	}
	var found *search.Set
	var q search.Query
	var chosen *offer
	switch {
	case c.Moved || c.rule.Means == FreeRoom:
		return nil
	case warnedOnly:
		q, found = p.findAgain(c)
	default:
		chosen, _ = p.choose(c.rule, r, r.PendingSince, func(a attempt, _ *offer) *offer {
			q := p.query(a, r)
			if found := p.victimsOn(c, &q); found != nil {
				return p.addFound(nil, c.rule, &q, found)
			}
			return nil
		})
	}
	// A claim that has lost what was paid for is to be struck, not moved.
	if found != nil || chosen != nil || !c.Paid {
		for _, way := range p.plan.Ways(r) {
			if way != r && p.plan.Apps[r.App].MinContainers > 0 {
				continue
			}
			if claim, ok := p.onFreeRoom(c.rule, way, min(most, p.entitled(c.rule, way, true))); ok {
				answer.Request, answer.Node = way, claim.Node
				p.show(answer)
				return p.plan.Add(claim, nil)
			}
		}
	}
	switch {
	case found != nil:
		answer.Victims = found.Victims
		p.show(answer)
		return p.plan.Add(claimFor(c.rule, &q, found), found.Victims)
	case chosen != nil:
		answer.Victims = chosen.steps[0].victims
		p.show(answer)
		return p.accept(chosen)
	}
	return nil
}

// findAgain looks for victims that are warned already, and ends no later than those that the claim waited for. Neither is priced again.
func (p *Planner) findAgain(c *oldClaim) (search.Query, *search.Set) {
	a := attempt{rule: c.rule, order: p.costs.FirstOrder(), awaitUntil: c.Awaits}
	for {
		q := p.query(a, c.Request)
		q.WarnedOnly = true
		found := p.victimsOn(c, &q)
		if found != nil || a.reach == lastResort || p.widest(c.rule, c.Request) == ordinary {
			return q, found
		}
		a.reach = lastResort
	}
}

func (p *Planner) victimsOn(c *oldClaim, q *search.Query) *search.Set {
	return p.victims(c.rule, q, func(q *search.Query) *search.Set { return p.nodes.BestOn(q, c.Node, c.Victims, c.OnNode) })
}

// failedApps lists those with claims that are now in backoff, or are gangs that cannot be made whole.
func (p *Planner) failedApps(firstClaim int) map[int32]bool {
	failed := map[int32]bool{}
	for i, end := firstClaim, len(p.plan.Claims); i < end; i++ {
		app, selector := p.plan.Claims[i].Request.App, p.plan.Claims[i].Selector.Name
		if !failed[app] && (p.recalled.PausedUntil(app) != cluster.Unset || (p.plan.Missing(app) > 0 && !p.gangOf(app).complete(p.ruleNamed(selector)))) {
			failed[app] = true
		}
	}
	return failed
}
