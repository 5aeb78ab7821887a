package sim

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/sim/workload"
)

// domain is a set of nodes, such as a rack, that may hold all of a unit.
type domain []*node

// domainsOf has a list of domains for each kind of card that a job can use, in order of preference.
func (s *simulation) domainsOf(p workload.Placement) (byCard [][]domain) {
	for _, lists := range s.workload.Domains(p) {
		domains := make([]domain, len(lists))
		for d, list := range lists {
			for _, i := range list {
				domains[d] = append(domains[d], s.nodes[i])
			}
		}
		byCard = append(byCard, domains)
	}
	return byCard
}

// place finds a node for each container of one unit, or returns nil. It takes
// the first kind of card that has room, and of its domains the fullest.
func (s *simulation) place(j *job) []*node {
	if s.usesOwnHolds(j) {
		s.countHoldsOf(j, -1)
		defer s.countHoldsOf(j, 1)
	}
	for _, domains := range j.domains {
		var best []*node
		least := int64(math.MaxInt64)
		for _, d := range domains {
			if nodes := s.pack(j, d); nodes != nil && d.spare(s.measure) < least {
				best, least = nodes, d.spare(s.measure)
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// usesOwnHolds reports whether j has claims that know nothing of its rack, and must make what it can of their room.
func (s *simulation) usesOwnHolds(j *job) bool {
	return j.claimed > 0 && j.InOneRack && s.Scheduler.Withhold
}

func (s *simulation) countHoldsOf(j *job, sign int64) {
	for _, h := range s.holds {
		if h.job == j {
			h.node.held.AddTimes(j.size, sign)
		}
	}
}

// pack puts each container on the fullest node that has room.
func (s *simulation) pack(j *job, d domain) []*node {
	nodes := tryEach(j, func() (best *node) {
		for _, n := range d {
			if n.takesWork() && n.shortOf(j.size) == 0 && (best == nil || n.spare(s.measure) < best.spare(s.measure)) {
				best = n
			}
		}
		return best
	})
	if len(nodes) < j.Width() {
		return nil
	}
	return nodes
}

// nearestFit is the nodes, in one domain, that lack least for a unit. They may be too few for all of it.
func nearestFit(j *job) (nearest []*node) {
	leastInAll := math.Inf(1)
	for _, d := range slices.Concat(j.domains...) {
		inAll := 0.0
		nodes := tryEach(j, func() (best *node) {
			least := math.Inf(1)
			for _, n := range d {
				if short := n.shortOf(j.size); short < least && n.takesWork() && n.couldAlsoHold(j.size) {
					best, least = n, short
				}
			}
			if best != nil {
				inAll += least
			}
			return best
		})
		if len(nodes) > len(nearest) || len(nodes) == len(nearest) && inAll < leastInAll {
			nearest, leastInAll = nodes, inAll
		}
	}
	return nearest
}

// tryEach chooses a node for each container of a unit, with the room of those before it held, until there is none.
func tryEach(j *job, choose func() *node) (nodes []*node) {
	for range j.Width() {
		n := choose()
		if n == nil {
			break
		}
		n.held.Add(j.size)
		nodes = append(nodes, n)
	}
	for _, n := range nodes {
		n.held.Sub(j.size)
	}
	return nodes
}

// allowsTogether reports whether one domain of a kind of card has all of nodes.
func (j *job) allowsTogether(card int64, nodes []*node) bool {
	return card < int64(len(j.domains)) && slices.ContainsFunc(j.domains[card], func(d domain) bool {
		return !slices.ContainsFunc(nodes, func(n *node) bool { return !slices.Contains(d, n) })
	})
}

// confinedTo is a copy of j, for a search that may use only d.
func (j *job) confinedTo(d domain) *job {
	confined := *j
	confined.domains = [][]domain{{d}}
	return &confined
}

func (j *job) accepts(n *node) bool {
	return len(j.Cards) == 0 || slices.Contains(j.Cards, n.spec.Labels[workload.CardLabel])
}

func (d domain) spare(r int) (total int64) {
	for _, n := range d {
		if n.takesWork() {
			total += max(0, n.spare(r))
		}
	}
	return total
}

func (n *node) spare(r int) int64 { return n.free[r] - n.held[r] }

// shortOf is the largest fraction of size, in any resource, that n cannot spare.
func (n *node) shortOf(size resource.Vector) float64 {
	short := 0.0
	for r, amount := range size {
		if amount > 0 && amount > n.spare(r) {
			short = max(short, float64(amount-n.spare(r))/float64(amount))
		}
	}
	return short
}

// couldAlsoHold reports whether n, once empty, has room for size and all that is held.
func (n *node) couldAlsoHold(size resource.Vector) bool {
	for r, amount := range size {
		if amount > n.capacity[r]-n.held[r] {
			return false
		}
	}
	return true
}
