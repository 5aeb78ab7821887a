package recall_test

import (
	"testing"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/recall"
	"github.com/preemptd/preemptd/internal/testing/script"
)

const waiting = `
	snapshot time=10s
	queue q gpu:8
	node n gpu:8
	app want queue=q
	ask r gpu:4 count=2
`

func TestAClaimIsRecalledAsFarAsItsRequestStillWaits(t *testing.T) {
	for lines, pending := range map[string]int64{"": 2, "ask r count=1\nrun n c@5s gpu:4": 1} {
		p := script.Plan(t, waiting+lines, &memory.Memory{Claims: []memory.Claim{{App: "want", Request: "r", Node: "n", Selector: "fit", Count: 2}}})
		if got := recall.Read(p, cost.NewTable(p)).Claims[0].Pending; got != pending {
			t.Errorf("%q: %d are pending, want %d", lines, got, pending)
		}
	}
}

func TestASecondStrikePausesAnAppUnlessItHasStartedSomething(t *testing.T) {
	for lines, paused := range map[string]bool{"": true, "run n c@5s gpu:1": false} {
		p := script.Plan(t, waiting+lines, &memory.Memory{
			Claims:  []memory.Claim{{App: "want", Request: "r", Node: "n", Selector: "fit", Count: 1, ReadySince: cluster.Unset}},
			Strikes: []memory.Strikes{{App: "want", Count: 1, Until: cluster.Unset}},
		})
		r := recall.Read(p, cost.NewTable(p))
		if r.Strike(&r.Claims[0]); (r.PausedUntil(0) != cluster.Unset) != paused {
			t.Errorf("%q: it is paused until %d", lines, r.PausedUntil(0))
		}
	}
}
