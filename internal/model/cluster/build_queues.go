package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/model/resource"
)

func (b *builder) buildQueues() {
	// from gives each queue's index in the caller's list.
	from := b.unique("/queues", "name", len(b.queues), func(i int32) string { return b.queues[i].Name })
	b.c.Queues = make([]Queue, len(from))
	b.sortedQueueNames = make([]string, len(from))
	for q := range from {
		b.sortedQueueNames[q] = strings.Clone(b.queues[from[q]].Name)
	}
	for q := range int32(len(from)) {
		draft, queue := &b.queues[from[q]], &b.c.Queues[q]
		queue.Name, queue.Parent = b.sortedQueueNames[q], lookUp(draft.Parent, b.sortedQueueNames)
		queue.Weight, queue.Priority, queue.Fence = draft.Weight, draft.Priority, draft.Fence
		queue.NoIntraQueue, queue.UserFloorPercent = draft.NoIntraQueue, draft.UserFloorPercent
		queue.Quotas = b.quotasOf(draft)
		if queue.Parent != None {
			parent := &b.c.Queues[queue.Parent]
			parent.Children = append(parent.Children, q)
			continue
		}
		b.c.Roots = append(b.c.Roots, q)
		if draft.Parent != "" {
			b.dangling(item("/queues", int(from[q])).pointer("parent"), "queue", draft.Parent, b.sortedQueueNames)
		}
	}
	b.inherit(from)
	if len(b.c.TopDown) < len(from) {
		b.refuseCycles(from)
	}
	for _, partition := range b.partitionNames.list {
		b.checkGuarantees(partition, from)
	}
}

func (b *builder) quotasOf(draft *QueueDraft) map[string]Quota {
	var quotas map[string]Quota
	for _, stated := range append([]QuotaDraft{draft.Own}, draft.Partitions...) {
		if !stated.stated() {
			continue
		}
		quota := Quota{GuaranteedPercent: stated.GuaranteedPercent, MaxPercent: stated.MaxPercent}
		if stated.Guaranteed != 0 {
			quota.Guaranteed, quota.GuaranteedNames = b.vectors.of(stated.Guaranteed), b.vectors.named(stated.Guaranteed)
		}
		quota.Max, quota.LendingLimit = b.limit(stated.Max, &quota.LimitNames), b.limit(stated.LendingLimit, &quota.LimitNames)
		if quotas == nil {
			quotas = make(map[string]Quota)
		}
		quotas[stated.Partition] = quota
	}
	return quotas
}

// limit is Unlimited in what it does not name, and nil if it is absent. It adds what it names to names.
func (b *builder) limit(stated Amounts, names *resource.Set) resource.Vector {
	if stated == 0 {
		return nil
	}
	limit, named := slices.Clone(b.vectors.of(stated)), b.vectors.named(stated)
	for r := range limit {
		if !named.Has(r) {
			limit[r] = resource.Unlimited
		}
	}
	*names |= named
	return limit
}

// inherit walks down from the roots. It does not reach the queues in or below a cycle.
func (b *builder) inherit(from []int32) {
	c := b.c
	c.TopDown = append(make([]int32, 0, len(from)), c.Roots...)
	for next := 0; next < len(c.TopDown); next++ {
		q := c.TopDown[next]
		draft, queue := &b.queues[from[q]], &c.Queues[q]
		if queue.Parent != None {
			parent := &c.Queues[queue.Parent]
			queue.Depth, queue.Protected, queue.MinRuntime, queue.Waiting = parent.Depth+1, parent.Protected, parent.MinRuntime, parent.Waiting
		}
		if queue.Depth == MaxQueueDepth {
			b.Exceed(item("/queues", int(from[q])).pointer("parent"), MaxQueueDepth, "levels of queues")
		}
		if draft.Protected != nil {
			queue.Protected = *draft.Protected
		}
		own, inherited := draft.Waiting, queue.Waiting
		queue.MinRuntime, queue.Waiting = cmp.Or(draft.MinRuntime, queue.MinRuntime), Waiting{
			cmp.Or(own.LossAllowance, inherited.LossAllowance), cmp.Or(own.MaxWait, inherited.MaxWait), cmp.Or(own.Urgency, inherited.Urgency),
		}
		c.TopDown = append(c.TopDown, queue.Children...)
	}
}

// refuseCycles reports each cycle once.
func (b *builder) refuseCycles(from []int32) {
	queues := b.c.Queues
	reachedBy := slices.Repeat([]int32{None}, len(queues))
	for start := range int32(len(queues)) {
		q := start
		for q != None && reachedBy[q] == None {
			reachedBy[q], q = start, queues[q].Parent
		}
		if q == None || reachedBy[q] != start {
			continue
		}
		const shown = 8
		path := []string{Quote(queues[q].Name)}
		for above := queues[q].Parent; above != q; above = queues[above].Parent {
			if len(path) == shown {
				path = append(path, "…")
				break
			}
			path = append(path, Quote(queues[above].Name))
		}
		b.Add(item("/queues", int(from[q])).pointer("parent"), "makes a cycle: %s is in %s", strings.Join(path, " is in "), path[0])
	}
}

// checkGuarantees bounds the sum of siblings' guarantees. A queue that states no
// amount may stand for the sum of its children's, so those count in its place.
func (b *builder) checkGuarantees(partition string, from []int32) {
	queues := b.c.Queues
	sums := resource.NewTable(len(queues)+1, len(b.c.Resources))
	// childSum is the row of sums that a queue's children add to. The last is the roots'.
	childSum := make([]int32, len(queues))
	for _, q := range b.c.TopDown {
		row := int32(len(queues))
		if parent := queues[q].Parent; parent != None {
			row = childSum[parent]
		}
		guaranteed := queues[q].Quotas[partition].Guaranteed
		if childSum[q] = row; guaranteed == nil {
			continue
		}
		childSum[q] = q
		if r := sums.Row(row).AddChecked(guaranteed, 1); r >= 0 {
			pointer := item("/queues", int(from[q])).pointer("")
			if partition != "" || b.queues[from[q]].Own.Guaranteed == 0 {
				pointer += "/partitions" + Token(partition)
			}
			b.overflow(pointer+"/guaranteed", r, "the sum of this queue's and its siblings' guarantees", sums.Row(row))
		}
	}
}
