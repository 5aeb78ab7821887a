package selector

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// lend hands out the room that is left free to those who borrow.
type lend struct{ base }

func lendRule(b base) claim.Rule {
	return claim.Rule{Means: claim.FreeRoom, Entitled: func(*plan.Request, bool) int64 { return math.MaxInt64 }, Level: (&lend{b}).treeLevel}
}

// treeLevel goes down the tree, so that a department gets no more for having more teams.
func (l *lend) treeLevel(to []float64, r *plan.Request) []float64 {
	for q := range l.plan.Tree.Path(r.Leaf) {
		to = append(to, float64(q), l.overByWeight(r, q))
	}
	slices.Reverse(to)
	return to
}

// overByWeight is how far a queue is over its guarantee, for its weight. Below the guarantee it is negative.
func (l *lend) overByWeight(r *plan.Request, q int32) float64 {
	// Among queues that stand just at their guarantees, the greater weight goes first.
	const nudge = 1e-9
	u, level := r.Own.Usage, -1.0
	for in := range r.Own.Tested.All() {
		held, guarantee, weight := u.Promised(q, in), u.Guaranteed.Row(q)[in], u.Weight(q, in)
		own := (float64(held-guarantee)/float64(max(l.plan.Partitions[r.Partition].Capacity[in], 1)) + nudge) / float64(weight.Stated*weight.Standing)
		switch {
		case held < guarantee:
			own = float64(held)/float64(guarantee) - 1
		case weight.Last:
			own *= math.MaxFloat32
		}
		level = max(level, own)
	}
	return level
}
