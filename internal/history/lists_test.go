package history_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/wire"
)

func historyConnection(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

func historyStrings(t testing.TB, conn *pgx.Conn, query string) []string {
	t.Helper()
	rows, _ := conn.Query(t.Context(), query)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// walkHistory follows a list to its end.
func walkHistory[T any](t testing.TB, listing history.Listing, read func(history.Listing) (*wire.Page[T], error)) []T {
	t.Helper()
	var items []T
	for {
		page, err := read(listing)
		if err != nil {
			t.Fatal(err)
		}
		if page.Next != "" && len(page.Items) != listing.Limit {
			t.Fatalf("a page of %d that is not the last, with a limit of %d", len(page.Items), listing.Limit)
		}
		if items, listing.Cursor = append(items, page.Items...), page.Next; page.Next == "" {
			return items
		}
	}
}

func walkPreemptions(t testing.TB, db *store.Store, listing history.Listing, filter history.PreemptionFilter) []wire.Preemption {
	t.Helper()
	return walkHistory(t, listing, func(l history.Listing) (*wire.Page[wire.Preemption], error) {
		return db.History().ListPreemptions(t.Context(), l, filter)
	})
}

func historyKeys[T any](items []T, key func(T) string) []string {
	keys := []string{}
	for _, item := range items {
		keys = append(keys, key(item))
	}
	return keys
}

func containerOf(p wire.Preemption) string { return p.Container }

func hoursAgo(hours float64) moment.Moment {
	return moment.Moment{Ago: new(time.Duration(hours * float64(time.Hour)))}
}

func TestPagesAgreeWithAPlainQuery(t *testing.T) {
	t.Parallel()
	url := servicetest.Database(t)
	db, conn := servicetest.Store(t, url), historyConnection(t, url)
	seedHistory(t, url, 1500, 200)
	// Rounds of different clusters may be recorded in the same microsecond.
	servicetest.Exec(t, url, `UPDATE preemptions SET recorded_at = date_trunc('day', recorded_at) WHERE opened_decision < 100`)
	one := historyStrings(t, conn, `SELECT container FROM preemptions WHERE state = 'killed' LIMIT 1`)[0]

	for condition, test := range map[string]struct {
		scope  history.Scope
		filter history.PreemptionFilter
	}{
		"true":                            {},
		"cluster = 'test'":                {scope: history.Scope{Clusters: []string{"test"}}},
		"cluster IN ('test', 'rare')":     {scope: history.Scope{Clusters: []string{"test", "rare", "absent"}}},
		"state = 'cancelled'":             {filter: history.PreemptionFilter{States: []wire.PreemptionState{wire.PreemptionCancelled}}},
		"queue = 'q0' AND state='killed'": {filter: history.PreemptionFilter{Queue: "q0", States: []wire.PreemptionState{wire.PreemptionKilled}}},
		"app = 'app0-0'":                  {filter: history.PreemptionFilter{App: "app0-0"}},
		"for_app = 'app0-0'":              {filter: history.PreemptionFilter{ForApp: "app0-0"}},
		"container = '" + one + "'":       {filter: history.PreemptionFilter{Container: one, States: []wire.PreemptionState{wire.PreemptionKilled}}},
		"now() - recorded_at BETWEEN '101 hours' AND '301 hours'": {scope: history.Scope{Since: hoursAgo(301), Until: hoursAgo(101)}},
	} {
		want := historyStrings(t, conn, `SELECT container FROM preemptions WHERE `+condition+` ORDER BY recorded_at DESC, opened_decision DESC, container`)
		for _, limit := range []int{25, 1 + len(want)/7, len(want)} {
			got := historyKeys(walkPreemptions(t, db, history.Listing{Scope: test.scope, Limit: limit}, test.filter), containerOf)
			if len(want) == 0 || !slices.Equal(want, got) {
				t.Errorf("%s, in pages of %d: got %d items, want %d in order", condition, limit, len(got), len(want))
			}
		}
	}

	check := func(query string, got []string) {
		t.Helper()
		if want := historyStrings(t, conn, query); len(want) < 2 || !slices.Equal(want, got) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	check(`SELECT opened_decision || request FROM claims WHERE state = 'met' ORDER BY opened_decision DESC, app, request`,
		historyKeys(walkHistory(t, history.Listing{Limit: 30}, func(l history.Listing) (*wire.Page[wire.ClaimRecord], error) {
			return db.History().ListClaims(t.Context(), l, history.ClaimFilter{State: wire.ClaimMet})
		}), func(c wire.ClaimRecord) string { return fmt.Sprintf("%d%s", c.OpenedDecision, c.Request) }))
	check(`SELECT d.id || '' FROM decisions d WHERE changed ORDER BY d.id DESC`,
		historyKeys(walkHistory(t, history.Listing{Limit: 9}, func(l history.Listing) (*wire.Page[wire.DecisionSummary], error) {
			return db.History().ListDecisions(t.Context(), l, new(true), false)
		}), func(d wire.DecisionSummary) string { return fmt.Sprint(d.ID) }))
	check(`SELECT name FROM clusters ORDER BY name`,
		historyKeys(walkHistory(t, history.Listing{Limit: 1}, func(l history.Listing) (*wire.Page[wire.ClusterSummary], error) {
			return db.History().ListClusters(t.Context(), l)
		}), func(c wire.ClusterSummary) string { return c.Cluster }))
	servicetest.Exec(t, url, `
		INSERT INTO checkpoints (taken_at, bytes, duration_ms, cluster, app, task, checkpoint_id)
		SELECT now(), 0, 0, 'unseen', 'a', 't' || n % 2, 'k' || n FROM generate_series(1, 20) n`)
	check(`SELECT checkpoint_id FROM checkpoints WHERE task = 't1' ORDER BY id DESC`,
		historyKeys(walkHistory(t, history.Listing{Limit: 3}, func(l history.Listing) (*wire.Page[wire.CheckpointRecord], error) {
			return db.History().ListCheckpoints(t.Context(), l, "a", "t1")
		}), func(c wire.CheckpointRecord) string { return c.CheckpointID }))
}

// A round that has its id but has not committed is overtaken by another
// cluster's. A walk that showed the later one would pass over the earlier.
func TestAWalkLeavesNoHoleForASlowRound(t *testing.T) {
	t.Parallel()
	url := servicetest.Database(t)
	db, slow := servicetest.Store(t, url), historyConnection(t, url)
	const decide = `
		INSERT INTO decisions (id, cluster, time, recorded_at, epoch, engine_version, changed, observe_only,
			warns, kills, cancels, unreserves, events, observed, claims, unserved, nodes, containers)
		VALUES (next_id('decision_ids'), $1, now(), now(), 0, '1', false, false, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)`
	servicetest.Exec(t, url, `INSERT INTO clusters (name) VALUES ('slow'), ('quick')`)
	servicetest.Exec(t, url, decide, "quick")
	servicetest.Exec(t, url, decide, "quick")
	round, err := slow.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := round.Exec(t.Context(), decide, "slow"); err != nil {
		t.Fatal(err)
	}
	servicetest.Exec(t, url, decide, "quick")

	walk := func(clusters []string, afterEachPage func() error) []string {
		listing := history.Listing{Scope: history.Scope{Clusters: clusters}, Limit: 1}
		return historyKeys(walkHistory(t, listing, func(l history.Listing) (*wire.Page[wire.DecisionSummary], error) {
			page, err := db.History().ListDecisions(t.Context(), l, nil, false)
			if err != nil {
				return nil, err
			}
			return page, afterEachPage()
		}), func(d wire.DecisionSummary) string { return fmt.Sprint(d.ID) })
	}
	nothing, commit := func() error { return nil }, sync.OnceValue(func() error { return round.Commit(t.Context()) })
	got := [][]string{walk([]string{"quick"}, nothing), walk(nil, commit), walk(nil, nothing)}
	if diff := cmp.Diff([][]string{{"4", "2", "1"}, {"2", "1"}, {"4", "3", "2", "1"}}, got); diff != "" {
		t.Errorf("one cluster, all during the slow round, and all after it (-want +got):\n%s", diff)
	}
}

func TestWalksNeitherSkipNorRepeatWhileRoundsCommit(t *testing.T) {
	t.Parallel()
	service := servicetest.Start(t)
	api, err := client.New(service.URL)
	if err != nil {
		t.Fatal(err)
	}
	const rounds = 15
	var schedulers sync.WaitGroup
	// Each round warns new containers and releases the last. Larger clusters take longer, and so are overtaken.
	for _, size := range []int64{1, 3, 10, 40} {
		schedulers.Go(func() {
			for round := range rounds {
				all := wire.Resources{"cpu": size}
				borrower := wire.App{ID: "borrower", Queue: "b"}
				for i := range size {
					borrower.Containers = append(borrower.Containers, wire.Container{ID: fmt.Sprint(size, "-", round, "-", i), Resources: wire.Resources{"cpu": 1}})
				}
				if _, err := api.Decide(t.Context(), &wire.Snapshot{
					Cluster: fmt.Sprint("size-", size), Capacity: all, Policy: wire.PolicyPatch{Selectors: []string{"fifo"}},
					Queues: []wire.Queue{{Name: "a", Quota: wire.Quota{Guaranteed: all}}, {Name: "b"}},
					Apps:   []wire.App{borrower, {ID: "owner", Queue: "a", Requests: []wire.Request{{ID: "r", Resources: all}}}},
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { schedulers.Wait(); close(done) }()
	var walks [][]wire.Preemption
	for finished := false; !finished; {
		select {
		case <-done:
			finished = true
		default:
		}
		walks = append(walks, walkPreemptions(t, service.Store, history.Listing{Limit: 37}, history.PreemptionFilter{}))
	}

	final := walks[len(walks)-1]
	if len(final) != rounds*(1+3+10+40) || len(walks) < 3 {
		t.Fatalf("%d walks ended with %d preemptions", len(walks), len(final))
	}
	for i, walk := range walks {
		var newest int64
		for _, p := range walk {
			newest = max(newest, p.OpenedDecision)
		}
		want := slices.DeleteFunc(slices.Clone(final), func(p wire.Preemption) bool { return p.OpenedDecision > newest })
		if diff := cmp.Diff(historyKeys(want, containerOf), historyKeys(walk, containerOf)); diff != "" {
			t.Fatalf("walk %d, up to decision %d (-want +got):\n%s", i, newest, diff)
		}
	}
}

// plainReport adds up the lists as docs/history.md defines the figures.
func plainReport(preemptions []wire.Preemption, claims []wire.ClaimRecord) (total wire.Figures, takings map[[3]string]int64) {
	takings = map[[3]string]int64{}
	went := map[[3]string]bool{}
	for _, p := range preemptions {
		total.Preemptions++
		*map[wire.PreemptionState]*int64{
			wire.PreemptionWarned: &total.Warned, wire.PreemptionKilled: &total.Killed,
			wire.PreemptionReleased: &total.Released, wire.PreemptionCancelled: &total.Cancelled,
		}[p.State]++
		if p.State == wire.PreemptionKilled || p.State == wire.PreemptionReleased {
			went[[3]string{p.Container, p.For.App, p.For.Request}] = true
			total.LostSeconds += p.LostSeconds
			total.SavedSeconds += p.AgeSeconds - p.LostSeconds
			total.WorkLost += float64(p.LostSeconds) * p.Size
			total.WorkSaved += float64(p.AgeSeconds-p.LostSeconds) * p.Size
			takings[[3]string{p.Cluster, p.Queue, p.For.Queue}]++
		}
	}
	var ready, seconds float64
	for _, c := range claims {
		total.Claims++
		switch c.State {
		case wire.ClaimMet:
			total.ClaimsMet++
		case wire.ClaimDropped:
			total.ClaimsDropped++
			if c.StartedElsewhere {
				total.ClaimsElsewhere++
			} else if went[[3]string{c.Victims[0], c.App, c.Request}] {
				total.ClaimsWasted++
			}
		}
		if !c.ReadyAt.IsZero() {
			ready, seconds = ready+1, seconds+c.ReadyAt.Sub(c.OpenedAt).Seconds()
		}
	}
	total.MetRatio, total.MeanReadySeconds = new(float64(total.ClaimsMet)/float64(total.ClaimsMet+total.ClaimsDropped)), new(seconds/ready)
	started := float64(total.ClaimsMet + total.ClaimsElsewhere)
	total.StartedRatio = new(started / (started + float64(total.ClaimsWasted)))
	return total, takings
}

func TestTheReportAgreesWithTheLists(t *testing.T) {
	t.Parallel()
	url := servicetest.Database(t)
	db := servicetest.Store(t, url)
	seedHistory(t, url, 2000, 100)
	// Move the rounds into one day, several to an hour, and change them as later rounds and apps do.
	servicetest.Exec(t, url, `
		UPDATE decisions SET recorded_at = '2025-01-01T00:00:00Z'::timestamptz + id * interval '150s';
		UPDATE preemptions SET recorded_at = '2025-01-01T00:00:00Z'::timestamptz + opened_decision * interval '150s';
		UPDATE claims SET recorded_at = '2025-01-01T00:00:00Z'::timestamptz + opened_decision * interval '150s';
		UPDATE preemptions SET state = 'killed', for_queue = 'other', lost_seconds = 9 WHERE age_seconds % 5 = 0;
		UPDATE claims SET state = 'dropped', started_elsewhere = opened_decision % 8 = 0 WHERE request = 'r2';
		UPDATE preemptions SET closed_recorded_at = now();
		INSERT INTO outcomes (cluster, app, container, task, outcome)
		SELECT cluster, app, container, '', 'completed' FROM preemptions WHERE age_seconds % 11 = 0`)

	at := func(minutes float64) moment.Moment {
		return moment.Moment{At: new(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(minutes * float64(time.Minute))))}
	}
	for _, scope := range []history.Scope{
		{Since: at(0), Until: at(1440)},
		{Since: at(60), Until: at(180)},
		{Since: at(50), Until: at(310)},
		{Since: at(70), Until: at(110)},
		{Since: at(100.5), Until: at(140.5)},
		{Since: at(15), Until: at(700), Clusters: []string{"test", "rare"}},
	} {
		listing := history.Listing{Scope: scope, Limit: 1000}
		preemptions := walkPreemptions(t, db, listing, history.PreemptionFilter{})
		wantTotal, wantTakings := plainReport(preemptions, walkHistory(t, listing, func(l history.Listing) (*wire.Page[wire.ClaimRecord], error) {
			return db.History().ListClaims(t.Context(), l, history.ClaimFilter{})
		}))
		for _, step := range []time.Duration{25 * time.Minute, 2 * time.Hour} {
			report, err := db.History().Report(t.Context(), scope, step)
			if err != nil {
				t.Fatal(err)
			}
			takings, wantKills, kills := map[[3]string]int64{}, map[int64]int64{}, map[int64]int64{}
			for _, taking := range report.Takings {
				takings[[3]string{taking.Cluster, taking.From, taking.For}] = taking.Preemptions
			}
			for _, p := range preemptions {
				if p.State == wire.PreemptionKilled {
					wantKills[int64(math.Floor(float64(p.RecordedAt.Unix())/step.Seconds())*step.Seconds())]++
				}
			}
			for _, bucket := range report.Timeline {
				if bucket.Killed > 0 {
					kills[bucket.Start.Unix()] = bucket.Killed
				}
			}
			if diff := cmp.Diff([]any{wantTotal, wantTakings, wantKills}, []any{report.Total, takings, kills}, cmpopts.EquateApprox(0, 1e-5)); diff != "" {
				t.Errorf("from %s to %s by %s (-want +got):\n%s", report.Since, report.Until, step, diff)
			}
		}
	}
}
