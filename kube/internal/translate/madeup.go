package translate

import (
	"maps"
	"slices"

	"github.com/preemptd/preemptd/wire"
)

const (
	// RulePrefix starts the name of a resource that the bridge makes up to express a rule of placement.
	RulePrefix = "preemptd.io/"
	// maxMadeUp is small because each resource adds to the service's work on every container.
	maxMadeUp = 8
	// wholeNode is more than a node has pods.
	wholeNode = 10_000

	ballastNode = "(placement rules)"
	ballast     = 1 << 50
)

// madeUp has the resources that stand for rules about single nodes, such as a host port.
type madeUp struct {
	// nodes are the snapshot's.
	nodes []wire.Node
	names []string
	most  int
}

// add gives every node a capacity in a new resource, unless there are too many.
func (m *madeUp) add(rule string, capacity func(node uint) int64) (name string, ok bool) {
	name = RulePrefix + rule
	if len(m.names) >= m.most || slices.Contains(m.names, name) {
		return "", false
	}
	for i := range m.nodes {
		node := &m.nodes[i]
		if len(m.names) == 0 {
			node.Capacity = maps.Clone(node.Capacity)
		}
		node.Capacity[name] = capacity(uint(i))
	}
	m.names = append(m.names, name)
	return name, true
}

// ballast is a closed node for each partition with a vast amount of the made-up resources.
// The service takes a container's size, and quotas in percent, from a partition's
// totals, and so without it a pod with a host port would cost as much as a whole node.
func (m *madeUp) ballast(partitions []string) []wire.Node {
	if len(m.names) == 0 || len(partitions) == 0 {
		return nil
	}
	capacity := wire.Resources{}
	for _, name := range m.names {
		capacity[name] = ballast / int64(len(partitions))
	}
	var nodes []wire.Node
	for _, partition := range partitions {
		nodes = append(nodes, wire.Node{ID: ballastNode + partition, Capacity: capacity, Partition: partition, Unschedulable: true})
	}
	return nodes
}

func (p *placed) take(resource string, amount int64) {
	if p.app != nil {
		container := &p.app.Containers[p.at]
		container.Resources = plus(container.Resources, resource, amount)
	}
}

func (r *request) take(resource string, amount int64) {
	r.ways = slices.Clone(r.ways)
	for i := range r.ways {
		r.ways[i].resources = plus(r.ways[i].resources, resource, amount)
	}
}

// plus leaves resources as it is, since others share it.
func plus(resources wire.Resources, name string, amount int64) wire.Resources {
	sum := maps.Clone(resources)
	sum[name] += amount
	return sum
}

// couldShareNode is false if the requests have one pod between them, or if each pod takes most of any node.
func (b *builder) couldShareNode(requests []*request) bool {
	if len(requests) == 0 || len(requests) == 1 && len(requests[0].pieces()) == 1 && len(requests[0].pieces()[0].Pods) == 1 {
		return false
	}
	for name, largest := range b.resources.largest {
		small := func(w way) bool { return w.resources[name] <= largest/2 }
		if !slices.ContainsFunc(requests, func(r *request) bool { return slices.ContainsFunc(r.ways, small) }) {
			return false
		}
	}
	return true
}

// couldBeVictim is false for a pod that no claim of the request can take.
func (b *builder) couldBeVictim(pod *placed, r *request) bool {
	return pod.app != nil && pod.app.Queue != "" && pod.app != r.app &&
		(pod.app.Queue != r.app.Queue || slices.Contains(b.config.Policy.Selectors, "intra-queue"))
}
