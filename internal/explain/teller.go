package explain

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// Teller words things for one reader: times as they write them, and amounts in each cluster's units.
type Teller struct {
	When func(time.Time) string

	find     func(cluster string) (*wire.Page[wire.ClusterSummary], error)
	clusters map[string]wire.ClusterSummary
}

// NewTeller returns a Teller that asks the service about each cluster once.
func NewTeller(ctx context.Context, api *client.Client, when func(time.Time) string) *Teller {
	return &Teller{when, func(cluster string) (*wire.Page[wire.ClusterSummary], error) {
		return api.Clusters(ctx, client.ListQuery{Scope: client.Scope{Cluster: cluster}, Limit: 1})
	}, map[string]wire.ClusterSummary{}}
}

// Cluster is empty for one that cannot be read. Its amounts are then told in the scheduler's units.
func (t *Teller) Cluster(name string) wire.ClusterSummary {
	if _, asked := t.clusters[name]; !asked {
		t.clusters[name] = wire.ClusterSummary{}
		if found, err := t.find(name); err == nil && len(found.Items) > 0 {
			t.clusters[name] = found.Items[0]
		}
	}
	return t.clusters[name]
}

// Amounts spells resources of a cluster, such as "1 CPU and 4 GiB".
func (t *Teller) Amounts(cluster string, amounts wire.Resources) string {
	return unit.Amounts(amounts, unit.Of(slices.Collect(maps.Keys(amounts)), t.Cluster(cluster).Units))
}

// Quantity spells an amount of one resource of a cluster, such as "0 GPUs".
func (t *Teller) Quantity(cluster, resource string, amount int64) string {
	return unit.Quantity(amount, t.Unit(cluster, resource))
}

// Unit is how people count one resource of a cluster.
func (t *Teller) Unit(cluster, resource string) wire.Unit {
	return unit.Of([]string{resource}, t.Cluster(cluster).Units)[0]
}
