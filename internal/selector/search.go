package selector

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

const (
	// exactUpTo is how many candidates a node may have for every set to be tried.
	exactUpTo = 12
	// fewCandidates are quicker to try in every set than to reason about.
	fewCandidates = 3
	// With more than exactUpTo, the search goes greedily and then takes back at most this many picks.
	secondThoughts = 200
	// reorderUpTo is the largest set for which other orders of its victims are tried.
	reorderUpTo = 16
)

// solution is the best set of victims found so far. Its node is None while there is none.
type solution struct {
	node    int32
	price   price
	lacks   resource.Set
	victims []chosen
}

// chosen is one victim, or with whole all of its app.
type chosen struct {
	container int32
	because   int
	whole     bool
}

func (s *solution) reset() *solution {
	s.node, s.price, s.victims = cluster.None, unaffordable, s.victims[:0]
	return s
}

func (s *solution) exists() bool { return s.node != cluster.None }

// search finds the cheapest set of victims on one node, by branch and bound.
// Its picks change the planner's usage in place, so that each victim's test sees
// the ones before it, and are all taken back before it returns.
type search struct {
	*planner
	query *query
	node  int32
	best  *solution

	// short is how much the node still lacks, in each of dimensions.
	short      resource.Vector
	lacks      resource.Set
	dimensions []int

	candidates, lateComers []candidate
	partial                bool
	tails                  []tail
	floors                 []price

	picks []pick
	// pickedOf counts the picks in each app, and is goneWhole once that is all of it.
	pickedOf []int32
	patience int
	// refused is set when a pick was turned down for a reason other than its price.
	refused bool

	appRoom               []resource.Vector
	reaches, deltas, sums []int64
	cohorts               []cohort
	freed                 resource.Vector
	// everything is all the resources that the snapshot names.
	everything  resource.Set
	sample      []resident
	fronts      []front
	spareDonors []*candidate
	// result holds the answer for a claimant, and quote that for a board.
	result, quote solution
}

const goneWhole = -1

// pick is a victim in the set being tried, with all that goes with it.
type pick struct {
	*candidate
	whole *wholeApp
	// frees is room on the node, used is its queue's usage, and total counts toward the round limit.
	frees, used, total resource.Vector
	tested             bool
	pickedBefore       int32
}

// improve replaces best if q has a cheaper set among these residents of a node.
func (s *search) improve(q *query, node int32, residents []resident, best *solution) {
	if s.census.isCrowd(node, residents) {
		if s.improveAmong(q, node, s.likeliest(q, node), best); best.price != unaffordable {
			return
		}
	}
	s.improveAmong(q, node, residents, best)
}

func (s *search) improveAmong(q *query, node int32, residents []resident, best *solution) {
	s.best, s.refused = best, false
	s.gather(q, node, residents, false)
	s.tryCandidates(residents, s.sortByValue)
	if (!s.partial || best.node != node) && s.admitLateComers() {
		s.tryCandidates(residents, s.sortByValue)
	}
	if best.node == node || !s.refused {
		return
	}
	if q.scarce = true; len(s.candidates) > exactUpTo {
		// The cheap candidates used up a budget, the round limit or their queue's excess. Fewer, larger ones may not.
		s.gather(q, node, residents, true)
		s.admitLateComers()
		s.tryCandidates(residents, s.sortBySize)
	}
}

// tryCandidates searches the sets of the gathered candidates, in the given order if there are too many for all.
func (s *search) tryCandidates(residents []resident, order func()) {
	fragile := slices.ContainsFunc(s.candidates, func(c candidate) bool { return c.traits&isFragile != 0 })
	if fragile {
		s.extendReach(residents)
	}
	if s.patience = math.MaxInt; len(s.candidates) > exactUpTo {
		s.patience = secondThoughts
		order()
	}
	if !s.tabulate() {
		return
	}
	if s.lacks != 0 {
		if least := s.bound(0, &price{}); !least.less(&s.best.price) {
			return
		}
	}
	if s.query.scarce && !s.partial && len(s.candidates) > fewCandidates && s.tooScarce(s.query) {
		return
	}
	s.markAffordable(!fragile)
	s.explore(0, price{})
}

func (s *search) explore(from int, sofar price) {
	var lacking resource.Set
	for _, r := range s.dimensions {
		if s.short[r] > 0 {
			lacking = lacking.With(r)
		}
	}
	if lacking == 0 {
		s.settleMaxima(sofar)
		return
	}
	for i := from; i < len(s.candidates) && s.patience > 0; i++ {
		if least := s.bound(i, &sofar); !least.less(&s.best.price) {
			return
		}
		c := &s.candidates[i]
		if s.Held[c.shape]&lacking == 0 && c.traits&isFragile == 0 {
			continue
		}
		if next, ok := s.push(c, true, &sofar); ok {
			s.explore(i+1, next)
			s.pop()
			s.patience--
		} else if s.patience < secondThoughts {
			s.patience--
		}
	}
}

func (s *search) record(total price) {
	if !total.less(&s.best.price) {
		return
	}
	s.best.node, s.best.price, s.best.lacks, s.best.victims = s.node, total, s.lacks, s.best.victims[:0]
	for i := range s.picks {
		p := &s.picks[i]
		s.best.victims = append(s.best.victims, chosen{p.container, p.because, p.whole != nil})
	}
}

// push adds c to the set, if the rules allow it and the set could still be the best.
func (s *search) push(c *candidate, onNode bool, sofar *price) (price, bool) {
	q, size := s.query, s.Shapes[c.shape]
	p := pick{candidate: c, total: size, pickedBefore: s.pickedOf[c.app]}
	if p.pickedBefore == goneWhole {
		return price{}, false
	}
	if onNode {
		p.frees = size
	}
	if c.traits&isOpportunistic == 0 && !c.affordable {
		p.used, p.tested = size, true
	}
	next := sofar.plus(&c.price)
	if !next.less(&s.best.price) {
		return next, false
	}
	if c.traits&isFragile != 0 && s.takesWhole(c.app, c.traits&isMaster != 0, p.pickedBefore) {
		if !s.widen(&p, sofar, &next) || !next.less(&s.best.price) {
			return next, false
		}
	}
	passes := !p.tested || s.passes(&p)
	if q.limited && s.limitLeft.Row(q.partition).Lacks(p.total) != 0 {
		s.refused = true
		return next, false
	}
	s.picks = append(s.picks, p)
	if withinBudget := s.apply(1); !withinBudget || (!passes && !s.passesInSomeOrder()) {
		s.pop()
		s.refused = true
		return next, false
	}
	return next, true
}

func (s *search) pop() {
	s.apply(-1)
	s.picks = s.picks[:len(s.picks)-1]
}

// widen makes p take all that its app has left, and sets the price of that in next.
func (s *search) widen(p *pick, sofar, next *price) bool {
	q := s.query
	w := s.wholeOf(p.app, q.partition, q.rule.terms().grace)
	if !s.mayGoWhole(p.app, w) || (q.ask != nil && q.ask.App == p.app) || (q.openOnly && w.price.fresh()) {
		return false
	}
	// An opportunistic container cannot be a way round the test on its app's guaranteed ones.
	p.whole, p.tested = w, w.price.flags&guaranteedVictim != 0
	if p.tested && q.licence.test == nil {
		return false
	}
	width := len(s.Resources)
	// Earlier picks keep their parts of the arena, even if growing moves it.
	start := 3 * width * len(s.picks)
	s.deltas = slices.Grow(s.deltas[:0], start+3*width)[:start+3*width]
	own := s.deltas[start:]
	if p.frees != nil {
		p.frees = own[:width]
		copy(p.frees, p.reach)
	}
	p.used, p.total = own[width:2*width], own[2*width:]
	copy(p.used, w.guaranteed)
	copy(p.total, w.total)
	rest := w.price
	for i := 0; i < len(s.picks) && p.pickedBefore > 0; i++ {
		if earlier := &s.picks[i]; earlier.app == p.app {
			if p.frees != nil {
				p.frees.Sub(earlier.frees)
			}
			p.used.Sub(earlier.used)
			p.total.Sub(earlier.total)
			rest.lost, rest.count = max(rest.lost-earlier.price.lost, 0), rest.count-1
		}
	}
	if q.lift != liftMinRuntime {
		if rest.fresh() && s.withinFairBefore(p) {
			rest.flags |= fairVictim
		}
		*next = sofar.plus(&rest)
	}
	return true
}

// withinFairBefore is step 3 of the price for p's leaf, before any pick of this set.
func (s *search) withinFairBefore(p *pick) bool {
	u := &s.usage[s.query.partition]
	for r := range p.lacks.All() {
		running := u.running.Row(p.leaf)[r]
		for i := range s.picks {
			if earlier := &s.picks[i]; earlier.leaf == p.leaf && earlier.used != nil {
				running += earlier.used[r]
			}
		}
		if running > u.Fair.Row(p.leaf)[r] {
			return false
		}
	}
	return true
}

// apply counts the last pick (1) or takes it back (-1), and reports whether the budgets allow it.
func (s *search) apply(sign int64) (withinBudget bool) {
	q, p := s.query, &s.picks[len(s.picks)-1]
	s.short.AddTimes(p.frees, -sign)
	if p.used != nil {
		s.shiftRunning(q.partition, p.app, p.used, -sign)
	}
	if q.limited {
		s.limitLeft.Row(q.partition).AddTimes(p.total, -sign)
	}
	switch {
	case sign < 0:
		s.pickedOf[p.app] = p.pickedBefore
	case p.whole != nil:
		s.pickedOf[p.app] = goneWhole
	default:
		s.pickedOf[p.app]++
	}
	return q.lift == liftBudgets || s.charge(p, sign)
}

func (s *search) charge(p *pick, sign int64) (withinBudget bool) {
	if p.whole == nil {
		if p.traits&isBudgeted == 0 {
			return true
		}
		left := &s.budgetLeft[s.Containers[p.container].Budget]
		*left -= sign
		return *left >= 0
	}
	// The whole app's charge includes those of its earlier picks.
	for i := 0; i < len(s.picks)-1 && len(p.whole.budgets) > 0; i++ {
		if earlier := &s.picks[i]; earlier.app == p.app {
			s.charge(earlier, -sign)
		}
	}
	withinBudget = true
	for _, use := range p.whole.budgets {
		s.budgetLeft[use.budget] -= sign * use.count
		withinBudget = withinBudget && s.budgetLeft[use.budget] >= 0
	}
	return withinBudget
}

func (s *search) passes(p *pick) bool {
	return s.query.licence.test(p.resident, s.Held[p.shape], p.lacks) != 0
}

// passesInSomeOrder looks for an order in which every pick passes its test. A
// pick that passes with all the others gone can come last, which only helps the
// rest; once the newest has found its place, the rest are known to pass.
func (s *search) passesInSomeOrder() bool {
	if len(s.picks) > reorderUpTo {
		return false
	}
	var placed uint32
	newest, partition := len(s.picks)-1, s.query.partition
	for progress := true; progress && placed>>newest == 0; {
		progress = false
		for i := range s.picks {
			p := &s.picks[i]
			if placed>>i&1 != 0 || !p.tested {
				continue
			}
			if s.shiftRunning(partition, p.app, p.used, 1); s.passes(p) {
				placed, progress = placed|1<<i, true
			} else {
				s.shiftRunning(partition, p.app, p.used, -1)
			}
		}
	}
	for i := range s.picks {
		if placed>>i&1 != 0 {
			s.shiftRunning(partition, s.picks[i].app, s.picks[i].used, -1)
		}
	}
	return placed>>newest != 0
}
