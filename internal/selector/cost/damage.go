package cost

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// Damage sums up some chosen victims.
type Damage struct {
	Losses
	// Leaves are the queues that pay, with repeats.
	Leaves []int32
	// LastEnd is the last of the known ends that are waited for, or 0.
	LastEnd cluster.Instant
}

// Losses is what victims lose. Those that are warned already add nothing.
type Losses struct {
	// Loss is their cost as the allowance counts it, with no doubling, and Size their part of the partition.
	Loss, Size float64
	ByPriority Price
	// Count is how many they are, and Longest the most seconds that one is set back.
	Count, Longest int64
	// TakesGuaranteed is set if a guaranteed container is newly taken.
	TakesGuaranteed bool
}

func (l *Losses) add(other *Losses) {
	*l = Losses{
		l.Loss + other.Loss, l.Size + other.Size, l.ByPriority.Plus(&other.ByPriority),
		l.Count + other.Count, max(l.Longest, other.Longest), l.TakesGuaranteed || other.TakesGuaranteed,
	}
}

func (t *Table) lossesOf(c *Candidate, grace wire.Duration) *Losses {
	l := &Losses{ByPriority: t.Price(c, ByPriority, grace), TakesGuaranteed: !c.Is(IsOpportunistic | IsWarned)}
	if !c.Is(IsWarned) {
		l.Loss, l.Size = l.ByPriority.Cost/float64(int(1)<<c.doublings), t.size(c.Container)
		l.Count, l.Longest = 1, int64(t.seconds(c.Container, grace))
	}
	return l
}

// AddDamage adds victims that the plan has not taken yet, and that a search in this order has found.
func (t *Table) AddDamage(d *Damage, victims []plan.Choice, partition int32, order Order, grace wire.Duration) {
	p := t.plan
	var whole []int32
	for _, v := range victims {
		if v.Whole {
			whole = append(whole, p.Containers[v.Container].App)
		}
	}
	for _, v := range victims {
		app := p.Containers[v.Container].App
		d.Leaves = append(d.Leaves, p.Apps[app].Queue)
		switch {
		case v.Awaited:
			d.LastEnd = max(d.LastEnd, p.KnownEnd(v.Container))
		case v.Whole:
			d.add(&t.sumOf(app, partition, order, grace).losses)
		case !slices.Contains(whole, app):
			c := t.Describe(v.Container)
			d.add(t.lossesOf(&c, grace))
		}
	}
}
