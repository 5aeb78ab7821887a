package nodes

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// mostRankings bounds the memory of a round in which every gang has a size of its own.
const mostRankings = 256

// ranking holds the domains of a set in the order of their prospects, for claims of one need.
// Its free room follows the plan. Its prices are the shortlists', and as stale as they are.
type ranking struct {
	ranked []prospect
	// of has each domain's entry in ranked.
	of map[plan.Domain]prospect
	// read is how far it has followed the plan's changes, and repriced lists the domains whose shortlist prices have changed.
	read     int
	repriced []plan.Domain
}

type rankingKey struct {
	set      *plan.NodeSet
	topology *plan.Topology
	most     int64
	// shape is None where the shortlists stand for it. They are nil where there are to be no victims.
	shape       int32
	first, last *shortlist
}

func (c *Chooser) rankingFor(q *search.Query, t *plan.Topology, lists []listing, need Need) *ranking {
	r, changed := q.Request, c.plan.Changed
	key := rankingKey{set: r.Nodes, topology: t, most: need.Most, shape: r.Shape}
	if len(lists) > 0 {
		key.shape, key.first, key.last = cluster.None, lists[0].shortlist, lists[len(lists)-1].shortlist
	}
	own := c.rankings[key]
	if own == nil || len(changed)-own.read > 4*len(r.Nodes.Open) {
		own = &ranking{of: map[plan.Domain]prospect{}, read: len(changed)}
		for _, d := range r.Nodes.Domains(t) {
			own.of[d] = c.prospectOf(q, lists, d, need.Most, false)
			own.ranked = append(own.ranked, own.of[d])
		}
		slices.SortFunc(own.ranked, prospect.compare)
		if len(c.rankings) == mostRankings {
			clear(c.rankings)
		}
		c.rankings[key] = own
	}
	for _, node := range changed[own.read:] {
		if d := t.Of(node); len(own.repriced) == 0 || own.repriced[len(own.repriced)-1] != d {
			own.repriced = append(own.repriced, d)
		}
	}
	slices.SortFunc(own.repriced, plan.Domain.Compare)
	for _, d := range slices.Compact(own.repriced) {
		if was, known := own.of[d]; known {
			own.replace(was, c.prospectOf(q, lists, d, need.Most, false))
		}
	}
	own.read, own.repriced = len(changed), own.repriced[:0]
	return own
}

func (r *ranking) replace(was, now prospect) {
	if was == now {
		return
	}
	at, _ := slices.BinarySearchFunc(r.ranked, was, prospect.compare)
	r.ranked = slices.Delete(r.ranked, at, at+1)
	at, _ = slices.BinarySearchFunc(r.ranked, now, prospect.compare)
	r.ranked, r.of[now.domain] = slices.Insert(r.ranked, at, now), now
}
