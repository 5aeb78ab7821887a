package preempt_test

import (
	"cmp"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Claims: who may be taken

// mayTake tests v, which takes going with it, for a claim that lacks what v could give it.
func (w *twin) mayTake(v run, going []run, lacks []string, taken []run) bool {
	leaf, other := w.app.Queue, v.app.Queue
	switch {
	case w.selector == "lend" || !w.mayPreempt(w.request) || w.young(v) || w.fencedOff(leaf, other) || slices.ContainsFunc(going, w.shielded):
		return false
	case every(going, run.opportunistic):
		return true
	case w.paused && (w.selector == "balance" || w.selector == "intra-queue" || w.selector == "priority"):
		return false
	case w.selector == "compact":
		return len(going) == 1 && (w.destinations(v) != nil || w.hasKnownEnd(v) && v.app.Movable)
	case w.selector == "intra-queue":
		return leaf == other && w.outranks(v, going, lacks, taken)
	case leaf == other || w.selector == "opportunistic":
		return false
	}
	if s, _ := w.sponsor(); s.here() != w.here() && w.selector != "balance" {
		return false
	}
	mine, theirs := w.apart(leaf, other), w.apart(other, leaf)
	if w.selector == "priority" {
		return every(mine, w.staysWithinGuarantee) && w.queue(theirs[len(theirs)-1]).Priority < w.queue(mine[len(mine)-1]).Priority &&
			slices.ContainsFunc(lacks, func(r string) bool {
				return v.Resources[r] > 0 && (!w.governed(w.here(), r) || w.named(leaf, w.here(), r))
			})
	}
	if w.selector == "fit" && !w.staysWithinGuarantee(mine[len(mine)-1]) || w.selector == "balance" && !every(mine, w.itselfStaysWithinFair) {
		return false
	}
	holdsGoverned := func(c run) bool {
		return c.partition == w.here() && (c == v || !c.opportunistic()) && w.governedOf(c.Resources) != nil
	}
	titled := func(r string) bool { return !w.untitled(mine[len(mine)-1], r) }
	wanted := filter(lacks, func(r string) bool { return v.Resources[r] > 0 && titled(r) })
	if w.lastResort && !w.paused && wanted != nil &&
		(w.policy.ReclaimUngoverned && !slices.ContainsFunc(going, holdsGoverned) || w.strandsTooMuch(v, theirs, mine[len(mine)-1], taken)) {
		return true
	}
	allNamed := every(w.governedOf(w.request.Resources), func(r string) bool { return w.named(leaf, w.here(), r) })
	if w.selector == "balance" && (!w.staysWithinGuarantee(leaf) || !allNamed) && slices.ContainsFunc(theirs, func(q string) bool { return w.cutsIntoGuarantee(q, going, taken) }) {
		return false
	}
	overFair := func(r string) bool {
		return every(theirs, func(q string) bool { return w.answerable(q, r, taken) > w.greaterFair(q, r) })
	}
	borrows := func(r string) bool {
		return titled(r) && (w.selector == "fit" || overFair(r)) &&
			every(theirs, func(q string) bool {
				return w.answerable(q, r, taken) > w.toleratedOutside(q, theirs[len(theirs)-1], w.here(), r)
			})
	}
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

func (w *twin) cutsIntoGuarantee(queue string, going, taken []run) bool {
	return slices.ContainsFunc(resourceNames, func(r string) bool {
		guarantee, all := w.stated(queue, w.here())[r], func(run) bool { return true }
		return w.governed(w.here(), r) && w.sumOf(going, r, all) > 0 && w.inUse(queue, w.here())[r] >= guarantee &&
			w.runningOf(r, slices.Concat(taken, going), w.under(queue)) < guarantee
	})
}

// withinLimits is for the victims that one claim kills.
func (w *twin) withinLimits(killed []run) bool {
	return w.withinBudgets(slices.Concat(w.killed(), killed)) && w.withinRoundLimit(killed)
}

func (w *twin) killed() []run {
	return filter(w.victims, func(v run) bool { return !slices.Contains(w.awaited, v) })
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
	for _, v := range filter(slices.Concat(w.killed(), taken), func(v run) bool { return v.partition == w.here() }) {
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
	return filter(w.liveRuns(app), func(r run) bool { return !slices.Contains(w.killed(), r) && !slices.Contains(taken, r) })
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

// withGang is the size of this claim and the others that its gang is short of.
func (w *twin) withGang() wire.Resources {
	total, missing := wire.Resources{}, max(w.missing(), 1)
	others := filter(w.requestsOf(w.app), func(r wire.Request) bool { return r.ID != w.request.ID && r.Partition == w.here() })
	slices.SortStableFunc(others, func(a, b wire.Request) int {
		isReservation := func(r wire.Request) bool { _, is := w.run(r.ID); return is }
		return cmp.Or(round.TrueFirst(!isReservation(a), !isReservation(b)), cmp.Compare(a.ID, b.ID))
	})
	for _, request := range append([]wire.Request{w.request}, others...) {
		count := countOf(request)
		for _, c := range filter(w.claims, func(c earlierClaim) bool { return c.app == w.app && c.request.ID == request.ID }) {
			count -= c.count
		}
		addTo(total, request.Resources, min(count, missing))
		missing -= min(count, missing)
	}
	return total
}

// goingWith is v alone, or all its app if it is a master or one too many for a gang. It is nil if the app may not go whole.
func (w *twin) goingWith(v run, killed, awaited []run) []run {
	rest := w.stillRunning(v.app, killed)
	switch {
	case !v.Master && int64(len(rest)) > v.app.MinContainers:
		return []run{v}
	case v.app == w.app || slices.ContainsFunc(slices.Concat(w.awaited, awaited), func(r run) bool { return r.app == v.app }):
		return nil
	case (w.keepClaimants && w.claimsOf(v.app) > 0):
		return nil
	}
	return rest
}

// intra-queue

func (w *twin) outranks(v run, going []run, lacks []string, taken []run) bool {
	lower, sameUser := v.app.Priority < w.app.Priority, v.app.User == w.app.User
	if w.outright {
		return lower && (sameUser || w.policy.IntraQueueOrder != wire.OrderUser)
	}
	spare := v.app.MinContainers > 0 && !v.Master && int64(len(w.stillRunning(v.app, taken))) > v.app.MinContainers
	if sameUser && v.app.Priority == w.app.Priority && w.liveRuns(w.app) == nil && w.claimsOf(w.app) < max(w.app.MinContainers, 1) {
		return spare
	}
	if w.policy.IntraQueueOrder == wire.OrderUser {
		return sameUser && lower || !sameUser && w.userRule(v, going, lacks, taken)
	}
	return lower || v.app.Priority == w.app.Priority && !sameUser && w.userRule(v, going, lacks, taken)
}

func (w *twin) ofUser(user string) func(*wire.App) bool {
	return func(app *wire.App) bool { return app.Queue == w.app.Queue && app.User == user }
}

// parts splits the leaf's usage, and the free room that it could add within its fair share, among its users.
func (w *twin) parts(r string) map[string]int64 {
	key := [3]string{w.app.Queue, w.here(), r}
	if known := w.userParts[key]; known != nil {
		return known
	}
	demand := map[string]int64{}
	var used, free int64
	for i := range w.Apps {
		if app := &w.Apps[i]; app.Queue == w.app.Queue {
			own := w.sumOf(w.ofApp[app], r, func(run) bool { return true })
			used, demand[app.User] = used+own, demand[app.User]+own
			for _, request := range filter(w.requestsOf(app), func(r wire.Request) bool { return r.Partition == w.here() }) {
				if _, reservation := w.run(request.ID); reservation {
					demand[app.User] += request.Resources[r]
				}
				demand[app.User] += w.demand(app, request.ID) * request.Resources[r]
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
	pour(vessels, max(used, min(w.shares(w.here(), r).plain[w.app.Queue], used+free)), parts)
	w.userParts[key] = parts
	return parts
}

func (w *twin) userRule(v run, going []run, lacks []string, taken []run) bool {
	mine, tested := w.ofUser(w.app.User), w.tested(w.withGang())
	within := every(tested, func(r string) bool {
		return w.sumOf(w.runs, r, func(c run) bool { return mine(c.app) })+w.claimedBy(r, mine)+w.withGang()[r] <= w.parts(r)[w.app.User]
	})
	over := func(r string) bool {
		leaf := w.app.Queue
		floor := max(w.inUse(leaf, w.here())[r], w.stated(leaf, w.here())[r]) * int64(w.queue(leaf).UserFloorPercent) / 100
		return w.runningOf(r, taken, w.ofUser(v.app.User)) > max(floor, slices.Max(slices.Collect(maps.Values(w.parts(r)))))
	}
	// The victim's user must be over in something governed that it loses, if it loses any.
	lost := maps.Clone(v.Resources)
	for _, c := range filter(going, func(c run) bool { return !c.opportunistic() && c.partition == w.here() }) {
		addTo(lost, c.Resources, 1)
	}
	overshoots := v.Master && slices.ContainsFunc(tested, func(r string) bool {
		has := w.sumOf(w.runs, r, func(c run) bool { return mine(c.app) })
		return w.sumOf(going, r, func(run) bool { return true }) > 0 && w.runningOf(r, slices.Concat(taken, going), w.ofUser(v.app.User)) < has
	})
	return within && !overshoots && slices.ContainsFunc(lacks, func(r string) bool {
		if v.Resources[r] == 0 || !slices.ContainsFunc(w.tested(lost), over) {
			return false
		}
		return !slices.Contains(tested, r) || over(r)
	})
}
