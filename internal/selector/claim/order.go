package claim

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// order is the order of claims. It serves higher queue priority first and fills equal leaves evenly.
type order struct {
	plan   *plan.Plan
	level  func([]float64, *plan.Request) []float64
	leaves leafHeap
	// singleTurns is how many containers a leaf places one at a time. After that its turns grow with
	// what it has placed, so that a count of a billion costs little more than one of a thousand.
	singleTurns int64
	// group is the one whose request has its turn.
	group *sizeGroup
}

// leaf is the requests of one leaf in one partition, in the order in which they are served.
type leaf struct {
	queue, partition int32
	// groups hold the requests that are being served side by side, largest first, and later those that come after.
	groups []sizeGroup
	later  []*plan.Request
	// priorities are those of the leaf's ancestors from the top down, and its own.
	priorities []int64
	level      []float64
	placed     int64
}

// sizeGroup is requests of about one size. A large request is served alone. The small
// ones of one app priority go side by side, the cheapest group first: when the
// cheap victims left are small, they are not passed over for dear ones that fit.
type sizeGroup struct {
	requests []*plan.Request
	// rate is the work that its last claim lost, for its size.
	rate float64
}

const (
	// A container of this part of a node is hard to make room for, and gets harder as the round goes on.
	largeFrom = 0.2
	// The largest group may be this much dearer and still go first, since it packs better early.
	largestLead = 1.5
)

func newOrder(p *plan.Plan, requests []*plan.Request, level func([]float64, *plan.Request) []float64) *order {
	o, byQueue := &order{plan: p, level: level}, map[[2]int32]*leaf{}
	for _, r := range requests {
		key := [2]int32{r.Partition, r.Leaf}
		if byQueue[key] == nil {
			byQueue[key] = &leaf{queue: r.Leaf, partition: r.Partition, priorities: priorityPath(p, r.Leaf)}
			o.leaves = append(o.leaves, byQueue[key])
		}
		byQueue[key].later = append(byQueue[key].later, r)
	}
	for _, l := range o.leaves {
		slices.SortFunc(l.later, func(a, b *plan.Request) int { return inLeafOrder(p, a, b) })
		o.prepare(l)
	}
	heap.Init(&o.leaves)
	o.singleTurns = int64(min(max((1<<15)/max(len(o.leaves), 1), 8), 512))
	return o
}

func inLeafOrder(p *plan.Plan, a, b *plan.Request) int {
	if order := p.ClaimOrder(a.Want, b.Want); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(len(a.Nodes.Open), len(b.Nodes.Open)), cmp.Compare(a.Claimant.Request, b.Claimant.Request))
}

func (o *order) done() bool { return len(o.leaves) == 0 }

// next returns the request whose turn it is, and how many containers it may
// place. No group goes ahead for free room: the gaps are best filled last.
func (o *order) next(hasFreeRoom func(*plan.Request) bool) (*plan.Request, int64) {
	l := o.leaves[0]
	// A level that has its ancestors' in it rises with the claims of other leaves too.
	for refreshed := (*leaf)(nil); len(l.level) > 1 && l != refreshed; refreshed, l = l, o.leaves[0] {
		o.prepare(l)
		heap.Fix(&o.leaves, 0)
	}
	o.group = &l.groups[0]
	least := o.group.rate / largestLead
	for i := 1; i < len(l.groups); i++ {
		if other := &l.groups[i]; other.rate < least && !hasFreeRoom(other.requests[0]) {
			o.group, least = other, other.rate
		}
	}
	return o.group.requests[0], max(l.placed/o.singleTurns, 1)
}

// advance ends a turn that placed so many containers and lost so much work.
func (o *order) advance(placed int64, lost float64, goesAgain bool) {
	l := o.leaves[0]
	if placed > 0 {
		l.placed, o.group.rate = resource.SaturatingAdd(l.placed, placed), lost/cmp.Or(o.group.requests[0].InNodes, 1)
	}
	if !goesAgain {
		o.group.requests = o.group.requests[1:]
	}
	if o.prepare(l) {
		heap.Fix(&o.leaves, 0)
	} else {
		heap.Pop(&o.leaves)
	}
}

// prepare readies a leaf for its next turn, and reports whether it has one.
func (o *order) prepare(l *leaf) bool {
	l.groups = slices.DeleteFunc(l.groups, func(g sizeGroup) bool { return len(g.requests) == 0 })
	if len(l.groups) == 0 {
		if len(l.later) == 0 {
			return false
		}
		o.openGroups(l)
	}
	l.level = o.level(l.level[:0], l.groups[0].requests[0])
	return true
}

func (o *order) openGroups(l *leaf) {
	priority, broken := o.plan.Apps[l.later[0].App].Priority, l.later[0].Broken
	sideBySide := func(i int) bool {
		if i >= len(l.later) {
			return false
		}
		r := l.later[i]
		return r.InNodes > 0 && r.InNodes < largeFrom && !r.Reservation && !r.Master && r.Broken == broken && o.plan.Apps[r.App].Priority == priority
	}
	for together := sideBySide(0); len(l.groups) == 0 || (together && sideBySide(0)); {
		size := 1
		for together && sideBySide(size) && 2*l.later[size].InNodes > l.later[0].InNodes {
			size++
		}
		l.groups, l.later = append(l.groups, sizeGroup{requests: l.later[:size]}), l.later[size:]
	}
}

// priorityPath leaves out trailing zeros, so that a tree with no priorities has nothing to compare.
func priorityPath(p *plan.Plan, leaf int32) (path []int64) {
	for q := range p.Tree.Path(leaf) {
		if priority := p.Queues[q].Priority; priority != 0 || path != nil {
			path = append(path, priority)
		}
	}
	slices.Reverse(path)
	return path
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

// leafHeap has the leaf whose turn it is on top.
type leafHeap []*leaf

func (h leafHeap) Len() int      { return len(h) }
func (h leafHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *leafHeap) Push(x any)   { *h = append(*h, x.(*leaf)) }

func (h *leafHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (h leafHeap) Less(i, j int) bool {
	a, b := h[i], h[j]
	return cmp.Or(
		comparePriorities(b.priorities, a.priorities),
		slices.Compare(a.level, b.level),
		cmp.Compare(a.queue, b.queue),
		cmp.Compare(a.partition, b.partition),
	) < 0
}
