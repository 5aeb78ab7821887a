package share

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// keepBack fills in KeptBack, once the guarantees are known.
func (p *Partition) keepBack(c *cluster.Cluster, partition *cluster.Partition) {
	p.KeptBack = resource.NewTable(len(c.Queues), len(c.Resources))
	for _, q := range slices.Backward(c.TopDown) {
		kept := p.KeptBack.Row(q)
		for r, limit := range c.Queues[q].Quotas[partition.Name].LendingLimit {
			kept[r] = max(kept[r], min(p.Guaranteed.Row(q)[r]-limit, p.Max.Row(q)[r]))
		}
		if parent := c.Queues[q].Parent; parent != cluster.None {
			p.KeptBack.Row(parent).Add(kept)
		}
		p.Limited |= kept.Held()
	}
}
