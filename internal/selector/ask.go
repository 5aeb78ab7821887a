package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// ask is a request, or a reservation, which is a request tied to its node.
type ask struct {
	round.Want
	claimant      wire.Claimant
	leaf          int32
	size          resource.Vector
	held          resource.Set
	count, placed int64
	pool          *pool
	// reservation is its container, or None.
	reservation int32
	noPreempt   bool
	// bulk is its size in average nodes, and large is set from largeBulk up.
	bulk  float64
	large bool
	// last is 1 + the index of its latest placement, or 0.
	last int
	// patientUntil is when it may first take victims, or Unset if it may now.
	patientUntil cluster.Instant
}

// A container of this part of a node is hard to make room for, and gets harder as the round goes on.
const largeBulk = 0.2

func (a *ask) remaining() int64 { return a.count - a.placed }

func (a *ask) preempts() bool { return !a.noPreempt && a.patientUntil == cluster.Unset }

// listAsks makes the asks of each app: its requests, and then its reservations, each sorted by id.
func (p *planner) listAsks(reservations []int32) {
	p.asks = make([]ask, 0, len(p.Requests)+len(reservations))
	add := func(want round.Want, id string, count int64, pool *pool) *ask {
		app := &p.Apps[want.App]
		p.asks = append(p.asks, ask{
			Want: want, claimant: wire.Claimant{Queue: p.QueueName(app.Queue), App: app.ID, Request: id},
			leaf: app.Queue, size: p.Shapes[want.Shape], held: p.Held[want.Shape], count: count, pool: pool,
			reservation: cluster.None, patientUntil: cluster.Unset,
		})
		a, partition := &p.asks[len(p.asks)-1], &p.Partitions[want.Partition]
		a.bulk = a.size.LargestFraction(partition.Capacity) * float64(len(partition.Nodes))
		a.large = a.bulk >= largeBulk
		return a
	}
	for app := range int32(len(p.Apps)) {
		p.apps[app].asks.Start = int32(len(p.asks))
		for i := p.Apps[app].Requests.Start; i < p.Apps[app].Requests.End; i++ {
			request := &p.Requests[i]
			a := add(round.WantOf(request), request.ID, request.Count, p.pools.matching(request.Partition, request.NodeSelector, request.Nodes))
			a.noPreempt = request.NoPreempt
			if until := request.PendingSince.Add(p.Policy.Patience); until > p.Now && p.Policy.Patience > 0 {
				a.patientUntil = until
			}
		}
		for ; len(reservations) > 0 && p.Containers[reservations[0]].App == app; reservations = reservations[1:] {
			c, partition := &p.Containers[reservations[0]], p.PartitionOf(reservations[0])
			want := round.Want{App: app, Shape: c.Shape, Partition: partition, Reservation: true, Master: c.Master}
			add(want, c.ID, 1, p.pools.matching(partition, nil, []int32{c.Node})).reservation = reservations[0]
		}
		p.apps[app].asks.End = int32(len(p.asks))
	}
}

func (p *planner) asksOf(app int32) []ask {
	return p.asks[p.apps[app].asks.Start:p.apps[app].asks.End]
}

// findAsk returns the app's ask with this id, or nil. The app may be None.
func (p *planner) findAsk(app int32, id string) *ask {
	if request := p.FindRequest(app, id); request != cluster.None {
		return &p.asksOf(app)[request-p.Apps[app].Requests.Start]
	}
	return p.askOfReservation(p.FindContainer(app, id))
}

// askOfReservation returns the ask that a container stands for, or nil.
func (p *planner) askOfReservation(container int32) *ask {
	if container == cluster.None || p.Containers[container].State != cluster.Reserved {
		return nil
	}
	asks := p.asksOf(p.Containers[container].App)
	i, found := slices.BinarySearchFunc(asks, container, func(a ask, container int32) int { return cmp.Compare(a.reservation, container) })
	if !found {
		return nil
	}
	return &asks[i]
}

// withdrawn reports whether a is a reservation that fifo has taken.
func (p *planner) withdrawn(a *ask) bool {
	return a.reservation != cluster.None && p.selected(a.reservation)
}

// mayAsk reports whether a is still to be served at all. An app that is about
// to lose everything has no use for more room.
func (p *planner) mayAsk(a *ask) bool {
	app := &p.apps[a.App]
	return a.remaining() > 0 && !p.withdrawn(a) && app.takenWhole == 0 && !p.doomed[a.App] && !app.strikes.pausedAt(p.Now)
}

// missing is how many more claims a gang needs to reach minContainers.
func (p *planner) missing(app int32) int64 {
	return max(max(p.Apps[app].MinContainers-p.apps[app].alive, 0)-p.apps[app].claimed, 0)
}

// goesTogether reports whether an app's claims are of no use one at a time.
func (p *planner) goesTogether(app int32) bool { return p.apps[app].alive < p.Apps[app].MinContainers }
