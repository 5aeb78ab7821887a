package selector

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// wholeApp is what it costs to take all that an app still runs.
type wholeApp struct {
	partition int32
	grace     wire.Duration

	// shielded is set when one of its containers is off limits. Youth does not count.
	shielded bool
	price    price
	// total is its containers in the partition, and guaranteed those that count as usage.
	total, guaranteed resource.Vector
	budgets           []budgetUse
}

type budgetUse struct {
	budget int32
	count  int64
}

// takesWhole reports whether an app goes whole if it loses one more container,
// after picked others that the plan does not count yet.
func (p *planner) takesWhole(app int32, master bool, picked int32) bool {
	least := p.Apps[app].MinContainers
	return master || (least > 0 && p.apps[app].alive-int64(picked) <= least)
}

func (p *planner) mayGoWhole(app int32, w *wholeApp) bool {
	return !w.shielded && (!p.lastRun || p.apps[app].claimed == 0)
}

// doomClaimants marks the apps that hold claims and have since been taken whole,
// and reports whether there are any. Nobody must die to make room for them.
func (p *planner) doomClaimants() (found bool) {
	for app := range p.apps {
		if state := &p.apps[app]; state.takenWhole > 0 && state.claimed > 0 {
			p.doomed[app], found = true, true
		}
	}
	return found
}

func (p *planner) wholeOf(app, partition int32, grace wire.Duration) *wholeApp {
	if known := p.apps[app].whole; known != nil && known.partition == partition && known.grace == grace {
		return known
	}
	w := &wholeApp{
		partition: partition, grace: grace,
		total: make(resource.Vector, len(p.Resources)), guaranteed: make(resource.Vector, len(p.Resources)),
	}
	var budgets []int32
	for i := p.Apps[app].Containers.Start; i < p.Apps[app].Containers.End && !w.shielded; i++ {
		c := &p.Containers[i]
		if !round.Alive(c) || p.selected(i) {
			continue
		}
		w.shielded = p.Shielded(i)
		member, _ := p.census.describe(i)
		own := p.census.priceOf(&member, grace)
		w.price = w.price.plus(&own)
		if c.Budget != cluster.None {
			budgets = append(budgets, c.Budget)
		}
		if p.PartitionOf(i) == partition {
			w.total.Add(p.Size(i))
			if !c.Opportunistic {
				w.guaranteed.Add(p.Size(i))
			}
		}
	}
	slices.Sort(budgets)
	for i, budget := range budgets {
		if i == 0 || budget != budgets[i-1] {
			w.budgets = append(w.budgets, budgetUse{budget: budget})
		}
		w.budgets[len(w.budgets)-1].count++
	}
	p.apps[app].whole = w
	return w
}
