package selector

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
)

// A later pass serves those that a queue's becoming a borrower again has given victims.
const mostPasses = 3

// serve makes all the claims that a rule allows.
func (p *planner) serve(rule claimRule) {
	for pass := 0; pass < mostPasses && (pass == 0 || p.reopened); pass++ {
		p.reopened = false
		p.forgetMarkets()
		p.servePass(rule)
	}
}

func (p *planner) servePass(rule claimRule) {
	waiting := p.formLines(rule)
	turns := turnsAmong(len(waiting))
	triedGangs := map[int32]bool{}
	for len(waiting) > 0 && p.ctx.Err() == nil {
		l := waiting[0]
		lane := p.nextLane(l)
		a, served := lane.asks[0], false
		before := a.placed
		switch {
		case !p.mayAsk(a):
		case p.missing(a.App) == 0:
			served = p.claim(rule, a, max(l.placed/turns, 1))
			lane.rate = p.lastLost / cmp.Or(a.bulk, 1)
		case !triedGangs[a.App]:
			triedGangs[a.App] = true
			served = p.completeGang(rule, a.App)
		}
		l.placed = resource.SaturatingAdd(l.placed, a.placed-before)
		if !served || a.remaining() == 0 {
			lane.asks = lane.asks[1:]
		}
		if p.advance(l, rule) {
			heap.Fix(&waiting, 0)
		} else {
			heap.Pop(&waiting)
		}
	}
}

// claim places up to most containers of a in free room, or else one with victims.
func (p *planner) claim(rule claimRule, a *ask, most int64) bool {
	most = min(most, a.remaining(), rule.allowance(a))
	if most == 0 || !p.pools.couldHold(a.pool, a.size) {
		return false
	}
	borrowing := p.borrowing(a)
	if !p.claimFree(rule, a, min(most, p.underMax(a))) && !p.claimTaken(rule, a) {
		return false
	}
	if p.borrowing(a) > borrowing {
		// The markets know nothing of the victims that this opens up. Small ones are cheap to make again.
		p.reopened = true
		if len(p.Partitions[a.Partition].Nodes) <= exactNodes {
			p.forgetMarkets()
		}
	}
	return true
}

func (p *planner) claimFree(rule claimRule, a *ask, most int64) bool {
	if most == 0 {
		return false
	}
	node := p.freeNode(a)
	if node == cluster.None {
		return false
	}
	count := min(most, p.unclaimedHolds(a, node))
	p.lastLost = 0
	if a.last > 0 && p.trial == nil {
		// The turns of one ask on one node make one placement, unless a victim came between.
		if last := &p.placements[a.last-1]; last.node == node && last.rule == rule && int(last.victims.Start) == len(p.victims) {
			last.count += count
			p.hold(a, node, count)
			return true
		}
	}
	p.place(rule, a, node, count)
	if p.trial == nil {
		a.last = len(p.placements)
	}
	return true
}

func (p *planner) claimTaken(rule claimRule, a *ask) bool {
	if !a.preempts() {
		return false
	}
	q := p.newQuery(rule, a, liftNothing)
	found := p.find(&q)
	if found == nil {
		return false
	}
	p.lastLost = found.price.lost
	p.placeWith(&q, found)
	return true
}

// completeGang brings a gang to minContainers, or changes nothing.
func (p *planner) completeGang(rule claimRule, app int32) bool {
	var members []*ask
	var allowed int64
	for i := range p.asksOf(app) {
		if a := &p.asksOf(app)[i]; p.mayAsk(a) && p.pools.couldHold(a.pool, a.size) {
			members = append(members, a)
			allowed = resource.SaturatingAdd(allowed, min(a.remaining(), rule.allowance(a)))
		}
	}
	missing := p.missing(app)
	if allowed < missing {
		return false
	}
	placeAll := func() bool {
		for _, a := range members {
			for p.missing(app) > 0 && p.ctx.Err() == nil && p.claim(rule, a, p.missing(app)) {
				continue
			}
		}
		return p.missing(app) == 0
	}
	// The members that are hardest to place choose first.
	slices.SortFunc(members, func(a, b *ask) int {
		return cmp.Or(round.TrueFirst(a.Master, b.Master), cmp.Compare(len(a.pool.nodes), len(b.pool.nodes)), p.claimOrder(a, b))
	})
	signature := p.signature(rule, members, missing)
	if p.failedGangs[signature] {
		return false
	}
	if p.attempt(placeAll) {
		return true
	}
	// Where the gang has members to spare, its smaller ones may be enough.
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b *ask) int { return round.TrueFirst(a.Master, b.Master) })
	if len(members) > 1 && p.attempt(placeAll) {
		return true
	}
	p.failedGangs[signature] = true
	return false
}

// signature is equal for gangs that ask the same of the same victims, so that a queue full of them costs one trial.
func (p *planner) signature(rule claimRule, members []*ask, missing int64) string {
	text := fmt.Append(nil, rule.terms().name, missing, members[0].leaf)
	for _, a := range members {
		text = fmt.Append(text, ";", a.size, a.remaining(), a.pool.id, a.preempts(), p.limited(a), rule.licence(a).key)
	}
	return string(text)
}
