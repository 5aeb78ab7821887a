package selector

import (
	"math"
	"math/bits"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/share"
)

// usage is how the queues of one partition stand in the plan.
type usage struct {
	*share.Partition
	// atStart is running before any victim. Neither counts reservations.
	atStart, running, claimed resource.Table
	tolerated                 resource.Table
	// overGuarantee and overFair are the resources in which a queue borrows beyond each.
	overGuarantee, overFair []resource.Set
	// unguaranteed is set for a queue that is guaranteed nothing.
	unguaranteed []bool
	// capped is set for a queue that has a maximum, or is under one.
	capped []bool
	// free is the room that is free, or coming free, before any claim.
	free  resource.Vector
	users map[int32]*userSplit
}

func (p *planner) newUsage(reservations []int32) []usage {
	all, queues := make([]usage, len(p.Partitions)), len(p.Queues)
	for i := range all {
		all[i] = usage{
			Partition: &p.shares[i], running: p.shares[i].Used.Clone(),
			claimed: resource.NewTable(queues, len(p.Resources)), tolerated: resource.NewTable(queues, len(p.Resources)),
			overGuarantee: make([]resource.Set, queues), overFair: make([]resource.Set, queues),
			unguaranteed: make([]bool, queues), capped: make([]bool, queues),
		}
	}
	for _, i := range reservations {
		for q := p.AppOf(i).Queue; q != cluster.None && !p.Containers[i].Opportunistic; q = p.tree.parent[q] {
			all[p.PartitionOf(i)].running.Row(q).Sub(p.Size(i))
		}
	}
	for i := range all {
		u := &all[i]
		u.atStart, u.free = u.running.Clone(), make(resource.Vector, len(p.Resources))
		for _, node := range p.Partitions[i].Nodes {
			for r, room := range p.room.Row(node) {
				if room > 0 && !p.Nodes[node].Unschedulable {
					u.free[r] += room
				}
			}
		}
		for _, q := range p.TopDown {
			parent := p.tree.parent[q]
			u.capped[q] = parent != cluster.None && u.capped[parent]
			for r, stated := range u.Stated.Row(q) {
				u.tolerated.Row(q)[r] = p.tolerated(stated)
				u.capped[q] = u.capped[q] || u.Max.Row(q)[r] != resource.Unlimited
			}
			u.unguaranteed[q] = u.Stated.Row(q).Held() == 0
			u.assess(q, len(p.Queues[q].Children) == 0)
		}
	}
	return all
}

// shiftRunning adds (1) or removes (-1) running containers of an app.
func (p *planner) shiftRunning(partition, app int32, size resource.Vector, sign int64) {
	u, leaf := &p.usage[partition], p.Apps[app].Queue
	for q := leaf; q != cluster.None; q = p.tree.parent[q] {
		u.running.Row(q).AddTimes(size, sign)
		u.assess(q, q == leaf)
	}
	if u.users != nil && u.users[leaf] != nil {
		u.users[leaf].running.Row(p.census.userOf[app]).AddTimes(size, sign)
	}
}

func (p *planner) shiftClaimed(a *ask, count int64) {
	u := &p.usage[a.Partition]
	for q := a.leaf; q != cluster.None; q = p.tree.parent[q] {
		u.claimed.Row(q).AddTimes(a.size, count)
		u.assess(q, q == a.leaf)
	}
	if split := u.users[a.leaf]; split != nil {
		split.claimed.Row(p.census.userOf[a.App]).AddTimes(a.size, count)
	}
}

// assess works out whether a queue is a borrower. Room that it has only been
// promised never makes it one. But a parent that is one already answers for its
// leaves' claims too.
func (u *usage) assess(q int32, isLeaf bool) {
	claimed, atStart, tolerated, fair := u.claimed.Row(q), u.atStart.Row(q), u.tolerated.Row(q), u.Fair.Row(q)
	var overGuarantee, overFair resource.Set
	for r, amount := range u.running.Row(q) {
		if !isLeaf && atStart[r] > tolerated[r] {
			amount += claimed[r]
		}
		if amount > tolerated[r] {
			overGuarantee = overGuarantee.With(r)
		}
		if amount > fair[r] {
			overFair = overFair.With(r)
		}
	}
	u.overGuarantee[q], u.overFair[q] = overGuarantee, overFair
}

// borrowing counts the resources in which a's ancestors are borrowers.
func (p *planner) borrowing(a *ask) int {
	u, count := &p.usage[a.Partition], 0
	for q := p.tree.parent[a.leaf]; q != cluster.None; q = p.tree.parent[q] {
		count += bits.OnesCount64(uint64(u.overGuarantee[q])) + bits.OnesCount64(uint64(u.overFair[q]))
	}
	return count
}

// held is a queue's usage with its claims.
func (u *usage) held(q int32, r int) int64 { return u.running.Row(q)[r] + u.claimed.Row(q)[r] }

// fitsUnder is how many more of size a queue can have within bound, in the tested resources.
func (u *usage) fitsUnder(bound resource.Table, q int32, size resource.Vector, tested resource.Set) int64 {
	count := int64(math.MaxInt64)
	for r := range tested.All() {
		count = min(count, max(bound.Row(q)[r]-u.held(q, r), 0)/size[r])
	}
	return count
}

// underMax is how many more containers of a no maximum forbids.
func (p *planner) underMax(a *ask) int64 {
	u, count := &p.usage[a.Partition], int64(math.MaxInt64)
	for q := a.leaf; q != cluster.None && u.capped[q]; q = p.tree.parent[q] {
		count = min(count, u.fitsUnder(u.Max, q, a.size, a.held))
	}
	return count
}

// queueTree answers questions about ancestry in constant time.
type queueTree struct {
	parent, depth []int32
	// fence is the nearest fence at or above each queue, or None.
	fence []int32
	// subtree is the range of each queue's family in a depth-first numbering.
	subtree []cluster.Span
}

func newQueueTree(c *cluster.Cluster) queueTree {
	column := func() []int32 { return make([]int32, len(c.Queues)) }
	t := queueTree{column(), column(), column(), make([]cluster.Span, len(c.Queues))}
	next := int32(0)
	var visit func(queues []int32, fence int32)
	visit = func(queues []int32, fence int32) {
		for _, q := range queues {
			t.parent[q], t.depth[q], t.fence[q], t.subtree[q].Start = c.Queues[q].Parent, c.Queues[q].Depth, fence, next
			if c.Queues[q].Fence {
				t.fence[q] = q
			}
			next++
			visit(c.Queues[q].Children, t.fence[q])
			t.subtree[q].End = next
		}
	}
	visit(c.Roots, cluster.None)
	return t
}

// under reports whether q is ancestor or lies below it. None stands for the root.
func (t *queueTree) under(q, ancestor int32) bool {
	if ancestor == cluster.None || q == cluster.None {
		return ancestor == cluster.None
	}
	at, family := t.subtree[q].Start, t.subtree[ancestor]
	return family.Start <= at && at < family.End
}
