package claim

import (
	"slices"

	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// PutBack spares every victim that no claim needs, for room or for a maximum:
// a later claim's victims may have left enough over. The dearest go back first,
// and an app that was taken whole goes back whole or not at all.
func (p *Planner) PutBack() {
	type unit struct {
		victims []*plan.Victim
		price   cost.Price
	}
	var units []unit
	var awaited []*plan.Victim
	wholeAt := map[int32]int{}
	for v := range p.plan.Victims() {
		switch app := p.plan.Containers[v.Container].App; {
		case v.Claim == 0:
		case p.plan.App(app).TakenWhole > 0:
			at, seen := wholeAt[app]
			if !seen {
				at, wholeAt[app] = len(units), len(units)
				units = append(units, unit{})
			}
			units[at].victims = append(units[at].victims, v)
		case !p.plan.Needed(v):
			units = append(units, unit{victims: []*plan.Victim{v}})
		}
	}
	for i := 0; i < len(p.plan.Claims) && p.plan.AnyKnownEnd; i++ {
		for v := range p.plan.AwaitedBy(&p.plan.Claims[i]) {
			awaited = append(awaited, v)
		}
	}
	for i := range units {
		for _, v := range units[i].victims {
			candidate := p.costs.Describe(v.Container)
			own := p.costs.Price(&candidate, cost.ByPriority, v.Selector.Grace)
			units[i].price = units[i].price.Plus(&own)
		}
	}
	slices.SortStableFunc(units, func(a, b unit) int { return b.price.Compare(&a.price) })
	for _, u := range units {
		p.plan.PutBack(u.victims)
	}
	for i := range awaited {
		p.plan.PutBack(awaited[i : i+1])
	}
}
