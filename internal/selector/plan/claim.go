package plan

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// Claim is room for Count containers of one request on one node. Only a claim for one container has victims.
type Claim struct {
	Request  *Request
	Selector Selector
	Node     int32
	Count    int64
	// Lacks is what the node was short of, and Maxima are those that were in the way.
	Lacks  resource.Set
	Maxima []Maximum
	// Recalled is 1 + the index of the remembered claim that it continues, or 0.
	Recalled int32
	// Ready is how many of Count can start now. MarkReady sets it.
	Ready int64
	// ReadyBy is the known end that it or its gang waits for, or 0. Postpone sets it.
	ReadyBy cluster.Instant
	// Moved is set if its room was held for a container of its app that has moved.
	Moved bool

	victims cluster.Span
	serial  int
}

// Add makes a claim and takes its victims. The result is good until the next.
func (p *Plan) Add(c Claim, victims []Choice) *Claim {
	r := c.Request
	usage := &p.Usage[r.Partition]
	var buffer [16]int64
	before := p.appendExcesses(buffer[:0], r)

	c.victims.Start = int32(len(p.victims))
	for _, choice := range victims {
		p.Take(Victim{Choice: choice, Selector: c.Selector, Claim: int32(len(p.Claims) + 1), For: &r.Claimant})
	}
	c.victims.End = int32(len(p.victims))
	p.serial++
	c.serial = p.serial
	p.Claims = append(p.Claims, c)
	p.hold(&c, c.Count)
	if usage.firstTaker == 0 && slices.ContainsFunc(victims, func(v Choice) bool { return !v.Awaited }) {
		usage.firstTaker = len(p.Claims)
	}
	p.noteExcesses(before, r)
	return &p.Claims[len(p.Claims)-1]
}

// Extend adds containers to a claim, and reports whether it could. It cannot in
// a trial, nor once a victim has been taken: the claim would go before the one that it owes its room to.
func (p *Plan) Extend(c *Claim, count int64) bool {
	if int(c.victims.Start) != len(p.victims) || p.Trying() {
		return false
	}
	before := p.appendExcesses(nil, c.Request)
	c.Count += count
	p.hold(c, count)
	p.noteExcesses(before, c.Request)
	return true
}

// hold accounts for count containers of a claim; a negative count drops them.
func (p *Plan) hold(c *Claim, count int64) {
	r := c.Request
	r.Claimed, r.Stated.claimedInAll = r.Claimed+count, r.Stated.claimedInAll+count
	p.apps[r.App].Topologies.hold(c.Node, count)
	p.apps[r.App].Claimed += count
	p.room.Row(c.Node).AddTimes(r.Size, -count)
	p.claimed.Row(c.Node).AddTimes(r.Size, count)
	p.shiftUsage(r.Partition, r.App, r.Size, 0, count)
	p.shiftStranded(c.Node, r.App, r.Size, 0, count)
	p.CapsLeft.Spend(r.Caps, r.App, r.Size, count)
	p.Changed = append(p.Changed, c.Node)
}

// appendExcesses lists by how much each parent of r's leaf is over its guarantee, in what r asks for.
func (p *Plan) appendExcesses(list []int64, r *Request) []int64 {
	for q := range p.Tree.Path(p.Tree.Parent(r.Leaf)) {
		for in := range r.Held.All() {
			list = append(list, max(p.Usage[r.Partition].PastGuarantee(q, in), 0))
		}
	}
	return list
}

// noteExcesses notices a claim that makes its family borrow more, which opens the family to others' claims.
func (p *Plan) noteExcesses(before []int64, r *Request) {
	var buffer [16]int64
	for i, after := range p.appendExcesses(buffer[:0], r) {
		if after > before[i] {
			p.widen()
			return
		}
	}
}
