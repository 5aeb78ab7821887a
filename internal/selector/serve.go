package selector

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/cluster"
	"github.com/preemptd/preemptd/internal/resource"
	"github.com/preemptd/preemptd/internal/round"
)

// turnsPerShare bounds how often equal queues take turns on free room, so that
// a request for a billion small containers costs no more than one for a thousand.
const turnsPerShare = 1024

// line is the asks of one leaf in one partition, in the order in which they are served.
type line struct {
	asks []*ask
	// priorities are those of the leaf's ancestors from the top down, and its own.
	priorities []int64
	// level is how far the leaf has filled toward its entitlement.
	level float64
}

// lines serves higher queue priority first, and fills equal queues evenly.
type lines []*line

func (l lines) Len() int      { return len(l) }
func (l lines) Swap(i, j int) { l[i], l[j] = l[j], l[i] }
func (l *lines) Push(x any)   { *l = append(*l, x.(*line)) }

func (l *lines) Pop() any {
	*l = (*l)[:len(*l)-1]
	return nil
}

func (l lines) Less(i, j int) bool {
	a, b := l[i], l[j]
	return cmp.Or(
		comparePriorities(b.priorities, a.priorities),
		cmp.Compare(a.level, b.level),
		cmp.Compare(a.asks[0].leaf, b.asks[0].leaf),
		cmp.Compare(a.asks[0].Partition, b.asks[0].Partition),
	) < 0
}

// comparePriorities takes a leaf to have priority 0 at the depths below it.
func comparePriorities(a, b []int64) int {
	at := func(path []int64, depth int) int64 {
		if depth < len(path) {
			return path[depth]
		}
		return 0
	}
	for depth := range max(len(a), len(b)) {
		if order := cmp.Compare(at(a, depth), at(b, depth)); order != 0 {
			return order
		}
	}
	return 0
}

// serve makes all the claims that a rule allows.
func (p *planner) serve(rule claimRule) {
	p.forgetMarkets()
	waiting := p.formLines(rule)
	triedGangs := map[int32]bool{}
	for len(waiting) > 0 && p.ctx.Err() == nil {
		l := waiting[0]
		a, served := l.asks[0], false
		switch {
		case !p.mayAsk(a):
		case p.missing(a.App) == 0:
			served = p.claim(rule, a, p.turn(rule, a))
		case !triedGangs[a.App]:
			triedGangs[a.App] = true
			served = p.completeGang(rule, a.App)
		}
		if !served || a.remaining() == 0 {
			l.asks = l.asks[1:]
		}
		if len(l.asks) == 0 {
			heap.Pop(&waiting)
		} else {
			l.level = p.level(rule, l.asks[0])
			heap.Fix(&waiting, 0)
		}
	}
}

func (p *planner) formLines(rule claimRule) lines {
	var waiting lines
	byLeaf := map[[2]int32]*line{}
	for i := range p.asks {
		a := &p.asks[i]
		if !p.mayAsk(a) {
			continue
		}
		key := [2]int32{a.Partition, a.leaf}
		if byLeaf[key] == nil {
			byLeaf[key] = &line{priorities: p.priorityPath(a.leaf)}
			waiting = append(waiting, byLeaf[key])
		}
		byLeaf[key].asks = append(byLeaf[key].asks, a)
	}
	for _, l := range waiting {
		slices.SortFunc(l.asks, p.claimOrder)
		l.level = p.level(rule, l.asks[0])
	}
	heap.Init(&waiting)
	return waiting
}

// claimOrder puts the ask with fewer nodes to choose from first, between equals.
func (p *planner) claimOrder(a, b *ask) int {
	if order := p.ClaimOrder(a.Want, b.Want); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(len(a.pool.nodes), len(b.pool.nodes)), cmp.Compare(a.claimant.Request, b.claimant.Request))
}

// priorityPath leaves out trailing zeros, so that a tree with no priorities has nothing to compare.
func (p *planner) priorityPath(leaf int32) []int64 {
	var path []int64
	for q := leaf; q != cluster.None; q = p.tree.parent[q] {
		if priority := p.Queues[q].Priority; priority != 0 || path != nil {
			path = append(path, priority)
		}
	}
	slices.Reverse(path)
	return path
}

func (p *planner) level(rule claimRule, a *ask) float64 {
	u, level := &p.usage[a.Partition], 0.0
	for r := range u.FairTested(a.held).All() {
		held := float64(u.held(a.leaf, r))
		if entitled := rule.entitlement(u).Row(a.leaf)[r]; entitled > 0 {
			level = max(level, held/float64(entitled))
		} else {
			// Leaves that are entitled to nothing come after all others, and still take turns.
			level = max(level, math.MaxInt64*(1+held))
		}
	}
	return level
}

// turn is how many containers of a may claim free room before another leaf is considered.
func (p *planner) turn(rule claimRule, a *ask) int64 {
	u, containers := &p.usage[a.Partition], int64(math.MaxInt64)
	for r := range u.FairTested(a.held).All() {
		share := cmp.Or(rule.entitlement(u).Row(a.leaf)[r], p.Partitions[a.Partition].Capacity[r])
		containers = min(containers, min(share, u.Pending.Row(a.leaf)[r])/a.size[r])
	}
	return max(containers/turnsPerShare, 1)
}

// claim places up to most containers of a in free room, or else one with victims.
func (p *planner) claim(rule claimRule, a *ask, most int64) bool {
	most = min(most, a.remaining(), rule.allowance(a))
	if most == 0 || !p.pools.couldHold(a.pool, a.size) {
		return false
	}
	if most = min(most, p.underMax(a)); most > 0 {
		if node := p.freeNode(a); node != cluster.None {
			p.place(rule, a, node, min(most, p.unclaimedHolds(a, node)))
			return true
		}
	}
	if !a.preempts() {
		return false
	}
	q := p.newQuery(rule, a, liftNothing)
	found := p.find(&q)
	if found != nil {
		p.placeWith(&q, found)
	}
	return found != nil
}

// completeGang brings a gang to minContainers, or changes nothing.
func (p *planner) completeGang(rule claimRule, app int32) bool {
	var members []*ask
	var allowed int64
	for i := range p.asksOf(app) {
		if a := &p.asksOf(app)[i]; p.mayAsk(a) && p.pools.couldHold(a.pool, a.size) {
			members = append(members, a)
			allowed = resource.SaturatingAdd(allowed, min(a.remaining(), rule.allowance(a)))
		}
	}
	missing := p.missing(app)
	if allowed < missing {
		return false
	}
	placeAll := func() bool {
		for _, a := range members {
			for p.missing(app) > 0 && p.ctx.Err() == nil && p.claim(rule, a, p.missing(app)) {
				continue
			}
		}
		return p.missing(app) == 0
	}
	// The members that are hardest to place choose first.
	slices.SortFunc(members, func(a, b *ask) int {
		return cmp.Or(round.TrueFirst(a.Master, b.Master), cmp.Compare(len(a.pool.nodes), len(b.pool.nodes)), p.claimOrder(a, b))
	})
	if p.attempt(placeAll) {
		return true
	}
	if len(members) == 1 {
		return false
	}
	// Where the gang has members to spare, its smaller ones may be enough.
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b *ask) int { return round.TrueFirst(a.Master, b.Master) })
	return p.attempt(placeAll)
}
