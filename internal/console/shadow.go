package console

import (
	"slices"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/wire"
)

// shadowRun is what observeOnly withheld in a period.
type shadowRun struct {
	*wire.ShadowSummary
	Told     []string
	Timeline chart.Plot
	Takings  costTable
	// List leads to each victim.
	List string
}

// readShadowRun returns nil if nothing was withheld.
func readShadowRun(v *visit, p period, report *wire.Report) (*shadowRun, error) {
	if report.Shadow == nil {
		return nil, nil
	}
	takings, err := readCost(v, p, client.CostQuery{By: wire.ByPair, Limit: takingsShown, Shadow: true})
	return &shadowRun{
		report.Shadow, explain.ShadowRun(report.Shadow), drawTimeline(v, p, report.Timeline, true), takings, p.link("/ui/shadow", v.cluster.Cluster),
	}, err
}

type shadowView struct {
	list[wire.ShadowPreemption]
	filterForm
	// Totals is for the whole of one cluster, whatever the filters.
	Totals *shadowRun
}

func shadowPage(v *visit) (*page, error) {
	view := &shadowView{filterForm: v.filterForm(string(wire.ShadowTaken), string(wire.ShadowSpared), string(wire.ShadowStandIn))}
	result := &page{template: "shadow", status: view.Period.status(), Title: "Shadow run", Tab: "shadow", View: view}
	if !view.Period.Valid() {
		return result, nil
	}
	found, err := v.api.ShadowPreemptions(v.ctx, client.ShadowQuery{
		ListQuery: v.listQuery(view.Period), Queue: v.query.Get("queue"), App: v.query.Get("app"), Container: v.query.Get("container"),
		ForApp: v.query.Get("forApp"), State: wire.ShadowState(v.query.Get("state")),
	})
	if err != nil {
		return nil, err
	}
	if view.list = (list[wire.ShadowPreemption]{found.Items, v.cursorPager(found.Next)}); v.cluster.LastDecision == nil {
		return result, nil
	}
	whole := view.Period
	if whole.since.IsZero() {
		whole.since = time.Unix(0, 0)
	}
	if whole.until.IsZero() {
		whole.until = slices.MaxFunc([]time.Time{time.Now(), whole.since, v.cluster.LastDecision.Time}, time.Time.Compare).Add(time.Second)
	}
	report, err := v.api.Report(v.ctx, client.ReportQuery{Scope: whole.scope(v.cluster.Cluster)})
	if err == nil {
		view.Totals, err = readShadowRun(v, whole, report)
	}
	return result, err
}
