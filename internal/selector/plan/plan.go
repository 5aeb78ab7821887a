// Package plan is what a round has claimed and taken so far, and the cluster as
// it will stand once those victims have gone and those claims have started.
// It chooses nothing.
package plan

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/share"
)

// Plan is the one thing that the selectors change.
type Plan struct {
	*round.View
	Shares share.Shares
	Tree   Tree
	// Usage has an entry for each partition.
	Usage    []Usage
	Requests []Request
	// Recalled has the request of each of last round's claims, or nil where that has gone.
	Recalled []*Request
	// Claims are in the order in which they were made.
	Claims []Claim
	// BudgetLeft is how many more containers of each budget may be disrupted.
	BudgetLeft []int64
	// Changed logs each node whose room or candidates changed. A reader remembers how far it has read.
	Changed []int32
	// Opportunistic lists the running opportunistic containers.
	Opportunistic []int32
	// AnyKnownEnd is set if a running container has an endsBy, and AnyAlternatives if a request has any.
	AnyKnownEnd, AnyAlternatives bool
	// CapsLeft counts the claims and the gatherings.
	CapsLeft round.CapsLeft
	// KeepClaimants forbids taking an app whole once it has claims.
	KeepClaimants bool

	apps []App
	// These have a row for each node. See the methods of the same names.
	room, vacant, claimed, earmarked, gathered resource.Table
	// These have a row for each partition.
	limit, limitLeft resource.Table
	// victims is a stack, and may hold some that were put back. victimOf is
	// 1 + each container's place in it, or 0.
	victims  []Victim
	victimOf []int32
	// taken has victimOf as one bit each, which stays in the processor's cache.
	taken []uint64

	nodeSets nodeSets
	free     *freeRoom
	groups   int32
	// moving is the part of each node's Claimed that is held for moves.
	moving    map[int32]resource.Vector
	tolerance resource.Fraction
	// serial numbers the changes that a Mark tells apart, and widened is the last that opened up victims.
	serial, widened int
	trials          int
}

// App is how one app stands in the plan.
type App struct {
	// Alive counts its running containers that are neither leaving nor victims.
	Alive, Claimed int64
	// TakenWhole counts the victims that went as part of the whole app.
	TakenWhole int
	// Awaited counts its containers whose ends claims wait for.
	Awaited int
	// Version changes whenever one of its containers is taken or put back.
	Version int
	// Topologies is nil unless it has a within or a preferWithin.
	Topologies *Topologies
	requests   cluster.Span
	// movesTo is the nodes of the partition movesIn that its containers could move to.
	movesTo *NodeSet
	movesIn int32
}

// New starts a plan with no victims. Only one made withClaims follows the room
// on nodes and the usage of queues, which fifo has no use for.
func New(v *round.View, shares share.Shares, withClaims bool) *Plan {
	p := &Plan{
		View: v, Shares: shares,
		BudgetLeft: make([]int64, len(v.Budgets)),
		limit:      resource.NewTable(len(v.Partitions), len(v.Resources)),
		victims:    make([]Victim, 0, len(v.Open)),
		victimOf:   make([]int32, len(v.Containers)),
		taken:      make([]uint64, len(v.Containers)/64+1),
		tolerance:  resource.FractionOf(v.Policy.Tolerance),
	}
	for i, budget := range v.Budgets {
		p.BudgetLeft[i] = budget.Allowed
	}
	fraction := resource.FractionOf(v.Policy.RoundLimit)
	for i := range int32(len(v.Partitions)) {
		for r, capacity := range v.Partitions[i].Capacity {
			p.limit.Row(i)[r] = fraction.Floor(capacity)
		}
	}
	p.limitLeft = p.limit.Clone()
	if withClaims {
		p.Tree, p.apps, p.nodeSets = newTree(v.Cluster), make([]App, len(v.Apps)), newNodeSets(v.Cluster)
		p.moving, p.CapsLeft = map[int32]resource.Vector{}, v.NewCapsLeft()
		p.Claims = make([]Claim, 0, len(v.Memory.Claims))
		reservations := p.occupy()
		p.measureUsage(reservations)
		p.listRequests(reservations)
		p.recallRequests()
	}
	return p
}

// occupy puts the containers on their nodes, and returns the reservations.
func (p *Plan) occupy() (reservations []int32) {
	table := func() resource.Table { return resource.NewTable(len(p.Nodes), len(p.Resources)) }
	p.room, p.claimed, p.earmarked, p.gathered = table(), table(), table(), table()
	for n := range int32(len(p.Nodes)) {
		copy(p.room.Row(n), p.Nodes[n].Capacity)
	}
	var comingFree []int32
	for i := range int32(len(p.Containers)) {
		c := &p.Containers[i]
		if c.State != cluster.Running {
			if c.State == cluster.Reserved && !c.Leaving() && p.Apps[c.App].Queue != cluster.None {
				reservations = append(reservations, i)
			}
			continue
		}
		p.room.Row(c.Node).Sub(p.Shapes[c.Shape])
		p.AnyKnownEnd = p.AnyKnownEnd || c.EndsBy != cluster.Unset
		if c.Opportunistic {
			p.Opportunistic = append(p.Opportunistic, i)
		}
		if !c.Leaving() {
			p.apps[c.App].Alive++
		} else if !p.Stuck(c) {
			comingFree = append(comingFree, i)
		}
	}
	p.vacant = p.room.Clone()
	for _, i := range comingFree {
		p.room.Row(p.Containers[i].Node).Add(p.Size(i))
	}
	return reservations
}

// Room is what a node will have free. It is negative on one that is overfull, or on which room is gathered.
func (p *Plan) Room(node int32) resource.Vector { return p.room.Row(node) }

// Vacant is what a node has free as the snapshot shows it.
func (p *Plan) Vacant(node int32) resource.Vector { return p.vacant.Row(node) }

// Claimed is the room that is held on a node.
func (p *Plan) Claimed(node int32) resource.Vector { return p.claimed.Row(node) }

// Earmarked is the part of Room that last round's claims had, while they wait to be placed again.
func (p *Plan) Earmarked(node int32) resource.Vector { return p.earmarked.Row(node) }

// Earmark adds to Earmarked, or with a negative count takes away.
func (p *Plan) Earmark(node int32, size resource.Vector, count int64) {
	p.earmarked.Row(node).AddTimes(size, count)
	p.Changed = append(p.Changed, node)
}

// App is how an app stands.
func (p *Plan) App(app int32) *App { return &p.apps[app] }

// Missing is how many more claims a gang needs to reach minContainers.
func (p *Plan) Missing(app int32) int64 {
	return max(max(p.Apps[app].MinContainers-p.apps[app].Alive, 0)-p.apps[app].Claimed, 0)
}

// GoesTogether reports whether an app's claims are of no use one at a time.
func (p *Plan) GoesTogether(app int32) bool { return p.apps[app].Alive < p.Apps[app].MinContainers }

// Tolerated is the most that a queue with this guarantee may use and be left alone.
func (p *Plan) Tolerated(guarantee int64) int64 {
	return resource.SaturatingAdd(guarantee, p.tolerance.Floor(guarantee))
}
