package selector

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// fit gives a queue its guarantee back, from queues that are over theirs.
type fit struct{ claiming }

func newFit(name string, l *ledger) selector { return &fit{claiming{l.plan(), name, l.Policy.Grace}} }

func (f *fit) run() { f.serve(f) }

func (f *fit) entitlement(u *usage) resource.Table { return u.Guaranteed }

// guaranteedRoom is how many more of a one queue's guarantee covers.
func (f *fit) guaranteedRoom(a *ask, q int32) int64 {
	u := &f.usage[a.Partition]
	if a.held&u.Governed == 0 {
		return 0
	}
	return u.fitsUnder(u.Guaranteed, q, a.size, a.held&u.Governed)
}

func (f *fit) allowance(a *ask) int64 {
	var most int64
	for q := a.leaf; q != cluster.None; q = f.tree.parent[q] {
		most = max(most, f.guaranteedRoom(a, q))
	}
	return most
}

func (f *fit) licence(a *ask) licence {
	u := &f.usage[a.Partition]
	return reclaim{planner: f.planner, u: u}.
		licenceFor(a, func(q int32) bool { return f.guaranteedRoom(a, q) > 0 })
}

func (f *fit) accuse(a *ask, app int32, because int) {
	f.sayUse(a.Partition, f.Apps[app].Queue, because).Add(" ", f.Resources[because], " of a guaranteed ").
		Number(f.usage[a.Partition].Stated.Row(f.Apps[app].Queue)[because])
}

// plead speaks of the leaf if its own guarantee covers the claim, and otherwise of the family whose does.
func (f *fit) plead(a *ask, victimApp int32, prefer resource.Set) int {
	u, q := &f.usage[a.Partition], a.leaf
	tested := a.held & u.Governed
	r := cmp.Or(tested&prefer, tested).First()
	for top := f.facing(a.leaf, f.Apps[victimApp].Queue); q != top && u.held(q, r) > u.Guaranteed.Row(q)[r]; {
		q = f.tree.parent[q]
	}
	f.sayUse(a.Partition, q, r)
	if prefer.Has(r) {
		f.text.Add(" of ")
	} else {
		f.text.Add(" ", f.Resources[r], " of a guaranteed ")
	}
	f.text.Number(u.Guaranteed.Row(q)[r]).Add(" and ")
	if q != a.leaf {
		f.text.Add("its queue ", a.claimant.Queue, " ")
	}
	return r
}
