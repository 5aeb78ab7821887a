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
type Request struct {
	round.Want
	Claimant wire.Claimant
	Leaf     int32
	Size     resource.Vector
	Held     resource.Set
	// InNodes is its size, measured in the partition's average nodes.
	InNodes        float64
	Count, Claimed int64
	Nodes          *NodeSet
	// Container is the reservation that it stands for, or None.
	Container int32
	NoPreempt bool
	// PatientUntil is when it may first take victims, or Unset if it may now.
	PatientUntil, PendingSince cluster.Instant
	// Quota is Own, unless it goes with its gang.
	Quota, Own Quota
}

// Quota is how a request is tested against its queues' guarantees and shares. A
// request for nothing governed goes with its gang, if that has a governed one.
type Quota struct {
	Usage *Usage
	Size  resource.Vector
	// Governed is the governed resources that are asked for.
	Governed resource.Set
	// Tested is those in which it is held to a fair share: the governed ones, or with none all that it asks for.
	Tested resource.Set
}

// Remaining is how many of its containers have no claim.
func (r *Request) Remaining() int64 { return r.Count - r.Claimed }

// Preempts reports whether it may take victims now.
func (r *Request) Preempts() bool { return !r.NoPreempt && r.PatientUntil == cluster.Unset }

// listRequests lists each app's requests, and then its reservations, each sorted by id.
func (p *Plan) listRequests(reservations []int32) {
	p.Requests = make([]Request, 0, len(p.Cluster.Requests)+len(reservations))
	for app := range int32(len(p.Apps)) {
		p.apps[app].requests.Start = int32(len(p.Requests))
		for i := p.Apps[app].Requests.Start; i < p.Apps[app].Requests.End; i++ {
			stated := &p.Cluster.Requests[i]
			r := p.addRequest(p.WantOf(stated), stated.ID, stated.Count)
			r.Nodes, r.NoPreempt = p.nodeSets.matching(stated.Partition, stated.NodeSelector, stated.Nodes), stated.NoPreempt
			r.PendingSince = stated.PendingSince
			if until := stated.PendingSince.Add(p.Policy.Patience); until > p.Now && p.Policy.Patience > 0 {
				r.PatientUntil = until
			}
		}
		for ; len(reservations) > 0 && p.Containers[reservations[0]].App == app; reservations = reservations[1:] {
			c, partition := &p.Containers[reservations[0]], p.PartitionOf(reservations[0])
			r := p.addRequest(p.WantOf(&cluster.Request{App: app, Shape: c.Shape, Partition: partition, Master: c.Master}), c.ID, 1)
			r.Nodes, r.Reservation, r.Container = p.nodeSets.matching(partition, nil, []int32{c.Node}), true, reservations[0]
		}
		if p.apps[app].requests.End = int32(len(p.Requests)); p.Missing(app) > 0 {
			p.joinUngoverned(p.RequestsOf(app), p.Missing(app))
		}
	}
}

func (p *Plan) addRequest(want round.Want, id string, count int64) *Request {
	app, partition, size := &p.Apps[want.App], &p.Partitions[want.Partition], p.Shapes[want.Shape]
	u, held := &p.Usage[want.Partition], p.Held[want.Shape]
	own := Quota{u, size, held & u.Governed, u.FairTested(held)}
	p.Requests = append(p.Requests, Request{
		Want: want, Claimant: wire.Claimant{Queue: p.QueueName(app.Queue), App: app.ID, Request: id},
		Leaf: app.Queue, Size: size, Held: held, Count: count,
		InNodes:   want.Part * float64(len(partition.Nodes)),
		Container: cluster.None, PatientUntil: cluster.Unset, PendingSince: cluster.Unset,
		Quota: own, Own: own,
	})
	return &p.Requests[len(p.Requests)-1]
}

// joinUngoverned gives a gang's requests for nothing governed the quota of a governed one, of their own partition if there is one.
// They get none if they could complete the gang alone, because then no governed member need be entitled to anything.
func (p *Plan) joinUngoverned(gang []Request, missing int64) {
	var sponsors []Quota
	for i := range gang {
		quota := gang[i].Quota
		if quota.Governed == 0 {
			if missing -= gang[i].Count; missing <= 0 {
				return
			}
		}
		if quota.Governed != 0 && gang[i].Count > 0 && !slices.ContainsFunc(sponsors, func(q Quota) bool { return q.Usage == quota.Usage }) {
			quota.Size = make(resource.Vector, len(p.Resources))
			sponsors = append(sponsors, quota)
		}
	}
	for i := 0; i < len(gang) && sponsors != nil; i++ {
		if own := &gang[i].Quota; own.Governed == 0 {
			*own = sponsors[max(slices.IndexFunc(sponsors, func(q Quota) bool { return q.Usage == own.Usage }), 0)]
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
		if other := &p.RequestsOf(r.App)[i]; other != r && other.Partition == r.Partition {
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
		p.Recalled[i] = p.Request(findApp(p.Memory.Claims[i].App), p.Memory.Claims[i].Request)
	}
}
