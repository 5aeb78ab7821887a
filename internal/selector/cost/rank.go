package cost

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// ranks holds the distinct priorities that run in each leaf and in each app.
type ranks struct {
	plan          *plan.Plan
	inLeaf, inApp [][]int64
}

// of counts the lower app priorities in a container's queue, and then the lower
// container priorities in its app. The lowest rank is 1.
func (r *ranks) of(c *cluster.Container) int64 {
	app := &r.plan.Apps[c.App]
	return 1 + countBelow(r.appPriorities(app.Queue), app.Priority)<<32 + countBelow(r.containerPriorities(c.App), c.Priority)
}

// AppsBelow counts the distinct app priorities that run in a leaf and are lower than this one.
func (t *Table) AppsBelow(leaf int32, priority int64) int64 {
	return countBelow(t.ranks.appPriorities(leaf), priority)
}

func (r *ranks) appPriorities(leaf int32) []int64 {
	p := r.plan
	if r.inLeaf == nil {
		r.inLeaf = make([][]int64, len(p.Queues))
	}
	if r.inLeaf[leaf] == nil {
		found := []int64{}
		for _, i := range p.Tree.AppsUnder(leaf) {
			app := &p.Apps[i]
			for c := app.Containers.Start; c < app.Containers.End; c++ {
				if round.Alive(&p.Containers[c]) {
					found = append(found, app.Priority)
					break
				}
			}
		}
		r.inLeaf[leaf] = distinct(found)
	}
	return r.inLeaf[leaf]
}

func (r *ranks) containerPriorities(app int32) []int64 {
	p := r.plan
	if r.inApp == nil {
		r.inApp = make([][]int64, len(p.Apps))
	}
	if r.inApp[app] == nil {
		found, span := []int64{}, p.Apps[app].Containers
		for i := span.Start; i < span.End; i++ {
			if c := &p.Containers[i]; round.Alive(c) && (len(found) == 0 || c.Priority != found[len(found)-1]) {
				found = append(found, c.Priority)
			}
		}
		r.inApp[app] = distinct(found)
	}
	return r.inApp[app]
}

func distinct(values []int64) []int64 {
	slices.Sort(values)
	return slices.Compact(values)
}

func countBelow(sorted []int64, value int64) int64 {
	if len(sorted) == 0 || value <= sorted[0] {
		return 0
	}
	at, _ := slices.BinarySearch(sorted, value)
	return int64(at)
}
