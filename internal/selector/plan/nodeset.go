package plan

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// NodeSet is the nodes that match a request. Requests that match alike share one.
type NodeSet struct {
	// Open are schedulable and Cordoned are not. Both are sorted.
	Open, Cordoned []int32
	// largest holds the largest capacities. It is worked out when first needed.
	largest *resource.Frontier
}

// Has reports whether a node is in Open.
func (s *NodeSet) Has(node int32) bool {
	if int(node) < len(s.Open) && s.Open[node] == node {
		return true
	}
	_, found := slices.BinarySearch(s.Open, node)
	return found
}

// Len counts the matching nodes, cordoned or not.
func (s *NodeSet) Len() int { return len(s.Open) + len(s.Cordoned) }

// CouldFit reports whether some node that matches r is large enough when empty.
func (p *Plan) CouldFit(r *Request) bool {
	set := r.Nodes
	holds := func(node int32) bool { return p.Nodes[node].Capacity.Lacks(r.Size) == 0 }
	if set.largest == nil {
		if len(set.Open) > 0 && holds(set.Open[0]) {
			return true
		}
		set.largest = &resource.Frontier{}
		for _, node := range slices.Concat(set.Open, set.Cordoned) {
			set.largest.Add(p.Nodes[node].Capacity)
		}
	}
	return set.largest.MayCover(r.Size) &&
		(set.largest.Exact() || slices.ContainsFunc(set.Open, holds) || slices.ContainsFunc(set.Cordoned, holds))
}

type label struct{ key, value string }

// nodeSets makes the sets of one round, each once.
type nodeSets struct {
	cluster  *cluster.Cluster
	known    map[string]*NodeSet
	labelled map[label][]int32
	key      []byte
}

// matching returns the nodes of a partition that have all the labels and, unless only is nil, are in only.
func (s *nodeSets) matching(partition int32, labels map[string]string, only []int32) *NodeSet {
	var names []string
	if len(labels) > 0 {
		names = slices.Sorted(maps.Keys(labels))
	}
	s.key = binary.AppendVarint(s.key[:0], int64(partition))
	for _, name := range names {
		// Text never holds a NUL, so that can end each piece.
		s.key = append(s.key, "l"+name+"\x00"+labels[name]+"\x00"...)
	}
	if only != nil {
		s.key = append(s.key, 'n')
		for _, node := range only {
			s.key = binary.AppendVarint(s.key, int64(node))
		}
	}
	if known := s.known[string(s.key)]; known != nil {
		return known
	}

	var lists [][]int32
	if only != nil {
		lists = append(lists, only)
	}
	for _, name := range names {
		lists = append(lists, s.withLabel(label{name, labels[name]}))
	}
	if lists == nil {
		lists = append(lists, s.cluster.Partitions[partition].Nodes)
	}
	slices.SortFunc(lists, func(a, b []int32) int { return len(a) - len(b) })
	matched := lists[0]
	for _, list := range lists[1:] {
		matched = intersect(matched, list)
	}
	set := &NodeSet{Open: make([]int32, 0, len(matched))}
	for _, i := range matched {
		switch node := &s.cluster.Nodes[i]; {
		case node.Partition != partition:
		case node.Unschedulable:
			set.Cordoned = append(set.Cordoned, i)
		default:
			set.Open = append(set.Open, i)
		}
	}
	if s.known == nil {
		s.known = map[string]*NodeSet{}
	}
	s.known[string(s.key)] = set
	return set
}

func (s *nodeSets) withLabel(wanted label) []int32 {
	if s.labelled == nil {
		s.labelled = map[label][]int32{}
		for node := range int32(len(s.cluster.Nodes)) {
			for key, value := range s.cluster.Nodes[node].Labels {
				s.labelled[label{key, value}] = append(s.labelled[label{key, value}], node)
			}
		}
	}
	return s.labelled[wanted]
}

// intersect returns what two sorted lists share, in time that follows the short one.
func intersect(short, long []int32) []int32 {
	const walkUpTo = 16
	both, search := make([]int32, 0, len(short)), len(long) > walkUpTo*len(short)
	at := 0
	for _, node := range short {
		if search {
			at, _ = slices.BinarySearch(long, node)
		}
		for at < len(long) && long[at] < node {
			at++
		}
		if at < len(long) && long[at] == node {
			both = append(both, node)
		}
	}
	return both
}
