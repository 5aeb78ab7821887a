package console

import (
	"fmt"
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
}

type usageRow struct {
	wire.QueueUsage
	Indent []struct{}
	Link   string
}

type usagePlot struct {
	wire.Levels
	// Top is the amount at the top of the plot.
	Top     float64
	Victims int64
	Columns []column
	// Marks are the steps in which preemptions began.
	Marks []column
	Ticks []segment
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
		view.Cost = p.link("/ui/cost", v.cluster.Cluster, "queue", view.Queue)
	}
	usage, err := v.api.Usage(v.ctx, query)
	if err != nil || len(usage.Queues) == 0 {
		return result, err
	}
	var rows []usageRow
	depths := explain.Depths{}
	for _, q := range view.choose(v, usage) {
		rows = append(rows, usageRow{q, make([]struct{}, min(depths.Of(q.Queue, q.Parent), maxIndent)), v.link("queue", q.Queue)})
		if len(q.Points) > 0 {
			view.Plot, view.Parent = view.draw(v, q, query.Step), v.link("queue", q.Parent)
		}
	}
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

// draw scales to what is used and guaranteed, since what is pending can be many times either.
func (view *usageView) draw(v *visit, q wire.QueueUsage, step time.Duration) *usagePlot {
	plot := &usagePlot{Levels: q.Levels, Ticks: view.Period.ticks(q.Points[0].Start, step, len(q.Points))}
	var held, wanted, worst float64
	for _, point := range q.Points {
		held, wanted = max(held, point.Used, point.Guaranteed), max(wanted, point.Used+point.Pending)
		worst, plot.Victims = max(worst, point.Lost, point.Caused), plot.Victims+point.Victims
	}
	if plot.Top = max(held*1.1, wanted); held > 0 {
		plot.Top = min(plot.Top, 2*held)
	}
	width := part(1, float64(len(q.Points)))
	for i, point := range q.Points {
		at := segment{Label: "From " + point.Start.UTC().Format("Jan 2 15:04") + ": ", Start: width * percentage(i), Size: width}
		if point.Victims+point.Taken > 0 {
			plot.Marks = append(plot.Marks, view.mark(v, at, point, step, worst))
		}
		if point.Hours == 0 {
			continue
		}
		at.Label += fmt.Sprintf("%s used, %s guaranteed, %s pending", decimal(point.Used), decimal(point.Guaranteed), decimal(point.Pending))
		used, guaranteed, asked := part(point.Used, plot.Top), part(point.Guaranteed, plot.Top), part(point.Used+point.Pending, plot.Top)
		own := min(used, guaranteed)
		plot.Columns = append(plot.Columns, column{segment: at, Stack: slices.DeleteFunc([]segment{
			{Class: "pending", Start: 100 - asked, Size: asked - used},
			{Class: "borrowed", Start: 100 - used, Size: used - own},
			{Class: "used", Start: 100 - own, Size: own},
			{Class: "guaranteed", Start: 99.4 - guaranteed, Size: 1.2},
			{Class: "below", Start: 101, Size: 3 * part(point.HoursBelow, point.Hours) / 100},
		}, func(s segment) bool { return s.Size <= 0 })})
	}
	return plot
}

// mark rises for the work that the queue lost, and hangs for what it cost others.
func (view *usageView) mark(v *visit, at segment, point wire.UsagePoint, step time.Duration, worst float64) column {
	at.Label += fmt.Sprintf("lost %s %s-hours in %s, and cost others %s in %s",
		decimal(point.Lost), view.Unit.Name, count(point.Victims, "container"), decimal(point.Caused), number(point.Taken))
	mark := column{segment: at, Link: view.Period.within(point.Start, step).link("/ui/cost", v.cluster.Cluster, "queue", view.Queue, "by", string(wire.ByApp))}
	const least = 10
	if size := max(part(point.Lost, worst)/2, least); point.Victims > 0 {
		mark.Stack = append(mark.Stack, segment{Class: "killed", Start: 50 - size, Size: size})
	}
	if point.Taken > 0 {
		mark.Stack = append(mark.Stack, segment{Class: "claimed", Start: 50, Size: max(part(point.Caused, worst)/2, least)})
	}
	return mark
}
