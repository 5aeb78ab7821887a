// Package cost says what a set of victims costs, and which of two sets goes first.
package cost

import (
	"cmp"
	"math"
)

// Price places a set of victims in the order of choice. Its fields are compared in turn, and an Order says which count:
//
//  1. no service ended; no victims, then only opportunistic ones;
//  2. no master;
//  3. no victim from a leaf that is within its fair share;
//  4. the lowest top rank;
//  5. the least cost, with that of waiting for known ends;
//  6. the fewest victims, after the fewest that another claim had last round.
//
// Steps 2 to 5 pass over victims that are already warned, so a choice once
// made stays. Adding a victim never lowers a price.
type Price struct {
	Flags Flags
	// Rank is 0 when every victim is warned already.
	Rank int64
	// Cost is in seconds of the whole partition, and doubled for earlier preemptions.
	Cost float64
	// Waiting is the claim's size times the time to the last end that it waits for.
	Waiting         float64
	Others, Victims int32
}

// Flags holds steps 1 to 3, the first in the highest bit.
type Flags uint8

// What a set may have among its victims.
const (
	WithinFair Flags = 1 << iota
	Master
	Guaranteed
	EndsForGood
)

// Impossible is above every real price.
var Impossible = Price{Flags: math.MaxUint8}

// Order says what a price weighs.
type Order uint8

const (
	// ByCost leaves out steps 2 to 4. It says who pays.
	ByCost Order = iota
	// ByPriority leaves out step 3. It chooses among the containers of those who pay.
	ByPriority
	// ByRank has every step.
	ByRank
	// Soonest puts first the set that minRuntime releases first. Its Rank is the microseconds until then.
	Soonest
)

// SameCost allows for rounding, so that equal costs added up in another order still tie.
const SameCost = 1 - 1e-12

// Less reports whether p goes before other.
func (p *Price) Less(other *Price) bool { return p.Compare(other) < 0 }

// Compare is negative if p goes before other, and 0 if they tie.
func (p *Price) Compare(other *Price) int {
	switch order := p.CompareCost(other); {
	case order != 0:
		return order
	case p.Others != other.Others:
		return int(p.Others - other.Others)
	}
	return int(p.Victims - other.Victims)
}

// CompareCost is Compare without its last step.
func (p *Price) CompareCost(other *Price) int {
	switch {
	case p.Flags != other.Flags:
		return int(p.Flags) - int(other.Flags)
	case p.Rank != other.Rank:
		return cmp.Compare(p.Rank, other.Rank)
	case p.Total() < other.Total()*SameCost:
		return -1
	case other.Total() < p.Total()*SameCost:
		return 1
	}
	return 0
}

// Plus is the price of two sets together.
func (p *Price) Plus(other *Price) Price {
	return Price{p.Flags | other.Flags, max(p.Rank, other.Rank), p.Cost + other.Cost, max(p.Waiting, other.Waiting), p.Others + other.Others, p.Victims + other.Victims}
}

// Total is step 5.
func (p *Price) Total() float64 { return p.Cost + p.Waiting }

// Lowest reports whether no set could come before this one by masters and ranks alone, but for one that is warned already.
func (p *Price) Lowest() bool { return p.Flags&Master == 0 && p.Rank <= 1 }

// Fresh reports whether the set has a victim that is not warned yet.
func (p *Price) Fresh() bool { return p.Rank > 0 }
