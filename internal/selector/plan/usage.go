package plan

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/share"
)

// Usage is how the queues of one partition stand in the plan. Each table has a row for each queue.
type Usage struct {
	*share.Partition
	// AtStart is Running before any victim. Neither counts reservations.
	AtStart, Running, Claimed, Gathered resource.Table
	// HasOpportunistic is set if opportunistic containers run in the partition.
	HasOpportunistic bool
	// HasUngoverned is set if the snapshot has a size that holds something, and nothing that is governed here.
	HasUngoverned bool
	// Free is the room that is free, or coming free, before any claim.
	Free resource.Vector

	tolerated resource.Table
	queues    []standing
	// users holds the leaves that have been split among their users.
	users map[int32]*Users
	// firstTaker is 1 + the index of the first claim with victims, or 0.
	firstTaker int
	// idle is only there if something is kept back.
	idle idle
	// parts holds the guarantees that count outside a family, and stranded is there once it has been asked for.
	parts    map[[2]int32]part
	stranded *Stranded
}

// standing is what the tests on victims ask of a queue most often.
type standing struct {
	overGuarantee, overFair resource.Set
	// answersForClaims is the resources in which it is a parent that the snapshot shows borrowing.
	answersForClaims resource.Set
	// named is the resources that its guarantee or an ancestor's names.
	named                resource.Set
	unguaranteed, capped bool
	// overcommitted is set if its children, or an ancestor's, state more than their parent.
	overcommitted bool
}

// Maximum is one resource of one queue's max.
type Maximum struct {
	Queue    int32
	Resource int
}

func (p *Plan) measureUsage(reservations []int32) {
	p.Usage = make([]Usage, len(p.Partitions))
	table := func() resource.Table { return resource.NewTable(len(p.Queues), len(p.Resources)) }
	for i := range p.Usage {
		p.Usage[i] = Usage{
			Partition: &p.Shares[i], Running: p.Shares[i].Used.Clone(), Claimed: table(), Gathered: table(), tolerated: table(),
			queues: make([]standing, len(p.Queues)), Free: make(resource.Vector, len(p.Resources)),
		}
	}
	for _, i := range reservations {
		if !p.Containers[i].Opportunistic {
			for q := range p.Tree.Path(p.AppOf(i).Queue) {
				p.Usage[p.PartitionOf(i)].Running.Row(q).Sub(p.Size(i))
			}
		}
	}
	for _, i := range p.Opportunistic {
		p.Usage[p.PartitionOf(i)].HasOpportunistic = true
	}
	for node := range int32(len(p.Nodes)) {
		for r, room := range p.Room(node) {
			if room > 0 && !p.Nodes[node].Unschedulable {
				p.Usage[p.Nodes[node].Partition].Free[r] += room
			}
		}
	}
	for i := range p.Usage {
		u := &p.Usage[i]
		u.AtStart = u.Running.Clone()
		u.HasUngoverned = slices.ContainsFunc(p.Held, func(held resource.Set) bool { return held != 0 && held&u.Governed == 0 })
		for _, q := range p.TopDown {
			own := &u.queues[q]
			own.unguaranteed, own.capped = u.Stated.Row(q).Held() == 0, u.capped(p.Tree.Parent(q))
			for r, stated := range u.Stated.Row(q) {
				u.tolerated.Row(q)[r] = p.Tolerated(stated)
				own.capped = own.capped || u.Max.Row(q)[r] != resource.Unlimited
			}
			if len(p.Queues[q].Children) > 0 {
				own.answersForClaims = u.tolerated.Row(q).Lacks(u.AtStart.Row(q))
			}
			p.measureFamily(u, q)
			u.assess(q)
		}
		if u.Limited != 0 {
			u.idle = idle{table(), resource.NewTable(len(p.Queues)+1, len(p.Resources)), int32(len(p.Queues))}
			for _, q := range slices.Backward(p.TopDown) {
				u.idle.follow(u, q, p.Tree.Parent(q))
			}
		}
	}
}

// shiftUsage adds so many running and claimed containers of an app.
func (p *Plan) shiftUsage(partition, app int32, size resource.Vector, running, claimed int64) {
	u, leaf := &p.Usage[partition], p.Apps[app].Queue
	for q := range p.Tree.Path(leaf) {
		u.Running.Row(q).AddTimes(size, running)
		u.Claimed.Row(q).AddTimes(size, claimed)
		u.assess(q)
		u.idle.follow(u, q, p.Tree.Parent(q))
	}
	if users := u.users[leaf]; users != nil {
		user := users.Of(app)
		users.running.Row(user).AddTimes(size, running)
		users.claimed.Row(user).AddTimes(size, claimed)
	}
}

func (u *Usage) assess(q int32) {
	own, tolerated, fair, plain := &u.queues[q], u.tolerated.Row(q), u.Fair.Row(q), u.Plain.Row(q)
	own.overGuarantee, own.overFair = 0, 0
	for r := range tolerated {
		amount := u.Answerable(q, r)
		if amount > tolerated[r] {
			own.overGuarantee = own.overGuarantee.With(r)
		}
		if amount > max(fair[r], plain[r]) {
			own.overFair = own.overFair.With(r)
		}
	}
}

// Answerable is the usage by which a queue is judged to be a borrower. Room that it has only been
// promised never makes it one. But a parent that is one already answers for its leaves' claims too.
func (u *Usage) Answerable(q int32, r int) int64 {
	if u.queues[q].answersForClaims.Has(r) {
		return u.Held(q, r)
	}
	return u.Running.Row(q)[r]
}

// PastGuarantee is by how much a queue is over its stated guarantee and its tolerance.
func (u *Usage) PastGuarantee(q int32, r int) int64 {
	return u.Answerable(q, r) - u.tolerated.Row(q)[r]
}

// PastFair is by how much a queue is over both its fair share and its plain one.
func (u *Usage) PastFair(q int32, r int) int64 {
	return u.Answerable(q, r) - max(u.Fair.Row(q)[r], u.Plain.Row(q)[r])
}

// OverGuarantee is the resources in which PastGuarantee is above 0.
func (u *Usage) OverGuarantee(q int32) resource.Set { return u.queues[q].overGuarantee }

// OverFair is the resources in which PastFair is above 0.
func (u *Usage) OverFair(q int32) resource.Set { return u.queues[q].overFair }

// HasFairShare reports whether a queue holds some of one of these resources, and no less than its fair share of it.
func (u *Usage) HasFairShare(q int32, tested resource.Set) bool {
	for r := range tested.All() {
		if held := u.Held(q, r); held > 0 && held >= u.Fair.Row(q)[r] {
			return true
		}
	}
	return false
}

// Unguaranteed reports whether a queue is guaranteed nothing.
func (u *Usage) Unguaranteed(q int32) bool { return u.queues[q].unguaranteed }

// capped reports whether q has a maximum, or is under one.
func (u *Usage) capped(q int32) bool { return q != cluster.None && u.queues[q].capped }

// Held is a queue's usage with its claims.
func (u *Usage) Held(q int32, r int) int64 { return u.Running.Row(q)[r] + u.Claimed.Row(q)[r] }

// Promised is Held with the room that is being gathered for the queue.
func (u *Usage) Promised(q int32, r int) int64 { return u.Held(q, r) + u.Gathered.Row(q)[r] }

// FitsUnder is how many more containers one of a request's queues can have within bound, in the tested resources.
// One that goes with its gang adds nothing to those, so all fit while the queue is within bound.
func (u *Usage) FitsUnder(bound resource.Table, q int32, size resource.Vector, tested resource.Set) int64 {
	count := int64(math.MaxInt64)
	for r := range tested.All() {
		if left := bound.Row(q)[r] - u.Promised(q, r); left < 0 {
			return 0
		} else if size[r] > 0 {
			count = min(count, left/size[r])
		}
	}
	return count
}

func (u *Usage) fitsUnderMax(q int32, size resource.Vector, tested resource.Set) int64 {
	count := int64(math.MaxInt64)
	for r := range tested.All() {
		count = min(count, max(u.Max.Row(q)[r]-u.Held(q, r), 0)/size[r])
	}
	return count
}

// UnderMax is how many more containers of r no maximum forbids.
func (p *Plan) UnderMax(r *Request) int64 {
	u, count := &p.Usage[r.Partition], int64(math.MaxInt64)
	for q := r.Leaf; u.capped(q); q = p.Tree.Parent(q) {
		count = min(count, u.fitsUnderMax(q, r.Size, r.Held))
	}
	return count
}

// PastMax is by how much one more container of r would pass a maximum.
func (p *Plan) PastMax(r *Request, m Maximum) int64 {
	u := &p.Usage[r.Partition]
	return u.Held(m.Queue, m.Resource) + r.Size[m.Resource] - u.Max.Row(m.Queue)[m.Resource]
}

// MaximaInTheWay lists those that r's next claim would pass, innermost first.
func (p *Plan) MaximaInTheWay(r *Request) (passed []Maximum) {
	for q := r.Leaf; p.Usage[r.Partition].capped(q); q = p.Tree.Parent(q) {
		for in := range r.Held.All() {
			if m := (Maximum{q, in}); p.PastMax(r, m) > 0 {
				passed = append(passed, m)
			}
		}
	}
	return passed
}
