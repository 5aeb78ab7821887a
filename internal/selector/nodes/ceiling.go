package nodes

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// ceiling holds no less than what claims on the same terms can free on each node of a set.
// It is stale once the plan has widened.
type ceiling struct {
	made plan.Mark
	// nodes are those on which something may be taken, and freed has a row for each.
	nodes []int32
	freed resource.Table
	// highest covers every node's room with what can be freed there. It has followed the plan's changes up to read.
	highest resource.Frontier
	read    int
	// next is the last node that worked, where the next search starts.
	next int
}

type ceilingKey struct {
	terms search.Terms
	set   *plan.NodeSet
}

// tally is scratch space with a row for each node.
type tally struct {
	amounts resource.Table
	count   []int32
}

// tallies returns the scratch space, which its user must leave all zeros.
func (c *Chooser) tallies() *tally {
	if p := c.plan; c.tally.count == nil {
		c.tally = tally{resource.NewTable(len(p.Nodes), len(p.Resources)), make([]int32, len(p.Nodes))}
	}
	return &c.tally
}

// knownCeiling returns the ceiling for q, if there is one that is not stale.
func (c *Chooser) knownCeiling(q *search.Query) *ceiling {
	known := c.ceilings[ceilingKey{q.Terms, q.Request.Nodes}]
	if known == nil || c.plan.WidenedSince(known.made) {
		return nil
	}
	// A victim of other terms can leave room over. That matters only to a request that would be ruled out.
	if known.highest.MayCover(q.Request.Size) {
		return known
	}
	changed, most := c.plan.Changed[known.read:], c.scratch
	if len(changed) > len(known.nodes) {
		changed = known.nodes
	}
	for _, node := range changed {
		if slot, found := slices.BinarySearch(known.nodes, node); found {
			known.highest.Add(c.mostRoom(known, slot, most))
		}
	}
	known.read = len(c.plan.Changed)
	return known
}

func (c *Chooser) mostRoom(in *ceiling, slot int, into resource.Vector) resource.Vector {
	node, freed := in.nodes[slot], in.freed.Row(int32(slot))
	for r, room := range c.plan.Room(node) {
		into[r] = room + min(freed[r], c.plan.Nodes[node].Capacity[r]-room)
	}
	return into
}

// newCeiling starts from all that the apps within reach hold. Searches that fail lower it.
func (c *Chooser) newCeiling(q *search.Query) *ceiling {
	p, set, tally := c.plan, q.Request.Nodes, c.tallies()
	var counted []int32
	count := func(container int32) {
		node := p.Containers[container].Node
		if !c.costs.IsCandidate(container) || p.Taken(container) || (q.Limited && !p.WithinLimit(q.Partition, p.Size(container))) {
			return
		}
		tally.amounts.Row(node).Add(p.Size(container))
		if tally.count[node]++; tally.count[node] == 1 {
			counted = append(counted, node)
		}
	}
	if len(set.Open) <= c.thresholds.Nodes {
		for _, node := range set.Open {
			for _, container := range c.costs.ContainersOn(node) {
				if item := &p.Containers[container]; item.Opportunistic || (q.Permission != nil && p.Apps[item.App].Queue != cluster.None && search.Reaches(q.Permission, item.App)) {
					count(container)
				}
			}
		}
	} else {
		c.eachInReach(&q.Terms, cluster.None, count)
	}

	made := &ceiling{made: p.Mark(), read: len(p.Changed), nodes: make([]int32, 0, min(len(counted), len(set.Open)))}
	for _, node := range set.Open {
		if tally.count[node] > 0 {
			made.nodes = append(made.nodes, node)
		}
	}
	made.freed = resource.NewTable(len(made.nodes), len(p.Resources))
	for slot, node := range made.nodes {
		copy(made.freed.Row(int32(slot)), tally.amounts.Row(node))
		made.highest.Add(c.mostRoom(made, slot, c.scratch))
	}
	for _, node := range counted {
		clear(tally.amounts.Row(node))
		tally.count[node] = 0
	}
	c.ceilings[ceilingKey{q.Terms, set}] = made
	return made
}

// eachInReach visits the guaranteed containers of the apps that the terms
// reach, and the opportunistic ones below a queue. Some may be in other partitions.
func (c *Chooser) eachInReach(t *search.Terms, opportunisticUnder int32, visit func(container int32)) {
	p := c.plan
	if t.Permission != nil {
		family := search.Family(t.Permission)
		if leaves := slices.Collect(t.Payers.All()); len(leaves) == 1 {
			family = leaves[0]
		}
		for _, app := range p.Tree.AppsUnder(family) {
			if span := p.Apps[app].Containers; span.Start < span.End && search.Reaches(t.Permission, app) {
				for i := span.Start; i < span.End; i++ {
					if !p.Containers[i].Opportunistic {
						visit(i)
					}
				}
			}
		}
	}
	for _, i := range p.Opportunistic {
		if leaf := p.AppOf(i).Queue; leaf != cluster.None && p.Tree.Under(leaf, opportunisticUnder) && t.Payers.Admits(leaf) {
			visit(i)
		}
	}
}

// searchUnder searches the nodes that a ceiling does not rule out, until enough have improved on best or been too dear.
func (c *Chooser) searchUnder(in *ceiling, q *search.Query, best *search.Set, enough int) {
	most, first := make(resource.Vector, len(c.plan.Resources)), in.next
	if enough >= len(in.nodes) {
		first = 0
	}
	var highest resource.Frontier
	for step := 0; step < len(in.nodes) && enough > 0 && c.ctx.Err() == nil; step++ {
		slot := (first + step) % len(in.nodes)
		if c.mostRoom(in, slot, most).Lacks(q.Request.Size) == 0 {
			if c.improveOn(q, in.nodes[slot], best); best.Exists {
				in.next, enough = slot, enough-1
				continue
			}
			c.search.MostFreed(&q.Terms, in.nodes[slot], in.freed.Row(int32(slot)))
			in.made = c.plan.Mark()
		}
		if !best.Exists {
			highest.Add(c.mostRoom(in, slot, most))
		}
	}
	if !best.Exists {
		in.highest = highest
	}
}
