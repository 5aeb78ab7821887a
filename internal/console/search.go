package console

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

// storiesShown is how many preemptions a search tells in full.
const storiesShown = 10

type searchView struct {
	*explain.Explanation
	WaitingViews []waitingView
	// More leads to each list of which only a part is told.
	More []choice
}

func searchPage(v *visit) (result *page, err error) {
	id, view := v.query.Get("q"), searchView{Explanation: &explain.Explanation{}}
	if id != "" {
		if view.Explanation, err = explain.Why(v.ctx, v.api, id, client.ListQuery{Limit: storiesShown}); err != nil {
			return nil, err
		}
	}
	view.WaitingViews = waitingViews(v, view.Waiting)
	for _, cut := range view.Cut {
		query, label, path := url.Values{cut.Parameter: {cut.ID}}, "See them all", "/ui/preemptions?"
		if cut.Shadow {
			label, path = "See all of the shadow run's", "/ui/shadow?"
		}
		if cut.Parameter == "forApp" {
			label += " that made room"
		}
		view.More = append(view.More, choice{Label: label, Link: path + query.Encode()})
	}
	return &page{template: "search", Title: cmp.Or(id, "Search"), Search: id, View: view}, nil
}

type waitingView struct {
	*wire.Waiting
	UnservedPage list[wire.Unserved]
	ClaimsPage   list[explain.Hold]
	ObservedPage list[wire.Event]
}

func waitingViews(v *visit, found []wire.Waiting) []waitingView {
	views := make([]waitingView, len(found))
	for i := range found {
		waiting := &found[i]
		claims := v.teller.Holds(waiting.Cluster, waiting.Claims, waiting.Victims)
		suffix := strconv.Itoa(i)
		views[i] = waitingView{
			waiting, pageOf(v, "unserved"+suffix, waiting.Unserved), pageOf(v, "claims"+suffix, claims),
			pageOf(v, "observed"+suffix, waiting.Observed),
		}
	}
	return views
}

func waitingPage(v *visit) (*page, error) {
	query := client.WaitingQuery{Cluster: v.cluster.Cluster, Queue: v.query.Get("queue")}
	waiting, err := v.api.Waiting(v.ctx, query)
	if err != nil {
		return nil, err
	}
	view := struct {
		Queue   string
		Waiting []waitingView
		// Unexplained is set if the cluster's selectors would list nothing anyway.
		Unexplained string
	}{Queue: query.Queue, Waiting: waitingViews(v, waiting)}
	if last := v.cluster.LastDecision; last != nil && len(waiting) == 0 {
		if decision, err := v.api.Decision(v.ctx, last.ID); err == nil && !selector.Claims(decision.Policy.Selectors) {
			view.Unexplained = explain.Unexplained(decision.Policy.Selectors, false)
		}
	}
	return &page{template: "waiting", Title: "Waiting", Tab: "waiting", View: view}, nil
}
