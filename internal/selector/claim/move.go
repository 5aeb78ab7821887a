package claim

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
	"github.com/preemptd/preemptd/wire"
)

// A claim gives up once this many of the cheapest containers have turned out to have nowhere to go.
const mostStranded = 32

// moves follows containers from their warning until their apps ask for the room that is held for them.
type moves struct {
	// rule is the chain's rule that moves containers, or nil.
	rule *Rule
	// earlier is where each container that is still warned was to go.
	earlier map[int32]int32
	// held are the moves of containers that have gone or are leaving, and whose apps have not asked yet.
	held []memory.Move
}

// withMoves returns the best set that look finds, of those whose containers all have somewhere to go.
func (p *Planner) withMoves(q *search.Query, look func(*search.Query) *search.Set) *search.Set {
	for len(q.Spared) < mostStranded {
		found := look(q)
		if found == nil {
			return nil
		}
		stranded := p.findDestinations(q.Request, found)
		if stranded == cluster.None {
			return found
		}
		q.Spared = append(q.Spared, stranded)
	}
	return nil
}

// findDestinations sets MoveTo in a set's victims, the largest first. It returns one that has nowhere to go, or None.
// Opportunistic ones go as for any claim, but only beside a move.
func (p *Planner) findDestinations(r *plan.Request, found *search.Set) (stranded int32) {
	part := func(v plan.Choice) float64 {
		return p.plan.Size(v.Container).LargestFraction(p.plan.Partitions[r.Partition].Capacity)
	}
	slices.SortStableFunc(found.Victims, func(a, b plan.Choice) int { return cmp.Compare(part(b), part(a)) })
	stranded, moved := cluster.None, false
	p.plan.Try(func() bool {
		p.plan.Add(plan.Claim{Request: r, Node: found.Node, Count: 1}, nil)
		for i := range found.Victims {
			v := &found.Victims[i]
			switch c := &p.plan.Containers[v.Container]; {
			case v.Awaited:
			case c.Opportunistic && !moved:
				stranded = v.Container
			case !c.Opportunistic:
				node := p.destination(v.Container)
				if node == cluster.None || node == found.Node {
					stranded = v.Container
					return false
				}
				v.MoveTo, stranded, moved = node+1, cluster.None, true
				p.plan.Take(plan.Victim{Choice: *v})
			}
		}
		return false
	})
	return stranded
}

func (p *Planner) destination(container int32) int32 {
	mover := p.plan.Mover(p.plan.Containers[container].App, p.plan.PartitionOf(container), p.plan.Size(container))
	if node, known := p.moves.earlier[container]; known && mover.Nodes.Has(node) && p.nodes.FreeFor(&mover, node) > 0 {
		return node
	}
	return p.nodes.Free(&mover)
}

// resumeMoves gives the room of each container that has gone to its app's next request of that size, or holds it until there is one.
func (p *Planner) resumeMoves() {
	p.moves.earlier = map[int32]int32{}
	for _, move := range p.plan.Memory.Moves {
		app, node := p.plan.FindApp(move.App), p.plan.FindNode(move.Node)
		container := p.plan.FindContainer(app, move.Container)
		switch {
		case p.moves.rule == nil || node == cluster.None:
			continue
		case container == cluster.None || p.plan.Stuck(&p.plan.Containers[container]):
			move.Gone = cmp.Or(move.Gone, p.plan.Now)
		case !p.plan.Containers[container].Leaving():
			p.moves.earlier[container] = node
			continue
		}
		size, known := p.sizeOf(move)
		if !known || p.plan.Room(node).Lacks(size) != 0 || p.startedOn(app, node, size) ||
			(move.Gone != 0 && p.plan.Now >= move.Gone.Add(p.plan.Policy.StuckAfter)) {
			continue
		}
		if r := p.nextRequest(app, node, size); r != nil {
			p.plan.Add(plan.Claim{Request: r, Selector: p.moves.rule.Selector, Node: node, Count: 1, Moved: true}, nil)
		} else if n := &p.plan.Nodes[node]; !n.Unschedulable && n.DrainBy == cluster.Unset {
			p.plan.HoldForMove(node, size, 1)
			p.moves.held = append(p.moves.held, move)
		}
	}
}

func (p *Planner) sizeOf(move memory.Move) (size resource.Vector, known bool) {
	size = make(resource.Vector, len(p.plan.Resources))
	for _, amount := range move.Size {
		r, found := slices.BinarySearch(p.plan.Resources, amount.Resource)
		if !found {
			return nil, false
		}
		size[r] = amount.Value
	}
	return size, true
}

// startedOn reports whether an app has started a container of this size on a node since the last round. The app may be None.
func (p *Planner) startedOn(app, node int32, size resource.Vector) bool {
	return app != cluster.None && slices.ContainsFunc(p.costs.ContainersOn(node), func(i int32) bool {
		c := &p.plan.Containers[i]
		return c.App == app && round.Alive(c) && c.Started > p.plan.Previous.Time && slices.Equal(p.plan.Size(i), size)
	})
}

// nextRequest is one of an app's, of this size, that could start on a node. The app may be None.
func (p *Planner) nextRequest(app, node int32, size resource.Vector) *plan.Request {
	if app == cluster.None || p.plan.Apps[app].MinContainers > 0 || !p.plan.App(app).Topologies.Bounds().Has(node) {
		return nil
	}
	for i := range p.plan.RequestsOf(app) {
		for _, way := range p.plan.Ways(&p.plan.RequestsOf(app)[i]) {
			if p.mayAsk(way) && slices.Equal(way.Size, size) && way.Nodes.Has(node) && min(p.plan.UnderMax(way), p.plan.UnderCaps(way)) > 0 {
				return way
			}
		}
	}
	return nil
}

// recordMoves lists the moves as claims of the reply, and for the next round's memory.
// A container that is no longer in the snapshot has no id to claim under.
func (p *Planner) recordMoves() (claims []wire.Claim, next []memory.Move) {
	if p.moves.rule == nil {
		return nil, nil
	}
	next = p.moves.held
	for _, v := range p.plan.SortedVictims() {
		if c := &p.plan.Containers[v.Container]; v.MoveTo != 0 {
			move := memory.Move{App: p.plan.Apps[c.App].ID, Container: c.ID, Node: p.plan.Nodes[v.MoveTo-1].ID}
			for r := range p.plan.Held[c.Shape].All() {
				move.Size = append(move.Size, cluster.Amount{Resource: p.plan.Resources[r], Value: p.plan.Shapes[c.Shape][r]})
			}
			next = append(next, move)
		}
	}
	for _, move := range next {
		if app := p.plan.FindApp(move.App); p.plan.FindContainer(app, move.Container) != cluster.None {
			claims = append(claims, wire.Claim{
				App: move.App, Request: move.Container, Queue: p.plan.QueueName(p.plan.Apps[app].Queue),
				Node: move.Node, Count: 1, Selector: p.moves.rule.Name, Victims: []string{},
			})
		}
	}
	return claims, next
}
