package share

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
)

// Vessel is one taker in a division. Its level is Has ÷ Weight. It takes nothing
// when Weight is 0 or Has has reached Limit; otherwise Has may not be negative.
type Vessel struct{ Has, Limit, Weight int64 }

func (v Vessel) takes() bool { return v.Weight > 0 && v.Has < v.Limit }

// Leveller divides amounts in whole units. It only holds scratch space.
type Leveller struct {
	points     []breakPoint
	rising     []bool
	remainders []remainder
}

// breakPoint is the level amount ÷ weight at which a vessel starts or stops rising.
type breakPoint struct {
	amount, weight int64
	vessel         int
	starts         bool
}

type remainder struct {
	part   int64
	vessel int
}

// Fill raises the lowest vessels, keeping them level, until amount is used up,
// and returns what they could not take. Leftover units go to the largest
// remainders, and between equal ones to the earlier vessel.
func (l *Leveller) Fill(vessels []Vessel, amount int64) int64 {
	var space int64
	l.points = l.points[:0]
	for i, v := range vessels {
		if v.takes() {
			space += v.Limit - v.Has
			l.points = append(l.points, breakPoint{v.Has, v.Weight, i, true}, breakPoint{v.Limit, v.Weight, i, false})
		}
	}
	if space <= amount {
		for _, point := range l.points {
			vessels[point.vessel].Has = vessels[point.vessel].Limit
		}
		return amount - space
	}
	slices.SortFunc(l.points, func(a, b breakPoint) int {
		return resource.CompareProducts(a.amount, b.weight, b.amount, a.weight)
	})

	// The rising vessels share pool, so they stand at the level pool ÷ weight.
	pool, weight := amount, int64(0)
	l.rising = append(l.rising[:0], make([]bool, len(vessels))...)
	for _, point := range l.points {
		if weight > 0 && resource.CompareProducts(pool, point.weight, point.amount, weight) <= 0 {
			break
		}
		l.rising[point.vessel] = point.starts
		if point.starts {
			pool, weight = pool+point.amount, weight+point.weight
		} else {
			pool, weight = pool-point.amount, weight-point.weight
			vessels[point.vessel].Has = point.amount
		}
	}
	l.split(vessels, pool, weight)
	return 0
}

func (l *Leveller) split(vessels []Vessel, pool, weight int64) {
	leftover := pool
	l.remainders = l.remainders[:0]
	for i, rising := range l.rising {
		if rising {
			whole, part := resource.MulDiv(pool, vessels[i].Weight, weight)
			vessels[i].Has = whole
			leftover -= whole
			l.remainders = append(l.remainders, remainder{part, i})
		}
	}
	slices.SortFunc(l.remainders, func(a, b remainder) int {
		return cmp.Or(cmp.Compare(b.part, a.part), cmp.Compare(a.vessel, b.vessel))
	})
	for _, r := range l.remainders[:leftover] {
		vessels[r.vessel].Has++
	}
}
