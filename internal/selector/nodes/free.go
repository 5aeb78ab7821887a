package nodes

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// freeRoom holds the room on some nodes that needs no victim. It follows the plan's changes whenever it is asked.
type freeRoom struct {
	plan  *plan.Plan
	nodes []int32
	// soon counts room that is coming free; now does not.
	soon, now resource.MaxTree
	read      int
	// skipped counts the nodes with room that searches have passed over, because they did not match.
	skipped int
}

// tightestOf is how many nodes with room are compared, to leave the large gaps for large requests.
const tightestOf = 16

// Free returns a node on which r fits with no victim, or None. It prefers one on which r can start now.
func (c *Chooser) Free(r *plan.Request) int32 {
	var f *freeRoom
	if own := c.freeInSet[r.Nodes]; own != nil {
		f = own.follow()
	} else {
		f = c.freeRoom(r.Partition)
	}
	f.skipped = 0
	node := f.tightest(&f.soon, r)
	if node != cluster.None && f.now.Leaf(f.slot(node)).Lacks(r.Size) != 0 {
		if now := f.tightest(&f.now, r); now != cluster.None {
			node = now
		}
	}
	// A set gets room of its own once skipping has cost several times as much as making that.
	if f.skipped > tightestOf {
		if c.skippedFor[r.Nodes] += f.skipped; c.skippedFor[r.Nodes] > 4*len(r.Nodes.Open) {
			c.freeInSet[r.Nodes] = c.newFreeRoom(r.Nodes.Open)
		}
	}
	return node
}

// FreeFor is how many containers of r fit on a node with no victim, leaving earmarked room alone.
func (c *Chooser) FreeFor(r *plan.Request, node int32) int64 {
	f := c.freeRoom(r.Partition)
	return f.soon.Leaf(f.slot(node)).Holds(r.Size)
}

func (c *Chooser) freeRoom(partition int32) *freeRoom {
	if c.free[partition] == nil {
		c.free[partition] = c.newFreeRoom(c.plan.Partitions[partition].Nodes)
	}
	return c.free[partition].follow()
}

func (c *Chooser) newFreeRoom(nodes []int32) *freeRoom {
	width := len(c.plan.Resources)
	return &freeRoom{plan: c.plan, nodes: nodes, soon: resource.NewMaxTree(len(nodes), width), now: resource.NewMaxTree(len(nodes), width), read: -len(nodes)}
}

func (f *freeRoom) follow() *freeRoom {
	p := f.plan
	if len(p.Changed)-f.read < len(f.nodes) {
		for ; f.read < len(p.Changed); f.read++ {
			node := p.Changed[f.read]
			if slot := f.slot(node); slot < len(f.nodes) && f.nodes[slot] == node && f.measure(slot) {
				f.soon.Raise(slot)
				f.now.Raise(slot)
			}
		}
		return f
	}
	for slot := range f.nodes {
		f.measure(slot)
	}
	f.soon.Build()
	f.now.Build()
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
	soon, now := f.soon.Leaf(slot), f.now.Leaf(slot)
	vacant, claimed, earmarked := p.Vacant(node), p.Claimed(node), p.Earmarked(node)
	for r, room := range p.Room(node) {
		wasSoon, wasNow := soon[r], now[r]
		soon[r] = max(room-earmarked[r], 0)
		now[r] = min(max(vacant[r]-claimed[r]-earmarked[r], 0), soon[r])
		changed = changed || soon[r] != wasSoon || now[r] != wasNow
	}
	return changed
}

func (f *freeRoom) tightest(tree *resource.MaxTree, r *plan.Request) int32 {
	best, least := cluster.None, 0.0
	capacity := f.plan.Partitions[r.Partition].Capacity
	// The request's nodes and the tree take turns to skip ahead.
	for rest, seen := r.Nodes.Open, 0; len(rest) > 0 && seen < tightestOf; {
		slot := tree.Next(f.slot(rest[0]), r.Size)
		if slot < 0 || slot >= len(f.nodes) {
			break
		}
		at, matches := slices.BinarySearch(rest, f.nodes[slot])
		if rest = rest[at:]; !matches {
			f.skipped++
			continue
		}
		rest, seen = rest[1:], seen+1
		left := 0.0
		for in, room := range tree.Leaf(slot) {
			left += float64(room) / float64(max(capacity[in], 1))
		}
		if best == cluster.None || left < least {
			best, least = f.nodes[slot], left
		}
	}
	return best
}
