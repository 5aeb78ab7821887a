package history_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/wire"
)

var nearly = cmpopts.EquateApprox(1e-6, 1e-5)

func periodOf(since, until time.Time) history.Scope {
	return history.Scope{Clusters: []string{"prod"}, Since: moment.Moment{At: &since}, Until: moment.Moment{At: &until}, Clock: wire.ClockDecision}
}

func departmentOf(queue string) string { return "d" + queue[len(queue)-1:] }

// plainCost adds up a list as docs/reports.md defines the figures: victims, taken, and the GPU-hours lost and caused.
func plainCost(preemptions []wire.Preemption, by wire.Grouping, department string) map[[2]string][4]float64 {
	rows := map[[2]string][4]float64{}
	add := func(queue, name string, side int, p wire.Preemption) {
		sums := rows[[2]string{queue, name}]
		sums[side]++
		sums[side+2] += float64(p.LostSeconds*p.Resources["gpu"]) / 3600
		rows[[2]string{queue, name}] = sums
	}
	within := func(queue string) bool { return department == "" || departmentOf(queue) == department }
	for _, p := range preemptions {
		if p.State != wire.PreemptionKilled && p.State != wire.PreemptionReleased {
			continue
		}
		if by == wire.ByPair && (within(p.Queue) || within(p.For.Queue)) {
			add(p.Queue, p.For.Queue, 0, p)
		}
		for side, who := range []wire.Claimant{{Queue: p.Queue, App: p.App}, *p.For} {
			switch {
			case !within(who.Queue):
			case by == wire.ByQueue:
				add(who.Queue, "", side, p)
				add(departmentOf(who.Queue), "", side, p)
			case by == wire.ByApp:
				add(who.Queue, who.App, side, p)
			case by == wire.ByUser:
				add("", "user"+who.App[len("app"):], side, p)
			}
		}
	}
	return rows
}

// The decisions' clock is days behind the database's here, and runs at another speed.
func TestReportsByTheDecisionsClockAgreeWithTheRowsHoweverMuchIsSummed(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	seedHistory(t, url, 1500, 100)
	st.Exec(t, url, `
		UPDATE decisions SET time = '2026-01-01T12:00:00Z'::timestamptz + id * interval '150s', recorded_at = now() - interval '1 day' + id * interval '1 minute';
		UPDATE preemptions p SET opened_at = d.time, recorded_at = d.recorded_at, closed_recorded_at = d.recorded_at FROM decisions d WHERE d.id = p.opened_decision;
		UPDATE claims c SET opened_at = d.time, ready_at = d.time + (ready_at - opened_at), recorded_at = d.recorded_at, closed_recorded_at = d.recorded_at
		FROM decisions d WHERE d.id = c.opened_decision;
		UPDATE preemptions SET closed_recorded_at = NULL WHERE opened_decision = 140`)
	seedDepartments(t, db)
	at := func(minutes int) time.Time { return st.Epoch.Add(time.Duration(minutes) * time.Minute) }
	check := func(stage string) {
		t.Helper()
		everything := history.Listing{Scope: history.Scope{Clusters: []string{"prod"}}, Limit: 1000}
		for _, minutes := range [][2]int{{0, 1440}, {50, 470}, {70, 110}} {
			scope := periodOf(at(minutes[0]), at(minutes[1]))
			outside := func(opened time.Time) bool { return opened.Before(at(minutes[0])) || !opened.Before(at(minutes[1])) }
			preemptions := slices.DeleteFunc(walkPreemptions(t, db, everything, history.PreemptionFilter{}), func(p wire.Preemption) bool { return outside(p.OpenedAt) })
			claims := slices.DeleteFunc(walkHistory(t, everything, func(l history.Listing) (*wire.Page[wire.ClaimRecord], error) {
				return db.History().ListClaims(t.Context(), l, history.ClaimFilter{})
			}), func(c wire.ClaimRecord) bool { return outside(c.OpenedAt) })
			expect := func(what string, want, got any, err error) {
				t.Helper()
				if diff := cmp.Diff(want, got, nearly); diff != "" || err != nil || len(preemptions) == 0 {
					t.Fatalf("%s, %s of minutes %d: %v (-want +got):\n%s", stage, what, minutes, err, diff)
				}
			}
			expect("the list", preemptions, walkPreemptions(t, db, history.Listing{Scope: scope, Limit: 90}, history.PreemptionFilter{}), nil)
			expect("a department's list", slices.DeleteFunc(slices.Clone(preemptions), func(p wire.Preemption) bool { return departmentOf(p.Queue) != "d0" }),
				walkPreemptions(t, db, history.Listing{Scope: scope, Limit: 40}, history.PreemptionFilter{Queue: "d0"}), nil)

			report, err := db.History().Report(t.Context(), scope, 20*time.Minute)
			if err != nil {
				t.Fatal(err)
			}
			wantTotal, _ := plainReport(preemptions, claims)
			expect("the report", wantTotal, report.Total, nil)
			for _, bucket := range report.Timeline {
				began := slices.DeleteFunc(slices.Clone(preemptions), func(p wire.Preemption) bool { return !p.OpenedAt.Truncate(20 * time.Minute).Equal(bucket.Start) })
				expect(fmt.Sprint("the step at ", bucket.Start), int64(len(began)), bucket.Warned+bucket.Killed+bucket.Released+bucket.Cancelled, nil)
			}
			for _, by := range history.Groupings {
				for _, department := range []string{"", "d0"} {
					cost, err := db.History().Cost(t.Context(), history.CostQuery{Scope: scope, By: by, Queue: department, Limit: 10_000})
					rows := map[[2]string][4]float64{}
					for _, row := range cost.Rows {
						rows[[2]string{row.Queue, row.Name}] = [4]float64{float64(row.Victims), float64(row.Taken), row.Lost["gpu"], row.Caused["gpu"]}
					}
					expect("the cost by "+string(by)+" "+department, plainCost(preemptions, by, department), rows, err)
				}
			}
		}
	}
	summarize := func() (through int64) {
		t.Helper()
		if err := db.History().Summarize(t.Context()); err != nil {
			t.Fatal(err)
		}
		return st.Query[int64](t, url, `SELECT through FROM summed WHERE cluster = 'prod'`)
	}
	check("with no sums")
	if through := summarize(); through != 139 {
		t.Errorf("the sums reach decision %d, and 140 has a preemption that is open", through)
	}
	st.Exec(t, url, `UPDATE preemptions SET state = 'killed', lost_seconds = 500, closed_recorded_at = recorded_at WHERE opened_decision = 140`)
	check("with some")
	if through := summarize(); through < 200 {
		t.Errorf("the sums reach only decision %d", through)
	}
	check("with all")

	st.Exec(t, url, `UPDATE cost_sums SET recorded_hour = recorded_hour - interval '401 days'`)
	if removed, err := db.Prune(t.Context(), store.DefaultRetention()); err != nil || removed["sums of costs"] == 0 || removed["sums of claims"] != 0 {
		t.Errorf("retention removed %v, %v", removed, err)
	}
}

func TestUsageIsTheSameBeforeAndAfterHousekeeping(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	db := st.Store(t, url)
	// For 40 minutes ads waits for its half. Then it has it for 40, the scheduler is silent for 28 beyond maxGap, and it has it for 10 more.
	for minute := range 121 {
		s := st.Contended("prod", minute*60)
		s.Policy.Grace, s.Policy.MaxGrace = new(wire.Duration(39*time.Minute)), new(wire.Duration(time.Hour))
		s.Policy.MaxGap = new(wire.Duration(2 * time.Minute))
		s.Queues = append(s.Queues, wire.Queue{Name: "org"})
		s.Queues[0].Parent, s.Queues[1].Parent = "org", "org"
		if minute >= 40 {
			s.Apps[1].Requests, s.Apps[1].Containers = nil, []wire.Container{{ID: "own", Node: "n1", Resources: wire.Resources{"gpu": 4}}}
			s.Apps[0].Containers = s.Apps[0].Containers[:1]
		}
		if minute <= 80 || minute >= 110 {
			st.PlayRound(t, db, s)
		}
	}
	level := func(minutes, used, guaranteed, pending, below float64) wire.Levels {
		return wire.Levels{Hours: minutes / 60, Used: used, Guaranteed: guaranteed, Pending: pending, HoursBelow: below / 60}
	}
	at := func(minutes int) time.Time { return st.Epoch.Add(time.Duration(minutes) * time.Minute) }
	for _, samples := range []int{92, 1} {
		if left := st.Query[int](t, url, `SELECT count(*) FROM queue_samples`); left != samples {
			t.Errorf("there are %d samples, want %d", left, samples)
		}
		all, err := db.History().Usage(t.Context(), periodOf(at(0), at(120)), "", 0)
		want := []wire.QueueUsage{
			{Queue: "org", Level: 1, Resource: "gpu", Levels: level(92, 8, 8, 4*40.0/92, 0)},
			{Queue: "ads", Parent: "org", Level: 2, Resource: "gpu", Levels: level(92, 4*52.0/92, 4, 4*40.0/92, 40)},
			{Queue: "batch", Parent: "org", Level: 2, Resource: "gpu", Levels: level(92, 4+4*40.0/92, 4, 0, 0)},
		}
		if diff := cmp.Diff(want, all.Queues, nearly); diff != "" || err != nil {
			t.Errorf("with %d samples: %v\n%s", samples, err, diff)
		}
		lost := 4 * 40.0 / 60
		for _, test := range []struct {
			queue        string
			since, until int
			step         time.Duration
			want         []wire.UsagePoint
		}{
			{"ads", 0, 120, time.Hour, []wire.UsagePoint{
				{Start: at(0), Levels: level(60, 4.0/3, 4, 8.0/3, 40), Taken: 1, Caused: lost}, {Start: at(60), Levels: level(32, 4, 4, 0, 0)},
			}},
			{"org", 0, 5, 5 * time.Minute, []wire.UsagePoint{{Start: at(0), Levels: level(5, 8, 8, 4, 0), Victims: 1, Taken: 1, Lost: lost, Caused: lost}}},
			{"ads", 32, 104, 30 * time.Minute, []wire.UsagePoint{
				{Start: at(30), Levels: level(30, 8.0/3, 4, 4.0/3, 10)}, {Start: at(60), Levels: level(22, 4, 4, 0, 0)}, {Start: at(90)},
			}},
		} {
			usage, err := db.History().Usage(t.Context(), periodOf(at(test.since), at(test.until)), test.queue, test.step)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, usage.Queues[0].Points, nearly); diff != "" {
				t.Errorf("with %d samples, %s by %s:\n%s", samples, test.queue, test.step, diff)
			}
		}
		if err := db.History().Summarize(t.Context()); err != nil {
			t.Fatal(err)
		}
	}

	// A second fold adds to the hour that the first began.
	for minute := 121; minute <= 130; minute++ {
		st.PlayRound(t, db, st.Contended("prod", minute*60))
		if st.Exec(t, url, `UPDATE queue_samples SET recorded_at = recorded_at - interval '2 hours'`); db.History().Summarize(t.Context()) != nil {
			t.Fatal("housekeeping failed")
		}
	}
	// With no maxGap stated, the last decision lasts three of these intervals.
	for _, until := range []int{150, 180} {
		usage, err := db.History().Usage(t.Context(), periodOf(at(120), at(until)), "ads", 0)
		if diff := cmp.Diff(level(13, 4.0/13, 4, 48.0/13, 12), usage.Queues[0].Levels, nearly); diff != "" || err != nil {
			t.Errorf("up to minute %d: %v\n%s", until, err, diff)
		}
	}
}
