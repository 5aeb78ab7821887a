package translate

import (
	"maps"
	"slices"

	"github.com/preemptd/preemptd/wire"
)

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
			if c.Protected || c.Budget != "" && members[c.Budget] > allowed[c.Budget] {
				c.Protected = true
				guarded = append(guarded, c)
			} else {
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
