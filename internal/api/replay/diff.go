package replay

import (
	"cmp"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/wire"
)

// compare fills in all of a Diff but its Fields.
func compare(before, after *wire.Decision) wire.Diff {
	diff := wire.Diff{Spared: []wire.Event{}, Hit: []wire.Event{}, Changed: []wire.EventChange{}, Requests: requestChanges(before, after)}
	was, now := victims(before.Events), victims(after.Events)
	if before.Policy.ObserveOnly && after.Policy.ObserveOnly {
		// Someone who is only watching tunes the policy by what it would order.
		was, now = victims(before.Observed), victims(after.Observed)
	}
	for _, container := range slices.Sorted(maps.Keys(was)) {
		old := was[container]
		switch replayed, stillHit := now[container]; {
		case !stillHit:
			diff.Spared = append(diff.Spared, old)
		case replayed.Type != old.Type || !replayed.Deadline.Equal(old.Deadline):
			diff.Changed = append(diff.Changed, wire.EventChange{Before: old, After: replayed})
		}
	}
	for _, container := range slices.Sorted(maps.Keys(now)) {
		if _, wasHit := was[container]; !wasHit {
			diff.Hit = append(diff.Hit, now[container])
		}
	}
	return diff
}

func victims(events []wire.Event) map[string]wire.Event {
	byContainer := make(map[string]wire.Event, len(events))
	for _, event := range events {
		if event.Type != wire.Cancel {
			byContainer[event.Container] = event
		}
	}
	return byContainer
}

func requestChanges(before, after *wire.Decision) []wire.RequestChange {
	was, now := claimed(before.Claims), claimed(after.Claims)
	requests := maps.Clone(was)
	maps.Copy(requests, now)
	changes := []wire.RequestChange{}
	for request := range requests {
		if was[request] != now[request] {
			changes = append(changes, wire.RequestChange{Claimant: request, Before: was[request], After: now[request]})
		}
	}
	slices.SortFunc(changes, func(a, b wire.RequestChange) int {
		return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.Request, b.Request))
	})
	return changes
}

func claimed(claims []wire.Claim) map[wire.Claimant]int64 {
	counts := map[wire.Claimant]int64{}
	for _, claim := range claims {
		counts[wire.Claimant{Queue: claim.Queue, App: claim.App, Request: claim.Request}] += claim.Count
	}
	return counts
}
