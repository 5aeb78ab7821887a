package history_test

import (
	"cmp"
	"flag"
	"testing"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

var (
	storedPreemptions = flag.Int("preemptions", 5_000_000, "how many preemptions BenchmarkHistory stores")
	historyDatabase   = flag.String("history-database", "", "the URL of a spare database that BenchmarkHistory fills once and keeps")
)

// BenchmarkHistory reads over HTTP from a month of history. With 5 million
// preemptions, a page is to take under 100 ms and a month's report or plot under 2 s.
func BenchmarkHistory(b *testing.B) {
	ctx, url := b.Context(), *historyDatabase
	if url == "" {
		url = servicetest.Database(b)
	}
	db, conn := servicetest.Store(b, url), historyConnection(b, url)
	if len(historyStrings(b, conn, `SELECT name FROM clusters`)) == 0 {
		seedHistory(b, url, *storedPreemptions, 9000)
		seedDepartments(b, db)
		seedUsage(b, url)
	}
	began := time.Now()
	if err := db.History().Summarize(ctx); err != nil {
		b.Fatal(err)
	}
	b.Log("housekeeping caught up in", time.Since(began).Round(time.Second))
	servicetest.Exec(b, url, `VACUUM ANALYZE preemption_sums, claim_sums, cost_sums, queue_hours`)
	service := servicetest.Start(b, func(options *serve.Options) { options.Database.URL = url })
	b.Log(historyStrings(b, conn, `
		SELECT relname || ': ' || reltuples::bigint || ' rows, ' || pg_size_pretty(pg_total_relation_size(oid))
		FROM pg_class WHERE relname IN ('decisions', 'preemptions', 'claims', 'preemption_sums', 'claim_sums', 'cost_sums', 'queue_hours') ORDER BY 1`))
	api, err := client.New(service.URL)
	if err != nil {
		b.Fatal(err)
	}
	run := func(name string, call func() (items int, err error)) {
		b.Run(name, func(b *testing.B) {
			var items int
			for b.Loop() {
				if items, err = call(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(items), "items")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
		})
	}
	const day = 24 * time.Hour
	in := func(cluster string) client.ListQuery { return client.ListQuery{Scope: client.Scope{Cluster: cluster}} }
	weeksAgo := client.ListQuery{Scope: client.Scope{Since: client.Ago(21 * day), Until: client.Ago(14 * day)}}
	month := client.Scope{Cluster: "prod", Since: client.Ago(30 * day), Clock: wire.ClockDecision}
	first, err := api.Preemptions(ctx, client.PreemptionQuery{})
	if err != nil {
		b.Fatal(err)
	}

	// The newest round is one of 9,000, which is the hardest to page through. q0
	// is the busiest queue, and has no cancelled preemption.
	for _, test := range []struct {
		name  string
		query client.PreemptionQuery
	}{
		{"all", client.PreemptionQuery{}},
		{"second-page", client.PreemptionQuery{ListQuery: client.ListQuery{Cursor: first.Next}}},
		{"1000-items", client.PreemptionQuery{ListQuery: client.ListQuery{Limit: 1000}}},
		{"weeks-ago", client.PreemptionQuery{ListQuery: weeksAgo}},
		{"month-by-decision", client.PreemptionQuery{ListQuery: client.ListQuery{Scope: month}}},
		{"department", client.PreemptionQuery{Queue: "d7"}},
		{"rare-cluster", client.PreemptionQuery{ListQuery: in("rare")}},
		{"rare-state", client.PreemptionQuery{State: wire.PreemptionWarned}},
		{"busy-queue", client.PreemptionQuery{Queue: "q0"}},
		{"quiet-queue", client.PreemptionQuery{Queue: "q199", ListQuery: weeksAgo}},
		{"busy-queue-no-match", client.PreemptionQuery{Queue: "q0", State: wire.PreemptionCancelled}},
		{"busy-queue-rare-cluster", client.PreemptionQuery{Queue: "q0", ListQuery: in("rare")}},
		{"old-app", client.PreemptionQuery{App: "app0-0"}},
		{"old-app-and-queue", client.PreemptionQuery{App: "app0-0", Queue: "q0", State: wire.PreemptionKilled}},
		{"app-in-another-queue", client.PreemptionQuery{App: "app1-0", Queue: "q0"}},
		{"claimant", client.PreemptionQuery{ForApp: "app0-0"}},
		{"container", client.PreemptionQuery{Container: historyStrings(b, conn, `SELECT container FROM preemptions LIMIT 1`)[0], ListQuery: in("prod")}},
	} {
		run("preemptions/"+test.name, func() (int, error) { return pageLength(api.Preemptions(ctx, test.query)) })
	}
	run("claims/all", func() (int, error) { return pageLength(api.Claims(ctx, client.ClaimQuery{})) })
	run("claims/queue-and-state", func() (int, error) {
		return pageLength(api.Claims(ctx, client.ClaimQuery{Queue: "q0", State: wire.ClaimWaiting}))
	})
	run("decisions/all", func() (int, error) { return pageLength(api.Decisions(ctx, client.DecisionQuery{})) })
	run("decisions/changed-weeks-ago", func() (int, error) {
		return pageLength(api.Decisions(ctx, client.DecisionQuery{ListQuery: weeksAgo, Changed: true}))
	})
	run("clusters", func() (int, error) { return pageLength(api.Clusters(ctx, client.ListQuery{})) })

	report := func(period, step time.Duration) func() (int, error) {
		return func() (int, error) {
			report, err := api.Report(ctx, client.ReportQuery{Scope: client.Scope{Since: client.Ago(period)}, Step: step})
			if err != nil {
				return 0, err
			}
			return int(report.Total.Preemptions), nil
		}
	}
	run("report/day-by-30m", report(day, 30*time.Minute))
	run("report/month", report(30*day, 0))
	run("report/month-by-day", report(30*day, day))
	run("report/month-by-decision", func() (int, error) {
		report, err := api.Report(ctx, client.ReportQuery{Scope: month, Step: day})
		return int(cmp.Or(report, &wire.Report{}).Total.Preemptions), err
	})
	cost := func(name string, query client.CostQuery) {
		query.Scope = month
		run("cost/month-"+name, func() (int, error) {
			cost, err := api.Cost(ctx, query)
			return len(cmp.Or(cost, &wire.Cost{}).Rows), err
		})
	}
	for _, by := range history.Groupings {
		cost("by-"+string(by), client.CostQuery{By: by})
	}
	cost("of-a-department-by-user", client.CostQuery{By: wire.ByUser, Queue: "d0"})
	cost("of-an-app", client.CostQuery{By: wire.ByApp, App: "app0-0"})
	usage := func(name string, query client.UsageQuery) {
		run("usage/"+name, func() (int, error) {
			usage, err := api.Usage(ctx, query)
			return len(cmp.Or(usage, &wire.Usage{}).Queues), err
		})
	}
	usage("month-of-all", client.UsageQuery{Scope: month})
	usage("month-plot-of-a-queue", client.UsageQuery{Scope: month, Queue: "q0", Step: time.Hour})
	usage("month-plot-of-a-department", client.UsageQuery{Scope: month, Queue: "d0", Step: time.Hour})
	usage("day-plot-by-10m", client.UsageQuery{Scope: client.Scope{Cluster: "prod"}, Queue: "d0", Step: 10 * time.Minute})
	run("names", func() (int, error) {
		names, err := api.Names(ctx, "", "app0-1355")
		return len(names), err
	})
}

func pageLength[T any](page *wire.Page[T], err error) (int, error) {
	if err != nil {
		return 0, err
	}
	return len(page.Items), nil
}
