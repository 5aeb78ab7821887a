package history

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/wire"
)

// RecentNames lists the containers and apps of each cluster's newest preemptions, real or shadow,
// and of any whose container is a Kubernetes pod of this name. It may list one more than once.
func (h *History) RecentNames(ctx context.Context, clusters []string, pod string) (names []wire.Name, err error) {
	err = h.inOneView(ctx, func(tx pgx.Tx, _ time.Time) error {
		rows, _ := tx.Query(ctx, statement("names"), pgx.NamedArgs{"clusters": clusters, "pod": pod})
		names, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (n wire.Name, err error) {
			err = row.Scan(&n.Cluster, &n.Kind, &n.ID, &n.App)
			return n, err
		})
		return err
	})
	return names, err
}

// Knows reports whether one of clusters, or any for nil, is named id, or has it in its history.
func (h *History) Knows(ctx context.Context, clusters []string, id string) (known bool, err error) {
	err = h.inOneView(ctx, func(tx pgx.Tx, _ time.Time) error {
		return tx.QueryRow(ctx, statement("knows"), pgx.NamedArgs{"clusters": clusters, "id": id}).Scan(&known)
	})
	return known, err
}
