// Package share is stage 1: what each queue would have if room could move freely.
package share

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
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
	// Plain is Fair as it would be with no lending limits and no past usage. Neither of those is a reason to kill.
	Plain resource.Table
	// KeptBack is what lending limits keep from others. PastUsage is only there under a usageHalfLife.
	KeptBack, PastUsage resource.Table
	// Governed are the resources that quotas are about, and Limited those of which some is kept back.
	Governed, Limited resource.Set

	// Named is the resources that each queue's guarantee speaks of.
	Named []resource.Set

	// demand is how many containers of each of the snapshot's requests the caps let start. It is nil with no caps.
	demand  []int64
	scaled  []scaling
	weights []Weight
}

// Shares has an entry for each partition of the cluster.
type Shares []Partition

// Compute divides every partition, and gives the past usage for the next round's memory.
// With opportunisticPending, running opportunistic containers count as demand.
func Compute(v *round.View, opportunisticPending bool) (Shares, []memory.PastUsage) {
	shares := make(Shares, len(v.Partitions))
	table := func() resource.Table { return resource.NewTable(len(v.Queues), len(v.Resources)) }
	for i := range shares {
		shares[i] = Partition{
			Stated: table(), Guaranteed: table(), Max: table(),
			Used: table(), Pending: table(), Ideal: table(), Fair: table(), Plain: table(),
			weights: make([]Weight, len(v.Queues)*len(v.Resources)),
		}
	}
	shares.addUpContainers(v, opportunisticPending)
	for i := range shares {
		shares[i].resolveQuotas(v.Cluster, &v.Partitions[i])
	}
	shares.addUpRequests(v)
	for i := range shares {
		p, partition := &shares[i], &v.Partitions[i]
		for _, q := range slices.Backward(v.TopDown) {
			if parent := v.Queues[q].Parent; parent != cluster.None {
				p.Used.Row(parent).Add(p.Used.Row(q))
				p.Pending.Row(parent).Add(p.Pending.Row(q))
			}
		}
		p.keepBack(v.Cluster, partition)
		p.Governed = p.governed(v)
	}
	past, divider := shares.followPastUsage(v), newDivider(v)
	for i := range shares {
		for r, capacity := range v.Partitions[i].Capacity {
			divider.divide(&shares[i], r, capacity)
		}
	}
	return shares, past
}

func (s Shares) addUpContainers(v *round.View, opportunisticPending bool) {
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
func (s Shares) Wire(v *round.View) []wire.Share {
	c := v.Cluster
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
			if kept := p.KeptBack.Row(q); kept.Held() != 0 {
				list[len(list)-1].KeptBack = c.Named(kept, kept.Held())
			}
			if v.Policy.UsageHalfLife > 0 {
				list[len(list)-1].PastUsage = c.Named(p.PastUsage.Row(q), shown)
			}
		}
	}
	return list
}
