package selector

import (
	"cmp"
	"math"
)

// price ranks a set of victims. Of the sets that work, the first by this order is taken:
//
//  1. no victims, then only opportunistic ones;
//  2. no master;
//  3. no victim from a leaf that is within its fair share;
//  4. the lowest top rank;
//  5. the least lost work;
//  6. the fewest victims, after the fewest that another claim had last round.
//
// Steps 2 to 5 pass over victims with an open warning or kill, so a choice once
// made stays. Adding a victim never lowers a price.
type price struct {
	flags priceFlags
	// rank is 0 when every victim is open already.
	rank            int64
	lost            float64
	borrowed, count int32
}

// priceFlags holds steps 1 to 3, the first in the highest bit.
type priceFlags uint8

const (
	fairVictim priceFlags = 1 << iota
	masterVictim
	guaranteedVictim
)

// unaffordable is above every real price.
var unaffordable = price{flags: math.MaxUint8}

// sameLoss allows for rounding, so that equal losses added up in another order still tie.
const sameLoss = 1 - 1e-12

func (p *price) less(other *price) bool { return p.compare(other) < 0 }

func (p *price) compare(other *price) int {
	switch {
	case p.flags != other.flags:
		return int(p.flags) - int(other.flags)
	case p.rank != other.rank:
		return cmp.Compare(p.rank, other.rank)
	case p.lost < other.lost*sameLoss:
		return -1
	case other.lost < p.lost*sameLoss:
		return 1
	case p.borrowed != other.borrowed:
		return int(p.borrowed - other.borrowed)
	}
	return int(p.count - other.count)
}

func (p *price) plus(other *price) price {
	return price{p.flags | other.flags, max(p.rank, other.rank), p.lost + other.lost, p.borrowed + other.borrowed, p.count + other.count}
}

// fresh reports whether the set has a victim with no open warning or kill.
func (p *price) fresh() bool { return p.rank > 0 }
