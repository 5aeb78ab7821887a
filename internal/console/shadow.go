package console

import (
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
	if err == nil {
		view.list = list[wire.ShadowPreemption]{found.Items, v.cursorPager(found.Next)}
	}
	return result, err
}
