package nodes

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// A search starts with at least this many of the likeliest donors.
const likeliestDonors = 8

// donorList holds the candidates below a maximum that the terms allow, the
// likeliest first. It is stale once the plan has widened.
type donorList struct {
	made       plan.Mark
	candidates []cost.Candidate
	// total is no less than the usage that taking them all would remove.
	total resource.Vector
}

type donorKey struct {
	terms search.Terms
	queue int32
}

// findDonors sets c.donors to the likeliest victims that could bring q's queues
// under their maxima, and reports whether any set of donors can.
func (c *Chooser) findDonors(q *search.Query) bool {
	if c.donors = c.donors[:0]; len(q.Maxima) == 0 {
		return true
	}
	if q.Permission == nil {
		return false
	}
	need := make(resource.Vector, len(c.plan.Resources))
	for _, m := range q.Maxima {
		past := c.plan.PastMax(q.Request, m)
		if need[m.Resource] = max(need[m.Resource], past); c.donorsBelow(q, m.Queue).total[m.Resource] < past {
			return false
		}
	}
	// Those below the innermost maximum count toward the others too.
	for i, m := range q.Maxima {
		if i == 0 || m.Queue != q.Maxima[i-1].Queue {
			list, known := c.donorsBelow(q, m.Queue), c.donors
			c.donors, list.candidates = c.appendLikeliest(c.donors, list.candidates, &q.Terms, need, likeliestDonors)
			added := slices.DeleteFunc(c.donors[len(known):], func(d cost.Candidate) bool { return slices.Contains(known, d) })
			c.donors = c.donors[:len(known)+len(added)]
		}
	}
	if c.search.Improve(q, search.Among{Node: cluster.None, Donors: c.donors}, c.own.Reset()) {
		return true
	}
	c.donors = append(c.donors[:0], c.allDonors(q)...)
	return c.search.Improve(q, search.Among{Node: cluster.None, Donors: c.donors, Persist: true}, c.own.Reset())
}

func (c *Chooser) allDonors(q *search.Query) []cost.Candidate {
	return c.donorsBelow(q, q.Maxima[len(q.Maxima)-1].Queue).candidates
}

func (c *Chooser) donorsBelow(q *search.Query, queue int32) *donorList {
	p, key := c.plan, donorKey{q.Terms, queue}
	if known := c.donorLists[key]; known != nil && !p.WidenedSince(known.made) {
		return known
	}
	list := &donorList{made: p.Mark(), total: make(resource.Vector, len(p.Resources))}
	for _, app := range p.Tree.AppsUnder(queue) {
		span := p.Apps[app].Containers
		if span.Start == span.End || !search.Reaches(q.Permission, app) {
			continue
		}
		for i := span.Start; i < span.End; i++ {
			if c.costs.IsCandidate(i) && !p.Containers[i].Opportunistic && !p.Taken(i) && p.PartitionOf(i) == q.Partition {
				list.candidates = append(list.candidates, c.costs.Describe(i))
				list.total.Add(p.Size(i))
			}
		}
	}
	cost.Sort(list.candidates, q.Order)
	c.donorLists[key] = list
	return list
}

// appendLikeliest appends the first candidates of a list that the terms allow,
// until there are at least so many and they hold twice what is needed. Outside
// a trial it drops from the list, in place, those that the terms no longer allow.
func (c *Chooser) appendLikeliest(to, list []cost.Candidate, t *search.Terms, need resource.Vector, atLeast int) (likeliest, rest []cost.Candidate) {
	half, start, kept, read := c.scratch, len(to), 0, 0
	copy(half, need)
	for ; read < len(list) && (len(to)-start < atLeast || half.Held() != 0); read++ {
		candidate := list[read]
		if c.search.Allows(t, &candidate, ^resource.Set(0)) == 0 {
			continue
		}
		if !c.plan.Trying() {
			list[kept] = candidate
			kept++
		}
		if c.plan.Held[candidate.Shape]&need.Held() != 0 {
			to = append(to, candidate)
			for r, amount := range c.plan.Shapes[candidate.Shape] {
				half[r] -= (amount + 1) / 2
			}
		}
	}
	if c.plan.Trying() {
		return to, list
	}
	copy(list[read-kept:], list[:kept])
	return to, list[read-kept:]
}
