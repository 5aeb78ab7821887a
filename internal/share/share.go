// Package share is stage 1: what each queue would have if room could move freely.
package share

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Partition holds the shares in one partition. Each table has a row for each queue.
type Partition struct {
	// Stated is the guarantee as written; Guaranteed is scaled down to what the parent has.
	Stated, Guaranteed resource.Table
	Max                resource.Table
	Used, Pending      resource.Table
	Ideal, Fair        resource.Table
	// Governed are the resources that quotas are about.
	Governed resource.Set

	scaled []scaling
}

// Shares has an entry for each partition of the cluster.
type Shares []Partition

// Compute divides every partition. With opportunisticPending, running
// opportunistic containers count as demand.
func Compute(v *round.View, opportunisticPending bool) Shares {
	shares := make(Shares, len(v.Partitions))
	table := func() resource.Table { return resource.NewTable(len(v.Queues), len(v.Resources)) }
	for i := range shares {
		shares[i] = Partition{
			Stated: table(), Guaranteed: table(), Max: table(),
			Used: table(), Pending: table(), Ideal: table(), Fair: table(),
		}
	}
	shares.addUpLeaves(v, opportunisticPending)
	divider := newDivider(v.Cluster)
	for i := range shares {
		p, partition := &shares[i], &v.Partitions[i]
		for _, q := range slices.Backward(v.TopDown) {
			if parent := v.Queues[q].Parent; parent != cluster.None {
				p.Used.Row(parent).Add(p.Used.Row(q))
				p.Pending.Row(parent).Add(p.Pending.Row(q))
			}
		}
		p.resolveQuotas(v.Cluster, partition)
		p.Governed = p.governed(v)
		for r := range v.Resources {
			divider.divide(p, r, partition.Capacity[r])
		}
	}
	return shares
}

func (s Shares) addUpLeaves(v *round.View, opportunisticPending bool) {
	for a := range v.Apps {
		app := &v.Apps[a]
		if app.Queue == cluster.None {
			continue
		}
		for i := app.Containers.Start; i < app.Containers.End; i++ {
			switch c := &v.Containers[i]; {
			case round.Counted(c):
				s[v.PartitionOf(i)].Used.Row(app.Queue).Add(v.Shapes[c.Shape])
			case opportunisticPending && round.Alive(c):
				s[v.PartitionOf(i)].Pending.Row(app.Queue).Add(v.Shapes[c.Shape])
			}
		}
		for i := app.Requests.Start; i < app.Requests.End; i++ {
			request := &v.Requests[i]
			s[request.Partition].Pending.Row(app.Queue).AddTimes(v.Shapes[request.Shape], request.Count)
		}
	}
}

func (p *Partition) governed(v *round.View) resource.Set {
	var governed resource.Set
	if v.Policy.Governed == nil {
		for _, q := range v.TopDown {
			governed |= p.Stated.Row(q).Held()
		}
	}
	for _, name := range v.Policy.Governed {
		if r, found := slices.BinarySearch(v.Resources, name); found {
			governed = governed.With(r)
		}
	}
	return governed
}

// FairTested is the resources of held in which a queue is held to its fair
// share: the governed ones, or all if none is. Otherwise such a request would
// always pass, and two queues could take each other's room for ever.
func (p *Partition) FairTested(held resource.Set) resource.Set {
	if governed := held & p.Governed; governed != 0 {
		return governed
	}
	return held
}

// GovernedNames lists the resources that are governed in some partition.
func (s Shares) GovernedNames(v *round.View) []string {
	if v.Policy.Governed != nil {
		return v.Policy.Governed
	}
	var governed resource.Set
	for i := range s {
		governed |= s[i].Governed
	}
	names := []string{}
	for r := range governed.All() {
		names = append(names, v.Resources[r])
	}
	return names
}

// Wire lists every queue in every partition.
func (s Shares) Wire(c *cluster.Cluster) []wire.Share {
	list := make([]wire.Share, 0, len(s)*len(c.Queues))
	for i := range s {
		p, present := &s[i], c.Partitions[i].Capacity.Held()
		for q := range int32(len(c.Queues)) {
			shown := present | p.Used.Row(q).Held() | p.Pending.Row(q).Held()
			list = append(list, wire.Share{
				Queue:      c.Queues[q].Name,
				Parent:     c.QueueName(c.Queues[q].Parent),
				Partition:  c.Partitions[i].Name,
				Guaranteed: c.Named(p.Guaranteed.Row(q), shown),
				Used:       c.Named(p.Used.Row(q), shown),
				Pending:    c.Named(p.Pending.Row(q), shown),
				Ideal:      c.Named(p.Ideal.Row(q), shown),
				Fair:       c.Named(p.Fair.Row(q), shown),
			})
		}
	}
	return list
}
