package share

import (
	"cmp"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
)

// family is a set of siblings, in the order in which they are served.
type family struct {
	parent   int32
	siblings []int32
	// tiers holds the siblings of each priority, highest first, each sorted by name.
	tiers [][]int32
	// weighted is set when a sibling states a weight, and lowered while past usage lowers one.
	weighted, lowered bool
}

// divider divides one resource at a time down the queue tree.
type divider struct {
	*round.View
	families []family
	// These have an entry for each queue.
	weight, lowered, guarantee, floor, demand, ceiling, share []int64
	leveller                                                  Leveller
	vessels                                                   []Vessel
}

func newDivider(c *round.View) *divider {
	column := func() []int64 { return make([]int64, len(c.Queues)) }
	d := &divider{
		View: c, weight: column(), lowered: column(), guarantee: column(), floor: column(),
		demand: column(), ceiling: column(), share: column(),
	}
	d.addFamily(cluster.None, c.Roots)
	for _, q := range c.TopDown {
		d.addFamily(q, c.Queues[q].Children)
	}
	return d
}

func (d *divider) addFamily(parent int32, siblings []int32) {
	if len(siblings) == 0 {
		return
	}
	f := family{parent: parent, siblings: siblings, weighted: d.setWeights(siblings)}
	rest := slices.SortedFunc(slices.Values(siblings), func(a, b int32) int {
		return cmp.Or(cmp.Compare(d.Queues[b].Priority, d.Queues[a].Priority), cmp.Compare(a, b))
	})
	for len(rest) > 0 {
		size := 1
		for size < len(rest) && d.Queues[rest[size]].Priority == d.Queues[rest[0]].Priority {
			size++
		}
		f.tiers, rest = append(f.tiers, rest[:size]), rest[size:]
	}
	d.families = append(d.families, f)
}

// setWeights turns the siblings' stated weights into whole numbers in the same
// proportion, with as many decimal places as their sum leaves room for.
func (d *divider) setWeights(siblings []int32) (stated bool) {
	if !slices.ContainsFunc(siblings, func(q int32) bool { return d.Queues[q].Weight != nil }) {
		return false
	}
	weightOf := func(q int32) float64 { return *cmp.Or(d.Queues[q].Weight, new(1.0)) }
	largest := 0.0
	for _, q := range siblings {
		largest = max(largest, weightOf(q))
	}
	places := 18
	for largest*math.Pow10(places) > float64(math.MaxInt64/2/len(siblings)) {
		places--
	}
	for _, q := range siblings {
		d.weight[q] = resource.FractionOf(weightOf(q)).Shifted(places).Ceil(1)
	}
	return true
}

// divide fills in resource r of p.Plain, p.Fair and p.Ideal.
func (d *divider) divide(p *Partition, r int, capacity int64) {
	for i := range d.families {
		d.families[i].lowered = false
	}
	d.measure(p, r, false)
	d.descend(capacity, p.Plain, r)
	differs := p.Limited.Has(r)
	for i := range d.families {
		f := &d.families[i]
		if f.lowered = p.weigh(d.View, f.siblings, r, capacity); f.lowered {
			differs = true
			d.lowerWeights(p, f, r)
		}
	}
	for _, q := range d.TopDown {
		p.Fair.Row(q)[r] = p.Plain.Row(q)[r]
		if len(d.Queues[q].Children) == 0 {
			d.ceiling[q] = min(d.demand[q], max(p.Used.Row(q)[r], d.guarantee[q]))
		}
	}
	if d.descend(capacity, p.Ideal, r); differs {
		d.measure(p, r, true)
		d.descend(capacity, p.Fair, r)
	}
}

// measure sets the least and the most that each queue can get.
func (d *divider) measure(p *Partition, r int, keepBack bool) {
	for _, q := range slices.Backward(d.TopDown) {
		queue, used := &d.Queues[q], p.Used.Row(q)[r]
		d.guarantee[q] = p.Guaranteed.Row(q)[r]
		var floor, demand int64
		for _, child := range queue.Children {
			floor, demand = floor+d.floor[child], resource.SaturatingAdd(demand, d.demand[child])
		}
		if len(queue.Children) == 0 {
			demand = used + p.Pending.Row(q)[r]
			if queue.Protected {
				floor = used
			}
		}
		if d.floor[q] = max(floor, min(used, d.guarantee[q])); keepBack {
			d.floor[q] = max(d.floor[q], p.KeptBack.Row(q)[r])
		}
		d.demand[q] = max(min(demand, p.Max.Row(q)[r]), d.floor[q])
	}
	copy(d.ceiling, d.demand)
}

// lowerWeights turns the weights that past usage leaves a family into whole numbers.
func (d *divider) lowerWeights(p *Partition, f *family, r int) {
	const scale = 1 << 40
	largest := 0.0
	for _, q := range f.siblings {
		if w := p.Weight(q, r); !w.Last {
			largest = max(largest, w.Stated)
		}
	}
	for _, q := range f.siblings {
		w := p.Weight(q, r)
		if !w.Last {
			w.Standing *= w.Stated / largest
		}
		d.lowered[q] = max(int64(w.Standing*scale), 1)
	}
}

func (d *divider) descend(capacity int64, into resource.Table, r int) {
	copy(d.share, d.floor)
	for i := range d.families {
		f, left := &d.families[i], capacity
		if f.parent != cluster.None {
			left = d.share[f.parent]
		}
		for _, tier := range f.tiers {
			for _, q := range tier {
				left -= d.floor[q]
			}
		}
		for pass := upToGuarantee; pass <= evenly; pass++ {
			for _, tier := range f.tiers {
				if left > 0 {
					left = d.pour(f, tier, pass, left)
				}
			}
		}
	}
	for q, share := range d.share {
		into.Row(int32(q))[r] = share
	}
}

type pass int

const (
	upToGuarantee pass = iota
	byWeight
	evenly
)

// pour gives out up to left among one tier, and returns what remains.
func (d *divider) pour(f *family, tier []int32, pass pass, left int64) int64 {
	d.vessels = d.vessels[:0]
	for _, q := range tier {
		guarantee, weight := d.guarantee[q], d.guarantee[q]
		if f.weighted {
			weight = d.weight[q]
		}
		vessel := Vessel{Has: d.share[q] - guarantee, Limit: d.ceiling[q] - guarantee}
		switch {
		case pass == upToGuarantee:
			vessel = Vessel{Has: d.share[q], Limit: min(d.ceiling[q], guarantee), Weight: guarantee}
		case pass == byWeight:
			vessel.Weight = weight
		case weight == 0:
			vessel.Weight = 1
		}
		if f.lowered && pass != upToGuarantee && vessel.Weight > 0 {
			vessel.Weight = d.lowered[q]
		}
		d.share[q] -= vessel.Has
		d.vessels = append(d.vessels, vessel)
	}
	left = d.leveller.Fill(d.vessels, left)
	for i, q := range tier {
		d.share[q] += d.vessels[i].Has
	}
	return left
}
