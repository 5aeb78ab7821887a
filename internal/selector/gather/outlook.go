package gather

import (
	"cmp"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// ending is a container that will end by itself, and how soon.
type ending struct {
	container int32
	seconds   int64
	known     bool
}

// wait is how long some room is likely to take to come free.
type wait struct {
	seconds float64
	// knownBy is when it will have, if that is known. Otherwise it is later than any time.
	knownBy cluster.Instant
}

// endings lists a node's containers, those likely to end soonest first. It leaves out
// those that are taken to stay for ever, and depends on the snapshot alone.
func (g *Gatherer) endings(node int32) []ending {
	p := g.plan
	list, known := g.soonest[node]
	if known {
		return list
	}
	for _, i := range g.costs.ContainersOn(node) {
		switch end := p.KnownEnd(i); {
		case !round.Alive(&p.Containers[i]):
		case end != cluster.Unset:
			list = append(list, ending{i, end.SecondsSince(p.Now), true})
		case !g.stays(i):
			list = append(list, ending{i, max(p.Now.SecondsSince(p.Started(i)), shortestGuess), false})
		}
	}
	slices.SortStableFunc(list, func(a, b ending) int { return cmp.Compare(a.seconds, b.seconds) })
	g.soonest[node] = list
	return list
}

// stays reports whether a container with no known end is neither expected to end, nor ever to be taken.
func (g *Gatherer) stays(container int32) bool {
	p, c := g.plan, &g.plan.Containers[container]
	if p.Shielded(container) || (c.Budget != cluster.None && p.Budgets[c.Budget].Allowed == 0) {
		return true
	}
	app, u := p.AppOf(container), &p.Usage[p.PartitionOf(container)]
	return app.Stateless && !c.Opportunistic && !u.Unguaranteed(app.Queue) && u.Stated.Row(app.Queue).Lacks(u.AtStart.Row(app.Queue))&u.Governed == 0
}

// couldEverHold is how many more containers of r a node could hold, once all that can end has ended.
func (g *Gatherer) couldEverHold(r *plan.Request, node int32) int64 {
	return g.eventualRoom().Leaf(int(node)).Holds(r.Size)
}

// CouldHold is couldEverHold for all of a request's nodes in a domain.
func (g *Gatherer) CouldHold(r *plan.Request, d plan.Domain) (count int64) {
	for _, node := range r.Nodes.In(d).Open {
		count = resource.SaturatingAdd(count, g.couldEverHold(r, node))
	}
	return count
}

// eventualRoom has, for each node, the room that is not booked once all that can end there has ended.
func (g *Gatherer) eventualRoom() *resource.MaxTree {
	p := g.plan
	if g.eventual == nil {
		g.eventual, g.read = new(resource.NewMaxTree(len(p.Nodes), len(p.Resources))), len(p.Changed)
		for node := range int32(len(p.Nodes)) {
			g.measure(node)
		}
	}
	// Trials change the same few nodes over and over.
	if g.read < len(p.Changed) {
		for _, node := range slices.Compact(slices.Sorted(slices.Values(p.Changed[g.read:]))) {
			g.measure(node)
		}
		g.read = len(p.Changed)
	}
	return g.eventual
}

func (g *Gatherer) measure(node int32) {
	p := g.plan
	if g.eventual == nil || p.Nodes[node].DrainBy != cluster.Unset || p.Nodes[node].Unschedulable {
		return
	}
	room := g.eventual.Leaf(int(node))
	copy(room, p.Room(node))
	// Room leaves out what is held now. What is only booked will be held again.
	room.Add(p.Gathered(node))
	room.Sub(g.booked[node])
	for _, e := range g.endings(node) {
		if !p.Taken(e.container) {
			room.Add(p.Size(e.container))
		}
	}
	g.eventual.Raise(int(node))
}

// likelyWait is how many seconds one more container of r is likely to wait for room on a node.
func (g *Gatherer) likelyWait(r *plan.Request, node int32) float64 {
	if g.couldEverHold(r, node) == 0 {
		return math.Inf(1)
	}
	_, wait := g.outlook(node, r.Size)
	return wait.seconds
}

// outlook is for all that a node has booked, and one more container of a size. It returns the part of that which is not free.
func (g *Gatherer) outlook(node int32, size resource.Vector) (lacking float64, w wait) {
	p := g.plan
	wanted, room := make(resource.Vector, len(p.Resources)), slices.Clone(p.Room(node))
	wanted.Add(size)
	wanted.Add(g.booked[node])
	room.Add(p.Gathered(node))
	lacking, w.knownBy = lackingPart(room, wanted), p.Now
	// Known ends run side by side. Of several unknown ones the last is likely to be late, so they add up.
	var known, guessed int64
	for _, e := range g.endings(node) {
		if lacks := room.Lacks(wanted); lacks&p.Held[p.Containers[e.container].Shape] == 0 || p.Taken(e.container) {
			continue
		}
		if room.Add(p.Size(e.container)); e.known {
			known, w.knownBy = e.seconds, max(w.knownBy, p.KnownEnd(e.container))
		} else {
			guessed, w.knownBy = guessed+e.seconds, math.MaxInt64
		}
	}
	w.seconds = float64(max(known, guessed))
	return lacking, w
}
