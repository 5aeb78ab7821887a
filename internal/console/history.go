package console

import (
	"net/url"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

func (v *visit) listQuery(p period) client.ListQuery {
	return client.ListQuery{Scope: p.scope(v.cluster.Cluster), Limit: rowsPerPage, Cursor: v.query.Get("cursor")}
}

// filterForm narrows a list of victims.
type filterForm struct {
	Period           period
	Filters, Carried url.Values
	States           []string
}

func (v *visit) filterForm(states ...string) filterForm {
	return filterForm{v.bounds(), v.query, v.carried(), states}
}

// preemptionTable names each row's cluster if Clusters is set.
type preemptionTable struct {
	list[wire.Preemption]
	Clusters bool
}

type preemptionsView struct {
	filterForm
	Table preemptionTable
}

func preemptionsPage(v *visit) (*page, error) {
	view := &preemptionsView{filterForm: v.filterForm(
		string(wire.PreemptionWarned), string(wire.PreemptionKilled), string(wire.PreemptionReleased), string(wire.PreemptionCancelled))}
	result := &page{template: "preemptions", status: view.Period.status(), Title: "Preemptions", Tab: "preemptions", View: view}
	if !view.Period.Valid() {
		return result, nil
	}
	found, err := v.api.Preemptions(v.ctx, client.PreemptionQuery{
		ListQuery: v.listQuery(view.Period), Queue: v.query.Get("queue"), App: v.query.Get("app"), Container: v.query.Get("container"),
		ForApp: v.query.Get("forApp"), State: wire.PreemptionState(v.query.Get("state")),
	})
	if err == nil {
		view.Table = preemptionTable{list[wire.Preemption]{found.Items, v.cursorPager(found.Next)}, v.cluster.Cluster == ""}
	}
	return result, err
}

type decisionsView struct {
	list[wire.DecisionSummary]
	Period period
	Show   []choice
}

func decisionsPage(v *visit) (*page, error) {
	show, choices := v.choose("show", []string{"changed", "all"}, "changed", "")
	view := &decisionsView{Period: v.bounds(), Show: choices}
	result := &page{template: "decisions", status: view.Period.status(), Title: "Decisions", Tab: "decisions", View: view}
	if !view.Period.Valid() {
		return result, nil
	}
	found, err := v.api.Decisions(v.ctx, client.DecisionQuery{ListQuery: v.listQuery(view.Period), Changed: show == "changed"})
	if err == nil {
		view.list = list[wire.DecisionSummary]{found.Items, v.cursorPager(found.Next)}
	}
	return result, err
}
