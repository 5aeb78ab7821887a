package cluster

import (
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/model/resource"
)

// builder checks what the entries of a Draft say about each other, and sorts them.
type builder struct {
	*Draft
	c       *Cluster
	vectors vectors
	// These give the index in c for a number in the Draft's names, or None.
	nodeOf, partitionOf, budgetOf, capOf []int32
	// shapeOf gives the index in c.Shapes for an Amounts, or None.
	shapeOf []int32
	// These are in the order of c's lists.
	sortedQueueNames, sortedBudgetNames, sortedCapNames []string
}

// Build returns the Cluster, or a *LimitError or an *InvalidError. It uses the Draft up.
//
// The names of the cluster and of its queues, partitions and resources are
// copies, so keeping one does not keep the text that it was read from.
func (d *Draft) Build() (*Cluster, error) {
	d.checkHeader()
	b := &builder{Draft: d, c: &Cluster{
		Name: strings.Clone(d.Name), Time: d.Time, Epoch: d.Epoch, Applied: d.Applied, Policy: d.Policy, Units: d.units,
	}}
	for _, step := range []func(){
		b.buildResources, b.buildPartitions, b.buildNodes, b.buildQueues, b.buildBudgets, b.buildCaps, b.buildApps,
	} {
		if !d.Stopped() {
			step()
		}
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return b.c, nil
}

func (d *Draft) checkHeader() {
	top := object("")
	d.id(&top, "cluster", d.Name)
	d.instant(&top, "time", d.Time)
	d.notNegative(&top, "epoch", d.Epoch)
	if d.Applied != nil {
		d.notNegative(&top, "applied", *d.Applied)
	}
	d.CheckPolicy("/policy", &d.Policy)
	switch {
	case d.Capacity == 0 && !d.HasNodes:
		d.Add("/nodes", `is required, unless there is a "capacity"`)
	case d.Capacity != 0 && len(d.nodes) > 0:
		d.Add("/capacity", `cannot be given together with "nodes"; keep one`)
	case d.Capacity != 0:
		d.optionalAmounts(&top, "capacity", d.Capacity)
		d.HasNodes = false
		d.nodes = []Node{{DrainBy: Unset, Partition: d.mentionPartition(&top, "capacity", "")}}
		d.nodeExtras = []nodeExtra{{capacity: d.Capacity}}
	}
}

func (b *builder) buildResources() {
	partitions := len(b.partitionNames.list)
	if !b.mentionsUnnamedPartition && partitions > 1 {
		partitions--
	}
	shares := len(b.queues) * partitions
	if shares > MaxShares {
		b.Exceed("/queues", MaxShares, "queues × partitions")
	}
	if shares*len(b.amounts.resources) > MaxShareAmounts {
		b.Exceed("/queues", MaxShareAmounts, "queues × partitions × resource names")
	}
	b.vectors = newVectors(&b.amounts)
	b.c.Resources = b.vectors.names
}

func (b *builder) buildPartitions() {
	used := make([]bool, len(b.partitionNames.list))
	for i := range b.nodes {
		used[b.nodes[i].Partition] = true
	}
	for i := range b.requests {
		used[b.requests[i].Partition] = true
	}
	b.partitionOf = slices.Repeat([]int32{None}, len(used))
	for _, number := range sorted(len(used), func(i int32) string { return b.partitionNames.list[i] }) {
		if used[number] {
			b.partitionOf[number] = int32(len(b.c.Partitions))
			b.c.Partitions = append(b.c.Partitions, Partition{Name: b.partitionNames.list[number], Capacity: b.vectors.zero()})
		}
	}
	if b.c.Partitions == nil {
		b.c.Partitions = []Partition{{Capacity: b.vectors.zero()}}
	}
}

func (b *builder) buildNodes() {
	total := b.vectors.zero()
	for i := range b.nodes {
		node := &b.nodes[i]
		node.Capacity, node.Partition = b.vectors.of(b.nodeExtras[i].capacity), b.partitionOf[node.Partition]
		if r := total.AddChecked(node.Capacity, 1); r >= 0 {
			b.overflow(item("/nodes", i).pointer("capacity"), r, "the capacity of all nodes", total)
		}
	}
	order := b.unique("/nodes", "id", len(b.nodes), func(i int32) string { return b.nodes[i].ID })
	b.nodeOf = slices.Repeat([]int32{None}, len(b.nodeNames.list))
	for index, from := range order {
		b.nodeOf[b.nodeExtras[from].name] = int32(index)
		partition := &b.c.Partitions[b.nodes[from].Partition]
		partition.Nodes = push(partition.Nodes, int32(index))
		partition.Capacity.Add(b.nodes[from].Capacity)
	}
	rearrange(b.nodes, order)
	b.c.Nodes = b.nodes
}

func (b *builder) buildBudgets() {
	rearrange(b.budgets, b.unique("/budgets", "name", len(b.budgets), func(i int32) string { return b.budgets[i].Name }))
	b.c.Budgets = b.budgets
	b.sortedBudgetNames = make([]string, len(b.budgets))
	for i, budget := range b.budgets {
		b.sortedBudgetNames[i] = budget.Name
	}
	b.budgetOf = resolve(b.budgetNames.list, b.sortedBudgetNames)
}

// overflow refuses the amount of r at pointer, and starts the sum again so that
// the entries after it are not all blamed too.
func (b *builder) overflow(pointer string, r int, what string, sum resource.Vector) {
	b.Add(pointer+Token(b.c.Resources[r]), "takes %s past 2^63 - 1", what)
	clear(sum)
}

// unique returns the sorted order of a top-level list, and refuses repeated ids.
func (b *builder) unique(list, field string, count int, idOf func(int32) string) []int32 {
	order := sorted(count, idOf)
	b.refuseRepeats(order, field, idOf, func(i int32) place { return item(list, int(i)) })
	return order
}

func (b *builder) refuseRepeats(order []int32, field string, idOf func(int32) string, placeOf func(int32) place) {
	for first, i := 0, 1; i < len(order) && !b.Stopped(); i++ {
		if id := idOf(order[i]); id == idOf(order[first]) {
			b.repeated(placeOf(order[i]), placeOf(order[first]), field, id)
		} else {
			first = i
		}
	}
}

func (b *builder) repeated(at, first place, field, id string) {
	b.Add(at.pointer(field), "%s is already the %s of %s", Quote(id), field, first.pointer(""))
}

// resolve finds each mentioned name among the defined ones, which are sorted.
func resolve(mentioned, defined []string) []int32 {
	indexes := make([]int32, len(mentioned))
	for i, name := range mentioned {
		indexes[i] = lookUp(name, defined)
	}
	return indexes
}

func lookUp(name string, defined []string) int32 {
	if index, found := slices.BinarySearch(defined, name); found && name != "" {
		return int32(index)
	}
	return None
}

func (b *builder) dangling(pointer, kind, name string, known []string) {
	if !b.Stopped() {
		b.Add(pointer, "there is no %s %s%s", kind, Quote(name), b.Suggest(name, known))
	}
}
