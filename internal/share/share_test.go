package share_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/internal/testing/script"
)

func TestSharesFollowTheManual(t *testing.T) {
	for _, test := range []struct{ name, cluster, ideal, fair string }{
		{"guarantees come first, and only fair lifts a leaf past its own", `
			queue a gpu:8
			queue b,c gpu:4
			app b queue=b
			run n b1@0s gpu:12
			app c queue=c
			run n c1@0s gpu:4
			ask r gpu:4
			app a queue=a
			ask r gpu:4`, "4 8 4", "4 6 6"},
		{"weights divide what lies beyond the guarantees", `
			queue a gpu:0 weight=3
			queue b gpu:0 weight=1
			queue c gpu:4
			app a queue=a
			ask r gpu:1 count=99
			app b queue=b
			ask r gpu:1 count=99`, "0 0 0", "12 4 0"},
		{"a max and a cap both bound demand", `
			queue a gpu:8 max=gpu:3
			queue b,c gpu:4
			cap qos gpu:2
			app a queue=a
			ask r gpu:1 count=99
			app b queue=b
			ask r gpu:1 count=99 caps=qos`, "3 2 0", "3 2 0"},
		{"guarantees past the capacity are scaled in proportion", `
			queue a gpu:24
			queue b gpu:8
			queue c gpu:0
			app a queue=a
			ask r gpu:1 count=99
			app b queue=b
			ask r gpu:1 count=99`, "12 4 0", "12 4 0"},
	} {
		t.Run(test.name, func(t *testing.T) {
			v := script.View(t, "node n gpu:16\n"+test.cluster, nil)
			shares, _ := share.Compute(v, false)
			var ideal, fair []string
			for _, s := range shares.Wire(v) {
				ideal, fair = append(ideal, fmt.Sprint(s.Ideal["gpu"])), append(fair, fmt.Sprint(s.Fair["gpu"]))
			}
			if strings.Join(ideal, " ") != test.ideal || strings.Join(fair, " ") != test.fair {
				t.Errorf("ideal is %v and fair %v, want %s and %s", ideal, fair, test.ideal, test.fair)
			}
		})
	}
}

func TestFillGivesAllThatTheVesselsTakeAndNoMore(t *testing.T) {
	vessels := []share.Vessel{{Limit: 2, Weight: 1}, {Limit: 100, Weight: 1}, {Limit: 100, Weight: 3}}
	new(share.Leveller).Fill(vessels, 22)
	if got := []int64{vessels[0].Has, vessels[1].Has, vessels[2].Has}; !slices.Equal(got, []int64{2, 5, 15}) {
		t.Errorf("they have %v", got)
	}
}
