package synth_test

import (
	"reflect"
	"testing"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

func build(t *testing.T, s *wire.Snapshot) *cluster.Cluster {
	t.Helper()
	c, err := cluster.FromWire(s)
	if err != nil {
		t.Fatalf("%s: %v", s.Cluster, err)
	}
	return c
}

func TestEveryShapeIsValidFullAndSeeded(t *testing.T) {
	for _, generate := range []func(int, uint64) *wire.Snapshot{
		synth.Batch, synth.ManyQueues, synth.DeepTree, synth.SmallContainers, synth.Unservable, synth.Gangs,
	} {
		for _, size := range []int{2, 7, 100} {
			s := generate(size, 1)
			if !reflect.DeepEqual(s, generate(size, 1)) || reflect.DeepEqual(s.Apps, generate(size, 2).Apps) {
				t.Errorf("%s does not follow its seed", s.Cluster)
			}
			c := build(t, s)
			used := resource.NewTable(len(c.Nodes), len(c.Resources))
			for i, container := range c.Containers {
				used.Row(container.Node).Add(c.Size(int32(i)))
			}
			for n, node := range c.Nodes {
				if got := used.Row(int32(n)); !reflect.DeepEqual(got, node.Capacity) {
					t.Fatalf("%s: %s uses %v of %v", s.Cluster, node.ID, got, node.Capacity)
				}
			}
			if len(c.Requests) == 0 {
				t.Errorf("%s has no requests", s.Cluster)
			}
		}
	}
}

func TestSizes(t *testing.T) {
	if n := len(build(t, synth.Batch(500, 1)).Containers); n < 14*500 || n > 18*500 {
		t.Errorf("Batch has %d containers on 500 nodes", n)
	}
	if n := len(synth.ManyQueues(500, 1).Queues); n != 500 {
		t.Errorf("ManyQueues has %d queues", n)
	}
	deep := build(t, synth.DeepTree(200, 1))
	if depth := deep.Queues[deep.TopDown[len(deep.TopDown)-1]].Depth + 1; depth != 200 {
		t.Errorf("DeepTree has %d levels", depth)
	}
	if c := build(t, synth.Unservable(500, 1)); len(c.Requests) != 500 || len(c.Shapes) != 501 {
		t.Errorf("Unservable has %d requests and %d shapes", len(c.Requests), len(c.Shapes))
	}
}
