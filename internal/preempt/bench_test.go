package preempt_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

var everyClaimSelector = []string{"fit", "balance", "intra-queue", "opportunistic"}

// benchRounds times a cluster's first round, and a later one that repeats its warnings.
func benchRounds(b *testing.B, snapshot func() *wire.Snapshot, selectors []string) {
	b.Helper()
	c, err := cluster.FromWire(snapshot())
	if err != nil {
		b.Fatal(err)
	}
	decide := func(b *testing.B, round preempt.Round) *preempt.Result {
		result, err := preempt.Decide(b.Context(), c, round)
		if err != nil {
			b.Fatal(err)
		}
		return result
	}
	measure := func(round preempt.Round) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			var result *preempt.Result
			for b.Loop() {
				result = decide(b, round)
			}
			b.ReportMetric(float64(len(result.Decision.Events)), "events")
			b.ReportMetric(float64(len(result.Decision.Unserved)), "unserved")
		}
	}
	first := preempt.Round{ID: 1, Time: c.Time, Policy: wire.DefaultPolicy().With(wire.PolicyPatch{Selectors: selectors})}
	b.Run("first", measure(first))
	b.Run("later", func(b *testing.B) {
		later := first
		later.ID, later.Time = 2, c.Time.Add(wire.Duration(3*time.Second))
		later.Previous, later.Memory = memory.Previous{ID: 1, Time: c.Time}, decide(b, first).Memory
		measure(later)(b)
	})
}

func BenchmarkDecide(b *testing.B) {
	chains := []struct {
		name      string
		selectors []string
	}{{"fifo", []string{"fifo"}}, {"default", nil}, {"all", everyClaimSelector}}
	for _, chain := range chains {
		for _, nodes := range []int{500, 5000, 50000} {
			b.Run(fmt.Sprintf("%s/nodes=%d", chain.name, nodes), func(b *testing.B) {
				benchRounds(b, func() *wire.Snapshot { return synth.Batch(nodes, 1) }, chain.selectors)
			})
		}
	}
}

// Each shape comes in two sizes a factor of ten apart, to show how its time grows.
func BenchmarkHardShapes(b *testing.B) {
	shapes := []struct {
		name string
		make func(size int, seed uint64) *wire.Snapshot
		size int
	}{
		{"queues", synth.ManyQueues, 5000},
		{"depth", synth.DeepTree, 200},
		{"containersPerNode", synth.SmallContainers, 1000},
		{"unservable", synth.Unservable, 50000},
		{"gang", synth.Gangs, 1000},
		{"hopelessInBatch", withHopelessRequests, 5000},
		{"distinctInBatch", withDistinctSizes, 5000},
		{"capacityOnly", asOneNode, 5000},
	}
	for _, shape := range shapes {
		for _, size := range []int{shape.size / 10, shape.size} {
			b.Run(fmt.Sprintf("%s=%d", shape.name, size), func(b *testing.B) {
				benchRounds(b, func() *wire.Snapshot { return shape.make(size, 1) }, everyClaimSelector)
			})
		}
	}
}

// withHopelessRequests gives the starved queues one more request for each node.
// Each has its own size, just short of a whole node, and every node runs a daemon.
func withHopelessRequests(nodes int, seed uint64) *wire.Snapshot {
	s := synth.Batch(nodes, seed)
	var starved []string
	for _, app := range s.Apps {
		if len(app.Requests) > 0 {
			starved = append(starved, app.Queue)
		}
	}
	daemons := wire.App{ID: "daemons"}
	for i, node := range s.Nodes {
		size := maps.Clone(node.Capacity)
		size["memory"] -= int64(i)
		daemons.Containers = append(daemons.Containers, wire.Container{ID: "daemon-" + node.ID, Node: node.ID, Resources: wire.Resources{"vcores": 1}})
		s.Apps = append(s.Apps, wire.App{
			ID: fmt.Sprint("hopeless-", i), Queue: starved[i%len(starved)], Requests: []wire.Request{{ID: "r", Resources: size}},
		})
	}
	s.Apps = append(s.Apps, daemons)
	return s
}

// withDistinctSizes gives every pending container a request and a size of its own.
func withDistinctSizes(nodes int, seed uint64) *wire.Snapshot {
	s, shaved := synth.Batch(nodes, seed), int64(0)
	for i := range s.Apps {
		var requests []wire.Request
		for _, request := range s.Apps[i].Requests {
			for range request.Count {
				size := maps.Clone(request.Resources)
				shaved++
				size["memory"] -= shaved % 2048
				requests = append(requests, wire.Request{ID: fmt.Sprint("r", shaved), Resources: size})
			}
		}
		s.Apps[i].Requests = requests
	}
	return s
}

// asOneNode leaves out the node list, as a caller may.
func asOneNode(nodes int, seed uint64) *wire.Snapshot {
	s := synth.Batch(nodes, seed)
	s.Capacity = wire.Resources{}
	for _, node := range s.Nodes {
		for name, amount := range node.Capacity {
			s.Capacity[name] += amount
		}
	}
	s.Nodes = nil
	for _, app := range s.Apps {
		for i := range app.Containers {
			app.Containers[i].Node = ""
		}
	}
	return s
}
