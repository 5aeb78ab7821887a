package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/wire"
)

// observe decides a snapshot under observeOnly.
func (o *operated) observe(name string, second int, containers []string, changes ...func(*wire.Snapshot)) {
	o.t.Helper()
	s := o.snapshot(name, second, containers...)
	s.Policy.ObserveOnly = new(true)
	for _, change := range changes {
		change(s)
	}
	orPanic(o.api.Decide(o.t.Context(), s))
}

// shadows tells each of a cluster's, from old to new.
func (o *operated) shadows(name string) (told []string) {
	for _, s := range slices.Backward(orPanic(o.api.ShadowPreemptions(o.t.Context(), client.ShadowQuery{ListQuery: operatedCluster(name)})).Items) {
		line := fmt.Sprint(s.Container, " ", s.State, " ", s.WouldLoseSeconds, "s, waited ", s.WaitedSeconds, s.WaitOutcome)
		if !s.EndedAt.IsZero() {
			line += fmt.Sprint(", ended at ", s.EndedAt.Sub(operatedTime(0)).Seconds(), s.Outcome)
		}
		told = append(told, line)
	}
	return told
}

func TestAShadowRunCountsEachVictimOnceAndFollowsIt(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	for second := 0; second <= 100; second += 5 {
		o.observe("prod", second, []string{"c1", "c2"})
	}
	// c2 finishes, and another borrower gets its room. Enforcement would have served rank long before.
	if err := o.api.App("prod", "sweep").ReportOutcome(t.Context(), "c2", wire.Outcome{Outcome: wire.OutcomeCompleted}); err != nil {
		t.Fatal(err)
	}
	o.observe("prod", 110, []string{"c1", "c3"})
	o.observe("prod", 200, []string{"c1", "c3"})
	o.observe("prod", 300, []string{"c1", "run"})
	want := []string{"c2 taken 600s, waited 300started, ended at 110completed", "c3 stand_in 710s, waited 190started, ended at 300"}
	if diff := cmp.Diff(want, o.shadows("prod")); diff != "" {
		t.Error(diff)
	}

	day := client.Scope{Cluster: "prod", Since: client.At(operatedTime(0)), Until: client.At(operatedTime(3600)), Clock: wire.ClockDecision}
	summary := &wire.ShadowSummary{Taken: 1, StandIns: 1, Ended: 1, Completed: 1, Requests: 1, Started: 1, MeanWaitSeconds: 300, LongestWaitSeconds: 300}
	for _, scope := range []client.Scope{day, {}} {
		report := orPanic(o.api.Report(t.Context(), client.ReportQuery{Scope: scope}))
		if diff := cmp.Diff([]any{summary, wire.Figures{}}, []any{report.Shadow, report.Total}); diff != "" {
			t.Errorf("the report of %v: %s", scope, diff)
		}
	}
	shadow, lost := orPanic(o.api.Cost(t.Context(), client.CostQuery{Scope: day, Shadow: true})), orPanic(o.api.Cost(t.Context(), client.CostQuery{Scope: day}))
	if shadow.Total.Lost["gpu"] != 0.666667 || len(shadow.Rows) != 2 || len(lost.Rows) != 0 || len(o.preemptions(client.PreemptionQuery{})) != 0 {
		t.Errorf("the shadow cost is %+v, and the real one %+v", shadow, lost)
	}
}

func TestOtherCoursesOfAShadowRun(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	both := []string{"c1", "c2"}
	withdraw := func(s *wire.Snapshot) { s.Apps[1].Requests = nil }
	for name, test := range map[string]struct {
		play func(name string)
		want []string
	}{
		"withdrawn within the grace, and asked for again": {func(name string) {
			o.observe(name, 0, both)
			o.observe(name, 60, both, withdraw)
			o.observe(name, 70, both)
		}, []string{"c2 spared 600s, waited 60withdrawn", "c2 taken 670s, waited 0"}},
		"a victim is dead for later requests too": {func(name string) {
			o.observe(name, 0, both)
			o.observe(name, 20, both)
			o.observe(name, 30, both, withdraw)
			o.observe(name, 40, both)
		}, []string{"c2 taken 600s, waited 30withdrawn"}},
		"the victim ends within its grace, and another pays": {func(name string) {
			o.observe(name, 0, both)
			o.observe(name, 10, []string{"c1", "c3"})
		}, []string{"c2 spared 600s, waited 10, ended at 10", "c3 taken 610s, waited 0"}},
		"enforcement begins": {func(name string) {
			o.observe(name, 0, both)
			o.observe(name, 20, both)
			o.round(name, 30, both...)
			o.round(name, 50, both...)
			o.observe(name, 60, []string{"c1", "run"})
		}, []string{"c2 taken 600s, waited 20"}},
		"fifo names no request": {func(name string) {
			for _, second := range []int{0, 20, 40} {
				o.observe(name, second, both, func(s *wire.Snapshot) { s.Policy.Selectors = []string{"fifo"} })
			}
			o.observe(name, 50, []string{"c1"})
		}, []string{"c2 taken 600s, waited 0, ended at 50"}},
		"a request that grows is charged for more": {func(name string) {
			owns := func(count int64) func(*wire.Snapshot) {
				return func(s *wire.Snapshot) {
					s.Queues[0].Guaranteed, s.Queues[1].Guaranteed, s.Apps[1].Requests[0].Count = wire.Resources{"gpu": 8}, nil, count
				}
			}
			o.observe(name, 0, both, owns(1))
			o.observe(name, 20, both, owns(2))
		}, []string{"c2 taken 600s, waited 20", "c1 taken 3620s, waited 0"}},
	} {
		test.play(name)
		if diff := cmp.Diff(test.want, o.shadows(name)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestADroppedClaimIsWastedOnlyIfItsVictimWentForNothing(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	withdrawn := func(name string, second int, containers ...string) {
		s := o.snapshot(name, second, containers...)
		s.Apps[1].Requests = nil
		orPanic(o.api.Decide(t.Context(), s))
	}
	o.killC2("used")
	o.round("cancelled", 0, "c1", "c2")
	withdrawn("cancelled", 5, "c1", "c2")
	o.round("wasted", 0, "c1", "c2")
	o.round("wasted", 20, "c1", "c2")
	withdrawn("wasted", 25, "c1")
	o.round("elsewhere", 0, "c1", "c2")
	o.round("elsewhere", 20, "c1", "c2")
	moved := o.snapshot("elsewhere", 25, "c1", "run")
	moved.Nodes, moved.Apps[1].Containers[0].Node = append(moved.Nodes, wire.Node{ID: "n2", Capacity: moved.Nodes[0].Capacity}), "n2"
	orPanic(o.api.Decide(t.Context(), moved))
	total := orPanic(o.api.Report(t.Context(), client.ReportQuery{})).Total
	if total.ClaimsDropped != 3 || total.ClaimsElsewhere != 1 || total.ClaimsWasted != 1 || *total.MetRatio != 0.25 || *total.StartedRatio != 0.666667 {
		t.Errorf("the total is %+v, with the ratios %v and %v", total, *total.MetRatio, *total.StartedRatio)
	}
}

func TestReportsNameTheirBadParameter(t *testing.T) {
	t.Parallel()
	o := startOperated(t)
	o.killC2("prod")
	for path, want := range map[string]string{
		"/clusters/prod/cost?queue=btach":                  `did you mean \"batch\"`,
		"/clusters/prod/cost?resource=gpus":                `only [\"gpu\"]`,
		"/clusters/prod/cost?app=sweep":                    "it needs by=app",
		"/clusters/prod/cost?by=team":                      "parameter by",
		"/clusters/prod/cost?since=1h&until=2h":            "parameter since",
		"/clusters/prod/usage?step=1h":                     "it needs a queue",
		"/clusters/prod/usage?queue=ads&step=7m":           "a multiple of 5m",
		"/clusters/prod/usage?queue=ads&step=5m&since=30d": "more than 2000",
		"/preemptions?clock=wall":                          "parameter clock",
		"/names":                                           "it is required",
	} {
		if answer := o.expect(422, "GET", path, ""); !strings.Contains(answer, want) {
			t.Errorf("%s gives %s", path, answer)
		}
	}
	o.expect(404, "GET", "/clusters/prdo/cost", "")
	o.expect(404, "GET", "/clusters/prdo/usage", "")
	outsider := o.as(o.Token(t, store.Grant{Role: store.RoleViewer, Clusters: []string{"other"}}))
	outsider.expect(403, "GET", "/clusters/prod/cost", "")
	outsider.expect(403, "GET", "/clusters/prod/usage", "")
	if answer := outsider.expect(200, "GET", "/names?name=sweep", ""); strings.Contains(answer, "prod") {
		t.Errorf("another cluster's token finds %s", answer)
	}
}
