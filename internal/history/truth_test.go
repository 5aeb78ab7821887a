package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/preemptd/preemptd/client"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// site is a service whose cluster prod is played by the second, from st.Epoch.
type site struct {
	*st.Service
	t   *testing.T
	api *client.Client
}

func startSite(t *testing.T) *site {
	t.Parallel()
	service := st.Start(t)
	return &site{service, t, must(client.New(service.URL))}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func after(seconds int) time.Time { return st.Epoch.Add(time.Duration(seconds) * time.Second) }

func between(since, until int) client.Scope {
	return client.Scope{Cluster: "prod", Since: client.At(after(since)), Until: client.At(after(until)), Clock: wire.ClockDecision}
}

func (s *site) same(what string, want, got any) {
	s.t.Helper()
	if diff := cmp.Diff(want, got, nearly); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// kill plays st.Contended from a second on, until "new" has gone with 4 GPU-hours of work.
func (s *site) kill(second int, change func(*wire.Snapshot)) {
	s.t.Helper()
	for _, later := range []int{0, 15, 30} {
		snapshot := st.Contended("prod", second+later)
		snapshot.Policy.MaxWait = new(wire.Duration(0))
		snapshot.Apps[0].Containers[0].StartedAt, snapshot.Apps[0].Containers[1].StartedAt = after(-1e6), after(second+15-3600)
		if change(snapshot); later == 30 {
			snapshot.Apps[0].Containers, snapshot.Apps[1].Requests = snapshot.Apps[0].Containers[:1], nil
		}
		s.Decide(s.t, snapshot)
	}
}

// beforeAndAfterHousekeeping checks the rows themselves, and then their sums.
func (s *site) beforeAndAfterHousekeeping(check func()) {
	s.t.Helper()
	check()
	st.Exec(s.t, s.DatabaseURL, `
		UPDATE decisions SET recorded_at = recorded_at - interval '3 hours';
		UPDATE queue_samples SET recorded_at = recorded_at - interval '3 hours';
		UPDATE claims SET recorded_at = recorded_at - interval '3 hours', closed_recorded_at = closed_recorded_at - interval '3 hours';
		UPDATE preemptions SET recorded_at = recorded_at - interval '3 hours', closed_recorded_at = closed_recorded_at - interval '3 hours',
			given_up_recorded_at = given_up_recorded_at - interval '3 hours'`)
	if err := s.Store.History().Summarize(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
	s.same("samples and decisions left out of the sums", 1, st.Query[int](s.t, s.DatabaseURL,
		`SELECT (SELECT count(*) FROM queue_samples) + (SELECT count(*) FROM decisions WHERE id > (SELECT coalesce(max(through), 0) FROM summed))`))
	check()
}

func (s *site) cost(query client.CostQuery) *wire.Cost { return must(s.api.Cost(s.t.Context(), query)) }

func (s *site) usage(query client.UsageQuery) *wire.Usage {
	return must(s.api.Usage(s.t.Context(), query))
}

func (s *site) preemptions(query client.PreemptionQuery) []wire.Preemption {
	return must(s.api.Preemptions(s.t.Context(), query)).Items
}

// losers spells the rows that lost GPU-hours, with a dot for each level.
func losers(cost *wire.Cost) string {
	var rows []string
	for _, row := range cost.Rows {
		if row.Lost["gpu"] > 0 {
			rows = append(rows, fmt.Sprint(strings.Repeat(".", row.Level), row.Queue, row.Name, "=", row.Lost["gpu"]))
		}
	}
	return strings.Join(rows, " ")
}

func TestAGangThatLeavesAfterItsCancelHasLostAllItsWork(t *testing.T) {
	s := startSite(t)
	whole := wire.Resources{"gpu": 8}
	for second, workers := range []int{8, 7, 0} {
		snapshot := st.Contended("prod", second)
		snapshot.Policy.MaxWait, snapshot.Nodes, snapshot.Queues[0].Guaranteed, snapshot.Queues[1].Guaranteed = new(wire.Duration(0)), nil, whole, nil
		snapshot.Apps[0], snapshot.Apps[1].Requests[0].Resources = wire.App{ID: "gang", Queue: "batch", MinContainers: 8}, whole
		for i := range 8 {
			id := fmt.Sprint("n", i)
			if snapshot.Nodes = append(snapshot.Nodes, wire.Node{ID: id, Capacity: whole}); i >= 8-workers {
				snapshot.Apps[0].Containers = append(snapshot.Apps[0].Containers, wire.Container{ID: "w" + id, Node: id, Resources: whole, StartedAt: after(-36_000)})
			}
		}
		if events := s.Decide(t, snapshot).Events; second == 1 && (len(events) != 7 || events[0].Type != wire.Cancel) {
			t.Fatalf("the rest of the gang gets %+v", events)
		}
	}
	total := s.cost(client.CostQuery{Scope: between(0, 60)}).Total
	s.same("victims and GPU-hours", []float64{8, 640 + 7*8/3600.0}, []float64{float64(total.Victims), total.Lost["gpu"]})
}

func TestAMoveLeavesThePastWhereItWas(t *testing.T) {
	s := startSite(t)
	under := func(department string) func(*wire.Snapshot) {
		return func(snapshot *wire.Snapshot) {
			snapshot.Policy.MaxGap, snapshot.Apps[0].User = new(wire.Duration(24*time.Hour)), "u"
			snapshot.Queues[1].Parent = "group"
			snapshot.Queues = append(snapshot.Queues, wire.Queue{Name: "old"}, wire.Queue{Name: "new"}, wire.Queue{Name: "group", Parent: department})
		}
	}
	// The move comes in the middle of an hour, with losses on both sides of it.
	s.kill(0, under("old"))
	s.kill(600, under("old"))
	s.kill(1020, under("new"))
	s.kill(7200, under("new"))
	s.beforeAndAfterHousekeeping(func() {
		s.same("before", ".old=8 ..group=8 ...batch=8", losers(s.cost(client.CostQuery{Scope: between(-3600, 1020)})))
		s.same("across", ".old=8 ..group=8 ...batch=8 .new=4 ..group=4 ...batch=4", losers(s.cost(client.CostQuery{Scope: between(0, 7200)})))
		s.same("after", ".new=8 ..group=8 ...batch=8", losers(s.cost(client.CostQuery{Scope: between(1020, 9000)})))
		s.same("the team that moved", ".group=12 ..batch=12", losers(s.cost(client.CostQuery{Scope: between(0, 7200), Queue: "group"})))
		for department, victims := range map[string]int{"old": 2, "new": 1} {
			s.same("users of "+department, fmt.Sprint("u=", 4*victims), losers(s.cost(client.CostQuery{Scope: between(0, 7200), Queue: department, By: wire.ByUser})))
			s.same("pairs of "+department, fmt.Sprint("batchads=", 4*victims), losers(s.cost(client.CostQuery{Scope: between(0, 7200), Queue: department, By: wire.ByPair})))
			s.same("the list of "+department, victims, len(s.preemptions(client.PreemptionQuery{ListQuery: client.ListQuery{Scope: between(0, 7200)}, Queue: department})))
			s.same("the plot of "+department, int64(victims), s.usage(client.UsageQuery{Scope: between(0, 7200), Queue: department, Step: time.Hour}).Queues[0].Points[0].Victims)
		}
		for _, period := range [][2]int{{0, 7200}, {900, 1200}} {
			var hours []float64
			for _, q := range s.usage(client.UsageQuery{Scope: between(period[0], period[1])}).Queues {
				if q.Queue == "batch" {
					hours = append(hours, q.Hours, q.Guaranteed)
				}
			}
			s.same("batch's hours and guarantee under new and old", []float64{float64(period[1]-1020) / 3600, 4, float64(1020-period[0]) / 3600, 4}, hours)
		}
	})
}

func TestUnitsAreThoseThatTheSchedulerStated(t *testing.T) {
	s := startSite(t)
	play := func(second int, units wire.Scales) {
		s.kill(second, func(snapshot *wire.Snapshot) {
			snapshot.Units, snapshot.Nodes[0].Capacity = units, wire.Resources{"gpu": 8, "cpu": 2000, "pods": 10}
			snapshot.Apps[0].Containers[1].Resources = wire.Resources{"gpu": 4, "cpu": 961, "pods": 1}
		})
	}
	cores := func() float64 { return s.cost(client.CostQuery{Scope: between(0, 60)}).Total.Lost["cpu"] }
	play(0, nil)
	s.same("with none stated", 961.0, cores())
	play(100, wire.Scales{"cpu": wire.ScaleMilli})
	play(200, nil)
	s.same("once they have been", 0.961, cores())
	s.same("the cluster's", wire.Scales{"cpu": wire.ScaleMilli}, must(s.api.Clusters(t.Context(), client.ListQuery{})).Items[0].Units)
	s.same("a replay's", wire.Scales{"cpu": wire.ScaleMilli}, must(s.api.Replay(t.Context(), 1, wire.PolicyPatch{})).Units)
}

func TestMeansAreOverTheTimeInWhichAQueueAndAPartitionExisted(t *testing.T) {
	s := startSite(t)
	seven := wire.Quota{Guaranteed: wire.Resources{"gpu": 7}}
	for minute := range 65 {
		snapshot := &wire.Snapshot{
			Cluster: "prod", Time: after(60 * minute), Apps: []wire.App{}, Policy: wire.PolicyPatch{MaxGap: new(wire.Duration(time.Minute))},
			Nodes: []wire.Node{{ID: "n1", Capacity: wire.Resources{"gpu": 16}}}, Queues: []wire.Queue{{Name: "before", Quota: seven}, {Name: "idle"}},
		}
		if minute >= 53 {
			snapshot.Queues[0].Name, snapshot.Queues[1].Partitions = "after", map[string]wire.Quota{"late": seven}
			snapshot.Nodes = append(snapshot.Nodes, wire.Node{ID: "n2", Partition: "late", Capacity: seven.Guaranteed})
		}
		if minute < 13 {
			snapshot.Apps = []wire.App{{ID: "a", Queue: "idle", Containers: []wire.Container{{ID: "c", Node: "n1", Resources: wire.Resources{"gpu": 5}}}}}
		}
		s.Decide(t, snapshot)
	}
	s.beforeAndAfterHousekeeping(func() {
		levels := map[string]wire.Levels{}
		for _, q := range s.usage(client.UsageQuery{Scope: between(0, 7200)}).Queues {
			levels[q.Queue+q.Partition] = q.Levels
		}
		s.same("the means", map[string]wire.Levels{
			"before": {Hours: 53 / 60.0, Guaranteed: 7}, "after": {Hours: 0.2, Guaranteed: 7}, "idlelate": {Hours: 0.2, Guaranteed: 7}, "idle": {Hours: 65 / 60.0, Used: 1},
		}, levels)
	})
}

func TestLossesStayInTheirPartition(t *testing.T) {
	s := startSite(t)
	s.kill(0, func(snapshot *wire.Snapshot) {
		snapshot.Nodes = append(snapshot.Nodes, wire.Node{ID: "n2", Partition: "calm", Capacity: wire.Resources{"gpu": 8}})
		snapshot.Queues[1].Partitions = map[string]wire.Quota{"calm": {Guaranteed: wire.Resources{"gpu": 8}}}
	})
	s.beforeAndAfterHousekeeping(func() {
		plotted, costs := map[string]float64{}, map[string]float64{}
		for _, q := range s.usage(client.UsageQuery{Scope: between(0, 3600), Queue: "batch", Step: time.Hour}).Queues {
			plotted[q.Partition] = q.Points[0].Lost + float64(q.Points[0].Victims)*100
			total := s.cost(client.CostQuery{Scope: between(0, 3600), Partition: &q.Partition}).Total
			costs[q.Partition] = total.Lost["gpu"] + float64(total.Victims)*100
		}
		want := map[string]float64{"": 104, "calm": 0}
		s.same("100 for each victim and 1 for each GPU-hour, in the plot and in the cost", []any{want, want}, []any{plotted, costs})
	})
}

func TestManyQueuesAreRecordedAndTooManyAreSaid(t *testing.T) {
	s := startSite(t)
	for i, resources := range []int{3, 3, 15} {
		each, all := wire.Resources{}, wire.Resources{}
		for r := range resources {
			each[fmt.Sprint("r", r)], all[fmt.Sprint("r", r)] = 1, 7000
		}
		snapshot := &wire.Snapshot{Cluster: "prod", Time: after(90 * i), Capacity: all, Apps: []wire.App{}, Policy: wire.PolicyPatch{MaxGap: new(wire.Duration(90 * time.Second))}}
		for q := range 7000 {
			snapshot.Queues = append(snapshot.Queues, wire.Queue{Name: fmt.Sprint("q", q), Quota: wire.Quota{Guaranteed: each}})
		}
		s.Decide(t, snapshot)
	}
	s.beforeAndAfterHousekeeping(func() {
		usage := s.usage(client.UsageQuery{Scope: between(0, 3600)})
		s.same("shares, the last one, and the hours left out", []any{21_000, wire.Levels{Hours: 0.05, Guaranteed: 1}, 0.025},
			[]any{len(usage.Queues), usage.Queues[len(usage.Queues)-1].Levels, usage.OmittedHours})
	})
}

func TestACostSaysWhenItMayStillChange(t *testing.T) {
	s := startSite(t)
	state := func(until int, queue string) string {
		cost := s.cost(client.CostQuery{Scope: between(0, until), Queue: queue})
		return fmt.Sprint(cost.Open, cost.Final)
	}
	snapshot := func(second int) *wire.Snapshot {
		snapshot := st.Contended("prod", second)
		snapshot.Queues = append(snapshot.Queues, wire.Queue{Name: "other"})
		return snapshot
	}
	s.Decide(t, snapshot(0))
	s.Decide(t, snapshot(10))
	s.same("warned: all, the claimant's, another queue's", []string{"1 false", "1 false", "0 true"}, []string{state(10, ""), state(10, "ads"), state(10, "other")})
	gone := snapshot(12)
	gone.Apps[0].Containers = gone.Apps[0].Containers[:1]
	s.Decide(t, gone)
	s.same("while its app may say that it completed", "0 false", state(10, ""))
	s.Call(t, "POST", "/clusters/prod/apps/sweep/containers/new/outcome", wire.Outcome{Outcome: wire.OutcomePreempted}).Expect(t, 204)
	s.same("once it has spoken, in a period that is over and one that is not", []string{"0 true", "0 false"}, []string{state(10, ""), state(3600, "")})
}

func TestAServiceLosesNothingAndSavesNothing(t *testing.T) {
	s := startSite(t)
	s.kill(0, func(snapshot *wire.Snapshot) {
		snapshot.Apps[0].Stateless, snapshot.Apps[0].Containers[0].Protected = true, true
	})
	total, story := s.cost(client.CostQuery{Scope: between(0, 60)}).Total, s.preemptions(client.PreemptionQuery{})[0]
	s.same("victims, lost and saved", []float64{1, 0, 0}, []float64{float64(total.Victims), total.Lost["gpu"], total.Saved["gpu"]})
	s.same("its story", []any{true, int64(0), time.Time{}}, []any{story.Stateless, story.LostSeconds, story.CheckpointedAt})
}

func TestFrozenWorkIsSavedUntilItsImageIsGivenUp(t *testing.T) {
	s := startSite(t)
	sweep := s.api.App("prod", "sweep")
	checkpointing := func(snapshot *wire.Snapshot) {
		snapshot.Apps[0].OnPreempt, snapshot.Apps[0].Containers[1].Checkpointable = wire.OnPreemptCheckpoint, true
	}
	s.kill(0, checkpointing)
	s.kill(7200, func(snapshot *wire.Snapshot) {
		if checkpointing(snapshot); snapshot.Time.Equal(after(7230)) {
			must(sweep.RecordCheckpoint(t.Context(), "t-new", wire.Checkpoint{CheckpointID: "image", TakenAt: after(7215), Frozen: true}))
		}
	})
	stories := s.preemptions(client.PreemptionQuery{})
	s.same("a checkpoint that came, and one that did not", []any{wire.ActionCheckpoint, after(7215), true, wire.ActionCheckpoint, time.Time{}, false},
		[]any{stories[0].Asked, stories[0].CheckpointedAt, stories[0].Frozen, stories[1].Asked, stories[1].CheckpointedAt, stories[1].Frozen})

	idle := st.Contended("prod", 14_400)
	idle.Apps = idle.Apps[:0]
	s.Decide(t, idle)
	for _, failure := range []wire.RestoreFailure{
		{CheckpointID: "image", Number: 2, Reason: "second"}, {CheckpointID: "image", Number: 1, Reason: "first"}, {CheckpointID: "other", Number: 9, GivenUp: true},
	} {
		s.same("a failure's report", nil, sweep.ReportRestoreFailure(t.Context(), "t-new", failure))
	}
	record := must(sweep.Checkpoint(t.Context(), "t-new"))
	s.same("the record", []any{true, 2, "second"}, []any{record.Frozen, record.FailedRestores, record.Failure})
	for range 2 {
		s.same("giving up", nil, sweep.ReportRestoreFailure(t.Context(), "t-new", wire.RestoreFailure{CheckpointID: "image", Number: 3, GivenUp: true}))
	}
	s.Call(t, "GET", "/clusters/prod/apps/sweep/tasks/t-new/checkpoint", nil).Expect(t, 404)
	story := s.preemptions(client.PreemptionQuery{})[0]
	s.same("its story", []any{after(14_400), int64(3600)}, []any{story.GivenUpAt, story.LostSeconds})
	s.beforeAndAfterHousekeeping(func() {
		for period, want := range map[[2]int][]float64{{7200, 10_800}: {1, 0, 4, 4, 0}, {14_400, 18_000}: {0, 4, 0, 0, 3600}, {0, 18_000}: {2, 8, 0, 0, 7200}} {
			total := s.cost(client.CostQuery{Scope: between(period[0], period[1])}).Total
			report := must(s.api.Report(t.Context(), client.ReportQuery{Scope: between(period[0], period[1])})).Total
			s.same(fmt.Sprint("victims, lost, saved, frozen, and the report's lost seconds of ", period), want,
				[]float64{float64(total.Victims), total.Lost["gpu"], total.Saved["gpu"], total.Frozen["gpu"], float64(report.LostSeconds)})
			if report.SavedSeconds < 0 {
				t.Errorf("%d seconds were saved", report.SavedSeconds)
			}
		}
	})
}

func TestAContainersWordOnSavingReachesItsRound(t *testing.T) {
	s := startSite(t)
	sweep := s.api.App("prod", "sweep")
	for _, container := range []string{"new", "vanished"} {
		s.same("a report", nil, sweep.ReportSaving(t.Context(), container, wire.Saving{Reason: "its disk is full"}))
	}
	st.Exec(t, s.DatabaseURL, `UPDATE savings SET recorded_at = now() - interval '25 hours'`)
	snapshot := st.Contended("prod", 0)
	snapshot.Apps[0].OnPreempt, snapshot.Apps[0].Containers[1].Checkpointable = wire.OnPreemptCheckpoint, true
	if warning := s.Decide(t, snapshot).Events[0]; warning.LostSeconds < 60 {
		t.Errorf("a container that cannot save is expected to lose %d seconds", warning.LostSeconds)
	}
	name := must(s.api.Names(t.Context(), "", " sweep\n"))[0]
	s.same("its app", []any{"its disk is full", true, after(0)}, []any{name.CannotSave, name.Expired, name.SeenAt})
	s.same("the word of one that is in no snapshot", (*wire.Saving)(nil), must(sweep.Saving(t.Context(), "vanished")))
	s.same("an outcome", nil, sweep.ReportOutcome(t.Context(), "new", wire.Outcome{Outcome: wire.OutcomeFailed}))
	s.same("the word of one that has ended", (*wire.Saving)(nil), must(sweep.Saving(t.Context(), "new")))
}

func TestAPastedIDIsFoundAndOneWithARealSpaceStaysItself(t *testing.T) {
	s := startSite(t)
	s.kill(0, func(*wire.Snapshot) {})
	s.kill(100, func(snapshot *wire.Snapshot) { snapshot.Apps[0].ID = " sweep" })
	s.Decide(t, st.Contended("prod", 200))
	apps := func(query client.PreemptionQuery) []string {
		query.State = "killed,released"
		return slices.Compact(historyKeys(s.preemptions(query), func(p wire.Preemption) string { return p.App }))
	}
	s.same("as it is spelt", []string{" sweep"}, apps(client.PreemptionQuery{App: " sweep"}))
	for _, around := range []string{"%s ", "\t%s\r\n", "\u00a0%s\u200b"} {
		paste := func(id string) string { return fmt.Sprintf(around, id) }
		s.same("pasted", []string{"sweep"}, apps(client.PreemptionQuery{
			ListQuery: client.ListQuery{Scope: client.Scope{Cluster: paste("prod")}}, App: paste("sweep"), Queue: paste("batch"), Container: paste("new"), ForApp: paste("rank"),
		}))
		s.same("a cost", ".batch=8", losers(s.cost(client.CostQuery{Scope: between(0, 150), Queue: paste("batch"), Resource: paste("gpu")})))
		waiting := must(s.api.Waiting(t.Context(), client.WaitingQuery{Queue: paste("ads"), App: paste("rank"), Request: paste("r1")}))
		s.same("who waits, by a decision that has expired", true, len(waiting) == 1 && waiting[0].Expired)
	}
}
