package selector

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// withinFair is the part of a rule under which a leaf claims up to its fair share.
type withinFair struct{ base }

// fairRoom is how many more containers one queue's fair share covers.
func fairRoom(quota *plan.Quota, q int32) int64 {
	return quota.Usage.FitsUnder(quota.Usage.Fair, q, quota.Size, quota.Tested)
}

func (w *withinFair) Level(to []float64, r *plan.Request) []float64 {
	return append(to, w.level(r, r.Quota.Usage.Fair))
}

func (w *withinFair) SayClaimant(text *round.Text, r *plan.Request, _ int32, prefer resource.Set) int {
	quota := r.Quota
	if prefer != 0 && r.Own.Tested != 0 {
		quota = r.Own
	}
	u, in := quota.Usage, cmp.Or(quota.Tested&prefer, quota.Tested).First()
	w.sayClaimantsUse(text, u, r.Leaf, in, u.Fair.Row(r.Leaf)[in]-quota.Size[in]).Add(" ", w.plan.Resources[in], " of a fair share of ").Number(u.Fair.Row(r.Leaf)[in]).Add(" and ")
	return in
}

// balance evens out borrowed room, slowly, from queues that are over their fair share.
type balance struct{ withinFair }

func newBalance(b base) selector { return &balance{withinFair{b}} }

func (b *balance) run() { b.planner.Serve(b) }

func (b *balance) Entitled(r *plan.Request, _ bool) int64 { return fairRoom(&r.Quota, r.Leaf) }

// Permission tests a gang's head in what it holds itself, as it would be tested as a victim. It holds
// a claim to the plain fair share too: past usage moves the other to and fro, and each swing would be a kill.
func (b *balance) Permission(r *plan.Request) search.Permission {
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

func (b *balance) SayOwner(text *round.Text, r *plan.Request, app int32, because int) {
	u, leaf := &b.plan.Usage[r.Partition], b.plan.Apps[app].Queue
	b.sayBorrows(text, r, leaf, because)
	// A queue that is guaranteed nothing can lose what is not governed, whatever its fair share.
	if fair := u.Fair.Row(leaf)[because]; u.AtStart.Row(leaf)[because] > fair {
		text.Add(" and a fair share of ").Number(fair)
	}
}
