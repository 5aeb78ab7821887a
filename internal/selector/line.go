package selector

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// line is the asks of one leaf in one partition, in the order in which they are served.
type line struct {
	leaf, partition int32
	// lanes hold the asks that are being served, largest first, and asks those that come after.
	lanes []lane
	asks  []*ask
	// priorities are those of the leaf's ancestors from the top down, and its own.
	priorities []int64
	// level is how far the leaf has filled toward its entitlement.
	level  float64
	placed int64
}

// lane is asks of about one size. A large ask has the line to itself. The small
// ones of one app priority go side by side, the cheapest lane first: when the
// cheap victims left are small, they are not passed over for dear ones that fit.
type lane struct {
	asks []*ask
	// rate is the work that its last claim lost for its size.
	rate float64
}

// largestLaneLead is how much dearer the largest lane may be and still go first, since it packs better early.
const largestLaneLead = 1.5

// nextLane lets no lane go ahead for free room: the gaps are best filled last.
func (p *planner) nextLane(l *line) *lane {
	best, least := &l.lanes[0], l.lanes[0].rate/largestLaneLead
	for i := 1; i < len(l.lanes); i++ {
		if other := &l.lanes[i]; other.rate < least && p.freeNode(other.asks[0]) == cluster.None {
			best, least = other, other.rate
		}
	}
	return best
}

// advance prepares a line's next turn, and reports whether it has one.
func (p *planner) advance(l *line, rule claimRule) bool {
	l.lanes = slices.DeleteFunc(l.lanes, func(lane lane) bool { return len(lane.asks) == 0 })
	if len(l.lanes) == 0 {
		if len(l.asks) == 0 {
			return false
		}
		p.openLanes(l)
	}
	l.level = p.level(rule, l.lanes[0].asks[0])
	return true
}

func (p *planner) openLanes(l *line) {
	first := l.asks[0]
	sideBySide := func(a *ask) bool {
		return !a.large && !a.Reservation && !a.Master && p.Apps[a.App].Priority == p.Apps[first.App].Priority
	}
	for len(l.lanes) == 0 || (len(l.asks) > 0 && sideBySide(first) && sideBySide(l.asks[0])) {
		size := 1
		for sideBySide(first) && size < len(l.asks) && sideBySide(l.asks[size]) && 2*l.asks[size].bulk > l.asks[0].bulk {
			size++
		}
		l.lanes, l.asks = append(l.lanes, lane{asks: l.asks[:size]}), l.asks[size:]
		if l.lanes[len(l.lanes)-1].asks[0].bulk == 0 {
			return
		}
	}
}

// turnsAmong is how many containers a line places one at a time. After that its
// turns grow with what it has placed, so that a count of a billion costs little
// more than one of a thousand.
func turnsAmong(lines int) int64 { return int64(min(max((1<<15)/max(lines, 1), 8), 512)) }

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
		cmp.Compare(a.leaf, b.leaf),
		cmp.Compare(a.partition, b.partition),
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
			byLeaf[key] = &line{leaf: a.leaf, partition: a.Partition, priorities: p.priorityPath(a.leaf)}
			waiting = append(waiting, byLeaf[key])
		}
		byLeaf[key].asks = append(byLeaf[key].asks, a)
	}
	for _, l := range waiting {
		slices.SortFunc(l.asks, p.claimOrder)
		p.advance(l, rule)
	}
	heap.Init(&waiting)
	return waiting
}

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
