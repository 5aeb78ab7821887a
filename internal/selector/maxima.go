package selector

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// need is a maximum that a claim would pass. Victims below its queue, on any
// node, can make up the difference.
type need struct {
	queue    int32
	resource int
}

// donorWindow is how many of the likeliest donors each greedy step compares.
const donorWindow = 32

// needsOf lists the maxima in the way of a's next claim, innermost first.
func (p *planner) needsOf(a *ask) []need {
	var needs []need
	u := &p.usage[a.Partition]
	for q := a.leaf; q != cluster.None && u.capped[q]; q = p.tree.parent[q] {
		for r := range a.held.All() {
			if u.held(q, r)+a.size[r] > u.Max.Row(q)[r] {
				needs = append(needs, need{q, r})
			}
		}
	}
	return needs
}

// excess is by how much the claim would still pass the maximum.
func (s *search) excess(q *query, n need) int64 {
	u := &s.usage[q.partition]
	return u.held(n.queue, n.resource) + q.size[n.resource] - u.Max.Row(n.queue)[n.resource]
}

// lackedUnder is what q lacks under the maxima that a leaf lies below.
func (s *search) lackedUnder(q *query, leaf int32) resource.Set {
	var lacks resource.Set
	for _, n := range q.needs {
		if s.tree.under(leaf, n.queue) {
			lacks = lacks.With(n.resource)
		}
	}
	return lacks
}

// relief is the part of the remaining excesses that a donor would remove.
func (s *search) relief(c *candidate) float64 {
	part := 0.0
	for _, n := range s.query.needs {
		if excess := s.excess(s.query, n); excess > 0 && s.tree.under(c.leaf, n.queue) {
			part += float64(min(s.Shapes[c.shape][n.resource], excess)) / float64(excess)
		}
	}
	return part
}

// settleMaxima records a set that makes room, after greedily adding the donors that its maxima need.
func (s *search) settleMaxima(total price) {
	q := s.query
	if len(q.needs) == 0 {
		s.record(total)
		return
	}
	base, rest := len(s.picks), s.spareDonors[:0]
	for i := range q.donors {
		if !slices.ContainsFunc(s.picks, func(p pick) bool { return p.container == q.donors[i].container }) {
			rest = append(rest, &q.donors[i])
		}
	}
	s.spareDonors = rest
	withoutDonors := total
	for {
		if !slices.ContainsFunc(q.needs, func(n need) bool { return s.excess(q, n) > 0 }) {
			s.record(s.dropNeedlessDonors(base, withoutDonors, total))
			break
		}
		var donor *candidate
		if donor, rest = s.nextDonor(rest); donor == nil {
			break
		}
		if least := total.plus(&donor.price); !least.less(&s.best.price) {
			break
		}
		if next, ok := s.push(donor, false, &total); ok {
			total = next
		}
	}
	for len(s.picks) > base {
		s.pop()
	}
}

// dropNeedlessDonors takes back the donors, from base on, that later and larger
// ones have made needless, and returns the new total.
func (s *search) dropNeedlessDonors(base int, withoutDonors, total price) price {
	q := s.query
	slack := make([]int64, len(q.needs))
	for i, n := range q.needs {
		slack[i] = -s.excess(q, n)
	}
	var kept []*candidate
	for _, p := range slices.Backward(s.picks[base:]) {
		needed := p.whole != nil
		for i, n := range q.needs {
			needed = needed || (s.tree.under(p.leaf, n.queue) && p.used[n.resource] > slack[i])
		}
		if needed || s.pickedOf[p.app] == goneWhole {
			kept = append(kept, p.candidate)
			continue
		}
		for i, n := range q.needs {
			if s.tree.under(p.leaf, n.queue) {
				slack[i] -= p.used[n.resource]
			}
		}
	}
	if len(kept) == len(s.picks)-base {
		return total
	}
	for len(s.picks) > base {
		s.pop()
	}
	total = withoutDonors
	for _, donor := range slices.Backward(kept) {
		var allowed bool
		if total, allowed = s.push(donor, false, &total); !allowed {
			return unaffordable
		}
	}
	return total
}

// nextDonor removes from rest the donor that costs least for the relief that it gives.
func (s *search) nextDonor(rest []*candidate) (*candidate, []*candidate) {
	for len(rest) > 0 && s.relief(rest[0]) == 0 {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return nil, nil
	}
	best, bestRelief := 0, s.relief(rest[0])
	for i := 1; i < min(len(rest), donorWindow); i++ {
		if relief := s.relief(rest[i]); relief > 0 && compareValue(rest[i], rest[best], relief, bestRelief) < 0 {
			best, bestRelief = i, relief
		}
	}
	donor := rest[best]
	copy(rest[1:], rest[:best])
	return donor, rest[1:]
}

// donorKey is equal for queries that the same donors can help.
type donorKey struct {
	marketKey
	queue    int32
	lacks    resource.Set
	openOnly bool
}

// donorList holds, likeliest first, the residents below a maximum that have not been ruled out.
type donorList struct {
	residents []*resident
	// tooMuch holds excesses that they have failed to remove.
	tooMuch map[need]int64
}

// findDonors fills in q.donors from below its maxima, and reports whether they suffice.
func (p *planner) findDonors(q *query) bool {
	if q.licence.test == nil {
		return false
	}
	outermost := q.needs[len(q.needs)-1].queue
	key := donorKey{marketKeyOf(q, &q.licence, nil), outermost, p.search.lackedUnder(q, q.ask.leaf), q.openOnly}
	list := p.donors[key]
	if list == nil {
		list = &donorList{}
		residents := p.census.under(outermost, q.partition)
		for i := range residents {
			list.residents = append(list.residents, &residents[i])
		}
		p.donors[key] = list
	}
	hopeless := len(list.tooMuch) > 0
	for n, excess := range list.tooMuch {
		hopeless = hopeless && slices.Contains(q.needs, n) && p.search.excess(q, n) >= excess
	}
	if hopeless {
		return false
	}
	if p.tentative() {
		p.onUndo(func() { delete(p.donors, key) })
	}
	for window := donorWindow; ; window *= 4 {
		exhausted := p.fillDonors(q, list, key.lacks, window)
		if p.search.donorsSuffice(q) {
			return true
		}
		if exhausted {
			list.tooMuch = map[need]int64{}
			for _, n := range q.needs {
				list.tooMuch[n] = p.search.excess(q, n)
			}
			return false
		}
	}
}

// fillDonors admits up to window donors. It drops for good those that no query
// with this key can take: taking more victims never makes a test pass.
func (p *planner) fillDonors(q *query, list *donorList, lacks resource.Set, window int) (exhausted bool) {
	q.donors = q.donors[:0]
	var c candidate
	kept, read := 0, 0
	for ; read < len(list.residents) && len(q.donors) < window; read++ {
		r := list.residents[read]
		if p.search.admitDonor(q, r, &c) {
			q.donors = append(q.donors, c)
		} else if p.search.lackedUnder(q, r.leaf) == lacks {
			continue
		}
		list.residents[kept] = r
		kept++
	}
	exhausted = read == len(list.residents)
	copy(list.residents[read-kept:], list.residents[:kept])
	list.residents = list.residents[read-kept:]
	return exhausted
}

func (s *search) admitDonor(q *query, r *resident, c *candidate) bool {
	return r.traits&isOpportunistic == 0 && s.admit(q, r, s.lackedUnder(q, r.leaf), c)
}

// donorsSuffice reports whether q's donors could settle its maxima if room were no object.
func (s *search) donorsSuffice(q *query) bool {
	s.query, s.node, s.lacks, s.best = q, 0, 0, s.quote.reset()
	s.settleMaxima(price{})
	return s.quote.exists()
}
