package selector

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// withinFair is the part of a rule under which a leaf claims up to its fair share.
type withinFair struct{ base }

// fairRoom is how many more of r one queue's fair share covers.
func (w *withinFair) fairRoom(r *plan.Request, q int32) int64 {
	u := &w.plan.Usage[r.Partition]
	return u.FitsUnder(u.Fair, q, r.Size, u.FairTested(r.Held))
}

func (w *withinFair) Level(r *plan.Request) float64 {
	return w.level(r, w.plan.Usage[r.Partition].Fair)
}

func (w *withinFair) SayClaimant(text *round.Text, r *plan.Request, _ int32, prefer resource.Set) int {
	u := &w.plan.Usage[r.Partition]
	tested := u.FairTested(r.Held)
	in := cmp.Or(tested&prefer, tested).First()
	w.sayUse(text, r.Partition, r.Leaf, in).Add(" ", w.plan.Resources[in], " of a fair share of ").Number(u.Fair.Row(r.Leaf)[in]).Add(" and ")
	return in
}

// balance evens out borrowed room, slowly, from queues that are over their fair share.
type balance struct{ withinFair }

func newBalance(b base) selector { return &balance{withinFair{b}} }

func (b *balance) run(planner *claim.Planner) { planner.Serve(b) }

func (b *balance) Entitled(r *plan.Request, _ bool) int64 { return b.fairRoom(r, r.Leaf) }

func (b *balance) Permission(r *plan.Request) search.Permission {
	withinSoFar := true
	test := borrowers{pastFair: true, pastFairInLacks: r.Held&b.plan.Usage[r.Partition].Governed == 0}
	return test.openTo(b.plan, r, func(q int32) bool {
		withinSoFar = withinSoFar && b.fairRoom(r, q) > 0
		return withinSoFar
	})
}

func (b *balance) SayOwner(text *round.Text, r *plan.Request, app int32, because int) {
	u, leaf := &b.plan.Usage[r.Partition], b.plan.Apps[app].Queue
	b.sayUse(text, r.Partition, leaf, because).Add(" ", b.plan.Resources[because], " of a guaranteed ").Number(u.Stated.Row(leaf)[because]).
		Add(" and a fair share of ").Number(u.Fair.Row(leaf)[because])
}
