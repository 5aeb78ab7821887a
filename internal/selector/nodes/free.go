package nodes

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// freeRoom holds the room on one partition's nodes that needs no victim. It
// follows the plan's changes whenever it is asked.
type freeRoom struct {
	plan  *plan.Plan
	nodes []int32
	// soon counts room that is coming free; now does not.
	soon, now maxTree
	read      int
}

// tightestOf is how many nodes with room are compared, to leave the large gaps for large requests.
const tightestOf = 16

// Free returns a node on which r fits with no victim, or None. It prefers one on which r can start now.
func (c *Chooser) Free(r *plan.Request) int32 {
	f := c.freeRoom(r.Partition)
	soon := f.tightest(&f.soon, r)
	if soon == cluster.None || f.now.leaf(f.slot(soon)).Lacks(r.Size) == 0 {
		return soon
	}
	if now := f.tightest(&f.now, r); now != cluster.None {
		return now
	}
	return soon
}

// FreeFor is how many containers of r fit on a node with no victim, leaving earmarked room alone.
func (c *Chooser) FreeFor(r *plan.Request, node int32) int64 {
	f := c.freeRoom(r.Partition)
	return f.soon.leaf(f.slot(node)).Holds(r.Size)
}

func (c *Chooser) freeRoom(partition int32) *freeRoom {
	p, f := c.plan, c.free[partition]
	if f == nil {
		nodes := p.Partitions[partition].Nodes
		f = &freeRoom{plan: p, nodes: nodes, soon: newMaxTree(len(nodes), len(p.Resources)), now: newMaxTree(len(nodes), len(p.Resources))}
		c.free[partition] = f
	} else if len(p.Changed)-f.read < len(f.nodes) {
		for ; f.read < len(p.Changed); f.read++ {
			if node := p.Changed[f.read]; p.Nodes[node].Partition == partition && f.measure(f.slot(node)) {
				f.soon.raise(f.slot(node))
				f.now.raise(f.slot(node))
			}
		}
		return f
	}
	for slot := range f.nodes {
		f.measure(slot)
	}
	f.soon.build()
	f.now.build()
	f.read = len(p.Changed)
	return f
}

func (f *freeRoom) slot(node int32) int {
	if len(f.nodes) == len(f.plan.Nodes) {
		return int(node)
	}
	slot, _ := slices.BinarySearch(f.nodes, node)
	return slot
}

func (f *freeRoom) measure(slot int) (changed bool) {
	p, node := f.plan, f.nodes[slot]
	if p.Nodes[node].Unschedulable {
		return false
	}
	soon, now := f.soon.leaf(slot), f.now.leaf(slot)
	vacant, claimed, earmarked := p.Vacant(node), p.Claimed(node), p.Earmarked(node)
	for r, room := range p.Room(node) {
		wasSoon, wasNow := soon[r], now[r]
		soon[r] = max(room-earmarked[r], 0)
		now[r] = min(max(vacant[r]-claimed[r]-earmarked[r], 0), soon[r])
		changed = changed || soon[r] != wasSoon || now[r] != wasNow
	}
	return changed
}

func (f *freeRoom) tightest(tree *maxTree, r *plan.Request) int32 {
	best, least := cluster.None, 0.0
	capacity := f.plan.Partitions[r.Partition].Capacity
	// The request's nodes and the tree take turns to skip ahead.
	for rest, seen := r.Nodes.Open, 0; len(rest) > 0 && seen < tightestOf; {
		slot := tree.next(f.slot(rest[0]), r.Size)
		if slot < 0 || slot >= len(f.nodes) {
			break
		}
		at, matches := slices.BinarySearch(rest, f.nodes[slot])
		if rest = rest[at:]; !matches {
			continue
		}
		rest, seen = rest[1:], seen+1
		left := 0.0
		for in, room := range tree.leaf(slot) {
			left += float64(room) / float64(max(capacity[in], 1))
		}
		if best == cluster.None || left < least {
			best, least = f.nodes[slot], left
		}
	}
	return best
}
