package round

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/wire"
)

const (
	// forgetAfter is how long the service remembers that some work was preempted.
	forgetAfter = wire.Duration(24 * time.Hour)
	// mostCounted bounds the memory of a cluster that preempts all day. The oldest are forgotten first.
	mostCounted = 20_000
)

func compareWork(a, b memory.Preempted) int {
	return cmp.Or(strings.Compare(a.App, b.App), strings.Compare(a.Task, b.Task))
}

// TimesPreempted is how often a container's work has been preempted before, up to cluster.MostDoublings.
// The service's own count is part of the cost order alone.
func (v *View) TimesPreempted(container int32) uint8 {
	c := &v.Containers[container]
	switch {
	case c.Preempted > 0:
		return c.Preempted - 1
	case len(v.Memory.Preempted) == 0 || v.Policy.VictimOrder != wire.OrderCost:
		return 0
	}
	// An app's containers mostly come together, and often have no task.
	if work := (memory.Preempted{App: v.Apps[c.App].ID, Task: c.Task}); compareWork(work, v.lastCounted) != 0 {
		if at, found := slices.BinarySearchFunc(v.Memory.Preempted, work, compareWork); found && v.remembers(v.Memory.Preempted[at]) {
			work.Count = v.Memory.Preempted[at].Count
		}
		v.lastCounted = work
	}
	return v.lastCounted.Count
}

func (v *View) remembers(work memory.Preempted) bool { return v.Now < work.At.Add(forgetAfter) }

// CountPreempted is the next round's counts. All the containers of an app that one decision took count once.
func (v *View) CountPreempted() []memory.Preempted {
	var ended []memory.Preempted
	for _, list := range [][]Open{v.Open, v.Withdrawn} {
		for i := range list {
			if open := &list[i]; open.Ended {
				ended = append(ended, memory.Preempted{App: open.App, Task: open.Task, Count: 1, Opened: open.Opened, At: v.Now})
			}
		}
	}
	forgotten := func(work memory.Preempted) bool { return !v.remembers(work) }
	if len(ended) == 0 && !slices.ContainsFunc(v.Memory.Preempted, forgotten) {
		return v.Memory.Preempted
	}
	slices.SortFunc(ended, func(a, b memory.Preempted) int { return cmp.Or(compareWork(a, b), cmp.Compare(a.Opened, b.Opened)) })
	all := append(slices.DeleteFunc(slices.Clone(v.Memory.Preempted), forgotten), ended...)
	slices.SortStableFunc(all, compareWork)
	next := all[:0]
	for _, work := range all {
		if last := len(next) - 1; last < 0 || compareWork(next[last], work) != 0 {
			next = append(next, work)
		} else if work.Opened > next[last].Opened {
			work.Count = min(next[last].Count+1, cluster.MostDoublings)
			next[last] = work
		}
	}
	if len(next) > mostCounted {
		slices.SortStableFunc(next, func(a, b memory.Preempted) int { return cmp.Compare(b.At, a.At) })
		next = next[:mostCounted]
		slices.SortFunc(next, compareWork)
	}
	return next
}
