package console

import (
	"slices"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/wire"
)

type usageView struct {
	Period                period
	Partitions, Resources []choice
	Unit                  wire.Unit
	// Queue is the one that is plotted, if any. The links lead to its parent and its cost.
	Queue        string
	Parent, Cost string
	Plot         *usagePlot
	Rows         list[usageRow]
	Headings     map[string]heading
	Omitted      string
	// partition is nil where there is only one.
	partition *string
}

type usageRow struct {
	wire.QueueUsage
	Indent []struct{}
	Link   string
	// Now is nil for a queue that the last decision does not have there.
	Now *standing
}

func usagePage(v *visit) (*page, error) {
	const mostPoints = 200
	p := v.period()
	view := &usageView{Period: p, Queue: v.query.Get("queue")}
	result := &page{template: "queues", status: p.status(), Title: "Queues", Tab: "queues", View: view}
	if !p.Valid() {
		return result, nil
	}
	query := client.UsageQuery{Scope: p.scope(v.cluster.Cluster), Queue: view.Queue}
	if view.Queue != "" {
		query.Step = p.step(mostPoints, 5*time.Minute, 10*time.Minute, time.Hour, 3*time.Hour, 6*time.Hour, day)
	}
	usage, err := v.api.Usage(v.ctx, query)
	if err != nil {
		return nil, err
	}
	if view.Omitted = explain.Omitted(usage); len(usage.Queues) == 0 {
		return result, nil
	}
	var rows []usageRow
	for _, q := range view.choose(v, usage) {
		rows = append(rows, usageRow{QueueUsage: q, Indent: indent(q.Level - 1), Link: v.link("queue", q.Queue)})
		if len(q.Points) > 0 {
			view.Plot, view.Parent = view.draw(v, q, query.Step), v.link("queue", q.Parent)
			view.Cost = inPartition(p.link("/ui/cost", v.cluster.Cluster, "queue", q.Queue), view.partition)
		}
	}
	if err := view.addStandings(v, rows); err != nil {
		return nil, err
	}
	view.Headings = sortQueues(v, rows)
	view.Rows = pageOf(v, "page", rows)
	return result, nil
}

// choose keeps one resource of one partition.
func (view *usageView) choose(v *visit, usage *wire.Usage) []wire.QueueUsage {
	var partitions, resources []string
	for _, q := range usage.Queues {
		partitions = append(partitions, q.Partition)
	}
	slices.Sort(partitions)
	var partition, resource string
	partition, view.Partitions = v.choose("partition", slices.Compact(partitions), partitions[0], "default")
	if len(view.Partitions) > 1 {
		view.partition = &partition
	}
	queues := slices.DeleteFunc(usage.Queues, func(q wire.QueueUsage) bool { return q.Partition != partition })
	for _, u := range usage.Units {
		if slices.ContainsFunc(queues, func(q wire.QueueUsage) bool { return q.Resource == u.Resource }) {
			resources = append(resources, u.Resource)
		}
	}
	resource, view.Resources = v.choose("resource", resources, resources[0], "")
	view.Unit = usage.Units[slices.IndexFunc(usage.Units, func(u wire.Unit) bool { return u.Resource == resource })]
	return slices.DeleteFunc(queues, func(q wire.QueueUsage) bool { return q.Resource != resource })
}
