package console

import (
	"net/http"
	"net/url"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// listQuery reads the parameters that every list of the API shares.
func (v *visit) listQuery() (query client.ListQuery, err error) {
	query = client.ListQuery{Scope: client.Scope{Cluster: v.query.Get("cluster")}, Limit: rowsPerPage, Cursor: v.query.Get("cursor")}
	if query.Since, err = v.moment("since"); err == nil {
		query.Until, err = v.moment("until")
	}
	return query, err
}

// inputTime is the form in which a datetime-local input holds a time.
const inputTime = "2006-01-02T15:04"

func (v *visit) moment(parameter string) (client.Moment, error) {
	text := v.query.Get(parameter)
	if text == "" {
		return client.Moment{}, nil
	}
	t, err := time.Parse(inputTime, text)
	if err != nil {
		return client.Moment{}, refusal(http.StatusBadRequest, parameter+" must be a time in UTC such as 2026-01-31T03:00.")
	}
	return client.At(t), nil
}

type preemptionsView struct {
	list[wire.Preemption]
	Filters url.Values
	States  []wire.PreemptionState
}

func preemptionsPage(v *visit) (*page, error) {
	query, err := v.listQuery()
	if err != nil {
		return nil, err
	}
	found, err := v.api.Preemptions(v.ctx, client.PreemptionQuery{
		ListQuery: query, Queue: v.query.Get("queue"), App: v.query.Get("app"), Container: v.query.Get("container"),
		ForApp: v.query.Get("forApp"), State: wire.PreemptionState(v.query.Get("state")),
	})
	if err != nil {
		return nil, err
	}
	view := preemptionsView{
		list: list[wire.Preemption]{found.Items, v.cursorPager(found.Next)}, Filters: v.query,
		States: []wire.PreemptionState{wire.PreemptionWarned, wire.PreemptionKilled, wire.PreemptionReleased, wire.PreemptionCancelled},
	}
	return &page{template: "preemptions", Title: "Preemptions", Cluster: query.Cluster, Tab: "preemptions", View: view}, nil
}

type decisionsView struct {
	list[wire.DecisionSummary]
	Show []choice
}

func decisionsPage(v *visit) (*page, error) {
	query, err := v.listQuery()
	if err != nil {
		return nil, err
	}
	show, choices := v.choose("show", []string{"changed", "all"}, "changed", "")
	found, err := v.api.Decisions(v.ctx, client.DecisionQuery{ListQuery: query, Changed: show == "changed"})
	if err != nil {
		return nil, err
	}
	view := decisionsView{list[wire.DecisionSummary]{found.Items, v.cursorPager(found.Next)}, choices}
	return &page{template: "decisions", Title: "Decisions", Cluster: query.Cluster, Tab: "decisions", View: view}, nil
}
