package plan

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// NodeSet is the nodes that match a request. Requests that match alike share one.
type NodeSet struct {
	// Closed are cordoned, or drain before the request would end, and Open are the rest. Both are sorted.
	Open, Closed []int32
	// CutFrom is, for the nodes of one domain, how many are open in all domains.
	CutFrom int
	// largest holds the largest capacities. It and kinds are worked out when first needed.
	largest   *resource.Frontier
	kinds     []int32
	divisions map[*Topology]*division
}

// Has reports whether a node is in Open.
func (s *NodeSet) Has(node int32) bool {
	if int(node) < len(s.Open) && s.Open[node] == node {
		return true
	}
	_, found := slices.BinarySearch(s.Open, node)
	return found
}

// Len counts the matching nodes, open or not.
func (s *NodeSet) Len() int { return len(s.Open) + len(s.Closed) }

// CouldFit reports whether some node that matches r is large enough when empty.
func (p *Plan) CouldFit(r *Request) bool {
	set := r.Nodes
	holds := func(node int32) bool { return p.Nodes[node].Capacity.Lacks(r.Size) == 0 }
	if set.largest == nil {
		if len(set.Open) > 0 && holds(set.Open[0]) {
			return true
		}
		set.largest = &resource.Frontier{}
		for _, node := range slices.Concat(set.Open, set.Closed) {
			set.largest.Add(p.Nodes[node].Capacity)
		}
	}
	return set.largest.MayCover(r.Size) &&
		(set.largest.Exact() || slices.ContainsFunc(set.Open, holds) || slices.ContainsFunc(set.Closed, holds))
}

type label struct{ key, value string }

// nodeSets makes the sets of one round, each once.
type nodeSets struct {
	cluster    *cluster.Cluster
	known      map[string]*NodeSet
	labelled   map[label][]int32
	key        []byte
	topologies map[[2]string]*Topology
	// drains is each node's drainBy, in order.
	drains []cluster.Instant
}

func newNodeSets(c *cluster.Cluster) nodeSets {
	s := nodeSets{cluster: c, known: map[string]*NodeSet{}, topologies: map[[2]string]*Topology{}}
	for i := range c.Nodes {
		if by := c.Nodes[i].DrainBy; by != cluster.Unset {
			s.drains = append(s.drains, by)
		}
	}
	slices.Sort(s.drains)
	return s
}

// nodesFor is the nodes that match a request and have the label that its app must stay within.
func (p *Plan) nodesFor(r *cluster.Request) *NodeSet {
	ends := cluster.Instant(math.MaxInt64)
	if r.Duration > 0 {
		ends = p.Now.Add(r.Duration)
	}
	set := p.nodeSets.matching(r.Partition, r.NodeSelector, r.Nodes, ends)
	if t := p.apps[r.App].Topologies; t != nil && t.Required != nil {
		return &set.divided(t.Required).labelled
	}
	return set
}

// matching returns the nodes of a partition that have all the labels and, unless only is nil, are in only.
// Those that drain before ends are closed.
func (s *nodeSets) matching(partition int32, labels map[string]string, only []int32, ends cluster.Instant) *NodeSet {
	var names []string
	if len(labels) > 0 {
		names = slices.Sorted(maps.Keys(labels))
	}
	drained, _ := slices.BinarySearch(s.drains, ends)
	s.key = binary.AppendVarint(binary.AppendVarint(s.key[:0], int64(partition)), int64(drained))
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
		case node.Unschedulable || (node.DrainBy != cluster.Unset && node.DrainBy < ends):
			set.Closed = append(set.Closed, i)
		default:
			set.Open = append(set.Open, i)
		}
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
