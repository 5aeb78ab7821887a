package preempt_test

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// The choice of victims

// plan is a set of victims, and of known ends to wait for, that works.
type plan struct {
	node             string
	victims, awaited []string
	payers           []string
	request          wire.Request
	alternative      int64
	// endsService is 1 if it takes what a stateless app cannot do without, or anything of an app with noRestart.
	endsService int
	// class is 0 with no victims, 1 with only opportunistic ones, and otherwise 2.
	class, master, withinFair int
	// rank is 0 if all are warned already.
	rank [2]int
	// cost has the doublings and the wait, and loss has neither.
	cost, loss *big.Rat
	// taken is the size of its new victims, and lacks what its node is short of.
	taken                       *big.Rat
	lacks                       []string
	takesGuaranteed, lastResort bool
	lastEnd                     time.Time
}

func (p plan) String() string {
	return fmt.Sprintf("%v, waiting for %v, on %s (class %d, master %d, within fair %d, rank %v, cost %s)",
		p.victims, p.awaited, p.node, p.class, p.master, p.withinFair, p.rank, p.cost.FloatString(3))
}

func (p plan) size() int { return len(p.victims) + len(p.awaited) }

func byCost(a, b plan) int {
	return cmp.Or(a.endsService-b.endsService, a.class-b.class, min(a.rank[0], 1)-min(b.rank[0], 1), a.cost.Cmp(b.cost))
}

func byPriority(a, b plan) int {
	return cmp.Or(a.endsService-b.endsService, a.class-b.class, a.master-b.master, slices.Compare(a.rank[:], b.rank[:]), a.cost.Cmp(b.cost))
}

func byRank(a, b plan) int {
	return cmp.Or(a.endsService-b.endsService, a.class-b.class, a.master-b.master, a.withinFair-b.withinFair, byPriority(a, b))
}

func firstBy(order func(a, b plan) int, plans []plan) []plan {
	best := slices.MinFunc(plans, order)
	return filter(plans, func(p plan) bool { return order(p, best) == 0 })
}

// choices lists the plans that may be taken, of which there are several where sets tie. mayWait is set if the allowance may refuse.
func (w *twin) choices(plans []plan, nodes []wire.Node, again bool) (chosen []plan, mayWait bool) {
	for _, cheapest := range firstBy(byCost, plans) {
		// What else its victims would let start is anything from nothing to their own size.
		alone := w.sizeOf(cheapest.request.Resources, w.here())
		if !w.allows(cheapest, alone) {
			outright := w.outrightChoices(nodes, again)
			chosen, mayWait = append(chosen, outright...), mayWait || outright == nil
			if !w.othersWait() || !w.allows(cheapest, slices.MaxFunc([]*big.Rat{alone, cheapest.taken}, (*big.Rat).Cmp)) {
				continue
			}
		}
		within := filter(plans, func(p plan) bool { return !p.lastEnd.After(cheapest.lastEnd) })
		switch {
		case len(cheapest.victims) == 0:
			chosen = append(chosen, cheapest)
		case w.policy.VictimOrder == wire.OrderRank:
			chosen = append(chosen, firstBy(byRank, within)...)
		default:
			chosen = append(chosen, firstBy(byPriority, filter(within, func(p plan) bool {
				return every(p.payers, func(leaf string) bool { return slices.Contains(cheapest.payers, leaf) })
			}))...)
		}
	}
	return chosen, mayWait
}

// The allowance

func (w *twin) statedMaxWait() *wire.Duration {
	for _, q := range w.path(w.app.Queue) {
		if stated := w.queue(q).MaxWait; stated != nil {
			return stated
		}
	}
	return w.Policy.MaxWait
}

func (w *twin) maxWait() time.Duration {
	if stated := w.statedMaxWait(); stated != nil {
		return time.Duration(*stated)
	}
	if w.app.Interactive {
		return 0
	}
	stands := *w
	_, stands.request, _ = w.model.request(w.app.ID, w.request.ID)
	s, tested := stands.sponsor()
	if tested == nil {
		tested = held(stands.request.Resources)
	}
	if every(tested, func(r string) bool { return w.inUse(w.app.Queue, s.here())[r] == 0 }) {
		return 15 * time.Minute
	}
	for _, q := range w.path(w.app.Queue) {
		var parts []*big.Rat
		for _, r := range filter(tested, func(r string) bool { return w.stated(q, s.here())[r] > 0 }) {
			parts = append(parts, big.NewRat(min(w.inUse(q, s.here())[r], w.stated(q, s.here())[r]), w.stated(q, s.here())[r]))
		}
		if parts != nil {
			return 15*time.Minute + time.Second*time.Duration(roundDown(sum(product(slices.MaxFunc(parts, (*big.Rat).Cmp), whole(345*60)), big.NewRat(1, 2))))
		}
	}
	return 6 * time.Hour
}

// allows weighs a plan against claims of this size.
func (w *twin) allows(p plan, size *big.Rat) bool {
	waited := w.since(w.request.PendingSince)
	if !p.takesGuaranteed || w.request.PendingSince.IsZero() || waited >= w.maxWait() || w.outright {
		return true
	}
	allowance := inherited(w.model, w.app.Queue, func(q wire.Queue) *wire.Duration { return q.LossAllowance }, w.lossAllowance())
	urgency := inherited(w.model, w.app.Queue, func(q wire.Queue) *float64 { return q.Urgency }, w.policy.Urgency)
	allowed := sum(inSeconds(time.Duration(allowance)), product(decimal(urgency), inSeconds(waited)))
	return p.loss.Cmp(product(size, allowed)) <= 0 ||
		w.statedMaxWait() == nil && product(p.loss, w.rate(p, size)).Cmp(sum(p.taken, product(whole(4), size))) <= 0
}

// rate is how often in a second room of a size comes free.
func (w *twin) rate(p plan, size *big.Rat) *big.Rat {
	lacks, rate, jobs := p.lacks, whole(0), map[any][]run{}
	if lacks == nil {
		lacks = held(p.request.Resources)
	}
	for _, r := range w.runs {
		if !r.live() || r.app.Stateless || r.app.Queue == "" || !w.admits(w.app, w.node(r.Node), p.request) ||
			every(lacks, func(name string) bool { return r.Resources[name] == 0 }) {
			continue
		}
		var job any = r.ID
		if r.app.MinContainers > 0 {
			job = r.app
		}
		jobs[job] = append(jobs[job], r)
	}
	for _, job := range jobs {
		own, age := whole(0), 5*time.Minute
		for _, r := range job {
			own, age = sum(own, w.sizeOf(r.Resources, r.partition)), max(age, w.since(r.StartedAt))
		}
		rate = sum(rate, quotient(slices.MinFunc([]*big.Rat{whole(1), quotient(own, size)}, (*big.Rat).Cmp), inSeconds(age)))
	}
	return rate
}

// othersWait reports whether the container in hand is not the only one that is pending.
func (w *twin) othersWait() bool {
	var pending int64
	for i := range w.Apps {
		for _, request := range w.requestsOf(&w.Apps[i]) {
			pending += countOf(request)
		}
	}
	return pending > 1
}

func (w *twin) outrightChoices(nodes []wire.Node, again bool) (chosen []plan) {
	outright := *w
	outright.outright = true
	if plans, _ := outright.plans(nodes, again); plans != nil && w.selector == "intra-queue" {
		chosen, _ = outright.choices(plans, nodes, again)
	}
	return chosen
}

func (w *twin) lossAllowance() wire.Duration {
	if w.policy.LossAllowance != nil {
		return *w.policy.LossAllowance
	}
	ages, total := whole(0), big.NewRat(1, 1e18)
	for _, r := range filter(w.runs, func(r run) bool { return r.live() && r.app.Queue != "" && !r.app.Stateless }) {
		size := w.sizeOf(r.Resources, r.partition)
		ages, total = sum(ages, product(size, inSeconds(w.since(r.StartedAt)))), sum(total, size)
	}
	return seconds(60 * min(max(roundDown(quotient(ages, product(total, whole(4*60)))), 10), 60))
}

func inSeconds(d time.Duration) *big.Rat { return whole(int64(d / time.Second)) }

// Known ends

// endsFirst reports whether a container will end before its kill could come.
func (w *twin) endsFirst(v run) bool {
	return w.hasKnownEnd(v) && !v.EndsBy.After(w.Time.Add(w.grace(v, w.selector)))
}

func (w *twin) hasKnownEnd(v run) bool {
	return !v.EndsBy.IsZero() && !slices.Contains(w.putOff, v.ID) && w.since(v.EndsBy) < time.Duration(w.policy.StuckAfter) && !slices.Contains(w.warned, v.ID)
}

func (w *twin) mayAwait(v run) bool {
	from := w.Time.Add(-w.since(w.request.PendingSince))
	return w.endsFirst(v) || (w.hasKnownEnd(v) && !v.EndsBy.After(from.Add(w.maxWait())))
}

// Every set that works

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

// The twin gives up after so many sets on a node, or in a round.
const tooManySets, tooManyInARound = 2000, 6000

// partial is a set in the making. triggers has, for each of killed, the one that it went with.
type partial struct{ killed, triggers, awaited []run }

// plansOn lists the sets that work on a node, drawing on these containers. With spare it also adds those that give nothing.
func (w *twin) plansOn(node string, from []run, spare bool) (plans []plan, complete bool) {
	gives := func(v run, lacks []string) bool {
		return slices.ContainsFunc(lacks, func(r string) bool { return v.Resources[r] > 0 })
	}
	freeOnly := !w.node(node).DrainBy.IsZero() || slices.ContainsFunc(w.gathered, func(c earlierClaim) bool { return c.node == node })
	if freeOnly && !covers(w.roomOn(node, nil), w.request.Resources) {
		return nil, true
	}
	lacks := map[run][]string{}
	from = filter(from, func(v run) bool {
		lacks[v] = w.lacksFor(v, node, nil)
		return v.live() && !slices.Contains(w.victims, v) && gives(v, lacks[v]) && w.withinLimits([]run{v})
	})
	seen := map[string]bool{}
	var extend func(p partial)
	extend = func(p partial) {
		key, taken := fmt.Sprint(idsOf(p.killed), idsOf(p.awaited)), slices.Concat(p.killed, p.awaited)
		if seen[key] || len(seen) > tooManySets || w.setsTried > tooManyInARound {
			return
		}
		seen[key], w.setsTried = true, w.setsTried+1
		if covers(w.roomOn(node, taken), w.request.Resources) && len(w.passedMaxima(taken)) == 0 {
			if w.allowsSet(p) {
				plans = append(plans, w.price(node, p, lacks))
			}
			if !spare {
				return
			}
		}
		for _, v := range from {
			if useful := spare || v.Master || v.app.MinContainers > 0 || gives(v, w.lacksFor(v, node, taken)); !useful || slices.Contains(taken, v) {
				continue
			}
			if (w.mayAwait(v) || spare && w.hasKnownEnd(v)) && w.mayTake(v, []run{v}, lacks[v], taken) {
				extend(partial{p.killed, p.triggers, append(slices.Clone(p.awaited), v)})
			}
			going := w.goingWith(v, p.killed, p.awaited)
			if going != nil && !w.endsFirst(v) && w.withinLimits(slices.Concat(p.killed, going)) && w.mayTake(v, going, lacks[v], taken) {
				extend(partial{slices.Concat(p.killed, going), slices.Concat(p.triggers, slices.Repeat([]run{v}, len(going))), p.awaited})
			}
		}
	}
	extend(partial{})
	return plans, len(seen) <= tooManySets && w.setsTried <= tooManyInARound
}

// allowsSet has the rules on a set as a whole: those of compact and of lending limits.
func (w *twin) allowsSet(p partial) bool {
	if w.selector == "compact" {
		return w.lendable(nil) && (p.killed == nil || !every(p.killed, run.opportunistic))
	}
	return w.lendable(nil) || (w.lendable(slices.Concat(p.killed, p.awaited)) && (w.again || !w.hasFreeRoom()))
}

// plans lists the sets that work on any of these nodes, in any way that the twin is to try.
func (w *twin) plans(nodes []wire.Node, again bool) (plans []plan, complete bool) {
	ways := []*twin{w}
	if complete = true; w.everyWay {
		ways = w.ways()
	}
	for _, way := range ways {
		for _, node := range nodes {
			if way.mayUse(node) && covers(node.Capacity, way.request.Resources) && way.mayClaim(again) {
				more, all := way.plansOn(node.ID, w.runs, false)
				plans, complete = append(plans, more...), complete && all
			}
		}
	}
	if plans == nil && !w.lastResort && !w.noLastResort && w.selector == "fit" {
		lastResort := *w
		lastResort.lastResort = true
		return lastResort.plans(nodes, again)
	}
	return plans, complete
}

// Cost

func (w *twin) price(node string, set partial, lacks map[run][]string) plan {
	p := plan{lastResort: w.lastResort, node: node, request: w.request, alternative: w.alternative, victims: idsOf(set.killed), awaited: idsOf(set.awaited), cost: whole(0), loss: whole(0), taken: whole(0)}
	p.lacks = filter(held(w.request.Resources), func(r string) bool { return w.roomOn(node, nil)[r] < w.request.Resources[r] })
	for i, v := range slices.Concat(set.killed, set.awaited) {
		p.class, p.payers = max(p.class, 1), append(p.payers, v.app.Queue)
		if !v.opportunistic() {
			p.class = 2
		}
		switch {
		case slices.Contains(w.warned, v.ID):
			continue
		case i >= len(set.killed):
			if p.rank[0] = max(p.rank[0], 1); !w.endsFirst(v) && v.EndsBy.After(p.lastEnd) {
				p.lastEnd = v.EndsBy
			}
			continue
		case v.Master:
			p.master = 1
		}
		if every(lacks[set.triggers[i]], func(r string) bool {
			return w.answerable(v.app.Queue, r, nil) <= w.greaterFair(v.app.Queue, r)
		}) {
			p.withinFair = 1
		}
		if rank := w.rank(v); slices.Compare(rank, p.rank[:]) > 0 {
			copy(p.rank[:], rank)
		}
		times := w.counted[v.ID]
		if v.Preempted != nil {
			times = min(*v.Preempted, 10)
		}
		p.loss, p.cost = sum(p.loss, w.cost(v)), sum(p.cost, product(w.cost(v), whole(1<<times)))
		p.taken = sum(p.taken, w.sizeOf(v.Resources, v.partition))
		if v.app.NoRestart || v.app.Stateless && int64(len(w.stillRunning(v.app, set.killed))) < max(v.app.MinContainers, 1) {
			p.endsService = 1
		}
		p.takesGuaranteed = p.takesGuaranteed || !v.opportunistic()
	}
	if !p.lastEnd.IsZero() {
		p.cost = sum(p.cost, product(w.sizeOf(w.request.Resources, w.here()), inSeconds(p.lastEnd.Sub(w.Time))))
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

func (w *twin) cost(v run) *big.Rat {
	lost := w.since(v.StartedAt)
	if !v.CheckpointedAt.IsZero() {
		lost = min(lost, w.since(v.CheckpointedAt))
	}
	grace := w.grace(v, w.selector)
	if v.Checkpointable && v.app.OnPreempt == wire.OnPreemptCheckpoint && grace > 0 && time.Duration(v.app.Grace) <= grace {
		lost = min(lost, grace)
	}
	if v.app.Stateless {
		lost = 0
	}
	return product(inSeconds(lost+min(time.Duration(v.app.RestartTime), 30*time.Minute)), w.sizeOf(v.Resources, v.partition))
}

func (m *model) sizeOf(amounts wire.Resources, partition string) *big.Rat {
	size, capacity := whole(0), m.capacity(partition)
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
