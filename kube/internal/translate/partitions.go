package translate

import (
	"maps"
	"slices"

	"github.com/preemptd/preemptd/wire"
)

type partition struct {
	nodes nodeSet
	// largest has the most of each resource that one of the nodes has.
	largest wire.Resources
	// guarantees has the queues that are promised something here.
	guarantees map[string]bool
}

func (b *builder) partitions() map[string]*partition {
	partitions := map[string]*partition{}
	for i, node := range b.Snapshot.Nodes {
		p := partitions[node.Partition]
		if p == nil {
			p = &partition{b.nodes.none(), wire.Resources{}, map[string]bool{}}
			partitions[node.Partition] = p
		}
		p.nodes.Set(uint(i))
		for name, amount := range node.Capacity {
			p.largest[name] = max(p.largest[name], amount)
		}
	}
	for name, p := range partitions {
		for _, queue := range b.config.Queues {
			quota := queue.Partitions[name]
			if name == "" {
				quota = queue.Quota
			}
			p.guarantees[queue.Name] = len(quota.Guaranteed) > 0 || quota.GuaranteedPercent != nil
		}
	}
	return partitions
}

// choosePartition picks one for a request, which in Kubernetes may be allowed in
// several: the first by name that could hold it, preferring one in which its
// queue has a guarantee.
func (r *request) choosePartition(partitions map[string]*partition) {
	bestNodes, bestScore := r.allowed.Clone().ClearAll(), -1
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		p := partitions[name]
		nodes := r.allowed.Intersection(p.nodes)
		score := 0
		if nodes.Any() && slices.ContainsFunc(r.ways, func(w way) bool { return p.couldHold(w.resources) }) {
			score = 1
			if p.guarantees[r.app.Queue] {
				score = 2
			}
		}
		if score > bestScore {
			r.Partition, bestNodes, bestScore = name, nodes, score
		}
	}
	r.allowed = bestNodes
}

func (p *partition) couldHold(resources wire.Resources) bool {
	for name, amount := range resources {
		if amount > p.largest[name] {
			return false
		}
	}
	return true
}
