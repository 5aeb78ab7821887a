package selector

import (
	"math/bits"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

const (
	// exactNodes is the largest pool in which a claim gets the best set on any
	// node. In a larger one it gets the best on a shortlist.
	exactNodes = 200
	// The first sizes get a board each. Later ones share a board with those close
	// to them, and past mostBoards take the best of the next windowNodes nodes that work.
	ownBoards   = 48
	mostBoards  = 128
	windowNodes = 8
	// After this many fruitless scans a market works out what it can offer at most.
	scansBeforeCeiling = 4
	rememberedFailures = 64
	// A node this many times dearer than the best so far is not worth pricing exactly.
	farAbove = 2
)

// market is the nodes on which one licence can find victims. Claimants with the
// same licence share it, and with it all that has been learned about prices.
type market struct {
	*planner
	query query
	nodes []int32
	stock stock
	// exact is set for a small pool.
	exact bool
	// follows is set where each node that changes is priced again. The others miss
	// the bargains that a victim's leftover room makes, and cost far less to keep.
	follows bool
	// read is how far the stock has followed the planner's changes.
	read   int
	boards map[boardKey]*board
	cursor int

	// The room that a licence can reach only shrinks during a pass, so what was
	// once out of reach stays so.
	ceiling   *frontier
	failures  []resource.Vector
	fruitless int

	ungoverned resource.Set
	probe      resident
	relatives  []resident
}

// boardKey is a shape, or None and the leading bits of a size.
type boardKey struct {
	shape   int32
	rounded string
}

type marketKey struct {
	rule      claimRule
	licence   licenceKey
	pool      *pool
	partition int32
	limited   bool
	lift      lift
}

func marketKeyOf(q *query, l *licence, in *pool) marketKey {
	return marketKey{q.rule, l.key, in, q.partition, q.limited, q.lift}
}

// forgetMarkets is for when victims have come or gone behind the markets' backs.
func (p *planner) forgetMarkets() {
	p.markets, p.donors = map[marketKey]*market{}, map[donorKey]*donorList{}
	p.failedGangs = map[string]bool{}
}

// newQuery describes a's next claim under a rule.
func (p *planner) newQuery(rule claimRule, a *ask, lifted lift) query {
	return query{
		rule: rule, ask: a, partition: a.Partition, size: a.size, licence: rule.licence(a),
		limited: lifted != liftRoundLimit && p.limited(a), lift: lifted, needs: p.needsOf(a),
	}
}

// find returns the best set of victims for q on any node, or nil. It is good until the next search.
func (p *planner) find(q *query) *solution {
	best, nodes := p.search.result.reset(), q.ask.pool.nodes
	if q.licence.test == nil && !p.hasOpportunistic[q.partition] {
		return nil
	}
	try := func(node int32) { p.search.improve(q, node, p.census.on(node), best) }
	if len(q.needs) > 0 {
		if !p.findDonors(q) {
			return nil
		}
		if free := p.freeNode(q.ask); free != cluster.None {
			try(free)
		}
		for _, donor := range q.donors[:min(len(q.donors), windowNodes)] {
			if node := p.Containers[donor.container].Node; q.ask.pool.has(node) {
				try(node)
			}
		}
	}
	switch {
	case len(nodes) > exactNodes:
		for _, shared := range p.shortlist(q) {
			if !shared.lastResort || !best.exists() {
				p.marketFor(q, &shared).offer(q, best)
			}
		}
	case len(q.needs) > 0:
		// Prices for room alone say too little when a victim may also be a donor.
		for _, node := range nodes {
			try(node)
		}
	default:
		p.marketFor(q, &q.licence).offer(q, best)
	}
	if !best.exists() {
		return nil
	}
	return best
}

func (p *planner) shortlist(q *query) []licence {
	licences := []licence{q.licence}
	if q.licence.shared != nil {
		licences = q.licence.shared()
	}
	if q.licence.under != cluster.None && p.hasOpportunistic[q.partition] {
		licences = append(licences, p.opportunisticOnly(q.ask))
		if q.licence.key.reach == familyOnly {
			// For the sets that need both the family's containers and others' opportunistic ones.
			both := q.licence
			both.key.reach, both.lastResort = everyNode, true
			licences = append(licences, both)
		}
	}
	return licences
}

func (p *planner) marketFor(q *query, l *licence) *market {
	key := marketKeyOf(q, l, q.ask.pool)
	if known := p.markets[key]; known != nil {
		return known
	}
	in := q.ask.pool
	m := &market{
		planner: p, exact: len(in.nodes) <= exactNodes, boards: map[boardKey]*board{},
		query:      query{rule: q.rule, partition: q.partition, licence: *l, limited: q.limited, lift: q.lift},
		ungoverned: p.Partitions[q.partition].Capacity.Held() &^ p.usage[q.partition].Governed,
		read:       p.readChanges(),
	}
	if m.exact {
		m.nodes, m.stock = in.nodes, newStock(len(in.nodes), len(p.Resources))
		for slot := range int32(len(m.nodes)) {
			m.restock(slot)
		}
	} else {
		m.stockFromApps(in)
		if l.outer != nil {
			m.addOuter(p.marketFor(q, l.outer))
		}
	}
	m.follows = m.exact || (l.key.reach != richestNodes && (l.under == cluster.None || 2*len(m.nodes) > len(in.nodes)))
	if p.tentative() {
		p.onUndo(func() { delete(p.markets, key) })
	}
	p.markets[key] = m
	return m
}

// residents are those that the market prices on one of its nodes. They are good until the next call.
func (m *market) residents(slot int32) []resident {
	all := m.census.on(m.nodes[slot])
	if m.exact || m.query.licence.key.reach != familyOnly {
		return all
	}
	m.relatives = m.relatives[:0]
	for i := range all {
		if m.tree.under(all[i].leaf, m.query.licence.under) {
			m.relatives = append(m.relatives, all[i])
		}
	}
	return m.relatives
}

// eachChanged visits the slots of the nodes that have changed since *read, and moves that on.
func (m *market) eachChanged(read *int, visit func(slot int32)) {
	changed := m.changes[*read:]
	if *read = m.readChanges(); !m.follows {
		return
	}
	if len(changed) > len(m.nodes) {
		changed = m.nodes
	}
	for _, node := range changed {
		if slot, found := slices.BinarySearch(m.nodes, node); found {
			visit(int32(slot))
		}
	}
}

// offer improves best with the market's cheapest node for q, if that is better.
func (m *market) offer(q *query, best *solution) {
	key := boardKey{shape: q.ask.Shape}
	if m.boards[key] == nil && m.outOfReach(q.size) {
		return
	}
	m.eachChanged(&m.read, m.restock)
	if m.boards[key] == nil && len(m.boards) >= ownBoards && !m.exact {
		key = boardKey{cluster.None, leadingBits(q.size)}
	}
	b := m.boards[key]
	if b == nil && len(m.boards) < mostBoards {
		b = m.newBoard(key, q.size)
	}
	if b != nil {
		b.offer(q, best)
	}
	switch {
	case b == nil || (b.approximate && !best.exists()):
		if !m.scanWindow(q, best) {
			m.noteFailure(q.size)
		}
	case len(b.heap) == 0 && !b.failed:
		b.failed = true
		m.noteFailure(b.size)
	}
}

// leadingBits is equal for sizes that differ by less than about a quarter in each resource.
func leadingBits(size resource.Vector) string {
	key := make([]byte, len(size))
	for r, amount := range size {
		// Rounding up keeps a power of two with the sizes just short of it.
		below := uint64(max(amount-1, 0))
		shift := max(bits.Len64(below)-3, 0)
		key[r] = byte(shift<<2) + byte(below>>shift)
	}
	return string(key)
}

// quote is the price of a claim of this size, for any claimant, on one of the
// market's nodes, or a price that it cannot beat if that is far above the rival's.
func (m *market) quote(slot int32, size resource.Vector, rival price) price {
	quote := m.search.quote.reset()
	quote.price = rival
	quote.price.lost *= farAbove
	m.query.size = size
	m.search.improve(&m.query, m.nodes[slot], m.residents(slot), quote)
	return quote.price
}

// scanWindow reports whether any node of the market may work for a claim of this size.
func (m *market) scanWindow(q *query, best *solution) bool {
	working := 0
	for range m.nodes {
		slot, node := int32(m.cursor), m.nodes[m.cursor]
		m.cursor = (m.cursor + 1) % len(m.nodes)
		least := m.estimate(slot, q.size)
		if least.less(&best.price) {
			least = m.quote(slot, q.size, best.price)
		}
		if least == unaffordable {
			continue
		}
		if working++; least.less(&best.price) {
			m.search.improve(q, node, m.census.on(node), best)
		}
		if !m.exact && working >= windowNodes && best.exists() {
			break
		}
	}
	return working > 0
}

func (m *market) outOfReach(size resource.Vector) bool {
	if m.ceiling != nil && !m.ceiling.covers(size) {
		return true
	}
	return slices.ContainsFunc(m.failures, func(failed resource.Vector) bool { return size.Lacks(failed) == 0 })
}

// noteFailure keeps thousands of hopeless requests from costing a scan each.
func (m *market) noteFailure(size resource.Vector) {
	if m.tentative() {
		return
	}
	// A larger claim may lack another resource and so have other victims open to
	// it, which is why a small pool does not take one failure for another.
	if !m.exact {
		m.failures = slices.DeleteFunc(m.failures, func(failed resource.Vector) bool { return failed.Lacks(size) == 0 })
		m.failures = append(m.failures[max(len(m.failures)-rememberedFailures, 0):], size)
	}
	if m.fruitless++; m.fruitless%scansBeforeCeiling != 0 {
		return
	}
	m.ceiling = &frontier{}
	most := make(resource.Vector, len(size))
	for slot, node := range m.nodes {
		// The stock is cheaper to ask, and most nodes add nothing.
		copy(most, m.stock.amounts.Row(int32(slot)))
		for r, room := range m.room.Row(node) {
			most[r] = room + min(most[r], m.Nodes[node].Capacity[r]-room)
		}
		if !m.ceiling.covers(most) {
			m.search.potential(&m.query, node, m.residents(int32(slot)), most)
			m.ceiling.add(most)
		}
	}
}
