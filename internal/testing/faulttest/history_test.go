package faulttest

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// history is all that the checker sees. Its lists are oldest first.
type history struct {
	rounds int
	// acknowledged is every 200 that left a replica, and heard those that reached the scheduler.
	acknowledged []wire.Decision
	heard        []heard
	surprises    []string
	// witnessed are the breaches that only a fault can see, while it lasts.
	witnessed findings
	// These two are read back from the service afterwards.
	stored      []stored
	preemptions []wire.Preemption
}

type heard struct {
	wire.Decision
	epoch int64
	// at is the time of the snapshot that the scheduler had just sent.
	at time.Time
}

type stored struct {
	wire.Decision
	snapshot wire.Snapshot
	replays  bool
}

func readHistory(t *testing.T, address string) (past history) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("reading the history: %v", err)
		}
	}
	service, err := client.New("http://" + address)
	must(err)
	ours := client.ListQuery{Scope: client.Scope{Cluster: clusterName}}
	for query := (client.DecisionQuery{ListQuery: ours}); ; {
		page, err := service.Decisions(t.Context(), query)
		must(err)
		for _, summary := range page.Items {
			decision, err := service.Decision(t.Context(), summary.ID)
			must(err)
			input, err := service.DecisionSnapshot(t.Context(), summary.ID)
			must(err)
			replay, err := service.Replay(t.Context(), summary.ID, wire.PolicyPatch{})
			must(err)
			round := stored{Decision: *decision, replays: replay.Identical}
			must(json.Unmarshal(input, &round.snapshot))
			past.stored = append(past.stored, round)
		}
		if query.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	// The list goes by the database's clock, which a fault sets back.
	slices.SortFunc(past.stored, func(a, b stored) int { return cmp.Compare(a.ID, b.ID) })
	for query := (client.PreemptionQuery{ListQuery: ours}); ; {
		page, err := service.Preemptions(t.Context(), query)
		must(err)
		past.preemptions = append(past.preemptions, page.Items...)
		if query.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	slices.Reverse(past.preemptions)
	return past
}
