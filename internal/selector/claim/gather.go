package claim

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/gather"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// An app that has no domain yet tries to gather in this many of those with most free room.
const emptiestDomains = 8

// serveGathering gives those that gathered in the last round, and have not in this one yet, their room before anyone else.
func (p *Planner) serveGathering(rule *Rule) {
	for unit, count := range p.gatherer.Earlier() {
		switch r := unit.Request; {
		case r == nil && p.plan.Missing(unit.App) > 0:
			p.serveGang(rule, unit.App)
		case r != nil && p.plan.Missing(unit.App) == 0:
			for until, served := r.Remaining()-count, true; served && r.Remaining() > until && p.mayAsk(r); {
				_, served = p.serveRequest(rule, r, r.Remaining()-until)
			}
		}
		p.servedAhead[unit.App] = append(p.servedAhead[unit.App], unit)
	}
}

// keepTurns lets those that were served ahead, with room that is only coming free, go ahead in the next round too.
func (p *Planner) keepTurns() {
	for i := 0; i < len(p.plan.Claims) && len(p.servedAhead) > 0; i++ {
		if c := &p.plan.Claims[i]; c.Ready < c.Count {
			for _, unit := range p.servedAhead[c.Request.App] {
				p.gatherer.KeepTurn(unit)
			}
		}
	}
}

// gather holds room for a unit that has just failed to claim, if it is due.
func (g *gang) gather(unit gather.Unit, rule *Rule) {
	p := g.planner
	if rule.Means == Moves || !p.gatherer.Due(unit, g.pendingSince) || !g.entitled(rule) {
		return
	}
	missing, held := p.plan.Missing(g.app), false
	if !p.gatherer.MayStart(unit, g.members, max(missing, 1)) {
		return
	}
	entitled := func(r *plan.Request) int64 { return p.entitled(rule, r, false) }
	if rule.Means == FreeRoom {
		// Gathered room goes out ahead of the fair order, so a borrower gathers no more than lets it start.
		entitled = func(r *plan.Request) int64 {
			if r.Quota.Usage.HasFairShare(r.Leaf, r.Quota.Tested) {
				return 0
			}
			return max(missing, 1)
		}
	}
	// Room that is there, and kept back, comes no nearer for being held.
	keptBack := func(r *plan.Request) bool {
		count := min(max(missing, 1), r.Remaining())
		return p.plan.Lendable(r) < count && p.HasFreeRoom(r) && p.plan.FreeRoom(r.Partition).Holds(r.Size) >= count
	}
	for _, d := range g.gatheringDomains(unit) {
		p.confine(g.members, d, func() {
			held = slices.ContainsFunc(g.lineups(), func(members []*plan.Request) bool {
				return !slices.ContainsFunc(members, keptBack) && p.gatherer.Hold(unit, rule.Name, mastersLast(members, missing), missing, entitled)
			})
		})
		if held {
			return
		}
	}
}

// emptiestKey is all that the order of domains for a gathering depends on, besides the plan.
type emptiestKey struct {
	set      *plan.NodeSet
	topology *plan.Topology
	shape    int32
	least    int64
}

// gatheringDomains lists last round's domain, and then those with most free room that could ever have enough.
func (g *gang) gatheringDomains(unit gather.Unit) (domains []plan.Domain) {
	if !g.choosesDomain() {
		return []plan.Domain{g.topologies().Bounds()}
	}
	p, main := g.planner, g.main()
	if node := p.gatherer.EarlierNode(unit); node != cluster.None {
		domains = append(domains, g.topologies().Required.Of(node))
	}
	// On a large cluster they are put in order once, which only says where to look first.
	key := emptiestKey{main.Nodes, g.topologies().Required, main.Shape, g.leastOf(main)}
	rest, known := p.emptiest[key]
	shared := !g.exact() && len(p.plan.Ways(main)) == 1 && key.least > 0
	if !known || !shared {
		rest = g.emptiestFirst()
	}
	var kept []plan.Domain
	for ; len(rest) > 0 && len(kept) < emptiestDomains; rest = rest[1:] {
		if !shared || p.gatherer.CouldHold(main, rest[0]) >= key.least {
			kept = append(kept, rest[0])
		}
	}
	if shared {
		p.emptiest[key] = slices.Concat(kept, rest)
	}
	return append(domains, kept...)
}

func (g *gang) emptiestFirst() []plan.Domain {
	p, free := g.planner, map[plan.Domain]float64{}
	domains := slices.Collect(g.domains(g.topologies().Required))
	if g.exact() {
		domains = slices.Collect(g.largeEnough())
	}
	for _, d := range domains {
		for _, way := range p.plan.Ways(g.main()) {
			free[d] = max(free[d], p.nodes.FreeIn(way, d))
		}
	}
	slices.SortStableFunc(domains, func(a, b plan.Domain) int { return cmp.Compare(free[b], free[a]) })
	return domains
}

// mastersLast lists members in the order in which they gather.
func mastersLast(members []*plan.Request, missing int64) []*plan.Request {
	var asked int64
	for _, r := range members {
		asked = resource.SaturatingAdd(asked, r.Remaining())
	}
	members = slices.Clone(members)
	// With members to spare, a master that came last would be left out.
	if asked == missing {
		slices.SortStableFunc(members, func(a, b *plan.Request) int { return round.TrueFirst(!a.Master, !b.Master) })
	}
	return members
}
