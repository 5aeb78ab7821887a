package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// ListClusters lists those with a decision or overrides. They go by name,
// because an order by the last decision would shift between pages.
func (s *Store) ListClusters(ctx context.Context, listing Listing) (*wire.Page[wire.ClusterSummary], error) {
	walk := cursor{List: "clusters", After: &position{Keys: []string{""}}}
	var err error
	if listing.Cursor != "" {
		walk, err = decodeCursor(listing.Cursor, walk.List, 1)
	} else {
		walk.Now, err = s.historyClock(ctx)
	}
	if err != nil {
		return nil, err
	}
	since, until, err := listing.period(walk.Now)
	if err != nil {
		return nil, err
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT * FROM (
			SELECT coalesce(c.name, o.cluster) AS name, coalesce(last_decision, 0), coalesce(policy, '{}'),
			       coalesce(open_warnings, 0), coalesce(open_kills, 0), coalesce(open_claims, 0),
			       (least(expires_at, c.time + (expires_at - c.recorded_at)) < now()) IS TRUE
			FROM clusters c FULL JOIN (SELECT * FROM policy_overrides WHERE policy <> '{}') o ON o.cluster = c.name
			WHERE coalesce(c.recorded_at, o.changed_at) <@ tstzrange(@since, @until)
		) known
		WHERE name > @after AND `+inClusters("name")+` ORDER BY name LIMIT @limit + 1`,
		pgx.NamedArgs{"clusters": listing.Clusters, "since": since, "until": until, "after": walk.After.Keys[0], "limit": listing.Limit})
	var last []int64
	clusters, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (wire.ClusterSummary, error) {
		var c wire.ClusterSummary
		var id int64
		err := row.Scan(&c.Cluster, &id, &c.Overrides, &c.Open.Warned, &c.Open.Killed, &c.Open.Claims, &c.Expired)
		last = append(last, id)
		return c, err
	})
	if err != nil {
		return nil, fmt.Errorf("listing clusters: %w", err)
	}
	summaries, err := s.decisionsByCluster(ctx, last)
	if err != nil {
		return nil, err
	}
	for i := range clusters {
		clusters[i].LastDecision = summaries[clusters[i].Cluster]
	}
	page := &wire.Page[wire.ClusterSummary]{Items: clusters}
	if len(clusters) > listing.Limit {
		page.Items = clusters[:listing.Limit]
		walk.After.Keys[0] = page.Items[listing.Limit-1].Cluster
		page.Next, err = walk.encode()
	}
	return page, err
}

func (s *Store) decisionsByCluster(ctx context.Context, ids []int64) (map[string]*wire.DecisionSummary, error) {
	summaries, err := s.decisionSummaries(ctx, `id = ANY(@ids)`, pgx.NamedArgs{"ids": ids})
	byCluster := make(map[string]*wire.DecisionSummary, len(summaries))
	for i := range summaries {
		byCluster[summaries[i].Cluster] = &summaries[i]
	}
	return byCluster, err
}

// LastDecisions returns the latest of each of clusters, or of all for nil, by name.
func (s *Store) LastDecisions(ctx context.Context, clusters []string) ([]wire.DecisionSummary, error) {
	return s.decisionSummaries(ctx, `id IN (SELECT last_decision FROM clusters WHERE `+inClusters("name")+`)`,
		pgx.NamedArgs{"clusters": clusters})
}

func (s *Store) decisionSummaries(ctx context.Context, condition string, args pgx.NamedArgs) ([]wire.DecisionSummary, error) {
	rows, _ := s.pool.Query(ctx, `SELECT `+decisionList.columns+` FROM decisions t WHERE `+condition+` ORDER BY cluster`, args)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (wire.DecisionSummary, error) {
		summary, _, err := decisionList.scan(row)
		return summary, err
	})
}
