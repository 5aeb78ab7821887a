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

// choosePartition picks one for a pod, which in Kubernetes may be allowed in
// several: the first by name that could hold it, preferring one in which its
// queue has a guarantee. It returns the allowed nodes there.
func choosePartition(partitions map[string]*partition, queue string, resources wire.Resources, allowed nodeSet) (string, nodeSet) {
	best, bestNodes, bestScore := "", allowed, -1
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		p := partitions[name]
		nodes := allowed.Intersection(p.nodes)
		score := 0
		if nodes.Any() && p.couldHold(resources) {
			score = 1
			if p.guarantees[queue] {
				score = 2
			}
		}
		if score > bestScore {
			best, bestNodes, bestScore = name, nodes, score
		}
	}
	return best, bestNodes
}

func (p *partition) couldHold(resources wire.Resources) bool {
	for name, amount := range resources {
		if amount > p.largest[name] {
			return false
		}
	}
	return true
}
