package share

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Notices points at quotas that are valid but probably mistakes, once for each code and queue.
func (s Shares) Notices(v *round.View) []wire.Notice {
	c := v.Cluster
	type key struct {
		code  wire.NoticeCode
		queue int32
	}
	notices, seen := []wire.Notice{}, map[key]bool{}
	add := func(code wire.NoticeCode, queue int32, format string, arguments ...any) {
		if !seen[key{code, queue}] {
			seen[key{code, queue}] = true
			notices = append(notices, wire.Notice{Code: code, Queue: c.QueueName(queue), Message: fmt.Sprintf(format, arguments...)})
		}
	}

	var onNodes resource.Set
	for i := range s {
		onNodes |= c.Partitions[i].Capacity.Held()
	}
	for _, name := range v.Policy.Governed {
		if r, found := slices.BinarySearch(c.Resources, name); !found || !onNodes.Has(r) {
			add(wire.NoticeUnknownResource, cluster.None, "governed names %s, which no node has, so no request can reclaim it. The nodes have %s.",
				name, cmp.Or(names(c, onNodes), "nothing"))
		}
	}
	for i := range s {
		for _, scaled := range s[i].scaled {
			whose, owner := "the top queues", "the nodes have"
			if scaled.parent != cluster.None {
				whose, owner = "the queues under "+c.QueueName(scaled.parent), "it has"
			}
			hint := ""
			if !onNodes.Has(scaled.resource) {
				hint = " Is the name misspelt?"
			}
			add(wire.NoticeGuaranteesScaled, scaled.parent, "%s are guaranteed %s %s%s and %s %d, so their guarantees are scaled down.%s",
				whose, scaled.promised, c.Resources[scaled.resource], inPartition(c, i), owner, scaled.available, hint)
		}
	}
	for q := range int32(len(c.Queues)) {
		queue := &c.Queues[q]
		var named resource.Set
		for _, quota := range queue.Quotas {
			named |= quota.GuaranteedNames | quota.LimitNames
		}
		if unknown := named &^ onNodes; unknown != 0 {
			add(wire.NoticeUnknownResource, q, "the quota of %s names %s, which no node has.", queue.Name, names(c, unknown))
		}
		for i := range s {
			p, named := &s[i], queue.Quotas[c.Partitions[i].Name].GuaranteedNames
			if missing := (p.Used.Row(q).Held() | p.Pending.Row(q).Held()) & p.Governed &^ named; named != 0 && missing != 0 {
				add(wire.NoticeMissingGuarantee, q,
					"%s uses or asks for %s%s and its guarantee names none, so it gets that only where it is free, and may lose it to a queue that is guaranteed some.",
					queue.Name, names(c, missing), inPartition(c, i))
			}
		}
	}
	return notices
}

func inPartition(c *cluster.Cluster, partition int) string {
	if name := c.Partitions[partition].Name; name != "" {
		return " in partition " + name
	}
	return ""
}

func names(c *cluster.Cluster, set resource.Set) string {
	var list []string
	for r := range set.All() {
		list = append(list, c.Resources[r])
	}
	return strings.Join(list, " and ")
}
