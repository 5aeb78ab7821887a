package preempt_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/nodes"
	"github.com/preemptd/preemptd/wire"
)

// disturb changes a cluster as nobody who obeyed would.
func (d dice) disturb(s *wire.Snapshot, engine *service) {
	s.Time = s.Time.Add(time.Duration(seconds(pick[int64](d, 5, 0, 10, 15, 15, 30, 100, 121))))
	for _, r := range modelOf(s).runs {
		switch d.below(60) {
		case 55:
			if !r.EndsBy.IsZero() {
				r.EndsBy = r.EndsBy.Add(150 * time.Second)
			}
		case 56:
			engine.reports.Offers = append(engine.reports.Offers, memory.Offer{App: r.app.ID, Container: r.ID})
		case 57:
			r.StartedAt = s.Time
		case 58:
			r.TerminatingSince = s.Time
		case 59:
			r.Protected = !r.Protected
		}
	}
	app := &s.Apps[d.below(len(s.Apps))]
	switch d.below(12) {
	case 3:
		s.Nodes = slices.Clone(s.Nodes)
		node := &s.Nodes[d.below(len(s.Nodes))]
		node.Capacity = wire.Resources{"gpu": node.Capacity["gpu"] * 3 / 4, "cpu": node.Capacity["cpu"]}
	case 4:
		s.Nodes = slices.Clone(s.Nodes)
		s.Nodes[d.below(len(s.Nodes))].Unschedulable = d.oneIn(2)
	case 5:
		app.Requests = nil
	case 6:
		if app.Queue != "" {
			app.Requests = []wire.Request{d.request("r", s)}
		}
	case 7:
		app.Containers = app.Containers[min(1, len(app.Containers)):]
	case 8:
		s.Epoch++
	case 9:
		s.Applied = new(d.between(0, int(engine.previous.ID)))
	case 10:
		s.Policy.Grace = new(seconds(pick[int64](d, 0, 5, 60)))
	case 11:
		s.Policy.ObserveOnly = new(d.oneIn(3))
	}
}

func TestPromisesHoldWhateverTheCallerDoes(t *testing.T) {
	forRandomCases(t, 300, func(t *rapid.T) {
		d := dice{t}
		s := d.contendedCluster(slices.Concat(claimChains, fifoChains, fifoChains))
		if d.oneIn(5) {
			s.Policy.ExecutionPolicy = new(wire.ExecutionShare)
		}
		engine := service{options: &claim.Options{Thresholds: pick(d, nodes.DefaultThresholds, small)}}
		var judge referee
		var story history
		for range 8 {
			result := decideRepeatably(t, &engine, s)
			story.add(s, result)
			if faults := judge.judge(s, result); faults != nil {
				t.Fatalf("%s\n%s", strings.Join(faults, "\n"), story)
			}
			d.disturb(s, &engine)
		}
	})
}

// untilUnchanged repeats a snapshot. A caller that does nothing must soon hear the same
// answer every time, or no deadline would ever come, and that round must leave nothing to store.
func untilUnchanged(t failer, s *wire.Snapshot) *wire.Decision {
	const mostRounds = 6
	var engine service
	var judge referee
	var story history
	for range mostRounds {
		before := engine.memory
		result := engine.decide(t, s)
		story.add(s, result)
		if faults := judge.judge(s, result); faults != nil {
			t.Fatalf("%s\n%s", strings.Join(faults, "\n"), story)
		}
		if !gocmp.Equal(before, result.Memory, cmpopts.EquateEmpty()) {
			continue
		}
		if !every(result.Decision.Events, func(e wire.Event) bool { return e.Repeat }) || len(result.Claims)+len(result.Preemptions) > 0 {
			t.Fatalf("the memory is the same, but there is news\n%s", story)
		}
		return &result.Decision
	}
	t.Fatalf("the memory keeps changing under %s\n%s", strings.Join(s.Policy.Selectors, "+"), story)
	return nil
}

func TestAnUnchangedClusterComesToOneAnswer(t *testing.T) {
	forRandomCases(t, 600, func(t *rapid.T) {
		untilUnchanged(t, dice{t}.contendedCluster(slices.Concat(claimChains, fifoChains)))
	})
}

// Nothing in the rules for one container depends on the unit of an amount, save
// the rounding of shares, which is why the twin is asked again.
func TestHugeAmountsArePlannedExactly(t *testing.T) {
	forRandomCases(t, 300, func(t *rapid.T) {
		s := dice{t}.oneRequest()
		enlarge := func(r wire.Resources) {
			for name := range r {
				r[name] *= 1<<54 + 1
			}
		}
		for _, q := range s.Queues {
			enlarge(q.Guaranteed)
		}
		for _, n := range s.Nodes {
			enlarge(n.Capacity)
		}
		for _, r := range modelOf(s).runs {
			enlarge(r.Resources)
		}
		enlarge(s.Apps[len(s.Apps)-1].Requests[0].Resources)
		newExaminer(nodes.DefaultThresholds).decide(t, &service{}, s)
	})
}

// A cluster that sends only its capacity is one node with every container on it.
func TestPromisesHoldOnACrowdedNode(t *testing.T) {
	forRandomCases(t, 25, func(t *rapid.T) {
		d := dice{t}
		s := d.busyCluster(recipe{nodes: 1, scale: 90, chains: claimChains, maxima: d.oneIn(3)})
		m := modelOf(s)
		for i := range 8 {
			app := d.newcomer(fmt.Sprint("new", i), m)
			app.Requests[0].Count = d.between(1, 4)
			s.Apps = append(s.Apps, app)
		}
		// The node is cut down to what it runs, so that every claim needs victims.
		addTo(s.Nodes[0].Capacity, m.freeNow(s.Nodes[0].ID), -1)
		untilUnchanged(t, s)
	})
}
