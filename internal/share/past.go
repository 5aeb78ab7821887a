package share

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Siblings are taken to have used this part of the partition for one half-life, in proportion
// to their weights. Otherwise one GPU-second would count against a queue that had it alone.
const evenPast = 0.01

// followPastUsage fills in PastUsage, and returns the sums for the next round's memory.
func (s Shares) followPastUsage(v *round.View) (next []memory.PastUsage) {
	if v.Policy.UsageHalfLife == 0 {
		return nil
	}
	sums := map[memory.UsageKey]memory.PastUsage{}
	for _, was := range v.Memory.PastUsage {
		if v.Silent() {
			was = restate(was, v.Previous.Time, 0, was.HalfLife)
		}
		sums[was.UsageKey] = was
	}
	follow := func(key memory.UsageKey, excess int64) int64 {
		own := sums[key]
		delete(sums, key)
		if own.Excess != excess || own.HalfLife != v.Policy.UsageHalfLife {
			own = restate(own, v.Now, excess, v.Policy.UsageHalfLife)
		}
		sum := int64(min(sumAt(own, v.Now), math.MaxInt64/2))
		if own.UsageKey = key; sum > 0 || excess > 0 {
			next = append(next, own)
		}
		return sum
	}
	for i := range s {
		p := &s[i]
		p.PastUsage = resource.NewTable(len(v.Queues), len(v.Resources))
		for q := range int32(len(v.Queues)) {
			for r, used := range p.Used.Row(q) {
				key := memory.UsageKey{Partition: v.Partitions[i].Name, Queue: v.Queues[q].Name, Resource: v.Resources[r]}
				p.PastUsage.Row(q)[r] = follow(key, max(used-p.Stated.Row(q)[r], 0))
			}
		}
	}
	// A queue that is out of the snapshot for a while keeps its past.
	for _, key := range slices.SortedFunc(maps.Keys(sums), func(a, b memory.UsageKey) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Resource, b.Resource))
	}) {
		follow(key, 0)
	}
	return next
}

func restate(u memory.PastUsage, at cluster.Instant, excess int64, halfLife wire.Duration) memory.PastUsage {
	return memory.PastUsage{UsageKey: u.UsageKey, Sum: sumAt(u, at), Since: at, Excess: excess, HalfLife: halfLife}
}

// sumAt is what a sum has come to, with its excess added all the while.
func sumAt(u memory.PastUsage, at cluster.Instant) float64 {
	if u.HalfLife == 0 {
		return 0
	}
	meanLife := time.Duration(u.HalfLife).Seconds() / math.Ln2
	gone := -math.Expm1(-float64(max(at-u.Since, 0)) / 1e6 / meanLife)
	return float64(u.Sum*(1-gone)) + float64(float64(u.Excess)*meanLife*gone)
}

// Weight is what a queue has among its siblings for what lies beyond the guarantees, in one resource.
type Weight struct {
	// Stated is its weight, or its guarantee if no sibling states one. Where that is 0 it is 1, and Last is set.
	Stated float64
	Last   bool
	// Standing is 1, or less as its part of the siblings' past usage is above its part of their weights.
	Standing float64
}

// Weight is a queue's in one resource.
func (p *Partition) Weight(q int32, r int) Weight { return p.weights[int(q)*len(p.Used.Row(q))+r] }

// weigh fills in the siblings' weights, and reports whether past usage has lowered any.
func (p *Partition) weigh(v *round.View, siblings []int32, r int, capacity int64) (lowered bool) {
	weighted := slices.ContainsFunc(siblings, func(q int32) bool { return v.Queues[q].Weight != nil })
	// Those that come last compete only with each other.
	type class struct{ weights, past float64 }
	var first, last class
	of := func(q int32) (*Weight, *class) {
		w := &p.weights[int(q)*len(v.Resources)+r]
		if w.Last {
			return w, &last
		}
		return w, &first
	}
	remembers := v.Policy.UsageHalfLife > 0
	for _, q := range siblings {
		stated := float64(p.Guaranteed.Row(q)[r])
		if weighted {
			stated = min(*cmp.Or(v.Queues[q].Weight, new(1.0)), math.MaxFloat32)
		}
		p.weights[int(q)*len(v.Resources)+r] = Weight{cmp.Or(stated, 1), stated == 0, 1}
		if w, among := of(q); remembers {
			among.weights, among.past = among.weights+w.Stated, among.past+float64(p.PastUsage.Row(q)[r])
		}
	}
	even := float64(evenPast * float64(capacity) * time.Duration(v.Policy.UsageHalfLife).Seconds())
	for i := 0; i < len(siblings) && remembers; i++ {
		w, among := of(siblings[i])
		part, past := w.Stated/among.weights, float64(p.PastUsage.Row(siblings[i])[r])
		if due := float64(part * (among.past + even)); past > float64(part*among.past) {
			ratio := due / (past + float64(part*even))
			w.Standing, lowered = max(ratio*ratio, math.SmallestNonzeroFloat32), true
		}
	}
	return lowered
}
