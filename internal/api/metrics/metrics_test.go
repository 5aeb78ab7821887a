package metrics_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

func TestAPreemptionIsCountedOnceAcrossReplicasAndRestarts(t *testing.T) {
	t.Parallel()
	a := start(t, "", "")
	b := start(t, a.DatabaseURL, "")
	totals := values{
		`events_total{selector="fit",type="warn"}`:            1,
		`events_total{selector="fit",type="kill"}`:            1,
		`preemptions_total{outcome="killed",queue="batch"}`:   1,
		`preemptions_total{outcome="released",queue="batch"}`: 0,
		`work_lost_seconds_total{queue="batch"}`:              15,
		`work_saved_seconds_total{queue="batch"}`:             105,
		`claims_total{outcome="met",queue="ads"}`:             1,
		`checkpoints_total`:                                   1,
		`checkpoint_bytes_total`:                              2048,
		`checkpoint_seconds_total`:                            1.5,
	}
	a.decide(borrowed(), 0)
	for series := range totals {
		b.expect(values{series: 0})
	}

	a.decide(contended(), 1)
	b.decide(contended(), 2)
	a.expect(values{
		`open_preemptions{state="warned"}`:    1,
		`claimed_containers{state="waiting"}`: 1,
		`running_containers`:                  2,
		`max_gap_seconds`:                     120,
		`queue_used_resources{partition="",queue="batch",resource="gpu"}`:     8,
		`queue_fair_resources{partition="",queue="batch",resource="gpu"}`:     4,
		`queue_pending_resources{partition="",queue="ads",resource="gpu"}`:    4,
		`queue_guaranteed_resources{partition="",queue="ads",resource="gpu"}`: 4,
		`stage_duration_seconds_count{stage="decide"}`:                        2,
		`http_requests_total{code="200",method="POST",route="/decide"}`:       2,
	})
	a.checkpoint(5)
	b.checkpoint(5) // A retry.
	dry := contended()
	dry.Time = at(20)
	if _, err := a.api.DryRun(t.Context(), dry); err != nil {
		t.Fatal(err)
	}
	a.decide(contended(), 20)
	b.expect(values{`open_preemptions{state="killed"}`: 1, `preemptions_total{outcome="killed",queue="batch"}`: 0})
	b.decide(settled(21), 21)
	a.expect(totals)
	b.expect(totals)
	if text := a.scrape(); strings.Contains(text, "id-") {
		t.Errorf("a label holds an id:\n%s", text)
	}

	a.Stop()
	b.Stop()
	restarted := start(t, a.DatabaseURL, "")
	restarted.expect(totals)
	report, err := restarted.api.Report(t.Context(), client.ReportQuery{})
	if err != nil || report.Total.LostSeconds != 15 || report.Total.SavedSeconds != 105 {
		t.Errorf("the report disagrees: %+v, %v", report, err)
	}
}

func TestOtherEndings(t *testing.T) {
	t.Parallel()
	t.Run("cancelled", func(t *testing.T) {
		r := start(t, "", "")
		r.decide(contended(), 0)
		r.decide(borrowed(), 1)
		r.expect(values{
			`preemptions_total{outcome="cancelled",queue="batch"}`: 1, `claims_total{outcome="dropped",queue="ads"}`: 1,
			`work_lost_seconds_total{queue="batch"}`: 0, `work_saved_seconds_total{queue="batch"}`: 0, `stuck_kills_total`: 0,
			`claims_wasted_total{queue="ads"}`: 0,
		})
	})
	t.Run("wasted", func(t *testing.T) {
		r := start(t, "", "")
		r.decide(contended(), 0)
		r.decide(contended(), 20)
		unused := settled(21)
		unused.Apps[1].Containers = nil
		r.decide(unused, 21)
		r.expect(values{`claims_total{outcome="dropped",queue="ads"}`: 1, `claims_wasted_total{queue="ads"}`: 1})
	})
	t.Run("stuck", func(t *testing.T) {
		r := start(t, "", "")
		for _, second := range []int{0, 20, 100, 141, 142} {
			r.decide(contended(), second)
		}
		r.expect(values{`stuck_kills_total`: 1, `events_total{selector="fit",type="kill"}`: 1, `preemptions_total{outcome="killed",queue="batch"}`: 0})
	})
	t.Run("completed within its grace", func(t *testing.T) {
		r := start(t, "", "")
		r.decide(contended(), 0)
		if err := r.api.App("prod", "id-sweep").ReportOutcome(t.Context(), "id-young", wire.Outcome{Outcome: wire.OutcomeCompleted}); err != nil {
			t.Fatal(err)
		}
		r.decide(settled(10), 10)
		r.expect(values{
			`preemptions_total{outcome="released",queue="batch"}`: 1,
			`work_lost_seconds_total{queue="batch"}`:              0, `work_saved_seconds_total{queue="batch"}`: 100, // Its age when it was last seen.
		})
	})
}

func TestStarvation(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	for name, test := range map[string]struct {
		change func(s *wire.Snapshot, request *wire.Request)
		want   float64
	}{
		"waits for all":  {func(*wire.Snapshot, *wire.Request) {}, 1},
		"waits for some": {func(_ *wire.Snapshot, r *wire.Request) { r.Resources = gpus(1) }, 0.25},
		"shielded":       {func(s *wire.Snapshot, _ *wire.Request) { s.Queues[1].Protected = new(true) }, 1},
		"fifo":           {func(s *wire.Snapshot, _ *wire.Request) { s.Policy.Selectors = []string{"fifo"} }, 1},
		"only observed": {func(s *wire.Snapshot, _ *wire.Request) {
			s.Policy.ObserveOnly = new(true)
			s.Apps[1].Requests = append(s.Apps[1].Requests, wire.Request{ID: "huge", Resources: gpus(9)})
		}, 1},
		"never fits":               {func(_ *wire.Snapshot, r *wire.Request) { r.Resources = gpus(9) }, 0},
		"over its share":           {func(_ *wire.Snapshot, r *wire.Request) { r.Resources = gpus(6) }, 0},
		"asks not to":              {func(_ *wire.Snapshot, r *wire.Request) { r.NoPreempt = true }, 1},
		"blocked":                  {func(_ *wire.Snapshot, r *wire.Request) { r.Blocked = "it is held" }, 0},
		"a gang that fits":         {func(s *wire.Snapshot, r *wire.Request) { s.Apps[1].MinContainers, r.Resources, r.Count = 2, gpus(1), 2 }, 0.5},
		"a gang that is too large": {func(s *wire.Snapshot, r *wire.Request) { s.Apps[1].MinContainers, r.Resources, r.Count = 6, gpus(1), 6 }, 0},
		"reserved": {func(s *wire.Snapshot, _ *wire.Request) {
			s.Apps[1].Requests, s.Apps[1].Containers = nil, []wire.Container{{ID: "own", Node: "id-node", Resources: gpus(3), State: wire.StateReserved}}
		}, 0.75},
		"has all its GPUs": {func(s *wire.Snapshot, r *wire.Request) {
			s.Policy.Selectors = []string{"fifo"}
			s.Nodes[0].Capacity = wire.Resources{"gpu": 12, "cpu": 64}
			s.Queues[0].Guaranteed["cpu"], r.Resources["cpu"] = 32, 8
			s.Apps[1].Containers = []wire.Container{{ID: "own", Node: "id-node", Resources: gpus(4)}}
		}, 0},
	} {
		s := contended()
		s.Cluster = name
		s.Queues = append(s.Queues, wire.Queue{Name: "org"})
		s.Queues[0].Parent = "org"
		test.change(s, &s.Apps[1].Requests[0])
		r.decide(s, 0)
		series := `queue_starvation_ratio{cluster="` + name + `",partition="",queue=`
		r.expect(values{series + `"ads"}`: test.want, series + `"org"}`: test.want, series + `"batch"}`: 0})
	}
	r.expect(values{
		`unserved_containers{cluster="never fits",queue="ads",reason="never_fits"}`: 1,
		`observed_events{cluster="only observed"}`:                                  1,
		`observe_only{cluster="only observed"}`:                                     1,
		`queue_info{cluster="fifo",leaf="true",parent="org",queue="ads"}`:           1,
	})
}

func TestWaitingAndGathering(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	r.decide(patient(), 0)
	r.decide(patient(), 60)
	r.expect(values{
		`waiting_containers{queue="ads"}`:                      1,
		`wait_loss_seconds{queue="ads"}`:                       (100*3600 + 60) / 2,
		`wait_allowed_seconds{queue="ads"}`:                    3*3600 + 60,
		`wait_left_seconds{queue="ads"}`:                       4*3600 - 60,
		`claimed_containers{state="gathering"}`:                1,
		`claimed_containers{state="waiting"}`:                  0,
		`gathering_idle_resources{queue="ads",resource="gpu"}`: 4,
		`gathering_longest_seconds{queue="ads"}`:               60,
		`queue_starvation_ratio{partition="",queue="ads"}`:     1,
	})
	r.Call(t, "POST", "/clusters/prod/cancel", nil).Expect(t, 200)
	r.expect(values{`claimed_containers{state="gathering"}`: 0})
	if text := r.scrape(); strings.Contains(text, "gathering_idle_resources") || strings.Contains(text, "selector_claimed_containers") {
		t.Errorf("room is still held after a cancel:\n%s", text)
	}
}

func TestPlacement(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	r.Decide(t, servicetest.Placed("prod", 0))
	r.Decide(t, servicetest.Placed("prod", 10))
	r.expect(values{
		`events_total{selector="drain",type="warn"}`:                             1,
		`events_total{selector="compact",type="warn"}`:                           1,
		`notices{code="drain_blocked"}`:                                          1,
		`selector_claimed_containers{selector="lend"}`:                           1,
		`selector_claimed_containers{selector="compact"}`:                        2,
		`alternative_claimed_containers`:                                         1,
		`queue_kept_back_resources{partition="",queue="reserve",resource="tpu"}`: 1,
	})
	if past := r.values()[`queue_past_usage_resource_seconds{partition="",queue="guest",resource="gpu"}`]; past < 19 || past > 20 {
		t.Errorf("2 GPUs that were borrowed for 10 seconds come to %v", past)
	}
}

func TestSeriesGoWithTheirQueueOrCluster(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	r.decide(contended(), 0)
	without := settled(1)
	without.Queues, without.Apps = without.Queues[:1], without.Apps[1:]
	r.decide(without, 1)
	if text := r.scrape(); strings.Contains(text, `"batch"`) || !strings.Contains(text, `"ads"`) {
		t.Errorf("after batch was removed:\n%s", text)
	}
	r.decide(settled(1), 2)
	r.expect(values{`preemptions_total{outcome="released",queue="batch"}`: 1})

	servicetest.Exec(t, r.DatabaseURL, `UPDATE clusters SET recorded_at = now() - interval '1 day'`)
	if age := r.values()["last_decision_age_seconds"]; age < 86400 || age > 87000 {
		t.Errorf("a decision made a day ago is %v seconds old", age)
	}
	servicetest.Exec(t, r.DatabaseURL, `UPDATE clusters SET recorded_at = now() - interval '8 days'`)
	if text := r.scrape(); strings.Contains(text, "prod") {
		t.Errorf("a retired cluster is still there:\n%s", text)
	}
}

func TestTooManySharesAreLeftOutButStarvationIsNot(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	s := contended()
	wide := wire.Resources{}
	for i := range 60 {
		wide[fmt.Sprint("kind", i)], s.Nodes[0].Capacity[fmt.Sprint("kind", i)] = 1, 1000
	}
	for i := range 340 {
		s.Queues = append(s.Queues, wire.Queue{Name: fmt.Sprint("q", i), Quota: wire.Quota{Guaranteed: wide}})
	}
	r.decide(s, 0)
	r.expect(values{"shares_omitted": 1, `queue_starvation_ratio{partition="",queue="ads"}`: 1})
	if strings.Contains(r.scrape(), "queue_used_resources") {
		t.Error("some of 20,400 shares are listed")
	}
}

func TestARepeatedRoundWritesNoMetrics(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	r.decide(contended(), 0)
	for _, table := range []string{"standings", "event_totals", "queue_totals"} {
		servicetest.Exec(t, r.DatabaseURL, `ALTER TABLE `+table+` ADD CONSTRAINT frozen CHECK (false) NOT VALID`)
	}
	r.decide(contended(), 1)
}

func TestScrapeAnswersWithNoDatabase(t *testing.T) {
	t.Parallel()
	r := start(t, "", "")
	r.decide(contended(), 0)
	r.token = r.Token(t, store.Grant{Role: store.RoleViewer})
	r.expect(values{"database_up": 1, "database_errors_total": 0})

	servicetest.Exec(t, r.DatabaseURL, `ALTER TABLE standings RENAME TO mislaid`)
	r.expect(values{"database_up": 0})
	servicetest.Exec(t, r.DatabaseURL, `ALTER TABLE mislaid RENAME TO standings`)
	r.expect(values{"database_up": 1, "database_errors_total": 1})

	address, err := url.Parse(r.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	name, neighbour := address.Path[1:], servicetest.Database(t)
	servicetest.Exec(t, neighbour, `ALTER DATABASE `+name+` ALLOW_CONNECTIONS false`)
	servicetest.Exec(t, neighbour, `SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = $1`, name)
	r.expect(values{"database_up": 0, `stage_duration_seconds_count{stage="store"}`: 1})
	if text := r.scrape(); strings.Contains(text, "prod") {
		t.Errorf("a cluster is named to a caller whose token was not checked:\n%s", text)
	}
}
