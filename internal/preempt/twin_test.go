package preempt_test

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// twin is the planner of the manual with no shortcuts. Given the claims and
// victims so far, it lists every way to place one more container, by taking
// victims in every order on every node. Its methods, here and in the other twin
// files, state each rule in full.
type twin struct {
	*model
	// warned holds the containers that have an open warning or kill.
	warned  []string
	claims  []earlierClaim
	victims []run
	// keepClaimants is set in the chain's last run.
	keepClaimants bool

	selector string
	app      *wire.App
	request  wire.Request
	// gathered is the room that is being gathered, and counted the service's count of each container's preemptions.
	gathered []earlierClaim
	counted  map[string]int64
	// awaited holds those of victims whose end is waited for.
	awaited []run
	// lastResort is set when no other set works, and outright while it looks for what the allowance does not shield.
	lastResort, outright bool
	noLastResort         bool
	// paused is set while the app's wins have been undone too often.
	paused bool
	// putOff holds the containers whose ends have moved.
	putOff []string
	// everyWay is set where the request's other ways are open to it, and again for a claim of the last round.
	everyWay, again bool
	alternative     int64
	// confined, unless nil, is the domain that is being tried.
	confined []string
	// moved holds those of victims that move, and movingTo the room that is held for moves on each node.
	moved    []run
	movingTo map[string]wire.Resources
}

type earlierClaim struct {
	app                *wire.App
	request            wire.Request
	node               string
	count, alternative int64
	hasVictims         bool
}

// Terms

func (w *twin) here() string { return w.request.Partition }

func (w *twin) governedOf(r wire.Resources) []string {
	return filter(held(r), func(name string) bool { return w.governed(w.here(), name) })
}

// tested is the governed resources of a size, or all if it has none.
func (w *twin) tested(size wire.Resources) []string {
	if governed := w.governedOf(size); governed != nil {
		return governed
	}
	return held(size)
}

func (w *twin) sumOf(runs []run, r string, counts func(run) bool) (total int64) {
	for _, c := range runs {
		if c.partition == w.here() && c.live() && !c.opportunistic() && counts(c) {
			total += c.Resources[r]
		}
	}
	return total
}

// runningOf is what some apps run once the victims so far, and those taken, have gone.
func (w *twin) runningOf(r string, taken []run, counts func(*wire.App) bool) int64 {
	of := func(c run) bool { return counts(c.app) }
	return w.sumOf(w.runs, r, of) - w.sumOf(w.victims, r, of) + w.sumOf(w.moved, r, of) - w.sumOf(taken, r, of)
}

func (w *twin) claimedBy(r string, counts func(*wire.App) bool) (total int64) {
	for _, c := range w.claims {
		if c.request.Partition == w.here() && counts(c.app) {
			total += c.count * c.request.Resources[r]
		}
	}
	return total
}

func (w *twin) under(queue string) func(*wire.App) bool {
	return func(app *wire.App) bool { return w.within(app.Queue, queue) }
}

// wouldHave is a queue's usage with its claims and this one.
func (w *twin) wouldHave(queue, r string, taken []run) int64 {
	return w.runningOf(r, taken, w.under(queue)) + w.claimedBy(r, w.under(queue)) + w.request.Resources[r]
}

// promised is wouldHave, with the room that is gathered for the queue.
func (w *twin) promised(queue, r string) int64 {
	total := w.wouldHave(queue, r, nil)
	for _, c := range w.gathered {
		if c.request.Partition == w.here() && w.within(c.app.Queue, queue) {
			total += c.count * c.request.Resources[r]
		}
	}
	return total
}

// sponsor is the twin of the request whose quota this one is tested on: its own, or
// for a gang's request for nothing governed, a governed member's with no size.
func (w *twin) sponsor() (s *twin, asked []string) {
	requests := w.requestsOf(w.app)
	slices.SortStableFunc(requests[:len(w.app.Requests)], func(a, b wire.Request) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(requests, func(a, b wire.Request) int { return round.TrueFirst(a.Partition == w.here(), b.Partition == w.here()) })
	short := w.app.MinContainers - int64(len(w.liveRuns(w.app)))
	waysOf := func(request wire.Request) []*twin {
		atStart := twin{model: w.model, app: w.app, request: request}
		return atStart.ways()
	}
	ungoverned := func(way *twin) bool {
		return !slices.ContainsFunc(w.path(w.app.Queue), func(q string) bool { return way.namedBy(q, way.governedOf(way.request.Resources)) != nil })
	}
	for _, other := range requests {
		if slices.ContainsFunc(waysOf(other), ungoverned) {
			short -= countOf(other)
		}
	}
	for _, other := range requests {
		if short <= 0 || !every(waysOf(w.request), ungoverned) {
			break
		}
		way, guaranteed := find(waysOf(other), func(way *twin) bool {
			named := way.namedBy(w.app.Queue, way.governedOf(way.request.Resources))
			return named != nil && every(named, func(r string) bool {
				return way.promised(w.app.Queue, r) <= w.stated(w.app.Queue, way.here())[r]
			})
		})
		if !guaranteed {
			way = waysOf(other)[0]
		}
		s := *w
		s.request = wire.Request{Partition: other.Partition}
		if !ungoverned(way) {
			return &s, s.governedOf(way.request.Resources)
		}
	}
	return w, w.governedOf(w.request.Resources)
}

func (w *twin) roomOn(node string, taken []run) wire.Resources {
	room := w.freeWithout(node, slices.Concat(w.victims, taken))
	addTo(room, w.movingTo[node], -1)
	for _, c := range slices.Concat(w.claims, w.gathered) {
		if c.node == node {
			addTo(room, c.request.Resources, -c.count)
		}
	}
	return room
}

// Claims: who may claim

func (w *twin) namedBy(queue string, resources []string) []string {
	return filter(resources, func(r string) bool { return w.named(queue, w.here(), r) })
}

func (w *twin) staysWithinGuarantee(queue string) bool {
	s, asked := w.sponsor()
	asked = s.namedBy(queue, asked)
	return asked != nil && every(asked, func(r string) bool { return s.promised(queue, r) <= w.stated(queue, s.here())[r] })
}

func (w *twin) staysWithinFair(queue string) bool {
	s, asked := w.sponsor()
	if asked == nil {
		asked = held(w.request.Resources)
	}
	return every(asked, func(r string) bool { return s.promised(queue, r) <= w.shares(s.here(), r).fair[queue] })
}

func (w *twin) itselfStaysWithinFair(queue string) bool {
	return every(w.tested(w.request.Resources), func(r string) bool {
		return w.promised(queue, r) <= min(w.shares(w.here(), r).fair[queue], w.shares(w.here(), r).plain[queue])
	})
}

func (w *twin) greaterFair(queue, r string) int64 {
	return max(w.shares(w.here(), r).fair[queue], w.shares(w.here(), r).plain[queue])
}

// mayClaim is the test for free room and opportunistic containers.
func (w *twin) mayClaim(again bool) bool {
	if !w.withinCaps(slices.Concat(w.claims, w.gathered, []earlierClaim{{app: w.app, request: w.request, count: 1}})) {
		return false
	}
	switch w.selector {
	case "fit":
		return slices.ContainsFunc(w.path(w.app.Queue), w.staysWithinGuarantee)
	case "balance":
		return w.staysWithinFair(w.app.Queue)
	case "priority":
		return w.staysWithinGuarantee(w.app.Queue)
	case "intra-queue":
		return !w.queue(w.app.Queue).NoIntraQueue
	case "compact":
		return w.mayCompact(again)
	case "opportunistic":
		runsHere := func(c run) bool { return c.running() && c.opportunistic() && c.partition == w.here() }
		return w.staysWithinFair(w.app.Queue) && (again || slices.ContainsFunc(w.runs, runsHere))
	}
	return true
}
