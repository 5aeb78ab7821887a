package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/claim"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/share"
)

// fifo is YARN's classic rule: each leaf gives back an amount, newest first,
// blind to nodes, requests, gangs and fences.
type fifo struct {
	*plan.Plan
	planner  *claim.Planner
	selector plan.Selector
	text     round.Text
	// aim is the share that leaves are brought down to.
	aim func(p *share.Partition, q int32, r int) int64

	damping, masterReserve resource.Fraction
	scratch                []int32
}

func takeDownToIdeal(b base) {
	takeDownTo(b, func(p *share.Partition, q int32, r int) int64 { return p.Ideal.Row(q)[r] })
}

func takeDownToFair(b base) {
	takeDownTo(b, func(p *share.Partition, q int32, r int) int64 { return max(p.Fair.Row(q)[r], p.Plain.Row(q)[r]) })
}

func takeDownTo(b base, aim func(p *share.Partition, q int32, r int) int64) {
	f := &fifo{Plan: b.plan, planner: b.planner, selector: b.selector, aim: aim}
	f.damping, f.masterReserve = resource.FractionOf(f.Policy.Damping), resource.FractionOf(f.Policy.MasterReserve)
	owed := make([]resource.Table, len(f.Partitions))
	for partition := range int32(len(owed)) {
		owed[partition] = f.owed(partition)
	}
	if f.planner != nil {
		f.planner.PutBack()
	}
	for v := range f.Victims() {
		if c := &f.Containers[v.Container]; round.Counted(c) && v.MoveTo == 0 {
			debt := owed[f.PartitionOf(v.Container)].Row(f.Apps[c.App].Queue)
			if v.Adopt == nil && !f.OffLimits(v.Container) && debt.Held()&f.Held[c.Shape] != 0 {
				v.Adopt = f.adopt
			}
			debt.Sub(f.Shapes[c.Shape])
		}
	}
	apps := make([][]int32, len(f.Queues))
	for a := range f.Apps {
		if queue := f.Apps[a].Queue; queue != cluster.None {
			apps[queue] = append(apps[queue], int32(a))
		}
	}
	for partition := range int32(len(owed)) {
		for leaf := range int32(len(f.Queues)) {
			if debt := owed[partition].Row(leaf); debt.Held() != 0 {
				(&collection{fifo: f, partition: partition, leaf: leaf, owed: debt}).collect(apps[leaf])
			}
		}
	}
}

// owed is what each leaf is to give back in this round.
func (f *fifo) owed(partition int32) resource.Table {
	p, owed := &f.Shares[partition], resource.NewTable(len(f.Queues), len(f.Resources))
	total := make(resource.Vector, len(f.Resources))
	for q := range int32(len(f.Queues)) {
		if queue := &f.Queues[q]; len(queue.Children) == 0 && !queue.Protected {
			for r, used := range p.Used.Row(q) {
				owed.Row(q)[r] = max(used-max(f.aim(p, q, r), p.Guaranteed.Row(q)[r]), 0)
			}
			total.Add(owed.Row(q))
		}
	}
	// The one factor that brings every resource within the round limit.
	numerator, denominator := int64(1), int64(1)
	for r, limit := range f.RoundLimit(partition) {
		if resource.CompareProducts(limit, denominator, numerator, total[r]) < 0 {
			numerator, denominator = limit, total[r]
		}
	}
	for q := range int32(len(f.Queues)) {
		row := owed.Row(q)
		for r := range row.Held().All() {
			scaled, _ := resource.MulDiv(row[r], numerator, denominator)
			row[r] = f.damping.Ceil(scaled)
			if p.Used.Row(q)[r] <= f.Tolerated(p.Guaranteed.Row(q)[r]) {
				row[r] = 0
			}
		}
	}
	return owed
}

// adopt keeps a victim that no claim needs any more, because its leaf's debt was reckoned with it.
func (f *fifo) adopt(v *plan.Victim) {
	v.Selector, v.Fungible = f.selector, true
	leaf, p := f.AppOf(v.Container).Queue, &f.Shares[f.PartitionOf(v.Container)]
	v.Reason = f.text.Add("queue ", f.Queues[leaf].Name, " uses ", f.Quantity(int(v.Because), p.Used.Row(leaf)[v.Because])).
		Add(" of a guaranteed ", f.Figure(int(v.Because), p.Guaranteed.Row(leaf)[v.Because]), "; this container counts toward what it gives back (").
		Seconds(f.ExpectedLoss(v.Container, f.selector.Grace)).Add(" of work).").Done()
}

// collection takes what one leaf owes in one partition.
type collection struct {
	*fifo
	partition, leaf int32
	owed            resource.Vector
	// masters have been passed over, in order.
	masters []int32
	// preface starts every message about one resource.
	preface map[int]string
	asked   resource.Vector
}

const goesFirst = round.Offered | round.Warned

func (c *collection) collect(apps []int32) {
	c.asked, c.preface = slices.Clone(c.owed), map[int]string{}
	slices.SortFunc(apps, func(a, b int32) int {
		appA, appB := &c.Apps[a], &c.Apps[b]
		return cmp.Or(cmp.Compare(appA.Priority, appB.Priority), cmp.Compare(appB.Submitted, appA.Submitted), cmp.Compare(b, a))
	})
	for _, marks := range []round.Mark{goesFirst, round.Offered, round.Warned, 0} {
		if (marks&round.Offered != 0 && len(c.Offered) == 0) || (marks&round.Warned != 0 && len(c.Open) == 0) {
			continue
		}
		for _, app := range apps {
			for _, container := range c.inOrder(app, marks) {
				if c.Containers[container].Master {
					c.masters = append(c.masters, container)
				} else if c.try(container) && c.owed.Held() == 0 {
					return
				}
			}
		}
	}
	c.collectMasters()
}

// inOrder lists an app's counted containers that have just these marks.
func (c *collection) inOrder(app int32, marks round.Mark) []int32 {
	list, span := c.scratch[:0], c.Apps[app].Containers
	for i := span.End - 1; i >= span.Start; i-- {
		if c.Marks(i)&goesFirst == marks && !c.Taken(i) && round.Counted(&c.Containers[i]) && c.PartitionOf(i) == c.partition {
			list = append(list, i)
		}
	}
	slices.SortFunc(list, func(a, b int32) int {
		first, second := &c.Containers[a], &c.Containers[b]
		if first.State != second.State {
			return round.TrueFirst(first.State == cluster.Reserved, second.State == cluster.Reserved)
		}
		if first.Priority != second.Priority {
			return cmp.Compare(first.Priority, second.Priority)
		}
		return c.NewestFirst(a, b)
	})
	c.scratch = list
	return list
}

func (c *collection) collectMasters() {
	kept := make(resource.Vector, len(c.Resources))
	for _, master := range c.masters {
		kept.Add(c.Size(master))
	}
	guarantee := c.Shares[c.partition].Guaranteed.Row(c.leaf)
	for _, master := range c.masters {
		pastReserve := false
		for r := range c.owed.Held().All() {
			pastReserve = pastReserve || kept[r] > c.masterReserve.Floor(guarantee[r])
		}
		if !pastReserve {
			return
		}
		if c.try(master) {
			kept.Sub(c.Size(master))
		}
	}
}

func (c *collection) try(container int32) bool {
	size := c.Size(container)
	helps := c.Held[c.Containers[container].Shape] & c.owed.Held()
	if helps == 0 || c.OffLimits(container) || !c.BudgetAllows(container) || !c.WithinLimit(c.partition, size) {
		return false
	}
	if reservation := c.Reservation(container); reservation != nil && reservation.Remaining() == 0 {
		return false
	}
	c.Take(plan.Victim{Choice: plan.Choice{Container: container}, Selector: c.selector, Fungible: true, Reason: c.reason(container, helps)})
	c.owed.Sub(size)
	return true
}

func (c *collection) reason(container int32, helps resource.Set) string {
	p := &c.Shares[c.partition]
	r := cmp.Or(helps&p.Governed, helps).First()
	preface, known := c.preface[r]
	if !known {
		preface = c.text.Add("queue ", c.Queues[c.leaf].Name, " uses ", c.Quantity(r, p.Used.Row(c.leaf)[r])).
			Add(" of a guaranteed ", c.Figure(r, p.Guaranteed.Row(c.leaf)[r])).
			Add("; other queues' demand leaves it ", c.Figure(r, c.aim(p, c.leaf, r))).
			Add(", so it gives back ", c.Figure(r, c.asked[r]), "; ").Done()
		c.preface[r] = preface
	}
	c.text.Add(preface)
	switch {
	case c.Containers[container].State == cluster.Reserved:
		return c.text.Add("this reservation goes, and no work is lost.").Done()
	case c.Is(container, round.Offered):
		c.text.Add("its app offered this container (")
	default:
		c.text.Add("this container is next in line, by priority and then newest first (")
	}
	return c.text.Seconds(c.ExpectedLoss(container, c.selector.Grace)).Add(" of work).").Done()
}
