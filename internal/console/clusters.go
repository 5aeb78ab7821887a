package console

import (
	"net/http"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

type clustersView struct {
	list[wire.ClusterSummary]
	Origin string
}

func clustersPage(v *visit) (*page, error) {
	clusters, err := v.api.Clusters(v.ctx, client.ListQuery{Limit: rowsPerPage, Cursor: v.query.Get("cursor")})
	if err != nil {
		return nil, err
	}
	view := clustersView{list[wire.ClusterSummary]{clusters.Items, v.cursorPager(clusters.Next)}, "http://" + v.request.Host}
	if v.request.TLS != nil {
		view.Origin = "https://" + v.request.Host
	}
	return &page{template: "clusters", Title: "Clusters", View: view}, nil
}

type clusterView struct {
	wire.ClusterSummary
	// Decision is nil before the first, and once retention has removed the last.
	Decision *wire.Decision
	Expired  bool
	Notices  list[wire.Notice]
	Timeline timeline
	Tree     queueTree
	Waits    waits
}

// waits sums up the requests for which a decision waits rather than kill.
type waits struct {
	// Waiting and Gathering count containers.
	Waiting, Gathering int64
	// FirstDue is when the first of them takes victims at the latest.
	FirstDue time.Time
	Idle     wire.Resources
}

func waitsOf(decision *wire.Decision) waits {
	w := waits{Idle: wire.Resources{}}
	for _, unserved := range decision.Unserved {
		if unserved.Wait == nil {
			continue
		}
		if w.Waiting += unserved.Count; w.FirstDue.IsZero() || unserved.Until.Before(w.FirstDue) {
			w.FirstDue = unserved.Until
		}
	}
	for _, claim := range decision.Claims {
		if claim.Gathering {
			w.Gathering += claim.Count
		}
		for name, amount := range claim.Idle {
			w.Idle[name] += amount
		}
	}
	return w
}

func clusterPage(v *visit) (*page, error) {
	name := v.query.Get("cluster")
	found, err := v.api.Clusters(v.ctx, client.ListQuery{Scope: client.Scope{Cluster: name}, Limit: 1})
	if err != nil {
		return nil, err
	}
	if name == "" || len(found.Items) == 0 {
		return nil, refusal(http.StatusNotFound, "There is no such cluster, or your token may not see it.")
	}
	view := clusterView{ClusterSummary: found.Items[0]}
	if view.Timeline, err = readTimeline(v, name); err != nil {
		return nil, err
	}
	if last := view.LastDecision; last != nil {
		view.Decision, err = v.api.Decision(v.ctx, last.ID)
		switch {
		case statusOf(err) == http.StatusGone:
			view.Expired = true
		case err != nil:
			return nil, err
		default:
			view.Expired = time.Since(last.RecordedAt) > time.Duration(view.Decision.Policy.MaxGap)
			view.Notices = paginate(v, "notices", view.Decision.Notices, 3)
			view.Tree, view.Waits = drawQueues(v, view.Decision), waitsOf(view.Decision)
		}
	}
	return &page{template: "cluster", Title: name, Cluster: name, Tab: "overview", View: view}, nil
}
