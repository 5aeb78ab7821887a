package preempt_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/codec/encode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

var everyClaimSelector = []string{"fit", "balance", "intra-queue", "opportunistic"}

// benchRounds times a cluster's first round, and a later one that repeats its warnings.
func benchRounds(b *testing.B, snapshot func() *wire.Snapshot, selectors []string) {
	b.Helper()
	s := snapshot()
	c, err := cluster.FromWire(s)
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
	first := preempt.Round{ID: 1, Time: c.Time, Policy: round.PolicyOf(s.Policy, wire.PolicyPatch{Selectors: selectors})}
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
		{"hopelessGangs", withHopelessGangs, 5000},
		{"settled", settled, 5000},
		{"racks", rackBoundGangs, 5000},
		{"racksServed", ownersOfRacks, 5000},
	}
	for _, shape := range shapes {
		for _, size := range []int{shape.size / 10, shape.size} {
			b.Run(fmt.Sprintf("%s=%d", shape.name, size), func(b *testing.B) {
				benchRounds(b, func() *wire.Snapshot { return shape.make(size, 1) }, everyClaimSelector)
			})
		}
	}
}

// Each of these is a Batch cluster with something added. It is timed beside
// the plain one, from JSON to JSON, and "ratio" is how many times as long it takes.
func BenchmarkBesideOrdinary(b *testing.B) {
	shapes := []struct {
		name  string
		make  func(nodes int, seed uint64) *wire.Snapshot
		nodes int
	}{
		{"roundLimit", pastRoundLimit, 2000},
		{"priorities", distinctPriorities, 5000},
		{"users", manyUsers, 5000},
		{"selectors", overlappingSelectors, 5000},
		{"racks", rackBoundGangs, 5000},
		{"racksServed", ownersOfRacks, 5000},
	}
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			ordinary, awkward := timer(b, synth.Batch(shape.nodes, 1)), timer(b, shape.make(shape.nodes, 1))
			var plain, slow time.Duration
			for b.Loop() {
				plain, slow = plain+ordinary(), slow+awkward()
			}
			b.ReportMetric(float64(slow.Milliseconds())/float64(b.N), "ms")
			b.ReportMetric(float64(slow)/float64(plain), "ratio")
		})
	}
}

// timer returns a function that times a first round of s.
func timer(b *testing.B, s *wire.Snapshot) func() time.Duration {
	body, err := json.Marshal(s)
	if err != nil {
		b.Fatal(err)
	}
	return func() time.Duration {
		start := b.Elapsed()
		c, err := decode.Snapshot(body)
		if err != nil {
			b.Fatal(err)
		}
		result, err := preempt.Decide(b.Context(), c, preempt.Round{ID: 1, Time: c.Time, Policy: round.PolicyOf(c.Policy, wire.PolicyPatch{})})
		if err != nil {
			b.Fatal(err)
		}
		encode.Decision(&result.Decision)
		return b.Elapsed() - start
	}
}
