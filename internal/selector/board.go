package selector

import (
	"container/heap"
	"slices"
)

// board ranks a market's nodes for claims of one size. Each entry is a price that
// its node cannot beat, and is made exact only when it comes to the top.
type board struct {
	*market
	heap []entry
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

func (m *market) newBoard(shape int32) *board {
	b := &board{market: m, at: make([]int32, len(m.nodes))}
	for slot, node := range m.nodes {
		b.at[slot] = absent
		if least := m.search.estimate(&m.query, node, m.residents(int32(slot))); least != unaffordable {
			b.at[slot] = int32(len(b.heap))
			b.heap = append(b.heap, entry{least, int32(slot)})
		}
	}
	heap.Init(b)
	b.read, m.changesRead = len(m.changes), len(m.changes)
	m.boards[shape] = b
	if m.tentative() {
		m.onUndo(func() { delete(m.boards, shape) })
	}
	return b
}

// offer improves best with the cheapest node that works for q.
func (b *board) offer(q *query, best *solution) {
	b.follow()
	var passedOver []entry
	for len(b.heap) > 0 && b.heap[0].price.less(&best.price) && b.ctx.Err() == nil {
		top := b.heap[0]
		node, quote := b.nodes[top.slot], b.search.quote.reset()
		b.search.improve(&b.query, node, b.residents(top.slot), quote)
		if top.price.less(&quote.price) {
			if b.reprice(top.slot, quote.price); len(b.heap) == 0 || b.heap[0].slot != top.slot {
				continue
			}
		}
		// The market's price is for any claimant. This one may have more victims open to it, or fewer.
		if b.search.improve(q, node, b.census.on(node), best); best.exists() {
			break
		}
		passedOver = append(passedOver, b.heap[0])
		b.set(top.slot, unaffordable)
	}
	for _, e := range passedOver {
		b.set(e.slot, e.price)
	}
}

// follow reprices the nodes that have changed, whose prices may have fallen.
func (b *board) follow() {
	changed := b.changes[b.read:]
	b.read, b.changesRead = len(b.changes), len(b.changes)
	if !b.follows {
		return
	}
	if len(changed) > len(b.nodes) {
		changed = b.nodes
	}
	for _, node := range changed {
		if slot, found := slices.BinarySearch(b.nodes, node); found {
			b.reprice(int32(slot), b.search.estimate(&b.query, node, b.residents(int32(slot))))
		}
	}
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

func (b *board) set(slot int32, to price) {
	at := int(b.at[slot])
	switch {
	case at == absent && to == unaffordable:
	case at == absent:
		b.at[slot] = int32(len(b.heap))
		b.heap = append(b.heap, entry{to, slot})
		heap.Fix(b, len(b.heap)-1)
	case to == unaffordable:
		heap.Remove(b, at)
	default:
		b.heap[at].price = to
		heap.Fix(b, at)
	}
}

func (b *board) Len() int { return len(b.heap) }

func (b *board) Less(i, j int) bool {
	first, second := &b.heap[i], &b.heap[j]
	return first.price.less(&second.price) || (first.slot < second.slot && !second.price.less(&first.price))
}

func (b *board) Swap(i, j int) {
	b.heap[i], b.heap[j] = b.heap[j], b.heap[i]
	b.at[b.heap[i].slot], b.at[b.heap[j].slot] = int32(i), int32(j)
}

// Push is never called: set appends and sifts without boxing the entry.
func (b *board) Push(any) {}

func (b *board) Pop() any {
	last := len(b.heap) - 1
	b.at[b.heap[last].slot], b.heap = absent, b.heap[:last]
	return nil
}
