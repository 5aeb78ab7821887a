package search

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
)

// shortfall is one thing that a claim lacks: a resource on its node, or room under a queue's maximum.
type shortfall struct {
	// queue is None for the node.
	queue    int32
	resource int
}

// option is a candidate that the query may take.
type option struct {
	*cost.Candidate
	price cost.Price
	// whole is set if taking it takes its whole app, even as the first victim.
	whole *cost.Whole
	// lacks is what the claim lacks, of what this container's going could give it.
	lacks   resource.Set
	because uint8
	// awaited is set if the claim would wait for its end, and not take it.
	awaited bool
	// gives is what it makes up of each shortfall, and most the same if its whole app goes.
	gives, most []int64
}

// Allows tests a candidate as the first victim of a claim that lacks these resources.
// It returns those in which its owner has too much, or none.
func (s *Search) Allows(t *Terms, c *cost.Candidate, lacks resource.Set) resource.Set {
	p, size := s.plan, s.plan.Shapes[c.Shape]
	over := p.Held[c.Shape] & lacks
	switch {
	case over == 0 || p.Taken(c.Container):
		return 0
	case c.Is(cost.IsYoung) && t.Lifted != MinRuntime,
		c.Is(cost.IsBudgeted) && t.Lifted != Budgets && !p.BudgetAllows(c.Container),
		t.Limited && !p.WithinLimit(t.Partition, size),
		!p.Tree.Under(c.Leaf, t.Fence) || !t.Payers.Admits(c.Leaf):
		return 0
	case c.Is(cost.IsOpportunistic):
		return over
	case t.Permission == nil:
		return 0
	}
	return t.Permission.Over(Loss{App: c.App, Leaf: c.Leaf, Container: c.Container, Amount: size}, p.Held[c.Shape], lacks, nil)
}

// begin starts on a node that lacks these resources, with no shortfalls and no options.
func (s *Search) begin(q *Query, node int32, lacks resource.Set, best *Set) {
	s.query, s.node, s.lacks, s.best = q, node, lacks, best
	s.shortfalls, s.short, s.options, s.arena = s.shortfalls[:0], s.short[:0], s.options[:0], s.arena[:0]
}

func (s *Search) addShortfall(queue int32, r int, amount int64) {
	s.shortfalls, s.short = append(s.shortfalls, shortfall{queue, r}), append(s.short, amount)
}

// gather lists the options among the node's candidates and those elsewhere, leaving out any that costs too much alone.
func (s *Search) gather(onNode, elsewhere []cost.Candidate) {
	mayTakeApps := false
	for i := range onNode {
		mayTakeApps = s.consider(&onNode[i], s.lacks) || mayTakeApps
	}
	for i := range elsewhere {
		if c := &elsewhere[i]; s.plan.Containers[c.Container].Node != s.node {
			mayTakeApps = s.consider(c, 0) || mayTakeApps
		}
	}
	if mayTakeApps {
		s.addWholeApps(onNode)
	}
}

// consider adds c to the options if it may be taken, and reports whether it then may take its app.
func (s *Search) consider(c *cost.Candidate, lacksOnNode resource.Set) bool {
	p, q, lacks := s.plan, s.query, lacksOnNode
	if slices.Contains(q.Spared, c.Container) {
		return false
	}
	for _, m := range q.Maxima {
		if !c.Is(cost.IsOpportunistic) && p.Tree.Under(c.Leaf, m.Queue) {
			lacks = lacks.With(m.Resource)
		}
	}
	if s.node == cluster.None && p.Held[c.Shape]&lacks != 0 {
		// On some node, it could be tested in anything else that the claim lacks there.
		lacks |= q.Request.Held
	}
	o := option{Candidate: c, price: s.costs.Price(c, q.Order, q.Grace), lacks: lacks}
	mayAwait, mayTake := s.waysToGo(c)
	if !mayAwait && (!mayTake || (q.Members <= 1 && !o.price.Less(&s.best.Price))) {
		return false
	}
	over := s.Allows(&q.Terms, c, lacks)
	if over == 0 {
		return false
	}
	o.because, o.gives = uint8(cmp.Or(over&lacks, over).First()), s.amounts()
	for i, short := range s.shortfalls {
		if (short.queue == cluster.None && lacksOnNode != 0) ||
			(short.queue != cluster.None && !c.Is(cost.IsOpportunistic) && p.Tree.Under(c.Leaf, short.queue)) {
			o.gives[i] = p.Shapes[c.Shape][short.resource]
		}
	}
	o.most = o.gives
	if mayAwait {
		wait := o
		wait.awaited, wait.price = true, cost.Price{Flags: o.price.Flags & cost.Guaranteed, Rank: 1, Waiting: s.waitingCost(c), Victims: 1}
		if wait.price.Waiting > 0 {
			// A kill wins a tie.
			wait.price.Others = 1
		}
		s.offer(&wait)
	}
	if !mayTake {
		return false
	}
	if c.Is(cost.MayTakeApp) && p.TakesWhole(c.App, c.Is(cost.IsMaster), 0) {
		if o.whole = s.wholeOf(c.App); o.whole == nil {
			return false
		}
		o.price = s.priceWhole(&o, o.whole)
	}
	s.markEndForGood(&o, &o.price)
	if s.addClaimsSteps(&o, &o.price); q.Members > 1 {
		o.price.Cost /= float64(s.membersServed(&o))
	}
	return s.offer(&o) && c.Is(cost.MayTakeApp)
}

// offer adds an option, unless it costs too much alone.
func (s *Search) offer(o *option) bool {
	cheap := o.price.Less(&s.best.Price)
	if cheap {
		s.options = append(s.options, *o)
	}
	return cheap
}

// wholeOf returns nil if the query may not take the app whole.
func (s *Search) wholeOf(app int32) *cost.Whole {
	q := s.query
	if q.Request != nil && q.Request.App == app {
		return nil
	}
	w := s.costs.Whole(app, q.Partition, q.Order, q.Grace)
	// An opportunistic container is no way round the test on its app's guaranteed ones.
	if w == nil || (q.WarnedOnly && w.Fresh) || (w.Guaranteed && q.Permission == nil) {
		return nil
	}
	return w
}

// priceWhole leaves out the youth of an app's other containers, which shields nothing.
func (s *Search) priceWhole(o *option, w *cost.Whole) cost.Price {
	if s.query.Order == cost.Soonest {
		return o.price
	}
	return w.Price
}

// addClaimsSteps adds to a price what depends on the claim.
func (s *Search) addClaimsSteps(o *option, price *cost.Price) {
	switch q := s.query; {
	case q.Order == cost.Soonest:
	case !price.Fresh():
		if q.Request != nil && s.plan.Served(o.Container) != q.Request {
			price.Others = price.Victims
		}
	case q.Order == cost.ByRank && s.plan.Usage[q.Partition].OverFair(o.Leaf)&o.lacks == 0:
		price.Flags |= cost.WithinFair
	}
}

// markEndForGood is for taking o after the picks. Victims that are all warned already stay the choice.
func (s *Search) markEndForGood(o *option, price *cost.Price) {
	if !o.Is(cost.GoesLast) || s.query.Order == cost.Soonest {
		return
	}
	if app := &s.apps[o.App]; (price.Fresh() || app.fresh > 0) && s.plan.EndsForGood(o.App, o.Is(cost.IsMaster), app.count) {
		price.Flags |= cost.EndsForGood
	}
}

// addWholeApps works out what each option's app would make up if all of it went.
func (s *Search) addWholeApps(onNode []cost.Candidate) {
	p := s.plan
	for i := range s.options {
		o := &s.options[i]
		if !o.Is(cost.MayTakeApp) || o.awaited {
			continue
		}
		app := &s.apps[o.App]
		if app.most == nil {
			app.most = s.amounts()
			for i, short := range s.shortfalls {
				if short.queue != cluster.None && p.Tree.Under(o.Leaf, short.queue) {
					if w := s.wholeOf(o.App); w != nil {
						app.most[i] = w.Used[short.resource]
					} else {
						app.most[i] = resource.Unlimited
					}
				}
			}
		}
		if o.most = app.most; o.whole != nil {
			o.gives = o.most
		}
	}
	for i := range onNode {
		if c := &onNode[i]; s.apps[c.App].most != nil && !p.Taken(c.Container) {
			for i, short := range s.shortfalls {
				if short.queue == cluster.None {
					s.apps[c.App].most[i] += p.Shapes[c.Shape][short.resource]
				}
			}
		}
	}
	for i := range s.options {
		s.apps[s.options[i].App].most = nil
	}
}

// amounts returns a zero for each shortfall. They last until the next search.
func (s *Search) amounts() []int64 {
	s.arena = append(s.arena, make([]int64, len(s.shortfalls))...)
	return s.arena[len(s.arena)-len(s.shortfalls):]
}

// sortByValue puts first what costs least for the part of the shortfalls that it
// makes up, because a search that cannot try every set stays near its first try.
func (s *Search) sortByValue() {
	s.sortBy(func(o *option) (cost.Price, float64) {
		covers := s.covers(o)
		return cost.Price{Flags: o.price.Flags, Rank: o.price.Rank, Cost: o.price.Total() / covers, Others: o.price.Others}, -covers
	})
}

func (s *Search) sortBySize() {
	s.sortBy(func(o *option) (cost.Price, float64) { return cost.Price{}, -s.covers(o) })
}

type sortKey struct {
	first cost.Price
	then  float64
	index int
}

func (s *Search) sortBy(keyOf func(*option) (cost.Price, float64)) {
	s.keys = s.keys[:0]
	for i := range s.options {
		first, then := keyOf(&s.options[i])
		s.keys = append(s.keys, sortKey{first, then, i})
	}
	slices.SortFunc(s.keys, func(a, b sortKey) int {
		if order := a.first.Compare(&b.first); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.then, b.then), a.index-b.index)
	})
	s.sorted = s.sorted[:0]
	for _, key := range s.keys {
		s.sorted = append(s.sorted, s.options[key.index])
	}
	s.options, s.sorted = s.sorted, s.options
}

func (s *Search) covers(o *option) (part float64) {
	for i, short := range s.short {
		part += float64(min(o.gives[i], short)) / float64(short)
	}
	return part
}
