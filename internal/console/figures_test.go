package console

import (
	"testing"

	"github.com/preemptd/preemptd/wire"
)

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
