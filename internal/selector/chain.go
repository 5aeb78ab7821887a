// Package selector is stage 2: the chain that chooses victims.
//
// fifo and fifo-balance take an amount. Each claim selector only says who may claim
// and who may be taken, and leaves the rest to the packages below this one.
// docs/planner.md shows how they fit together.
package selector

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/recall"
	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/wire"
)

// selector is one link of the chain. It sees all that earlier ones selected.
type selector interface {
	run()
}

// base is what every selector has.
type base struct {
	plan  *plan.Plan
	costs *cost.Table
	// planner is nil in a chain with no claim selector.
	planner  *claim.Planner
	selector plan.Selector
}

// Means is part of claim.Rule.
func (b *base) Means() claim.Means { return claim.Kills }

// Selector is part of claim.Rule.
func (b *base) Selector() plan.Selector { return b.selector }

// registry describes each selector. A slow one has the policy's balanceGrace, and the last runs last wherever the chain names it.
var registry = map[string]struct {
	make                              func(base) selector
	claims, slow, last, discretionary bool
}{
	"fit":           {make: newFit, claims: true},
	"balance":       {make: newBalance, claims: true, slow: true, discretionary: true},
	"intra-queue":   {make: newIntraQueue, claims: true, discretionary: true},
	"opportunistic": {make: newOpportunistic, claims: true},
	"compact":       {make: newCompact, claims: true},
	"lend":          {make: newLend, claims: true, last: true},
	"fifo":          {make: newFifo},
	"fifo-balance":  {make: newFifoBalance, slow: true},
}

// Names lists the selectors that a policy may name.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Claims reports whether a chain has a claim selector.
func Claims(chain []string) bool {
	return slices.ContainsFunc(chain, func(name string) bool { return registry[name].claims })
}

// Victim is a container that this round needs.
type Victim = plan.Victim

// Selection is the outcome of the chain.
type Selection struct {
	claim.Outcome
	// Victims are sorted by container.
	Victims []*Victim
	// BudgetLeft is how many more containers of each budget may be disrupted.
	BudgetLeft []int64
	Notices    []wire.Notice
}

// The chain runs again if an app that was given claims ends up losing everything,
// because nobody must die to make room for it. The last run takes no such app.
const mostRuns = 3

// Run runs the policy's chain. It fails if ctx ends first.
func Run(ctx context.Context, v *round.View, shares share.Shares, options claim.Options) (*Selection, error) {
	for _, name := range v.Policy.Selectors {
		if registry[name].make == nil {
			return nil, fmt.Errorf("there is no selector %q", name)
		}
	}
	selection, doomed := &Selection{}, make([]bool, len(v.Apps))
	drains := anyDrain(v)
	var patient []int32
	for run := 1; ; run++ {
		p := plan.New(v, shares, drains || Claims(v.Policy.Selectors))
		costs := cost.NewTable(p)
		p.KeepClaimants = run == mostRuns
		var notices []wire.Notice
		if drains {
			notices = runDrains(p, costs)
		}
		switch planner := runChain(ctx, p, costs, doomed, patient, options); {
		case planner == nil:
			selection = Empty(v)
		case !p.KeepClaimants && doomClaimants(p, doomed):
			continue
		case sparesDoomed(p, doomed):
			// It was only worth taking in the room that its own claims made.
			clear(doomed)
			run = mostRuns - 1
			continue
		case patient == nil && planner.HoldingUp() != nil:
			patient = planner.HoldingUp()
			run--
			continue
		default:
			selection.Outcome = planner.Finish()
		}
		selection.Victims, selection.BudgetLeft, selection.Notices = p.SortedVictims(), p.BudgetLeft, notices
		return selection, ctx.Err()
	}
}

// runChain returns a planner if the chain has a claim selector.
func runChain(ctx context.Context, p *plan.Plan, costs *cost.Table, doomed []bool, patient []int32, options claim.Options) (planner *claim.Planner) {
	names := slices.Clone(p.Policy.Selectors)
	slices.SortStableFunc(names, func(a, b string) int { return round.TrueFirst(!registry[a].last, !registry[b].last) })
	if Claims(names) {
		planner = claim.New(ctx, p, costs, doomed, patient, options)
	}
	var chain []selector
	for _, name := range names {
		kind, grace := registry[name], p.Policy.Grace
		if kind.slow {
			grace = p.Policy.BalanceGrace
		}
		link := kind.make(base{p, costs, planner, plan.Selector{Name: name, Grace: grace, Discretionary: kind.discretionary}})
		if chain = append(chain, link); kind.claims {
			planner.Add(link.(claim.Rule))
		}
	}
	// Last round's claims wait for a fifo that leads the chain, because they may count on its victims.
	firstToClaim := slices.IndexFunc(names, func(name string) bool { return registry[name].claims })
	for i := 0; i < len(chain) && ctx.Err() == nil; i++ {
		if i == firstToClaim {
			planner.PlaceAgain()
		}
		chain[i].run()
	}
	return planner
}

// doomClaimants marks the apps that hold claims and have since been taken whole, and reports whether there are any.
func doomClaimants(p *plan.Plan, doomed []bool) (found bool) {
	for app := range int32(len(doomed)) {
		if p.App(app).TakenWhole > 0 && p.App(app).Claimed > 0 {
			doomed[app], found = true, true
		}
	}
	return found
}

// sparesDoomed reports whether an app that was denied its claims has not been taken whole after all.
func sparesDoomed(p *plan.Plan, doomed []bool) bool {
	for app := range int32(len(doomed)) {
		if doomed[app] && p.App(app).TakenWhole == 0 {
			return true
		}
	}
	return false
}

// Empty is a selection with no victims, which drops last round's claims.
func Empty(v *round.View) *Selection {
	return &Selection{Outcome: claim.Outcome{Record: recall.DropAll(v.Memory.Claims), Unserved: []wire.Unserved{}, Strikes: v.Memory.Strikes}}
}

// sayUse writes "queue batch uses 8", with the usage that the snapshot shows.
func (b *base) sayUse(text *round.Text, u *plan.Usage, queue int32, r int) *round.Text {
	return text.Add("queue ", b.plan.Queues[queue].Name, " uses ").Number(u.AtStart.Row(queue)[r])
}

// sayClaimantsUse is sayUse, unless the queue is only within most once it has lost this round's victims.
func (b *base) sayClaimantsUse(text *round.Text, u *plan.Usage, queue int32, r int, most int64) *round.Text {
	if u.AtStart.Row(queue)[r] <= most {
		return b.sayUse(text, u, queue, r)
	}
	return text.Add("queue ", b.plan.Queues[queue].Name, " will use ").Number(u.Running.Row(queue)[r])
}

// level is how far r's leaf has come toward an entitlement. For a claim beyond the leaf's guarantee, past usage counts against it.
func (b *base) level(r *plan.Request, entitlement resource.Table) (level float64) {
	for in := range r.Quota.Tested.All() {
		u := r.Quota.Usage
		held, standing := float64(u.Promised(r.Leaf, in)), 1.0
		if u.Promised(r.Leaf, in)+r.Quota.Size[in] > u.Stated.Row(r.Leaf)[in] {
			standing = u.Weight(r.Leaf, in).Standing
		}
		if entitled := entitlement.Row(r.Leaf)[in]; entitled > 0 {
			level = max(level, (held+1-standing)/float64(entitled)/standing)
		} else {
			// Leaves that are entitled to nothing come after all others, and still take turns.
			level = max(level, math.MaxInt64*(1+held)/standing)
		}
	}
	return level
}
