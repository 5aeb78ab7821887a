package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

func TestEachNodeIsListedOnce(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		nodes := f.build().Snapshot.Nodes
		for i, node := range nodes {
			if want := (wire.Resources{"cpu": 16, "gpu": 4, "memory": 16000, "node": 1}); len(nodes) != 4 || node.ID != fmt.Sprint("n", i+1) ||
				!maps.Equal(node.Capacity, want) || node.Unschedulable != (node.ID == "n3") {
				f.Errorf("of %d nodes: %+v", len(nodes), node)
			}
		}
		f.view.Nodes[1].State = command.Words{"down"}
		f.expect("gang", "n1[cpu:2 gpu:2 memory:1000]")
	})
}

func TestRunningJobs(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		f.expect("one", "n1[cpu:4 gpu:2 memory:400]")
		f.expect("gang", "gang of 2 n1[cpu:2 gpu:2 memory:1000] n2[cpu:2 gpu:1 memory:1000]")
		f.expect("exclusive", "n3[cpu:16 gpu:4 memory:1600] last, after 10m")
		f.expect("het", "gang of 2 n2[cpu:2 gpu:1 memory:200] n1[cpu:2 memory:200]")
		f.expect("array", "_1 n4[cpu:2 gpu:2 memory:200] _2 n4[cpu:2 gpu:2 memory:200] _3 1×[cpu:2 gpu:2 memory:200] on [n3]"+
			" _4 1×[cpu:2 gpu:2 memory:200] on [n3] _5 1×[cpu:2 gpu:2 memory:200] on [n3] _6 1×[cpu:2 gpu:2 memory:200] on [n3]")

		one := f.app("one")
		c := one.Containers[0]
		if one.Queue != "batch" || one.User != "daemon" || one.Priority != -5 || one.OnPreempt != wire.OnPreemptCheckpoint || !c.Checkpointable ||
			c.ID != "1-r0-n1" || c.EndsBy.Sub(c.StartedAt) != 30*time.Minute+35*time.Second || !f.app("gang").Containers[0].EndsBy.IsZero() {
			f.Errorf("%+v", one)
		}
		f.view.Settings["OverTimeLimit"] = "UNLIMITED"
		f.job("one").Comment = "mine preemptd:grace=90s"
		if one = f.app("one"); !one.Containers[0].EndsBy.IsZero() || one.Grace != wire.Duration(90*time.Second) || one.OnPreempt != "" {
			f.Errorf("%+v", one)
		}
		f.config.AllowCancel = new(true)
		f.expect("exclusive", "n3[cpu:16 gpu:4 memory:1600]")
		f.config.AllowCancel = new(false)
		f.expect("exclusive", "n3[cpu:16 gpu:4 memory:1600] protected")
	})
}

func TestPendingJobs(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		// n4 is reserved in five hours, so only a job with a shorter limit may have it.
		f.expect("short", "1×[cpu:2 gpu:4 memory:200]")
		f.expect("long", "1×[cpu:2 gpu:4 memory:200] on [n1 n2 n3]")
		f.view.Reservations = nil
		for name, want := range map[string]string{
			"spread":         "gang of 2 2×[cpu:2 gpu:4 memory:200 node:1]",
			"odd":            "gang of 2 1×[cpu:2 gpu:4 memory:200 node:1] 1×[cpu:2 gpu:3 memory:200 node:1]",
			"per-task":       "gang of 2 2×[cpu:4 gpu:4 memory:400 node:1]",
			"per-gpu":        "gang of 2 2×[cpu:8 gpu:4 memory:4000 node:1] on [n1 n2]",
			"range":          "1×[cpu:2 gpu:4 memory:16000]",
			"tasks-per-node": "gang of 2 2×[cpu:8 gpu:4 memory:800 node:1]",
			"one-thread":     "1×[cpu:8 gpu:4 memory:800]",
			"cpus":           "gang of 3 3×[cpu:14 memory:1400 node:1]",
			"whole":          "1×[cpu:16 gpu:4 memory:1600]",
			"features":       "1×[cpu:2 gpu:4 memory:200] on [n2]",
			"pinned":         "gang of 2 1×[cpu:2 gpu:4 memory:200 node:1] on [n2] 1×[cpu:2 gpu:4 memory:200 node:1] on [n1 n3 n4]",
			"half":           "1×[cpu:2 gpu:4 memory:200] on [n3 n4]",
			"stepped":        "_0 1×[cpu:2 gpu:4 memory:200] _4 1×[cpu:2 gpu:4 memory:200] _8 1×[cpu:2 gpu:4 memory:200]",
			"odd-name":       "1×[cpu:2 gpu:4 memory:200]",
			"dependency":     "blocked", "held": "blocked", "begin": "blocked", "limit": "blocked", "reserved": "blocked",
		} {
			f.expect(name, want)
		}
		if waited := f.view.Time.Sub(f.app("spread").Requests[0].PendingSince); waited < time.Second || waited > time.Minute {
			f.Errorf("it has waited %s", waited)
		}

		f.job("short").Reason = "QOSMaxGRESPerUser"
		f.expect("short", "blocked")
		f.job("long").Partitions, f.view.Partitions[0]["DenyAccounts"] = "all,half", "ads"
		f.expect("long", "1×[cpu:1 gpu:4] on []")
		f.outside.SetAside = map[string]bridge.Setback{f.job("half").ID(): {}, "1": {}}
		f.expect("half", "blocked")
		f.expect("one", "n1[cpu:4 gpu:2 memory:400] protected")
	})
}

func TestAJobCannotChooseItsQueueOrLeaveThemAll(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		for _, c := range [][3]string{
			{"ads", "bin", "ads"}, {"ads", "daemon", "guests"}, {"batch", "bin", "guests"}, {"", "daemon", "guests"}, {"made-up", "daemon", "guests"},
			{"batch", "unknown", ""}, {"ads", "", ""},
		} {
			f.job("one").Account, f.job("one").User = c[0], c[1]
			if got := f.app("one").Queue; got != c[2] {
				f.Errorf("the account %q and the user %q give the queue %q, want %q", c[0], c[1], got, c[2])
			}
		}
	})
}

func TestTheNoteCountsOnlyRunsThatEndedUnderAWarning(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		job := f.job("one")
		job.Restarts, job.AdminComment, job.Comment = 7, "site [a]", "[preemptd: preempted=9]"
		job.AdminComment = Note{Deadline: "noon", Reason: "for [b]\n" + strings.Repeat("é", 1000)}.AdminComment(job) + " more"
		job.Requeue, f.config.AllowCancel = false, new(false)
		if c := f.app("one").Containers[0]; *c.Preempted != 0 || c.Protected || len(job.AdminComment) > 700 {
			f.Errorf("%+v with %q", c, job.AdminComment)
		}
		job.Restarts++
		if c := f.app("one").Containers[0]; *c.Preempted != 1 || !c.Protected || c.ID != "1-r8-n1" {
			f.Errorf("%+v", c)
		}
		if got := (Note{}).AdminComment(job); got != "site [a] more" {
			f.Errorf("with no note it is %q", got)
		}
	})
}

func TestOnlyAWarningOfARequeueForcesOne(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		job := f.job("one")
		job.Requeue = false
		for _, note := range []Note{{Deadline: "noon"}, {Deadline: "noon", Cancel: true, Stopped: true, Reason: "why"}} {
			if job.AdminComment = note.AdminComment(job); ReadNote(job) != note || f.app("one").NoRestart != note.Cancel {
				f.Errorf("%q is read as %+v", job.AdminComment, ReadNote(job))
			}
		}
	})
}

func TestASiteReservationIsLeftAlone(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		reservation := f.view.Reservations[0]
		reservation["StartTime"], reservation["Nodes"], f.job("one").Reservation = "1", "n[1,4]", "repair"
		f.expect("one", "n1[cpu:4 gpu:2 memory:400] protected")
		if nodes := f.build().Snapshot.Nodes; !nodes[0].Unschedulable || nodes[1].Unschedulable {
			f.Errorf("%+v", nodes)
		}
		reservation["ReservationName"], f.job("one").Reservation, f.job("short").Reservation = HoldName("x"), HoldName("x"), HoldName("x")
		f.expect("one", "n1[cpu:4 gpu:2 memory:400]")
		f.expect("short", "1×[cpu:2 gpu:4 memory:200]")
		if f.build().Snapshot.Nodes[0].Unschedulable {
			f.Error("a hold closes its node to claims")
		}
	})
}

func TestAJobThatKeepsOtherUsersOffItsNodeMustGoFirst(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		f.job("one").Shared = command.Words{"user"}
		f.expect("one", "n1[cpu:4 gpu:2 memory:400 open-node:1000000]")
		f.expect("short", "1×[cpu:2 gpu:4 memory:200 open-node:1]")
	})
}

func TestARequestGoesToThePoolOfItsGuarantee(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		f.config.Pools = map[string][]string{"old": {"half"}}
		f.config.Queues[0] = wire.Queue{Name: "ads", Partitions: map[string]wire.Quota{"old": {Guaranteed: wire.Resources{"gpu": 8}}}}
		nodes := f.build().Snapshot.Nodes
		got := []string{nodes[1].Partition, nodes[2].Partition, f.app("short").Requests[0].Partition, f.app("features").Requests[0].Partition}
		if !slices.Equal(got, []string{"", "old", "old", ""}) {
			f.Errorf("%q", got)
		}
	})
}

func TestAHugeRequestOrArraySpoilsNothing(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		f.job("stepped").PendingTasks = "0-4000000"
		if got := len(f.apps("stepped")); got != tasksShown {
			f.Errorf("%d tasks ask", got)
		}
		job := f.job("short")
		job.GresPerTask, job.GresPerNode, job.Tasks, job.MemoryPerCPU = "gres/gpu:999999999P", "gres/other:1", 1<<31, 1<<62
		if request := f.app("short").Requests[0]; request.Nodes == nil || len(request.Nodes) > 0 {
			f.Errorf("%+v", request)
		}
	})
}

func TestManyNodesAreNamedByALabel(t *testing.T) {
	onBothVersions(t, func(f *fixture) {
		for i := range 32 {
			node := *f.view.Nodes[3]
			node.Name = fmt.Sprint("more", i)
			f.view.Nodes = append(f.view.Nodes, &node)
		}
		f.job("stepped").Partitions, f.job("stepped").Limit = "half", 10
		selector := f.app("half").Requests[0].NodeSelector
		for _, node := range f.build().Snapshot.Nodes {
			for label, value := range selector {
				if (node.Labels[label] == value) == (node.ID == "n1" || node.ID == "n2") {
					f.Errorf("%v and %+v", selector, node)
				}
			}
		}
		if len(selector) != 1 {
			f.Errorf("the selector is %v", selector)
		}
	})
}

var features = nodeSets{"a": bitset.From([]uint64{0b0011}), "b": bitset.From([]uint64{0b0110}), "c": bitset.From([]uint64{0b1100})}

func asNumber(set *bitset.BitSet) uint64 { return set.GetWord64AtBit(0) }

func TestConstraints(t *testing.T) {
	for constraint, want := range map[string]uint64{
		"a&b": 0b0010, "a,b": 0b0010, "a|c": 0b1111, "a|b&c": 0b0100, "a|(b&c)": 0b0111, "none": 0,
		"[none|b|c]": 0b0110, "[(a|c)&b]": 0b0110, "a*2": 0b0011, "(a": 0, "a)": 0,
	} {
		if got := asNumber(matching(constraint, features)); got != want {
			t.Errorf("%s gives %04b, want %04b", constraint, got, want)
		}
	}
}

func FuzzConstraints(f *testing.F) {
	f.Add("[(a|c)*2&b]")
	f.Fuzz(func(t *testing.T, constraint string) {
		if asNumber(matching(constraint, features)) > 0b1111 || asNumber(features["a"]) != 0b0011 || noNodes.Any() {
			t.Error("it has made up a node, or changed a set")
		}
	})
}
