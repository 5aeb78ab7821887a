package cost

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

const (
	// youngestAge is the least time, in seconds, for which a job is expected to run on.
	youngestAge = 5 * 60
	// A request with more nodes than this is taken to have its part of its partition's turnover.
	countedNodes = 200
)

// turnover is the running jobs of some nodes, smallest first. Each is expected to run as long again as it has so far.
type turnover struct {
	sizes []float64
	// below sums size ÷ age over the jobs before each place, and from sums 1 ÷ age over the rest.
	below, from []float64
}

type turnoverKey struct {
	// nodes is nil for the whole partition.
	nodes     *plan.NodeSet
	partition int32
	lacks     resource.Set
}

// Turnover is how often in a second room of this size, with some of what r lacks, is likely to come free by itself on r's nodes.
func (t *Table) Turnover(r *plan.Request, lacks resource.Set, size float64) float64 {
	key, nodes, part := turnoverKey{r.Matching, r.Partition, lacks}, r.Matching.Open, 1.0
	if all := t.plan.Partitions[r.Partition].Nodes; len(nodes) > countedNodes {
		key.nodes, nodes, part = nil, all, float64(len(nodes))/float64(len(all))
	}
	if t.turnovers[key] == nil {
		t.turnovers[key] = t.turnoverOn(nodes, lacks)
	}
	jobs := t.turnovers[key]
	smaller, _ := slices.BinarySearch(jobs.sizes, size)
	return float64(part * (jobs.below[smaller]/size + jobs.from[smaller]))
}

// turnoverOn takes a gang as one job, and leaves out what is not expected to end.
func (t *Table) turnoverOn(nodes []int32, lacks resource.Set) *turnover {
	type job struct{ size, age float64 }
	p, jobs, gangs := t.plan, []job(nil), map[int32]int{}
	for _, node := range nodes {
		for _, i := range t.ContainersOn(node) {
			c, app := &p.Containers[i], p.AppOf(i)
			if !round.Alive(c) || app.Stateless || app.Queue == cluster.None || p.Held[c.Shape]&lacks == 0 {
				continue
			}
			at, known := gangs[c.App]
			if !known {
				if at, jobs = len(jobs), append(jobs, job{age: youngestAge}); app.MinContainers > 0 {
					gangs[c.App] = at
				}
			}
			jobs[at] = job{jobs[at].size + t.size(i), max(jobs[at].age, float64(p.Now.SecondsSince(c.Started)))}
		}
	}
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.age, b.age)) })
	sums := &turnover{make([]float64, len(jobs)), make([]float64, len(jobs)+1), make([]float64, len(jobs)+1)}
	for i, j := range jobs {
		sums.sizes[i], sums.below[i+1] = j.size, sums.below[i]+j.size/j.age
		last := len(jobs) - 1 - i
		sums.from[last] = sums.from[last+1] + 1/jobs[last].age
	}
	return sums
}
