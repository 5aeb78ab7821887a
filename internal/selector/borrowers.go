package selector

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// borrowers is the permission to take from other leaves, which fit and balance share.
type borrowers struct {
	plan  *plan.Plan
	usage *plan.Usage
	// from is the claimant's leaf or, in a shared permission, one of its ancestors.
	from int32
	// levels has a byte for each depth, which is open where the claimant's
	// ancestor at that depth may take from its siblings' families.
	levels string
	// family is the parent of the outermost of those siblings.
	family int32
	// pastFair also requires the victim's queues to be over their fair share.
	pastFair bool
	// pastFairInLacks requires them to be over it in what the claim lacks. It is for a
	// request that asks for nothing governed: two queues that are guaranteed
	// nothing could otherwise take each other's room for ever.
	pastFairInLacks bool
	// keepsGuarantees is for a claim beyond its own guarantee, which may take no queue below its.
	keepsGuarantees bool
	// untitled is the governed resources that the claim asks for, and that the guarantee at some open level does not name.
	untitled resource.Set
}

const (
	closed = '-'
	open   = '+'
	// A deep tree has many open levels. This many at each end are shared.
	sharedLevels = 2
)

// openTo completes b for one request. entitled is asked of its leaf and then of each ancestor, up to its fence.
func (b borrowers) openTo(p *plan.Plan, r *plan.Request, entitled func(q int32) bool) (_ borrowers, reachesAny bool) {
	b.plan, b.usage, b.from, b.family = p, &p.Usage[r.Partition], r.Leaf, r.Leaf
	levels := bytes.Repeat([]byte{closed}, int(p.Queues[r.Leaf].Depth)+1)
	for q := r.Leaf; q != p.Tree.Fence(r.Leaf); q = p.Tree.Parent(q) {
		if entitled(q) && len(p.Tree.Siblings(q)) > 1 {
			levels[p.Queues[q].Depth], b.family = open, p.Tree.Parent(q)
		}
	}
	b.levels = string(levels)
	return b, b.family != r.Leaf
}

func (b borrowers) Family() int32 { return b.family }

// Shared gives one permission for each open level, which is the same for every claimant in that family.
func (b borrowers) Shared() (shared []search.Permission) {
	for q := range b.plan.Tree.Path(b.from) {
		if depth := int(b.plan.Queues[q].Depth); b.levels[depth] == open {
			level := b
			level.untitled = 0
			level.from, level.family, level.levels = b.plan.Tree.Parent(q), b.plan.Tree.Parent(q), strings.Repeat(string(closed), depth)+string(open)
			shared = append(shared, level)
		}
	}
	if len(shared) > 2*sharedLevels {
		shared = slices.Delete(shared, sharedLevels, len(shared)-sharedLevels)
	}
	slices.Reverse(shared)
	return shared
}

// borrowing walks from a victim's leaf up to the claimant's family. It returns the resources in which all those
// queues are over their guarantee, and over their fair share, and whether none is guaranteed anything.
func (b *borrowers) borrowing(leaf int32, before *search.Losses) (over, overFair resource.Set, unguaranteed bool) {
	tree, u := &b.plan.Tree, b.usage
	over, overFair, unguaranteed = ^resource.Set(0), ^resource.Set(0), true
	overcommitted := u.Overcommitted(leaf)
	if overcommitted {
		over = 1<<len(b.plan.Resources) - 1
	}
	for q := leaf; leaf != b.from; q = tree.Parent(q) {
		if overFair, unguaranteed = overFair&u.OverFair(q), unguaranteed && u.Unguaranteed(q); !overcommitted {
			over &= u.OverGuarantee(q)
		}
		if overcommitted || !before.Empty() {
			over, overFair = b.stillOver(q, over, before, b.pastGuarantee), b.stillOver(q, overFair, before, u.PastFair)
		}
		if over == 0 && !unguaranteed {
			break
		}
		if tree.Under(b.from, tree.Parent(q)) {
			if depth := int(b.plan.Queues[q].Depth); depth < len(b.levels) && b.levels[depth] == open {
				return over, overFair, unguaranteed
			}
			break
		}
	}
	return 0, 0, false
}

func (b *borrowers) stillOver(q int32, over resource.Set, before *search.Losses, past func(q int32, r int) int64) (still resource.Set) {
	for r := range over.All() {
		if !before.UseUp(past(q, r), r, func(loss *search.Loss) bool { return b.plan.Tree.Under(loss.Leaf, q) }) {
			still = still.With(r)
		}
	}
	return still
}

// pastGuarantee is by how much a queue is over the guarantee that it has against the claimant.
func (b *borrowers) pastGuarantee(q int32, r int) int64 {
	if !b.usage.Overcommitted(q) {
		return b.usage.PastGuarantee(q, r)
	}
	return b.plan.PastGuaranteeOutside(b.usage, q, b.plan.Tree.Facing(q, b.from), r)
}

// noTitle is the resources for which the claim may take nothing from a leaf, because the guarantee of its side does not name them.
func (b *borrowers) noTitle(leaf int32) resource.Set {
	if b.untitled == 0 {
		return 0
	}
	return b.untitled &^ b.usage.Named[b.plan.Tree.Facing(b.from, leaf)]
}

// faces reports whether a leaf is in a family that the claimant may take from.
func (b *borrowers) faces(leaf int32) bool {
	depth := int(b.plan.Queues[b.plan.Tree.Facing(leaf, b.from)].Depth)
	return leaf != b.from && depth < len(b.levels) && b.levels[depth] == open
}

// cutsIntoGuarantee reports whether a loss takes one of its queues from its guarantee, or above, to below it.
func (b *borrowers) cutsIntoGuarantee(victim search.Loss, before *search.Losses) bool {
	tree, u := &b.plan.Tree, b.usage
	for q := range tree.Path(victim.Leaf) {
		for r := range (victim.Amount.Held() & u.Governed).All() {
			guarantee := u.Stated.Row(q)[r]
			left := u.Running.Row(q)[r] - victim.Amount[r] - guarantee
			if u.AtStart.Row(q)[r] >= guarantee && before.UseUp(left+1, r, func(loss *search.Loss) bool { return tree.Under(loss.Leaf, q) }) {
				return true
			}
		}
		if tree.Under(b.from, tree.Parent(q)) {
			break
		}
	}
	return false
}

func (b borrowers) Reaches(app int32) bool {
	over, overFair, unguaranteed := b.borrowing(b.plan.Apps[app].Queue, nil)
	if b.pastFair {
		over &= overFair
	}
	return over&b.usage.Governed != 0 || unguaranteed
}

func (b borrowers) Over(victim search.Loss, held, lacks resource.Set, before *search.Losses) resource.Set {
	noTitle := b.noTitle(victim.Leaf)
	wanted, governed := held&lacks&^noTitle, b.usage.Governed
	over, overFair, unguaranteed := b.borrowing(victim.Leaf, before)
	over &^= noTitle
	if (b.pastFairInLacks && overFair&wanted == 0) || (b.keepsGuarantees && over != 0 && b.cutsIntoGuarantee(victim, before)) {
		return 0
	}
	if b.pastFair {
		over &= overFair
	}
	switch ungoverned := wanted &^ governed; {
	case ungoverned == 0:
		return over & wanted
	case held&governed != 0:
		return over & held & governed
	case unguaranteed:
		return ungoverned
	}
	return over & governed
}

func (b borrowers) Tested(to []int32, leaf int32) []int32 {
	if b.usage.Unguaranteed(leaf) && bits.OnesCount64(uint64(b.usage.Governed)) < len(b.plan.Resources) {
		// Its containers may pass for holding only what is not governed.
		return to
	}
	for q := range b.plan.Tree.Path(leaf) {
		if to = append(to, q); b.plan.Tree.Under(b.from, b.plan.Tree.Parent(q)) {
			break
		}
	}
	return to
}

func (b borrowers) Excess(q int32, r int) int64 {
	switch {
	case !b.usage.Governed.Has(r):
		return 0
	case b.pastFair:
		return min(b.pastGuarantee(q, r), b.usage.PastFair(q, r))
	}
	return b.pastGuarantee(q, r)
}

// sayBorrows writes how much one of a victim's queues uses, of the guarantee that it has against the claimant.
func (b *base) sayBorrows(text *round.Text, r *plan.Request, leaf int32, in int) *round.Text {
	u, side := &b.plan.Usage[r.Partition], b.plan.Tree.Facing(leaf, r.Leaf)
	guarantee := b.plan.GuaranteeOutside(u, leaf, side)[in]
	b.sayUse(text, u, leaf, in).Add(" of a guaranteed ", b.plan.Figure(in, guarantee))
	if stated := u.Stated.Row(leaf)[in]; guarantee < stated {
		text.Add(" (its part of what queue ", b.plan.Queues[side].Name, " has; the ", b.plan.Figure(in, stated), " that it states holds only inside that family)")
	}
	return text
}
