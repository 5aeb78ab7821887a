package live

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

const h = time.Hour

// twoJobs has a borrower of 8 GPUs that needs five hours, and an owner of 4 that comes after two and needs one.
func twoJobs() *workload.Workload {
	w := &workload.Workload{Duration: 8 * h, Jobs: []workload.Job{
		{ID: "borrower", Queue: "a", Tasks: []time.Duration{5 * h}, Size: wire.Resources{"gpu": 8}},
		{ID: "owner", Queue: "b", Submit: 2 * h, Tasks: []time.Duration{h}, Size: wire.Resources{"gpu": 4}},
	}}
	for _, name := range []string{"a", "b"} {
		w.Queues = append(w.Queues, wire.Queue{Name: name, Quota: wire.Quota{Guaranteed: wire.Resources{"gpu": 4}}})
	}
	return w
}

func TestScores(t *testing.T) {
	owner := sim.Stint{Job: "owner", Start: 3 * h, End: 4 * h}
	for name, test := range map[string]struct {
		stints []sim.Stint
		want   Score
	}{
		"killed, and unfinished at the end": {
			[]sim.Stint{{Job: "borrower", End: 3 * h, Preempted: true}, owner, {Job: "borrower", Start: 4 * h, End: 9 * h}},
			Score{Lost: 24, Below: 1, Useful: 32 + 4, LongestOwed: 1, Victims: 1},
		},
		"frozen, at half an hour each way": {
			[]sim.Stint{{Job: "borrower", End: 3 * h, Preempted: true, Kept: 5 * h / 2}, owner, {Job: "borrower", Start: 4 * h, End: 7 * h}},
			Score{Lost: 8, Below: 1, Useful: 40 + 4, LongestOwed: 1, Victims: 1},
		},
		"never served": {[]sim.Stint{{Job: "borrower", End: 5 * h}}, Score{Below: 6, Useful: 40, LongestOwed: 6}},
	} {
		got, err := score(twoJobs(), test.stints)
		if diff := cmp.Diff(test.want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" || err != nil {
			t.Errorf("%s: %v, -want +got:\n%s", name, err, diff)
		}
	}
}

func TestARecordThatHidesAPreemptionIsRefused(t *testing.T) {
	for want, stints := range map[string][]sim.Stint{
		"with no preemption": {{Job: "borrower", End: 3 * h}},
		"ran again":          {{Job: "borrower", End: 3 * h}, {Job: "borrower", Start: 4 * h, End: 8 * h}},
		"not submitted":      {{Job: "stranger", End: h}},
	} {
		if _, err := score(twoJobs(), stints); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// The simulator counts as it goes, and so checks the scoring of its record.
func TestTheScoreAgreesWithTheSimulator(t *testing.T) {
	w, model := workloadOf(1, 3), sim.Scheduler{Interval: time.Minute, RequeueDelay: time.Minute}
	for _, policy := range []string{sim.Newest, Default} {
		got, err := predict(t.Context(), w, policy, model)
		own, ownErr := sim.Run(t.Context(), w, sim.Options{Policy: simulated(policy), Scheduler: model})
		if err != nil || ownErr != nil {
			t.Fatal(err, ownErr)
		}
		early := own.Timeline[len(own.Timeline)*int(warmUp)/int(w.Duration)].BelowGuaranteeHours
		if math.Abs(got.Lost-own.LostHours) > 1e-6 || math.Abs(got.Useful-own.Work.Useful) > 1e-6 ||
			math.Abs(got.Below+early-own.BelowGuaranteeHours) > 1e-6 || got.Victims == 0 {
			t.Errorf("%s: the score is %+v, and the simulator has %+v, with %+v", policy, got, own.Figures, own.Work)
		}
	}
}

func TestOnlyASteadyErrorIsMoreThanNoise(t *testing.T) {
	live := []Score{{Lost: 10}, {Lost: 50}, {Lost: 90}}
	for want, predicted := range map[bool][]Score{
		true:  {{Lost: 15}, {Lost: 56}, {Lost: 94}},
		false: {{Lost: 40}, {Lost: 30}, {Lost: 95}},
	} {
		if got := figure(lost).strays(live, predicted); got != want {
			t.Errorf("%v strays: %v", predicted, got)
		}
	}
}
