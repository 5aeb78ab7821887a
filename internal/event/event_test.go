package event_test

import (
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/event"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

const oneContainer = `
	queue q gpu:0
	node n gpu:8
	app job queue=q
	run n c@-1h gpu:8
`

func order(t *testing.T, lines string, open []memory.Preemption, needed bool) *event.Orders {
	t.Helper()
	var remembered *memory.Memory
	if open != nil {
		remembered = &memory.Memory{Open: open}
	}
	var victims []*selector.Victim
	if needed {
		victims = append(victims, &selector.Victim{Selector: plan.Selector{Name: "fit", Grace: wire.Duration(15 * time.Second)}})
	}
	return event.Order(script.View(t, oneContainer+lines, remembered), victims)
}

func TestAKillComesOnlyAfterAWarningThatWasHeardAndIsStillNeeded(t *testing.T) {
	first := order(t, "", nil, true)
	if e := first.Events[0]; e.Type != wire.Warn || !e.Deadline.Equal(script.Origin.Add(15*time.Second)) {
		t.Fatalf("the first event is %+v", e)
	}
	for _, test := range []struct {
		name, lines string
		needed      bool
		want        wire.EventType
		deadline    time.Duration
	}{
		{"before the deadline", "snapshot time=14s", true, wire.Warn, 15 * time.Second},
		{"at the deadline", "snapshot time=15s", true, wire.Kill, 15 * time.Second},
		{"no longer needed", "snapshot time=15s", false, wire.Cancel, 0},
		{"never applied", "snapshot time=15s applied=0", true, wire.Warn, 30 * time.Second},
		{"under a new leader", "snapshot time=15s epoch=1", true, wire.Warn, 30 * time.Second},
		{"after a silence", "snapshot time=1h", true, wire.Warn, time.Hour + 15*time.Second},
		{"another run with the same id", "snapshot time=15s\nset c startedAt=5s", true, wire.Warn, 30 * time.Second},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := order(t, test.lines, first.StillOpen, test.needed).Events[0]
			if e.Type != test.want || (test.needed && !e.Deadline.Equal(script.Origin.Add(test.deadline))) {
				t.Errorf("got %s with the deadline %s", e.Type, script.Format(e.Deadline))
			}
		})
	}
}

func TestAContainerThatGoesIsRecordedWithTheWorkThatItLost(t *testing.T) {
	orders := order(t, "snapshot time=10s\ngone c", order(t, "", nil, true).StillOpen, false)
	if c := orders.Changes; len(orders.Events) > 0 || len(c) != 1 || c[0].State != wire.PreemptionReleased || c[0].LostSeconds != 3600 {
		t.Errorf("the events are %+v and the changes %+v", orders.Events, c)
	}
}
