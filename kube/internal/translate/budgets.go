package translate

import (
	"maps"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/wire"
)

// Whatever a PodDisruptionBudget shields is shown to the service as under a budget, never as
// protected, so that the service names the budget when it is what keeps an owner from its room.
const (
	overlapping = "/(overlapping)"
	wholeGang   = "(gang)"
)

// closedBudget makes up a budget that allows nothing.
func (b *builder) closedBudget(name string) string {
	if !b.closedBudgets[name] {
		b.closedBudgets[name] = true
		b.Snapshot.Budgets = append(b.Snapshot.Budgets, wire.Budget{Name: name})
	}
	return name
}

// budgetOf is "" for a running pod that no budget keeps from being evicted.
func (b *builder) budgetOf(pod *Pod) string {
	var name string
	switch budgets := b.budgets.matching(pod.Namespace, pod.Labels); {
	case len(budgets) > 1:
		name = b.closedBudget(pod.Namespace + overlapping)
		b.Remarks = append(b.Remarks, Remark{pod, "OverlappingBudgets",
			"More than one PodDisruptionBudget selects this pod, so the Eviction API refuses it, as if they allowed no disruption."})
	case len(budgets) == 1 && (pod.ready || !budgets[0].freesUnready):
		name = budgets[0].id
	}
	if b.history.Overdue[name] {
		b.PastBudget[pod.ID] = name
		return ""
	}
	return name
}

// BudgetInTheWay returns the budget that keeps a request from room which another queue has, or "".
func (r *Result) BudgetInTheWay(unserved wire.Unserved) string {
	if unserved.Budget == "" {
		return ""
	}
	for _, app := range r.Snapshot.Apps {
		for i := range app.Containers {
			if app.Containers[i].Budget == unserved.Budget && app.Queue != unserved.Queue {
				return strings.TrimSuffix(unserved.Budget, wholeGang)
			}
		}
	}
	return ""
}

// detachGuardedMembers moves the members of a gang that cannot be evicted into an
// app of their own. The service takes a gang whole or not at all, so otherwise a
// label would stretch one pod's disruption budget over any number of others.
func (b *builder) detachGuardedMembers() {
	allowed := map[string]int64{}
	for _, budget := range b.Snapshot.Budgets {
		allowed[budget.Name] = budget.Allowed
	}
	for _, gang := range slices.Collect(maps.Values(b.apps)) {
		if gang.MinContainers == 0 {
			continue
		}
		members := map[string]int64{}
		for _, c := range gang.Containers {
			members[c.Budget]++
		}
		var guarded, rest []wire.Container
		for _, c := range gang.Containers {
			switch {
			case c.Budget != "" && members[c.Budget] > allowed[c.Budget]:
				c.Budget = b.closedBudget(c.Budget + wholeGang)
				guarded = append(guarded, c)
			case c.Protected:
				guarded = append(guarded, c)
			default:
				rest = append(rest, c)
			}
		}
		// A gang that is guarded throughout shields nothing more than its budget does.
		if len(guarded) == 0 || !slices.ContainsFunc(rest, func(c wire.Container) bool { return c.TerminatingSince.IsZero() }) {
			continue
		}
		detached := b.app(gang.ID + "/guarded")
		detached.Queue, detached.User, detached.Priority, detached.SubmittedAt = gang.Queue, gang.User, gang.Priority, gang.SubmittedAt
		detached.Containers, gang.Containers = guarded, rest
		gang.MinContainers = max(gang.MinContainers-int64(len(guarded)), 1)
	}
}
