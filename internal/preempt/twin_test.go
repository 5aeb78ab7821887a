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

// twin plans one pending container under one selector by taking victims in
// every order on every node. It knows nothing of maxima.
type twin struct {
	*model
	selector string
	app      *wire.App
	request  wire.Request
	fair     map[string]map[string]int64
	// warned holds the containers that have an open warning or kill.
	warned []string
	// usage is each queue's in the snapshot, and claimed what earlier claims add for a claimant.
	usage, claimed map[string]wire.Resources
}

func twinOf(s *wire.Snapshot, selector string, warned []string) *twin {
	w := &twin{model: modelOf(s), selector: selector, warned: warned, fair: map[string]map[string]int64{}}
	w.app = &s.Apps[slices.IndexFunc(s.Apps, func(a wire.App) bool { return len(a.Requests) > 0 })]
	w.request = w.app.Requests[0]
	for resource := range w.capacity("") {
		w.fair[resource] = division{w.model, "", resource}.shares(false)
	}
	w.usage = map[string]wire.Resources{}
	for _, q := range s.Queues {
		w.usage[q.Name] = w.inUse(q.Name, "")
	}
	return w
}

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
	return cmp.Or(slices.Compare(p.steps[:], o.steps[:]), p.lost.Cmp(o.lost), cmp.Compare(len(p.victims), len(o.victims)))
}

func (w *twin) governedOf(r wire.Resources) []string {
	return filter(held(r), func(name string) bool { return w.governed("", name) })
}

func (w *twin) staysWithinGuarantee(queue string) bool {
	asked := w.governedOf(w.request.Resources)
	return asked != nil && every(asked, func(r string) bool {
		return w.usage[queue][r]+w.claimed[queue][r]+w.request.Resources[r] <= division{w.model, "", r}.guarantee(queue)
	})
}

// tested is the governed resources of a size. With none it is all of them, or
// two queues could take the same room from each other for ever.
func (w *twin) tested(size wire.Resources) []string {
	if governed := w.governedOf(size); governed != nil {
		return governed
	}
	return held(size)
}

func (w *twin) staysWithinFair(queue string) bool {
	return every(w.tested(w.request.Resources), func(r string) bool {
		return w.usage[queue][r]+w.request.Resources[r] <= w.fair[r][queue]
	})
}

// mayClaim is the test for free room and opportunistic containers.
func (w *twin) mayClaim() bool {
	switch w.selector {
	case "fit":
		return slices.ContainsFunc(w.path(w.app.Queue), w.staysWithinGuarantee)
	case "balance":
		return w.staysWithinFair(w.app.Queue)
	case "opportunistic":
		return w.staysWithinFair(w.app.Queue) && slices.ContainsFunc(w.runs, run.opportunistic)
	}
	return true
}

// mayTake tests v, which takes going with it. An opportunistic master is no way
// round the test on its guaranteed workers.
func (w *twin) mayTake(v run, going []run, lacking []string, taken []run) bool {
	leaf, other := w.app.Queue, v.app.Queue
	switch {
	case !w.mayPreempt(w.request) || w.young(v) || w.fencedOff(leaf, other):
		return false
	case slices.ContainsFunc(going, w.shielded) || !w.withinBudgets(slices.Concat(taken, going)):
		return false
	case every(going, run.opportunistic):
		return true
	case w.selector == "intra-queue":
		return leaf == other && w.outranks(v, lacking, taken)
	case leaf == other || w.selector == "opportunistic":
		return false
	}
	mine := w.apart(leaf, other)
	if w.selector == "fit" && !w.staysWithinGuarantee(mine[len(mine)-1]) || w.selector == "balance" && !every(mine, w.staysWithinFair) {
		return false
	}
	theirs := w.apart(other, leaf)
	uses := func(q, r string) int64 {
		used := w.usage[q][r]
		for _, c := range taken {
			if !c.opportunistic() && w.within(c.app.Queue, q) {
				used -= c.Resources[r]
			}
		}
		return used
	}
	borrows := func(r string) bool {
		return every(theirs, func(q string) bool {
			used := uses(q, r)
			allowed := product(whole(w.stated(q, "")[r]), sum(whole(1), decimal(w.policy.Tolerance)))
			return whole(used).Cmp(allowed) > 0 && (w.selector == "fit" || used > w.fair[r][q])
		})
	}
	return slices.ContainsFunc(lacking, func(r string) bool {
		switch {
		case v.Resources[r] == 0:
			return false
		case w.selector == "balance" && w.governedOf(w.request.Resources) == nil && !every(theirs, func(q string) bool { return uses(q, r) > w.fair[r][q] }):
			return false
		case w.governed("", r):
			return borrows(r)
		case w.governedOf(v.Resources) != nil:
			return slices.ContainsFunc(w.governedOf(v.Resources), borrows)
		}
		return slices.ContainsFunc(w.governedOf(w.capacity("")), borrows) ||
			every(theirs, func(q string) bool { return held(w.stated(q, "")) == nil })
	})
}

func (w *twin) outranks(v run, lacking []string, taken []run) bool {
	lower, sameUser := v.app.Priority < w.app.Priority, v.app.User == w.app.User
	if w.policy.IntraQueueOrder == wire.OrderUser {
		return sameUser && lower || !sameUser && w.userRule(v, lacking, taken)
	}
	return lower || v.app.Priority == w.app.Priority && !sameUser && w.userRule(v, lacking, taken)
}

// divided is what the users split: the leaf's usage, and the free room that it
// could add within its fair share. Usage alone would move with each swap.
func (w *twin) divided(r string) int64 {
	used, free := w.usage[w.app.Queue][r], int64(0)
	for _, node := range w.nodes {
		if !node.Unschedulable {
			free += max(w.freeWithout(node.ID, nil)[r], 0)
		}
	}
	return max(used, min(w.fair[r][w.app.Queue], used+free))
}

func (w *twin) userRule(v run, lacking []string, taken []run) bool {
	usage := func(user, r string, gone []run) int64 {
		return w.total(w.app.Queue, "", func(c run) bool {
			return c.live() && !c.opportunistic() && c.app.User == user && !slices.Contains(gone, c)
		})[r]
	}
	split := func(r string) map[string]int64 {
		parts := map[string]int64{}
		var vessels []vessel
		for _, app := range w.Apps {
			parts[app.User] = 0
		}
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			demand := usage(name, r, nil)
			if name == w.app.User {
				demand += w.request.Resources[r]
			}
			vessels = append(vessels, vessel{name, 0, demand, whole(1)})
		}
		pour(vessels, w.divided(r), parts)
		return parts
	}
	within := every(w.tested(w.request.Resources), func(r string) bool {
		return usage(w.app.User, r, nil)+w.request.Resources[r] <= split(r)[w.app.User]
	})
	// Being over the largest part means that a leftover unit never changes hands by a kill.
	over := func(r string) bool {
		return usage(v.app.User, r, taken) > slices.Max(slices.Collect(maps.Values(split(r))))
	}
	return within && slices.ContainsFunc(lacking, func(r string) bool {
		if governed := w.governedOf(v.Resources); !w.governed("", r) && governed != nil && !slices.ContainsFunc(governed, over) {
			return false
		}
		if slices.Contains(w.tested(w.request.Resources), r) {
			return v.Resources[r] > 0 && over(r)
		}
		return v.Resources[r] > 0 && slices.ContainsFunc(w.tested(v.Resources), over)
	})
}

// goingWith is v alone, or all its app if it is a master or one too many for a gang.
func (w *twin) goingWith(v run, taken []run) []run {
	rest := filter(w.liveRuns(v.app), func(r run) bool { return !slices.Contains(taken, r) })
	if v.Master || int64(len(rest)) <= v.app.MinContainers {
		return rest
	}
	return []run{v}
}

func idsOf(runs []run) (ids []string) {
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	slices.Sort(ids)
	return ids
}

func (w *twin) plans() (plans []plan) {
	if !w.mayClaim() {
		return nil
	}
	for _, node := range w.nodes {
		if !accepts(node, w.request) {
			continue
		}
		free := w.freeWithout(node.ID, nil)
		lacking := filter(held(w.request.Resources), func(r string) bool { return free[r] < w.request.Resources[r] })
		seen := map[string]bool{}
		var extend func(taken []run)
		extend = func(taken []run) {
			key := strings.Join(idsOf(taken), " ")
			if seen[key] {
				return
			}
			seen[key] = true
			if covers(w.freeWithout(node.ID, taken), w.request.Resources) {
				plans = append(plans, w.price(node.ID, taken, lacking))
				return
			}
			for _, v := range w.onNode[node.ID] {
				helps := slices.ContainsFunc(lacking, func(r string) bool { return v.Resources[r] > 0 })
				if v.live() && helps && !slices.Contains(taken, v) {
					if going := w.goingWith(v, taken); w.mayTake(v, going, lacking, taken) {
						extend(slices.Concat(taken, going))
					}
				}
			}
		}
		extend(nil)
	}
	return plans
}

func (w *twin) price(node string, victims []run, lacking []string) plan {
	p := plan{node: node, victims: idsOf(victims), lost: whole(0)}
	for _, v := range victims {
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
		if every(lacking, func(r string) bool { return w.usage[v.app.Queue][r] <= w.fair[r][v.app.Queue] }) {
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
	size := whole(0)
	for r, capacity := range w.capacity("") {
		size = slices.MaxFunc([]*big.Rat{size, big.NewRat(v.Resources[r], capacity)}, (*big.Rat).Cmp)
	}
	return product(whole(int64(lost/time.Second)), size)
}
