package operate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// departments is st.Contended with users, cores and a parent for each queue. "new" has run for an hour at second 0.
func departments(second int) *wire.Snapshot {
	s, half := st.Contended("prod", second), wire.Resources{"gpu": 4, "cpu": 16}
	s.Queues[0].Parent, s.Queues[1].Parent = "product", "research"
	s.Queues = append(s.Queues, wire.Queue{Name: "product"}, wire.Queue{Name: "research"})
	s.Nodes[0].Capacity["cpu"] = 64
	s.Apps[0].User, s.Apps[1].User = "u1", "u2"
	for i := range s.Apps[0].Containers {
		c := &s.Apps[0].Containers[i]
		c.Resources, c.StartedAt = half, st.Epoch.Add(time.Duration(i-2)*time.Hour)
	}
	return s
}

func (s *shell) send(snapshot *wire.Snapshot, changes ...func(*wire.Snapshot)) {
	s.t.Helper()
	for _, change := range changes {
		change(snapshot)
	}
	s.Decide(s.t, snapshot)
}

func withdrawn(s *wire.Snapshot) { s.Apps[1].Requests = nil }
func observing(s *wire.Snapshot) { s.Policy.ObserveOnly = new(true) }

func TestCostAndQueuesOfADepartment(t *testing.T) {
	s := start(t)
	s.send(departments(-90), withdrawn)
	s.send(departments(-15))
	s.send(departments(0))
	const month = " --month 2026-01"
	s.says(0, "cost"+month, "QUEUE VICTIMS GPU-HOURS LOST CORE-HOURS LOST TAKEN GPU-HOURS CAUSED CORE-HOURS CAUSED",
		"product 0 0 0 1 4 16 ads 0 0 0 1 4 16 research 1 4 16 0 0 0 batch 1 4 16 0 0 0 (all) 1 4 16 1 4 16")
	s.says(0, "cost --by pair"+month, "FROM FOR VICTIMS GPU-HOURS LOST batch ads 1 4 (all)")
	s.says(0, "cost --by pair --resource cpu"+month, "CORE-HOURS LOST batch ads 1 16")
	s.says(0, "cost --by app --limit 1"+month, "There are more than these 1 rows")
	s.says(0, "cost --by user --queue research --csv"+month, "cluster,user,victims,taken,GPU-hours lost,GPU-hours saved,GPU-hours caused,core-hours lost", "prod,u1,1,0,4,0,0,16,0,0")
	s.says(0, "cost --month 2025-12", "No work was lost in cluster prod")
	s.says(1, "cost --queue reserch", `did you mean "research"`)
	s.says(1, "cost --month january", "not a month such as")
	s.says(1, "cost --since 1d"+month, "either --month")
	s.says(0, "history --queue research", "prod batch sweep new killed")
	s.says(0, "history claims --queue product", "prod ads rank r1")
	s.says(0, "why sweep", "In all, app sweep of cluster prod has lost 4 GPU-hours and 16 core-hours in 1 container.")

	s.says(0, "queues --resource gpu"+month, "QUEUE UNIT HOURS USED GUARANTEED PENDING HOURS BELOW", "product GPU 0.06 0 4 2.57 0.04 ads GPU")
	s.says(0, "queues research --step 1d --resource gpu --csv"+month, "2026-01-01T00:00:00Z,prod,research,,,gpu,GPU,0.058333,8,4,0,0,1,4,0,0")
	s.says(0, "queues --resource gpu --csv"+month, "hoursBelow,level,since,until", ",2,2026-01-01T00:00:00Z,2026-02-01T00:00:00Z")
	s.send(departments(1), func(snapshot *wire.Snapshot) { snapshot.Cluster = "zürich" })
	s.says(0, "queues --cluster zürich --csv"+month, "\uFEFFcluster,queue")
	s.says(1, "queues --cluster prod --resource gpus", `no resource "gpus"`)
}

// Epoch is noon in UTC, and so one in the morning of 2 January in Auckland.
func TestPeriodsAreLocalAndGoByTheClockThatIsAskedFor(t *testing.T) {
	s := start(t)
	s.send(departments(-15))
	s.send(departments(0))
	s.zone = "Pacific/Auckland"
	const night = " --since 2026-01-01T23:30 --until 2026-01-02T01:30"
	s.says(0, "history"+night, "No preemptions match.")
	s.says(0, "history --clock decision"+night, "2026-01-02 00:59:45 NZDT prod batch sweep new")
	s.says(0, "report --clock decision"+night, "from 2026-01-01 23:30:00 NZDT to 2026-01-02 01:30:00 NZDT", "prod batch 1 1 0 0")
	s.says(0, "cost"+night, "(all) 1 4 16")
	s.says(0, "cost --since 2026-01-01 --until 2026-01-02", "No work was lost")
	s.zone = "Asia/Kolkata"
	s.says(0, "cost --since 2026-01-01 --until 2026-01-01T17:30", "(all) 1 4 16")
	s.says(0, "cost --since 2026-01-01T17:30 --until 2026-01-02", "No work was lost")
}

func TestAShadowRunIsMarkedEverywhere(t *testing.T) {
	s := start(t)
	for second := 0; second <= 120; second += 30 {
		s.send(departments(second), observing)
	}
	const mark = "SHADOW RUN. Nothing here was ordered, and nothing was lost."
	s.says(0, "history", "No preemptions match.", mark, "prod batch sweep new taken 1h rank 2m")
	s.says(0, "history shadow --csv", "wouldLoseSeconds,forApp,waitedSeconds", "new,taken,3600,rank,120")
	s.says(0, "why sweep", mark, "new of app sweep would have been preempted, and lost 1h of work.", "The request was still waiting 2m later. The victim was still there 2m later.")
	s.says(0, "report", "Nothing was preempted", mark, "1 container would have been preempted", "1 still waited")
	s.says(0, "cost --month 2026-01", "No work was lost", mark, "Work that would have been lost", "(all) 1 4 16")
	s.says(0, "cost --month 2026-01 --shadow --csv", "shadow GPU-hours lost", "prod,research,,1,0,4")
	for _, command := range []string{"history --csv", "history --json", "cost --month 2026-01 --csv", "report --csv"} {
		if stdout, _ := s.run(0, strings.Fields(command)...); strings.Contains(stdout, "batch") {
			t.Errorf("%s mixes the shadow run in:\n%s", command, stdout)
		}
	}
	s.says(0, "replay --all --set minRuntime=90m", "count what they would have ordered", "prod batch 1 1 4 8 16 32")
	s.says(0, "replay sweep --set minRuntime=90m", "spared batch sweep new")
}

func TestWhatIfOverAPeriod(t *testing.T) {
	s := start(t)
	for _, second := range []int{0, 5, 10, 20, 25} {
		s.send(departments(second))
	}
	s.says(0, "replay --all --set minRuntime=3h", "Victims are taken for 1 request under the stored policy, and for 0 under the changed one.",
		"VICTIMS STORED VICTIMS CHANGED GPU-HOURS STORED GPU-HOURS CHANGED", "(all) 1 0 4 0 16 0", "Each round is replayed on its own")
	// The dearer victim is named in each of the five rounds.
	s.says(0, "replay --all --set minRuntime=90m --totals --csv", "prod,batch,1,1,4,8,16,32")
	s.says(0, "replay --all --set backoff=1m --totals --json", `"victims": [ 1, 1 ]`)
	s.says(0, "replay --all --set governed=gpus", "Notice:", "gpus")
	s.says(0, "replay 1 --set governed=gpus", "Notice:", "gpus")
	s.says(1, "replay --all --totals", "--totals needs")
}

func TestWhyPutsTheKillFirst(t *testing.T) {
	s := start(t)
	s.send(departments(-15))
	s.send(departments(0))
	for i := range 11 {
		another := func(snapshot *wire.Snapshot) { snapshot.Apps[0].Containers[1].ID = "later" }
		s.send(departments(2*i+1), another)
		s.send(departments(2*i+2), another, withdrawn)
	}
	stdout, stderr := s.run(0, "why", "sweep")
	const first = "In all, app sweep of cluster prod has lost 4 GPU-hours and 16 core-hours in 1 container.\n\nnew of app sweep was killed"
	if !strings.HasPrefix(stdout, first) || strings.Count(stdout, "let off") != 9 || !strings.Contains(stderr, "There are more") {
		t.Errorf("why says:\n%s%s", stdout, stderr)
	}
}

func TestWhyTellsFifoAndUnknownNamesApart(t *testing.T) {
	s := start(t)
	s.send(departments(0), func(snapshot *wire.Snapshot) { snapshot.Policy.Selectors, snapshot.Time = []string{"fifo"}, time.Now() })
	s.says(0, "why rank", "The app rank in cluster prod waits for 1 container.", "selectors are [fifo]", "they explain no waits")
	s.says(0, "why r1 --csv", "pending", "they explain no waits")
	s.says(0, "why old", "The container old of app sweep in cluster prod is running.")
	s.says(0, "why Swep", `The name "Swep" is unknown`, "Did you mean the app sweep in cluster prod?")
	if stdout, _ := s.run(0, "why", "nothing-like-it"); !strings.Contains(stdout, "is unknown") || strings.Contains(stdout, "Did you mean") {
		t.Errorf("why says %s", stdout)
	}
}

func TestWhyFindsPods(t *testing.T) {
	s := start(t)
	pods := func(snapshot *wire.Snapshot) {
		snapshot.Apps[0].ID, snapshot.Apps[1].ID = "lab/StatefulSet/sweep", "ads/Job/rank"
		for i := range snapshot.Apps[0].Containers {
			snapshot.Apps[0].Containers[i].ID = fmt.Sprintf("lab/sweep-%d/uid%[1]d", i)
		}
	}
	s.send(departments(0), pods)
	for _, name := range []string{"rank-x7k2p", "ads/rank-x7k2p", "rank", "ads/rank", "job/rank"} {
		s.says(0, "why "+name, "app ads/Job/rank in cluster prod.", "Room on n1 is held. It waits for lab/sweep-1/uid1")
	}
	s.says(0, "why lab/rank-x7k2p", "is unknown")
	s.says(0, "why lab/swep-1", "Did you mean the container lab/sweep-1/uid1")

	s.send(departments(20), pods)
	s.send(departments(30), pods, func(snapshot *wire.Snapshot) {
		sweep, rank := &snapshot.Apps[0], &snapshot.Apps[1]
		sweep.Containers, sweep.Requests = sweep.Containers[:1], rank.Requests
		rank.Containers, rank.Requests = []wire.Container{{ID: "ads/rank-x7k2p/uid9", Node: "n1", Resources: wire.Resources{"gpu": 4}}}, nil
	})
	for _, name := range []string{"sweep-1", "lab/sweep-1"} {
		s.says(0, "why "+name, "lab/sweep-1/uid1 of app lab/StatefulSet/sweep was killed", "of app lab/StatefulSet/sweep: over_share")
	}
	s.says(0, "why rank-x7k2p", "This is the container ads/rank-x7k2p/uid9", "To make room for rank-x7k2p: lab/sweep-1/uid1")
	s.says(0, "replay lab/sweep-1", "was chosen in decision 1", "identical")
}

func TestWhyAndHistoryShowMovesDrainsAndLoans(t *testing.T) {
	s := start(t)
	s.send(st.Placed("prod", 0))
	s.says(0, "why small", "Moves to node n2, where room is held for it")
	s.says(0, "why wide", "Containers move to other nodes to make room in one place.")
	s.says(0, "why doomed", "For the drain of its node", "by drain in decision 1")
	s.says(0, "why either", "The room is lent, and may be taken back. It runs as the request's alternative 1.")
	s.says(0, "history --csv --container small", "moveTo", ",n2")

	s.send(departments(0), func(snapshot *wire.Snapshot) {
		r := &snapshot.Apps[1].Requests[0]
		snapshot.Cluster, r.Alternatives, r.NodeSelector = "other", []wire.Alternative{{NodeSelector: map[string]string{}}}, map[string]string{"card": "none"}
	})
	s.says(0, "history claims --cluster other --json", `"alternative":1`)
}

func TestWhySaysWhatBecameOfTheWork(t *testing.T) {
	s := start(t)
	for cluster, want := range map[string]string{
		"silent": "A checkpoint was asked for, and did not come before the kill.",
		"saved":  "A checkpoint came at 2026-01-01 11:59:5",
		"frozen": "It was frozen, which saved 59m5",
	} {
		saving := func(snapshot *wire.Snapshot) {
			c := &snapshot.Apps[0].Containers[1]
			snapshot.Cluster, snapshot.Apps[0].OnPreempt, c.Checkpointable, c.Task = cluster, wire.OnPreemptCheckpoint, true, "t"
		}
		s.send(departments(-15), saving)
		s.says(0, "why new --cluster "+cluster, "A checkpoint has been asked for, and has not come yet.")
		if cluster != "silent" {
			must(s.api.App(cluster, "sweep").RecordCheckpoint(t.Context(), "t", wire.Checkpoint{CheckpointID: "1", TakenAt: st.Epoch.Add(-5 * time.Second), Frozen: cluster == "frozen"}))
		}
		s.send(departments(0), saving)
		s.send(departments(5), saving, withdrawn, func(snapshot *wire.Snapshot) { snapshot.Apps[0].Containers = snapshot.Apps[0].Containers[:1] })
		s.says(0, "why new --cluster "+cluster, want)
	}
	s.says(0, "cost --cluster frozen --month 2026-01", "Checkpoints saved 3.99 GPU-hours and 16 core-hours. Of that, freezing saved 3.99 GPU-hours")
	s.says(0, "why sweep --cluster frozen", "has been saved 3.99 GPU-hours and 16 core-hours by freezing")

	if err := s.api.App("silent", "sweep").ReportSaving(t.Context(), "old", wire.Saving{Reason: "it has a GPU open"}); err != nil {
		t.Fatal(err)
	}
	s.send(departments(10), withdrawn, func(snapshot *wire.Snapshot) { snapshot.Cluster = "silent" })
	s.says(0, "why sweep --cluster silent", "It cannot save its work: it has a GPU open")
	if err := s.api.App("frozen", "sweep").ReportRestoreFailure(t.Context(), "t", wire.RestoreFailure{CheckpointID: "1", Number: 1, Reason: "the image is cut short"}); err != nil {
		t.Fatal(err)
	}
	s.says(0, "why sweep --cluster frozen", "Task t of app sweep failed 1 time to resume from its checkpoint of 2026-01-01 11:59:55 UTC: the image is cut short")
}
