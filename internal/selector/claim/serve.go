package claim

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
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
			lost, served = p.claim(rule, r, most)
		case !triedGangs[r.App]:
			triedGangs[r.App] = true
			served = p.completeGang(rule, r.App)
		}
		order.advance(r.Claimed-before, lost, served && r.Remaining() > 0)
	}
}

// claim places up to most containers of r in free room, or else one with victims, and returns the work that they lose.
func (p *Planner) claim(rule Rule, r *plan.Request, most int64) (lost float64, served bool) {
	if most = min(most, r.Remaining(), rule.Entitled(r, false)); most > 0 && p.plan.CouldFit(r) {
		if p.claimFree(rule, r, min(most, p.plan.UnderMax(r))) {
			return 0, true
		}
		if r.Preempts() {
			q := p.query(rule, r)
			if found := p.nodes.Best(&q); found != nil {
				p.show(rule, r, false, found.Node, found.Victims)
				p.claimWith(rule, &q, found)
				return found.Price.Cost, true
			}
		}
	}
	p.show(rule, r, false, cluster.None, nil)
	return 0, false
}

func (p *Planner) claimFree(rule Rule, r *plan.Request, most int64) bool {
	if most == 0 {
		return false
	}
	node := p.nodes.Free(r)
	if node == cluster.None {
		return false
	}
	p.show(rule, r, false, node, nil)
	count := min(most, p.nodes.FreeFor(r, node))
	// The turns of one request on one node make one claim.
	if at := p.lastFree[r]; at > 0 {
		if last := &p.plan.Claims[at-1]; last.Node == node && last.Selector == rule.Selector() && p.plan.Extend(last, count) {
			return true
		}
	}
	if p.plan.Add(plan.Claim{Request: r, Selector: rule.Selector(), Node: node, Count: count}, nil); !p.plan.Trying() {
		p.lastFree[r] = len(p.plan.Claims)
	}
	return true
}

// claimWith makes one claim and takes the victims that were found for it.
func (p *Planner) claimWith(rule Rule, q *search.Query, found *search.Set) *plan.Claim {
	return p.plan.Add(plan.Claim{Request: q.Request, Selector: rule.Selector(), Node: found.Node, Count: 1, Lacks: found.Lacks, Maxima: q.Maxima}, found.Victims)
}
