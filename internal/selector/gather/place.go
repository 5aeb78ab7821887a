package gather

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

const (
	// A gathering moves only to a node that is likely to have its room in less than this part of the time.
	clearlyBetter = 0.5
	// Of many nodes, about this many of those that lack least are looked at closely.
	closeLooks = 200
	// A container with no known end is taken to run as long again as it has, and at least this long.
	shortestGuess = 10 * 60
)

// place chooses nodes for the members, and holds and books them. It returns nil, and holds nothing, if it finds too few.
func (g *Gatherer) place(members []*plan.Request, missing int64, entitled func(*plan.Request) int64, earlier []place) (places []place) {
	first := g.closed[members[0].Partition] == 0
	left := cmp.Or(missing, math.MaxInt64)
	for _, r := range members {
		if count := min(left, r.Remaining(), entitled(r), g.underMax(r), g.plan.UnderCaps(r)); count > 0 {
			for _, at := range g.placeRequest(r, count, earlier, first) {
				places, left = append(places, at), left-at.count
			}
		}
	}
	if missing == 0 || left == 0 {
		return places
	}
	g.setHeld(&gathering{places: places, held: true}, false)
	g.book(places, -1)
	return nil
}

// underMax is how many more containers of r its queues could start beside all that they gather.
func (g *Gatherer) underMax(r *plan.Request) int64 {
	u, count := &g.plan.Usage[r.Partition], int64(math.MaxInt64)
	for q := range g.plan.Tree.Path(r.Leaf) {
		count = min(count, u.FitsUnder(u.Max, q, r.Size, r.Held))
	}
	return count
}

// option is a node on which a request might gather.
type option struct {
	node int32
	// seconds is how long the next container is likely to wait for its room there. It is infinite if it never could have it.
	seconds float64
	// earlier is how many it had there in the last round, and taken how many it has now.
	earlier, taken int64
}

func (g *Gatherer) placeRequest(r *plan.Request, count int64, earlier []place, pastLimit bool) (places []place) {
	p := g.plan
	limit := g.limit(r.Partition)
	full := func() bool { return !pastLimit && g.closed[r.Partition] >= limit }
	if r.Held == 0 || (full() && earlier == nil) {
		return nil
	}
	options := g.options(r, count, earlier)
	for count > 0 {
		var best *option
		for i := range options {
			o := &options[i]
			if !math.IsInf(o.seconds, 1) && (!full() || g.booked[o.node] != nil) && (best == nil || o.weighed() < best.weighed()) {
				best = o
			}
		}
		if best == nil {
			break
		}
		// A huge count is placed in batches.
		batch := min(max(count/int64(len(options)), 1), g.couldEverHold(r, best.node))
		p.Gather(r, best.node, batch)
		g.book([]place{{r, best.node, batch}}, 1)
		best.taken, best.seconds, count = best.taken+batch, g.likelyWait(r, best.node), count-batch
	}
	for _, o := range options {
		if o.taken > 0 {
			places = append(places, place{r, o.node, o.taken})
		}
	}
	return places
}

func (o *option) weighed() float64 {
	if o.taken < o.earlier {
		// It wins ties too, as among nodes that have room now.
		return o.seconds*clearlyBetter - 1
	}
	return o.seconds
}

// options lists, by node, last round's places and the nodes that lack least.
func (g *Gatherer) options(r *plan.Request, count int64, earlier []place) []option {
	p, byNode := g.plan, map[int32]int64{}
	// A request has one entry on a node: a claim that will be met, or one that gathers.
	claimed := map[int32]bool{}
	for i := 0; i < len(p.Claims) && r.Remaining() < r.Count; i++ {
		if p.Claims[i].Request.Stated == r.Stated {
			claimed[p.Claims[i].Node] = true
		}
	}
	const grades = 16
	var graded [grades + 1][]int32
	// The request's nodes and those that could ever hold it take turns to skip ahead.
	for rest, eventual := r.Nodes.Open, g.eventualRoom(); len(rest) > 0; {
		node := int32(eventual.Next(int(rest[0]), r.Size))
		if node < 0 {
			break
		}
		at, matches := slices.BinarySearch(rest, node)
		if rest = rest[at:]; matches {
			grade := int(math.Ceil(grades * lackingPart(p.Room(node), r.Size)))
			graded[grade], rest = append(graded[grade], node), rest[1:]
		}
	}
	for _, node := range slices.Concat(graded[:]...) {
		if int64(len(byNode)) >= resource.SaturatingAdd(count, closeLooks) {
			break
		}
		byNode[node] = 0
	}
	for _, at := range earlier {
		if at.request == r && r.Nodes.Has(at.node) {
			byNode[at.node] = at.count
		}
	}
	var options []option
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		if !claimed[node] {
			options = append(options, option{node: node, seconds: g.likelyWait(r, node), earlier: byNode[node]})
		}
	}
	return options
}

// lackingPart is the largest fraction of size, in any resource, that room lacks.
func lackingPart(room, size resource.Vector) (part float64) {
	for r, amount := range size {
		if amount > 0 && amount > room[r] {
			part = max(part, float64(amount-max(room[r], 0))/float64(amount))
		}
	}
	return part
}
