package console

import (
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/wire"
)

// indent is for a template to range over. It keeps a deep tree's names on the page.
func indent(depth int) []struct{} { return make([]struct{}, min(max(depth, 0), 8)) }

type queueTree struct {
	Partitions, Resources []choice
	// Path leads from the top to the queue that was opened, if any.
	Path []choice
	Rows list[queueRow]
	// Resource is the one shown. KeptBack and PastUsage are set if any row has them.
	Resource            string
	KeptBack, PastUsage bool
	Unit                wire.Unit
}

type queueRow struct {
	Name   string
	Indent []struct{}
	// Open is the link to a parent's children.
	Open                            string
	Children                        int
	Unserved                        int64
	Used, Pending, Guaranteed, Fair int64
	KeptBack, PastUsage             int64
	Bars                            [][]chart.Mark
}

// drawQueues shows one resource of one partition. A tree that is too long for a
// page is shown a level at a time.
func drawQueues(v *visit, decision *wire.Decision) queueTree {
	var tree queueTree
	if len(decision.Shares) == 0 {
		return tree
	}
	byPartition := map[string][]*wire.Share{}
	for i := range decision.Shares {
		share := &decision.Shares[i]
		byPartition[share.Partition] = append(byPartition[share.Partition], share)
	}
	partitions := slices.Sorted(maps.Keys(byPartition))
	var partition, resource string
	partition, tree.Partitions = v.choose("partition", partitions, partitions[0], "default")
	shares := byPartition[partition]
	names, busiest := shareResources(shares)
	resource, tree.Resources = v.choose("resource", names, busiest, "")

	walker := queueWalker{v: v, resource: resource, children: map[string][]*wire.Share{}, unserved: map[string]int64{}}
	parents := map[string]string{}
	order := naturalOrder()
	slices.SortStableFunc(shares, func(a, b *wire.Share) int { return order(a.Queue, b.Queue) })
	for _, share := range shares {
		walker.children[share.Parent] = append(walker.children[share.Parent], share)
		parents[share.Queue] = share.Parent
	}
	for _, unserved := range decision.Unserved {
		walker.unserved[unserved.Queue] += unserved.Count
	}
	top := v.query.Get("under")
	if len(walker.children[top]) == 0 {
		top = ""
	}
	if top != "" {
		for queue := top; queue != ""; queue = parents[queue] {
			tree.Path = append(tree.Path, choice{queue, v.link("under", queue), queue == top})
		}
		tree.Path = append(tree.Path, choice{Label: "All queues", Link: v.link("under", "")})
		slices.Reverse(tree.Path)
	}
	rows := walker.walk(nil, top, 0)
	if len(rows) > rowsPerPage {
		rows = slices.DeleteFunc(rows, func(row queueRow) bool { return len(row.Indent) > 0 })
	}
	tree.Rows, tree.Resource = pageOf(v, "page", rows), resource
	tree.Unit = v.teller.Unit(decision.Cluster, resource)
	tree.KeptBack = slices.ContainsFunc(rows, func(row queueRow) bool { return row.KeptBack > 0 })
	tree.PastUsage = slices.ContainsFunc(rows, func(row queueRow) bool { return row.PastUsage > 0 })
	return tree
}

// shareResources also picks the resource in which demand most exceeds the guarantees.
func shareResources(shares []*wire.Share) (names []string, busiest string) {
	demand, guaranteed := map[string]float64{}, map[string]float64{}
	for _, share := range shares {
		if share.Parent != "" {
			continue
		}
		for _, amounts := range []wire.Resources{share.Used, share.Pending} {
			for name, amount := range amounts {
				demand[name] += float64(amount)
			}
		}
		for name, amount := range share.Guaranteed {
			guaranteed[name] += float64(amount)
			demand[name] += 0
		}
	}
	names = slices.Sorted(maps.Keys(demand))
	most := -1.0
	for _, name := range names {
		pressure := 0.0
		if guaranteed[name] > 0 {
			pressure = 1 + demand[name]/guaranteed[name]
		}
		if pressure > most {
			most, busiest = pressure, name
		}
	}
	return names, busiest
}

type queueWalker struct {
	v        *visit
	resource string
	children map[string][]*wire.Share
	unserved map[string]int64
}

// walk appends the queues below parent. Siblings share a scale, since it is they who compete.
func (w *queueWalker) walk(rows []queueRow, parent string, depth int) []queueRow {
	var scale float64
	for _, share := range w.children[parent] {
		scale = max(scale, float64(max(share.Used[w.resource], share.Guaranteed[w.resource], share.Fair[w.resource])))
	}
	scale *= 1.15 // Room to show that the longest bar has something pending.
	for _, share := range w.children[parent] {
		row := queueRow{
			Name: share.Queue, Indent: indent(depth),
			Children: len(w.children[share.Queue]),
			Used:     share.Used[w.resource], Pending: share.Pending[w.resource],
			Guaranteed: share.Guaranteed[w.resource], Fair: share.Fair[w.resource],
			KeptBack: share.KeptBack[w.resource], PastUsage: share.PastUsage[w.resource],
		}
		if row.Children > 0 {
			row.Open = w.v.link("under", share.Queue)
		}
		row.Bars = [][]chart.Mark{
			chart.Stack(scale, usageLayers(row.Used, row.Guaranteed, row.Pending)...),
			chart.Stack(scale, layer("guaranteed", row.Guaranteed)), chart.Stack(scale, layer("fair", row.Fair)),
		}
		at := len(rows)
		rows = w.walk(append(rows, row), share.Queue, depth+1)
		for _, child := range w.children[share.Queue] {
			w.unserved[share.Queue] += w.unserved[child.Queue]
		}
		rows[at].Unserved = w.unserved[share.Queue]
	}
	return rows
}
