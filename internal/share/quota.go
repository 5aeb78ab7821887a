package share

import (
	"math/big"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
)

// scaling records that the guarantees under a parent did not fit.
type scaling struct {
	parent    int32
	resource  int
	promised  *big.Int
	available int64
}

// resolveQuotas fills in Stated, Named, Max and Guaranteed.
func (p *Partition) resolveQuotas(c *cluster.Cluster, partition *cluster.Partition) {
	// What a child's percentages are of: its nearest ancestor's, or the capacity.
	guaranteeBase := make([]resource.Vector, len(c.Queues))
	namedBase := make([]resource.Set, len(c.Queues))
	maxBase := resource.NewTable(len(c.Queues), len(c.Resources))
	states := make([]bool, len(c.Queues))
	p.Named = make([]resource.Set, len(c.Queues))
	for _, q := range c.TopDown {
		ofGuarantee, ofMax, named := partition.Capacity, partition.Capacity, ^resource.Set(0)
		if parent := c.Queues[q].Parent; parent != cluster.None {
			ofGuarantee, ofMax, named = guaranteeBase[parent], maxBase.Row(parent), namedBase[parent]
		}
		quota := c.Queues[q].Quotas[partition.Name]
		guaranteeBase[q] = ofGuarantee
		if states[q] = resolve(p.Stated.Row(q), quota.Guaranteed, quota.GuaranteedPercent, ofGuarantee); states[q] {
			guaranteeBase[q] = p.Stated.Row(q)
		}
		if p.Named[q] = quota.GuaranteedNames; quota.GuaranteedPercent != nil {
			p.Named[q] = named
		}
		if namedBase[q] = named; states[q] {
			namedBase[q] = p.Named[q]
		}
		limits := p.Max.Row(q)
		limited := resolve(limits, quota.Max, quota.MaxPercent, ofMax)
		for r := range limits {
			if !limited || limits[r] == resource.Unlimited {
				limits[r], maxBase.Row(q)[r] = resource.Unlimited, ofMax[r]
			} else {
				maxBase.Row(q)[r] = limits[r]
			}
		}
	}
	for _, q := range slices.Backward(c.TopDown) {
		if parent := c.Queues[q].Parent; parent != cluster.None && !states[parent] {
			sum := p.Stated.Row(parent)
			p.Named[parent] |= p.Named[q]
			for r, amount := range p.Stated.Row(q) {
				sum[r] = resource.SaturatingAdd(sum[r], amount)
			}
		}
	}
	p.scale(cluster.None, c.Roots, partition.Capacity)
	for _, q := range c.TopDown {
		p.scale(q, c.Queues[q].Children, p.Guaranteed.Row(q))
	}
}

// resolve writes an amount or a percentage to into, and reports whether there was either.
func resolve(into, amount resource.Vector, percent *float64, base resource.Vector) bool {
	if percent == nil {
		copy(into, amount)
		return amount != nil
	}
	fraction := resource.Percent(*percent)
	for r := range into {
		into[r] = fraction.Floor(base[r])
	}
	return true
}

// scale cuts the siblings' guarantees, in proportion, to what is available.
// Percentages can make their sum pass 64 bits.
func (p *Partition) scale(parent int32, siblings []int32, available resource.Vector) {
	if len(siblings) == 0 {
		return
	}
	var term big.Int
	for r, limit := range available {
		promised, bigLimit := new(big.Int), big.NewInt(limit)
		for _, q := range siblings {
			p.Guaranteed.Row(q)[r] = p.Stated.Row(q)[r]
			promised.Add(promised, term.SetInt64(p.Stated.Row(q)[r]))
		}
		if promised.Cmp(bigLimit) <= 0 {
			continue
		}
		p.scaled = append(p.scaled, scaling{parent, r, promised, limit})
		for _, q := range siblings {
			term.Mul(term.SetInt64(p.Stated.Row(q)[r]), bigLimit)
			p.Guaranteed.Row(q)[r] = term.Quo(&term, promised).Int64()
		}
	}
}
