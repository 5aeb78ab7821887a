package preempt_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// twin is the planner of docs/engine.md with no shortcuts. Given the claims and
// victims so far, it lists every way to place one more container, by taking
// victims in every order on every node. Its methods follow that page's headings.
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
}

type earlierClaim struct {
	app        *wire.App
	request    wire.Request
	node       string
	count      int64
	hasVictims bool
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
	return w.sumOf(w.runs, r, of) - w.sumOf(w.victims, r, of) - w.sumOf(taken, r, of)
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

func (w *twin) roomOn(node string, taken []run) wire.Resources {
	room := w.freeWithout(node, slices.Concat(w.victims, taken))
	for _, c := range w.claims {
		if c.node == node {
			addTo(room, c.request.Resources, -c.count)
		}
	}
	return room
}

// Claims: who may claim

func (w *twin) staysWithinGuarantee(queue string) bool {
	asked := w.governedOf(w.request.Resources)
	return asked != nil && every(asked, func(r string) bool { return w.wouldHave(queue, r, nil) <= w.shares(w.here(), r).guarantee[queue] })
}

func (w *twin) staysWithinFair(queue string) bool {
	return every(w.tested(w.request.Resources), func(r string) bool { return w.wouldHave(queue, r, nil) <= w.shares(w.here(), r).fair[queue] })
}

// mayClaim is the test for free room and opportunistic containers.
func (w *twin) mayClaim(again bool) bool {
	switch w.selector {
	case "fit":
		return slices.ContainsFunc(w.path(w.app.Queue), w.staysWithinGuarantee)
	case "balance":
		return w.staysWithinFair(w.app.Queue)
	case "opportunistic":
		runsHere := func(c run) bool { return c.running() && c.opportunistic() && c.partition == w.here() }
		return w.staysWithinFair(w.app.Queue) && (again || slices.ContainsFunc(w.runs, runsHere))
	}
	return true
}

// Claims: who may be taken

// mayTake tests v, which takes going with it, for a claim that lacks what v could give it.
func (w *twin) mayTake(v run, going []run, lacks []string, taken []run) bool {
	leaf, other := w.app.Queue, v.app.Queue
	switch {
	case !w.mayPreempt(w.request) || w.young(v) || w.fencedOff(leaf, other) || slices.ContainsFunc(going, w.shielded):
		return false
	case !w.withinBudgets(slices.Concat(w.victims, taken, going)) || !w.withinRoundLimit(slices.Concat(taken, going)):
		return false
	case every(going, run.opportunistic):
		return true
	case w.selector == "intra-queue":
		return leaf == other && w.outranks(v, lacks, taken)
	case leaf == other || w.selector == "opportunistic":
		return false
	}
	mine := w.apart(leaf, other)
	if w.selector == "fit" && !w.staysWithinGuarantee(mine[len(mine)-1]) || w.selector == "balance" && !every(mine, w.staysWithinFair) {
		return false
	}
	theirs := w.apart(other, leaf)
	overFair := func(r string) bool {
		return every(theirs, func(q string) bool { return w.answerable(q, r, taken) > w.shares(w.here(), r).fair[q] })
	}
	borrows := func(r string) bool {
		return every(theirs, func(q string) bool { return w.answerable(q, r, taken) > w.shares(w.here(), r).tolerated[q] }) &&
			(w.selector == "fit" || overFair(r))
	}
	wanted := filter(lacks, func(r string) bool { return v.Resources[r] > 0 })
	if w.selector == "balance" && w.governedOf(w.request.Resources) == nil && !slices.ContainsFunc(wanted, overFair) {
		return false
	}
	return slices.ContainsFunc(wanted, func(r string) bool {
		switch {
		case w.governed(w.here(), r):
			return borrows(r)
		case w.governedOf(v.Resources) != nil:
			return slices.ContainsFunc(w.governedOf(v.Resources), borrows)
		}
		return slices.ContainsFunc(filter(resourceNames, func(r string) bool { return w.governed(w.here(), r) }), borrows) ||
			every(theirs, func(q string) bool { return held(w.stated(q, w.here())) == nil })
	})
}

// answerable is the usage by which a queue is a borrower. Its claims count only if it is a parent that borrows already.
func (w *twin) answerable(queue, r string, taken []run) int64 {
	used, atStart := w.runningOf(r, taken, w.under(queue)), w.sumOf(w.runs, r, func(c run) bool { return w.within(c.app.Queue, queue) })
	if w.children(queue) != nil && atStart > w.shares(w.here(), r).tolerated[queue] {
		used += w.claimedBy(r, w.under(queue))
	}
	return used
}

func (w *twin) withinRoundLimit(taken []run) bool {
	first, limited := find(w.claims, func(c earlierClaim) bool { return c.hasVictims && c.request.Partition == w.here() })
	if !limited || w.policy.RoundLimit >= 1 || (first.app == w.app && w.missing() > 0) {
		return true
	}
	all, own := wire.Resources{}, wire.Resources{}
	for _, v := range filter(slices.Concat(w.victims, taken), func(v run) bool { return v.partition == w.here() }) {
		if addTo(all, v.Resources, 1); slices.Contains(taken, v) {
			addTo(own, v.Resources, 1)
		}
	}
	return every(held(own), func(r string) bool {
		return all[r] <= roundDown(product(whole(w.capacity(w.here())[r]), decimal(w.policy.RoundLimit)))
	})
}

// passedMaxima gives, for each of the claimant's queues, the resources in which the claim would pass its max.
func (w *twin) passedMaxima(taken []run) map[string][]string {
	passed := map[string][]string{}
	for _, queue := range w.path(w.app.Queue) {
		for r, most := range w.maximum(queue, w.here()) {
			if w.request.Resources[r] > 0 && w.wouldHave(queue, r, taken) > most {
				passed[queue] = append(passed[queue], r)
			}
		}
	}
	return passed
}

// Gangs and masters

func (w *twin) stillRunning(app *wire.App, taken []run) []run {
	return filter(w.liveRuns(app), func(r run) bool { return !slices.Contains(w.victims, r) && !slices.Contains(taken, r) })
}

func (w *twin) claimsOf(app *wire.App) (count int64) {
	for _, c := range w.claims {
		if c.app == app {
			count += c.count
		}
	}
	return count
}

func (w *twin) missing() int64 {
	return w.app.MinContainers - int64(len(w.stillRunning(w.app, nil))) - w.claimsOf(w.app)
}

// goingWith is v alone, or all its app if it is a master or one too many for a gang. It is nil if the app may not go whole.
func (w *twin) goingWith(v run, taken []run) []run {
	rest := w.stillRunning(v.app, taken)
	switch {
	case !v.Master && int64(len(rest)) > v.app.MinContainers:
		return []run{v}
	case v.app == w.app || (w.keepClaimants && w.claimsOf(v.app) > 0):
		return nil
	}
	return rest
}

// intra-queue

func (w *twin) outranks(v run, lacks []string, taken []run) bool {
	lower, sameUser := v.app.Priority < w.app.Priority, v.app.User == w.app.User
	if w.policy.IntraQueueOrder == wire.OrderUser {
		return sameUser && lower || !sameUser && w.userRule(v, lacks, taken)
	}
	return lower || v.app.Priority == w.app.Priority && !sameUser && w.userRule(v, lacks, taken)
}

func (w *twin) ofUser(user string) func(*wire.App) bool {
	return func(app *wire.App) bool { return app.Queue == w.app.Queue && app.User == user }
}

// parts splits the leaf's usage, and the free room that it could add within its fair share, among its users.
func (w *twin) parts(r string) map[string]int64 {
	demand := map[string]int64{}
	var used, free int64
	for i := range w.Apps {
		if app := &w.Apps[i]; app.Queue == w.app.Queue {
			own := w.sumOf(w.ofApp[app], r, func(run) bool { return true })
			used, demand[app.User] = used+own, demand[app.User]+own
			for _, request := range filter(w.requestsOf(app), func(r wire.Request) bool { return r.Partition == w.here() }) {
				demand[app.User] += countOf(request) * request.Resources[r]
			}
		}
	}
	for _, node := range w.nodes {
		if !node.Unschedulable && node.Partition == w.here() {
			free += max(w.freeWithout(node.ID, nil)[r], 0)
		}
	}
	parts := map[string]int64{}
	var vessels []vessel
	for _, user := range slices.Sorted(maps.Keys(demand)) {
		parts[user], vessels = 0, append(vessels, vessel{user, 0, demand[user], whole(1)})
	}
	pour(vessels, max(used, min(w.shares(w.here(), r).fair[w.app.Queue], used+free)), parts)
	return parts
}

func (w *twin) userRule(v run, lacks []string, taken []run) bool {
	mine := w.ofUser(w.app.User)
	within := every(w.tested(w.request.Resources), func(r string) bool {
		return w.runningOf(r, nil, mine)+w.claimedBy(r, mine)+w.request.Resources[r] <= w.parts(r)[w.app.User]
	})
	over := func(r string) bool {
		return w.runningOf(r, taken, w.ofUser(v.app.User)) > slices.Max(slices.Collect(maps.Values(w.parts(r))))
	}
	return within && slices.ContainsFunc(lacks, func(r string) bool {
		if v.Resources[r] == 0 || !slices.ContainsFunc(w.tested(v.Resources), over) {
			return false
		}
		return !slices.Contains(w.tested(w.request.Resources), r) || over(r)
	})
}

// The choice of victims

// plan is a set of victims that works, with its place in the order of choice.
type plan struct {
	node    string
	victims []string
	// steps holds the first four steps of the order; the rank takes two places.
	steps [5]int
	lost  *big.Rat
}

func (p plan) String() string {
	return fmt.Sprintf("%v on %s (steps %v, lost work %s)", p.victims, p.node, p.steps, p.lost.FloatString(3))
}

func (p plan) compare(o plan) int {
	return cmp.Or(slices.Compare(p.steps[:], o.steps[:]), p.lost.Cmp(o.lost))
}

// lacksFor is what the claim lacks, on its node or under a maximum, of what v's going could give it.
func (w *twin) lacksFor(v run, node string, taken []run) (lacks []string) {
	if v.Node == node {
		room := w.roomOn(node, taken)
		lacks = filter(held(w.request.Resources), func(r string) bool { return room[r] < w.request.Resources[r] })
	}
	for queue, resources := range w.passedMaxima(taken) {
		if v.partition == w.here() && !v.opportunistic() && w.within(v.app.Queue, queue) {
			lacks = append(lacks, resources...)
		}
	}
	return lacks
}

// tooManySets is where the twin gives up on a node.
const tooManySets = 2000

// plansOn lists the sets that work on a node, taking victims from these. With spare it also adds victims that give nothing.
func (w *twin) plansOn(node string, from []run, spare bool) (plans []plan, complete bool) {
	gives := func(v run, lacks []string) bool {
		return slices.ContainsFunc(lacks, func(r string) bool { return v.Resources[r] > 0 })
	}
	lacks := map[run][]string{}
	from = filter(from, func(v run) bool {
		lacks[v] = w.lacksFor(v, node, nil)
		return v.live() && !slices.Contains(w.victims, v) && gives(v, lacks[v])
	})
	seen := map[string]bool{}
	var extend func(taken, triggers []run)
	extend = func(taken, triggers []run) {
		key := strings.Join(idsOf(taken), " ")
		if seen[key] || len(seen) > tooManySets {
			return
		}
		seen[key] = true
		if covers(w.roomOn(node, taken), w.request.Resources) && len(w.passedMaxima(taken)) == 0 {
			if plans = append(plans, w.price(node, taken, triggers, lacks)); !spare {
				return
			}
		}
		for _, v := range from {
			if slices.Contains(taken, v) {
				continue
			}
			going := w.goingWith(v, taken)
			helps := spare || v.Master || v.app.MinContainers > 0 || gives(v, w.lacksFor(v, node, taken))
			if helps && going != nil && w.mayTake(v, going, lacks[v], taken) {
				extend(slices.Concat(taken, going), slices.Concat(triggers, slices.Repeat([]run{v}, len(going))))
			}
		}
	}
	extend(nil, nil)
	return plans, len(seen) <= tooManySets
}

// plans lists the sets that work on any node.
func (w *twin) plans(again bool) (plans []plan, complete bool) {
	complete = true
	for _, node := range w.nodes {
		if accepts(node, w.request) && covers(node.Capacity, w.request.Resources) && w.mayClaim(again) {
			more, all := w.plansOn(node.ID, w.runs, false)
			plans, complete = append(plans, more...), complete && all
		}
	}
	return plans, complete
}

// price needs to know, for each victim, the one that it went with.
func (w *twin) price(node string, victims, triggers []run, lacks map[run][]string) plan {
	p := plan{node: node, victims: idsOf(victims), lost: whole(0)}
	for i, v := range victims {
		p.steps[0] = max(p.steps[0], 1)
		if !v.opportunistic() {
			p.steps[0] = 2
		}
		if slices.Contains(w.warned, v.ID) {
			continue
		}
		if v.Master {
			p.steps[1] = 1
		}
		if every(lacks[triggers[i]], func(r string) bool {
			return w.answerable(v.app.Queue, r, nil) <= w.shares(w.here(), r).fair[v.app.Queue]
		}) {
			p.steps[2] = 1
		}
		if rank := w.rank(v); slices.Compare(rank, p.steps[3:]) > 0 {
			copy(p.steps[3:], rank)
		}
		p.lost = sum(p.lost, w.lostWork(v))
	}
	return p
}

// rank starts at 1, so that a set with no new victim comes before any with one.
func (w *twin) rank(v run) []int {
	apps, containers := map[int64]bool{}, map[int64]bool{}
	for _, r := range filter(w.runs, run.live) {
		if r.app.Queue == v.app.Queue && r.app.Priority < v.app.Priority {
			apps[r.app.Priority] = true
		}
		if r.app == v.app && r.Priority < v.Priority {
			containers[r.Priority] = true
		}
	}
	return []int{1 + len(apps), len(containers)}
}

func (w *twin) lostWork(v run) *big.Rat {
	lost := w.since(v.StartedAt)
	if !v.CheckpointedAt.IsZero() {
		lost = min(lost, w.since(v.CheckpointedAt))
	}
	grace := w.grace(v, w.selector)
	if v.Checkpointable && v.app.OnPreempt == wire.OnPreemptCheckpoint && grace > 0 && time.Duration(v.app.Grace) <= grace {
		lost = min(lost, grace)
	}
	return product(whole(int64(lost/time.Second)), w.sizeOf(v.Resources, v.partition))
}

func (w *twin) sizeOf(amounts wire.Resources, partition string) *big.Rat {
	size, capacity := whole(0), w.capacity(partition)
	for _, r := range held(capacity) {
		size = slices.MaxFunc([]*big.Rat{size, big.NewRat(amounts[r], capacity[r])}, (*big.Rat).Cmp)
	}
	return size
}

func idsOf(runs []run) (ids []string) {
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	slices.Sort(ids)
	return ids
}
