// Package nodes finds the best node for one claim, among those that its request may use.
//
// It has two kinds of shortcut. A shortlist only says where to look first, so a
// stale one can cost a dearer set and nothing more. A ceiling rules nodes out,
// so it is worked out from the nodes and the claim's terms alone, never from how
// another request fared. A claim fails only when every node is ruled out or searched.
// Each cache's key must hold all that its answer depends on.
package nodes

import (
	"context"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// Thresholds are the sizes past which the choice of victims is no longer exact.
type Thresholds struct {
	// Nodes is the most that are all searched, and Candidates the most on one of which every set is tried.
	Nodes, Candidates int
	// Containers is the most on a node that a search reads.
	Containers int
}

// DefaultThresholds are those in docs/engine.md.
var DefaultThresholds = Thresholds{Nodes: 200, Candidates: 12, Containers: 256}

// Past Thresholds.Nodes, a claim that no shortlist helps takes the best of this many nodes that work.
const enoughNodes = 8

// Chooser serves the claims of one plan.
type Chooser struct {
	ctx        context.Context
	plan       *plan.Plan
	costs      *cost.Table
	search     *search.Search
	thresholds Thresholds

	// These are kept from claim to claim. Each type says what it holds, and when it is stale.
	free       []*freeRoom
	freeInSet  map[*plan.NodeSet]*freeRoom
	skippedFor map[*plan.NodeSet]int
	rankings   map[rankingKey]*ranking
	lenders    map[search.Terms]*lenders
	ceilings   map[ceilingKey]*ceiling
	donorLists map[donorKey]*donorList
	// shared lists the lenders of each claim's terms, and waiting counts the pending containers of each shape.
	shared  map[search.Terms][]*lenders
	waiting []int64
	// lastServed is set if the last claim that used the shortlists found a set.
	lastServed bool

	// The rest is scratch space for the query in hand.
	best, own         search.Set
	donors, likeliest []cost.Candidate
	skipped           []pricedSlot
	ranked            []pricedSlot
	listed            []listing
	tally             tally
	scratch           resource.Vector
}

// New returns a chooser. Once ctx has ended its answers mean nothing.
func New(ctx context.Context, p *plan.Plan, costs *cost.Table, thresholds Thresholds) *Chooser {
	return &Chooser{
		ctx: ctx, plan: p, costs: costs, search: search.New(p, costs, thresholds.Candidates), thresholds: thresholds,
		free: make([]*freeRoom, len(p.Partitions)), lenders: map[search.Terms]*lenders{}, shared: map[search.Terms][]*lenders{},
		freeInSet: map[*plan.NodeSet]*freeRoom{}, skippedFor: map[*plan.NodeSet]int{}, rankings: map[rankingKey]*ranking{},
		ceilings: map[ceilingKey]*ceiling{}, donorLists: map[donorKey]*donorList{}, scratch: make(resource.Vector, len(p.Resources)),
	}
}

// Best returns the best set of victims for q on any node, or nil. It is good until the next call.
func (c *Chooser) Best(q *search.Query) *search.Set {
	best, set := c.best.Reset(), q.Request.Nodes
	if (q.Permission == nil && !c.plan.Usage[q.Partition].HasOpportunistic) || c.pastRoundLimit(q) || !c.findDonors(q) {
		return nil
	}
	if len(q.Maxima) > 0 {
		// A node with room needs only donors, and a donor's node gets room from it.
		if free := c.Free(q.Request); free != cluster.None {
			c.improveOn(q, free, best)
		}
		for _, donor := range c.donors[:min(len(c.donors), enoughNodes)] {
			if node := c.plan.Containers[donor.Container].Node; set.Has(node) {
				c.improveOn(q, node, best)
			}
		}
	}
	known := c.knownCeiling(q)
	switch {
	case known != nil && !known.highest.MayCover(q.Request.Size):
	case len(set.Open) <= c.thresholds.Nodes && set.CutFrom > c.thresholds.Nodes:
		c.searchDomain(q, best)
	case len(set.Open) <= c.thresholds.Nodes && known == nil:
		c.searchAll(q, best)
	case len(set.Open) <= c.thresholds.Nodes && !q.AnyWillDo:
		c.searchUnder(known, q, best, len(set.Open))
	default:
		c.searchMany(known, q, best)
	}
	if !best.Exists {
		return nil
	}
	return best
}

// pastRoundLimit reports whether no node would have room even if victims used up all that is left of the round limit.
func (c *Chooser) pastRoundLimit(q *search.Query) bool {
	if !q.Limited || c.plan.AnyKnownEnd {
		return false
	}
	rest := c.scratch
	for r, left := range c.plan.LimitLeft(q.Partition) {
		rest[r] = q.Request.Size[r] - max(left, 0)
	}
	return c.freeRoom(q.Partition).soon.Next(0, rest) < 0
}

// searchMany searches a large set: its shortlists, and only if they have nothing, all that the ceiling allows.
func (c *Chooser) searchMany(known *ceiling, q *search.Query, best *search.Set) {
	underCeiling := func(enough int) {
		if known == nil {
			known = c.newCeiling(q)
		}
		c.searchUnder(known, q, best, enough)
	}
	// A round that repeats its claims has mostly hopeless requests left, which are not worth a shortlist.
	if q.AnyWillDo || (!c.lastServed && c.shared[sharedTerms(q)] == nil) {
		if underCeiling(1); q.AnyWillDo || !best.Exists {
			return
		}
	}
	if c.searchShortlists(q, best); !best.Exists {
		underCeiling(enoughNodes)
	}
	c.lastServed = best.Exists
}

// searchAll searches every node of a small set. If none works, it leaves a ceiling for the next claim on the same terms.
func (c *Chooser) searchAll(q *search.Query, best *search.Set) {
	for _, node := range q.Request.Nodes.Open {
		if c.improveOn(q, node, best); q.AnyWillDo && best.Exists {
			return
		}
	}
	if !best.Exists && q.Payers == "" {
		c.newCeiling(q)
	}
}

// BestAmongPayers is Best for a query with Payers, who are likely to have a set on one node.
func (c *Chooser) BestAmongPayers(q *search.Query, node int32) *search.Set {
	best, set := c.best.Reset(), q.Request.Nodes
	if len(set.Open) <= c.thresholds.Nodes || !c.findDonors(q) {
		return c.Best(q)
	}
	if set.Has(node) {
		c.improveOn(q, node, best)
	}
	if c.searchShortlists(q, best); !best.Exists {
		return nil
	}
	return best
}

// BestOn returns the best set on one node, or nil. Last round's victims are
// the best if they still work, which spares a look at the node's other containers.
// The first onNode of them are on the node.
func (c *Chooser) BestOn(q *search.Query, node int32, earlier []cost.Candidate, onNode int) *search.Set {
	best := c.best.Reset()
	c.search.Improve(q, search.Among{Node: node, Candidates: earlier[:onNode], Donors: earlier[onNode:]}, best)
	if (!best.Exists || best.Price.Fresh()) && c.findDonors(q) {
		c.improveOn(q, node, best)
	}
	if !best.Exists {
		return nil
	}
	if best.Price.Flags&cost.Guaranteed != 0 && c.plan.Usage[q.Partition].HasOpportunistic && len(q.Maxima) == 0 {
		// Only opportunistic victims can beat those that are warned already.
		lent := *q
		lent.Permission, lent.WarnedOnly, c.donors = nil, false, nil
		c.improveOn(&lent, node, best)
	}
	return best
}

// improveOn searches one node, and finds a set there unless none works or best is cheaper.
func (c *Chooser) improveOn(q *search.Query, node int32, best *search.Set) {
	among := search.Among{Node: node, Donors: c.donors}
	if c.crowded(node) {
		among.Candidates = c.likeliestOn(q, c.sharedLenders(q), node)
		// Warned containers are the likeliest of all.
		if c.search.Improve(q, among, best); best.Exists || q.WarnedOnly {
			return
		}
	}
	among.Candidates, among.Persist = c.costs.On(node), true
	if c.search.Improve(q, among, best); best.Exists || len(q.Maxima) == 0 {
		return
	}
	if among.Donors = c.allDonors(q); len(among.Donors) > len(c.donors) {
		c.search.Improve(q, among, best)
	}
}

func (c *Chooser) crowded(node int32) bool {
	return len(c.costs.ContainersOn(node)) > c.thresholds.Containers
}
