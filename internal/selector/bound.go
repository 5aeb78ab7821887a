package selector

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
)

// tail sums up the candidates from one position on, in one lacking resource.
type tail struct {
	// own is the reach of the first of them.
	own, reach, largest int64
	// rate is the least lost work for one unit.
	rate float64
}

// tabulate prepares the bounds that let the search give up early, and reports
// whether all the candidates together could make room.
func (s *search) tabulate() bool {
	count := len(s.candidates)
	s.tails = slices.Grow(s.tails[:0], count*len(s.dimensions))[:count*len(s.dimensions)]
	for d, r := range s.dimensions {
		sum := tail{rate: math.Inf(1)}
		for i := count - 1; i >= 0; i-- {
			c := &s.candidates[i]
			if sum.own = c.reach[r]; sum.own > 0 {
				sum.reach, sum.largest = resource.SaturatingAdd(sum.reach, sum.own), max(sum.largest, sum.own)
				if rate := c.price.lost / float64(sum.own); rate < sum.rate {
					sum.rate = rate
				}
			}
			s.tails[d*count+i] = sum
		}
		if sum.reach < s.short[r] {
			return false
		}
	}
	s.floors = slices.Grow(s.floors[:0], count)[:count]
	floor := price{flags: math.MaxUint8, rank: math.MaxInt64, count: 1}
	for i := count - 1; i >= 0; i-- {
		floor.flags &= s.candidates[i].price.flags
		floor.rank = min(floor.rank, s.candidates[i].price.rank)
		s.floors[i] = floor
	}
	return true
}

// A bound buys the shortfall from this many candidates in turn, and the rest at the last one's rate.
const boundSteps = 8

// bound is the least that sofar can come to with the candidates from one position
// on, while the node still lacks something. It is unaffordable if they are too few.
func (s *search) bound(from int, sofar *price) price {
	least, more, count := sofar.plus(&s.floors[from]), 0.0, len(s.candidates)
	for d, r := range s.dimensions {
		short, rest := s.short[r], s.tails[d*count+from:(d+1)*count]
		if short <= 0 {
			continue
		}
		if rest[0].reach < short {
			return unaffordable
		}
		if short > rest[0].largest {
			least.count = max(least.count, sofar.count+int32((short-1)/rest[0].largest)+1)
		}
		// The tails' rates never fall, so buying from them in order is the cheapest way.
		lost := 0.0
		for i := 0; short > 0; i++ {
			bought := min(short, rest[i].own)
			if i == boundSteps {
				bought = short
			}
			lost, short = lost+float64(rest[i].rate*float64(bought)), short-bought
		}
		if lost > more {
			more = lost
		}
	}
	least.lost += more
	return least
}
