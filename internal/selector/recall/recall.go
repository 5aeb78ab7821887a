// Package recall carries claims from round to round. It says what is left of the
// last round's, counts the strikes of apps that did not use theirs, and gives
// what the next round and the audit trail need to know of this round's.
package recall

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// Claim is one of last round's claims, set against this snapshot.
type Claim struct {
	*memory.Claim
	// App and Node are None, and Request nil, where they have gone.
	App, Node int32
	Request   *plan.Request
	// Pending is how many of its containers still wait.
	Pending int64
	// Victims are those that could still be taken. The first OnNode are on its node.
	Victims []cost.Candidate
	OnNode  int
	// Paid is set once a victim of its has been killed or has gone.
	Paid bool
	// Struck is set when it has cost its app a strike, and met when its app has started a container in its room.
	Struck, met bool
}

// WasReady reports whether any of it could start in the last round.
func (c *Claim) WasReady() bool { return c.ReadySince != cluster.Unset }

// stated is its request as that stands, whichever alternative it is for, or nil.
func (c *Claim) stated() *plan.Request {
	if c.Request == nil {
		return nil
	}
	return c.Request.Stated
}

// Round is what one round remembers of the last.
type Round struct {
	// Claims are in the order in which they were made.
	Claims []Claim

	plan     *plan.Plan
	strikes  map[int32]*strikes
	presence map[int32]map[int32]presence
}

// presence counts an app's running containers on a node, and those that started since the last round.
type presence struct{ running, started int64 }

// Read works out what is left of last round's claims. The plan must have no claims yet.
func Read(p *plan.Plan, costs *cost.Table) *Round {
	r := &Round{Claims: make([]Claim, len(p.Memory.Claims)), plan: p, strikes: map[int32]*strikes{}, presence: map[int32]map[int32]presence{}}
	findNode := cluster.Finder(p.Nodes, len(r.Claims), p.FindNode, func(n *cluster.Node) string { return n.ID })
	surplus := map[*plan.Request]int64{}
	for i := range r.Claims {
		c, remembered := &r.Claims[i], &p.Memory.Claims[i]
		*c = Claim{Claim: remembered, Node: findNode(remembered.Node), Request: p.Recalled[i], Pending: remembered.Count, Paid: remembered.Paid}
		if c.Request == nil {
			c.App = p.FindApp(remembered.App)
			continue
		}
		c.App = c.Request.App
		surplus[c.stated()] += c.Pending
	}
	for request := range surplus {
		surplus[request] -= request.Count
	}
	r.readVictims(costs)
	r.settleMet(surplus)
	r.dropSurplus(surplus)
	r.readStrikes()
	return r
}

func (r *Round) readVictims(costs *cost.Table) {
	p := r.plan
	counts := make([]int, len(r.Claims)+1)
	for i := range p.Open {
		counts[p.Open[i].Claim]++
	}
	all := make([]cost.Candidate, len(p.Open))
	for i := range r.Claims {
		r.Claims[i].Victims, all = all[:0:counts[i+1]], all[counts[i+1]:]
	}
	for i := range p.Open {
		open := &p.Open[i]
		if open.Claim == 0 {
			continue
		}
		c := &r.Claims[open.Claim-1]
		c.Paid = c.Paid || open.Ended || open.Killed()
		if open.Ended || c.Request == nil || !costs.IsCandidate(open.Index) || p.PartitionOf(open.Index) != c.Request.Partition {
			continue
		}
		c.Victims = append(c.Victims, costs.Describe(open.Index))
		if last := len(c.Victims) - 1; p.Containers[open.Index].Node == c.Node {
			c.Victims[last], c.Victims[c.OnNode] = c.Victims[c.OnNode], c.Victims[last]
			c.OnNode++
		}
	}
}

// settleMet takes off the containers that have started in the room held for
// them. Otherwise their claims would look for room a second time, and kill for it.
func (r *Round) settleMet(surplus map[*plan.Request]int64) {
	unexplained := map[[2]int32]int64{}
	var suspects []*Claim
	for i := range r.Claims {
		c := &r.Claims[i]
		if c.App == cluster.None {
			continue
		}
		here := r.presenceOf(c.App, c.Node)
		if started := max(here.started, here.running-c.Running); started > 0 {
			r.strikesOf(c.App).cleared = true
			unexplained[[2]int32{c.App, c.Node}] = started
			suspects = append(suspects, c)
		}
	}
	shrank := func(c *Claim) bool { return c.Request == nil || surplus[c.stated()] > 0 }
	slices.SortStableFunc(suspects, func(a, b *Claim) int {
		return cmp.Or(round.TrueFirst(shrank(a), shrank(b)), round.TrueFirst(a.WasReady(), b.WasReady()))
	})
	for _, c := range suspects {
		place := [2]int32{c.App, c.Node}
		if started := min(c.Pending, unexplained[place]); started > 0 && (shrank(c) || c.WasReady()) {
			unexplained[place] -= started
			surplus[c.stated()] -= started
			c.Pending, c.met = c.Pending-started, true
		}
	}
}

// dropSurplus cuts the claims of a request that has shrunk. Ready ones go
// first: if their containers did not start, another claim moves into their room.
func (r *Round) dropSurplus(surplus map[*plan.Request]int64) {
	var over []*Claim
	for i := range slices.Backward(r.Claims) {
		if c := &r.Claims[i]; c.Request != nil && surplus[c.stated()] > 0 {
			over = append(over, c)
		}
	}
	slices.SortStableFunc(over, func(a, b *Claim) int {
		return cmp.Or(round.TrueFirst(a.WasReady(), b.WasReady()), round.TrueFirst(!a.Paid, !b.Paid))
	})
	for _, c := range over {
		dropped := min(c.Pending, surplus[c.stated()])
		c.Pending -= dropped
		surplus[c.stated()] -= dropped
	}
}

func (r *Round) presenceOf(app, node int32) presence {
	p, span := r.plan, r.plan.Apps[app].Containers
	if span.Start == span.End {
		return presence{}
	}
	if r.presence[app] == nil {
		byNode := map[int32]presence{}
		for i := span.Start; i < span.End; i++ {
			if c := &p.Containers[i]; c.State == cluster.Running {
				here := byNode[c.Node]
				if here.running++; r.startedSinceLastRound(c) {
					here.started++
				}
				byNode[c.Node] = here
			}
		}
		r.presence[app] = byNode
	}
	return r.presence[app][node]
}

func (r *Round) startedSinceLastRound(c *cluster.Container) bool {
	return c.State == cluster.Running && c.Started > r.plan.Previous.Time && c.Started <= r.plan.Now
}
