package preempt_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/nodes"
	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

// addPlacement turns on some of topology, alternatives, lending, past usage, drains and moves.
func (d dice) addPlacement(s *wire.Snapshot) {
	racks, cards, drains, moves := d.oneIn(2), d.oneIn(2), d.oneIn(4), d.oneIn(2)
	for i := range s.Nodes {
		node := &s.Nodes[i]
		node.Labels = map[string]string{"card": pick(d, "old", "new"), "block": pick(d, "b1", "b1", "b2")}
		if !d.oneIn(10) {
			node.Labels["rack"] = pick(d, "x", "y", "z")
		}
		if drains && d.oneIn(3) {
			node.DrainBy = origin.Add(time.Duration(seconds(pick[int64](d, 100, 160, 3600, -10))))
		}
	}
	for i := range s.Apps {
		app := &s.Apps[i]
		if racks && d.oneIn(2) {
			app.Within, app.PreferWithin = pick(d, "rack", "rack", "block", ""), pick(d, nil, nil, []string{"rack"}, []string{"rack", "block"})
		}
		if app.Movable = moves && !d.oneIn(4); app.Movable && d.oneIn(6) {
			app.MoveSelector = map[string]string{"card": "old"}
		}
		if moves {
			// Room that is scattered is what a move is for.
			app.Containers = slices.DeleteFunc(app.Containers, func(wire.Container) bool { return d.oneIn(4) })
		}
		for r := range app.Requests {
			d.addWays(&app.Requests[r], cards, drains, moves)
		}
	}
	for i := range s.Queues {
		if d.oneIn(8) {
			s.Queues[i].LendingLimit = wire.Resources{"gpu": d.between(0, 6)}
		}
		if d.oneIn(10) {
			s.Queues[i].Weight = new(pick(d, 2, 0, 0.5))
		}
	}
	if d.oneIn(4) {
		s.Policy.UsageHalfLife = new(seconds(pick[int64](d, 60, 3600)))
	}
	if !every(s.Policy.Selectors, byAmount) {
		s.Policy.Selectors = slices.Clone(s.Policy.Selectors)
		if moves {
			s.Policy.Selectors, s.Policy.GatherAfter = append(s.Policy.Selectors, "compact"), new(seconds(pick[int64](d, 0, 60)))
		}
		if d.oneIn(2) {
			s.Policy.Selectors = append(s.Policy.Selectors, "lend")
		}
	}
}

func (d dice) addWays(r *wire.Request, cards, drains, moves bool) {
	if cards && d.oneIn(2) {
		r.NodeSelector = map[string]string{"card": "new"}
		for range d.between(1, 2) {
			r.Alternatives = append(r.Alternatives, pick(d,
				wire.Alternative{NodeSelector: map[string]string{"card": "old"}},
				wire.Alternative{Resources: wire.Resources{"gpu": d.between(1, 6), "cpu": 2}},
				wire.Alternative{Resources: wire.Resources{"gpu": d.between(1, 6), "cpu": 1}, NodeSelector: map[string]string{}}))
		}
	}
	if drains && d.oneIn(2) {
		r.Duration = seconds(pick[int64](d, 60, 1200))
	}
	if moves && !d.oneIn(4) {
		r.PendingSince = d.ago(400)
		r.Resources = wire.Resources{"gpu": d.between(4, 8), "cpu": r.Resources["cpu"]}
	}
}

// checkPlacement holds a round to the rules on topology, alternatives, lending and drains.
func (h *hearing) checkPlacement() {
	domains, ways := map[string]string{}, map[string]int64{}
	for _, c := range h.decision.Claims {
		app, _, _ := h.request(c.App, c.Request)
		h.require(c.Selector != "lend" || len(c.Victims) == 0, "%s/%s borrows, and has victims", c.App, c.Request)
		h.require(h.node(c.Node).DrainBy.IsZero() || !gathers(c), "%s/%s gathers on a node that drains", c.App, c.Request)
		if way, known := ways[c.App+"/"+c.Request]; app.MinContainers > 0 && !gathers(c) {
			h.require(!known || way == c.Alternative, "gang %s runs %s in two ways", c.App, c.Request)
			ways[c.App+"/"+c.Request] = c.Alternative
		}
		if app.Within == "" || h.moves(c) {
			continue
		}
		domain := h.node(c.Node).Labels[app.Within]
		labelled := filter(h.liveRuns(app), func(r run) bool { return h.node(r.Node).Labels[app.Within] != "" })
		h.require(labelled == nil || slices.ContainsFunc(labelled, func(r run) bool { return h.node(r.Node).Labels[app.Within] == domain }),
			"%s claims in %s, where it does not run", c.App, domain)
		h.require(domains[c.App] == "" || domains[c.App] == domain, "%s claims in both %s and %s", c.App, domain, domains[c.App])
		domains[c.App] = domain
	}
	for _, r := range filter(h.runs, run.live) {
		h.checkDrain(r)
	}
}

func (h *hearing) due(r run) bool {
	by := h.node(r.Node).DrainBy
	endsFirst := !r.EndsBy.IsZero() && !r.EndsBy.After(by) && h.since(r.EndsBy) < time.Duration(h.policy.StuckAfter)
	return !by.IsZero() && !endsFirst && !h.Time.Before(by.Add(-h.grace(r, "drain")-time.Duration(h.policy.MaxGap)))
}

func (h *hearing) checkDrain(r run) {
	e, ordered := h.orders[r.ID]
	if e.Selector == "drain" {
		h.require(slices.ContainsFunc(h.unit(r), h.due), "%s is drained too soon", r.ID)
	}
	named := slices.ContainsFunc(h.decision.Notices, func(n wire.Notice) bool {
		return n.Code == wire.NoticeDrainBlocked && n.Node == r.Node && (strings.Contains(n.Message, " "+r.ID+" (") || strings.Contains(n.Message, "and more"))
	})
	h.require(!h.due(r) || ordered || named || h.policy.ObserveOnly, "%s is left on a node that drains, with no notice", r.ID)
}

// moves reports whether a claim is for a container that moves.
func (h *hearing) moves(c wire.Claim) bool {
	r, isContainer := h.run(c.Request)
	return isContainer && r.running()
}

func (h *hearing) checkMove(c wire.Claim) {
	r, _ := h.run(c.Request)
	h.require(r.leaving() || h.orders[r.ID].MoveTo == c.Node, "%s has room held on %s, and is not told to move there", r.ID, c.Node)
	h.require(r.leaving() || h.mayMove(r, h.node(c.Node)), "%s may not move to %s", r.ID, c.Node)
	h.require(c.Selector == "compact" && c.Count == 1 && c.Ready == 0, "the claim for the move of %s is %+v", r.ID, c)
	h.claimsOn[c.Node] = append(h.claimsOn[c.Node], sizedClaim{c, r.Resources})
}

// With one container to a node and whole nodes asked for, the cheapest rack is a matter of sorting.
func TestARackIsChosenAsAWhole(t *testing.T) {
	for name, thresholds := range map[string]nodes.Thresholds{"exact": nodes.DefaultThresholds, "shortcuts": small} {
		t.Run(name, func(t *testing.T) {
			forRandomCases(t, 300, func(t *rapid.T) {
				d, eight := dice{t}, wire.Resources{"gpu": 8}
				count := d.between(1, 4)
				s := &wire.Snapshot{Cluster: "test", Time: origin,
					Queues: []wire.Queue{{Name: "a", Quota: wire.Quota{Guaranteed: wire.Resources{"gpu": 32}}}, {Name: "b"}},
					Apps: []wire.App{{ID: "hog", Queue: "b"},
						{ID: "want", Queue: "a", Within: "rack", MinContainers: count, Requests: []wire.Request{{ID: "r", Resources: eight, Count: count}}}}}
				cheapest := int64(math.MaxInt64)
				for rack := range d.between(1, 9) {
					var ages []int64
					for n := range d.between(1, 5) {
						node, age := fmt.Sprint("n", rack, "-", n), d.between(1, 5000)
						s.Nodes = append(s.Nodes, wire.Node{ID: node, Capacity: eight, Labels: map[string]string{"rack": fmt.Sprint(rack)}})
						c := wire.Container{ID: "c" + node, Node: node, Resources: eight, StartedAt: origin.Add(-time.Duration(seconds(age))), Protected: d.oneIn(3)}
						if d.oneIn(6) {
							ages = append(ages, 0)
							continue
						}
						if s.Apps[0].Containers = append(s.Apps[0].Containers, c); !c.Protected {
							ages = append(ages, age)
						}
					}
					if slices.Sort(ages); int64(len(ages)) >= count {
						var total int64
						for _, age := range ages[:count] {
							total += age
						}
						cheapest = min(cheapest, total)
					}
				}
				engine := service{options: &claim.Options{Thresholds: thresholds}}
				result, lost := engine.decide(t, s), int64(0)
				for _, e := range result.Decision.Events {
					lost += e.LostSeconds
				}
				if len(result.Decision.Claims) == 0 {
					lost = math.MaxInt64
				}
				if lost != cheapest {
					t.Fatalf("it loses %d s, and the cheapest rack %d\n%s%s", lost, cheapest, script.Of(s), transcriptOf(result))
				}
			})
		})
	}
}

// The sum is held to adding up second by second, whatever the rounds' times.
func TestPastUsageAddsUpAndHalves(t *testing.T) {
	forRandomCases(t, 100, func(t *rapid.T) {
		d, halfLife := dice{t}, int64(600)
		s := &wire.Snapshot{Cluster: "test", Time: origin, Capacity: wire.Resources{"gpu": 100}, Policy: wire.PolicyPatch{UsageHalfLife: new(seconds(halfLife)), MaxGap: new(seconds(120))},
			Queues: []wire.Queue{{Name: "a", Quota: wire.Quota{Guaranteed: wire.Resources{"gpu": 10}}}},
			Apps:   []wire.App{{ID: "job", Queue: "a", Containers: []wire.Container{{ID: "c"}}}}}
		var engine service
		want := 0.0
		for range 10 {
			used, gap := pick[int64](d, 30, 30, 5, 90), pick[int64](d, 10, 120, 0, 121, 3000)
			s.Apps[0].Containers[0].Resources = wire.Resources{"gpu": used}
			if got := float64(engine.decide(t, s).Decision.Shares[0].PastUsage["gpu"]); math.Abs(got-want) > 2+want/1000 {
				t.Fatalf("the sum is %v, and should be %v", got, want)
			}
			for range gap {
				if want *= math.Exp2(-1 / float64(halfLife)); gap <= 120 {
					want += float64(max(used-10, 0))
				}
			}
			s.Time = s.Time.Add(time.Duration(seconds(gap)))
		}
	})
}
