package claim

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// completeGang brings a gang to minContainers, or changes nothing.
func (p *Planner) completeGang(rule Rule, app int32) bool {
	var members []*plan.Request
	var entitled int64
	for i := range p.plan.RequestsOf(app) {
		if r := &p.plan.RequestsOf(app)[i]; p.mayAsk(r) && p.plan.CouldFit(r) {
			members = append(members, r)
			entitled = resource.SaturatingAdd(entitled, min(r.Remaining(), rule.Entitled(r, false)))
		}
	}
	if entitled < p.plan.Missing(app) {
		return false
	}
	placeAll := func() bool {
		for _, r := range members {
			for served := true; served && r.Remaining() > 0 && p.plan.Missing(app) > 0 && p.ctx.Err() == nil; {
				_, served = p.claim(rule, r, p.plan.Missing(app))
			}
		}
		return p.plan.Missing(app) == 0
	}
	// The members that are hardest to place choose first.
	slices.SortFunc(members, func(a, b *plan.Request) int {
		return cmp.Or(round.TrueFirst(a.Master, b.Master), cmp.Compare(len(a.Nodes.Open), len(b.Nodes.Open)), inLeafOrder(p.plan, a, b))
	})
	if p.plan.Try(placeAll) {
		return true
	}
	// Where the gang has members to spare, its smaller ones may be enough.
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b *plan.Request) int { return round.TrueFirst(a.Master, b.Master) })
	return len(members) > 1 && p.plan.Try(placeAll)
}
