package nodes

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/selector/cost"
)

// priceHeap keeps the cheapest of some numbered slots on top, and lets any slot's price change.
type priceHeap struct {
	entries []pricedSlot
	// at is 1 + the position in entries of each slot, or 0.
	at []int32
}

type pricedSlot struct {
	price roughPrice
	slot  int32
}

// roughPrice is as much of a price as a shortlist needs, in less memory.
type roughPrice struct {
	flagsAndRank uint64
	cost         float32
}

var impossible = roughly(&cost.Impossible)

func roughly(p *cost.Price) roughPrice {
	return roughPrice{uint64(p.Flags)<<56 | uint64(p.Rank), float32(p.Total())}
}

func (p roughPrice) less(other roughPrice) bool {
	return p.flagsAndRank < other.flagsAndRank || (p.flagsAndRank == other.flagsAndRank && p.cost < other.cost)
}

func (p roughPrice) compare(other roughPrice) int {
	return cmp.Or(cmp.Compare(p.flagsAndRank, other.flagsAndRank), cmp.Compare(p.cost, other.cost))
}

func newPriceHeap(slots int) priceHeap { return priceHeap{at: make([]int32, slots)} }

func (h *priceHeap) top() pricedSlot { return h.entries[0] }

func (h *priceHeap) priceOf(slot int32) roughPrice {
	if h.at[slot] == 0 {
		return impossible
	}
	return h.entries[h.at[slot]-1].price
}

func (h *priceHeap) hasBelow(price roughPrice) bool {
	return len(h.entries) > 0 && h.entries[0].price.less(price)
}

// set changes a slot's price. An impossible one leaves the heap.
func (h *priceHeap) set(slot int32, price roughPrice) {
	at, moving, leaves := int(h.at[slot])-1, pricedSlot{price, slot}, price == impossible
	switch last := len(h.entries) - 1; {
	case at < 0 && leaves:
		return
	case at < 0:
		at, h.entries = last+1, append(h.entries, moving)
	case leaves:
		moving, h.entries, h.at[slot] = h.entries[last], h.entries[:last], 0
		if at == last {
			return
		}
	}
	for ; at > 0 && moving.before(&h.entries[(at-1)/2]); at = (at - 1) / 2 {
		h.put(at, h.entries[(at-1)/2])
	}
	for child := 2*at + 1; child < len(h.entries); child = 2*at + 1 {
		if child+1 < len(h.entries) && h.entries[child+1].before(&h.entries[child]) {
			child++
		}
		if !h.entries[child].before(&moving) {
			break
		}
		h.put(at, h.entries[child])
		at = child
	}
	h.put(at, moving)
}

func (h *priceHeap) put(at int, entry pricedSlot) {
	h.entries[at], h.at[entry.slot] = entry, int32(at)+1
}

func (e *pricedSlot) before(other *pricedSlot) bool {
	return e.price.less(other.price) || (e.price == other.price && e.slot < other.slot)
}
