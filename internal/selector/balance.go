package selector

import (
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// balance evens out borrowed room, slowly, from queues that are over their fair share.
type balance struct{ base }

func balanceRule(b base) claim.Rule {
	own := &balance{b}
	return claim.Rule{Entitled: withinFair, ByFairShare: true, Permission: own.permission, SayOwner: own.sayOwner}
}

func withinFair(r *plan.Request, _ bool) int64 { return fairRoom(&r.Quota, r.Leaf) }

// permission tests a gang's head in what it holds itself, as it would be tested as a victim. It holds
// a claim to the plain fair share too: past usage moves the other to and fro, and each swing would be a kill.
func (b *balance) permission(r *plan.Request) search.Permission {
	withinSoFar := true
	test := borrowers{pastFair: true, pastFairInLacks: r.Own.Governed == 0, keepsGuarantees: r.Quota.GuaranteedRoom(r.Leaf) == 0 || r.Own.Governed&^r.Own.Usage.Named[r.Leaf] != 0}
	from, reachesAny := test.openTo(b.plan, r, func(q int32) bool {
		withinSoFar = withinSoFar && fairRoom(&r.Own, q) > 0 && r.Own.Usage.FitsUnder(r.Own.Usage.Plain, q, r.Size, r.Own.Tested) > 0
		return withinSoFar
	})
	if !reachesAny {
		return nil
	}
	return from
}

func (b *balance) sayOwner(text *round.Text, r *plan.Request, app int32, because int) {
	u, leaf := &b.plan.Usage[r.Partition], b.plan.Apps[app].Queue
	b.sayBorrows(text, r, leaf, because)
	// A queue that is guaranteed nothing can lose what is not governed, whatever its fair share.
	if fair := u.Fair.Row(leaf)[because]; u.AtStart.Row(leaf)[because] > fair {
		text.Add(" and a fair share of ", b.plan.Figure(because, fair))
	}
}
