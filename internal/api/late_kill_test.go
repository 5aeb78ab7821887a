package api_test

import (
	"testing"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// The scheduler carries out a kill that the next round has already cancelled.
func TestAKillThatFollowsItsCancelRecordsItsLoss(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	for _, second := range []int{0, 20, 25, 30} {
		s := servicetest.Contended("prod", second)
		if second >= 25 {
			s.Apps[1].Requests = nil
		}
		if second == 30 {
			s.Apps[0].Containers = s.Apps[0].Containers[:1]
		}
		orPanic(o.api.Decide(t.Context(), s))
	}
	rows := o.preemptions(client.PreemptionQuery{})
	if len(rows) != 1 || rows[0].State != wire.PreemptionKilled || rows[0].LostSeconds != 85 {
		t.Errorf("want one kill that lost 85 s: %+v", rows)
	}
}
