package sim

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

// small is a workload on nodes of 4 GPUs that the queues a and b share equally.
func small(t *testing.T, nodes int, duration time.Duration, rows string) *workload.Workload {
	t.Helper()
	options := workload.Options{Duration: duration, Save: 20 * time.Second, Restore: 30 * time.Second}
	for _, err := range []error{
		options.AddNodes(fmt.Sprintf("%d:gpu=4", nodes)),
		options.AddQueue(fmt.Sprintf("a:gpu=%d", 2*nodes)),
		options.AddQueue(fmt.Sprintf("b:gpu=%d", 2*nodes)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	w, err := workload.Read("test", strings.NewReader("queue,submit,duration,gpu,tasks,gang,save_every\n"+rows), options)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func builtin(t *testing.T, name string) Policy {
	t.Helper()
	for _, policy := range Policies() {
		if policy.Name == name {
			return policy
		}
	}
	t.Fatalf("no policy %s", name)
	return Policy{}
}

func run(t *testing.T, w *workload.Workload, options Options) *Result {
	t.Helper()
	options.Scheduler.Interval, options.Scheduler.KillDelay = DefaultScheduler.Interval, DefaultScheduler.KillDelay
	result, err := Run(t.Context(), w, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// outcome is the part of a Result that is easy to work out on paper, in seconds.
type outcome struct {
	Work                             Work
	Below, WaitP99                   float64
	Victims, Completed, NeverStarted int
}

func outcomeOf(r *Result) outcome {
	w := r.Work
	return outcome{
		Work{w.Useful * 3600, w.Discarded * 3600, w.Stopping * 3600, w.Saving * 3600, w.Restoring * 3600, w.Failures * 3600, w.RoutineSaving * 3600, w.Starting * 3600},
		r.BelowGuaranteeHours * 3600, r.WaitP99Seconds, r.Victims, r.TasksCompleted, r.TasksNeverStarted,
	}
}

func TestFiguresWorkedOutOnPaper(t *testing.T) {
	// Queue a fills the node, and at 600 s b asks for its half.
	const reclaim = "a,0,3000,2,2\nb,600,300,2\n"
	for name, test := range map[string]struct {
		policy, rows string
		nodes        int
		seconds      time.Duration
		failures     []workload.Failure
		want         outcome
	}{
		"with no preemption b waits for a to end": {
			None, reclaim, 1, 9000, nil,
			outcome{Work: Work{Useful: 12600}, Below: 2400, WaitP99: 2400, Completed: 3},
		},
		"a task that never starts still waits, and unfinished work is useful": {
			None, reclaim, 1, 1000, nil,
			outcome{Work: Work{Useful: 4000}, Below: 400, WaitP99: 400, NeverStarted: 1},
		},
		// Warned at 600, killed at 615, gone at 625. The claim is ready in the round at 627.
		"a kill discards the run and takes time": {
			Default, reclaim, 1, 9000, nil,
			outcome{Work: Work{Useful: 12600, Discarded: 2 * 615, Stopping: 2 * 10}, Below: 27, WaitP99: 302, Victims: 1, Completed: 3},
		},
		"the loss of a job that is unfinished at the end counts": {
			Default, reclaim, 1, 620, nil,
			outcome{Work: Work{Useful: 2 * 620, Discarded: 2 * 615, Stopping: 2 * 5}, Below: 20, WaitP99: 20, Victims: 1, NeverStarted: 1},
		},
		// Saves from 600 to 620. The claim is ready at 621.
		"a checkpoint costs a save and a restore": {
			Checkpointing, reclaim, 1, 9000, nil,
			outcome{Work: Work{Useful: 12600, Saving: 2 * 20, Restoring: 2 * 30}, Below: 21, WaitP99: 301, Victims: 1, Completed: 3},
		},
		"freezing costs the same": {
			Freezing, reclaim, 1, 9000, nil,
			outcome{Work: Work{Useful: 12600, Saving: 2 * 20, Restoring: 2 * 30}, Below: 21, WaitP99: 301, Victims: 1, Completed: 3},
		},
		"a routine checkpoint limits the loss under any policy": {
			FIFO, "a,0,1000,4,1,no,500\nb,600,300,2\n", 1, 9000, nil,
			outcome{
				Work:  Work{Useful: 4600, Discarded: 4 * 95, Stopping: 4 * 10, Restoring: 4 * 30, RoutineSaving: 4 * 20},
				Below: 25, WaitP99: 300, Victims: 1, Completed: 2,
			},
		},
		"fifo kills one member and the gang goes with it": {
			FIFO, "a,0,3000,4,2,yes\nb,600,300,4\n", 2, 9000, nil,
			outcome{Work: Work{Useful: 25200, Discarded: 8 * 615, Stopping: 8 * 10}, Below: 25, WaitP99: 300, Victims: 2, Completed: 3},
		},
		"a failure stops a whole gang and is not the policy's loss": {
			Default, "a,0,3000,4,2,yes\n", 2, 9000, []workload.Failure{{Node: 1, At: 100 * time.Second, Until: 400 * time.Second}},
			outcome{Work: Work{Useful: 24000, Failures: 8 * 100}, WaitP99: 300, Completed: 2},
		},
		// The four tasks of a end one by one, and the later ones would take each GPU as it came free.
		"room is reserved for a guarantee and not lent again": {
			None, "a,0,100,1\na,0,200,1\na,0,900,1,2\nb,10,100,2\na,20,900,1\n", 1, 9000, nil,
			outcome{Work: Work{Useful: 3200}, Below: 190, WaitP99: 280, Completed: 6},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := small(t, test.nodes, test.seconds*time.Second, test.rows)
			w.Failures = test.failures
			got := outcomeOf(run(t, w, Options{Policy: builtin(t, test.policy)}))
			if diff := cmp.Diff(test.want, got, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestAnIdleStartCountsAsCapacity(t *testing.T) {
	w := small(t, 1, 2*time.Hour, "a,0,1h,4,1,no,\n")
	w.Jobs[0].Submit = time.Hour
	if got := run(t, w, Options{Policy: builtin(t, None)}); got.CapacityHours != 8 || got.UsefulUtilisation != 0.5 {
		t.Errorf("%v of %v GPU-hours were useful, want half of 8", got.UsefulUtilisation, got.CapacityHours)
	}
}

func TestACautiousSchedulerLendsNothingWhileRoomIsOwed(t *testing.T) {
	// Each node has one GPU free when b asks for a whole node, and then a for two more.
	w := small(t, 2, 10*time.Minute, "a,0,1h,3,2\nb,60,1h,4\na,61,1h,1,2\n")
	for cautious, want := range map[bool]int{false: 2, true: 3} {
		scheduler := DefaultScheduler
		scheduler.Cautious = cautious
		result, err := Run(t.Context(), w, Options{Policy: builtin(t, None), Scheduler: scheduler})
		if err != nil {
			t.Fatal(err)
		}
		if result.TasksNeverStarted != want {
			t.Errorf("cautious %v: %d tasks never started, not %d", cautious, result.TasksNeverStarted, want)
		}
	}
}

func TestAParentsMaximumHoldsForItsChildren(t *testing.T) {
	w := small(t, 2, time.Hour, "a,0,1h,1,8\nb,0,1h,1,8\n")
	w.Queues = []wire.Queue{
		{Name: "family", Quota: wire.Quota{MaxPercent: new(75.0)}},
		{Name: "a", Parent: "family", Quota: wire.Quota{Guaranteed: wire.Resources{"gpu": 2}, Max: wire.Resources{"gpu": 2}}},
		{Name: "b", Parent: "family", Quota: wire.Quota{Guaranteed: wire.Resources{"gpu": 2}}},
	}
	result := run(t, w, Options{Policy: builtin(t, Default)})
	if diff := cmp.Diff([]int64{2, 4}, result.Timeline[1].Used); diff != "" {
		t.Errorf("GPUs used by a and b, -want +got:\n%s", diff)
	}
}

// busy is the built-in workload with much happening in little time.
func busy(seed uint64) *workload.Workload {
	w := workload.Builtin(seed, 12*time.Hour)
	w.AddFailures(seed, 48*time.Hour)
	w.Hasten(24)
	return w
}

// asking are the built-in policies under which there are rounds.
func asking() []Policy {
	return slices.DeleteFunc(Policies(), func(p Policy) bool { return p.Settings == nil })
}

func TestSkippingRoundsChangesNothing(t *testing.T) {
	policies := asking()
	for _, text := range []string{
		`slow={"patience":"20s","minRuntime":"40s","grace":"50s","maxGap":"20s"}`,
		`young={"selectors":["fifo"],"minRuntime":"140s"}`,
		`all={"selectors":["fit","balance","intra-queue"],"balanceGrace":"1m"}`,
	} {
		policy, err := ParsePolicy(text)
		if err != nil {
			t.Fatal(err)
		}
		policies = append(policies, policy)
	}
	sparse := small(t, 3, time.Hour, "a,0,50m,1,12\nb,1m,5m,4\nb,20m,2m,2,2\na,21m,9m,4\nb,40m,9m,1,8\n")
	for _, policy := range policies {
		for name, w := range map[string]*workload.Workload{"busy": busy(1), "sparse": sparse} {
			t.Run(policy.Name+"/"+name, func(t *testing.T) {
				t.Parallel()
				skipping, every := run(t, w, Options{Policy: policy}), run(t, w, Options{Policy: policy, EveryRound: true})
				if skipping.Rounds >= every.Rounds || every.Victims == 0 {
					t.Errorf("%d of %d rounds and %d victims: the test shows nothing", skipping.Rounds, every.Rounds, every.Victims)
				}
				if diff := cmp.Diff(every, skipping, cmpopts.IgnoreFields(Result{}, "Rounds")); diff != "" {
					t.Errorf("-every round +skipping:\n%s", diff)
				}
			})
		}
	}
}

// observer checks each snapshot, and adds up the room that it shows as taken.
type observer struct {
	Engine
	t        *testing.T
	gpuHours float64
	rounds   int64
}

func (o *observer) Decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error) {
	if *snapshot.Applied != o.rounds {
		o.t.Errorf("applied is %d after decision %d", *snapshot.Applied, o.rounds)
	}
	o.rounds++
	free := map[[2]string]int64{}
	for _, node := range snapshot.Nodes {
		for name, amount := range node.Capacity {
			free[[2]string{node.ID, name}] = amount
		}
	}
	for _, app := range snapshot.Apps {
		if running := int64(len(app.Containers)); running > 0 && running < app.MinContainers {
			o.t.Errorf("gang %s runs %d of %d", app.ID, running, app.MinContainers)
		}
		for _, container := range app.Containers {
			o.gpuHours += float64(container.Resources["gpu"]) * DefaultScheduler.Interval.Hours()
			for name, amount := range container.Resources {
				if free[[2]string{container.Node, name}] -= amount; free[[2]string{container.Node, name}] < 0 {
					o.t.Errorf("%s is over its %s at %s", container.Node, name, snapshot.Time)
				}
			}
		}
	}
	return o.Engine.Decide(ctx, snapshot)
}

func TestAllRoomIsAccountedForAndNoNodeIsOverfilled(t *testing.T) {
	for _, policy := range asking() {
		t.Run(policy.Name, func(t *testing.T) {
			t.Parallel()
			seen, w := &observer{t: t}, busy(2)
			w.AssumeLimits(2)
			scheduler := Scheduler{}
			if policy.Checkpointing {
				scheduler = Scheduler{StartDelay: 5 * time.Second, TimeLimits: true, NoReservations: true}
			}
			r := run(t, w, Options{Policy: policy, Scheduler: scheduler, Service: seen, EveryRound: true})
			booked := r.Work.Useful + r.Work.Lost() + r.Work.Failures + r.Work.RoutineSaving + r.Work.Starting
			if math.Abs(booked/seen.gpuHours-1) > 0.005 {
				t.Errorf("booked %.2f GPU-hours, and the snapshots show %.2f", booked, seen.gpuHours)
			}
			if late := w.TaskCount() - r.Tasks; late != 0 {
				t.Errorf("%d tasks have no wait", late)
			}
		})
	}
}

// These are the comparisons that also hold over five whole days.
func TestHowThePoliciesCompare(t *testing.T) {
	patient, err := ParsePolicy(`patient={"patience":"15m"}`)
	if err != nil {
		t.Fatal(err)
	}
	atOnce, err := ParsePolicy(`at-once={"victimOrder":"rank","maxWait":"0s","gatherLimit":0}`)
	if err != nil {
		t.Fatal(err)
	}
	comparison := &Comparison{Policies: append(Policies(), patient, atOnce), Scheduler: DefaultScheduler}
	w := workload.Builtin(1, 12*time.Hour)
	w.AddFailures(1, 7*workload.Day)
	comparison.Trials = []Trial{{Seed: 1, Workload: w}}
	if err := comparison.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	of := map[string]Figures{}
	for p, policy := range comparison.Policies {
		of[policy.Name] = comparison.Mean(p)
	}
	for _, test := range []struct {
		what         string
		ours, theirs float64
	}{
		{"time below guarantee: default against yarn", of[Default].BelowGuaranteeHours, of[YARN].BelowGuaranteeHours},
		{"time below guarantee: patient against yarn", of[patient.Name].BelowGuaranteeHours, of[YARN].BelowGuaranteeHours},
		{"work lost: patient against fifo", of[patient.Name].LostHours, of[FIFO].LostHours},
		{"work lost: default against fifo", of[Default].LostHours, of[FIFO].LostHours},
		{"work lost: default against taking victims at once", of[Default].LostHours, of[atOnce.Name].LostHours},
		{"work lost: checkpointing against a tenth of taking victims at once", of[Checkpointing].LostHours, of[atOnce.Name].LostHours / 10},
		{"work lost: default against newest", of[Default].LostHours, of[Newest].LostHours},
		{"time below guarantee: newest against default", of[Newest].BelowGuaranteeHours, of[Default].BelowGuaranteeHours},
		{"work lost: freezing against default", of[Freezing].LostHours, of[Default].LostHours},
		{"victims: default against a third of fifo", of[Default].VictimsPerStart, of[FIFO].VictimsPerStart / 3},
	} {
		if test.ours >= test.theirs {
			t.Errorf("%s: %.2f is not below %.2f", test.what, test.ours, test.theirs)
		}
	}
	if done := comparison.Progress(); done != 1 {
		t.Errorf("progress ended at %v", done)
	}
}

// tamperer changes each decision before the scheduler sees it.
type tamperer struct {
	Engine
	change func(*wire.Decision)
}

func (f *tamperer) Decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error) {
	decision, err := f.Engine.Decide(ctx, snapshot)
	if err == nil {
		f.change(decision)
	}
	return decision, err
}

func TestAnImpossibleDecisionStopsTheRun(t *testing.T) {
	for want, change := range map[string]func(*wire.Decision){
		"is not running": func(d *wire.Decision) { d.Events = []wire.Event{{Type: wire.Kill, Container: "ghost"}} },
		"has no room":    func(d *wire.Decision) { d.Claims = []wire.Claim{{App: "row-2", Node: "node-01", Count: 1, Ready: 1}} },
		"is waiting for": func(d *wire.Decision) { d.Claims = []wire.Claim{{App: "row-2", Node: "node-01", Count: 2}} },
	} {
		w := small(t, 1, time.Hour, "a,0,3000,2,2\nb,600,300,2\n")
		_, err := Run(t.Context(), w, Options{Policy: builtin(t, Default), Scheduler: DefaultScheduler, Service: &tamperer{change: change}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func BenchmarkDay(b *testing.B) {
	w := workload.Builtin(1, workload.Day)
	for _, policy := range Policies() {
		b.Run(policy.Name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Run(b.Context(), w, Options{Policy: policy, Scheduler: DefaultScheduler}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
