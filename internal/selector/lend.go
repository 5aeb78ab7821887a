package selector

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// lend hands out the room that is left free to those who borrow.
type lend struct{ base }

func newLend(b base) selector { return &lend{b} }

func (l *lend) run() {
	// No victim may stay one just because a borrower has claimed its room.
	l.planner.PutBack()
	l.planner.ServeGathering(l)
	l.planner.Serve(l)
}

func (l *lend) Means() claim.Means { return claim.FreeRoom }

func (l *lend) Entitled(*plan.Request, bool) int64 { return math.MaxInt64 }

// Level goes down the tree, so that a department gets no more for having more teams.
func (l *lend) Level(to []float64, r *plan.Request) []float64 {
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

func (l *lend) Permission(*plan.Request) search.Permission { return nil }

// SayOwner and SayClaimant have nothing to say: this rule takes no victims.
func (l *lend) SayOwner(*round.Text, *plan.Request, int32, int) {}

func (l *lend) SayClaimant(*round.Text, *plan.Request, int32, resource.Set) int { return -1 }
