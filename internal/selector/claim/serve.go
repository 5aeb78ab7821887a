package claim

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/gather"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// A later pass serves those that a family's borrowing more has given victims.
const mostPasses = 3

// Serve makes all the claims that a rule allows.
func (p *Planner) Serve(rule Rule) {
	for range mostPasses {
		before := p.plan.Mark()
		if p.servePass(rule); !p.plan.WidenedSince(before) {
			return
		}
	}
}

func (p *Planner) servePass(rule Rule) {
	var waiting []*plan.Request
	for i := range p.plan.Requests {
		if r := &p.plan.Requests[i]; p.mayAsk(r) {
			waiting = append(waiting, r)
		}
	}
	order, triedGangs := newOrder(p.plan, waiting, rule.Level), map[int32]bool{}
	hasFreeRoom := func(r *plan.Request) bool { return p.nodes.Free(r) != cluster.None }
	for !order.done() && p.ctx.Err() == nil {
		r, most := order.next(hasFreeRoom)
		before, served, lost := r.Claimed, false, 0.0
		switch {
		case !p.mayAsk(r):
		case p.plan.Missing(r.App) == 0:
			lost, served = p.serveRequest(rule, r, most)
		case !triedGangs[r.App]:
			triedGangs[r.App] = true
			served = p.serveGang(rule, r.App)
		}
		order.advance(r.Claimed-before, lost, served && r.Remaining() > 0)
	}
}

// serveRequest is one turn of a request. It returns the work that its victims lose.
func (p *Planner) serveRequest(rule Rule, r *plan.Request, most int64) (lost float64, served bool) {
	unit := gather.Unit{App: r.App, Request: r}
	gatheredUnder := p.gatherer.Lift(unit)
	if lost, served = p.claim(rule, r, most); !served && p.plan.CouldFit(r) {
		p.gather(unit, cmp.Or(p.ruleNamed(gatheredUnder), rule), []*plan.Request{r}, 0, r.PendingSince)
	}
	return lost, served
}

func (p *Planner) serveGang(rule Rule, app int32) bool {
	unit, g := gather.Unit{App: app}, p.gangOf(app)
	gatheredUnder := p.gatherer.Lift(unit)
	if g.complete(rule) {
		return true
	}
	if rule = cmp.Or(p.ruleNamed(gatheredUnder), rule); g.entitled(rule) {
		p.gather(unit, rule, g.mastersLast(), p.plan.Missing(app), g.pendingSince)
	}
	return false
}

func (p *Planner) gather(unit gather.Unit, rule Rule, requests []*plan.Request, missing int64, pendingSince cluster.Instant) {
	if p.gatherer.Due(unit, pendingSince) {
		p.gatherer.Hold(unit, rule.Selector().Name, requests, missing, func(r *plan.Request) int64 { return rule.Entitled(r, false) })
	}
}

// claim places up to most containers of r in free room, or else one with victims.
func (p *Planner) claim(rule Rule, r *plan.Request, most int64) (lost float64, served bool) {
	answer := Answer{Request: r, Selector: rule.Selector().Name, Node: cluster.None}
	if most = min(most, r.Remaining(), rule.Entitled(r, false)); most == 0 || !p.plan.CouldFit(r) {
		p.show(answer)
		return 0, false
	}
	if claim, found := p.onFreeRoom(rule, r, most); found {
		answer.Node = claim.Node
		p.show(answer)
		p.addOnFreeRoom(claim)
		return 0, true
	}
	chosen, wait := p.choose(rule, r.Leaf, r.PendingSince, func(a attempt, cheapest *offer) *offer {
		if !r.Preempts() {
			return nil
		}
		q := p.query(a, r)
		var found *search.Set
		if a.payers != "" {
			found = p.nodes.BestAmongPayers(&q, cheapest.steps[0].claim.Node)
		} else {
			found = p.nodes.Best(&q)
		}
		if found == nil {
			return nil
		}
		return p.addFound(nil, rule, &q, found)
	})
	p.noteWait(gather.Unit{App: r.App, Request: r}, wait)
	if answer.Waits = wait != nil; chosen == nil {
		p.show(answer)
		return 0, false
	}
	answer.Node, answer.Victims = chosen.steps[0].claim.Node, chosen.steps[0].victims
	p.show(answer)
	p.accept(chosen)
	return chosen.price.Cost, true
}

// noteWait keeps the nearest miss of a unit, under any selector.
func (p *Planner) noteWait(unit gather.Unit, w *wait) {
	if known := p.waits[unit]; w != nil && (known == nil || w.LossSeconds < known.LossSeconds) {
		p.waits[unit] = w
	}
}

// onFreeRoom finds room for up to most containers of r that needs no victim.
func (p *Planner) onFreeRoom(rule Rule, r *plan.Request, most int64) (claim plan.Claim, found bool) {
	if most = min(most, p.plan.UnderMax(r)); most == 0 {
		return claim, false
	}
	node := p.nodes.Free(r)
	if node == cluster.None {
		return claim, false
	}
	return plan.Claim{Request: r, Selector: rule.Selector(), Node: node, Count: min(most, p.nodes.FreeFor(r, node))}, true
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
