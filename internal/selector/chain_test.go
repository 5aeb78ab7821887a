package selector_test

import (
	"testing"

	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/internal/testing/script"
)

func TestEachSelectorTakesOnlyFromWhomItMay(t *testing.T) {
	want := map[string]string{
		"fit": "borrowed", "balance": "borrowed", "fifo": "borrowed", "fifo-balance": "borrowed",
		"intra-queue": "own", "priority": "lower", "opportunistic": "", "compact": "", "lend": "",
	}
	for _, name := range selector.Names() {
		v := script.View(t, `
			policy selectors=`+name+`
			queue a gpu:16 priority=1
			queue guest gpu:0 priority=2
			queue low gpu:8
			node n1,n2,n3 gpu:8
			app guest queue=guest
			run n1 borrowed@-1m gpu:8
			app low queue=low
			run n2 lower@-1m gpu:8
			app own queue=a
			run n3 own@-1m gpu:8
			app want queue=a priority=1
			ask r gpu:8`, nil)
		shares, _ := share.Compute(v, false)
		selection, err := selector.Run(t.Context(), v, shares, claim.Defaults)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, victim := range selection.Victims {
			got += v.Containers[victim.Container].ID
		}
		if taken, listed := want[name]; got != taken || !listed {
			t.Errorf("%s takes %q, want %q", name, got, taken)
		}
	}
}
