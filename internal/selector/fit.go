package selector

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// fit gives a queue its guarantee back, from queues that are over theirs.
type fit struct{ base }

func newFit(b base) selector { return &fit{b} }

func (f *fit) run(planner *claim.Planner) { planner.Serve(f) }

// guaranteedRoom is how many more of r one queue's guarantee covers.
func (f *fit) guaranteedRoom(r *plan.Request, q int32) int64 {
	u := &f.plan.Usage[r.Partition]
	if r.Held&u.Governed == 0 {
		return 0
	}
	return u.FitsUnder(u.Guaranteed, q, r.Size, r.Held&u.Governed)
}

func (f *fit) Entitled(r *plan.Request, _ bool) (most int64) {
	for q := range f.plan.Tree.Path(r.Leaf) {
		most = max(most, f.guaranteedRoom(r, q))
	}
	return most
}

func (f *fit) Level(r *plan.Request) float64 { return f.level(r, f.plan.Usage[r.Partition].Guaranteed) }

func (f *fit) Permission(r *plan.Request) search.Permission {
	return borrowers{}.openTo(f.plan, r, func(q int32) bool { return f.guaranteedRoom(r, q) > 0 })
}

func (f *fit) SayOwner(text *round.Text, r *plan.Request, app int32, because int) {
	leaf := f.plan.Apps[app].Queue
	f.sayUse(text, r.Partition, leaf, because).Add(" ", f.plan.Resources[because], " of a guaranteed ").
		Number(f.plan.Usage[r.Partition].Stated.Row(leaf)[because])
}

// SayClaimant speaks of the leaf if its own guarantee covers the claim, and otherwise of the family whose does.
func (f *fit) SayClaimant(text *round.Text, r *plan.Request, victimApp int32, prefer resource.Set) int {
	u, q := &f.plan.Usage[r.Partition], r.Leaf
	tested := r.Held & u.Governed
	in := cmp.Or(tested&prefer, tested).First()
	for top := f.plan.Tree.Facing(r.Leaf, f.plan.Apps[victimApp].Queue); q != top && u.Held(q, in) > u.Guaranteed.Row(q)[in]; {
		q = f.plan.Tree.Parent(q)
	}
	if f.sayUse(text, r.Partition, q, in); prefer.Has(in) {
		text.Add(" of ")
	} else {
		text.Add(" ", f.plan.Resources[in], " of a guaranteed ")
	}
	text.Number(u.Guaranteed.Row(q)[in]).Add(" and ")
	if q != r.Leaf {
		text.Add("its queue ", r.Claimant.Queue, " ")
	}
	return in
}
