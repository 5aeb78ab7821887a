package sim

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

func inSeconds(hours float64) float64 { return math.Round(hours * 3600) }

// twoRacks has two nodes in each. The tasks on the first and third are the newest when b asks for a gang of two.
func twoRacks(t *testing.T) *workload.Workload {
	t.Helper()
	w := small(t, 4, time.Hour, "a,0,100,4\na,0,9000,4\na,0,100,4\na,0,9000,4\na,100,9000,4,2\nb,300,600,4,2,yes\n")
	w.Arrange(1, workload.Layout{RackSize: 2})
	return w
}

func TestAGangGetsItsRackSoonerIfTheEngineKnowsOfRacks(t *testing.T) {
	told := run(t, twoRacks(t), Options{Policy: WithAllowance(time.Hour)})
	if told.GangWaitSeconds != 27 || inSeconds(told.Work.Discarded) != 4*315+4*215 {
		t.Errorf("told of racks, the gang waited %v s and %v GPU-seconds were discarded", told.GangWaitSeconds, inSeconds(told.Work.Discarded))
	}
	untold := run(t, twoRacks(t), Options{Policy: WithAllowance(time.Hour), Scheduler: Scheduler{Withhold: true}})
	if untold.GangWaitSeconds <= told.GangWaitSeconds || untold.Victims <= told.Victims {
		t.Errorf("not told, it waited %v s for %d victims", untold.GangWaitSeconds, untold.Victims)
	}
}

func TestAClaimAcrossRacksStopsTheRun(t *testing.T) {
	w := twoRacks(t)
	w.Jobs = append(w.Jobs[:4], w.Jobs[5])
	across := func(d *wire.Decision) {
		d.Claims = []wire.Claim{{App: "row-6", Node: "node-01", Count: 1, Ready: 1}, {App: "row-6", Node: "node-03", Count: 1, Ready: 1}}
	}
	_, err := Run(t.Context(), w, Options{Policy: builtin(t, Default), Scheduler: DefaultScheduler, Service: &tamperer{change: across}})
	if err == nil || !strings.Contains(err.Error(), "several racks") {
		t.Errorf("got %v", err)
	}
}

func TestTheCheaperKindOfCardIsTaken(t *testing.T) {
	// The task on the new card has run for 600 s when b asks, and that on the old one for 100 s.
	w := small(t, 2, time.Hour, "a,0,9000,4\na,500,9000,4\nb,600,300,4\n")
	w.Arrange(1, workload.Layout{OldCards: 0.5, EitherCard: 1})
	for withhold, want := range map[bool]float64{false: 4 * 115, true: 4 * 615} {
		got := run(t, w, Options{Policy: WithAllowance(time.Hour), Scheduler: Scheduler{Withhold: withhold}})
		if inSeconds(got.Work.Discarded) != want || got.TasksCompleted != 1 {
			t.Errorf("withheld %v: %v GPU-seconds were discarded, not %v", withhold, inSeconds(got.Work.Discarded), want)
		}
	}
}

func TestUnderLendOnlyClaimsStart(t *testing.T) {
	w := small(t, 1, time.Hour, "a,0,600,4\nb,601,600,1\n")
	if got := run(t, w, Options{Policy: policy(t, `{"selectors":["fit","lend"]}`)}); got.TasksCompleted != 2 || got.WaitP99Seconds != 2 {
		t.Errorf("%d tasks completed, and b waited %v s for the round at 603 s", got.TasksCompleted, got.WaitP99Seconds)
	} else if borrowed := inSeconds(got.Queues[0].BorrowedHours); borrowed != 2*600 {
		t.Errorf("a borrowed %v GPU-seconds", borrowed)
	}
	if got := run(t, w, Options{Policy: policy(t, `{"selectors":["fit","lend"]}`), Service: &tamperer{change: func(d *wire.Decision) { d.Claims = nil }}}); got.ContainersStarted != 0 {
		t.Errorf("with no claims, %d containers started", got.ContainersStarted)
	}
}

func TestADrainSavesWorkThatAFailureWouldLose(t *testing.T) {
	w := small(t, 2, 2*time.Hour, "a,0,3000,4\n")
	w.Failures, w.DrainNotice = []workload.Failure{{Node: 0, At: 1800 * time.Second, Until: time.Hour}}, 20*time.Minute
	told := run(t, w, Options{Policy: builtin(t, Checkpointing)})
	if told.FailureHours != 0 || inSeconds(told.LostHours) != 4*(20+30) || told.TasksCompleted != 1 {
		t.Errorf("told of the drain: %+v", told.Work)
	}
	untold := run(t, w, Options{Policy: builtin(t, Checkpointing), Scheduler: Scheduler{Withhold: true}})
	if inSeconds(untold.FailureHours) != 4*1800 || untold.Victims != 0 {
		t.Errorf("not told: %+v", untold.Work)
	}
}

func TestOnlyWorkThatEndsInTimeStartsOnADrainingNode(t *testing.T) {
	w := small(t, 1, 30*time.Minute, "a,0,300,2\nb,0,3000,2\n")
	w.Failures, w.DrainNotice = []workload.Failure{{Node: 0, At: 20 * time.Minute, Until: time.Hour}}, time.Hour
	w.AssumeLimits(2)
	for limits, want := range map[bool]int{false: 0, true: 1} {
		if got := run(t, w, Options{Policy: builtin(t, Default), Scheduler: Scheduler{TimeLimits: limits}}); got.ContainersStarted != want || got.TasksCompleted != want {
			t.Errorf("time limits %v: %d tasks started and %d completed, not %d", limits, got.ContainersStarted, got.TasksCompleted, want)
		}
	}
}

func TestAMovedTaskRestartsWhereRoomIsHeld(t *testing.T) {
	// From 100 s each node has one task of a, within its guarantee. Then b asks for a whole node.
	w := small(t, 2, time.Hour, "a,0,9000,1\na,0,100,3\na,0,9000,1\nb,120,300,4\n")
	w.Arrange(1, workload.Layout{Movable: true})
	got := run(t, w, Options{Policy: policy(t, `{"selectors":["fit","compact"],"gatherAfter":"1m"}`)})
	// Warned at 180, killed at 195 and gone at 205. The claim is ready in the round at 207.
	if got.Moves != 1 || got.Victims != 1 || got.LargestWaitSeconds != 207-120 || got.Queues[0].WaitP99Seconds != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestPastUsageGivesTheLatecomerMore(t *testing.T) {
	w := small(t, 4, 2*time.Hour, "a,0,300,1,400\nb,3600,300,1,400\n")
	for _, queue := range w.Queues {
		queue.Guaranteed["gpu"] = 2
	}
	without := run(t, w, Options{Policy: policy(t, `{"selectors":["fit","lend"]}`)}).Queues[1].BorrowedHours
	with := run(t, w, Options{Policy: policy(t, `{"selectors":["fit","lend"],"usageHalfLife":"24h"}`)}).Queues[1].BorrowedHours
	if with < 1.2*without {
		t.Errorf("b borrowed %.1f GPU-hours with past usage, and %.1f without", with, without)
	}
}

// The scheduler stops the run at any claim that breaks a rack, a card or a drain.
func TestEveryKindOfPlacementAtOnce(t *testing.T) {
	for name, selectors := range map[string]string{"lending itself": `"fit","compact"`, "under lend": `"fit","compact","lend"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seen, w := &observer{t: t}, busy(3)
			w.AssumeLimits(2)
			w.Arrange(3, workload.Layout{RackSize: 4, OldCards: 0.25, EitherCard: 0.5, Movable: true})
			w.DrainNotice = 4 * time.Minute
			r := run(t, w, Options{
				Policy:    policy(t, `{"selectors":[`+selectors+`],"gatherAfter":"30s","usageHalfLife":"10m"}`),
				Scheduler: Scheduler{TimeLimits: true}, Service: seen, EveryRound: true,
			})
			if booked := r.Work.Useful + r.Work.Lost() + r.Work.Failures; math.Abs(booked/seen.gpuHours-1) > 0.05 || r.Victims == 0 {
				t.Errorf("booked %.2f GPU-hours, the snapshots show %.2f, and there were %d victims", booked, seen.gpuHours, r.Victims)
			}
		})
	}
}
