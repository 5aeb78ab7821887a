package round

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
)

// mostEnds is how many ends are remembered, besides those that claims wait for. The soonest are kept.
const mostEnds = 1000

// KnownEnd is when a container will have ended. It is Unset if it has no endsBy, is long past it, or has had it put off.
func (v *View) KnownEnd(container int32) cluster.Instant {
	if end := v.Containers[container].EndsBy; end != cluster.Unset && v.Now < end.Add(v.Policy.StuckAfter) && !v.Is(container, EndMoved) {
		return end
	}
	return cluster.Unset
}

func (v *View) recallEnds() {
	v.ends = make(map[int32]memory.End, len(v.Memory.Ends))
	runs := v.finder()
	for _, end := range v.Memory.Ends {
		container := runs.find(&end.Run)
		if container == cluster.None {
			continue
		}
		if stated := v.Containers[container].EndsBy; stated != cluster.Unset {
			end.At = min(end.At, stated)
			end.Moved = end.Moved || stated > end.At.Add(v.Policy.StuckAfter)
		}
		if v.ends[container] = end; end.Moved {
			v.marks[container] |= EndMoved
		}
	}
}

// RememberEnds is the next round's list, given the containers whose ends this round's claims wait for.
func (v *View) RememberEnds(awaited []int32) (next []memory.End) {
	type ending struct {
		at        cluster.Instant
		container int32
	}
	kept, others := slices.Clone(awaited), []ending(nil)
	for i := range int32(len(v.Containers)) {
		if c := &v.Containers[i]; v.Is(i, EndMoved) {
			kept = append(kept, i)
		} else if c.EndsBy != cluster.Unset && Alive(c) {
			others = append(others, ending{c.EndsBy, i})
		}
	}
	for container, end := range v.ends {
		if v.Containers[container].EndsBy == cluster.Unset {
			others = append(others, ending{end.At, container})
		}
	}
	if len(others) > mostEnds {
		slices.SortFunc(others, func(a, b ending) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.container, b.container)) })
	}
	for _, other := range others[:min(len(others), mostEnds)] {
		kept = append(kept, other.container)
	}
	slices.Sort(kept)
	for _, container := range slices.Compact(kept) {
		end, known := v.ends[container]
		if !known {
			end = memory.End{Run: v.RunOf(container), At: v.Containers[container].EndsBy}
		}
		next = append(next, end)
	}
	return next
}
