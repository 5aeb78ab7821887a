// Package gather holds room for a request that has waited long, as that room comes free by itself.
package gather

import (
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// Unit is what gathers as one: a request, or with a nil Request all that a gang is short of.
type Unit struct {
	App     int32
	Request *plan.Request
}

// Gatherer holds the gatherings of one plan.
type Gatherer struct {
	plan  *plan.Plan
	costs *cost.Table
	// all is in the order in which units first gathered, last round's first.
	all    []*gathering
	byUnit map[Unit]*gathering
	// booked is the room that each node holds for gatherings, or did in the last round and may again.
	booked map[int32]resource.Vector
	// closed counts the nodes in booked, by partition.
	closed  []int64
	soonest map[int32][]ending
	// eventual is there once it has been asked for, and has followed the plan's changes up to read.
	eventual *resource.MaxTree
	read     int
	fraction resource.Fraction
	// rests has the end of each app's rest, by its id.
	rests map[string]cluster.Instant
	// orphans has a gathering of each app whose request has gone. Its next takes up where that left off.
	orphans map[int32]memory.Gathering
}

type gathering struct {
	Unit
	memory.Gathering
	selector string
	places   []place
	// held is set while the plan holds its places. Otherwise they are only where it would like to be.
	held bool
	// keepsTurn is set if it is to be remembered although it holds nothing.
	keepsTurn bool
}

type place struct {
	request *plan.Request
	node    int32
	count   int64
}

// A gathering that comes no nearer for this long lets go, for as long again.
const stallAfter = wire.Duration(time.Hour)

// New reads last round's gatherings.
func New(p *plan.Plan, costs *cost.Table) *Gatherer {
	g := &Gatherer{
		plan: p, costs: costs, byUnit: map[Unit]*gathering{}, booked: map[int32]resource.Vector{},
		closed: make([]int64, len(p.Partitions)), soonest: map[int32][]ending{},
		fraction: resource.FractionOf(p.Policy.GatherLimit), rests: map[string]cluster.Instant{}, orphans: map[int32]memory.Gathering{},
	}
	for _, remembered := range p.Memory.Gatherings {
		unit := Unit{App: p.FindApp(remembered.App)}
		unit.Request = p.Request(unit.App, remembered.Request)
		if p.Now < remembered.RestUntil {
			g.rests[remembered.App] = max(g.rests[remembered.App], remembered.RestUntil)
		}
		if unit.App == cluster.None || remembered.Places == nil || p.Policy.GatherLimit == 0 {
			continue
		}
		if (unit.Request == nil) != (remembered.Request == "") || (unit.Request == nil) != (p.Missing(unit.App) > 0) {
			g.orphans[unit.App] = remembered
			continue
		}
		own := g.add(unit, remembered)
		for _, was := range remembered.Places {
			if r, node := p.Request(unit.App, was.Request).Way(was.Alternative), p.FindNode(was.Node); r != nil && node != cluster.None && r.Nodes.Has(node) {
				own.places = append(own.places, place{r, node, min(was.Count, r.Count)})
			}
		}
		g.book(own.places, 1)
	}
	return g
}

func (g *Gatherer) add(unit Unit, state memory.Gathering) *gathering {
	own := &gathering{Unit: unit, Gathering: state}
	g.all, g.byUnit[unit] = append(g.all, own), own
	return own
}

func (g *Gatherer) book(places []place, sign int64) {
	for _, at := range places {
		partition := g.plan.Nodes[at.node].Partition
		if g.booked[at.node] == nil {
			g.booked[at.node] = make(resource.Vector, len(g.plan.Resources))
			g.closed[partition]++
		}
		if g.booked[at.node].AddTimes(at.request.Size, sign*at.count); g.booked[at.node].Held() == 0 {
			delete(g.booked, at.node)
			g.closed[partition]--
		}
		g.measure(at.node)
	}
}

func (g *Gatherer) setHeld(own *gathering, held bool) {
	if own == nil || own.held == held {
		return
	}
	own.held = held
	for _, at := range own.places {
		if held {
			g.plan.Gather(at.request, at.node, at.count)
		} else {
			g.plan.Gather(at.request, at.node, -at.count)
		}
	}
}

// Lift lets go of a unit's room, so that it can try to claim. It returns the selector under which it gathered, or "".
func (g *Gatherer) Lift(unit Unit) string {
	own := g.byUnit[unit]
	if own == nil {
		return ""
	}
	g.setHeld(own, false)
	return own.selector
}

// Earlier yields the units that gathered in the last round and do not now, and for how many containers.
func (g *Gatherer) Earlier() iter.Seq2[Unit, int64] {
	return func(yield func(Unit, int64) bool) {
		for _, own := range g.all {
			var count int64
			for _, at := range own.places {
				count += at.count
			}
			if !own.held && count > 0 && !yield(own.Unit, count) {
				return
			}
		}
	}
}

// KeepTurn has the next round take a unit for one that gathered in this one.
func (g *Gatherer) KeepTurn(unit Unit) { g.byUnit[unit].keepsTurn = true }

// EarlierNode is one on which a unit last gathered, or None.
func (g *Gatherer) EarlierNode(unit Unit) int32 {
	if own := g.byUnit[unit]; own != nil && len(own.places) > 0 {
		return own.places[0].node
	}
	return cluster.None
}

// Without runs look on the plan as it would be if the unit gathered nothing.
func (g *Gatherer) Without(unit Unit, look func()) {
	own := g.byUnit[unit]
	held := own != nil && own.held
	g.setHeld(own, false)
	look()
	g.setHeld(own, held)
}

// Due reports whether a unit has waited long enough to gather.
func (g *Gatherer) Due(unit Unit, pendingSince cluster.Instant) bool {
	p := g.plan
	return p.Policy.GatherLimit > 0 && pendingSince != cluster.Unset && p.Now >= pendingSince.Add(p.Policy.GatherAfter) && g.rests[p.Apps[unit.App].ID] == 0
}

// MayStart is false for a unit that has not gathered yet, and surely cannot find nodes for so many containers of any of these requests.
func (g *Gatherer) MayStart(unit Unit, requests []*plan.Request, count int64) bool {
	if own := g.byUnit[unit]; own != nil && own.places != nil {
		return true
	}
	var held int64
	for _, r := range requests {
		for _, way := range g.plan.Ways(r) {
			nodes := int64(len(way.Nodes.Open))
			if closed := g.closed[way.Partition]; closed > 0 {
				nodes = min(nodes, max(g.limit(way.Partition)-closed, 0))
			}
			if nodes > 0 {
				held += nodes * min(g.eventualRoom().Most().Holds(way.Size), way.Remaining(), math.MaxInt32)
			}
		}
	}
	return held >= min(count, math.MaxInt32)
}

// limit is how many of a partition's nodes may gather at once.
func (g *Gatherer) limit(partition int32) int64 {
	return g.fraction.Floor(int64(len(g.plan.Partitions[partition].Nodes)))
}

// Hold gathers for the requests of a unit that has just failed to claim, as far as they are entitled.
// It gathers for all of missing or for none, or with a missing of 0 for as many as it can, and reports whether it does.
func (g *Gatherer) Hold(unit Unit, selector string, members []*plan.Request, missing int64, entitled func(*plan.Request) int64) bool {
	p, own := g.plan, g.byUnit[unit]
	var earlier []place
	if own != nil {
		earlier = own.places
		g.book(earlier, -1)
	}
	places := g.place(members, missing, entitled, earlier)
	if places == nil {
		// A later selector may yet find it entitled.
		g.book(earlier, 1)
		return false
	}
	if own == nil {
		own = g.add(unit, g.orphans[unit.App])
		if own.Gathering.App, own.Gathering.Request = p.Apps[unit.App].ID, ""; unit.Request != nil {
			own.Gathering.Request = unit.Request.Claimant.Request
		}
	}
	own.places, own.selector, own.held = places, selector, true
	g.followProgress(own)
	return true
}

// followProgress makes a gathering let go once it has stalled.
func (g *Gatherer) followProgress(own *gathering) {
	p := g.plan
	var short float64
	var count, before int64
	lastEnd := cluster.Instant(0)
	for _, at := range own.places {
		lacking, wait := g.outlook(at.node, nil)
		short, count, lastEnd = short+float64(lacking*float64(at.count)), count+at.count, max(lastEnd, wait.knownBy)
	}
	for _, was := range own.Places {
		before += was.Count
	}
	// Asking for more or less comes no nearer. Getting some of it does.
	switch {
	case before == 0:
		own.Since, own.Short, own.Nearer = p.Now, short, p.Now
	case count != before && p.App(own.Unit.App).Claimed == 0:
		own.Short = short
	case count != before || short < own.Short:
		own.Short, own.Nearer = short, p.Now
	}
	if p.Now >= own.Nearer.Add(stallAfter) && (lastEnd > p.Now.Add(stallAfter) || short == 0) {
		g.setHeld(own, false)
		g.book(own.places, -1)
		own.places, g.rests[own.Gathering.App] = nil, p.Now.Add(stallAfter)
	}
}

// Status is since when a unit has gathered and on how many nodes, or until when it rests.
func (g *Gatherer) Status(unit Unit) (since cluster.Instant, nodes int, restUntil cluster.Instant) {
	own := g.byUnit[unit]
	if own == nil || !own.held {
		return 0, 0, g.rests[g.plan.Apps[unit.App].ID]
	}
	distinct := map[int32]bool{}
	for _, at := range own.places {
		distinct[at.node] = true
	}
	return own.Since, len(distinct), 0
}

// Any reports whether some node of a partition gathers.
func (g *Gatherer) Any(partition int32) bool {
	u := &g.plan.Usage[partition]
	return g.closed[partition] > 0 && slices.ContainsFunc(g.plan.Roots, func(q int32) bool { return u.Gathered.Row(q).Held() != 0 })
}

// Finish drops the gatherings of apps that are about to lose everything.
func (g *Gatherer) Finish() {
	for _, own := range g.all {
		if g.plan.App(own.Unit.App).TakenWhole > 0 {
			g.setHeld(own, false)
		}
	}
}

// Record lists the gatherings as claims of the reply, and for the next round's memory.
func (g *Gatherer) Record() (claims []wire.Claim, next []memory.Gathering) {
	p, free := g.plan, map[int32]resource.Vector{}
	for _, own := range g.all {
		state := own.Gathering
		state.Places = nil
		for i := 0; i < len(own.places) && own.held; i++ {
			at := own.places[i]
			who, node, idle := at.request.Claimant, p.Nodes[at.node].ID, make(resource.Vector, len(p.Resources))
			if free[at.node] == nil {
				free[at.node] = slices.Clone(p.Vacant(at.node))
				free[at.node].Sub(p.Claimed(at.node))
			}
			for r, amount := range at.request.Size {
				idle[r] = min(amount*at.count, max(free[at.node][r], 0))
			}
			free[at.node].Sub(idle)
			claims = append(claims, wire.Claim{
				App: who.App, Request: who.Request, Queue: who.Queue, Node: node, Count: at.count, Selector: own.selector, Victims: []string{},
				Gathering: true, GatheringSince: own.Since.Time(), Idle: p.Named(idle, at.request.Held), Alternative: at.request.Alternative,
			})
			state.Places = append(state.Places, memory.Place{Request: who.Request, Node: node, Count: at.count, Alternative: at.request.Alternative})
		}
		if own.held {
			next = append(next, state)
		} else if own.keepsTurn && own.places != nil {
			next = append(next, own.Gathering)
		}
	}
	for _, app := range slices.Sorted(maps.Keys(g.rests)) {
		next = append(next, memory.Gathering{App: app, RestUntil: g.rests[app]})
	}
	return claims, next
}
