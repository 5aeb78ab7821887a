package claim

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/gather"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// A later pass serves those that a family's borrowing more has given victims.
const mostPasses = 3

// Serve makes all the claims that a rule allows.
func (p *Planner) Serve(rule *Rule) {
	if rule.Idle {
		return
	}
	// No victim may stay one just because a borrower, or a container that moves, has claimed its room.
	if rule.Means != Kills {
		p.PutBack()
	}
	if rule.Means == FreeRoom {
		p.serveGathering(rule)
	}
	if len(p.patient) > 0 {
		p.servePass(rule)
		clear(p.patient)
	}
	for range mostPasses {
		before := p.plan.Mark()
		if p.servePass(rule); !p.plan.WidenedSince(before) {
			return
		}
	}
}

func (p *Planner) servePass(rule *Rule) {
	var waiting []*plan.Request
	p.together.forget()
	for i := range p.plan.Requests {
		if r := &p.plan.Requests[i]; p.mayAsk(r) {
			waiting = append(waiting, r)
		}
	}
	order, triedGangs := newOrder(p.plan, waiting, rule.Level), map[int32]bool{}
	for !order.done() && p.ctx.Err() == nil {
		r, most := order.next(p.HasFreeRoom)
		before, served, lost := r.Remaining(), false, 0.0
		switch {
		case !p.mayAsk(r):
		case p.plan.Missing(r.App) == 0:
			lost, served = p.serveRequest(rule, r, most)
		case !triedGangs[r.App]:
			triedGangs[r.App] = true
			served = p.serveGang(rule, r.App)
		}
		order.advance(before-r.Remaining(), lost, served && r.Remaining() > 0)
	}
}

// turnOf is the next container of a request, as a gang of one.
func (p *Planner) turnOf(r *plan.Request) *gang {
	return &gang{planner: p, app: r.App, members: []*plan.Request{r}, pendingSince: r.PendingSince, goal: p.plan.App(r.App).Claimed + 1}
}

// serveRequest is one turn of a request. It returns the work that its victims lose.
func (p *Planner) serveRequest(rule *Rule, r *plan.Request, most int64) (lost float64, served bool) {
	unit, g := gather.Unit{App: r.App, Request: r}, p.turnOf(r)
	gatheredUnder := p.gatherer.Lift(unit)
	served = g.serve(rule, func(freeOnly bool) (served bool) {
		lost, served = p.claim(rule, r, most, freeOnly)
		return served
	})
	if !served && p.couldFit(r) {
		g.gather(unit, cmp.Or(p.ruleNamed(gatheredUnder), rule))
	}
	return lost, served
}

func (p *Planner) serveGang(rule *Rule, app int32) bool {
	unit, g := gather.Unit{App: app}, p.gangOf(app)
	gatheredUnder := p.gatherer.Lift(unit)
	served := g.complete(rule)
	if !served {
		g.gather(unit, cmp.Or(p.ruleNamed(gatheredUnder), rule))
	}
	return served
}

// serve calls place where the app's topology allows, unless an alternative has free room to borrow.
func (g *gang) serve(rule *Rule, place func(freeOnly bool) bool) bool {
	if o := g.borrowed(rule); o != nil {
		g.planner.accept(o)
		return true
	}
	return g.inDomains(rule, place)
}

func (p *Planner) couldFit(r *plan.Request) bool {
	return slices.ContainsFunc(p.plan.Ways(r), p.plan.CouldFit)
}

// claim places up to most containers of r in free room, or else one with victims.
func (p *Planner) claim(rule *Rule, r *plan.Request, most int64, freeOnly bool) (lost float64, served bool) {
	answer := Answer{Request: r, Selector: rule.Name, Node: cluster.None}
	ways := make([]*plan.Request, 0, 1+cluster.MaxAlternatives)
	for _, way := range p.plan.Ways(r) {
		most := min(most, r.Remaining(), p.entitled(rule, way, false))
		if most == 0 || !p.plan.CouldFit(way) {
			continue
		}
		if claim, found := p.onFreeRoom(rule, way, most); found {
			answer.Request, answer.Node = way, claim.Node
			p.show(answer)
			p.addOnFreeRoom(claim)
			return 0, true
		}
		ways = append(ways, way)
	}
	if freeOnly {
		return 0, false
	}
	chosen, wait := p.choose(rule, r, r.PendingSince, func(a attempt, cheapest *offer) (best *offer) {
		look := p.nodes.Best
		if a.payers != "" {
			look = func(q *search.Query) *search.Set { return p.nodes.BestAmongPayers(q, cheapest.steps[0].claim.Node) }
		}
		for _, way := range ways {
			q := p.query(a, way)
			if found := p.victims(rule, &q, look); found != nil && (best == nil || found.Price.CompareCost(&best.price) < 0) {
				best = p.addFound(nil, rule, &q, found)
			}
		}
		return best
	})
	p.noteWait(gather.Unit{App: r.App, Request: r}, wait)
	if answer.Waits = wait != nil; chosen == nil {
		p.show(answer)
		return 0, false
	}
	answer.Request, answer.Node, answer.Victims = chosen.steps[0].claim.Request, chosen.steps[0].claim.Node, chosen.steps[0].victims
	p.show(answer)
	p.accept(chosen)
	return chosen.price.Cost, true
}

// noteWait keeps the nearest miss of a unit, under any selector.
func (p *Planner) noteWait(unit gather.Unit, w *wait) {
	if known := p.waitOf(unit); w != nil && (known == nil || w.LossSeconds < known.LossSeconds) {
		p.waits[unit] = w
	}
}

// waitOf is a unit's nearest miss, unless its app has since settled in another domain.
func (p *Planner) waitOf(unit gather.Unit) *wait {
	if w := p.waits[unit]; w != nil && p.plan.App(unit.App).Topologies.Bounds().Has(w.node) {
		return w
	}
	return nil
}

// onFreeRoom finds room for up to most containers of r that needs no victim.
func (p *Planner) onFreeRoom(rule *Rule, r *plan.Request, most int64) (claim plan.Claim, found bool) {
	if most = min(most, p.plan.UnderMax(r), p.plan.Lendable(r)); most == 0 {
		return claim, false
	}
	node := p.nodes.Free(r)
	if node == cluster.None {
		return claim, false
	}
	return plan.Claim{Request: r, Selector: rule.Selector, Node: node, Count: min(most, p.nodes.FreeFor(r, node))}, true
}

// addOnFreeRoom makes the turns of one request on one node into one claim.
func (p *Planner) addOnFreeRoom(claim plan.Claim) {
	if at := p.lastFree[claim.Request]; at > 0 {
		if last := &p.plan.Claims[at-1]; last.Node == claim.Node && last.Selector == claim.Selector && p.plan.Extend(last, claim.Count) {
			return
		}
	}
	p.plan.Add(claim, nil)
	p.lastFree[claim.Request] = len(p.plan.Claims)
}
