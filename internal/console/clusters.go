package console

import (
	"net/http"
	"net/url"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

type clustersView struct {
	list[wire.ClusterSummary]
	Origin string
	// Missing is set when the list stands in for a cluster that was not found.
	Missing bool
}

func clustersPage(v *visit) (*page, error) { return listClusters(v, false) }

func listClusters(v *visit, missing bool) (*page, error) {
	clusters, err := v.api.Clusters(v.ctx, client.ListQuery{Limit: rowsPerPage, Cursor: v.query.Get("cursor")})
	if err != nil {
		return nil, err
	}
	view := clustersView{list: list[wire.ClusterSummary]{clusters.Items, v.cursorPager(clusters.Next)}, Origin: "http://" + v.request.Host}
	if v.request.TLS != nil || v.request.Header.Get("X-Forwarded-Proto") == "https" {
		view.Origin = "https://" + v.request.Host
	}
	if view.Missing = missing; missing {
		return &page{template: "clusters", status: http.StatusNotFound, Title: "No such cluster", View: view}, nil
	}
	return &page{template: "clusters", Title: "Clusters", View: view}, nil
}

// findCluster looks up the cluster that the query names, if any. It returns a page only if there is no such cluster.
func (v *visit) findCluster() (*page, error) {
	name := v.query.Get("cluster")
	if name == "" {
		return nil, nil
	}
	found, err := v.api.Clusters(v.ctx, client.ListQuery{Scope: client.Scope{Cluster: name}, Limit: 1})
	switch {
	case err == nil && len(found.Items) > 0:
		v.cluster = found.Items[0]
		return nil, nil
	case err == nil || statusOf(err) == http.StatusForbidden:
		return noSuchCluster(v)
	}
	return nil, err
}

func noSuchCluster(v *visit) (*page, error) {
	v.request, v.query = v.request.Clone(v.ctx), url.Values{}
	v.request.URL.Path = "/ui/"
	return listClusters(v, true)
}

// ofOneCluster is for a page that needs a cluster with a decision.
func ofOneCluster(build func(*visit) (*page, error)) func(*visit) (*page, error) {
	return func(v *visit) (*page, error) {
		switch {
		case v.cluster.Cluster == "":
			return noSuchCluster(v)
		case v.cluster.LastDecision == nil:
			return &page{template: "new", Title: v.cluster.Cluster, Tab: "overview"}, nil
		}
		return build(v)
	}
}
