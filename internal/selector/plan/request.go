package plan

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Request is a request of the snapshot, or a reservation, which is a request tied to its node.
// Each of a request's alternatives is a Request too, with the same Claimant and Count.
type Request struct {
	round.Want
	Claimant wire.Claimant
	Leaf     int32
	Size     resource.Vector
	Held     resource.Set
	// InNodes is its size, measured in the partition's average nodes.
	InNodes float64
	// Claimed counts the claims in this one of its ways.
	Count, Claimed int64
	// Nodes are those of Matching that lie in the domain in hand.
	Nodes, Matching *NodeSet
	Caps            []int32
	Blocked         string
	// Demand is as much of Count as stage 1 took for demand.
	Demand int64
	// Container is the reservation that it stands for, or None.
	Container int32
	NoPreempt bool
	// PatientUntil is when it may first take victims, or Unset if it may now.
	PatientUntil, PendingSince cluster.Instant
	// Quota is Own, unless it goes with its gang.
	Quota, Own Quota
	// Stated is the request as it stands, which is Alternative 0.
	Stated      *Request
	Alternative int64

	ways []*Request
	// claimedInAll is kept in Stated.
	claimedInAll int64
}

// Quota is how a request is tested against its queues' guarantees and shares. A
// request for nothing governed goes with its gang, if that has a governed one.
type Quota struct {
	Usage *Usage
	Size  resource.Vector
	// Governed is the governed resources that are asked for.
	Governed resource.Set
	// Titled is those of them that a guarantee of one of its queues names.
	Titled resource.Set
	// Tested is those in which it is held to a fair share: the governed ones, or with none all that it asks for.
	Tested resource.Set
}

// GuaranteedRoom is how many more containers one queue's guarantee covers, in the resources that it names. It goes by the
// stated guarantee, as the test on a victim does: a dead node must not keep out a gang of just that size while borrowers hold the room.
func (q *Quota) GuaranteedRoom(queue int32) int64 {
	if named := q.Governed & q.Usage.Named[queue]; named != 0 {
		return q.Usage.FitsUnder(q.Usage.Stated, queue, q.Size, named)
	}
	return 0
}

// UnderCaps is how many more containers of r the scheduler's own limits let start.
func (p *Plan) UnderCaps(r *Request) int64 {
	if r.Blocked != "" {
		return 0
	}
	count, _ := p.CapsLeft.Allow(r.Caps, r.App, r.Size)
	return count
}

// Remaining is how many of its containers have no claim.
func (r *Request) Remaining() int64 { return r.Count - r.Stated.claimedInAll }

// Preempts reports whether it may take victims now.
func (r *Request) Preempts() bool { return !r.NoPreempt && r.PatientUntil == cluster.Unset }

// listRequests lists each app's requests, and then its reservations, each sorted by id.
func (p *Plan) listRequests(reservations []int32) {
	p.Requests = make([]Request, 0, len(p.Cluster.Requests)+len(reservations))
	ways := make([]*Request, cap(p.Requests))
	add := func(stated *cluster.Request) *Request {
		i := len(p.Requests)
		p.Requests = append(p.Requests, p.requestOf(stated))
		r := &p.Requests[i]
		r.Stated, r.ways, ways[i] = r, ways[i:i+1], r
		return r
	}
	for app := range int32(len(p.Apps)) {
		p.apps[app].requests.Start, p.apps[app].Topologies = int32(len(p.Requests)), p.topologiesOf(app)
		for i := p.Apps[app].Requests.Start; i < p.Apps[app].Requests.End; i++ {
			stated := &p.Cluster.Requests[i]
			r := add(stated)
			if r.Demand = p.Shares[r.Partition].Asked(p.View, i); stated.Alternatives != nil {
				p.addAlternatives(r, *stated)
			}
		}
		for ; len(reservations) > 0 && p.Containers[reservations[0]].App == app; reservations = reservations[1:] {
			c := &p.Containers[reservations[0]]
			r := add(&cluster.Request{
				ID: c.ID, Count: 1, App: app, Shape: c.Shape, Partition: p.PartitionOf(reservations[0]),
				Master: c.Master, Nodes: []int32{c.Node}, PendingSince: cluster.Unset,
			})
			r.Reservation, r.Container = true, reservations[0]
		}
		if p.apps[app].requests.End = int32(len(p.Requests)); p.Missing(app) > 0 {
			p.joinUngoverned(p.RequestsOf(app), p.Missing(app))
		}
	}
}

func (p *Plan) requestOf(stated *cluster.Request) Request {
	want, app, size := p.WantOf(stated), &p.Apps[stated.App], p.Shapes[stated.Shape]
	u, held := &p.Usage[want.Partition], p.Held[want.Shape]
	own := Quota{u, size, held & u.Governed, held & u.Governed & u.queues[app.Queue].named, u.FairTested(held)}
	r := Request{
		Want: want, Claimant: wire.Claimant{Queue: p.QueueName(app.Queue), App: app.ID, Request: stated.ID},
		Leaf: app.Queue, Size: size, Held: held, Count: stated.Count, Nodes: p.nodesFor(stated), NoPreempt: stated.NoPreempt,
		InNodes:   want.Part * float64(len(p.Partitions[want.Partition].Nodes)),
		Container: cluster.None, PatientUntil: cluster.Unset, PendingSince: stated.PendingSince,
		Quota: own, Own: own, Caps: stated.Caps, Blocked: stated.Blocked, Demand: stated.Count,
	}
	r.Matching = r.Nodes
	if until := stated.PendingSince.Add(p.Policy.Patience); until > p.Now && p.Policy.Patience > 0 {
		r.PatientUntil = until
	}
	return r
}

// joinUngoverned gives a gang's requests for nothing that its guarantee names the quota of another, of their own partition if there is one.
// They get none if they could complete the gang alone, because then no governed member need be entitled to anything.
func (p *Plan) joinUngoverned(gang []Request, missing int64) {
	var sponsors []Quota
	for i := range gang {
		ways := gang[i].ways
		if slices.ContainsFunc(ways, func(way *Request) bool { return way.Own.Titled == 0 }) {
			if missing -= gang[i].Count; missing <= 0 {
				return
			}
		}
		// Of a member's ways, the sponsor is the first that its queue is guaranteed.
		quota := ways[max(slices.IndexFunc(ways, func(way *Request) bool {
			return way.Own.GuaranteedRoom(way.Leaf) > 0
		}), 0)].Own
		if quota.Titled != 0 && gang[i].Count > 0 && !slices.ContainsFunc(sponsors, func(q Quota) bool { return q.Usage == quota.Usage }) {
			quota.Size = make(resource.Vector, len(p.Resources))
			sponsors = append(sponsors, quota)
		}
	}
	for i := 0; i < len(gang) && sponsors != nil; i++ {
		if slices.ContainsFunc(gang[i].ways, func(way *Request) bool { return way.Own.Titled != 0 }) {
			continue
		}
		for _, way := range gang[i].ways {
			way.Quota = sponsors[max(slices.IndexFunc(sponsors, func(q Quota) bool { return q.Usage == way.Own.Usage }), 0)]
		}
	}
}

// WithGang is the size of r's next claim, with those of the others that its gang is short of.
func (p *Plan) WithGang(r *Request) resource.Vector {
	missing := p.Missing(r.App)
	if missing <= 1 {
		return r.Size
	}
	total := make(resource.Vector, len(r.Size))
	add := func(member *Request) {
		count := min(member.Remaining(), missing)
		total.AddTimes(member.Size, count)
		missing -= count
	}
	add(r)
	for i := range p.RequestsOf(r.App) {
		if other := &p.RequestsOf(r.App)[i]; other != r.Stated && other.Partition == r.Partition {
			add(other)
		}
	}
	return total
}

// RequestsOf lists an app's requests.
func (p *Plan) RequestsOf(app int32) []Request {
	return p.Requests[p.apps[app].requests.Start:p.apps[app].requests.End]
}

// Request returns the app's request or reservation with this id, or nil. The app may be None.
func (p *Plan) Request(app int32, id string) *Request {
	if request := p.FindRequest(app, id); request != cluster.None {
		return &p.RequestsOf(app)[request-p.Apps[app].Requests.Start]
	}
	return p.Reservation(p.FindContainer(app, id))
}

// Reservation returns the request that a container stands for, or nil.
func (p *Plan) Reservation(container int32) *Request {
	if p.apps == nil || container == cluster.None || p.Containers[container].State != cluster.Reserved {
		return nil
	}
	requests := p.RequestsOf(p.Containers[container].App)
	i, found := slices.BinarySearchFunc(requests, container, func(r Request, container int32) int { return cmp.Compare(r.Container, container) })
	if !found {
		return nil
	}
	return &requests[i]
}

// Withdrawn reports whether r is a reservation that fifo has taken.
func (p *Plan) Withdrawn(r *Request) bool { return r.Container != cluster.None && p.Taken(r.Container) }

// Served is the request that a warned container made room for in the last round, or nil.
func (p *Plan) Served(container int32) *Request {
	if open := p.OpenOf(container); open != nil && open.Claim != 0 {
		return p.Recalled[open.Claim-1]
	}
	return nil
}

func (p *Plan) recallRequests() {
	p.Recalled = make([]*Request, len(p.Memory.Claims))
	findApp := cluster.Finder(p.Apps, len(p.Recalled), p.FindApp, func(a *cluster.App) string { return a.ID })
	for i := range p.Recalled {
		p.Recalled[i] = p.Request(findApp(p.Memory.Claims[i].App), p.Memory.Claims[i].Request).Way(p.Memory.Claims[i].Alternative)
	}
}
