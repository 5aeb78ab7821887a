package bridge

import (
	"hash/crc32"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/bits-and-blooms/bitset"

	"github.com/preemptd/preemptd/wire"
)

// These keep a snapshot within the service's limits.
const (
	// mentionBudget bounds how often the nodes of large sets are mentioned, in lists and in labels together.
	mentionBudget = 250_000
	// A set of up to sampleSize nodes is always listed, unless that would pass maxListEntries in all.
	sampleSize     = 24
	maxListEntries = 3_000_000
)

// Confined is a request that may run only on some nodes.
type Confined struct {
	App     string
	Request *wire.Request
	// Nodes has a bit for each of the snapshot's nodes, by its index. Later bits are ignored.
	Nodes *bitset.BitSet
}

// NameNodes writes each request's allowed nodes in the shortest way: not at all
// for a whole partition, as a list, or as one of up to maxLabels made-up labels
// when requests share a large set. Past a budget a request gets a part of its
// set, which keeps the nodes of its last claims. That can leave it unserved, but
// never frees a node that it cannot use.
func NameNodes(nodes []wire.Node, requests []Confined, lastClaims []wire.Claim, maxLabels int) {
	claimed := map[[2]string][]uint{}
	index := make(map[string]uint, len(nodes))
	for i, node := range nodes {
		index[node.ID] = uint(i)
	}
	for _, claim := range lastClaims {
		if i, ok := index[claim.Node]; ok {
			key := [2]string{claim.App, claim.Request}
			claimed[key] = append(claimed[key], i)
		}
	}
	small := uint(min(sampleSize, max(1, maxListEntries/max(1, len(requests)))))
	budget := uint(mentionBudget)
	for _, g := range groupBySet(nodes, requests) {
		count := g.set.Count()
		switch {
		case count <= small || count <= budget && len(g.requests) == 1:
			names := nodeNames(nodes, g.set)
			for _, r := range g.requests {
				r.Request.Nodes = names
			}
		case count <= budget && maxLabels > 0:
			maxLabels--
			label := labelNodes(nodes, g)
			for _, r := range g.requests {
				r.Request.NodeSelector = map[string]string{label: "y"}
			}
		default:
			for _, r := range g.requests {
				r.Request.Nodes = nodeNames(nodes, sample(r, g.set, small, claimed[[2]string{r.App, r.Request.ID}]))
			}
			continue
		}
		if count > small {
			budget -= count
		}
	}
}

type nodeGroup struct {
	set      *bitset.BitSet
	key      []byte
	requests []Confined
}

// groupBySet leaves out the requests that may use all their partition. The sets
// that serve the most requests come first, and then the oldest.
func groupBySet(nodes []wire.Node, requests []Confined) []*nodeGroup {
	partitions, all := map[string]*bitset.BitSet{}, bitset.New(uint(len(nodes))).SetAll()
	for i, node := range nodes {
		if partitions[node.Partition] == nil {
			partitions[node.Partition] = bitset.New(uint(len(nodes)))
		}
		partitions[node.Partition].Set(uint(i))
	}
	var groups []*nodeGroup
	byKey, byPointer := map[string]*nodeGroup{}, map[*bitset.BitSet]*nodeGroup{}
	for _, r := range requests {
		if whole := partitions[r.Request.Partition]; whole == nil || r.Nodes.IntersectionCardinality(whole) == whole.Count() {
			continue
		}
		g := byPointer[r.Nodes]
		if g == nil {
			set := all.Clone()
			set.InPlaceIntersection(r.Nodes)
			key, _ := set.MarshalBinary() // It writes to memory.
			if g = byKey[string(key)]; g == nil {
				g = &nodeGroup{set: set, key: key}
				byKey[string(key)], groups = g, append(groups, g)
			}
			byPointer[r.Nodes] = g
		}
		g.requests = append(g.requests, r)
	}
	slices.SortStableFunc(groups, func(a, b *nodeGroup) int { return len(b.requests) - len(a.requests) })
	return groups
}

// labelNodes names a set by its content, so that the label stays from round to round.
// No scheduler's own label has a "#".
func labelNodes(nodes []wire.Node, g *nodeGroup) string {
	hash := fnv.New64a()
	hash.Write(g.key)
	label := "#" + strconv.FormatUint(hash.Sum64(), 36)
	for i := range g.set.EachSet() {
		if nodes[i].Labels == nil {
			nodes[i].Labels = map[string]string{}
		}
		nodes[i].Labels[label] = "y"
	}
	return label
}

// nodeNames is never nil, which would allow every node.
func nodeNames(nodes []wire.Node, set *bitset.BitSet) []string {
	names := make([]string, 0, set.Count())
	for i := range set.EachSet() {
		names = append(names, nodes[i].ID)
	}
	return names
}

// sample spreads requests over their set.
func sample(r Confined, set *bitset.BitSet, size uint, claimed []uint) *bitset.BitSet {
	part := bitset.New(set.Len())
	for _, i := range claimed {
		part.SetTo(i, set.Test(i))
	}
	wanted := min(set.Count(), size+uint(max(1, r.Request.Count))-1)
	skip := uint(crc32.ChecksumIEEE([]byte(r.App+r.Request.ID))) % (set.Count() - wanted + 1)
	_, run := set.NextSetMany(set.Select(skip), make([]uint, wanted))
	for _, i := range run {
		part.Set(i)
	}
	return part
}
