// Package search finds the best victims on one node for one claim. It reads the plan and never changes it.
package search

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// Query is one claim in search of victims.
type Query struct {
	Terms
	Request *plan.Request
	// Maxima are those that the claim would pass. Victims below them, on any node, make up the difference.
	Maxima []plan.Maximum
	// WarnedOnly allows no victim that is not warned already.
	WarnedOnly bool
	// AnyWillDo asks only whether some set works.
	AnyWillDo bool
	// AwaitUntil is the latest known end that may be waited for, unless it comes before a kill could.
	AwaitUntil cluster.Instant
	// Members, if above 1, is how many claims a gang still needs. A victim that makes room for several is then priced at its share.
	Members int64
	// Discretionary is set if its permission goes beyond the right of a guarantee.
	Discretionary bool
	// Spared are containers that it passes over.
	Spared []int32
}

// Terms decide which containers a claim may take, and at what price. Claims
// with equal terms have the same candidates, so Terms can be the key of a cache.
type Terms struct {
	// Permission is nil for a claim that may take only opportunistic containers.
	Permission Permission
	Partition  int32
	// Fence is the queue that all victims must lie below, or None.
	Fence int32
	// Payers, unless empty, are the only leaves that victims may come from.
	Payers Leaves
	// Limited is set when the round limit binds the claim.
	Limited bool
	Lifted  Protection
	Order   cost.Order
	Grace   wire.Duration
}

// Leaves is a set of leaf queues that can be compared.
type Leaves string

// LeavesOf takes the leaves in any order.
func LeavesOf(leaves []int32) Leaves {
	var packed []byte
	for _, leaf := range slices.Compact(slices.Sorted(slices.Values(leaves))) {
		packed = binary.LittleEndian.AppendUint32(packed, uint32(leaf))
	}
	return Leaves(packed)
}

// All yields the leaves in order.
func (l Leaves) All() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for rest := l; rest != "" && yield(int32(binary.LittleEndian.Uint32([]byte(rest[:4])))); {
			rest = rest[4:]
		}
	}
}

// Admits reports whether a leaf is in l, or l is empty.
func (l Leaves) Admits(leaf int32) bool {
	for member := range l.All() {
		if member == leaf {
			return true
		}
	}
	return l == ""
}

// Protection is one that a query can lift, to learn whether it is what stands in a request's way.
type Protection uint8

// The protections, but for the round limit, which Terms.Limited covers.
const (
	Nothing Protection = iota
	Budgets
	MinRuntime
)

// Loss is guaranteed containers that an app loses.
type Loss struct {
	// Container is the one that is picked.
	App, Leaf, Container int32
	Amount               resource.Vector
	// Whole is set if the rest of its app goes with it, and ForMaster if that is because it is a master.
	Whole, ForMaster bool
}

// Losses are the earlier victims of a set that is being tried. Nil has none.
type Losses struct {
	each  []Loss
	total resource.Vector
}

// UseUp reports whether the losses that count add up to an excess, in one resource.
func (l *Losses) UseUp(excess int64, r int, counts func(*Loss) bool) bool {
	if l == nil || l.total[r] < excess {
		return excess <= 0
	}
	for i := range l.each {
		if counts(&l.each[i]) {
			excess -= l.each[i].Amount[r]
		}
	}
	return excess <= 0
}

// Each lists the losses.
func (l *Losses) Each() []Loss {
	if l == nil {
		return nil
	}
	return l.each
}

// Empty reports whether nothing has been lost.
func (l *Losses) Empty() bool { return l == nil || len(l.each) == 0 }

func (l *Losses) push(loss Loss) {
	l.each = append(l.each, loss)
	l.total.Add(loss.Amount)
}

func (l *Losses) pop() {
	l.total.Sub(l.each[len(l.each)-1].Amount)
	l.each = l.each[:len(l.each)-1]
}

// Set is the best set of victims found so far.
type Set struct {
	Exists bool
	Node   int32
	Price  cost.Price
	// Lacks is what the node is short of without them.
	Lacks   resource.Set
	Victims []plan.Choice
}

// Reset makes s a set that any other beats.
func (s *Set) Reset() *Set {
	s.Exists, s.Price, s.Victims = false, cost.Impossible, s.Victims[:0]
	return s
}

// CopyFrom shares no memory with other.
func (s *Set) CopyFrom(other *Set) {
	own := s.Victims[:0]
	*s = *other
	s.Victims = own
	s.Victims = append(s.Victims, other.Victims...)
}
