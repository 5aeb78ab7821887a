package claim

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/nodes"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// Where there are too many nodes to try every domain, this many of the likeliest are tried.
const enoughDomains = 2

// confine runs do while the requests match only the nodes of a domain.
func (p *Planner) confine(requests []*plan.Request, d plan.Domain, do func()) {
	outer := p.domain
	p.domain = cmp.Or(d, outer)
	plan.Confine(requests, d, do)
	p.domain = outer
}

func (g *gang) topologies() *plan.Topologies { return g.planner.plan.App(g.app).Topologies }

// choosesDomain reports whether the app must stay within a domain, and has none yet.
func (g *gang) choosesDomain() bool {
	t := g.topologies()
	return t != nil && t.Required != nil && t.Home() == cluster.None
}

// inDomains follows "Topology" in docs/placement.md. It calls serve in one domain after another, until that succeeds.
func (g *gang) inDomains(rule *Rule, serve func(freeOnly bool) bool) (served bool) {
	p, t := g.planner, g.topologies()
	if t == nil || !g.entitled(rule) {
		p.confine(g.members, t.Bounds(), func() { served = serve(false) })
		return served
	}
	try := func(o *offer, freeOnly bool) bool {
		if o != nil {
			p.confine(g.members, o.domain, func() { served = serve(freeOnly) })
		}
		return served
	}
	// The first claim settles the domain, so it is chosen for all that the app asks for.
	all, free := g, attempt{rule: rule, freeOnly: true}
	if t.Home() == cluster.None {
		all = p.wholeApp(g.app, rule)
	}
	for _, preferred := range t.Preferred {
		if o := all.bestDomain(preferred, free); o != nil && o.placed == all.short() && try(o, true) {
			return true
		}
	}
	bounds := []*offer{{domain: t.Bounds()}}
	if g.choosesDomain() {
		bounds = all.cheapestDomains(t.Required, rule)
	}
	for _, within := range bounds {
		p.confine(all.members, within.domain, func() {
			served = slices.ContainsFunc(t.Preferred, func(preferred *plan.Topology) bool { return try(all.bestDomain(preferred, free), true) }) ||
				try(g.preferredAtEqualCost(rule), false) || serve(false)
		})
		if served {
			return true
		}
	}
	// Part of it can start now, where the whole would have to wait.
	return g.choosesDomain() && len(bounds) > 0 && try(all.bestDomain(t.Required, free), true)
}

// wholeApp is all the containers that an app may claim for under a rule.
func (p *Planner) wholeApp(app int32, rule *Rule) *gang {
	g := p.gangOf(app)
	g.goal = p.plan.App(app).Claimed
	for _, r := range g.members {
		var most int64
		for _, way := range p.plan.Ways(r) {
			most = max(most, min(r.Remaining(), p.entitled(rule, way, false)))
		}
		g.goal += most
	}
	return g
}

// cheapestDomains gives the offer that the choice of victims leads to, and then the cheapest, on which the allowance is tested.
func (g *gang) cheapestDomains(t *plan.Topology, rule *Rule) (offers []*offer) {
	p := g.planner
	chosen, _ := p.choose(rule, g.main(), g.pendingSince, func(a attempt, cheapest *offer) *offer {
		if cheapest != nil && !g.exact() {
			return nil
		}
		o := g.bestDomain(t, a)
		switch {
		case o == nil:
		case cheapest == nil:
			offers = []*offer{o}
		case o.placed < cheapest.placed:
			return nil
		}
		return o
	})
	if chosen != nil && chosen.domain != offers[0].domain {
		return []*offer{chosen, offers[0]}
	}
	return offers
}

// preferredAtEqualCost gives a preferred domain whose victims cost just what those that would be taken anyway do, or nil.
func (g *gang) preferredAtEqualCost(rule *Rule) (found *offer) {
	if len(g.topologies().Preferred) == 0 {
		return nil
	}
	anyway, _ := g.choose(rule, false)
	if anyway == nil || len(anyway.Leaves) == 0 {
		return nil
	}
	for _, preferred := range g.topologies().Preferred {
		for _, within := range g.cheapestDomains(preferred, rule) {
			g.planner.confine(g.members, within.domain, func() {
				if o, _ := g.choose(rule, false); o != nil && o.price.CompareCost(&anyway.price) == 0 && o.ByPriority.CompareCost(&anyway.ByPriority) == 0 {
					found = within
				}
			})
			if found != nil {
				return found
			}
		}
	}
	return nil
}

// bestInBounds is best, for members that have not been confined yet.
func (g *gang) bestInBounds(a attempt) (best *offer) {
	if g.choosesDomain() {
		return g.bestDomain(g.topologies().Required, a)
	}
	g.planner.confine(g.members, g.topologies().Bounds(), func() { best = g.best(a) })
	return best
}

// bestDomain is the best offer that lies in one domain. Of equal ones it is that which leaves least over.
func (g *gang) bestDomain(t *plan.Topology, a attempt) (best *offer) {
	p, main := g.planner, g.main()
	try := func(d plan.Domain) (o *offer) {
		p.confine(g.members, d, func() { o = g.best(a) })
		if o == nil {
			return nil
		}
		o.domain = d
		for _, s := range o.steps {
			if s.claim.Request.Stated == main {
				o.free = p.nodes.FreeIn(s.claim.Request, d)
				break
			}
		}
		if best == nil || cmp.Or(o.compare(best), o.lineup-best.lineup, cmp.Compare(o.free, best.free), o.price.Compare(&best.price)) < 0 {
			best = o
		}
		return o
	}
	if home := g.topologies().Home(); home != cluster.None {
		return try(t.Of(home))
	}
	if g.exact() {
		for d := range g.domains(t) {
			try(d)
		}
		return best
	}
	// The domains are only being compared.
	a.roughly = true
	for _, way := range p.plan.Ways(main) {
		q, need := g.lastOf(a, way)
		tried := 0
		for d := range p.nodes.Likeliest(&q, t, need) {
			o := try(d)
			if tried++; (o != nil && len(o.Leaves) == 0) || (best != nil && tried >= enoughDomains) {
				break
			}
		}
	}
	return best
}

// lastOf is the query for the last container that the gang needs of a member, and how many are placed on its terms.
// Those are the hardest to place: the earlier ones may use up the guarantee that lets them take from other families.
func (g *gang) lastOf(a attempt, r *plan.Request) (last search.Query, need nodes.Need) {
	p := g.planner
	need = nodes.Need{Least: g.leastOf(r), Most: min(g.short(), r.Remaining()), FreeOnly: a.freeOnly || !takesVictims(a.rule, r)}
	if need.FreeOnly || len(r.Nodes.Open) == 0 {
		return p.query(a, r), need
	}
	after := func(count int64) (q search.Query) {
		p.plan.Try(func() bool {
			p.plan.Add(plan.Claim{Request: r, Node: r.Nodes.Open[0], Count: count}, nil)
			q = p.query(a, r)
			return false
		})
		return q
	}
	last = after(max(need.Least-1, 0))
	earlier := int64(sort.Search(int(need.Least), func(count int) bool { return after(int64(count)).Terms == last.Terms }))
	need.Least, need.Most = need.Least-earlier, need.Most-earlier
	return last, need
}

// leastOf is the fewest containers of one member with which the gang is of any use.
func (g *gang) leastOf(r *plan.Request) int64 {
	least := max(g.planner.plan.Missing(g.app), 1)
	for _, other := range g.members {
		if other != r.Stated {
			least = max(least-other.Remaining(), 0)
		}
	}
	return least
}

// main is the member that asks for most.
func (g *gang) main() *plan.Request {
	return slices.MaxFunc(g.members, func(a, b *plan.Request) int {
		return cmp.Compare(a.Part*float64(a.Remaining()), b.Part*float64(b.Remaining()))
	})
}

// exact reports whether the members have so few nodes that every domain is tried.
func (g *gang) exact() bool {
	return !slices.ContainsFunc(g.planner.plan.Ways(g.main()), func(way *plan.Request) bool { return !g.planner.nodes.Exact(way) })
}

// domains yields each in which a member has nodes.
func (g *gang) domains(t *plan.Topology) iter.Seq[plan.Domain] {
	return func(yield func(plan.Domain) bool) {
		seen := map[plan.Domain]bool{}
		for _, r := range g.members {
			for _, way := range g.planner.plan.Ways(r) {
				for _, d := range way.Nodes.Domains(t) {
					if !seen[d] && !yield(d) {
						return
					}
					seen[d] = true
				}
			}
		}
	}
}

// largeEnough yields the domains that the app may use, and that could hold what it is short of if they were empty.
func (g *gang) largeEnough() iter.Seq[plan.Domain] {
	candidates := slices.Values([]plan.Domain{g.topologies().Bounds()})
	if g.choosesDomain() {
		candidates = g.domains(g.topologies().Required)
	}
	return func(yield func(plan.Domain) bool) {
		lineups := g.lineups()
		for d := range candidates {
			if (d.Topology == nil || slices.ContainsFunc(lineups, func(members []*plan.Request) bool { return g.couldHold(d, members) })) && !yield(d) {
				return
			}
		}
	}
}

// couldHold is false only if the members surely cannot be placed on a domain's empty nodes.
func (g *gang) couldHold(d plan.Domain, members []*plan.Request) bool {
	p := g.planner.plan
	var asked, held int64
	var all []int32
	spare := make(resource.Vector, len(p.Resources))
	for _, r := range members {
		var own int64
		matching := slices.Concat(r.Nodes.In(d).Open, r.Nodes.In(d).Closed)
		for _, node := range matching {
			own = resource.SaturatingAdd(own, p.Nodes[node].Capacity.Holds(r.Size))
		}
		asked, held, all = asked+r.Remaining(), held+min(own, r.Remaining()), append(all, matching...)
		spare.AddTimes(r.Size, -r.Remaining())
	}
	slices.Sort(all)
	for _, node := range slices.Compact(all) {
		spare.Add(p.Nodes[node].Capacity)
	}
	missing := max(p.Missing(g.app), 1)
	return held >= missing && (asked > missing || slices.Min(append(spare, 0)) == 0)
}
