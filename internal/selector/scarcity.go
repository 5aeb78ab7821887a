package selector

import (
	"math"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// A node's candidates may each be allowed alone and not together: their queue is
// barely over its guarantee, or their budget is nearly spent. That is how most
// clusters stand once they have settled, and the search would find it out only
// by trying every set on every node. These bounds find it out by counting.

// cohort is the candidates that one excess or budget limits.
type cohort struct {
	id     int32
	tested resource.Set
	// total, largest and smallest are of their sizes.
	total, largest, smallest resource.Vector
}

// mostFreed writes an upper bound on the room that any allowed set of the candidates frees.
func (s *search) mostFreed(q *query, into resource.Vector) {
	for r := range into {
		into[r] = math.MaxInt64
		if q.limited {
			into[r] = max(s.limitLeft.Row(q.partition)[r], 0)
		}
	}
	if test := q.licence.reclaim; test != nil {
		s.boundBy(into, test.bottleneck, func(c *cohort, r int) int64 {
			// The last victim passes in some resource, so the others add up to less than the excess in it.
			var most int64
			for t := range c.tested.All() {
				switch excess := max(test.excess(c.id, t), 1); {
				case t == r:
					most = max(most, resource.SaturatingAdd(excess-1, c.largest[r]))
				case c.smallest[t] == 0:
					return c.total[r]
				default:
					most = max(most, c.atMost((excess-1)/c.smallest[t]+1, r))
				}
			}
			return most
		})
	}
	s.boundBy(into, func(c *candidate) (int32, resource.Set) {
		if c.traits&isBudgeted == 0 || q.lift == liftBudgets {
			return cluster.None, 0
		}
		return s.Containers[c.container].Budget, 0
	}, func(c *cohort, r int) int64 { return c.atMost(s.budgetLeft[c.id], r) })
}

// atMost bounds what count of the cohort hold of a resource.
func (c *cohort) atMost(count int64, r int) int64 {
	if resource.CompareProducts(count, c.largest[r], c.total[r], 1) >= 0 {
		return c.total[r]
	}
	return count * c.largest[r]
}

// boundBy lowers into to what the candidates free when each cohort gives its most.
func (s *search) boundBy(into resource.Vector, cohortOf func(*candidate) (int32, resource.Set), most func(*cohort, int) int64) {
	s.cohorts, s.sums = s.cohorts[:0], s.sums[:0]
	width := len(into)
	freed := grow(&s.sums, width)
	for i := range s.candidates {
		c, id, tested := &s.candidates[i], cluster.None, resource.Set(0)
		if c.traits&(isFragile|isOpportunistic) == 0 {
			id, tested = cohortOf(c)
		}
		if id == cluster.None {
			for r, amount := range c.reach {
				freed[r] = resource.SaturatingAdd(freed[r], amount)
			}
			continue
		}
		at := 0
		for at < len(s.cohorts) && s.cohorts[at].id != id {
			at++
		}
		if at == len(s.cohorts) {
			s.cohorts = append(s.cohorts, cohort{id, 0, grow(&s.sums, width), grow(&s.sums, width), grow(&s.sums, width)})
			copy(s.cohorts[at].smallest, c.reach)
		}
		own := &s.cohorts[at]
		own.tested |= tested
		for r, amount := range c.reach {
			own.total[r], own.largest[r], own.smallest[r] = own.total[r]+amount, max(own.largest[r], amount), min(own.smallest[r], amount)
		}
	}
	for r := range into {
		for i := range s.cohorts {
			freed[r] = resource.SaturatingAdd(freed[r], min(s.cohorts[i].total[r], most(&s.cohorts[i], r)))
		}
		into[r] = min(into[r], freed[r])
	}
}

// markAffordable finds the candidates whose tests no set of them can change. The
// search need not keep count of those, which is most of its work in a deep tree.
func (s *search) markAffordable(possible bool) {
	test := s.query.licence.reclaim
	possible = possible && test != nil && len(s.query.needs) == 0 && len(s.candidates) > fewCandidates
	clear(s.freed)
	for i := 0; i < len(s.candidates) && possible; i++ {
		s.freed.Add(s.candidates[i].reach)
	}
	for i := range s.candidates {
		c := &s.candidates[i]
		c.affordable = possible && c.traits&isOpportunistic == 0 && test.withstands(c.leaf, s.freed)
	}
}

// tooScarce reports whether no allowed set of the gathered candidates can make room.
func (s *search) tooScarce(q *query) bool {
	s.mostFreed(q, s.freed)
	for _, r := range s.dimensions {
		if s.freed[r] < s.short[r] {
			return true
		}
	}
	return false
}

// potential writes the most room that a node could offer under q's licence, to a claim of any size.
func (s *search) potential(q *query, node int32, residents []resident, into resource.Vector) {
	var c candidate
	s.candidates = s.candidates[:0]
	for i := range residents {
		if s.admit(q, &residents[i], s.everything, &c) {
			s.candidates = append(s.candidates, c)
		}
	}
	s.extendReach(residents)
	s.mostFreed(q, into)
	for r, room := range s.room.Row(node) {
		into[r] = room + min(into[r], s.Nodes[node].Capacity[r]-room)
	}
}
