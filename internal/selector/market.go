package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/cluster"
	"github.com/preemptd/preemptd/internal/resource"
)

const (
	// exactNodes is the largest pool in which a claim gets the best set on any
	// node. In a larger one it gets the best on a shortlist.
	exactNodes = 200
	// boardsPerMarket bounds time and memory when requests come in many sizes.
	// Further sizes take the best of the next windowNodes nodes that work.
	boardsPerMarket = 128
	windowNodes     = 16
	// After this many fruitless scans a market works out what it can offer at most.
	scansBeforeCeiling = 2
	rememberedFailures = 64
	// A partition's nodes times the richest that each family keeps come to about richestBudget.
	richestBudget = 1 << 18
	leastRichest  = 64
)

// market is the nodes on which one licence can find victims. Claimants with the
// same licence share it, and with it all that has been learned about prices.
type market struct {
	*planner
	query query
	nodes []int32
	// family, if set, holds the residents that are priced on each node, from its familyStart.
	family      []resident
	familyStart []int32
	// exact is set for a small pool.
	exact bool
	// follows is set where boards reprice each node that changes. The others miss
	// the bargains that a victim's leftover room makes, and cost far less to keep.
	follows bool
	boards  map[int32]*board
	cursor  int

	// The room that a licence can reach only shrinks while a selector runs, so
	// what was once out of reach stays so.
	ceiling   *frontier
	failures  []resource.Vector
	fruitless int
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
	m := &market{
		planner: p, nodes: q.ask.pool.nodes, exact: len(q.ask.pool.nodes) <= exactNodes, follows: true, boards: map[int32]*board{},
		query: query{rule: q.rule, partition: q.partition, licence: *l, limited: q.limited, lift: q.lift},
	}
	if !m.exact && (l.test == nil || l.under != cluster.None) {
		reached := p.census.nodesUnder(l.under)
		m.follows = 2*len(reached) > len(m.nodes)
		if len(m.nodes) < len(p.Nodes) {
			reached = intersect(reached, m.nodes)
		}
		m.nodes = reached
		switch l.key.reach {
		case familyOnly:
			m.keepFamily()
		case richestNodes:
			m.keepRichest()
		}
	}
	if p.tentative() {
		p.onUndo(func() { delete(p.markets, key) })
	}
	p.markets[key] = m
	return m
}

// gives reports whether the market's licence could take any container like r from below its queue.
func (m *market) gives(r *resident) bool {
	l := &m.query.licence
	return m.tree.under(r.leaf, l.under) && l.test(r, m.Held[r.shape], ^resource.Set(0)) != 0
}

// keepFamily drops the residents of other families, which are most of any node's in a large cluster.
func (m *market) keepFamily() {
	var nodes []int32
	m.familyStart = []int32{0}
	for _, node := range m.nodes {
		residents := m.census.on(node)
		for i := range residents {
			if m.gives(&residents[i]) {
				m.family = append(m.family, residents[i])
			}
		}
		if end := int32(len(m.family)); end > m.familyStart[len(nodes)] {
			nodes, m.familyStart = append(nodes, node), append(m.familyStart, end)
		}
	}
	m.nodes = nodes
}

// keepRichest keeps fewer nodes the larger the cluster, which then has more families to keep them for.
func (m *market) keepRichest() {
	keep := max(richestBudget/len(m.Partitions[m.query.partition].Nodes), leastRichest)
	if len(m.nodes) <= keep {
		return
	}
	type holding struct {
		node int32
		part float64
	}
	holdings := make([]holding, len(m.nodes))
	for slot, node := range m.nodes {
		holdings[slot].node = node
		residents := m.census.on(node)
		for i := range residents {
			if r := &residents[i]; m.gives(r) {
				holdings[slot].part += m.census.fraction(r.container)
			}
		}
	}
	slices.SortFunc(holdings, func(a, b holding) int { return cmp.Or(cmp.Compare(b.part, a.part), cmp.Compare(a.node, b.node)) })
	m.nodes, m.follows = make([]int32, keep), false
	for slot := range m.nodes {
		m.nodes[slot] = holdings[slot].node
	}
	slices.Sort(m.nodes)
}

// residents are those that the market prices on one of its nodes.
func (m *market) residents(slot int32) []resident {
	if m.familyStart != nil {
		return m.family[m.familyStart[slot]:m.familyStart[slot+1]]
	}
	return m.census.on(m.nodes[slot])
}

// offer improves best with the market's cheapest node for q, if that is better.
func (m *market) offer(q *query, best *solution) {
	b := m.boards[q.ask.Shape]
	if b == nil && m.outOfReach(q.size) {
		return
	}
	m.query.size = q.size
	if b == nil && len(m.boards) < boardsPerMarket {
		b = m.newBoard(q.ask.Shape)
	}
	if b == nil {
		if !m.scanWindow(q, best) {
			m.noteFailure(q.size)
		}
		return
	}
	if b.offer(q, best); len(b.heap) == 0 && !b.failed {
		b.failed = true
		m.noteFailure(q.size)
	}
}

// scanWindow reports whether any node of the market works for a claim of this size.
func (m *market) scanWindow(q *query, best *solution) bool {
	working := 0
	for range m.nodes {
		slot, node := int32(m.cursor), m.nodes[m.cursor]
		m.cursor = (m.cursor + 1) % len(m.nodes)
		quote := m.search.quote.reset()
		if m.search.improve(&m.query, node, m.residents(slot), quote); !quote.exists() {
			continue
		}
		if working++; quote.price.less(&best.price) {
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
		m.search.potential(&m.query, node, m.residents(int32(slot)), most)
		m.ceiling.add(most)
	}
}
