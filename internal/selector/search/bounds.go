package search

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
)

// bounds let the search give up on a set early. They sum up the options from each position on.
type bounds struct {
	count int
	// tails has count entries for each shortfall.
	tails []tail
	// floors is the least that any one of those options adds to a price.
	floors []cost.Price
}

type tail struct {
	// own is the most that the first of the options makes up, and total and largest are of all of them.
	own, total, largest int64
	// rate is the least cost of one unit.
	rate float64
}

// A bound buys a shortfall from this many options in turn, and the rest at the last one's rate.
const boundSteps = 8

// tabulate reports whether all the options together could make up the shortfalls.
func (b *bounds) tabulate(options []option, shortfalls []int64) bool {
	b.count = len(options)
	b.tails = slices.Grow(b.tails[:0], b.count*len(shortfalls))[:b.count*len(shortfalls)]
	for d, short := range shortfalls {
		sum := tail{rate: math.Inf(1)}
		for i := b.count - 1; i >= 0; i-- {
			if sum.own = options[i].most[d]; sum.own > 0 {
				sum.total, sum.largest = resource.SaturatingAdd(sum.total, sum.own), max(sum.largest, sum.own)
				if rate := options[i].price.Cost / float64(sum.own); rate < sum.rate {
					sum.rate = rate
				}
			}
			b.tails[d*b.count+i] = sum
		}
		if sum.total < short {
			return false
		}
	}
	b.floors = slices.Grow(b.floors[:0], b.count)[:b.count]
	floor := cost.Price{Flags: math.MaxUint8, Rank: math.MaxInt64, Victims: 1}
	for i := b.count - 1; i >= 0; i-- {
		floor.Flags &= options[i].price.Flags
		floor.Rank = min(floor.Rank, options[i].price.Rank)
		b.floors[i] = floor
	}
	return true
}

// least is the least that sofar can come to with the options from one position
// on, while something is still short. It is Impossible if they are too few.
func (b *bounds) least(from int, shortfalls []int64, sofar *cost.Price) cost.Price {
	least, more := sofar.Plus(&b.floors[from]), 0.0
	for d, short := range shortfalls {
		rest := b.tails[d*b.count+from : (d+1)*b.count]
		if short <= 0 {
			continue
		}
		if rest[0].total < short {
			return cost.Impossible
		}
		if short > rest[0].largest {
			least.Victims = max(least.Victims, sofar.Victims+int32((short-1)/rest[0].largest)+1)
		}
		// The tails' rates never fall, so buying from them in order is the cheapest way.
		spent := 0.0
		for i := 0; short > 0; i++ {
			bought := min(short, rest[i].own)
			if i == boundSteps {
				bought = short
			}
			spent, short = spent+float64(rest[i].rate*float64(bought)), short-bought
		}
		if spent > more {
			more = spent
		}
	}
	least.Cost += more
	return least
}
