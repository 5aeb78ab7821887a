package selector

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// readiness hands out the room that is free as the snapshot shows it.
type readiness struct {
	*planner
	left resource.Table
	// started is each queue's usage with the ready claims. A claim that waits for
	// a victim under a maximum is not ready either: starting it would pass the
	// maximum, and leave no claim for that victim to be taken for.
	started []resource.Table
}

// markReady sets how many containers of each placement can start now.
func (p *planner) markReady() {
	r := readiness{p, p.vacant.Clone(), make([]resource.Table, len(p.usage))}
	for i := range p.usage {
		r.started[i] = p.usage[i].atStart.Clone()
	}
	gangs := map[int32][]*placement{}
	for i := range p.placements {
		if placed := &p.placements[i]; p.goesTogether(placed.ask.App) {
			gangs[placed.ask.App] = append(gangs[placed.ask.App], placed)
		}
	}
	for i := range p.placements {
		placed := &p.placements[i]
		if !p.goesTogether(placed.ask.App) {
			r.start(placed, r.fitting(placed))
		} else if gang := gangs[placed.ask.App]; gang[0] == placed {
			r.startTogether(gang)
		}
	}
}

func (r *readiness) startTogether(gang []*placement) {
	for i, placed := range gang {
		if r.fitting(placed) < placed.count {
			for _, undone := range gang[:i] {
				r.start(undone, -undone.count)
			}
			return
		}
		r.start(placed, placed.count)
	}
}

func (r *readiness) fitting(placed *placement) int64 {
	a, u := placed.ask, &r.usage[placed.ask.Partition]
	count := min(placed.count, r.left.Row(placed.node).Holds(a.size))
	for q := a.leaf; q != cluster.None && u.capped[q]; q = r.tree.parent[q] {
		for i := range a.held.All() {
			count = min(count, max(u.Max.Row(q)[i]-r.started[a.Partition].Row(q)[i], 0)/a.size[i])
		}
	}
	return count
}

func (r *readiness) start(placed *placement, count int64) {
	a := placed.ask
	placed.ready += count
	r.left.Row(placed.node).AddTimes(a.size, -count)
	for q := a.leaf; q != cluster.None && r.usage[a.Partition].capped[q]; q = r.tree.parent[q] {
		r.started[a.Partition].Row(q).AddTimes(a.size, count)
	}
}
