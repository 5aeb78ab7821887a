package decode_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/preemptd/preemptd/internal/codec/decode"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	body, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func shuffled(s *wire.Snapshot, seed uint64) *wire.Snapshot {
	random := rand.New(rand.NewPCG(seed, 0))
	shuffle(random, s.Queues)
	shuffle(random, s.Nodes)
	shuffle(random, s.Apps)
	shuffle(random, s.Budgets)
	for _, app := range s.Apps {
		shuffle(random, app.Containers)
		shuffle(random, app.Requests)
	}
	return s
}

func BenchmarkSnapshot(b *testing.B) {
	run := func(name string, generate func() *wire.Snapshot) {
		b.Run(name, func(b *testing.B) {
			body := marshal(b, generate())
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := decode.Snapshot(body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, nodes := range []int{500, 5_000, 50_000} {
		run(fmt.Sprintf("batch-%d", nodes), func() *wire.Snapshot { return synth.Batch(nodes, 1) })
	}
	run("shuffled-5000", func() *wire.Snapshot { return shuffled(synth.Batch(5_000, 1), 1) })
	run("queues-5000", func() *wire.Snapshot { return synth.ManyQueues(5_000, 1) })
	run("unservable-50000", func() *wire.Snapshot { return synth.Unservable(50_000, 1) })
}

func BenchmarkFromWire(b *testing.B) {
	for _, nodes := range []int{50, 5_000} {
		b.Run(fmt.Sprintf("batch-%d", nodes), func(b *testing.B) {
			s := synth.Batch(nodes, 1)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := cluster.FromWire(s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
