package preempt_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/nodes"
	planned "github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

// small makes a few nodes take the paths of a large cluster.
var small = nodes.Thresholds{Nodes: 1, Candidates: 2, Containers: 5}

// examiner asks the twin about every answer that the planner gives.
type examiner struct {
	thresholds nodes.Thresholds
	// exact demands the best set, and not only one that works.
	exact bool
	// seen counts the kinds of answer that were checked, so that a test can tell that it has tested something.
	seen map[string]int

	model *model
	// asked holds the selectors that have failed to serve each request or gang, in the chain's latest run.
	asked map[string][]string
	// takenWhole holds the apps that were, in any run of the chain.
	takenWhole map[string]bool
	plan       *planned.Plan
	faults     []string
}

func newExaminer(thresholds nodes.Thresholds) *examiner {
	return &examiner{thresholds: thresholds, exact: thresholds == nodes.DefaultThresholds, seen: map[string]int{}}
}

// decide is a round in which the twin watches.
func (e *examiner) decide(t failer, engine *service, s *wire.Snapshot) *preempt.Result {
	t.Helper()
	e.model, e.takenWhole, e.asked, e.faults = modelOf(s), map[string]bool{}, nil, nil
	engine.options = &claim.Options{Thresholds: e.thresholds, Watch: e.check}
	result := engine.decide(t, s)
	e.checkAllWereAsked(&result.Decision)
	if e.faults != nil {
		t.Fatalf("%s\n%s%s", e.faults[0], script.Of(s), transcriptOf(result))
	}
	return result
}

func (e *examiner) twinAt(a claim.Answer) *twin {
	p, w := a.Plan, &twin{model: e.model, selector: a.Selector, keepClaimants: a.Plan.KeepClaimants}
	w.app, w.request, _ = e.model.request(a.Request.Claimant.App, a.Request.Claimant.Request)
	w.request, w.alternative = wayOf(w.request, a.Request.Alternative), a.Request.Alternative
	w.everyWay, w.again, w.movingTo = !a.Member && (!a.Again || w.app.MinContainers == 0), a.Again, map[string]wire.Resources{}
	if a.Domain.Topology != nil {
		w.confined = []string{}
	}
	for node := range int32(len(p.Nodes)) {
		if w.movingTo[p.Nodes[node].ID] = p.Named(p.Claimed(node), p.Claimed(node).Held()); w.confined != nil && a.Domain.Has(node) {
			w.confined = append(w.confined, p.Nodes[node].ID)
		}
	}
	// The model keeps no past, so under a half-life it takes the fair shares as given.
	for _, share := range p.Shares.Wire(p.View) {
		for r := range share.PastUsage {
			e.model.shares(share.Partition, r).fair[share.Queue] = share.Fair[r]
		}
	}
	for i := range p.Claims {
		c := earlierClaim{node: p.Nodes[p.Claims[i].Node].ID, count: p.Claims[i].Count, alternative: p.Claims[i].Request.Alternative}
		c.app, c.request, _ = e.model.request(p.Claims[i].Request.Claimant.App, p.Claims[i].Request.Claimant.Request)
		c.request = wayOf(c.request, c.alternative)
		addTo(w.movingTo[c.node], c.request.Resources, -c.count)
		for range p.VictimsOf(&p.Claims[i]) {
			c.hasVictims = true
		}
		for v := range p.AwaitedBy(&p.Claims[i]) {
			r, _ := e.model.run(p.Containers[v.Container].ID)
			w.victims, w.awaited = append(w.victims, r), append(w.awaited, r)
		}
		w.claims = append(w.claims, c)
	}
	for v := range p.Victims() {
		r, _ := e.model.run(p.Containers[v.Container].ID)
		if w.victims = append(w.victims, r); v.MoveTo != 0 {
			w.moved = append(w.moved, r)
		}
	}
	for _, held := range a.Gathering {
		c := earlierClaim{node: held.Node, count: held.Count}
		c.app, c.request, _ = e.model.request(held.App, held.Request)
		c.request = wayOf(c.request, held.Alternative)
		w.gathered = append(w.gathered, c)
		e.seen["beside a gathering"]++
	}
	w.counted = map[string]int64{}
	for _, work := range p.Memory.Preempted {
		for _, r := range filter(w.runs, func(r run) bool { return r.app.ID == work.App && w.policy.VictimOrder == wire.OrderCost }) {
			w.counted[r.ID] = int64(work.Count)
		}
	}
	for _, open := range p.Open {
		if !open.Ended {
			w.warned = append(w.warned, open.Container)
		}
	}
	for i := range int32(len(p.Containers)) {
		if p.Is(i, round.EndMoved) {
			w.putOff = append(w.putOff, p.Containers[i].ID)
		}
	}
	w.paused = p.DiscretionPausedUntil(a.Request.App) != cluster.Unset
	// The model knows nothing of kills that got stuck.
	e.model.unkillable = nil
	for _, stuck := range p.Unkillable {
		e.model.unkillable = append(e.model.unkillable, stuck.Container)
	}
	return w
}

func (e *examiner) check(a claim.Answer) {
	if a.Plan != e.plan {
		e.plan, e.asked = a.Plan, map[string][]string{}
	}
	w := e.twinAt(a)
	fail := func(format string, arguments ...any) {
		e.faults = append(e.faults, fmt.Sprintf("%s/%s under %s, after %d claims and the victims %v: ", w.app.ID, w.request.ID, a.Selector, len(w.claims), idsOf(w.victims))+
			fmt.Sprintf(format, arguments...))
	}
	if a.Node == cluster.None {
		e.asked[w.app.ID], e.asked[w.app.ID+"/"+w.request.ID] = append(e.asked[w.app.ID], a.Selector), append(e.asked[w.app.ID+"/"+w.request.ID], a.Selector)
		e.checkUnserved(a, w, fail)
		return
	}
	node := w.node(a.Plan.Nodes[a.Node].ID)
	killed, awaited := e.victimsIn(a, w)
	if a.Again && killed == nil && slices.ContainsFunc(a.Plan.Memory.Claims, func(c memory.Claim) bool { return c.Moved && c.App == w.app.ID }) {
		// The room of a move needs no entitlement.
		return
	}
	lenient := *w
	lenient.lastResort = w.selector == "fit"
	own, all := lenient.plansOn(node.ID, slices.Concat(killed, awaited), true)
	own = filter(own, func(p plan) bool {
		return slices.Equal(p.victims, idsOf(killed)) && slices.Equal(p.awaited, idsOf(awaited))
	})
	if (own == nil && all) || !w.mayClaim(a.Again) || !w.mayUse(node) {
		fail("%v, waiting for %v, on %s is not allowed", idsOf(killed), idsOf(awaited), node.ID)
	}
	plans, complete := w.plans(w.nodes, a.Again)
	if own == nil || !complete {
		e.seen["too many sets"]++
		return
	}
	chosen := own[0]
	e.seen[fmt.Sprint(min(len(killed), 2), " victims")]++
	for kind, is := range map[string]bool{
		"known end": awaited != nil, "capped": w.request.Caps != nil, "service": slices.ContainsFunc(killed, func(v run) bool { return v.app.Stateless }),
		"last resort": killed != nil && w.selector == "fit" && plans != nil && plans[0].lastResort,
		"alternative": w.alternative > 0, "in a domain": w.confined != nil, "lent": a.Selector == "lend", "moves": a.Selector == "compact" && killed != nil,
	} {
		if is {
			e.seen[kind]++
		}
	}
	// A claim that is placed again leaves the room of last round's others alone.
	earmarked := func(p plan) bool {
		return a.Again && slices.ContainsFunc(a.Plan.Memory.Claims, func(c memory.Claim) bool { return c.Node == p.node })
	}
	if free, found := find(plans, func(p plan) bool { return p.size() == 0 && !earmarked(p) }); found && chosen.size() > 0 {
		fail("%v is taken, but %s has room", chosen, free.node)
	}
	if free, found := find(plans, func(p plan) bool { return p.size() == 0 }); found && !a.Again && free.alternative < w.alternative {
		fail("alternative %d is used, but %d has room on %s", w.alternative, free.alternative, free.node)
	}
	among := w.nodes
	if a.Again {
		e.seen["again"]++
		w.everyWay, among = false, []wire.Node{node}
		plans, _ = w.plans(among, true)
	}
	// A gang's members are priced together, and the wait of a claim that is placed again is not priced anew.
	if !e.exact || a.Member || !w.exact() || chosen.size() == 0 || (a.Again && (awaited != nil || chosen.rank[0] == 0)) {
		return
	}
	choices, _ := w.choices(plans, among, a.Again)
	ties := func(p plan) bool { return byPriority(p, chosen) == 0 && (w.warned != nil || p.size() >= chosen.size()) }
	if !slices.ContainsFunc(choices, ties) {
		fail("it takes %v, but the twin takes one of %v", chosen, choices)
	}
}

func (w *twin) everyWayHolds(test func(*twin) bool) bool { return every(w.ways(), test) }

// exact reports whether the planner is meant to find the very best set.
func (w *twin) exact() bool {
	return w.selector != "compact" && w.everyWayHolds(func(way *twin) bool { return len(way.passedMaxima(nil)) == 0 && way.lendable(nil) })
}

func (e *examiner) checkUnserved(a claim.Answer, w *twin, fail func(string, ...any)) {
	w.noLastResort = a.Member
	plans, complete := w.plans(w.nodes, false)
	// Destinations are chosen greedily, and a lending limit is tried only on the best set.
	plans = filter(plans, func(p plan) bool {
		return p.size() == 0 || a.Waits || w.everyWayHolds(func(way *twin) bool { return way.lendable(nil) }) && (a.Selector != "compact" || p.size() == 1 && p.awaited == nil)
	})
	if a.Member {
		// Some tries at a gang leave out known ends, and the last resort.
		plans = filter(plans, func(p plan) bool { return p.awaited == nil })
	}
	switch {
	case !complete || (a.Member && a.Waits):
	case a.Waits:
		e.seen["waits"]++
		if plans == nil {
			fail("it is told to wait, but nothing works")
		} else if choices, mayWait := w.choices(plans, w.nodes, false); !mayWait && e.exact && w.exact() {
			fail("it is told to wait, but %v is allowed", choices[0])
		}
	case plans != nil:
		fail("it is left unserved, but %v works", plans[0])
	case w.mayClaim(false):
		e.seen["unserved"]++
	}
}

func (e *examiner) victimsIn(a claim.Answer, w *twin) (killed, awaited []run) {
	for _, choice := range a.Victims {
		switch v, _ := e.model.run(a.Plan.Containers[choice.Container].ID); {
		case choice.Awaited:
			awaited = append(awaited, v)
		case choice.Whole:
			killed, e.takenWhole[v.app.ID] = append(killed, w.stillRunning(v.app, killed)...), true
		default:
			killed = append(killed, v)
		}
	}
	return killed, awaited
}

// checkAllWereAsked leaves the planner no way to pass a request over without an answer that the twin has seen.
func (e *examiner) checkAllWereAsked(d *wire.Decision) {
	for _, u := range d.Unserved {
		app, _, _ := e.model.request(u.App, u.Request)
		losesAny := e.takenWhole[u.App] || slices.ContainsFunc(d.Events, func(event wire.Event) bool { return event.App == u.App && event.Type != wire.Cancel })
		for _, selector := range d.Policy.Selectors {
			// A gang is not tried if its queue may not have all of it, which only intra-queue never asks.
			key, asks := u.App+"/"+u.Request, selector != "opportunistic" && u.Reason != wire.InBackoff && u.Reason != wire.OverCap && u.Reason != wire.OverShare
			if app.MinContainers > 0 {
				key, asks = u.App, asks && selector == "intra-queue" && u.Reason != wire.NeverFits && e.asksEnough(app)
			}
			// Nor is one whose caps may keep it short, whatever else stops it first.
			asks = asks && (app.MinContainers == 0 || every(app.Requests, func(r wire.Request) bool { return r.Caps == nil }))
			// An app with no domain yet is tried only where its claims as a whole can go.
			if asks && app.Within == "" && !losesAny && len(e.plan.Memory.Strikes) == 0 && !d.Policy.ObserveOnly && !slices.Contains(e.asked[key], selector) {
				e.faults = append(e.faults, fmt.Sprintf("%s is unserved, and %s never tried it", key, selector))
			}
		}
	}
}

func (e *examiner) asksEnough(app *wire.App) bool {
	asked := int64(len(e.model.liveRuns(app)))
	for _, request := range e.model.requestsOf(app) {
		if slices.ContainsFunc(e.model.nodes, func(n wire.Node) bool {
			return e.model.admits(app, n, request) && covers(n.Capacity, request.Resources)
		}) {
			asked += countOf(request)
		}
	}
	return asked >= app.MinContainers
}

// requireSeen fails a test whose clusters did not lead to enough answers of these kinds.
func (e *examiner) requireSeen(t *testing.T, least int, kinds ...string) {
	t.Helper()
	t.Log(e.seen)
	for _, kind := range kinds {
		if e.seen[kind] < least || e.seen[kind] < e.seen["too many sets"] {
			t.Errorf("too few answers of the kind %q were checked: %v", kind, e.seen)
		}
	}
}

func bothThresholds(t *testing.T, test func(*testing.T, *examiner)) {
	t.Run("exact", func(t *testing.T) { test(t, newExaminer(nodes.DefaultThresholds)) })
	t.Run("shortcuts", func(t *testing.T) { test(t, newExaminer(small)) })
}

func (d dice) oneRequest() *wire.Snapshot {
	s := d.busyCluster(recipe{nodes: 3, scale: 1, chains: claimChains})
	app := d.newcomer("want", modelOf(s))
	app.MinContainers = 0
	s.Apps = append(s.Apps, app)
	return s
}

func TestPlannerAgreesWithTheTwinOnOneRequest(t *testing.T) {
	bothThresholds(t, func(t *testing.T, e *examiner) {
		forRandomCases(t, 1500, func(t *rapid.T) { e.decide(t, &service{}, dice{t}.oneRequest()) })
		e.requireSeen(t, 25, "1 victims", "2 victims", "unserved", "waits", "known end")
	})
}

func TestPlannerAgreesWithTheTwinOverSeveralRounds(t *testing.T) {
	bothThresholds(t, func(t *testing.T, e *examiner) {
		forRandomCases(t, 600, func(t *rapid.T) {
			d := dice{t}
			s := scheduler{Snapshot: d.smallContendedCluster(claimChains, 1), dying: map[string]int{}, killRounds: d.below(2)}
			// Scarce cores are what strands GPUs.
			if d.oneIn(4) {
				for _, r := range modelOf(s.Snapshot).runs {
					r.Resources["cpu"] *= 2
				}
			}
			var engine service
			for range 4 {
				if decision := &e.decide(t, &engine, s.Snapshot).Decision; d.oneIn(2) {
					s.obey(decision)
				} else {
					d.disturb(s.Snapshot, &engine)
				}
			}
		})
		e.requireSeen(t, 100, "0 victims", "1 victims", "2 victims", "unserved", "again", "waits", "beside a gathering")
		e.requireSeen(t, 20, "capped", "service", "last resort", "alternative", "in a domain", "lent", "moves")
	})
}

// Many requests of many sizes compete, so that whatever one failure leaves in a cache is met by the next.
func TestOneRequestsFailureNeverDecidesAnothers(t *testing.T) {
	bothThresholds(t, func(t *testing.T, e *examiner) {
		forRandomCases(t, 300, func(t *rapid.T) {
			d := dice{t}
			s := d.busyCluster(recipe{nodes: 5, scale: 1, chains: [][]string{{"fit"}, {"fit"}, {"balance"}, {"intra-queue"}}})
			m := modelOf(s)
			for i := range 12 {
				app := d.newcomer(fmt.Sprint("new", i), m)
				app.Requests[0].Count = max(d.between(1, 2), app.MinContainers)
				app.Requests[0].Resources = wire.Resources{"gpu": d.between(1, 4), "cpu": d.between(1, 24)}
				s.Apps = append(s.Apps, app)
			}
			e.decide(t, &service{}, s)
		})
		e.requireSeen(t, 200, "1 victims", "unserved")
	})
}

// After a first round the prices change, and the claim stays on its node unless another has room.
func TestAClaimKeepsItsNodeWhileThatWorks(t *testing.T) {
	kept := 0
	forRandomCases(t, 1000, func(t *rapid.T) {
		d := dice{t}
		s := d.oneRequest()
		s.Policy.OpportunisticGrace, s.Policy.MaxWait = new(seconds(15)), new(seconds(0))
		var engine service
		first := &engine.decide(t, s).Decision
		if len(first.Events) == 0 {
			return
		}
		warned := first.Claims[0].Victims
		s.Time = s.Time.Add(5 * time.Second)
		for _, r := range modelOf(s).runs {
			switch {
			case d.oneIn(3):
				r.CheckpointedAt = s.Time
			case d.oneIn(12):
				r.Protected = true
			case d.oneIn(12) && !slices.Contains(warned, r.ID):
				r.TerminatingSince = s.Time
			}
		}
		w := &twin{model: modelOf(s), selector: first.Claims[0].Selector, warned: warned}
		w.app, w.request, _ = w.model.request("want", "r")
		plans, _ := w.plans(w.nodes, true)
		stays := func(p plan) bool { return p.node == first.Claims[0].Node }
		second := newExaminer(nodes.DefaultThresholds).decide(t, &engine, s).Decision
		if slices.ContainsFunc(plans, stays) && !slices.ContainsFunc(plans, func(p plan) bool { return p.size() == 0 && !stays(p) }) {
			if kept++; len(second.Claims) != 1 || second.Claims[0].Node != first.Claims[0].Node {
				t.Fatalf("the claim moved from %s: %+v\n%s", first.Claims[0].Node, second.Claims, script.Of(s))
			}
		}
	})
	if kept < 100 {
		t.Errorf("only %d claims could stay", kept)
	}
}

// The borrower is over only in cores, which only the larger request lacks.
func TestASmallRequestDoesNotRuleOutALargerOneInALargeCluster(t *testing.T) {
	const count = 210
	quota := func(gpu, cpu int64) wire.Quota { return wire.Quota{Guaranteed: wire.Resources{"gpu": gpu, "cpu": cpu}} }
	s := &wire.Snapshot{Cluster: "test", Time: origin,
		Queues: []wire.Queue{{Name: "first", Priority: 1, Quota: quota(8, 16)}, {Name: "second", Quota: quota(8, 16)}, {Name: "borrower", Quota: quota(8*count, 8)}},
		Apps: []wire.App{
			{ID: "hog", Queue: "borrower"},
			{ID: "small", Queue: "first", Requests: []wire.Request{{ID: "r", Resources: wire.Resources{"gpu": 1, "cpu": 1}}}},
			{ID: "large", Queue: "second", Requests: []wire.Request{{ID: "r", Resources: wire.Resources{"gpu": 2, "cpu": 12}}}},
		}}
	for i := range count {
		node := fmt.Sprint("n", i)
		s.Nodes = append(s.Nodes, wire.Node{ID: node, Capacity: wire.Resources{"gpu": 8, "cpu": 16}})
		s.Apps[0].Containers = append(s.Apps[0].Containers, wire.Container{ID: "c" + node, Node: node, Resources: wire.Resources{"gpu": 8, "cpu": 8}})
	}
	if claims := decideOnce(t, s).Claims; !slices.ContainsFunc(claims, func(c wire.Claim) bool { return c.App == "large" && len(c.Victims) == 1 }) {
		t.Errorf("the larger request has no claim with a victim: %+v", claims)
	}
}
