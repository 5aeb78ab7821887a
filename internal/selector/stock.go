package selector

import (
	"cmp"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
)

// stock sums up what a market's licence might take on each of its nodes. It errs
// on the side of more and cheaper, and rules out most nodes without a search.
type stock struct {
	amounts resource.Table
	least   []cheapest
}

// cheapest is the best that any container of a node's stock has to offer.
type cheapest struct {
	flags   priceFlags
	rank    int8
	seconds int64
}

var nothingInStock = cheapest{math.MaxUint8, 1, math.MaxInt64}

func (c cheapest) or(other cheapest) cheapest {
	return cheapest{c.flags & other.flags, min(c.rank, other.rank), min(c.seconds, other.seconds)}
}

func newStock(slots, width int) stock {
	return stock{resource.NewTable(slots, width), slices.Repeat([]cheapest{nothingInStock}, slots)}
}

func (s *stock) clear(slot int32) {
	clear(s.amounts.Row(slot))
	s.least[slot] = nothingInStock
}

func (s *stock) merge(slot int32, from *stock, fromSlot int32) {
	s.amounts.Row(slot).Add(from.amounts.Row(fromSlot))
	s.least[slot] = s.least[slot].or(from.least[fromSlot])
}

// gives reports whether the market's licence could take any guaranteed container of an app.
func (m *market) gives(app, leaf int32) bool {
	l, anyOf := &m.query.licence, &m.probe
	if l.test == nil {
		return false
	}
	*anyOf = resident{app: app, leaf: leaf}
	return l.test(anyOf, ^resource.Set(0), ^resource.Set(0)) != 0 ||
		(m.ungoverned != 0 && l.test(anyOf, m.ungoverned, ^resource.Set(0)) != 0)
}

func (m *market) addToStock(s *stock, slot, container, leaf int32) {
	c := &m.Containers[container]
	if !round.Alive(c) || m.selected(container) {
		return
	}
	s.amounts.Row(slot).Add(m.Shapes[c.Shape])
	var own cheapest
	if !c.Opportunistic {
		own.flags = guaranteedVictim
	}
	if !m.Is(container, round.Pending) {
		own.rank, own.seconds = 1, m.ExpectedLoss(container, m.query.rule.terms().grace)
		if m.usage[m.query.partition].overFair[leaf] == 0 && !m.tentative() {
			own.flags |= fairVictim
		}
	}
	s.least[slot] = s.least[slot].or(own)
}

// restock counts one node afresh. What a trial has put out of reach may come back, so it still counts.
func (m *market) restock(slot int32) {
	m.stock.clear(slot)
	residents, tentative := m.residents(slot), m.tentative()
	if len(residents) > crowdSize {
		// Counting a crowd costs more than searching it, so it is taken to have everything for nothing.
		for r, room := range m.room.Row(m.nodes[slot]) {
			m.stock.amounts.Row(slot)[r] = m.Nodes[m.nodes[slot]].Capacity[r] - room
		}
		m.stock.least[slot] = cheapest{}
		return
	}
	for i := range residents {
		if r := &residents[i]; r.traits&isOpportunistic != 0 || tentative || m.gives(r.app, r.leaf) {
			m.addToStock(&m.stock, slot, r.container, r.leaf)
		}
	}
}

// stockFromApps sets the market's nodes to those of a pool on which it has
// something below its licence's queue. It reads only the apps that can give.
func (m *market) stockFromApps(in *pool) {
	if m.tally.least == nil {
		m.tally = newStock(len(m.Nodes), len(m.Resources))
	}
	var nodes []int32
	add := func(container, leaf int32) {
		node := m.Containers[container].Node
		first := m.tally.least[node] == nothingInStock
		if m.addToStock(&m.tally, node, container, leaf); first && m.tally.least[node] != nothingInStock {
			nodes = append(nodes, node)
		}
	}
	l := &m.query.licence
	withLent := l.under == cluster.None || l.key.reach == everyNode
	for _, app := range m.census.appsUnder(l.under) {
		if leaf, span := m.Apps[app].Queue, m.Apps[app].Containers; m.gives(app, leaf) {
			for i := span.Start; i < span.End; i++ {
				if !withLent || !m.Containers[i].Opportunistic {
					add(i, leaf)
				}
			}
		}
	}
	if l.outer == nil && withLent {
		for _, i := range m.lent {
			if leaf := m.AppOf(i).Queue; leaf != cluster.None {
				add(i, leaf)
			}
		}
	}
	slices.Sort(nodes)
	if m.nodes = nodes; len(in.nodes) < len(m.Nodes) {
		m.nodes = intersect(nodes, in.nodes)
	}
	if l.key.reach == richestNodes {
		m.keepRichest()
	}
	m.stock = newStock(len(m.nodes), len(m.Resources))
	for slot, node := range m.nodes {
		m.stock.merge(int32(slot), &m.tally, node)
	}
	for _, node := range nodes {
		m.tally.clear(node)
	}
}

// addOuter adds the stock of the market for the licence's outermost level.
func (m *market) addOuter(outer *market) {
	at := 0
	for slot, node := range m.nodes {
		skip, found := slices.BinarySearch(outer.nodes[at:], node)
		if at += skip; found {
			m.stock.merge(int32(slot), &outer.stock, int32(at))
		}
	}
}

// Sibling families keep about richestInAll nodes between them.
const (
	richestInAll = 3200
	leastRichest = 12
)

func (m *market) keepRichest() {
	partition := &m.Partitions[m.query.partition]
	keep := max(richestInAll/len(m.siblings(m.query.licence.under)), leastRichest)
	if len(m.nodes) <= keep {
		return
	}
	type holding struct {
		node int32
		part float64
	}
	holdings := make([]holding, len(m.nodes))
	for slot, node := range m.nodes {
		holdings[slot] = holding{node, m.tally.amounts.Row(node).LargestFraction(partition.Capacity)}
	}
	slices.SortFunc(holdings, func(a, b holding) int { return cmp.Or(cmp.Compare(b.part, a.part), cmp.Compare(a.node, b.node)) })
	m.nodes = make([]int32, keep)
	for slot := range m.nodes {
		m.nodes[slot] = holdings[slot].node
	}
	slices.Sort(m.nodes)
}

// estimate is a price that no set on one of the market's nodes can beat.
func (m *market) estimate(slot int32, size resource.Vector) price {
	capacity, amounts := m.Partitions[m.query.partition].Capacity, m.stock.amounts.Row(slot)
	part := 0.0
	for r, room := range m.room.Row(m.nodes[slot]) {
		if short := size[r] - room; short > 0 && size[r] > 0 {
			if short > amounts[r] {
				return unaffordable
			}
			if capacity[r] > 0 {
				part = max(part, float64(short)/float64(capacity[r]))
			}
		}
	}
	if part == 0 || m.query.lift == liftMinRuntime {
		return price{}
	}
	least := m.stock.least[slot]
	return price{flags: least.flags, rank: int64(least.rank), lost: float64(float64(least.seconds) * part), count: 1}
}
