package cluster

import (
	"math"

	"github.com/preemptd/preemptd/wire"
)

// Draft is the one validator of snapshots. A reader sets its fields and adds the
// entries of each list in the caller's order, and then calls Build. What can be
// checked of one entry is checked as it is added, so the reader can give up as
// soon as the Draft has Stopped.
type Draft struct {
	Faults
	Name    string
	Time    Instant
	Epoch   int64
	Applied *int64
	Policy  wire.PolicyPatch
	// HasNodes says that there was a list of nodes, even an empty one.
	HasNodes bool
	Capacity Amounts

	amounts amountTable
	// Until Build, an entry's Node, Budget, Caps, Partition and Queue are numbers in
	// these, and its Shape is an Amounts.
	nodeNames, budgetNames, capNames, partitionNames, queueNames names

	queues     []QueueDraft
	nodes      []Node
	nodeExtras []nodeExtra
	apps       []App
	containers []Container
	requests   []Request
	budgets    []wire.Budget
	caps       []CapDraft
	units      wire.Scales
	// ids is empty until Build. The hash of each container's id, and the order of each
	// app's containers, are worked out as they are added, while the ids are in the cache.
	ids            hashIndex
	idHashes       []uint32
	containerOrder []int32
	// ownedContainers and ownedRequests count those whose app has been added.
	ownedContainers, ownedRequests int
	quotas, labels, allowedNodes   int
	topologies                     map[[2]string]bool
	mentionsUnnamedPartition       bool
}

type nodeExtra struct {
	name     int32
	capacity Amounts
}

// NewDraft returns an empty Draft with room for about so many containers.
func NewDraft(containers int) *Draft {
	containers = min(containers, MaxContainers)
	return &Draft{
		Time:      Unset,
		amounts:   amountTable{packed: newNames(), faulty: []bool{false}},
		nodeNames: newNames(), budgetNames: newNames(), capNames: newNames(), partitionNames: newNames(), queueNames: newNames(),
		topologies:     map[[2]string]bool{},
		containers:     make([]Container, 0, containers),
		ids:            newHashIndex(0),
		idHashes:       make([]uint32, 0, containers),
		containerOrder: make([]int32, 0, containers),
	}
}

// full refuses one more entry in a list that has count of them.
func (d *Draft) full(at *place, count, limit int, what string) bool {
	if count >= limit {
		d.Exceed(at.pointer(""), limit, what)
	}
	return d.Stopped()
}

// mention numbers a name that may be defined later, and checks it if it is new.
func (d *Draft) mention(at *place, field string, among *names, name string, limit int, what string) int32 {
	number, isNew := among.number(name)
	if isNew {
		d.text(at, field, name)
		if int(number) > limit {
			d.Exceed(at.pointer(field), limit, what)
		}
	}
	return number
}

func (d *Draft) mentionNode(at *place, field, id string) int32 {
	return d.mention(at, field, &d.nodeNames, id, MaxNodeNames, "different node names")
}

func (d *Draft) mentionPartition(at *place, field, name string) int32 {
	d.mentionsUnnamedPartition = d.mentionsUnnamedPartition || name == ""
	return d.mention(at, field, &d.partitionNames, name, MaxPartitions, "partitions")
}

// QuotaDraft is a wire.Quota, with the partition that it is for.
type QuotaDraft struct {
	Partition                     string
	Guaranteed, Max, LendingLimit Amounts
	GuaranteedPercent, MaxPercent *float64
}

func (q *QuotaDraft) stated() bool { return *q != QuotaDraft{Partition: q.Partition} }

// QueueDraft is a wire.Queue.
type QueueDraft struct {
	Name, Parent        string
	Own                 QuotaDraft
	Partitions          []QuotaDraft
	Weight              *float64
	Priority            int64
	Protected           *bool
	MinRuntime          *wire.Duration
	Fence, NoIntraQueue bool
	UserFloorPercent    float64
	Waiting             Waiting
}

// AddQueue adds the next queue.
func (d *Draft) AddQueue(q *QueueDraft) {
	at := item("/queues", len(d.queues))
	if d.full(&at, len(d.queues), MaxQueues, "queues") {
		return
	}
	d.id(&at, "name", q.Name)
	d.text(&at, "parent", q.Parent)
	d.between(&at, "weight", q.Weight, math.MaxFloat64, "a finite number from 0 up")
	d.between(&at, "userFloorPercent", &q.UserFloorPercent, 100, "from 0 to 100")
	d.duration(&at, "minRuntime", q.MinRuntime)
	d.checkWaiting(&at, q.Waiting)
	if q.Own.stated() {
		d.checkQuota(&at, &q.Own)
	}
	for i := range q.Partitions {
		quota := &q.Partitions[i]
		if len(quota.Partition) > MaxText {
			d.text(&at, "partitions", quota.Partition)
			return
		}
		within := object(at.pointer("partitions") + Token(quota.Partition))
		if quota.Partition == "" && q.Own.stated() {
			d.Add(within.pointer(""), `repeats the queue's own quota, which is the one for the partition ""`)
		}
		d.checkQuota(&within, quota)
	}
	d.queues = push(d.queues, *q)
}

func (d *Draft) checkQuota(at *place, q *QuotaDraft) {
	if d.full(at, d.quotas, MaxShares, "queues × partitions") {
		return
	}
	d.quotas++
	d.mentionPartition(at, "", q.Partition)
	d.optionalAmounts(at, "guaranteed", q.Guaranteed)
	d.optionalAmounts(at, "max", q.Max)
	d.optionalAmounts(at, "lendingLimit", q.LendingLimit)
	if q.Guaranteed != 0 && q.GuaranteedPercent != nil {
		d.Add(at.pointer("guaranteedPercent"), `cannot be given together with "guaranteed"; keep one`)
	}
	if q.Max != 0 && q.MaxPercent != nil {
		d.Add(at.pointer("maxPercent"), `cannot be given together with "max"; keep one`)
	}
	d.between(at, "guaranteedPercent", q.GuaranteedPercent, 100, "from 0 to 100")
	d.between(at, "maxPercent", q.MaxPercent, 100, "from 0 to 100")
}

// NodeDraft is a wire.Node.
type NodeDraft struct {
	ID, Partition string
	Capacity      Amounts
	Labels        map[string]string
	Unschedulable bool
	DrainBy       Instant
}

// AddNode adds the next node.
func (d *Draft) AddNode(n *NodeDraft) {
	at := item("/nodes", len(d.nodes))
	if d.full(&at, len(d.nodes), MaxNodes, "nodes") {
		return
	}
	d.id(&at, "id", n.ID)
	d.requiredAmounts(&at, "capacity", n.Capacity)
	d.instant(&at, "drainBy", n.DrainBy)
	d.nodeExtras = push(d.nodeExtras, nodeExtra{d.mentionNode(&at, "id", n.ID), n.Capacity})
	d.nodes = push(d.nodes, Node{
		ID:            n.ID,
		Labels:        d.checkLabels(&at, "labels", n.Labels),
		Partition:     d.mentionPartition(&at, "partition", n.Partition),
		Unschedulable: n.Unschedulable,
		DrainBy:       n.DrainBy,
	})
}

// checkLabels returns labels, or nil if there are none.
func (d *Draft) checkLabels(at *place, field string, labels map[string]string) map[string]string {
	switch d.labels += len(labels); {
	case len(labels) == 0:
		return nil
	case len(labels) > MaxLabels:
		d.Exceed(at.pointer(field), MaxLabels, "labels")
	case d.labels > MaxTotalLabels:
		d.Exceed(at.pointer(field), MaxTotalLabels, "labels in all")
	}
	for key, value := range labels {
		if (key == "" || !storable(key) || !storable(value)) && !d.Stopped() {
			d.key(at.pointer(field), key)
			d.CheckText(at.pointer(field)+Token(key), value)
		}
	}
	return labels
}

// AddBudget adds the next budget.
func (d *Draft) AddBudget(b wire.Budget) {
	at := item("/budgets", len(d.budgets))
	if d.full(&at, len(d.budgets), MaxBudgets, "budgets") {
		return
	}
	d.id(&at, "name", b.Name)
	d.notNegative(&at, "allowed", b.Allowed)
	d.budgets = push(d.budgets, b)
}
