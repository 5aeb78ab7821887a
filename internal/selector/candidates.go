package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
)

// lift names one protection to ignore, to learn whether it is what stands in a request's way.
type lift uint8

const (
	liftNothing lift = iota
	liftRoundLimit
	liftBudgets
	liftMinRuntime
)

// query is one claim in search of victims.
type query struct {
	rule claimRule
	// ask is nil when the query stands for many claimants.
	ask       *ask
	partition int32
	size      resource.Vector
	licence   licence
	limited   bool
	lift      lift
	// openOnly allows only victims with an open warning or kill.
	openOnly bool
	// scarce is set once a search has failed because its candidates were not allowed together.
	scarce bool
	// needs are the maxima that the claim would pass, and donors can make up the difference.
	needs  []need
	donors []candidate
}

// candidate is a resident that a query may take.
type candidate struct {
	*resident
	price price
	// lacks is what the claim lacks, as this container's queue sees it.
	lacks   resource.Set
	because int
	// reach is the most room on the node that taking it can free.
	reach resource.Vector
	// affordable is set when its queues stay borrowers even if every candidate goes.
	affordable bool
}

// admit reports whether q may take r as its first victim, and if so describes it in c.
func (s *search) admit(q *query, r *resident, lacks resource.Set, c *candidate) bool {
	held := s.Held[r.shape]
	if held&lacks == 0 || (q.openOnly && r.rank > 0) {
		return false
	}
	if r.traits&isOpportunistic == 0 {
		if q.licence.test == nil {
			return false
		}
		if len(q.needs) > 0 {
			lacks |= s.lackedUnder(q, r.leaf)
		}
		over := q.licence.test(r, held, lacks)
		if over == 0 {
			return false
		}
		c.because = cmp.Or(over&lacks, over).First()
	} else if c.because = (held & lacks).First(); !s.tree.under(r.leaf, q.licence.key.fence) {
		return false
	}
	if s.selected(r.container) ||
		(r.traits&isYoung != 0 && q.lift != liftMinRuntime) ||
		(r.traits&isBudgeted != 0 && q.lift != liftBudgets && !s.budgetAllows(r.container)) {
		return false
	}
	c.resident, c.lacks, c.reach, c.affordable = r, lacks, s.Shapes[r.shape], false
	c.price = s.census.priceOf(r, q.rule.terms().grace)
	switch {
	case q.lift == liftMinRuntime:
		c.price = s.priceInTime(r)
	case !c.price.fresh():
		if q.ask != nil && r.traits&isOwn == 0 && s.servedBy(r.container) != q.ask {
			c.price.borrowed = 1
		}
	case s.usage[q.partition].overFair[r.leaf]&lacks == 0:
		c.price.flags |= fairVictim
	}
	return true
}

// priceInTime makes the cheapest set the one that minRuntime releases soonest:
// its rank is then the microseconds until that happens.
func (s *search) priceInTime(r *resident) price {
	return price{rank: int64(max(s.YoungUntil(r.container), s.Now) - s.Now), count: 1}
}

// On a node with more candidates than crowded, the search starts with the likeliest.
const crowded = 48

// gather lists q's candidates among a node's residents, leaving out those that
// cost too much alone. Masters and victims within their fair share are set apart
// as lateComers. With all unset it may stop once it has plenty.
func (s *search) gather(q *query, node int32, residents []resident, all bool) {
	s.query, s.node, s.partial = q, node, false
	s.short = append(s.short[:0], q.size...)
	s.short.Sub(s.room.Row(node))
	s.lacks = s.room.Row(node).Lacks(q.size)
	s.dimensions = slices.AppendSeq(s.dimensions[:0], s.lacks.All())
	s.candidates, s.lateComers = s.candidates[:0], s.lateComers[:0]

	var c candidate
	for i := 0; i < len(residents) && !s.partial; i++ {
		switch {
		case !s.admit(q, &residents[i], s.lacks, &c) || !c.price.less(&s.best.price):
		case c.price.flags&(fairVictim|masterVictim) != 0:
			s.lateComers = append(s.lateComers, c)
		default:
			s.candidates = append(s.candidates, c)
			s.partial = !all && len(s.candidates)%crowded == 0 && s.hasPlenty()
		}
	}
}

// admitLateComers adds those that could still be part of a better set, and reports whether there are any.
func (s *search) admitLateComers() bool {
	before := len(s.candidates)
	for i := range s.lateComers {
		if s.lateComers[i].price.less(&s.best.price) {
			s.candidates = append(s.candidates, s.lateComers[i])
		}
	}
	s.lateComers = s.lateComers[:0]
	return len(s.candidates) > before
}

// hasPlenty reports whether the candidates so far cover twice what is lacking.
func (s *search) hasPlenty() bool {
	for _, r := range s.dimensions {
		var total int64
		for i := range s.candidates {
			total += s.candidates[i].reach[r]
		}
		if total/2 < s.short[r] {
			return false
		}
	}
	return true
}

// extendReach gives each fragile candidate all the room that its app holds on the node.
func (s *search) extendReach(residents []resident) {
	if s.appRoom == nil {
		s.appRoom = make([]resource.Vector, len(s.Apps))
	}
	s.reaches = s.reaches[:0]
	for i := range s.candidates {
		if c := &s.candidates[i]; c.traits&isFragile != 0 {
			if s.appRoom[c.app] == nil {
				s.appRoom[c.app] = grow(&s.reaches, len(s.Resources))
			}
			c.reach = s.appRoom[c.app]
		}
	}
	for i := range residents {
		if r := &residents[i]; s.appRoom[r.app] != nil && !s.selected(r.container) {
			s.appRoom[r.app].Add(s.Shapes[r.shape])
		}
	}
	for i := range s.candidates {
		s.appRoom[s.candidates[i].app] = nil
	}
}

// grow returns a vector of zeros from the end of an arena.
func grow(arena *[]int64, width int) resource.Vector {
	*arena = append(*arena, make([]int64, width)...)
	return (*arena)[len(*arena)-width:]
}

// sortByValue puts first what costs least for the part of the shortfall that it
// covers, because a search that cannot be exhaustive stays near its first try.
func (s *search) sortByValue() {
	if len(s.candidates) <= 2*exactUpTo {
		// The residents' own order is nearly as good, and gives tighter bounds.
		return
	}
	slices.SortStableFunc(s.candidates, func(a, b candidate) int {
		return compareValue(&a, &b, s.covers(&a), s.covers(&b))
	})
}

func (s *search) sortBySize() {
	slices.SortStableFunc(s.candidates, func(a, b candidate) int { return cmp.Compare(s.covers(&b), s.covers(&a)) })
}

func (s *search) covers(c *candidate) float64 {
	part := 0.0
	for _, r := range s.dimensions {
		part += float64(min(s.Shapes[c.shape][r], s.short[r])) / float64(s.short[r])
	}
	return part
}

func compareValue(a, b *candidate, coversA, coversB float64) int {
	if a.price.flags != b.price.flags || a.price.rank != b.price.rank {
		return cmp.Or(cmp.Compare(a.price.flags, b.price.flags), cmp.Compare(a.price.rank, b.price.rank))
	}
	return cmp.Or(cmp.Compare(a.price.lost/coversA, b.price.lost/coversB),
		cmp.Compare(a.price.borrowed, b.price.borrowed), cmp.Compare(coversB, coversA))
}

// servedBy is the ask that a container's open preemption made room for, or nil.
func (p *planner) servedBy(container int32) *ask {
	if p.Is(container, round.Pending) {
		return p.served[p.OpenIndex(container)]
	}
	return nil
}
