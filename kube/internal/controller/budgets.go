package controller

import (
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// heldUp has the apps that a PodDisruptionBudget has kept from room which another queue has borrowed.
type heldUp map[string]*holdup

type holdup struct {
	since time.Time
	// budgets grows, since the service names one at a time.
	budgets map[string]bool
}

// noClaimOnOthers are the reasons of a request that no victim would help.
var noClaimOnOthers = []wire.Reason{wire.Blocked, wire.NeverFits, wire.OverMax, wire.OverCap, wire.OverShare}

// follow starts the wait of the apps that a decision shows to be held up, and forgets those that need no more victims.
func (h heldUp) follow(r *round, now time.Time) {
	needy := map[string]bool{}
	for _, claim := range r.Decision.Claims {
		needy[claim.App] = needy[claim.App] || claim.Ready < claim.Count
	}
	for _, unserved := range r.Decision.Unserved {
		needy[unserved.App] = needy[unserved.App] || !slices.Contains(noClaimOnOthers, unserved.Reason)
		if budget := r.BudgetInTheWay(unserved); budget != "" {
			if h[unserved.App] == nil {
				h[unserved.App] = &holdup{now, map[string]bool{}}
			}
			h[unserved.App].budgets[budget] = true
		}
	}
	maps.DeleteFunc(h, func(app string, _ *holdup) bool { return !needy[app] })
}

// overdue returns the budgets that have held an app up for longer than they may.
func (h heldUp) overdue(now time.Time, longest time.Duration) map[string]bool {
	overdue := map[string]bool{}
	for _, app := range h {
		if now.Sub(app.since) >= longest {
			maps.Copy(overdue, app.budgets)
		}
	}
	return overdue
}

// dateWaits puts into the decision when each app stops waiting for a budget, which the service cannot know.
func (h heldUp) dateWaits(decision *wire.Decision, longest time.Duration) {
	for i, unserved := range decision.Unserved {
		if app := h[unserved.App]; app != nil && unserved.Reason == wire.OverBudget {
			decision.Unserved[i].Until = app.since.Add(longest)
		}
	}
}
