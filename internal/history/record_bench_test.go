package history

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

// BenchmarkRecording is the work that the history adds to a round of 5,000 nodes, outside Postgres.
func BenchmarkRecording(b *testing.B) {
	c, err := cluster.FromWire(synth.Batch(5000, 1))
	if err != nil {
		b.Fatal(err)
	}
	result, err := preempt.Decide(b.Context(), c, preempt.Round{ID: 1, Time: c.Time, Policy: round.PolicyOf(wire.PolicyPatch{}, wire.PolicyPatch{})})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		Round{Cluster: c, ID: 1, Time: c.Time}.Queue(&pgx.Batch{}, result, StandingOf(c, result), nil)
	}
}
