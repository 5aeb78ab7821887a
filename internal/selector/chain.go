// Package selector is stage 2: the chain that chooses victims.
//
// fifo and fifo-balance take an amount. Each claim selector only says who may claim
// and who may be taken, and leaves the rest to the packages below this one. It is one
// file with a [claim.Rule], and one line of the registry; priority.go is a whole example.
//
// One claim goes down those packages and back. claim picks the request whose turn it is,
// and asks the Rule whether it is entitled. If nodes has no free room for it, the Rule gives
// a Permission, which says whose containers it may take. nodes has search try the likeliest
// nodes, and search asks cost what each set of victims would lose. claim tests the cheapest
// set against the allowance, and adds the claim to the plan. recall brings last round's
// claims, and gather holds room for those that have waited long.
//
// The plan is the only thing that changes. [plan.Plan.Try] undoes a trial, which is how a
// gang is placed in several ways, or in several racks, before one is chosen.
//
// internal/preempt/testdata/README.md says which tests a new rule needs.
package selector

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/recall"
	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/wire"
)

// registry has the selectors that a policy may name.
var registry = map[string]kind{
	"fit":           {rule: fitRule},
	"priority":      {rule: priorityRule, discretionary: true},
	"balance":       {rule: balanceRule, slow: true, discretionary: true},
	"intra-queue":   {rule: intraQueueRule, discretionary: true},
	"opportunistic": {rule: opportunisticRule, take: relieveOverfullNodes},
	"compact":       {rule: compactRule},
	"lend":          {rule: lendRule},
	"fifo":          {take: takeDownToIdeal},
	"fifo-balance":  {take: takeDownToFair, slow: true},
}

// kind is one selector. It sees all that earlier ones selected.
type kind struct {
	// take chooses victims that serve no claim. After that, requests are served by the rule.
	take func(base)
	rule func(base) claim.Rule
	// A slow one has the policy's balanceGrace. A discretionary one takes more than a guarantee gives it the right to.
	slow, discretionary bool
}

// Names lists the selectors that a policy may name.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Claims reports whether a chain has a claim selector.
func Claims(chain []string) bool {
	return slices.ContainsFunc(chain, func(name string) bool { return registry[name].rule != nil })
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
		if _, known := registry[name]; !known {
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
	type link struct {
		base
		take func(base)
		rule *claim.Rule
	}
	if Claims(p.Policy.Selectors) {
		planner = claim.New(ctx, p, costs, doomed, patient, options)
	}
	var chain, last []link
	for _, name := range p.Policy.Selectors {
		kind, grace := registry[name], p.Policy.Grace
		if kind.slow {
			grace = p.Policy.BalanceGrace
		}
		b := base{p, costs, planner, plan.Selector{Name: name, Grace: grace, Discretionary: kind.discretionary}}
		// What only lends comes after all that is owed.
		if next := (link{b, kind.take, b.ruleOf(kind)}); next.rule != nil && next.rule.Means == claim.FreeRoom {
			last = append(last, next)
		} else {
			chain = append(chain, next)
		}
	}
	chain = append(chain, last...)
	for _, l := range chain {
		if l.rule != nil {
			planner.Add(l.rule)
		}
	}
	// Last round's claims wait for a fifo that leads the chain, because they may count on its victims.
	firstToClaim := slices.IndexFunc(chain, func(l link) bool { return l.rule != nil })
	for i := 0; i < len(chain) && ctx.Err() == nil; i++ {
		if i == firstToClaim {
			planner.PlaceAgain()
		}
		if chain[i].take != nil {
			chain[i].take(chain[i].base)
		}
		if chain[i].rule != nil {
			planner.Serve(chain[i].rule)
		}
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
