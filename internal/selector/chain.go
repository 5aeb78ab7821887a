// Package selector is stage 2: the chain that chooses victims.
//
// fifo and fifo-balance take an amount. The claim selectors each supply a
// claimRule to one planner, which takes only what lets a named request start.
package selector

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/wire"
)

// selector is one link of the chain. It sees all that earlier ones selected.
type selector interface {
	run()
}

// registry makes each selector for one round, given its name.
var registry = map[string]func(name string, l *ledger) selector{
	"fit":           newFit,
	"balance":       newBalance,
	"intra-queue":   newIntraQueue,
	"opportunistic": newOpportunistic,
	"fifo":          newFifo,
	"fifo-balance":  newFifoBalance,
}

// Names lists the selectors that a policy may name.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Victim is a container that this round needs.
type Victim struct {
	Container int32
	Selector  string
	// Grace is the selector's, before the app's own is allowed for.
	Grace wire.Duration
	// Fungible is set when other containers of the same total would do.
	Fungible bool
	// Group is shared by victims that go together, and 0 for one that goes alone.
	Group int32
	// Claim is 1 + the index in Selection.Held of the claim that it serves, or 0.
	Claim int32
	For   *wire.Claimant
	// Reason is a whole sentence.
	Reason string
}

// Selection is the outcome of the chain.
type Selection struct {
	// Victims are sorted by container.
	Victims  []Victim
	Claims   []wire.Claim
	Unserved []wire.Unserved
	// BudgetLeft is how many more containers of each budget may be disrupted.
	BudgetLeft []int64
	// Held and Strikes are for the next round's memory.
	Held    []memory.Claim
	Strikes []memory.Strikes
	Changes []audit.Claim
}

// The chain runs again if an app that was given claims ends up losing everything.
const mostRuns = 3

// Run runs the policy's chain. It fails if ctx ends first.
func Run(ctx context.Context, v *round.View, shares share.Shares) (*Selection, error) {
	for _, name := range v.Policy.Selectors {
		if registry[name] == nil {
			return nil, fmt.Errorf("there is no selector %q", name)
		}
	}
	var l *ledger
	doomed := make([]bool, len(v.Apps))
	for run := 1; run <= mostRuns; run++ {
		l = newLedger(ctx, v, shares)
		l.doomed, l.lastRun = doomed, run == mostRuns
		runChain(l)
		if l.lastRun || l.planner == nil || !l.planner.doomClaimants() {
			break
		}
	}
	var selection *Selection
	if l.planner != nil {
		selection = l.planner.finish()
	} else {
		selection = Empty(v)
	}
	selection.Victims, selection.BudgetLeft = l.sortedVictims(), l.budgetLeft
	return selection, ctx.Err()
}

func runChain(l *ledger) {
	var chain []selector
	for _, name := range l.Policy.Selectors {
		link := registry[name](name, l)
		if rule, claims := link.(claimRule); claims {
			l.planner.rules = append(l.planner.rules, rule)
		}
		chain = append(chain, link)
	}
	if l.planner != nil {
		l.planner.carry()
	}
	for _, link := range chain {
		link.run()
	}
}

// Empty is a selection with no victims, which drops last round's claims.
func Empty(v *round.View) *Selection {
	return &Selection{Claims: []wire.Claim{}, Unserved: []wire.Unserved{}, Strikes: v.Memory.Strikes, Changes: dropAll(v.Memory.Claims)}
}
