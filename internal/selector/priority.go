package selector

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// priorityRule lets a queue have its guarantee at the cost of queues of lower priority, even within theirs.
// It comes to rest because the claimant is left with nothing that fit or balance could take back.
func priorityRule(b base) claim.Rule {
	p := b.plan
	return claim.Rule{
		Entitled: func(r *plan.Request, _ bool) int64 { return r.Quota.GuaranteedRoom(r.Leaf) },
		Level:    b.guaranteeLevel, SayClaimant: b.sayWithinGuarantee,
		Permission: func(r *plan.Request) search.Permission {
			within := true
			from, reachesAny := borrowers{}.openTo(p, r, func(q int32) bool {
				within = within && r.Quota.GuaranteedRoom(q) > 0
				return within
			})
			if !reachesAny || r.Quota.Usage != r.Own.Usage {
				return nil
			}
			return lowerQueues{from, ^r.Own.Governed | r.Own.Usage.Named[r.Leaf]}
		},
		SayOwner: func(text *round.Text, r *plan.Request, app int32, _ int) {
			theirs, mine := sides(p, p.Apps[app].Queue, r.Leaf)
			text.Add("queue ", theirs.Name, " has priority ").Number(theirs.Priority).Add(", below the ").Number(mine.Priority).Add(" of queue ", mine.Name)
		},
	}
}

// sides are the ancestors of two leaves that are siblings.
func sides(p *plan.Plan, a, b int32) (ofA, ofB *cluster.Queue) {
	return &p.Queues[p.Tree.Facing(a, b)], &p.Queues[p.Tree.Facing(b, a)]
}

// lowerQueues is the permission to take from a side of lower priority, for the resources that the claimant has a title to.
type lowerQueues struct {
	open   borrowers
	titled resource.Set
}

func (l lowerQueues) Reaches(app int32) bool {
	p := l.open.plan
	if !l.open.faces(p.Apps[app].Queue) {
		return false
	}
	theirs, mine := sides(p, p.Apps[app].Queue, l.open.from)
	return theirs.Priority < mine.Priority
}

func (l lowerQueues) Over(victim search.Loss, held, lacks resource.Set, _ *search.Losses) resource.Set {
	if !l.Reaches(victim.App) {
		return 0
	}
	return held & lacks & l.titled
}
