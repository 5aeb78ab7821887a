package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
)

// A node's candidates may each be allowed alone and not together: their queue is
// barely over its guarantee, or their budget is nearly spent. That is how most
// clusters stand once they have settled, and the search would find it out only
// by trying every set. This file finds it out by counting.

// fewOptions are quicker to try in every set than to count.
const fewOptions = 3

// noteRefusal ends the search at its first refusal, if no allowed set can make up the shortfalls.
func (s *Search) noteRefusal() {
	if !s.counted && !s.found && len(s.options) > fewOptions {
		s.counted = true
		left := s.mostGiven()
		for i := range s.picks {
			resource.Vector(left).Sub(s.picks[i].gives)
		}
		if resource.Vector(left).Lacks(s.short) != 0 {
			s.hopeless, s.patience = true, 0
		}
	}
	s.refused = true
}

// MostFreed writes no less than the room that any claim under these terms can free on a node, whatever its size.
func (s *Search) MostFreed(t *Terms, node int32, into resource.Vector) {
	everything := resource.Set(1<<len(into) - 1)
	s.begin(&Query{Terms: *t}, node, everything, new(Set).Reset())
	for r := range into {
		s.addShortfall(cluster.None, r, 0)
	}
	s.gather(s.costs.On(node), nil)
	copy(into, s.mostGiven())
}

// cohort is the options that one queue's excess, or one budget, limits.
type cohort struct {
	id int32
	// total and largest are of what they give. smallest is of their sizes.
	total, largest []int64
	smallest       resource.Vector
}

// mostGiven is no less than what any allowed set of the options makes up of each shortfall.
// A container that is waited for uses up neither a budget nor the round limit.
func (s *Search) mostGiven() []int64 {
	p, q, most := s.plan, s.query, s.amounts()
	for i, short := range s.shortfalls {
		if most[i] = math.MaxInt64; q.Limited && !p.AnyKnownEnd {
			most[i] = max(p.LimitLeft(q.Partition)[short.resource], 0)
		}
	}
	// Of the queues that are tested, the one with the least excess says most about one leaf, and the outermost about many.
	if bounded, is := q.Permission.(Bounded); is {
		for _, outermost := range []bool{false, true} {
			s.limitByCohort(most, s.withinExcess, func(o *option) int32 {
				switch s.queues = bounded.Tested(s.queues[:0], o.Leaf); {
				case len(s.queues) == 0:
					return cluster.None
				case outermost:
					return s.queues[len(s.queues)-1]
				}
				return slices.MinFunc(s.queues, func(a, b int32) int {
					return cmp.Compare(bounded.Excess(a, int(o.because)), bounded.Excess(b, int(o.because)))
				})
			})
		}
	}
	if len(p.Budgets) > 0 && q.Lifted != Budgets && !p.AnyKnownEnd {
		s.limitByCohort(most, func(c *cohort, i int) int64 { return c.atMost(p.BudgetLeft[c.id], i) },
			func(o *option) int32 { return p.Containers[o.Container].Budget })
	}
	return most
}

// withinExcess relies on the last victim passing its test in some resource, in which the others then add up to less than the excess.
func (s *Search) withinExcess(c *cohort, i int) (most int64) {
	for r, smallest := range c.smallest {
		switch excess := s.query.Permission.(Bounded).Excess(c.id, r); {
		case excess <= 0:
		case r == s.shortfalls[i].resource:
			most = max(most, resource.SaturatingAdd(excess-1, c.largest[i]))
		case smallest == 0:
			return c.total[i]
		default:
			most = max(most, c.atMost((excess-1)/smallest+1, i))
		}
	}
	return most
}

// atMost is no less than what count of the cohort give of a shortfall.
func (c *cohort) atMost(count int64, i int) int64 {
	if resource.CompareProducts(count, c.largest[i], c.total[i], 1) >= 0 {
		return c.total[i]
	}
	return count * c.largest[i]
}

// limitByCohort lowers most to what the options give when each cohort gives all that it may.
func (s *Search) limitByCohort(most []int64, limit func(*cohort, int) int64, cohortOf func(*option) int32) {
	s.cohorts = s.cohorts[:0]
	given := s.amounts()
	for i := range s.options {
		o, id := &s.options[i], cluster.None
		if !o.Is(cost.MayTakeApp | cost.IsOpportunistic) {
			id = cohortOf(o)
		}
		if id == cluster.None {
			for i, amount := range o.most {
				given[i] = resource.SaturatingAdd(given[i], amount)
			}
			continue
		}
		size := s.plan.Shapes[o.Shape]
		at := slices.IndexFunc(s.cohorts, func(c cohort) bool { return c.id == id })
		if at < 0 {
			at, s.cohorts = len(s.cohorts), append(s.cohorts, cohort{id, s.amounts(), s.amounts(), nil})
			s.arena = append(s.arena, size...)
			s.cohorts[at].smallest = s.arena[len(s.arena)-len(size):]
		}
		c := &s.cohorts[at]
		for i, amount := range o.gives {
			c.total[i], c.largest[i] = c.total[i]+amount, max(c.largest[i], amount)
		}
		for r, amount := range size {
			c.smallest[r] = min(c.smallest[r], amount)
		}
	}
	for i := range most {
		for c := range s.cohorts {
			given[i] = resource.SaturatingAdd(given[i], min(s.cohorts[c].total[i], limit(&s.cohorts[c], i)))
		}
		most[i] = min(most[i], given[i])
	}
}
