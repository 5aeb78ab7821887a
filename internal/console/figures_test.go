package console

import (
	"testing"

	"github.com/preemptd/preemptd/wire"
)

func TestSecondsKeepTheTwoLargestUnits(t *testing.T) {
	for total, want := range map[int64]string{
		0: "0s", 59: "59s", 60: "1m", 90: "1m 30s", 3605: "1h", 3725: "1h 2m", 26*3600 + 61: "1d 2h", 1000*86400 + 3600: "1,000d",
	} {
		if got := seconds(total); got != want {
			t.Errorf("%d seconds are %q, want %q", total, got, want)
		}
	}
}

func TestHarmCountsWithheldVictimsAndNoCancels(t *testing.T) {
	got := harmOf(&wire.Decision{
		Events:   []wire.Event{{Type: wire.Kill, LostSeconds: 10}, {Type: wire.Cancel}},
		Observed: []wire.Event{{Type: wire.Warn, LostSeconds: 5}},
		Claims:   []wire.Claim{{Count: 3}, {Count: 1}},
	})
	if want := (harm{Victims: 2, LostSeconds: 15, Claimed: 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
