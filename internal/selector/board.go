package selector

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// board ranks a market's nodes for claims of one size. Each entry is a price that
// its node cannot beat, and is made exact only when it comes to the top.
type board struct {
	*market
	size resource.Vector
	// approximate is set when it also serves claims of other sizes close to this one.
	approximate bool
	heap        []entry
	// at is the position in heap of each of the market's nodes, or absent.
	at []int32
	// read is how far it has followed the planner's changes.
	read   int
	failed bool
}

type entry struct {
	price price
	// slot is the node's index in the market.
	slot int32
}

const absent = -1

const (
	// In a large pool a claim settles for the best of this many nodes, or a size
	// that is asked for once would cost as much as one that is asked for thousands of times.
	mostQuotes = 128
	// A board that stands in for a size close to its own gives up after this many nodes that do not work.
	mostPassedOver = 16
)

func (m *market) newBoard(key boardKey, size resource.Vector) *board {
	b := &board{market: m, size: size, approximate: key.shape == cluster.None, at: make([]int32, len(m.nodes)), read: m.readChanges()}
	entries := m.spareEntries[:0]
	for slot := range int32(len(m.nodes)) {
		b.at[slot] = absent
		if least := m.estimate(slot, size); least != unaffordable {
			b.at[slot] = int32(len(entries))
			entries = append(entries, entry{least, slot})
		}
	}
	m.spareEntries, b.heap = entries, slices.Clone(entries)
	for at := len(b.heap)/2 - 1; at >= 0; at-- {
		b.sink(at, b.heap[at])
	}
	m.boards[key] = b
	if m.tentative() {
		m.onUndo(func() { delete(m.boards, key) })
	}
	return b
}

// offer improves best with the cheapest node that works for q.
func (b *board) offer(q *query, best *solution) {
	b.eachChanged(&b.read, func(slot int32) { b.reprice(slot, b.estimate(slot, b.size)) })
	var passedOver []entry
	for b.ctx.Err() == nil {
		slot := b.cheapest(best.price)
		if slot == absent {
			break
		}
		// The market's price is for any claimant. This one may have more victims open to it, or fewer.
		b.search.improve(q, b.nodes[slot], b.census.on(b.nodes[slot]), best)
		if best.exists() || (b.approximate && len(passedOver) == mostPassedOver) {
			break
		}
		passedOver = append(passedOver, b.heap[b.at[slot]])
		b.set(slot, unaffordable)
	}
	for _, e := range passedOver {
		b.set(e.slot, e.price)
	}
}

// cheapest returns the slot of the cheapest node, or absent if none costs less than toBeat.
func (b *board) cheapest(toBeat price) int32 {
	found := entry{toBeat, absent}
	for quotes := 0; len(b.heap) > 0 && b.heap[0].price.less(&found.price); quotes++ {
		if quotes >= mostQuotes && !b.exact && found.price != unaffordable {
			break
		}
		top := b.heap[0]
		quote := b.quote(top.slot, b.size, found.price)
		if quote.less(&found.price) {
			found = entry{quote, top.slot}
		}
		if !top.price.less(&quote) {
			break
		}
		b.reprice(top.slot, quote)
	}
	return found.slot
}

// reprice is set for a price that may owe something to a trial.
func (b *board) reprice(slot int32, to price) {
	if b.tentative() {
		from := unaffordable
		if at := b.at[slot]; at != absent {
			from = b.heap[at].price
		}
		if from.less(&to) {
			b.onUndo(func() { b.lower(slot, from) })
		}
	}
	b.set(slot, to)
}

func (b *board) lower(slot int32, to price) {
	if at := b.at[slot]; at == absent || to.less(&b.heap[at].price) {
		b.set(slot, to)
	}
}

// set changes a node's price. An unaffordable one leaves the board.
func (b *board) set(slot int32, to price) {
	at, moving := int(b.at[slot]), entry{to, slot}
	switch {
	case at == absent && to == unaffordable:
		return
	case at == absent:
		at, b.heap = len(b.heap), append(b.heap, moving)
	case to == unaffordable:
		last := len(b.heap) - 1
		moving, b.heap, b.at[slot] = b.heap[last], b.heap[:last], absent
		if at == last {
			return
		}
	}
	for ; at > 0 && moving.before(&b.heap[(at-1)/2]); at = (at - 1) / 2 {
		b.put(at, b.heap[(at-1)/2])
	}
	b.sink(at, moving)
}

// sink puts an entry at a position of the heap, or as far below it as it belongs.
func (b *board) sink(at int, moving entry) {
	for child := 2*at + 1; child < len(b.heap); child = 2*at + 1 {
		if child+1 < len(b.heap) && b.heap[child+1].before(&b.heap[child]) {
			child++
		}
		if !b.heap[child].before(&moving) {
			break
		}
		b.put(at, b.heap[child])
		at = child
	}
	b.put(at, moving)
}

func (b *board) put(at int, e entry) { b.heap[at], b.at[e.slot] = e, int32(at) }

func (e *entry) before(other *entry) bool {
	order := e.price.compare(&other.price)
	return order < 0 || (order == 0 && e.slot < other.slot)
}
