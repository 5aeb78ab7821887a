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
	// neededAt is when the app last wanted victims.
	since, neededAt time.Time
	// budgets grows, since the service names one at a time.
	budgets map[string]bool
}

// afterVictims are the reasons of a request that has a claim on others' room.
var afterVictims = []wire.Reason{wire.OverBudget, wire.NotPreempting, wire.RoundLimit, wire.MinRuntime}

// follow starts the wait of the apps that a decision shows to be held up, and forgets those that need no more victims.
func (h heldUp) follow(r *round, now time.Time) {
	for _, unserved := range r.Decision.Unserved {
		if budget := r.BudgetInTheWay(unserved); budget != "" {
			if h[unserved.App] == nil {
				h[unserved.App] = &holdup{since: now, budgets: map[string]bool{}}
			}
			h[unserved.App].budgets[budget] = true
		}
		if app := h[unserved.App]; app != nil && slices.Contains(afterVictims, unserved.Reason) {
			app.neededAt = now
		}
	}
	for _, claim := range r.Decision.Claims {
		if app := h[claim.App]; app != nil && claim.Ready < claim.Count {
			app.neededAt = now
		}
	}
	waiting := map[string]bool{}
	for key := range r.Requests {
		waiting[key.App] = true
	}
	// While a victim is set aside, the service sees no room to take.
	maps.DeleteFunc(h, func(id string, app *holdup) bool { return !waiting[id] || now.Sub(app.neededAt) > 2*refusalTime })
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
