package script

import (
	"slices"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
	"github.com/preemptd/preemptd/internal/share"
	"github.com/preemptd/preemptd/wire"
)

// View is a script's cluster at Origin, or at the time that it states. With a memory, the last round was at Origin.
func View(t testing.TB, lines string, remembered *memory.Memory) *round.View {
	t.Helper()
	e := Editor{Snapshot: wire.Snapshot{Cluster: "test", Time: Origin, Apps: []wire.App{}}}
	for line := range strings.Lines(lines) {
		if words := strings.Fields(line); len(words) > 0 {
			if err := e.Apply(words[0], words[1:]); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
		}
	}
	c, err := cluster.FromWire(&e.Snapshot)
	if err != nil {
		t.Fatal(err)
	}
	previous := memory.Previous{ID: 1, Time: cluster.InstantOf(Origin)}
	if remembered == nil {
		previous, remembered = memory.Previous{}, &memory.Memory{}
	}
	return round.New(c, previous.ID+1, c.Time, round.PolicyOf(c.Policy, wire.PolicyPatch{}), previous, remembered, memory.Reports{})
}

// Plan is View after stage 1, with nothing claimed or taken yet.
func Plan(t testing.TB, lines string, remembered *memory.Memory) *plan.Plan {
	t.Helper()
	v := View(t, lines, remembered)
	shares, _ := share.Compute(v, false)
	return plan.New(v, shares, true)
}

// Container is the index of the container with this id.
func Container(t testing.TB, v *round.View, id string) int32 {
	t.Helper()
	for i := range int32(len(v.Containers)) {
		if v.Containers[i].ID == id {
			return i
		}
	}
	t.Fatalf("no container %q", id)
	return cluster.None
}

// Chosen names some victims, in order.
func Chosen(v *round.View, victims []plan.Choice) string {
	ids := make([]string, len(victims))
	for i, victim := range victims {
		ids[i] = v.Containers[victim.Container].ID
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

// Anyone is the permission to take any container, and the least that a permission can be.
type Anyone struct{}

// Over implements search.Permission.
func (Anyone) Over(_ search.Loss, held, lacks resource.Set, _ *search.Losses) resource.Set {
	return held & lacks
}
