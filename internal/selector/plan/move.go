package plan

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// Movable reports whether an app lets its containers be moved. A gang's never are.
func (p *Plan) Movable(app int32) bool {
	a := &p.Apps[app]
	return a.Placement != nil && a.Placement.Movable && a.MinContainers == 0
}

// Mover is a container of a Movable app, as a request for the room that it could move to.
func (p *Plan) Mover(app, partition int32, size resource.Vector) Request {
	standing := &p.apps[app]
	if standing.movesTo == nil || standing.movesIn != partition {
		standing.movesIn, standing.movesTo = partition, p.nodesFor(&cluster.Request{App: app, Partition: partition, NodeSelector: p.Apps[app].Placement.MoveSelector})
	}
	r := Request{Size: size, Nodes: standing.movesTo.In(standing.Topologies.Bounds())}
	r.App, r.Partition = app, partition
	return r
}

// HoldForMove holds room on a node for a container that is to start again there, or with a count
// of -1 lets it go. That is no claim: the container goes on counting toward its queue. No trial undoes this.
func (p *Plan) HoldForMove(node int32, size resource.Vector, count int64) {
	p.room.Row(node).AddTimes(size, -count)
	p.claimed.Row(node).AddTimes(size, count)
	if p.moving[node] == nil {
		p.moving[node] = make(resource.Vector, len(size))
	}
	p.moving[node].AddTimes(size, count)
	p.Changed = append(p.Changed, node)
}
