package plan

import (
	"math"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// idle is the room that lending limits keep back and nothing uses, in one partition.
type idle struct {
	// own has a row for each queue. below adds up each queue's children, and its last row the top queues.
	own, below resource.Table
	top        int32
}

func (i *idle) under(parent int32) resource.Vector {
	if parent == cluster.None {
		return i.below.Row(i.top)
	}
	return i.below.Row(parent)
}

// follow brings a queue up to date. Its children must be.
func (i *idle) follow(u *Usage, q, parent int32) {
	for r := range u.Limited.All() {
		now := max(u.KeptBack.Row(q)[r]-u.Held(q, r), i.below.Row(q)[r])
		i.under(parent)[r] += now - i.own.Row(q)[r]
		i.own.Row(q)[r] = now
	}
}

// Lendable is how many more containers of r the lending limits allow in the room that is free.
func (p *Plan) Lendable(r *Request) int64 {
	count := int64(math.MaxInt64)
	for in := range (r.Held & p.Usage[r.Partition].Limited).All() {
		count = min(count, p.lendableIn(r, in))
	}
	return count
}

// lendableIn climbs from the leaf. What others keep back binds a claim only up to the queue whose guarantee covers it.
func (p *Plan) lendableIn(r *Request, in int) (count int64) {
	u, free, allowed := &p.Usage[r.Partition], p.FreeRoom(r.Partition)[in], int64(math.MaxInt64)
	for q := range p.Tree.Path(r.Leaf) {
		count = max(count, min(allowed, (u.Stated.Row(q)[in]-u.Held(q, in))/r.Size[in]))
		if others := u.idle.under(p.Tree.Parent(q))[in] - u.idle.own.Row(q)[in]; others > 0 {
			free -= others
			allowed = free / r.Size[in]
		}
	}
	return max(count, allowed)
}

// LendingLimitInTheWay is for a request that is not Lendable. It gives a resource in which it is not,
// all that is kept from it there, and a queue whose own limit keeps some of that.
func (p *Plan) LendingLimitInTheWay(r *Request) (in int, kept int64, queue int32) {
	u := &p.Usage[r.Partition]
	for in = range (r.Held & u.Limited).All() {
		if p.lendableIn(r, in) == 0 {
			break
		}
	}
	queue = cluster.None
	for q := range p.Tree.Path(r.Leaf) {
		if u.Held(q, in)+r.Size[in] <= u.Stated.Row(q)[in] {
			break
		}
		for _, sibling := range p.Tree.Siblings(q) {
			if own := u.idle.own.Row(sibling)[in]; sibling != q && own > 0 {
				if kept += own; queue == cluster.None || own > u.idle.own.Row(queue)[in] {
					queue = sibling
				}
			}
		}
	}
	for above := cluster.None; above != queue; {
		above = queue
		for _, child := range p.Queues[above].Children {
			if u.idle.own.Row(child)[in] > 0 && u.idle.under(above)[in] == u.idle.own.Row(above)[in] {
				queue = child
			}
		}
	}
	return in, kept, queue
}

// freeRoom adds up the room on the nodes that are open to all. It has followed the plan's changes up to read.
type freeRoom struct {
	byNode, byPartition resource.Table
	read                int
}

// FreeRoom is all that a partition will have free, leaving out nodes that are cordoned or draining.
func (p *Plan) FreeRoom(partition int32) resource.Vector {
	count := func(node int32) {
		if n := &p.Nodes[node]; !n.Unschedulable && n.DrainBy == cluster.Unset {
			counted, total := p.free.byNode.Row(node), p.free.byPartition.Row(n.Partition)
			for r, room := range p.Room(node) {
				total[r], counted[r] = total[r]-counted[r]+max(room, 0), max(room, 0)
			}
		}
	}
	if p.free == nil {
		p.free = &freeRoom{resource.NewTable(len(p.Nodes), len(p.Resources)), resource.NewTable(len(p.Partitions), len(p.Resources)), len(p.Changed)}
		for node := range int32(len(p.Nodes)) {
			count(node)
		}
	}
	for ; p.free.read < len(p.Changed); p.free.read++ {
		count(p.Changed[p.free.read])
	}
	return p.free.byPartition.Row(partition)
}

// CoversGuarantees reports whether the free room is enough, in all that r asks for, for what other leaves still ask of their guarantees.
func (p *Plan) CoversGuarantees(r *Request) bool {
	u := &p.Usage[r.Partition]
	for in := range r.Held.All() {
		free := p.FreeRoom(r.Partition)[in]
		for q := range int32(len(p.Queues)) {
			if q != r.Leaf && len(p.Queues[q].Children) == 0 {
				free -= max(min(u.Guaranteed.Row(q)[in], u.Used.Row(q)[in]+u.Pending.Row(q)[in])-u.Held(q, in), 0)
			}
		}
		if free < 0 {
			return false
		}
	}
	return true
}
