package cost

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// Damage sums up some chosen victims. Those that are warned already add nothing but their leaf.
type Damage struct {
	// Loss is their cost as the allowance counts it, with no doubling.
	Loss       float64
	ByPriority Price
	// Leaves are the queues that pay, with repeats.
	Leaves []int32
	// TakesGuaranteed is set if a guaranteed container is newly taken.
	TakesGuaranteed bool
	// LastEnd is the last of the known ends that are waited for, or 0.
	LastEnd cluster.Instant
}

// AddDamage adds victims that the plan has not taken yet.
func (t *Table) AddDamage(d *Damage, victims []plan.Choice, grace wire.Duration) {
	p := t.plan
	add := func(container int32) {
		c := t.Describe(container)
		own := t.Price(&c, ByPriority, grace)
		d.Loss, d.ByPriority = d.Loss+own.Cost/float64(int(1)<<c.doublings), d.ByPriority.Plus(&own)
		d.TakesGuaranteed = d.TakesGuaranteed || !c.Is(IsOpportunistic|IsWarned)
	}
	var whole []int32
	for _, v := range victims {
		if v.Whole {
			whole = append(whole, p.Containers[v.Container].App)
		}
	}
	for _, v := range victims {
		app := p.AppOf(v.Container)
		d.Leaves = append(d.Leaves, app.Queue)
		switch {
		case v.Awaited:
			d.LastEnd = max(d.LastEnd, p.KnownEnd(v.Container))
		case v.Whole:
			for member := app.Containers.Start; member < app.Containers.End; member++ {
				if round.Alive(&p.Containers[member]) && !p.Taken(member) {
					add(member)
				}
			}
		case !slices.Contains(whole, p.Containers[v.Container].App):
			add(v.Container)
		}
	}
}
