package selector

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// lastResort is fit's permission when no other set works. It adds the containers that keep
// governed room idle without holding it.
type lastResort struct {
	borrowers
	stranded  *plan.Stranded
	partition int32
	// claimantOver is how far over its guarantee the claimant would be by the same count, as a part of the partition.
	// A victim's queue must be further over, or two queues would take each other's room for ever.
	claimantOver float64
	// ungovernedToo also passes any container that holds nothing governed.
	ungovernedToo bool
}

func (b borrowers) asLastResort(r *plan.Request, ungovernedToo bool) lastResort {
	p := b.plan
	l := lastResort{borrowers: b, stranded: p.Stranded(r.Partition), partition: r.Partition, ungovernedToo: ungovernedToo}
	for q := range p.Tree.Path(r.Leaf) {
		if !l.stranded.Any || b.levels[p.Queues[q].Depth] != open {
			continue
		}
		for in := range (b.usage.Governed &^ b.untitled).All() {
			// Its own victims of this round still count, since a later claim may yet spare them.
			lost := b.usage.AtStart.Row(q)[in] - b.usage.Running.Row(q)[in]
			past := float64(b.usage.Promised(q, in)+lost+r.Size[in]-b.usage.Stated.Row(q)[in]) +
				l.stranded.AtStart(q)[in] + l.stranded.Claimed(q)[in] + p.MostStrandedBy(r)[in]
			if units := p.WholeUnits(r.Partition, in, past); units > 0 && (r.Quota.Governed.Has(in) || p.MostStrandedBy(r)[in] > 0) {
				// Few different values keep the caches, which have the permission in their keys, few too.
				l.claimantOver = max(l.claimantOver, l.part(math.Exp2(math.Ceil(math.Log2(units))), in))
			}
		}
	}
	return l
}

func (l *lastResort) part(units float64, r int) float64 {
	return units / float64(max(l.plan.Partitions[l.partition].Capacity[r], 1))
}

// overByCount reports whether a leaf, and each ancestor up to its side, is over its guarantee with what it strands.
func (l *lastResort) overByCount(leaf int32, r int, before *search.Losses) bool {
	p, losses := l.plan, before.Each()
	for q := range p.Tree.Path(leaf) {
		past := float64(l.pastGuarantee(q, r)) + l.stranded.Running(q)[r]
		for _, loss := range losses {
			if !p.Tree.Under(loss.Leaf, q) {
				continue
			}
			if past -= float64(loss.Amount[r]); loss.Whole {
				past -= l.stranded.OfApp(loss.App, r)
			} else if !slices.ContainsFunc(losses, func(other search.Loss) bool { return other.Whole && other.App == loss.App }) {
				past -= p.Strands(p.Containers[loss.Container].Node, loss.Amount, r)
			}
		}
		if l.part(p.WholeUnits(l.partition, r, past), r) <= l.claimantOver {
			return false
		}
		if p.Tree.Under(l.from, p.Tree.Parent(q)) {
			break
		}
	}
	return true
}

func (l lastResort) Over(victim search.Loss, held, lacks resource.Set, before *search.Losses) resource.Set {
	over := l.borrowers.Over(victim, held, lacks, before)
	noTitle := l.noTitle(victim.Leaf)
	if over != 0 || !l.faces(victim.Leaf) || held&lacks&^noTitle == 0 {
		return over
	}
	if l.ungovernedToo && (held|victim.Amount.Held())&l.usage.Governed == 0 {
		return held & lacks
	}
	node, size := l.plan.Containers[victim.Container].Node, l.plan.Size(victim.Container)
	for r := range (l.usage.Governed &^ noTitle).All() {
		if l.stranded.Any && l.plan.Strands(node, size, r) > 0 && l.overByCount(victim.Leaf, r, before) {
			over = over.With(r)
		}
	}
	return over
}

func (l lastResort) Reaches(app int32) bool {
	leaf := l.plan.Apps[app].Queue
	if !l.faces(leaf) {
		return false
	}
	for r := range l.usage.Governed.All() {
		if l.stranded.Any && l.stranded.OfApp(app, r) > 0 && l.overByCount(leaf, r, nil) {
			return true
		}
	}
	return l.ungovernedToo || l.borrowers.Reaches(app)
}

// Tested names no queue, since what one holds says nothing of what it strands.
func (l lastResort) Tested(to []int32, _ int32) []int32 { return to }

func (l lastResort) Shared() []search.Permission {
	shared := l.borrowers.Shared()
	for i, level := range shared {
		shared[i] = lastResort{level.(borrowers), l.stranded, l.partition, 0, l.ungovernedToo}
	}
	return shared
}
