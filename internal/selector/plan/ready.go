package plan

import (
	"github.com/preemptd/preemptd/internal/model/resource"
)

// readiness hands out the room that is free as the snapshot shows it.
type readiness struct {
	plan *Plan
	// left is what the ready claims leave of the free room, and unclaimed what all the claims so far do.
	left, unclaimed resource.Table
	// started is each queue's usage with the ready claims. A claim that waits for
	// a victim under a maximum is not ready either: starting it would pass the
	// maximum, and leave no claim for that victim to be taken for.
	started []resource.Table
}

// MarkReady sets how many containers of each claim can start now.
func (p *Plan) MarkReady() {
	r := readiness{p, p.vacant.Clone(), p.vacant.Clone(), make([]resource.Table, len(p.Usage))}
	for i := range p.Usage {
		r.started[i] = p.Usage[i].AtStart.Clone()
	}
	for node, held := range p.moving {
		r.left.Row(node).Sub(held)
		r.unclaimed.Row(node).Sub(held)
	}
	gangs := map[int32][]*Claim{}
	for i := range p.Claims {
		if c := &p.Claims[i]; p.GoesTogether(c.Request.App) {
			gangs[c.Request.App] = append(gangs[c.Request.App], c)
		}
	}
	for i := range p.Claims {
		c := &p.Claims[i]
		if !p.GoesTogether(c.Request.App) {
			r.start(c, r.fitting(c))
		} else if gang := gangs[c.Request.App]; gang[0] == c {
			r.startTogether(gang)
		}
		r.unclaimed.Row(c.Node).AddTimes(c.Request.Size, -c.Count)
	}
}

func (r *readiness) startTogether(gang []*Claim) {
	for i, c := range gang {
		if r.fitting(c) < c.Count {
			for _, undone := range gang[:i] {
				r.start(undone, -undone.Count)
			}
			return
		}
		r.start(c, c.Count)
	}
}

func (r *readiness) fitting(c *Claim) int64 {
	request, u := c.Request, &r.plan.Usage[c.Request.Partition]
	count := min(c.Count, r.left.Row(c.Node).Holds(request.Size))
	// One with victims of its own does not start in an earlier claim's room: that claim may have no right to take them in its place.
	for range r.plan.VictimsOf(c) {
		count = min(count, r.unclaimed.Row(c.Node).Holds(request.Size))
		break
	}
	for q := request.Leaf; u.capped(q); q = r.plan.Tree.Parent(q) {
		for in := range request.Held.All() {
			count = min(count, max(u.Max.Row(q)[in]-r.started[request.Partition].Row(q)[in], 0)/request.Size[in])
		}
	}
	return count
}

func (r *readiness) start(c *Claim, count int64) {
	request := c.Request
	c.Ready += count
	r.left.Row(c.Node).AddTimes(request.Size, -count)
	for q := request.Leaf; r.plan.Usage[request.Partition].capped(q); q = r.plan.Tree.Parent(q) {
		r.started[request.Partition].Row(q).AddTimes(request.Size, count)
	}
}
