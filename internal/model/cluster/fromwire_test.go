package cluster_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/testing/synth"
	"github.com/preemptd/preemptd/wire"
)

func build(t *testing.T, s *wire.Snapshot) *cluster.Cluster {
	t.Helper()
	c, err := cluster.FromWire(s)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryFieldIsIndexed(t *testing.T) {
	const none, unset = cluster.None, cluster.Unset
	at := func(micros int64) time.Time { return time.UnixMicro(micros).Add(999) }
	minute, hour := new(wire.Duration(time.Minute)), new(wire.Duration(time.Hour))
	zone := map[string]string{"zone": "a"}
	got := build(t, &wire.Snapshot{
		Cluster: "prod", Time: at(100), Epoch: 2, Applied: new(int64(0)), Policy: wire.PolicyPatch{Grace: minute},
		Queues: []wire.Queue{
			{Name: "top", Protected: new(true), MinRuntime: minute, Weight: new(0.0), Priority: -1, Fence: true,
				Quota:      wire.Quota{Guaranteed: wire.Resources{"tpu": 0, "gpu": 4}, Max: wire.Resources{"gpu": 6}},
				Partitions: map[string]wire.Quota{"gone": {GuaranteedPercent: new(5.0), MaxPercent: new(10.0)}}},
			{Name: "mid", Parent: "top"},
			{Name: "b", Parent: "mid", Protected: new(false), MinRuntime: hour},
			{Name: "a", Parent: "mid", Quota: wire.Quota{Guaranteed: wire.Resources{}}},
		},
		Nodes: []wire.Node{
			{ID: "n3", Capacity: wire.Resources{"gpu": 1}},
			{ID: "n2", Capacity: wire.Resources{"cpu": 2}, Partition: "spot", Unschedulable: true},
			{ID: "n1", Capacity: wire.Resources{"gpu": 8, "cpu": 4}, Labels: zone},
		},
		Budgets: []wire.Budget{{Name: "web", Allowed: 1}, {Name: "db"}},
		Apps: []wire.App{
			{ID: "z", Queue: "b", User: "u", Priority: 3, SubmittedAt: at(1), Grace: *hour, MinContainers: 2, OnPreempt: wire.OnPreemptKill,
				Containers: []wire.Container{
					{ID: "c2", Node: "n3", Resources: wire.Resources{"gpu": 1}, Budget: "web", State: wire.StateReserved, Master: true, Task: "t"},
					{ID: "c1", Node: "n1", Resources: wire.Resources{"cpu": 1}, StartedAt: at(2), CheckpointedAt: at(3), TerminatingSince: at(4),
						TerminationGrace: *minute, Priority: 9, Protected: true, ExecutionType: wire.Opportunistic},
				},
				Requests: []wire.Request{
					{ID: "r2", Resources: wire.Resources{"gpu": 1}, Nodes: []string{"n3", "dead", "n1", "n3"}, Count: 5, Master: true},
					{ID: "r1", Resources: wire.Resources{"gpu": 1}, Nodes: []string{"dead"}, Partition: "empty", NoPreempt: true},
					{ID: "c1", Resources: wire.Resources{"cpu": 1}, NodeSelector: zone, PendingSince: at(5)},
				}},
			{ID: "y", Containers: []wire.Container{{ID: "r1", Node: "n2", Resources: wire.Resources{"cpu": 1}, State: wire.StateQueued, Checkpointable: true}}},
		},
	})
	want := &cluster.Cluster{
		Name: "prod", Time: 100, Epoch: 2, Applied: new(int64(0)), Policy: wire.PolicyPatch{Grace: minute},
		Resources: []string{"cpu", "gpu", "tpu"},
		Shapes:    []resource.Vector{{0, 1, 0}, {1, 0, 0}},
		Partitions: []cluster.Partition{
			{Name: "", Nodes: []int32{0, 2}, Capacity: resource.Vector{4, 9, 0}},
			{Name: "empty", Capacity: resource.Vector{0, 0, 0}},
			{Name: "spot", Nodes: []int32{1}, Capacity: resource.Vector{2, 0, 0}},
		},
		Queues: []cluster.Queue{
			{Name: "a", Parent: 2, Depth: 2, Protected: true, MinRuntime: minute, Quotas: map[string]cluster.Quota{"": {Guaranteed: resource.Vector{0, 0, 0}}}},
			{Name: "b", Parent: 2, Depth: 2, MinRuntime: hour},
			{Name: "mid", Parent: 3, Depth: 1, Children: []int32{0, 1}, Protected: true, MinRuntime: minute},
			{Name: "top", Parent: none, Children: []int32{2}, Protected: true, MinRuntime: minute, Weight: new(0.0), Priority: -1, Fence: true,
				Quotas: map[string]cluster.Quota{
					"": {Guaranteed: resource.Vector{0, 4, 0}, GuaranteedNames: 0b110,
						Max: resource.Vector{resource.Unlimited, 6, resource.Unlimited}, LimitNames: 0b010},
					"gone": {GuaranteedPercent: new(5.0), MaxPercent: new(10.0)},
				}},
		},
		Roots: []int32{3}, TopDown: []int32{3, 2, 0, 1},
		Nodes: []cluster.Node{
			{ID: "n1", Capacity: resource.Vector{4, 8, 0}, Labels: zone, DrainBy: unset},
			{ID: "n2", Capacity: resource.Vector{2, 0, 0}, Partition: 2, Unschedulable: true, DrainBy: unset},
			{ID: "n3", Capacity: resource.Vector{0, 1, 0}, DrainBy: unset},
		},
		Budgets: []wire.Budget{{Name: "db"}, {Name: "web", Allowed: 1}},
		Apps: []cluster.App{
			{ID: "y", Queue: none, Submitted: unset, OnPreempt: cluster.OnPreemptNoop, Containers: cluster.Span{End: 1}},
			{ID: "z", Queue: 1, User: "u", Priority: 3, Submitted: 1, Grace: *hour, MinContainers: 2, OnPreempt: cluster.OnPreemptKill,
				Containers: cluster.Span{Start: 1, End: 3}, Requests: cluster.Span{End: 3}},
		},
		Containers: []cluster.Container{
			{ID: "r1", Node: 1, Shape: 1, Budget: none, State: cluster.Queued, Checkpointable: true, Started: unset, Checkpointed: unset, TerminatingSince: unset, EndsBy: unset},
			{ID: "c1", App: 1, Shape: 1, Budget: none, Started: 2, Checkpointed: 3, TerminatingSince: 4, EndsBy: unset, TerminationGrace: *minute, Priority: 9, Protected: true, Opportunistic: true},
			{ID: "c2", App: 1, Node: 2, Budget: 1, State: cluster.Reserved, Master: true, Task: "t", Started: unset, Checkpointed: unset, TerminatingSince: unset, EndsBy: unset},
		},
		Requests: []cluster.Request{
			{ID: "c1", App: 1, Count: 1, Shape: 1, NodeSelector: zone, PendingSince: 5},
			{ID: "r1", App: 1, Count: 1, Nodes: []int32{}, Partition: 1, NoPreempt: true, PendingSince: unset},
			{ID: "r2", App: 1, Count: 5, Nodes: []int32{0, 2}, Master: true, PendingSince: unset},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACapacityIsOneNode(t *testing.T) {
	for _, nodes := range [][]wire.Node{nil, {}} {
		c := build(t, &wire.Snapshot{Cluster: "c", Nodes: nodes, Capacity: wire.Resources{"gpu": 8}, Apps: []wire.App{
			{ID: "a", Containers: []wire.Container{{ID: "c", Resources: wire.Resources{"gpu": 9}}}},
		}})
		if len(c.Nodes) != 1 || c.Nodes[0].ID != "" || c.Containers[0].Node != 0 || c.Partitions[0].Capacity[0] != 8 {
			t.Errorf("got %+v", c)
		}
	}
}

func TestAnEmptyClusterHasOnePartition(t *testing.T) {
	c := build(t, &wire.Snapshot{Cluster: "c", Nodes: []wire.Node{}})
	if len(c.Nodes) != 0 || len(c.Partitions) != 1 || c.Partitions[0].Name != "" || c.Time != cluster.Unset {
		t.Errorf("got %+v", c)
	}
}

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func TestTheCallersOrderChangesNothing(t *testing.T) {
	// Shapes are in no particular order, so each entry gets one of its own.
	ownShapes := func(c *cluster.Cluster) *cluster.Cluster {
		var shapes []resource.Vector
		own := func(shape *int32) { shapes, *shape = append(shapes, c.Shapes[*shape]), int32(len(shapes)) }
		for i := range c.Containers {
			own(&c.Containers[i].Shape)
		}
		for i := range c.Requests {
			own(&c.Requests[i].Shape)
		}
		c.Shapes = shapes
		return c
	}
	for seed := range uint64(5) {
		s, random := synth.Batch(20, seed), rand.New(rand.NewPCG(seed, 1))
		want := ownShapes(build(t, s))
		shuffle(random, s.Queues)
		shuffle(random, s.Nodes)
		shuffle(random, s.Apps)
		for _, app := range s.Apps {
			shuffle(random, app.Containers)
		}
		if diff := cmp.Diff(want, ownShapes(build(t, s))); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestWhatOnlyGoCanSayIsRefused(t *testing.T) {
	_, err := cluster.FromWire(&wire.Snapshot{
		Cluster: "caf\xe9", Capacity: wire.Resources{}, Time: time.Date(20000, 1, 1, 0, 0, 0, 0, time.UTC),
		Policy: wire.PolicyPatch{Damping: new(math.NaN())},
		Queues: []wire.Queue{{Name: "q", Weight: new(math.Inf(1))}},
	})
	invalid, ok := errors.AsType[*cluster.InvalidError](err)
	if !ok {
		t.Fatal(err)
	}
	var got []string
	for _, fault := range invalid.Faults {
		got = append(got, fault.Pointer)
	}
	if want := []string{"/queues/0/weight", "/cluster", "/time", "/policy/damping"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGuaranteesOfDifferentFamiliesAndPartitionsAreNotSummed(t *testing.T) {
	most := wire.Quota{Guaranteed: wire.Resources{"gpu": math.MaxInt64}}
	build(t, &wire.Snapshot{Cluster: "c", Capacity: most.Guaranteed, Queues: []wire.Queue{
		{Name: "parent", Quota: most},
		{Name: "child", Parent: "parent", Quota: most},
		{Name: "other", Partitions: map[string]wire.Quota{"p": most}},
	}})
}

func TestSuggest(t *testing.T) {
	known := []string{"id", "name", "guaranteed", "guaranteedPercent"}
	for written, want := range map[string]string{
		"ID": "id", "naem": "name", "guarantee": "guaranteed", "guaranteed_percent": "guaranteedPercent", "x": "", "size": "", "": "",
	} {
		if want != "" {
			want = fmt.Sprintf("; did you mean %q?", want)
		}
		if got := new(cluster.Faults).Suggest(written, known); got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
}

func TestSuggestGivesUpOnTooMuchWork(t *testing.T) {
	long := strings.Repeat("x", cluster.MaxText-1)
	if got := new(cluster.Faults).Suggest(long+"a", slices.Repeat([]string{long + "b"}, cluster.MaxQueues)); got != "" {
		t.Errorf("got %s", got)
	}
}
