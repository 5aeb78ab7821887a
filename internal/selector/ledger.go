package selector

import (
	"context"
	"iter"
	"math/bits"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/share"
)

// ledger is what the whole chain has selected so far, and what limits it.
type ledger struct {
	*round.View
	ctx    context.Context
	shares share.Shares
	text   round.Text

	victims []victim
	// victimOf is 1 + the index in victims of each container, or 0.
	victimOf []int32
	// isVictim has the same as one bit each, which stays in the cache where victimOf does not.
	isVictim   []uint64
	budgetLeft []int64
	// limitLeft is what remains of the round limit in each partition. The
	// round's first claim may leave it negative.
	limitLeft resource.Table
	tolerance resource.Fraction
	// doomed marks the apps that an earlier run of the chain took whole after
	// giving them claims. The lastRun takes no such app.
	doomed  []bool
	lastRun bool
	// planner is nil when the chain has no claim selector.
	planner *planner
}

// victim is a Victim with what is needed to explain it or put it back.
type victim struct {
	Victim
	// because is the resource in which its owner has too much.
	because int
	// whole is set when it goes with all of its app, and forMaster when that is for the app's master.
	whole, forMaster bool
	// owedTo is a later fifo selector that counted it toward what its leaf owes.
	owedTo *fifo
}

func newLedger(ctx context.Context, v *round.View, shares share.Shares) *ledger {
	l := &ledger{
		View: v, ctx: ctx, shares: shares,
		victims:    make([]victim, 0, len(v.Open)),
		victimOf:   make([]int32, len(v.Containers)),
		isVictim:   make([]uint64, len(v.Containers)/64+1),
		budgetLeft: make([]int64, len(v.Budgets)),
		limitLeft:  resource.NewTable(len(v.Partitions), len(v.Resources)),
		tolerance:  resource.FractionOf(v.Policy.Tolerance),
	}
	for i, budget := range v.Budgets {
		l.budgetLeft[i] = budget.Allowed
	}
	for i := range int32(len(v.Partitions)) {
		copy(l.limitLeft.Row(i), l.roundLimit(i))
	}
	return l
}

func (l *ledger) roundLimit(partition int32) resource.Vector {
	fraction, limit := resource.FractionOf(l.Policy.RoundLimit), make(resource.Vector, len(l.Resources))
	for r, capacity := range l.Partitions[partition].Capacity {
		limit[r] = fraction.Floor(capacity)
	}
	return limit
}

// tolerated is the most that a queue with this guarantee may use and be left alone.
func (l *ledger) tolerated(guarantee int64) int64 {
	return resource.SaturatingAdd(guarantee, l.tolerance.Floor(guarantee))
}

func (l *ledger) selected(container int32) bool {
	return l.isVictim[container>>6]>>(container&63)&1 != 0
}

func (l *ledger) budgetAllows(container int32) bool {
	budget := l.Containers[container].Budget
	return budget == cluster.None || l.budgetLeft[budget] > 0
}

func (l *ledger) withinLimit(partition int32, size resource.Vector) bool {
	return l.Policy.RoundLimit >= 1 || l.limitLeft.Row(partition).Lacks(size) == 0
}

func (l *ledger) take(v victim) {
	l.victims = append(l.victims, v)
	l.victimOf[v.Container] = int32(len(l.victims))
	l.account(v.Container, 1)
}

// spare undoes take. The entry stays in victims, where nothing points to it.
func (l *ledger) spare(container int32) {
	l.victimOf[container] = 0
	l.account(container, -1)
}

func (l *ledger) account(container int32, sign int64) {
	l.isVictim[container>>6] ^= 1 << (container & 63)
	if budget := l.Containers[container].Budget; budget != cluster.None {
		l.budgetLeft[budget] -= sign
	}
	l.limitLeft.Row(l.PartitionOf(container)).AddTimes(l.Size(container), -sign)
	if l.planner != nil {
		l.planner.vacate(container, sign)
	}
}

// claimedReservation reports whether a container is a reservation that the planner holds room for.
func (l *ledger) claimedReservation(container int32) bool {
	if l.planner == nil {
		return false
	}
	a := l.planner.askOfReservation(container)
	return a != nil && a.placed > 0
}

// standingIn yields the victims in a span of the ledger that have not been spared.
func (l *ledger) standingIn(span cluster.Span) iter.Seq[*victim] {
	return func(yield func(*victim) bool) {
		for i := span.Start; i < span.End; i++ {
			if v := &l.victims[i]; l.victimOf[v.Container] == i+1 && !yield(v) {
				return
			}
		}
	}
}

func (l *ledger) standing() iter.Seq[*victim] {
	return l.standingIn(cluster.Span{End: int32(len(l.victims))})
}

func (l *ledger) sortedVictims() []Victim {
	sorted := make([]Victim, 0, len(l.victims))
	for word, marked := range l.isVictim {
		for ; marked != 0; marked &= marked - 1 {
			sorted = append(sorted, l.victims[l.victimOf[word<<6+bits.TrailingZeros64(marked)]-1].Victim)
		}
	}
	return sorted
}
