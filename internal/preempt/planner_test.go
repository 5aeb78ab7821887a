package preempt_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/wire"
)

// firstPlans are those of the first selector in the chain that has any.
func firstPlans(s *wire.Snapshot, warned []string) []plan {
	for _, selector := range modelOf(s).policy.Selectors {
		if plans := twinOf(s, selector, warned).plans(); plans != nil {
			return plans
		}
	}
	return nil
}

func victimsOf(d *wire.Decision) (ids []string) {
	for _, e := range d.Events {
		if e.Type == wire.Warn || e.Type == wire.Kill {
			ids = append(ids, e.Container)
		}
	}
	slices.Sort(ids)
	return ids
}

// disagreement is "" if the decision is one of the best plans.
func disagreement(d *wire.Decision, plans []plan) string {
	switch {
	case plans == nil && len(d.Claims) == 0:
		return ""
	case plans == nil:
		return fmt.Sprintf("no set works, but there is a claim: %+v", d.Claims)
	}
	best := slices.MinFunc(plans, plan.compare)
	if len(d.Claims) != 1 {
		return fmt.Sprintf("%d claims, but the best is %v; unserved: %+v", len(d.Claims), best, d.Unserved)
	}
	chosen, ok := find(plans, func(p plan) bool { return p.node == d.Claims[0].Node && slices.Equal(p.victims, victimsOf(d)) })
	switch {
	case !ok:
		return fmt.Sprintf("%v on %s is not allowed; the best is %v", victimsOf(d), d.Claims[0].Node, best)
	case chosen.compare(best) != 0:
		return fmt.Sprintf("chose %v; the best is %v", chosen, best)
	}
	return ""
}

func (d dice) oneRequest() *wire.Snapshot {
	s := d.busyCluster(recipe{nodes: 3, scale: 1, chains: claimChains})
	app := d.newcomer("want", modelOf(s))
	app.MinContainers = 0
	s.Apps = append(s.Apps, app)
	return s
}

func TestPlannerAgreesWithTryingEverySet(t *testing.T) {
	cases, severalVictims := 0, 0
	forRandomCases(t, 3000, func(t *rapid.T) {
		s := dice{t}.oneRequest()
		decision := decideOnce(t, s)
		if fault := disagreement(decision, firstPlans(s, nil)); fault != "" {
			t.Fatalf("%s\n%s", fault, scriptOf(s))
		}
		cases++
		if len(decision.Events) > 1 {
			severalVictims++
		}
	})
	if severalVictims*20 < cases {
		t.Errorf("only %d of %d clusters needed several victims", severalVictims, cases)
	}
}

// Past 200 nodes only a shortlist is priced, but a set that works must still be found.
func TestPlannerFindsASetAmongManyNodes(t *testing.T) {
	forRandomCases(t, 500, func(t *rapid.T) {
		s := dice{t}.oneRequest()
		plans := firstPlans(s, nil)
		decision := decideOnce(t, withManyNodes(*s))
		if chosen := filter(plans, func(p plan) bool { return slices.Equal(p.victims, victimsOf(decision)) }); chosen != nil {
			plans = chosen
		}
		if fault := disagreement(decision, plans); fault != "" {
			t.Fatalf("%s\n%s", fault, scriptOf(s))
		}
	})
}

// After a first round the prices change. The claim keeps its node, and the
// victims that were warned cost nothing.
func TestPlannerAgreesInASecondRound(t *testing.T) {
	forRandomCases(t, 1500, func(t *rapid.T) {
		d := dice{t}
		s := d.oneRequest()
		s.Policy.OpportunisticGrace = new(seconds(15))
		var engine service
		first := &engine.decide(t, s).Decision
		if len(first.Events) == 0 {
			return
		}
		before := scriptOf(s)
		s.Time = s.Time.Add(5 * time.Second)
		for _, r := range modelOf(s).runs {
			switch {
			case d.oneIn(3):
				r.CheckpointedAt = s.Time
			case d.oneIn(12):
				r.Protected = true
			case d.oneIn(12) && !slices.Contains(victimsOf(first), r.ID):
				r.TerminatingSince = s.Time
			}
		}
		plans := twinOf(s, first.Claims[0].Selector, victimsOf(first)).plans()
		kept := filter(plans, func(p plan) bool { return p.node == first.Claims[0].Node })
		free := func(p plan) bool { return p.victims == nil }
		switch {
		case kept == nil:
			return
		case slices.ContainsFunc(kept, free) || !slices.ContainsFunc(plans, free):
			plans = kept
		}
		if fault := disagreement(&engine.decide(t, s).Decision, plans); fault != "" {
			t.Fatalf("%s\nfirst round, with victims %v:\n%s\nsecond round:\n%s", fault, victimsOf(first), before, scriptOf(s))
		}
	})
}

// missedPlan returns a set that would serve a request under fit once a decision has been carried out.
func missedPlan(s *wire.Snapshot, d *wire.Decision, u wire.Unserved) (plan, bool) {
	h := &hearing{model: modelOf(s), decision: d, orders: map[string]wire.Event{}}
	h.readEvents()
	after := *s
	after.Apps, after.Budgets = nil, slices.Clone(s.Budgets)
	for i, budget := range after.Budgets {
		after.Budgets[i].Allowed -= int64(len(filter(h.victims, func(v run) bool { return v.Budget == budget.Name })))
	}
	for _, app := range s.Apps {
		app.Containers = filter(app.Containers, func(c wire.Container) bool { return h.orders[c.ID].Container == "" })
		app.Requests = filter(app.Requests, func(r wire.Request) bool { return app.ID == u.App && r.ID == u.Request })
		after.Apps = append(after.Apps, app)
	}
	holds := wire.App{ID: "holds"}
	for _, c := range d.Claims {
		_, request, _ := h.request(c.App, c.Request)
		holds.Containers = append(holds.Containers, slices.Repeat([]wire.Container{{Node: c.Node, Resources: request.Resources}}, int(c.Count))...)
	}
	after.Apps = append(after.Apps, holds)
	w := twinOf(&after, "fit", nil)
	w.claimed = map[string]wire.Resources{}
	for _, q := range w.path(u.Queue) {
		w.claimed[q] = h.claimed(q, "")
	}
	return find(w.plans(), func(plan) bool { return true })
}

// requireNoRoomIsTrue lets many requests compete under fit until the answer stands.
func requireNoRoomIsTrue(t *rapid.T, r recipe, requests int64) {
	const mostChecked = 3
	d := dice{t}
	s := d.busyCluster(r)
	m := modelOf(s)
	for i := range requests {
		app := d.newcomer(fmt.Sprint("new", i), m)
		app.MinContainers, app.Requests[0].Count = 0, d.between(1, 3)
		app.Requests[0].Resources = wire.Resources{"gpu": d.between(1, 8), "cpu": d.between(1, 24)}
		s.Apps = append(s.Apps, app)
	}
	decision := untilUnchanged(t, s)
	left := filter(decision.Unserved, func(u wire.Unserved) bool { return u.Reason == wire.NoRoom })
	for _, u := range left[:min(len(left), mostChecked)] {
		if missed, found := missedPlan(s, decision, u); found {
			t.Fatalf("%s is told no_room, but %v works\n%s%s", u.App, missed, scriptOf(s), strings.Join(victimsOf(decision), " "))
		}
	}
}

func TestNoRoomMeansThatNoSetWorks(t *testing.T) {
	forRandomCases(t, 500, func(t *rapid.T) {
		requireNoRoomIsTrue(t, recipe{nodes: 5, scale: 1, chains: [][]string{{"fit"}}}, 6)
	})
}

// These clusters are past the sizes at which every node, and every shape of request, is priced.
func TestNoRoomMeansThatNoSetWorksInALargeCluster(t *testing.T) {
	forRandomCases(t, 6, func(t *rapid.T) {
		requireNoRoomIsTrue(t, recipe{fewestNodes: 220, nodes: 260, scale: 1, chains: [][]string{{"fit"}}}, 90)
	})
}
