package sim

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/sim/workload"
)

func policy(t *testing.T, settings string) Policy {
	t.Helper()
	parsed, err := ParsePolicy("test=" + settings)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestAStartDelayIsLostOnlyAfterAPreemption(t *testing.T) {
	w := small(t, 1, 3*time.Hour, "a,0,3000,2,2\nb,600,300,2\n")
	got := run(t, w, Options{Policy: policy(t, `{"maxWait":"0s"}`), Scheduler: Scheduler{StartDelay: time.Minute}})
	want := Work{Useful: 12600, Discarded: 2 * (615 - 60), Stopping: 2 * 10, Restoring: 2 * 60, Starting: 3 * 2 * 60}
	if diff := cmp.Diff(want, outcomeOf(got).Work, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTheEngineCountsTheStartDelayAgainstTheAllowance(t *testing.T) {
	w := small(t, 1, time.Hour, "a,0,3000,2,2\nb,600,300,2\n")
	// With no maxWait stated, so still a cluster would not be worth a wait.
	patient := policy(t, `{"lossAllowance":"12m","maxWait":"6h"}`)
	for delay, victims := range map[time.Duration]int{time.Minute: 1, 3 * time.Minute: 0} {
		if got := run(t, w, Options{Policy: patient, Scheduler: Scheduler{StartDelay: delay}}); got.Victims != victims {
			t.Errorf("a delay of %s gave %d victims, not %d", delay, got.Victims, victims)
		}
	}
}

func TestFreezingSavesAnyJobOnOneNodeAndNoGang(t *testing.T) {
	for rows, saves := range map[string]bool{"a,0,3000,4,2,no\n": true, "a,0,3000,4,2,yes\n": false} {
		w := small(t, 2, 2*time.Hour, rows+"b,60,300,4\n")
		w.Jobs[0].Checkpointable = !saves
		got := run(t, w, Options{Policy: builtin(t, Freezing)})
		if got.Victims == 0 || (got.Work.Saving > 0) != saves || (got.Work.Discarded > 0) == saves {
			t.Errorf("%q gave %d victims and %+v", rows, got.Victims, got.Work)
		}
	}
}

func TestAKnownEndIsWaitedFor(t *testing.T) {
	// The tasks of a end 100 s after b asks, and their limit is up 20 s after that.
	w := small(t, 1, time.Hour, "a,0,700,2,2\nb,600,300,2\n")
	w.Jobs[0].Limit = 720 * time.Second
	for limits, victims := range map[bool]int{false: 1, true: 0} {
		if got := run(t, w, Options{Policy: WithAllowance(time.Hour), Scheduler: Scheduler{TimeLimits: limits}}); got.Victims != victims {
			t.Errorf("time limits %v: %d victims, not %d", limits, got.Victims, victims)
		}
	}
}

// As each GPU comes free, a has another task for it. Queue b wants two at once.
const starving = "a,0,102,1\na,0,201,1\na,0,900,1,2\nb,12,100,2\na,20,900,1,2\n"

func TestWithNoReservationsOnlyGatheringKeepsRoom(t *testing.T) {
	w, bare := small(t, 1, time.Hour, starving), Scheduler{NoReservations: true}
	if got := outcomeOf(run(t, w, Options{Policy: builtin(t, None), Scheduler: bare})); math.Round(got.Below) != 900-12 {
		t.Errorf("with no claims, b waited %v s", got.Below)
	}
	got := run(t, w, Options{Policy: policy(t, `{"minRuntime":"1h","gatherAfter":"30s"}`), Scheduler: bare})
	seconds := []float64{got.BelowGuaranteeHours * 3600, got.HeldIdleHours * 3600, got.GatheringNodeHours * 3600}
	if diff := cmp.Diff([]float64{201 - 12, 201 - 102, 201 - 42}, seconds, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
		t.Errorf("seconds below guarantee, held idle and gathering, -want +got:\n%s", diff)
	}
}

func stintsOf(t *testing.T, w *workload.Workload, options Options) (stints []Stint) {
	t.Helper()
	options.Ran = func(stint Stint) { stints = append(stints, stint) }
	run(t, w, options)
	return stints
}

func TestNewestTakesTheNewestThatMakeRoomOnANode(t *testing.T) {
	for name, test := range map[string]struct {
		rows string
		want []string
	}{
		"the newest, though an older one would lose less": {"a,0,3000,4\na,10,3000,1\na,20,3000,3\nb,600,300,1\n", []string{"row-3"}},
		"not one that turns out to be in nobody's way":    {"a,0,3000,4\na,10,3000,3\na,20,3000,1\nb,600,300,3\n", []string{"row-2"}},
		"all on one node":                    {"a,0,3000,2\na,10,3000,2\na,20,3000,2\na,30,3000,2\nb,600,300,4\n", []string{"row-4", "row-3"}},
		"nobody within the guarantee":        {"a,0,3000,2\nb,0,3000,2\na,10,3000,2\nb,600,300,4\n", nil},
		"nobody for a job that would borrow": {"a,0,3000,4,2\nb,600,300,4,2,yes\n", nil},
	} {
		var victims []string
		for _, stint := range stintsOf(t, small(t, 2, 15*time.Minute, test.rows), Options{Policy: builtin(t, Newest)}) {
			if stint.Preempted {
				if victims = append(victims, stint.Job); stint.End != 610*time.Second {
					t.Errorf("%s: %s went at %s, and not at once", name, stint.Job, stint.End)
				}
			}
		}
		if diff := cmp.Diff(test.want, victims); diff != "" {
			t.Errorf("%s, -want +got:\n%s", name, diff)
		}
	}
}

func TestStartsWaitForTheCycleAndTheRequeueDelay(t *testing.T) {
	w := small(t, 1, time.Hour, "a,0,1000,4\nb,130,20,2\n")
	got := stintsOf(t, w, Options{Policy: builtin(t, Newest), Scheduler: Scheduler{Cycle: time.Minute, RequeueDelay: 5 * time.Minute}})
	want := []Stint{
		{Job: "row-1", End: 190 * time.Second, Preempted: true},
		{Job: "row-2", Start: 240 * time.Second, End: 260 * time.Second},
		{Job: "row-1", Start: 540 * time.Second, End: 1540 * time.Second},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// The newest jobs of a are on two nodes, and with two gone it no longer borrows.
func TestOnePassMissesRoomThatASearchByNodeFinds(t *testing.T) {
	w := small(t, 2, 15*time.Minute, "a,0,3000,2\na,0,100,2\na,10,3000,2\na,20,3000,2\na,200,3000,2\nb,600,300,4\n")
	for search, want := range map[Search]int{ByNode: 2, InOnePass: 0} {
		if got := run(t, w, Options{Policy: Policy{Newest: true, Search: search}}).Victims; got != want {
			t.Errorf("search %d: %d victims, not %d", search, got, want)
		}
	}
}
