package selector

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/resource"
)

// fairClaimant is the part of a rule under which a leaf claims up to its fair share.
type fairClaimant struct{ claiming }

func (f *fairClaimant) entitlement(u *usage) resource.Table { return u.Fair }

// fairRoom is how many more of a one queue's fair share covers.
func (f *fairClaimant) fairRoom(a *ask, q int32) int64 {
	u := &f.usage[a.Partition]
	return u.fitsUnder(u.Fair, q, a.size, u.FairTested(a.held))
}

func (f *fairClaimant) plead(a *ask, _ int32, prefer resource.Set) int {
	u := &f.usage[a.Partition]
	tested := u.FairTested(a.held)
	r := cmp.Or(tested&prefer, tested).First()
	f.sayUse(a.Partition, a.leaf, r).Add(" ", f.Resources[r], " of a fair share of ").Number(u.Fair.Row(a.leaf)[r]).Add(" and ")
	return r
}

// balance evens out borrowed room, slowly, from queues that are over their fair share.
type balance struct{ fairClaimant }

func newBalance(name string, l *ledger) selector {
	return &balance{fairClaimant{claiming{l.plan(), name, l.Policy.BalanceGrace}}}
}

func (b *balance) run() { b.serve(b) }

func (b *balance) allowance(a *ask) int64 { return b.fairRoom(a, a.leaf) }

func (b *balance) licence(a *ask) licence {
	u, withinSoFar := &b.usage[a.Partition], true
	return reclaim{planner: b.planner, u: u, pastFair: true, evenOnly: a.held&u.Governed == 0}.
		licenceFor(a, func(q int32) bool {
			withinSoFar = withinSoFar && b.fairRoom(a, q) > 0
			return withinSoFar
		})
}

func (b *balance) accuse(a *ask, app int32, because int) {
	u, leaf := &b.usage[a.Partition], b.Apps[app].Queue
	b.sayUse(a.Partition, leaf, because).Add(" ", b.Resources[because], " of a guaranteed ").Number(u.Stated.Row(leaf)[because]).
		Add(" and a fair share of ").Number(u.Fair.Row(leaf)[because])
}
