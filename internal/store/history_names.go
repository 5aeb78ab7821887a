package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// RecentNames lists the containers and apps of each cluster's newest preemptions, real or shadow,
// and of any whose container is a Kubernetes pod of this name. It may list one more than once.
func (s *Store) RecentNames(ctx context.Context, clusters []string, pod string) ([]wire.Name, error) {
	victims := func(table, states string) string {
		return `
			SELECT t.* FROM clusters c, unnest(enum_range(NULL::` + states + `)) wanted, LATERAL (
				SELECT cluster, container, app, for_app FROM ` + table + ` WHERE cluster = c.name AND state = wanted ORDER BY recorded_at DESC LIMIT 500) t
			WHERE ` + inClusters("c.name") + `
			UNION ALL (SELECT cluster, container, app, for_app FROM (
				SELECT * FROM ` + table + ` WHERE container LIKE '%/%/%' AND split_part(container, '/', 2) = @pod OFFSET 0) t
			WHERE ` + inClusters("cluster") + ` ORDER BY opened_decision DESC LIMIT 500)`
	}
	rows, _ := s.pool.Query(ctx, `
		SELECT cluster, n.* FROM (`+victims("preemptions", "preemption_state")+` UNION ALL `+victims("shadow_preemptions", "shadow_state")+`) t,
		LATERAL (VALUES ('container', container, app), ('app', app, app), ('app', for_app, for_app)) n (kind, id, owner)
		WHERE n.id IS NOT NULL`, pgx.NamedArgs{"clusters": clusters, "pod": pod})
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (n wire.Name, err error) {
		err = row.Scan(&n.Cluster, &n.Kind, &n.ID, &n.App)
		return n, err
	})
}
