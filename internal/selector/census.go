package selector

import (
	"cmp"
	"slices"
	"sort"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// resident is a running container that nothing shields for good, as the search needs it.
type resident struct {
	container, app, leaf, shape int32
	traits                      traits
	// rank and lost are 0 for one with an open warning or kill.
	rank int64
	lost float64
}

type traits uint8

const (
	isOpportunistic traits = 1 << iota
	isMaster
	isGangMember
	isYoung
	isBudgeted
	// isSaver marks one whose loss depends on the selector's grace.
	isSaver
	// isOwn marks one in the list of the claim that it served last round.
	isOwn

	// isFragile marks one whose loss may take its whole app.
	isFragile = isMaster | isGangMember
)

// census answers questions about the snapshot, each worked out when first asked:
// a round that only repeats its claims asks few of them.
type census struct {
	*planner
	// byNode holds the running containers, with those of a node starting at nodeStart.
	byNode, nodeStart []int32
	residents         [][]resident
	// byQueue holds the apps, with each family's together.
	byQueue []int32
	// appPriorities has an entry for each leaf, containerPriorities for each app.
	appPriorities, containerPriorities [][]int64
	// userOf is each app's row in its leaf's userSplit.
	userOf    []int32
	families  map[[2]int32][]resident
	crowds    map[int32]*crowd
	fractions []sizeFraction
}

// sizeFraction is a shape's largest fraction of the partition in which it was last seen.
type sizeFraction struct {
	partition int32
	value     float64
}

// on lists a node's residents, likeliest victims first.
func (c *census) on(node int32) []resident {
	if c.residents == nil {
		c.sortByNode()
	}
	if c.residents[node] == nil {
		c.residents[node] = c.describeAll(c.byNode[c.nodeStart[node]:c.nodeStart[node+1]])
	}
	return c.residents[node]
}

func (c *census) sortByNode() {
	c.residents, c.nodeStart = make([][]resident, len(c.Nodes)), make([]int32, len(c.Nodes)+2)
	for i := range c.Containers {
		c.nodeStart[c.Containers[i].Node+2]++
	}
	for n := 2; n < len(c.nodeStart); n++ {
		c.nodeStart[n] += c.nodeStart[n-1]
	}
	c.byNode = make([]int32, len(c.Containers))
	for i := range c.Containers {
		next := &c.nodeStart[c.Containers[i].Node+1]
		c.byNode[*next] = int32(i)
		*next++
	}
}

// describeAll lists those of the containers that could be victims, likeliest first.
func (c *census) describeAll(containers []int32) []resident {
	// Sorting these is quicker than moving whole residents about.
	type ranked struct {
		flags         priceFlags
		at            int32
		rank, seconds int64
	}
	found, order := make([]resident, 0, 32), make([]ranked, 0, 32)
	// A node's containers lie all over memory. A short loop of their own lets the processor fetch many at once.
	alive, count := slices.Grow(make([]int32, 0, 32), len(containers))[:len(containers)], 0
	for _, i := range containers {
		alive[count] = i
		if round.Alive(&c.Containers[i]) {
			count++
		}
	}
	for _, i := range alive[:count] {
		if !c.Shielded(i) {
			r, seconds := c.describe(i)
			order = append(order, ranked{c.priceOf(&r, c.Policy.Grace).flags, int32(len(found)), r.rank, seconds})
			found = append(found, r)
		}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		switch {
		case a.flags != b.flags:
			return cmp.Compare(a.flags, b.flags)
		case a.rank != b.rank:
			return cmp.Compare(a.rank, b.rank)
		case a.seconds != b.seconds:
			return cmp.Compare(a.seconds, b.seconds)
		}
		return cmp.Compare(a.at, b.at)
	})
	sorted := make([]resident, len(found))
	for i := range order {
		sorted[i] = found[order[i].at]
	}
	return sorted
}

// describe also returns the seconds that the container would lose. Its app must have a queue.
func (c *census) describe(container int32) (resident, int64) {
	item := &c.Containers[container]
	app := &c.Apps[item.App]
	r := resident{container: container, app: item.App, leaf: app.Queue, shape: item.Shape}
	set := func(trait traits, on bool) {
		if on {
			r.traits |= trait
		}
	}
	set(isOpportunistic, item.Opportunistic)
	set(isMaster, item.Master)
	set(isGangMember, app.MinContainers > 0)
	set(isYoung, c.YoungUntil(container) != cluster.Unset)
	set(isBudgeted, item.Budget != cluster.None)
	if c.Is(container, round.Pending) {
		return r, 0
	}
	set(isSaver, item.Checkpointable && app.OnPreempt == wire.OnPreemptCheckpoint)
	seconds := c.ExpectedLoss(container, c.Policy.Grace)
	r.rank = 1 + c.appRank(app.Queue, app.Priority)<<32 + c.containerRank(item)
	r.lost = float64(float64(seconds) * c.fraction(container))
	return r, seconds
}

// priceOf is one resident's price, but for step 3, which depends on the claim.
func (c *census) priceOf(r *resident, grace wire.Duration) price {
	p := price{rank: r.rank, lost: r.lost, count: 1}
	if r.traits&isOpportunistic == 0 {
		p.flags = guaranteedVictim
	}
	if r.traits&isMaster != 0 && p.fresh() {
		p.flags |= masterVictim
	}
	if r.traits&isSaver != 0 && grace != c.Policy.Grace {
		p.lost = float64(float64(c.ExpectedLoss(r.container, grace)) * c.fraction(r.container))
	}
	return p
}

func (c *census) fraction(container int32) float64 {
	if c.fractions == nil {
		c.fractions = make([]sizeFraction, len(c.Shapes))
	}
	known, partition := &c.fractions[c.Containers[container].Shape], c.PartitionOf(container)
	if known.value == 0 || known.partition != partition {
		*known = sizeFraction{partition, c.Size(container).LargestFraction(c.Partitions[partition].Capacity)}
	}
	return known.value
}

// appRank is how many distinct lower app priorities run in a leaf.
func (c *census) appRank(leaf int32, priority int64) int64 {
	if c.appPriorities == nil {
		c.appPriorities = make([][]int64, len(c.Queues))
	}
	if c.appPriorities[leaf] == nil {
		found := []int64{}
		for _, app := range c.appsUnder(leaf) {
			span := c.Apps[app].Containers
			for i := span.Start; i < span.End; i++ {
				if round.Alive(&c.Containers[i]) {
					found = append(found, c.Apps[app].Priority)
					break
				}
			}
		}
		c.appPriorities[leaf] = distinct(found)
	}
	return countBelow(c.appPriorities[leaf], priority)
}

// standing is equal for priorities that compare alike with all that run in a leaf.
func (c *census) standing(leaf int32, priority int64) int64 {
	rank := c.appRank(leaf, priority)
	if running := c.appPriorities[leaf]; rank < int64(len(running)) && running[rank] == priority {
		return 2*rank + 1
	}
	return 2 * rank
}

// containerRank is how many distinct lower container priorities run in a container's app.
func (c *census) containerRank(item *cluster.Container) int64 {
	if c.containerPriorities == nil {
		c.containerPriorities = make([][]int64, len(c.Apps))
	}
	if c.containerPriorities[item.App] == nil {
		found, span := []int64{item.Priority}, c.Apps[item.App].Containers
		for i := span.Start; i < span.End; i++ {
			if other := &c.Containers[i]; other.Priority != found[len(found)-1] && round.Alive(other) {
				found = append(found, other.Priority)
			}
		}
		c.containerPriorities[item.App] = distinct(found)
	}
	return countBelow(c.containerPriorities[item.App], item.Priority)
}

func distinct[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}

func countBelow(sorted []int64, value int64) int64 {
	if len(sorted) == 0 || value <= sorted[0] {
		return 0
	}
	at, _ := slices.BinarySearch(sorted, value)
	return int64(at)
}

// appsUnder lists the apps in a queue and below it, or for None all that have a queue.
func (c *census) appsUnder(queue int32) []int32 {
	position := func(app int32) int32 { return c.tree.subtree[c.Apps[app].Queue].Start }
	if c.byQueue == nil {
		keys := make([]int64, 0, len(c.Apps))
		for app := range int32(len(c.Apps)) {
			if c.Apps[app].Queue != cluster.None {
				keys = append(keys, int64(position(app))<<32|int64(app))
			}
		}
		slices.Sort(keys)
		c.byQueue = make([]int32, len(keys))
		for i, key := range keys {
			c.byQueue[i] = int32(key)
		}
	}
	from := func(at int32) int {
		return sort.Search(len(c.byQueue), func(i int) bool { return position(c.byQueue[i]) >= at })
	}
	if queue == cluster.None {
		return c.byQueue
	}
	family := c.tree.subtree[queue]
	return c.byQueue[from(family.Start):from(family.End)]
}

// containersUnder lists the containers in a queue and below it.
func (c *census) containersUnder(queue int32) []int32 {
	var containers []int32
	for _, app := range c.appsUnder(queue) {
		for i := c.Apps[app].Containers.Start; i < c.Apps[app].Containers.End; i++ {
			containers = append(containers, i)
		}
	}
	return containers
}

// under lists the residents of one partition in a queue and below it, likeliest victims first.
func (c *census) under(queue, partition int32) []resident {
	key := [2]int32{queue, partition}
	if c.families[key] == nil {
		if c.families == nil {
			c.families = map[[2]int32][]resident{}
		}
		c.families[key] = c.describeAll(slices.DeleteFunc(c.containersUnder(queue), func(i int32) bool { return c.PartitionOf(i) != partition }))
	}
	return c.families[key]
}
