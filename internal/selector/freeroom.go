package selector

import (
	"math/bits"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// freeRoom finds the nodes of one partition that need no victim.
type freeRoom struct {
	*planner
	nodes []int32
	// soon counts room that is coming free; now does not.
	soon, now maxTree
	stale     []int32
}

// tightestOf is how many nodes with room are compared, to leave the large gaps for large requests.
const tightestOf = 16

// freeNode returns a node on which a fits with no victim, or None.
func (p *planner) freeNode(a *ask) int32 {
	f := p.free[a.Partition]
	if f == nil {
		nodes := p.Partitions[a.Partition].Nodes
		f = &freeRoom{p, nodes, newMaxTree(len(nodes), len(p.Resources)), newMaxTree(len(nodes), len(p.Resources)), nil}
		for slot := range nodes {
			f.measure(slot)
		}
		f.soon.build()
		f.now.build()
		p.free[a.Partition] = f
	}
	for _, node := range f.stale {
		slot := f.slot(node)
		f.measure(slot)
		f.soon.raise(slot)
		f.now.raise(slot)
	}
	f.stale = f.stale[:0]

	soon := f.tightest(&f.soon, a)
	if soon == cluster.None || f.now.leaf(f.slot(soon)).Lacks(a.size) == 0 {
		return soon
	}
	if now := f.tightest(&f.now, a); now != cluster.None {
		return now
	}
	return soon
}

// unclaimedHolds is how many of a fit on a node, leaving earmarked room alone.
func (p *planner) unclaimedHolds(a *ask, node int32) int64 {
	room, earmarked := p.room.Row(node), p.earmarked.Row(node)
	room.Sub(earmarked)
	defer room.Add(earmarked)
	return room.Holds(a.size)
}

func (f *freeRoom) touch(node int32) {
	if last := len(f.stale) - 1; last < 0 || f.stale[last] != node {
		f.stale = append(f.stale, node)
	}
}

func (f *freeRoom) slot(node int32) int {
	if len(f.nodes) == len(f.Nodes) {
		return int(node)
	}
	slot, _ := slices.BinarySearch(f.nodes, node)
	return slot
}

func (f *freeRoom) measure(slot int) {
	node := f.nodes[slot]
	if f.Nodes[node].Unschedulable {
		return
	}
	soon, now := f.soon.leaf(slot), f.now.leaf(slot)
	vacant, claimed, earmarked := f.vacant.Row(node), f.claimed.Row(node), f.earmarked.Row(node)
	for r, room := range f.room.Row(node) {
		soon[r] = max(room-earmarked[r], 0)
		now[r] = max(vacant[r]-claimed[r]-earmarked[r], 0)
	}
}

func (f *freeRoom) tightest(tree *maxTree, a *ask) int32 {
	best, least := cluster.None, 0.0
	capacity := f.Partitions[a.Partition].Capacity
	// The pool and the tree take turns to skip ahead.
	for rest, seen := a.pool.nodes, 0; len(rest) > 0 && seen < tightestOf; {
		slot := tree.next(f.slot(rest[0]), a.size)
		if slot < 0 || slot >= len(f.nodes) {
			break
		}
		at, inPool := slices.BinarySearch(rest, f.nodes[slot])
		if rest = rest[at:]; !inPool {
			continue
		}
		rest, seen = rest[1:], seen+1
		left := 0.0
		for r, room := range tree.leaf(slot) {
			left += float64(room) / float64(max(capacity[r], 1))
		}
		if best == cluster.None || left < least {
			best, least = f.nodes[slot], left
		}
	}
	return best
}

// maxTree is a binary tree over vectors in which each entry holds the most of
// each resource in any leaf below it.
type maxTree struct {
	leaves  int32
	entries resource.Table
}

func newMaxTree(slots, width int) maxTree {
	leaves := 1 << bits.Len(uint(max(slots, 1)-1))
	return maxTree{int32(leaves), resource.NewTable(2*leaves, width)}
}

func (t *maxTree) leaf(slot int) resource.Vector { return t.entries.Row(t.leaves + int32(slot)) }

func (t *maxTree) build() {
	for i := t.leaves - 1; i > 0; i-- {
		t.merge(i)
	}
}

// raise brings the entries above a leaf up to date.
func (t *maxTree) raise(slot int) {
	for i := (t.leaves + int32(slot)) / 2; i > 0 && t.merge(i); {
		i /= 2
	}
}

func (t *maxTree) merge(i int32) (changed bool) {
	entry, left, right := t.entries.Row(i), t.entries.Row(2*i), t.entries.Row(2*i+1)
	for r := range entry {
		most := max(left[r], right[r])
		changed, entry[r] = changed || entry[r] != most, most
	}
	return changed
}

// next returns the first slot at or after from in which size fits, or -1.
func (t *maxTree) next(from int, size resource.Vector) int {
	if t.entries.Row(1).Lacks(size) != 0 {
		return -1
	}
	for i := t.leaves + int32(from); ; {
		if t.entries.Row(i).Lacks(size) == 0 {
			if i >= t.leaves {
				return int(i - t.leaves)
			}
			i *= 2
			continue
		}
		// On to the next subtree to the right.
		i++
		i >>= bits.TrailingZeros32(uint32(i))
		if i == 1 {
			return -1
		}
	}
}
