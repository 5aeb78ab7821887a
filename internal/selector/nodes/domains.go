package nodes

import (
	"cmp"
	"iter"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

const (
	// A claim tries this many of the likeliest domains, and then as many of the rest. Those take turns from round to round.
	hopefulDomains = 4
	// In a domain, a claim that has found a set searches no more than this many nodes.
	enoughInDomain = 3
)

// Need is how many containers of one request a domain is to hold.
type Need struct {
	// Least is the fewest that are of any use.
	Least, Most int64
	// FreeOnly is set where there are to be no victims.
	FreeOnly bool
}

// prospect is what a domain is likely to offer, going by the shortlists.
type prospect struct {
	domain plan.Domain
	// short is how many containers it seems to have no room for.
	short int64
	price roughPrice
	free  float64
}

func (p prospect) compare(other prospect) int {
	return cmp.Or(cmp.Compare(p.short, other.short), p.price.compare(other.price), cmp.Compare(p.free, other.free), p.domain.Compare(other.domain))
}

// Exact reports whether a request has so few nodes that all are searched.
func (c *Chooser) Exact(r *plan.Request) bool { return len(r.Nodes.Open) <= c.thresholds.Nodes }

// FreeIn is the room that is free for a request on its nodes in a domain, as a part of its partition.
func (c *Chooser) FreeIn(r *plan.Request, d plan.Domain) (part float64) {
	f, capacity := c.freeRoom(r.Partition), c.plan.Partitions[r.Partition].Capacity
	for in := range r.Own.Tested.All() {
		var free int64
		for _, node := range r.Nodes.In(d).Open {
			free += f.soon.Leaf(f.slot(node))[in]
		}
		part += float64(free) / float64(max(capacity[in], 1))
	}
	return part
}

// Likeliest yields the domains of q's request, those likely to be cheapest first. The plan must be the same after each.
func (c *Chooser) Likeliest(q *search.Query, t *plan.Topology, need Need) iter.Seq[plan.Domain] {
	return func(yield func(plan.Domain) bool) {
		var lists []listing
		if need.FreeOnly = need.FreeOnly || (q.Permission == nil && !c.plan.Usage[q.Partition].HasOpportunistic); !need.FreeOnly {
			lists = slices.Clone(c.listings(q))
		} else if need.Least > 0 && c.Free(q.Request) == cluster.None {
			return
		}
		kept := c.rankingFor(q, t, lists, need)
		// Those that have been priced for this claim wait in checked, and ranked is the rest.
		ranked, checked := kept.ranked, []prospect(nil)
		if need.FreeOnly {
			for i := 0; i < len(ranked) && need.Most-ranked[i].short >= need.Least && yield(ranked[i].domain); {
				i++
			}
			return
		}
		var under *ceiling
		for tried := 0; len(ranked)+len(checked) > 0 && tried < 2*hopefulDomains; {
			isChecked := len(checked) > 0 && (len(ranked) == 0 || checked[0].compare(ranked[0]) <= 0)
			from := &ranked
			if isChecked {
				from = &checked
			}
			switch top := (*from)[0]; {
			case under == nil && (tried == hopefulDomains || need.Most-top.short < need.Least):
				if under = c.knownCeiling(q); under == nil {
					under = c.newCeiling(q)
				}
				if need.Least > 0 && !under.highest.MayCover(q.Request.Size) && c.Free(q.Request) == cluster.None {
					return
				}
				tooSmall := func(p prospect) bool { return c.mostHeld(under, q.Request, p.domain) < need.Least }
				ranked, checked = slices.DeleteFunc(slices.Clone(ranked), tooSmall), slices.DeleteFunc(checked, tooSmall)
			case !isChecked && tried < hopefulDomains:
				// A shortlist can be stale, so the domain goes back in line at its price of now.
				top, kept.repriced = c.prospectOf(q, lists, top.domain, need.Most, true), append(kept.repriced, top.domain)
				at, _ := slices.BinarySearchFunc(checked, top, prospect.compare)
				ranked, checked = ranked[1:], slices.Insert(checked, at, top)
			default:
				if tried == hopefulDomains {
					ranked = slices.SortedFunc(slices.Values(slices.Concat(checked, ranked)), prospect.compare)
					turn := c.plan.ID * hopefulDomains % int64(len(ranked))
					ranked, checked, from = slices.Concat(ranked[turn:], ranked[:turn]), nil, &ranked
				}
				if !yield((*from)[0].domain) {
					return
				}
				*from, tried = (*from)[1:], tried+1
			}
		}
	}
}

// searchDomain searches the nodes of one domain of a large cluster, those likely to be cheapest first.
func (c *Chooser) searchDomain(q *search.Query, best *search.Set) {
	all := c.sharedLenders(q)
	c.ranked = c.ranked[:0]
	for _, node := range q.Request.Nodes.Open {
		least := impossible
		for l, with := range withOutermost(all) {
			if slot, listed := l.slotOf(node); listed {
				if price := c.estimate(l, with, int32(slot), q, true); price.less(least) {
					least = price
				}
			}
		}
		c.ranked = append(c.ranked, pricedSlot{least, node})
	}
	slices.SortStableFunc(c.ranked, func(a, b pricedSlot) int { return a.price.compare(b.price) })
	for i, next := range c.ranked {
		if best.Exists && (i >= enoughInDomain || q.AnyWillDo || !next.price.less(roughly(&best.Price))) {
			return
		}
		c.improveOn(q, next.slot, best)
	}
}

// prospectOf takes a node's price for one container to hold for each further one.
func (c *Chooser) prospectOf(q *search.Query, lists []listing, d plan.Domain, count int64, check bool) prospect {
	r, f := q.Request, c.freeRoom(q.Partition)
	own := prospect{domain: d, short: count, free: c.FreeIn(r, d)}
	type slots struct {
		price roughPrice
		count int64
	}
	var buffer [64]slots
	offers := buffer[:0]
	for _, node := range r.Nodes.In(d).Open {
		var free int64
		if room := f.soon.Leaf(f.slot(node)); room.Lacks(r.Size) == 0 {
			free = room.Holds(r.Size)
		}
		own.short -= min(free, own.short)
		if price := c.listedPrice(q, lists, node, check); price != impossible {
			offers = append(offers, slots{price, c.plan.Nodes[node].Capacity.Holds(r.Size) - free})
		}
	}
	// A node that has room for one shows no price for the next, and so comes last, at the price of the one before.
	slices.SortFunc(offers, func(a, b slots) int {
		return cmp.Or(cmp.Compare(min(b.price.flagsAndRank, 1), min(a.price.flagsAndRank, 1)), a.price.compare(b.price))
	})
	last := roughPrice{flagsAndRank: 1}
	for _, offer := range offers {
		taken := min(offer.count, own.short)
		if offer.price.flagsAndRank != 0 {
			last = offer.price
		}
		if own.short -= taken; taken > 0 {
			own.price = roughPrice{max(own.price.flagsAndRank, last.flagsAndRank), own.price.cost + float32(last.cost*float32(taken))}
		}
	}
	return own
}

// listedPrice is the least that a shortlist gives for a node. With check it prices the node again first.
func (c *Chooser) listedPrice(q *search.Query, lists []listing, node int32, check bool) roughPrice {
	least := impossible
	for _, in := range lists {
		if slot, listed := in.lenders.slotOf(node); listed {
			if check {
				c.setPrice(in.shortlist, int32(slot), c.estimate(in.lenders, in.with, int32(slot), q, true))
			}
			if price := in.heap.priceOf(int32(slot)); price.less(least) {
				least = price
			}
		}
	}
	return least
}

// mostHeld is no fewer containers of r than claims under a ceiling could place in a domain.
func (c *Chooser) mostHeld(under *ceiling, r *plan.Request, d plan.Domain) (count int64) {
	for _, node := range r.Nodes.In(d).Open {
		room := c.plan.Room(node)
		if slot, found := slices.BinarySearch(under.nodes, node); found {
			room = c.mostRoom(under, slot, c.scratch)
		}
		count = resource.SaturatingAdd(count, room.Holds(r.Size))
	}
	return count
}
