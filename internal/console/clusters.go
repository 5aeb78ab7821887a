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
			view.Tree = drawQueues(v, view.Decision)
		}
	}
	return &page{template: "cluster", Title: name, Cluster: name, Tab: "overview", View: view}, nil
}
