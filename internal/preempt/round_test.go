package preempt_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/testing/script"
	"github.com/preemptd/preemptd/wire"
)

func TestDecideStopsWithItsContext(t *testing.T) {
	c, err := cluster.FromWire(&wire.Snapshot{
		Cluster: "test", Capacity: wire.Resources{"gpu": 1}, Queues: []wire.Queue{{Name: "a"}},
		Apps: []wire.App{{ID: "want", Queue: "a", Requests: []wire.Request{{ID: "r", Resources: wire.Resources{"gpu": 1}}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = preempt.Decide(ctx, c, preempt.Round{ID: 1, Time: cluster.InstantOf(origin), Policy: round.PolicyOf(wire.PolicyPatch{}, wire.PolicyPatch{})})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestAdmit(t *testing.T) {
	previous := memory.Previous{ID: 7, Time: cluster.InstantOf(origin), Epoch: 2}
	for _, test := range []struct {
		name, snapshot string
		clock, want    time.Duration
		err            error
	}{
		{name: "the same time again", snapshot: "epoch=2 time=0s"},
		{name: "an older time", snapshot: "epoch=2 time=-1us", err: preempt.ErrStale},
		{name: "an older leader", snapshot: "epoch=1 time=5s", err: preempt.ErrStale},
		{name: "a new leader with a slower clock", snapshot: "epoch=3 time=-5s", want: -5 * time.Second},
		{name: "as far ahead as allowed", snapshot: "epoch=2 time=30s", want: 30 * time.Second},
		{name: "too far ahead", snapshot: "epoch=2 time=31s", err: preempt.ErrAhead},
		{name: "no time", snapshot: "epoch=2", clock: time.Minute, want: time.Minute},
		{name: "no time and a clock that stepped back", snapshot: "epoch=2", clock: -time.Minute},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := wire.Snapshot{Cluster: "test", Capacity: wire.Resources{"gpu": 1}, Queues: []wire.Queue{{Name: "a"}}, Apps: []wire.App{}}
			if err := script.SetFields(&s, strings.Fields(test.snapshot)); err != nil {
				t.Fatal(err)
			}
			c, err := cluster.FromWire(&s)
			if err != nil {
				t.Fatal(err)
			}
			next := preempt.Round{Previous: previous}
			err = next.Admit(c, origin.Add(test.clock), wire.PolicyPatch{})
			got := next.Time
			if !errors.Is(err, test.err) || err == nil && !got.Time().Equal(origin.Add(test.want)) {
				t.Errorf("got %v, %v; want %v, %v", got.Time(), err, origin.Add(test.want), test.err)
			}
		})
	}
}
