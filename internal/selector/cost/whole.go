package cost

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Whole is all that an app still runs, for a claim that would take it whole.
type Whole struct {
	Price Price
	// Total is its containers in the claim's partition, and Used those of them that count toward its queue.
	Total, Used resource.Vector
	// Budgets counts its containers under each budget, in order.
	Budgets []BudgetUse
	// Guaranteed and Fresh are set if any of its containers is guaranteed, or not warned yet.
	Guaranteed, Fresh bool

	losses   Losses
	shielded bool
	key      wholeKey
}

// BudgetUse is so many disruptions under one budget.
type BudgetUse struct {
	Budget int32
	Count  int64
}

// wholeKey is all that a Whole depends on. The table keeps each app's latest.
type wholeKey struct {
	version   int
	partition int32
	order     Order
	grace     wire.Duration
}

// Whole returns nil if the app may not be taken whole: one of its containers is
// off limits for a reason other than youth, a claim waits for it to end, or the plan is to keep its claims.
func (t *Table) Whole(app, partition int32, order Order, grace wire.Duration) *Whole {
	standing := t.plan.App(app)
	if standing.Awaited > 0 || (t.plan.KeepClaimants && standing.Claimed > 0) {
		return nil
	}
	if w := t.sumOf(app, partition, order, grace); !w.shielded {
		return w
	}
	return nil
}

func (t *Table) sumOf(app, partition int32, order Order, grace wire.Duration) *Whole {
	if t.wholes == nil {
		t.wholes = make([]*Whole, len(t.plan.Apps))
	}
	if key := (wholeKey{t.plan.App(app).Version, partition, order, grace}); t.wholes[app] == nil || t.wholes[app].key != key {
		t.wholes[app] = t.addUp(app, key)
	}
	return t.wholes[app]
}

func (t *Table) addUp(app int32, key wholeKey) *Whole {
	p := t.plan
	w := &Whole{key: key, Total: make(resource.Vector, len(p.Resources)), Used: make(resource.Vector, len(p.Resources))}
	var budgets []int32
	for i := p.Apps[app].Containers.Start; i < p.Apps[app].Containers.End && !w.shielded; i++ {
		c := &p.Containers[i]
		if !round.Alive(c) || p.Taken(i) {
			continue
		}
		member := t.Describe(i)
		own := t.Price(&member, key.order, key.grace)
		w.shielded, w.Price = p.Shielded(i), w.Price.Plus(&own)
		w.losses.add(t.lossesOf(&member, key.grace))
		w.Guaranteed, w.Fresh = w.Guaranteed || !c.Opportunistic, w.Fresh || !member.Is(IsWarned)
		if c.Budget != cluster.None {
			budgets = append(budgets, c.Budget)
		}
		if p.PartitionOf(i) == key.partition {
			w.Total.Add(p.Size(i))
			if !c.Opportunistic {
				w.Used.Add(p.Size(i))
			}
		}
	}
	slices.Sort(budgets)
	for i, budget := range budgets {
		if i == 0 || budget != budgets[i-1] {
			w.Budgets = append(w.Budgets, BudgetUse{Budget: budget})
		}
		w.Budgets[len(w.Budgets)-1].Count++
	}
	return w
}
