package nodes

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

const (
	// A shape that this many containers wait with gets a shortlist of its own, while the lenders have fewer than mostShortlists.
	popularFrom, mostShortlists = 8, 32
	// A claim looks at no more than this many nodes of one shortlist.
	mostVisits = 128
	// On a node with too many containers to read, a search starts with at least this many from each list of lenders.
	likeliestOnNode = 12
)

// lenders holds the candidates of one shared permission, node by node, as they were when it was made.
type lenders struct {
	terms search.Terms
	nodes []int32
	// candidates has an entry for each of nodes, the likeliest first.
	candidates [][]cost.Candidate
	// slots has 1 + each node's place in nodes. It is nil where they are few,
	// and following each change to the plan would cost more than it finds.
	slots      []int32
	shortlists map[shortlistKey]*shortlist
	// passedOver counts the nodes that the claims of each set have had to skip.
	passedOver map[*plan.NodeSet]int
}

// shortlist ranks the lenders' nodes by their likely price, for claims of about one size.
type shortlist struct {
	heap priceHeap
	// read is how far it has followed the plan's changes.
	read int
	// raised lists the prices that went up in a trial, which an undo makes too high.
	raised []raise
}

type raise struct {
	slot int32
	at   plan.Mark
}

type shortlistKey struct {
	// set is nil for the shortlist that all sets share.
	set *plan.NodeSet
	// with, if set, lends its candidates on the same nodes.
	with *lenders
	// forGang is set where victims are priced at their share for one member.
	forGang bool
	// shape is None where the shortlist is for a rough size.
	shape int32
	size  roughSize
}

// roughSize is a size's resources, the largest of them, and that amount to half a power of two.
type roughSize struct {
	held           resource.Set
	largest, scale int
}

func roughSizeOf(r *plan.Request, capacity resource.Vector) roughSize {
	size, part := roughSize{held: r.Held}, 0.0
	for in := range r.Held.All() {
		if own := float64(r.Size[in]) / float64(max(capacity[in], 1)); own > part {
			// A power of two goes with the amounts just short of it.
			shift := max(bits.Len64(uint64(r.Size[in]-1))-2, 0)
			part, size.largest, size.scale = own, in, 2*shift+int((r.Size[in]-1)>>shift)
		}
	}
	return size
}

func sharedTerms(q *search.Query) search.Terms {
	terms := q.Terms
	terms.Limited = false
	return terms
}

// sharedLenders lists the lenders that are likely to have q's cheapest victims.
func (c *Chooser) sharedLenders(q *search.Query) []*lenders {
	terms := sharedTerms(q)
	if known := c.shared[terms]; known != nil {
		return known
	}
	var permissions []search.Permission
	if c.plan.Usage[q.Partition].HasOpportunistic {
		permissions = append(permissions, nil)
	}
	if q.Permission != nil {
		permissions = append(permissions, search.Shared(q.Permission)...)
	}
	// Payers come in many combinations, so each has lenders of its own.
	payers := []search.Leaves{""}
	if q.Payers != "" {
		payers = nil
		for leaf := range q.Payers.All() {
			payers = append(payers, search.LeavesOf([]int32{leaf}))
		}
	}
	list := []*lenders{}
	for _, permission := range permissions {
		for _, payer := range payers {
			shared := terms
			if shared.Permission, shared.Payers = permission, payer; c.lenders[shared] == nil {
				c.lenders[shared] = c.newLenders(shared)
			}
			if l := c.lenders[shared]; len(l.nodes) > 0 {
				list = append(list, l)
			}
		}
	}
	c.shared[terms] = list
	return list
}

func (c *Chooser) newLenders(terms search.Terms) *lenders {
	p, family := c.plan, terms.Fence
	if terms.Permission != nil {
		family = search.Family(terms.Permission)
	}
	// Containers are read in their own order, and only then grouped by node, because that is how they lie in memory.
	l, found := &lenders{terms: terms, shortlists: map[shortlistKey]*shortlist{}, passedOver: map[*plan.NodeSet]int{}}, c.likeliest[:0]
	next, nodeOf := c.tallies().count, []int32{}
	c.eachInReach(&terms, family, func(i int32) {
		if node := p.Containers[i].Node; c.costs.IsCandidate(i) && p.PartitionOf(i) == terms.Partition {
			found, nodeOf = append(found, c.costs.Describe(i)), append(nodeOf, node)
			if next[node]++; next[node] == 1 {
				l.nodes = append(l.nodes, node)
			}
		}
	})
	slices.Sort(l.nodes)
	all, start := make([]cost.Candidate, len(found)), int32(0)
	l.candidates, c.likeliest = make([][]cost.Candidate, len(l.nodes)), found
	for slot, node := range l.nodes {
		l.candidates[slot], next[node], start = all[start:start+next[node]], start, start+next[node]
	}
	for i, node := range nodeOf {
		all[next[node]] = found[i]
		next[node]++
	}
	for slot, node := range l.nodes {
		cost.Sort(l.candidates[slot], terms.Order)
		next[node] = 0
	}
	if 2*len(l.nodes) > len(p.Partitions[terms.Partition].Nodes) {
		l.slots = make([]int32, len(p.Nodes))
		for slot, node := range l.nodes {
			l.slots[node] = int32(slot) + 1
		}
	}
	return l
}

// likeliestOn returns the candidates that the lenders have on a node, or where they are many, those that q's best victims are probably among.
func (c *Chooser) likeliestOn(q *search.Query, all []*lenders, node int32) []cost.Candidate {
	c.likeliest = c.likeliest[:0]
	lists := 0
	for _, l := range all {
		slot, found := l.slotOf(node)
		if !found {
			continue
		}
		if lists++; !c.crowded(node) {
			c.likeliest = append(c.likeliest, l.candidates[slot]...)
			continue
		}
		need := slices.Clone(q.Request.Size)
		need.Sub(c.plan.Room(node))
		c.likeliest, l.candidates[slot] = c.appendLikeliest(c.likeliest, l.candidates[slot], &l.terms, need, likeliestOnNode)
	}
	if lists > 1 {
		cost.Sort(c.likeliest, q.Order)
		c.likeliest = slices.Compact(c.likeliest)
	}
	return c.likeliest
}

func (l *lenders) slotOf(node int32) (int, bool) {
	if l.slots != nil {
		return int(l.slots[node]) - 1, l.slots[node] != 0
	}
	return slices.BinarySearch(l.nodes, node)
}

// listing is one shortlist that is likely to have a query's cheapest node.
type listing struct {
	*shortlist
	lenders, with *lenders
}

// listings gives one for each of q's shared permissions, brought up to date. They are good until the next call.
func (c *Chooser) listings(q *search.Query) []listing {
	c.listed = c.listed[:0]
	for l, with := range withOutermost(c.sharedLenders(q)) {
		c.listed = append(c.listed, listing{c.shortlistFor(l, with, q), l, with})
	}
	return c.listed
}

// withOutermost pairs lenders with those of the outermost level, whose victims the best set may mix with a family's.
func withOutermost(all []*lenders) iter.Seq2[*lenders, *lenders] {
	return func(yield func(l, with *lenders) bool) {
		var outermost *lenders
		for i := 0; i < len(all) && yield(all[i], outermost); i++ {
			if outermost == nil && all[i].terms.Permission != nil {
				outermost = all[i]
			}
		}
	}
}

func (c *Chooser) setPrice(s *shortlist, slot int32, price roughPrice) {
	if s.heap.set(slot, price); c.plan.Trying() {
		s.raised = append(s.raised, raise{slot, c.plan.Mark()})
	}
}

// searchShortlists improves best with the likeliest nodes of each of q's shared permissions.
func (c *Chooser) searchShortlists(q *search.Query, best *search.Set) {
	set, all := q.Request.Nodes, c.sharedLenders(q)
	for _, in := range c.listings(q) {
		s, l, with, skipped := in.shortlist, in.lenders, in.with, c.skipped[:0]
		for visits := 0; visits < mostVisits && s.heap.hasBelow(roughly(&best.Price)); {
			top := s.heap.top()
			node := l.nodes[top.slot]
			if !set.Has(node) {
				skipped = append(skipped, top)
				s.heap.set(top.slot, impossible)
				continue
			}
			price := c.estimate(l, with, top.slot, q, true)
			if !top.price.less(price) {
				visits++
				among := search.Among{Node: node, Candidates: c.likeliestOn(q, all, node), Donors: c.donors}
				if c.search.Improve(q, among, c.own.Reset()) && c.own.Price.Less(&best.Price) {
					best.CopyFrom(&c.own)
				}
				if price = roughly(&c.own.Price); !top.price.less(price) {
					break
				}
			}
			c.setPrice(s, top.slot, price)
		}
		for _, entry := range skipped {
			s.heap.set(entry.slot, entry.price)
		}
		if c.skipped = skipped; len(skipped) > 0 {
			l.passedOver[set] += len(skipped)
		}
	}
}

// shortlistFor returns the lenders' shortlist for q's size, brought up to date.
func (c *Chooser) shortlistFor(l, with *lenders, q *search.Query) *shortlist {
	p, r := c.plan, q.Request
	key := shortlistKey{with: with, forGang: q.Members > 1, shape: r.Shape}
	if c.waitingWith(r.Shape) < popularFrom || (l.shortlists[key] == nil && len(l.shortlists) >= mostShortlists) {
		key.shape, key.size = cluster.None, roughSizeOf(r, p.Partitions[r.Partition].Capacity)
	}
	// A set gets a shortlist of its own once skipping has cost as much as making one.
	if l.passedOver[r.Nodes] > len(l.nodes) {
		key.set = r.Nodes
	}
	reprice := func(s *shortlist, slot int32) {
		if key.set == nil || key.set.Has(l.nodes[slot]) {
			s.heap.set(slot, c.estimate(l, with, slot, q, false))
		}
	}
	s := l.shortlists[key]
	if s == nil {
		s = &shortlist{heap: newPriceHeap(len(l.nodes)), read: len(p.Changed)}
		for slot := range int32(len(l.nodes)) {
			reprice(s, slot)
		}
		l.shortlists[key] = s
	}
	for last := len(s.raised) - 1; last >= 0 && p.Undone(s.raised[last].at); last-- {
		reprice(s, s.raised[last].slot)
		s.raised = s.raised[:last]
	}
	if l.slots == nil {
		return s
	}
	// Trials change the same few nodes over and over.
	changed, seen := p.Changed[s.read:], c.tallies().count
	for _, node := range changed {
		seen[node] = 1
	}
	for _, node := range changed {
		if seen[node] != 0 && l.slots[node] != 0 {
			reprice(s, l.slots[node]-1)
		}
		seen[node] = 0
	}
	s.read = len(p.Changed)
	return s
}

func (c *Chooser) waitingWith(shape int32) int64 {
	if c.waiting == nil {
		c.waiting = make([]int64, len(c.plan.Shapes))
		for i := range c.plan.Requests {
			c.waiting[c.plan.Requests[i].Shape] += c.plan.Requests[i].Count
		}
	}
	return c.waiting[shape]
}

// estimate is the price of room for q on one of the lenders' nodes, if their containers could be taken
// in part. Unless checked, it takes their permission to be as wide as when they were listed.
func (c *Chooser) estimate(l, with *lenders, slot int32, q *search.Query, checked bool) roughPrice {
	var allowed cost.Flags
	for {
		price, passedOver := c.buy(l, with, slot, q, checked, allowed)
		if price != impossible || passedOver == 0 {
			return price
		}
		// The lowest flag is the least harm.
		allowed |= passedOver & -passedOver
	}
}

// buy takes the likeliest candidates in turn. Unless flags allows them, it passes over those within their fair share, and the last of a service.
func (c *Chooser) buy(l, with *lenders, slot int32, q *search.Query, checked bool, flags cost.Flags) (_ roughPrice, passedOver cost.Flags) {
	p, short, price := c.plan, c.scratch, cost.Price{Flags: flags}
	room := p.Room(l.nodes[slot])
	lacks := room.Lacks(q.Request.Size)
	for r := range lacks.All() {
		short[r] = q.Request.Size[r] - room[r]
	}
	left, first, second := lacks, l.candidates[slot], []cost.Candidate(nil)
	if with != nil {
		if slot, found := with.slotOf(l.nodes[slot]); found {
			second = with.candidates[slot]
		}
	}
	for len(first)+len(second) > 0 && left != 0 {
		if len(first) == 0 || (len(second) > 0 && second[0].Compare(&first[0], q.Order) < 0) {
			first, second, l, with = second, first, with, l
		}
		candidate := &first[0]
		first = first[1:]
		if p.Held[candidate.Shape]&left == 0 || p.Taken(candidate.Container) || (checked && c.search.Allows(&l.terms, candidate, lacks) == 0) {
			continue
		}
		var harm cost.Flags
		if q.Order == cost.ByRank && p.Usage[q.Partition].OverFair(candidate.Leaf)&lacks == 0 {
			harm = cost.WithinFair
		}
		if candidate.Is(cost.GoesLast) && q.Order != cost.Soonest && p.EndsForGood(candidate.App, candidate.Is(cost.IsMaster), 0) {
			harm |= cost.EndsForGood
		}
		if harm &^= flags; harm != 0 && !candidate.Is(cost.IsWarned) {
			passedOver |= harm
			continue
		}
		own, size, part := c.costs.Price(candidate, q.Order, q.Grace), p.Shapes[candidate.Shape], 0.0
		for r := range (left & p.Held[candidate.Shape]).All() {
			part = max(part, float64(min(short[r], size[r]))/float64(size[r]))
			if short[r] -= size[r]; short[r] <= 0 {
				left &^= resource.Set(0).With(r)
			}
		}
		if own.Cost = float64(own.Cost * part); candidate.Is(cost.HasKnownEnd) && p.KnownEnd(candidate.Container) <= q.AwaitUntil {
			own.Cost = min(own.Cost, float64(float64(p.KnownEnd(candidate.Container).SecondsSince(p.Now))*q.Request.Part))
		}
		price = price.Plus(&own)
	}
	if left != 0 {
		return impossible, passedOver
	}
	return roughly(&price), passedOver
}
