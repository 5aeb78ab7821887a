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

func fitRule(b base) claim.Rule {
	f := &fit{b}
	return claim.Rule{
		Entitled: f.entitled, Level: f.guaranteeLevel, Permission: f.permission, LastResort: f.lastResort,
		SayOwner: f.sayOwner, SayClaimant: f.sayWithinGuarantee,
	}
}

func (f *fit) entitled(r *plan.Request, _ bool) (most int64) {
	for q := range f.plan.Tree.Path(r.Leaf) {
		most = max(most, r.Quota.GuaranteedRoom(q))
	}
	return most
}

func (b *base) guaranteeLevel(to []float64, r *plan.Request) []float64 {
	return append(to, b.level(r, r.Quota.Usage.Guaranteed))
}

func (f *fit) permission(r *plan.Request) search.Permission {
	if from, reachesAny := f.borrowersFor(r); reachesAny {
		return from
	}
	return nil
}

func (f *fit) lastResort(r *plan.Request, ungovernedToo bool) search.Permission {
	if !ungovernedToo && !f.plan.Stranded(r.Partition).Any {
		return nil
	}
	if from, reachesAny := f.borrowersFor(r); reachesAny {
		return from.asLastResort(r, ungovernedToo)
	}
	return nil
}

func (f *fit) borrowersFor(r *plan.Request) (_ borrowers, reachesAny bool) {
	var untitled resource.Set
	from, reachesAny := borrowers{}.openTo(f.plan, r, func(q int32) bool {
		entitled := r.Quota.GuaranteedRoom(q) > 0
		if entitled {
			untitled |= r.Own.Governed &^ r.Own.Usage.Named[q]
		}
		return entitled
	})
	from.untitled = untitled
	// A gang's guarantee in one partition gives its head only free room in another.
	return from, reachesAny && r.Quota.Usage == r.Own.Usage
}

func (f *fit) sayOwner(text *round.Text, r *plan.Request, app int32, because int) {
	p := f.plan
	leaf, u := p.Apps[app].Queue, &p.Usage[r.Partition]
	if p.Policy.ReclaimUngoverned && !u.Governed.Has(because) {
		text.Add("this container holds nothing governed, so under reclaimUngoverned no guarantee shields its ", p.Resources[because])
		return
	}
	// Where one of its queues is over only with what it strands, that is the one to speak of.
	side := p.Tree.Facing(leaf, r.Leaf)
	for q := leaf; u.Governed.Has(because) && p.Tree.Under(q, side); q = p.Tree.Parent(q) {
		if used := u.AtStart.Row(q)[because]; used <= p.GuaranteeOutside(u, q, side)[because] && p.Stranded(r.Partition).Any {
			f.sayBorrows(text, r, q, because).Add(", but its containers fill so much else of their nodes that they tie up ",
				p.Figure(because, used+int64(p.WholeUnits(r.Partition, because, p.Stranded(r.Partition).AtStart(q)[because]))))
			return
		}
	}
	f.sayBorrows(text, r, leaf, because)
}

// sayWithinGuarantee speaks of the leaf if its own guarantee covers the claim, and otherwise of the family whose does.
func (b *base) sayWithinGuarantee(text *round.Text, r *plan.Request, _ int32, prefer resource.Set) int {
	u, q, in, nearest := r.Quota.Usage, r.Leaf, r.Quota.Titled.First(), 0
	for above := range b.plan.Tree.Path(r.Leaf) {
		named := r.Quota.Governed & u.Named[above]
		if named == 0 {
			continue
		}
		own, fits := cmp.Or(named&prefer, named).First(), 1
		if stated := u.Stated.Row(above)[own]; u.Held(above, own) <= stated {
			fits = 3
		} else if u.Running.Row(above)[own]+r.Quota.Size[own] <= stated {
			// Later claims have borrowed.
			fits = 2
		}
		if fits > nearest {
			q, in, nearest = above, own, fits
		}
	}
	b.sayClaimantsUse(text, u, q, in, u.Stated.Row(q)[in]-r.Quota.Size[in]).Add(" of a guaranteed ", b.plan.Figure(in, u.Stated.Row(q)[in]), " and ")
	if q != r.Leaf {
		text.Add("its queue ", r.Claimant.Queue, " ")
	}
	return in
}
