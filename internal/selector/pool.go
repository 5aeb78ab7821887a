package selector

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// pool is the nodes that match a request. Requests that match alike share one.
type pool struct {
	id int
	// nodes are schedulable and cordoned are not. Both are sorted.
	nodes, cordoned []int32
	capacities      *frontier
}

func (p *pool) has(node int32) bool {
	_, found := slices.BinarySearch(p.nodes, node)
	return found
}

type label struct{ key, value string }

// pools makes and remembers the pools of a round.
type pools struct {
	*cluster.Cluster
	known    map[string]*pool
	labelled map[label][]int32
	key      []byte
}

// matching returns the pool of a partition's nodes that have all the labels and, unless only is nil, are in only.
func (ps *pools) matching(partition int32, labels map[string]string, only []int32) *pool {
	var keys []string
	if len(labels) > 0 {
		keys = slices.Sorted(maps.Keys(labels))
	}
	key := binary.AppendVarint(ps.key[:0], int64(partition))
	for _, name := range keys {
		// Text never holds a NUL, so it can end each piece.
		key = append(append(append(append(append(key, 'l'), name...), 0), labels[name]...), 0)
	}
	if only != nil {
		key = append(key, 'n')
		for _, node := range only {
			key = binary.AppendVarint(key, int64(node))
		}
	}
	ps.key = key
	if known := ps.known[string(key)]; known != nil {
		return known
	}

	// Each list of nodes to satisfy is sorted, so the shortest is checked against the others.
	lists := [][]int32{ps.Partitions[partition].Nodes}
	if only != nil {
		lists = append(lists, only)
	}
	for _, name := range keys {
		lists = append(lists, ps.withLabel(label{name, labels[name]}))
	}
	slices.SortStableFunc(lists, func(a, b []int32) int { return len(a) - len(b) })
	matched := lists[0]
	for _, list := range lists[1:] {
		matched = intersect(matched, list)
	}
	made := &pool{id: len(ps.known)}
	for _, node := range matched {
		if ps.Nodes[node].Unschedulable {
			made.cordoned = append(made.cordoned, node)
		} else {
			made.nodes = append(made.nodes, node)
		}
	}
	if ps.known == nil {
		ps.known = map[string]*pool{}
	}
	ps.known[string(key)] = made
	return made
}

func (ps *pools) withLabel(wanted label) []int32 {
	if ps.labelled == nil {
		ps.labelled = map[label][]int32{}
		for node := range int32(len(ps.Nodes)) {
			for key, value := range ps.Nodes[node].Labels {
				ps.labelled[label{key, value}] = append(ps.labelled[label{key, value}], node)
			}
		}
	}
	return ps.labelled[wanted]
}

// couldHold reports whether some node of the pool is large enough when empty.
func (ps *pools) couldHold(p *pool, size resource.Vector) bool {
	if p.capacities == nil {
		p.capacities = &frontier{}
		for _, node := range slices.Concat(p.nodes, p.cordoned) {
			p.capacities.add(ps.Nodes[node].Capacity)
		}
	}
	if covered := p.capacities.covers(size); !covered || !p.capacities.blurred {
		return covered
	}
	holds := func(node int32) bool { return ps.Nodes[node].Capacity.Lacks(size) == 0 }
	return slices.ContainsFunc(p.nodes, holds) || slices.ContainsFunc(p.cordoned, holds)
}

// intersect returns what two sorted lists share.
func intersect(a, b []int32) []int32 {
	if len(a) > len(b) {
		a, b = b, a
	}
	var both []int32
	for _, item := range a {
		if _, found := slices.BinarySearch(b, item); found {
			both = append(both, item)
		}
	}
	return both
}

// frontier is the largest of many vectors: what fits in one of them fits in one of these.
type frontier struct {
	points []resource.Vector
	// blurred is set once points have been merged to keep them few. It may
	// then cover a size that none of the vectors did.
	blurred bool
}

const frontierPoints = 32

func (f *frontier) covers(size resource.Vector) bool {
	return slices.ContainsFunc(f.points, func(point resource.Vector) bool { return point.Lacks(size) == 0 })
}

func (f *frontier) add(v resource.Vector) {
	if f.covers(v) {
		return
	}
	f.points = slices.DeleteFunc(f.points, func(point resource.Vector) bool { return v.Lacks(point) == 0 })
	if len(f.points) < frontierPoints {
		f.points = append(f.points, slices.Clone(v))
		return
	}
	f.blurred = true
	last := f.points[len(f.points)-1]
	for r, amount := range v {
		last[r] = max(last[r], amount)
	}
}
