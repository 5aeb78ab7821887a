package history

import (
	"context"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

var clusterList = list[wire.ClusterSummary]{
	name: "clusters", keys: 1,
	scan: func(row pgx.CollectableRow) (wire.ClusterSummary, position, error) {
		var c wire.ClusterSummary
		var d wire.DecisionSummary
		err := row.Scan(&c.Cluster, &c.Overrides, &c.Units, &c.Open.Warned, &c.Open.Killed, &c.Open.Claims, &c.Expired,
			&d.ID, inUTC(&d.Time), inUTC(&d.RecordedAt), &d.Changed, &d.ObserveOnly,
			&d.NewEvents.Warn, &d.NewEvents.Kill, &d.NewEvents.Cancel, &d.NewEvents.Unreserve,
			&d.Observed, &d.Claims, &d.Unserved, &d.EngineVersion, &d.Replayable)
		if d.Cluster = c.Cluster; d.ID != 0 {
			c.LastDecision = &d
		}
		return c, position{Keys: []string{c.Cluster}}, err
	},
}

// ListClusters lists those with a decision or overrides. They go by name,
// because an order by the last decision would shift between pages.
func (h *History) ListClusters(ctx context.Context, listing Listing) (*wire.Page[wire.ClusterSummary], error) {
	return clusterList.read(ctx, h, listing, nil)
}

// DecidedClusters lists those of clusters, or of all for nil, that have a LastDecision.
func (h *History) DecidedClusters(ctx context.Context, clusters []string) ([]wire.ClusterSummary, error) {
	page, err := h.ListClusters(ctx, Listing{Scope: Scope{Clusters: clusters}, Limit: math.MaxInt32})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(page.Items, func(c wire.ClusterSummary) bool { return c.LastDecision == nil }), nil
}
