package preempt_test

import (
	"cmp"
	"context"
	"flag"
	"os"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

var (
	update = flag.Bool("update", false, "rewrite the golden transcripts")
	effort = flag.Int("effort", 1, "multiply the number of random cases")
)

// origin is the time from which every test counts.
var origin = script.Origin

func TestMain(m *testing.M) {
	// These are defaults: the command line is parsed later. -rapid.seed=0 picks a new seed.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true", "rapid.shrinktime": "5s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func forRandomCases(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	if err := flag.Set("rapid.checks", strconv.Itoa(cases**effort)); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// service carries one cluster from round to round, as the store does.
type service struct {
	previous memory.Previous
	memory   memory.Memory
	reports  memory.Reports
	// options are nil for those of a real round.
	options *claim.Options
}

// try decides a round and keeps nothing of it.
func (s *service) try(t failer, snapshot *wire.Snapshot) *preempt.Result {
	t.Helper()
	c, err := cluster.FromWire(snapshot)
	if err != nil {
		t.Fatalf("%v\n%s", err, script.Of(snapshot))
	}
	next := preempt.Round{ID: s.previous.ID + 1, Previous: s.previous, Memory: s.memory, Reports: s.reports}
	if err := next.Admit(c, snapshot.Time, wire.PolicyPatch{}); err != nil {
		t.Fatalf("%v", err)
	}
	taskApps := preempt.TaskApps(c, &s.memory)
	reports := &next.Reports
	reports.Checkpoints = slices.DeleteFunc(slices.Clone(reports.Checkpoints), func(saved memory.Checkpoint) bool {
		return !slices.Contains(taskApps, saved.App)
	})
	reports.ForeignApplied = snapshot.Applied != nil && *snapshot.Applied > s.previous.ID
	result, err := preempt.DecideWith(context.Background(), c, next, *cmp.Or(s.options, &claim.Defaults))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return result
}

func (s *service) decide(t failer, snapshot *wire.Snapshot) *preempt.Result {
	t.Helper()
	result := s.try(t, snapshot)
	s.previous, s.memory, s.reports.UndeliveredSince = result.Previous, result.Memory, 0
	s.reports.Offers = slices.DeleteFunc(slices.Clone(s.reports.Offers), func(offer memory.Offer) bool {
		return slices.Contains(result.TakenOffers, offer)
	})
	return result
}

func decideOnce(t failer, snapshot *wire.Snapshot) *wire.Decision {
	t.Helper()
	return &new(service).try(t, snapshot).Decision
}
