package gather_test

import (
	"testing"

	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/gather"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/testing/script"
)

func TestRoomIsGatheredWhereItIsLikelyToComeFreeFirst(t *testing.T) {
	for lines, want := range map[string]string{
		"":                  "young",
		"set o endsBy=1m":   "old",
		"set y protected":   "old",
		"set y,o protected": "",
	} {
		p := script.Plan(t, `
			queue a gpu:8
			queue b gpu:0
			node old,young gpu:8
			app job queue=b
			run old o@-9h gpu:4
			run young y@-10m gpu:4
			app want queue=a
			ask r gpu:8 pendingSince=-2h
		`+lines, nil)
		g, r := gather.New(p, cost.NewTable(p)), &p.Requests[0]
		g.Hold(gather.Unit{App: r.App, Request: r}, "fit", []*plan.Request{r}, 0, func(*plan.Request) int64 { return 1 })
		claims, _ := g.Record()
		var got string
		for _, c := range claims {
			got += c.Node
		}
		if got != want {
			t.Errorf("%q: it gathers on %q, want %q", lines, got, want)
		}
	}
}
