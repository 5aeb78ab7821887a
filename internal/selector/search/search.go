package search

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

const (
	// With too many options to try every set, the search goes greedily and then takes back this many picks.
	secondThoughts = 200
	// lastThoughts is the same where the claim has found nothing on any node.
	lastThoughts = 1 << 13
	// reorderUpTo is the largest set for which other orders of its victims are tried.
	reorderUpTo = 16
)

// Search tries sets of victims by branch and bound. All but its first fields are scratch space.
type Search struct {
	plan  *plan.Plan
	costs *cost.Table
	// exactUpTo is the most options of which every set is tried.
	exactUpTo int

	query *Query
	node  int32
	lacks resource.Set
	best  *Set

	shortfalls []shortfall
	// short is what the picks leave of each shortfall.
	short   []int64
	options []option
	bounds  bounds

	picks []pick
	// losses and taken add up the picks: the guaranteed containers, and all of them.
	losses Losses
	taken  resource.Vector
	apps   []appPicks
	// patience is how many more picks may be taken back.
	patience int
	// refused is set once a pick has been turned down for a reason other than its price.
	found, refused bool
	// counted is set once most.go has looked at the options, and hopeless if it found too few.
	counted, hopeless bool

	others  Losses
	arena   []int64
	keys    []sortKey
	sorted  []option
	cohorts []cohort
	queues  []int32
	// freed has a row for each node, and is all zeros between uses.
	freed *resource.Table
}

// appPicks is how one app stands in the set that is being tried.
type appPicks struct {
	// fresh counts those of count that are not warned yet.
	count, fresh int
	whole        bool
	most         []int64
	// awaited counts the picks whose end is waited for, which count does not.
	awaited   int
	served    int64
	servedFor servedKey
}

// pick is a victim in the set that is being tried, with all that goes with it and was not picked before.
type pick struct {
	*option
	whole *cost.Whole
	gives []int64
	// used is what its queue loses, or nil, and total what counts toward the round limit.
	used, total resource.Vector
}

// New returns a search that tries every set of up to exactUpTo candidates.
func New(p *plan.Plan, costs *cost.Table, exactUpTo int) *Search {
	vector := func() resource.Vector { return make(resource.Vector, len(p.Resources)) }
	return &Search{plan: p, costs: costs, exactUpTo: exactUpTo, losses: Losses{total: vector()}, taken: vector(), apps: make([]appPicks, len(p.Apps))}
}

// Among is where a search looks.
type Among struct {
	// Node is None to ask only whether the maxima can be met.
	Node int32
	// Candidates are on the node, and Donors are below the query's maxima, on any node.
	Candidates, Donors []cost.Candidate
	// Persist makes a search that has found nothing go on for much longer.
	Persist bool
}

// Improve replaces best if q has a cheaper set, and reports whether it had.
func (s *Search) Improve(q *Query, among Among, best *Set) bool {
	s.begin(q, among.Node, 0, best)
	if among.Node != cluster.None {
		room := s.plan.Room(among.Node)
		s.lacks = room.Lacks(q.Request.Size)
		if s.lacks != 0 && (s.plan.Gathered(among.Node).Held() != 0 || s.plan.Nodes[among.Node].DrainBy != cluster.Unset) {
			return false
		}
		for r := range s.lacks.All() {
			s.addShortfall(cluster.None, r, q.Request.Size[r]-room[r])
		}
	}
	for _, m := range q.Maxima {
		s.addShortfall(m.Queue, m.Resource, s.plan.PastMax(q.Request, m))
	}
	s.gather(among.Candidates, among.Donors)
	s.found, s.refused, s.counted, s.hopeless = false, false, false, false
	if len(s.options) <= s.exactUpTo {
		s.try(math.MaxInt)
		return s.found
	}
	if q.AnyWillDo {
		if s.try(secondThoughts); s.found {
			return true
		}
	}
	if s.hopeless || !s.promising() {
		return false
	}
	s.sortByValue()
	s.try(secondThoughts)
	if !s.found && s.refused && !s.hopeless {
		// The cheap options used up a budget, the round limit or their queue's excess. Fewer, larger ones may not.
		s.sortBySize()
		if among.Persist && !best.Exists {
			s.try(lastThoughts)
		} else {
			s.try(secondThoughts)
		}
	}
	return s.found
}

// promising reports whether the bounds leave any hope of beating the best set.
func (s *Search) promising() bool {
	if !s.bounds.tabulate(s.options, s.short) {
		return false
	}
	least := s.bounds.least(0, s.short, &cost.Price{})
	return least.Less(&s.best.Price)
}

func (s *Search) try(patience int) {
	if s.patience = patience; s.bounds.tabulate(s.options, s.short) {
		s.explore(0, cost.Price{})
	}
}

// explore tries the sets that add options from this one on to the picks.
func (s *Search) explore(from int, sofar cost.Price) {
	if !slices.ContainsFunc(s.short, func(short int64) bool { return short > 0 }) {
		s.record(sofar)
		return
	}
	backtracking := false
	for i := from; i < len(s.options) && s.patience > 0; i++ {
		if least := s.bounds.least(i, s.short, &sofar); !least.Less(&s.best.Price) {
			return
		}
		o := &s.options[i]
		if !s.helps(o) {
			continue
		}
		if next, ok := s.push(o, &sofar); ok {
			s.explore(i+1, next)
			s.pop()
			backtracking = true
		}
		if backtracking {
			s.patience--
		}
	}
}

func (s *Search) helps(o *option) bool {
	for i, short := range s.short {
		if short > 0 && o.most[i] > 0 {
			return true
		}
	}
	return false
}

func (s *Search) record(total cost.Price) {
	if !total.Less(&s.best.Price) {
		return
	}
	if s.found = true; s.query.AnyWillDo {
		s.patience = 0
	}
	*s.best = Set{Exists: true, Node: s.node, Price: total, Lacks: s.lacks, Victims: s.best.Victims[:0]}
	for i := range s.picks {
		p, because := &s.picks[i], s.picks[i].because
		if p.used != nil && p.Is(cost.IsOpportunistic) {
			// It needed no reason itself, but the guaranteed containers that go with it do.
			because = uint8(s.query.Permission.Over(p.loss(), s.plan.Held[p.Shape], p.lacks, nil).First())
		}
		s.best.Victims = append(s.best.Victims, plan.Choice{Container: p.Container, Because: because, Whole: p.whole != nil, Awaited: p.awaited})
	}
}

// push adds o to the set, if the rules allow it and the set could still be the best.
func (s *Search) push(o *option, sofar *cost.Price) (cost.Price, bool) {
	p, price, ok := s.pickOf(o)
	next := sofar.Plus(&price)
	if !ok || !next.Less(&s.best.Price) {
		return next, false
	}
	passes := p.used == nil || s.passes(&p, &s.losses)
	s.picks = append(s.picks, p)
	s.count(&p, 1)
	if s.withinLimit() && s.withinBudgets(&p) && (passes || s.passInSomeOrder()) {
		return next, true
	}
	s.pop()
	s.noteRefusal()
	return next, false
}

// pickOf is what taking o adds to the picks, and to their price.
func (s *Search) pickOf(o *option) (p pick, price cost.Price, ok bool) {
	size, app := s.plan.Shapes[o.Shape], &s.apps[o.App]
	p, price = pick{option: o, whole: o.whole, gives: o.gives, total: size}, o.price
	switch {
	case app.whole || (o.Is(cost.HasKnownEnd) && slices.ContainsFunc(s.picks, func(p pick) bool { return p.Container == o.Container })):
		return p, price, false
	case o.awaited:
		if p.total = nil; !o.Is(cost.IsOpportunistic) {
			p.used = size
		}
	case app.awaited > 0 && o.Is(cost.MayTakeApp) && s.plan.TakesWhole(o.App, o.Is(cost.IsMaster), app.count):
		s.refused = true
		return p, price, false
	case app.count > 0 && o.Is(cost.MayTakeApp) && s.plan.TakesWhole(o.App, o.Is(cost.IsMaster), app.count):
		if p.whole = s.wholeOf(o.App); p.whole == nil {
			s.refused = true
			return p, price, false
		}
		price = s.priceWhole(o, p.whole)
		s.addClaimsSteps(o, &price)
		s.takeRest(&p, &price)
	case o.whole != nil:
		p.total = o.whole.Total
		if o.whole.Guaranteed {
			p.used = o.whole.Used
		}
	case !o.Is(cost.IsOpportunistic):
		p.used = size
	}
	if !o.awaited {
		s.markEndForGood(o, &price)
	}
	return p, price, true
}

// takeRest makes p the rest of an app that has earlier picks.
func (s *Search) takeRest(p *pick, price *cost.Price) {
	p.gives, p.total = slices.Clone(p.most), slices.Clone(p.whole.Total)
	if p.whole.Guaranteed {
		p.used = slices.Clone(p.whole.Used)
	}
	for i := range s.picks {
		if earlier := &s.picks[i]; earlier.App == p.App {
			resource.Vector(p.gives).Sub(earlier.gives)
			p.total.Sub(earlier.total)
			p.used.Sub(earlier.used)
			price.Cost, price.Victims = max(price.Cost-earlier.price.Cost, 0), max(price.Victims-1, 1)
		}
	}
}

func (s *Search) pop() {
	s.count(&s.picks[len(s.picks)-1], -1)
	s.picks = s.picks[:len(s.picks)-1]
}

// count adds a pick to the sums (1), or takes it back (-1).
func (s *Search) count(p *pick, sign int64) {
	resource.Vector(s.short).AddTimes(p.gives, -sign)
	s.taken.AddTimes(p.total, sign)
	app := &s.apps[p.App]
	if p.awaited {
		app.awaited += int(sign)
	} else {
		app.count, app.whole = app.count+int(sign), sign > 0 && p.whole != nil
		if !p.Is(cost.IsWarned) {
			app.fresh += int(sign)
		}
	}
	switch {
	case p.used == nil:
	case sign > 0:
		s.losses.push(p.loss())
	default:
		s.losses.pop()
	}
}

func (p *pick) loss() Loss {
	return Loss{p.App, p.Leaf, p.Container, p.used, p.whole != nil, p.whole != nil && p.Is(cost.IsMaster)}
}
