package plan

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// part is the guarantee that a queue keeps against those outside one of its ancestors.
type part struct{ guarantee, tolerated resource.Vector }

// measureFamily needs the queue's parent to have been measured.
func (p *Plan) measureFamily(u *Usage, q int32) {
	own := &u.queues[q]
	if parent := p.Tree.Parent(q); parent != cluster.None {
		own.named, own.overcommitted = u.queues[parent].named, u.queues[parent].overcommitted
	}
	own.named |= u.Named[q]
	for r, left := range u.Stated.Row(q) {
		for i := 0; i < len(p.Queues[q].Children) && u.Named[q].Has(r) && !own.overcommitted; i++ {
			left -= u.Stated.Row(p.Queues[q].Children[i])[r]
			own.overcommitted = left < 0
		}
	}
}

// Overcommitted reports whether a queue's guarantee may count for less outside its family.
func (u *Usage) Overcommitted(q int32) bool { return u.queues[q].overcommitted }

// GuaranteeOutside is what a queue is guaranteed against the siblings of side, which is it or an ancestor.
// Children that state more than their parent have only their proportional parts.
func (p *Plan) GuaranteeOutside(u *Usage, q, side int32) resource.Vector {
	return p.partOf(u, q, side).guarantee
}

// PastGuaranteeOutside is by how much a queue is over that guarantee and its tolerance.
func (p *Plan) PastGuaranteeOutside(u *Usage, q, side int32, r int) int64 {
	return u.Answerable(q, r) - p.partOf(u, q, side).tolerated[r]
}

func (p *Plan) partOf(u *Usage, q, side int32) part {
	if q == side || !u.Overcommitted(q) {
		return part{u.Stated.Row(q), u.tolerated.Row(q)}
	}
	if known, found := u.parts[[2]int32{q, side}]; found {
		return known
	}
	if u.parts == nil {
		u.parts = map[[2]int32]part{}
	}
	parent := p.Tree.Parent(q)
	siblings, available := p.Queues[parent].Children, p.partOf(u, parent, side).guarantee
	promised := make(resource.Vector, len(p.Resources))
	for _, sibling := range siblings {
		for r, amount := range u.Stated.Row(sibling) {
			promised[r] = resource.SaturatingAdd(promised[r], amount)
		}
	}
	for _, sibling := range siblings {
		own := part{slices.Clone(u.Stated.Row(sibling)), make(resource.Vector, len(p.Resources))}
		for r := range own.guarantee {
			if u.Named[parent].Has(r) && promised[r] > available[r] {
				own.guarantee[r], _ = resource.MulDiv(own.guarantee[r], available[r], promised[r])
			}
			own.tolerated[r] = p.Tolerated(own.guarantee[r])
		}
		u.parts[[2]int32{sibling, side}] = own
	}
	return u.parts[[2]int32{q, side}]
}
