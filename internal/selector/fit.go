package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// fit gives a queue its guarantee back, from queues that are over theirs.
type fit struct{ base }

func newFit(b base) selector { return &fit{b} }

func (f *fit) run() { f.planner.Serve(f) }

// guaranteedRoom is how many more of r one queue's guarantee covers. It goes by the stated guarantee, as the test
// on a victim does: a dead node must not keep out a gang of just that size while borrowers hold the room.
func guaranteedRoom(r *plan.Request, q int32) int64 {
	if r.Quota.Governed == 0 {
		return 0
	}
	return r.Quota.Usage.FitsUnder(r.Quota.Usage.Stated, q, r.Quota.Size, r.Quota.Governed)
}

func (f *fit) Entitled(r *plan.Request, _ bool) (most int64) {
	for q := range f.plan.Tree.Path(r.Leaf) {
		most = max(most, guaranteedRoom(r, q))
	}
	return most
}

func (f *fit) Level(to []float64, r *plan.Request) []float64 {
	return append(to, f.level(r, r.Quota.Usage.Guaranteed))
}

func (f *fit) Permission(r *plan.Request) search.Permission { return f.permission(r, borrowers{}) }

// Ungoverned is part of claim.UngovernedRule.
func (f *fit) Ungoverned(r *plan.Request) search.Permission {
	return f.permission(r, borrowers{ungovernedToo: true})
}

func (f *fit) permission(r *plan.Request, from borrowers) search.Permission {
	// A gang's guarantee in one partition gives its head only free room in another.
	if r.Quota.Usage != r.Own.Usage {
		return nil
	}
	return from.openTo(f.plan, r, func(q int32) bool { return guaranteedRoom(r, q) > 0 })
}

func (f *fit) SayOwner(text *round.Text, r *plan.Request, app int32, because int) {
	leaf, u := f.plan.Apps[app].Queue, &f.plan.Usage[r.Partition]
	if f.plan.Policy.ReclaimUngoverned && !u.Governed.Has(because) {
		text.Add("this container holds nothing governed, so under reclaimUngoverned no guarantee shields its ", f.plan.Resources[because])
		return
	}
	f.sayUse(text, u, leaf, because).Add(" ", f.plan.Resources[because], " of a guaranteed ").
		Number(u.Stated.Row(leaf)[because])
}

// SayClaimant speaks of the leaf if its own guarantee covers the claim, and otherwise of the family whose does.
func (f *fit) SayClaimant(text *round.Text, r *plan.Request, _ int32, prefer resource.Set) int {
	u, tested := r.Quota.Usage, r.Quota.Governed
	in := cmp.Or(tested&prefer, tested).First()
	var buffer [8]int32
	path := buffer[:0]
	for q := range f.plan.Tree.Path(r.Leaf) {
		path = append(path, q)
	}
	at := slices.IndexFunc(path, func(q int32) bool { return u.Held(q, in) <= u.Stated.Row(q)[in] })
	if at < 0 {
		// Later claims have borrowed.
		at = max(slices.IndexFunc(path, func(q int32) bool { return u.Running.Row(q)[in]+r.Quota.Size[in] <= u.Stated.Row(q)[in] }), 0)
	}
	q := path[at]
	if f.sayClaimantsUse(text, u, q, in, u.Stated.Row(q)[in]-r.Quota.Size[in]); prefer.Has(in) {
		text.Add(" of ")
	} else {
		text.Add(" ", f.plan.Resources[in], " of a guaranteed ")
	}
	text.Number(u.Stated.Row(q)[in]).Add(" and ")
	if q != r.Leaf {
		text.Add("its queue ", r.Claimant.Queue, " ")
	}
	return in
}
