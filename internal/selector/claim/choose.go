package claim

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// attempt is one way to look for room.
type attempt struct {
	rule       *Rule
	order      cost.Order
	payers     search.Leaves
	awaitUntil cluster.Instant
	reach      reach
	// With roughly, a gang is not priced a second time for victims that serve several members.
	freeOnly, roughly bool
	// unpaused asks what it could take if its discretionary claims were not paused.
	unpaused bool
}

// reach says which of a rule's permissions an attempt has.
type reach uint8

const (
	ordinary reach = iota
	lastResort
	outright
)

// offer is claims that have been worked out and not yet made.
type offer struct {
	steps []step
	// price is in the attempt's order.
	price cost.Price
	cost.Damage
	// size is that of the claims, as a part of their partition.
	size float64
	// waitSeconds is what waiting for the known ends costs, for each unit of size.
	waitSeconds float64
	// placed counts its containers, and lineup says which of a gang's they are.
	placed int64
	lineup int
	// domain is where it was asked to stay, and free the room that is free there.
	domain plan.Domain
	free   float64
}

// compare puts first the offer that places more, then one with no victims, and then the cheaper.
func (o *offer) compare(other *offer) int {
	return cmp.Or(cmp.Compare(other.placed, o.placed), min(len(o.Leaves), 1)-min(len(other.Leaves), 1), o.price.CompareCost(&other.price))
}

type step struct {
	claim   plan.Claim
	victims []plan.Choice
}

// choose follows "The choice of victims" in docs/engine.md and "The allowance" in docs/waiting.md, for one container or a gang.
// find returns the best offer for an attempt, or nil. It is given the cheapest, once that is known.
func (p *Planner) choose(rule *Rule, r *plan.Request, pendingSince cluster.Instant, find func(a attempt, cheapest *offer) *offer) (*offer, *wait) {
	limit, byRank := p.plan.WaitLimit(r), p.costs.FirstOrder() == cost.ByRank
	a := attempt{rule: rule, awaitUntil: p.plan.EndOfWait(limit, pendingSince)}
	limited := pendingSince != cluster.Unset && p.plan.Now < a.awaitUntil
	if byRank && !limited && !p.plan.AnyKnownEnd {
		a.order = cost.ByRank
	}
	cheapest := find(a, nil)
	if cheapest == nil && p.widest(rule, r) == lastResort {
		a.reach = lastResort
		cheapest = find(a, nil)
	}
	if cheapest != nil && limited && cheapest.TakesGuaranteed {
		if w := p.weigh(rule, cheapest, limit, pendingSince); w != nil {
			if rule.Outright == nil {
				return nil, w
			}
			a.reach = outright
			if cheapest = find(a, nil); cheapest == nil {
				return nil, w
			}
		}
	}
	if cheapest == nil || !cheapest.ByPriority.Fresh() {
		return cheapest, nil
	}
	switch a.awaitUntil = min(a.awaitUntil, cheapest.LastEnd); {
	case a.order == cost.ByRank:
		return cheapest, nil
	case byRank:
		a.order = cost.ByRank
		return cmp.Or(find(a, cheapest), cheapest), nil
	case cheapest.ByPriority.Lowest():
		return cheapest, nil
	}
	a.order, a.payers = cost.ByPriority, search.LeavesOf(cheapest.Leaves)
	// Past the thresholds, the second search can do worse than the first.
	if second := find(a, cheapest); second != nil && second.ByPriority.Less(&cheapest.ByPriority) && second.price.Flags&^cheapest.price.Flags&cost.EndsForGood == 0 {
		return second, nil
	}
	return cheapest, nil
}

func takesVictims(rule *Rule, r *plan.Request) bool { return r.Preempts() && rule.Means != FreeRoom }

// victims returns what look finds for q, if the rule's means and the lending limits allow it.
func (p *Planner) victims(rule *Rule, q *search.Query, look func(*search.Query) *search.Set) *search.Set {
	r := q.Request
	switch lendable := p.plan.Lendable(r) > 0; {
	case !takesVictims(rule, r):
		return nil
	case lendable && rule.Means == Moves:
		return p.withMoves(q, look)
	case lendable:
		return look(q)
	case rule.Means == Moves || p.HasFreeRoom(r):
		// Nothing is killed just to keep room idle.
		return nil
	}
	found := look(q)
	p.plan.Try(func() bool {
		if found != nil {
			if p.plan.Add(plan.Claim{Request: r, Node: found.Node}, found.Victims); p.plan.Lendable(r) == 0 {
				found = nil
			}
		}
		return false
	})
	return found
}

// widest is the reach that passes most victims.
func (p *Planner) widest(rule *Rule, r *plan.Request) reach {
	if rule.LastResort != nil && rule.LastResort(r, p.plan.Policy.ReclaimUngoverned) != nil {
		return lastResort
	}
	return ordinary
}

func claimFor(rule *Rule, q *search.Query, found *search.Set) plan.Claim {
	selector := rule.Selector
	selector.Discretionary = q.Discretionary
	return plan.Claim{Request: q.Request, Selector: selector, Node: found.Node, Count: 1, Lacks: found.Lacks, Maxima: q.Maxima}
}

// query describes r's next claim.
func (p *Planner) query(a attempt, r *plan.Request) search.Query {
	q := search.Query{Request: r, Maxima: p.plan.MaximaInTheWay(r), AwaitUntil: a.awaitUntil, Terms: search.Terms{
		Partition: r.Partition, Fence: p.plan.Tree.Fence(r.Leaf), Payers: a.payers,
		Limited: p.plan.Limited(r), Order: a.order, Grace: a.rule.Grace,
	}}
	if !a.unpaused && p.plan.DiscretionPausedUntil(r.App) != cluster.Unset {
		if a.rule.Discretionary {
			return q
		}
		a.reach = ordinary
	}
	switch q.Discretionary = a.rule.Discretionary || a.reach == lastResort; a.reach {
	case lastResort:
		q.Permission = a.rule.LastResort(r, p.plan.Policy.ReclaimUngoverned)
	case outright:
		q.Permission = a.rule.Outright(r)
	}
	if q.Permission == nil && a.reach != outright && a.rule.Permission != nil {
		q.Permission = a.rule.Permission(r)
	}
	return q
}

// addFound adds the claim that a search has found to o, or to a new offer if that is nil. The plan must not have it yet.
func (p *Planner) addFound(o *offer, rule *Rule, q *search.Query, found *search.Set) *offer {
	if o == nil {
		o = &offer{}
	}
	o.steps, o.size = append(o.steps, step{claimFor(rule, q, found), slices.Clone(found.Victims)}), o.size+q.Request.Part
	p.costs.AddDamage(&o.Damage, found.Victims, q.Partition, q.Order, q.Grace)
	if found.Price.Waiting > 0 {
		o.waitSeconds = max(o.waitSeconds, found.Price.Waiting/q.Request.Part)
	}
	o.price = o.price.Plus(&found.Price)
	return o
}

// accept makes an offer's claims, and returns the last.
func (p *Planner) accept(o *offer) (last *plan.Claim) {
	for _, s := range o.steps {
		last = p.plan.Add(s.claim, s.victims)
	}
	return last
}
