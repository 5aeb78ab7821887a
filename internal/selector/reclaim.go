package selector

import (
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// reclaim is the test on a victim in another leaf, which fit and balance share.
type reclaim struct {
	*planner
	u *usage
	// anchor is the claimant's leaf or, in a shared licence, one of its ancestors.
	anchor int32
	// levels has a byte for each depth: open where the claimant's ancestor at that
	// depth may take from its siblings' families.
	levels string
	// pastFair also requires the victim's queues to be over their fair share.
	pastFair bool
	// evenOnly requires them to be over it in what the claim lacks. It is for a
	// request that asks for nothing governed: two queues that are guaranteed
	// nothing could otherwise take each other's room for ever.
	evenOnly bool
}

const (
	closed = '-'
	open   = '+'
	// A deep tree has many open levels; the shortlist draws on this many at each end.
	shortlistedLevels = 2
)

// licenceFor builds a's licence. entitled is asked of its leaf and then of each
// ancestor in turn, up to its fence.
func (r reclaim) licenceFor(a *ask, entitled func(q int32) bool) licence {
	fence := r.tree.fence[a.leaf]
	var small [8]byte
	levels := small[:0]
	for range r.tree.depth[a.leaf] + 1 {
		levels = append(levels, closed)
	}
	outermost := a.leaf
	for q := a.leaf; q != fence; q = r.tree.parent[q] {
		if entitled(q) && len(r.siblings(q)) > 1 {
			levels[r.tree.depth[q]], outermost = open, r.tree.parent[q]
		}
	}
	if outermost == a.leaf {
		return r.opportunisticOnly(a)
	}
	r.anchor, r.levels = a.leaf, string(levels)
	own := r.licence(fence, outermost)
	own.shared = func() []licence { return r.sharedLicences(fence, a.large) }
	return own
}

// siblings includes q itself.
func (p *planner) siblings(q int32) []int32 {
	if parent := p.tree.parent[q]; parent != cluster.None {
		return p.Queues[parent].Children
	}
	return p.Roots
}

func (r reclaim) licence(fence, under int32) licence {
	return licence{key: licenceKey{fence: fence, anchor: r.anchor, scope: r.levels, evenOnly: r.evenOnly}, test: r.test, under: under, reclaim: &r}
}

// sharedLicences gives one licence for each open level, which is the same for
// every claimant in that family, and one for sets that mix levels. Mixed sets are
// dear to keep track of, and matter for a large claim, which has many victims.
func (r reclaim) sharedLicences(fence int32, large bool) []licence {
	var levels []int32
	for q := r.anchor; q != fence; q = r.tree.parent[q] {
		if r.levels[r.tree.depth[q]] == open {
			levels = append(levels, q)
		}
	}
	slices.Reverse(levels)
	shared := make([]licence, 0, 2*shortlistedLevels+2)
	for i, q := range levels {
		if i < shortlistedLevels || i >= len(levels)-shortlistedLevels {
			one := r
			one.anchor, one.levels = r.tree.parent[q], strings.Repeat(string(closed), int(r.Queues[q].Depth))+string(open)
			level := one.licence(fence, one.anchor)
			if i > 0 {
				level.key.reach = familyOnly
			}
			shared = append(shared, level)
		}
	}
	if len(levels) > 1 {
		r.anchor = r.tree.parent[levels[len(levels)-1]]
		mixed := r.licence(fence, r.tree.parent[levels[1]])
		mixed.outer = &shared[0]
		if large {
			richest := mixed
			richest.key.reach = richestNodes
			shared = append(shared, richest)
		}
		mixed.lastResort = true
		shared = append(shared, mixed)
	}
	return shared
}

func (r *reclaim) test(victim *resident, held, lacks resource.Set) resource.Set {
	q := victim.leaf
	if q == r.anchor || (r.u.overGuarantee[q] == 0 && !r.u.unguaranteed[q]) {
		return 0
	}
	over, overFair, unguaranteed := ^resource.Set(0), ^resource.Set(0), true
	for {
		over, overFair = over&r.u.overGuarantee[q], overFair&r.u.overFair[q]
		if unguaranteed = unguaranteed && r.u.unguaranteed[q]; over == 0 && !unguaranteed {
			return 0
		}
		if r.tree.under(r.anchor, r.tree.parent[q]) {
			break
		}
		q = r.tree.parent[q]
	}
	if depth := int(r.tree.depth[q]); depth >= len(r.levels) || r.levels[depth] != open {
		return 0
	}
	wanted, governed := held&lacks, r.u.Governed
	if r.evenOnly && overFair&wanted == 0 {
		return 0
	}
	if r.pastFair {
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

// bottleneck is the queue whose excess runs out first as containers like c are
// taken, and the resources in which it may be tested. It is None where no excess is needed.
func (r *reclaim) bottleneck(c *candidate) (queue int32, tested resource.Set) {
	if tested = c.lacks; tested&^r.u.Governed != 0 {
		if tested = r.u.Governed; r.u.unguaranteed[c.leaf] {
			return cluster.None, 0
		}
	}
	queue = c.leaf
	for q := c.leaf; !r.tree.under(r.anchor, r.tree.parent[q]); {
		if q = r.tree.parent[q]; r.excess(q, c.because) < r.excess(queue, c.because) {
			queue = q
		}
	}
	return queue, tested & r.u.overGuarantee[queue]
}

// withstands reports whether the queues tested for a leaf would borrow all that they do now after a loss.
func (r *reclaim) withstands(leaf int32, loss resource.Vector) bool {
	for q := leaf; ; q = r.tree.parent[q] {
		running := r.u.running.Row(q)
		for in := range r.u.overGuarantee[q].All() {
			if running[in]-loss[in] <= r.u.tolerated.Row(q)[in] {
				return false
			}
		}
		for in := range r.u.overFair[q].All() {
			if r.pastFair && running[in]-loss[in] <= r.u.Fair.Row(q)[in] {
				return false
			}
		}
		if r.tree.under(r.anchor, r.tree.parent[q]) {
			return true
		}
	}
}

// excess is no less than what a queue must lose before it passes the test no more.
func (r *reclaim) excess(q int32, in int) int64 {
	kept := r.u.tolerated.Row(q)[in]
	if r.pastFair {
		kept = max(kept, r.u.Fair.Row(q)[in])
	}
	return r.u.held(q, in) - kept
}

// facing is the claimant's ancestor that is a sibling of one of the victim's.
func (p *planner) facing(claimant, victim int32) int32 {
	for !p.tree.under(victim, p.tree.parent[claimant]) {
		claimant = p.tree.parent[claimant]
	}
	return claimant
}
