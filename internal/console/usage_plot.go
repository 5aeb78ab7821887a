package console

import (
	"fmt"
	"time"

	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/wire"
)

type usagePlot struct {
	wire.Levels
	Victims int64
	// Shares is over Losses, which has the steps in which preemptions began.
	Shares, Losses chart.Plot
}

// draw scales to what is used and guaranteed, since what is pending can be many times either.
func (view *usageView) draw(v *visit, q wire.QueueUsage, step time.Duration) *usagePlot {
	plot := &usagePlot{
		Levels: q.Levels,
		Shares: chart.Plot{Class: "levels", Title: "Usage, guarantee and pending demand over time", X: view.Period.ticks(q.Points[0].Start, step, len(q.Points))},
		Losses: chart.Plot{Class: "losses", Title: "Preemptions", Y: []chart.Mark{{Start: 50}}},
	}
	var held, top, worst float64
	for _, point := range q.Points {
		held, top = max(held, point.Used, point.Guaranteed), max(top, point.Used+point.Pending, point.Guaranteed)
		worst, plot.Victims = max(worst, point.Lost, point.Caused), plot.Victims+point.Victims
	}
	if held > 0 {
		top = min(top, 2*held)
	}
	top, plot.Shares.Y = chart.Axis(top)
	width := chart.Part(1, float64(len(q.Points)))
	for i, point := range q.Points {
		at := chart.Mark{Label: v.from(point.Start), Start: width * chart.Percent(i), Size: width}
		if point.Victims+point.Taken > 0 {
			plot.Losses.Columns = append(plot.Losses.Columns, view.losses(v, at, point, step, worst))
		}
		if point.Hours == 0 {
			continue
		}
		at.Label += fmt.Sprintf("%s used, %s guaranteed, %s pending", decimal(point.Used), decimal(point.Guaranteed), decimal(point.Pending))
		below := 3 * chart.Part(point.HoursBelow, point.Hours) / 100
		plot.Shares.Columns = append(plot.Shares.Columns, chart.Column{Mark: at, Stack: append(
			chart.Stack(top, usageLayers(point.Used, point.Guaranteed, point.Pending)...),
			chart.Mark{Class: "guaranteed", Start: chart.Part(point.Guaranteed, top) - 0.6, Size: 1.2}, chart.Mark{Class: "below", Start: -1 - below, Size: below},
		)})
	}
	return plot
}

// losses rises for the work that the queue lost, and hangs for what it cost others.
func (view *usageView) losses(v *visit, at chart.Mark, point wire.UsagePoint, step time.Duration, worst float64) chart.Column {
	at.Label += fmt.Sprintf("lost %s %s-hours in %s, and cost others %s in %s",
		decimal(point.Lost), view.Unit.Name, count(point.Victims, "container"), decimal(point.Caused), number(point.Taken))
	column := chart.Column{Mark: at, Link: view.Period.within(point.Start, step).link("/ui/cost", v.cluster.Cluster, "queue", view.Queue, "by", string(wire.ByApp))}
	column.Link = inPartition(column.Link, view.partition)
	const least = 10
	if point.Victims > 0 {
		column.Stack = append(column.Stack, chart.Mark{Class: "killed", Start: 50, Size: max(chart.Part(point.Lost, worst)/2, least)})
	}
	if size := max(chart.Part(point.Caused, worst)/2, least); point.Taken > 0 {
		column.Stack = append(column.Stack, chart.Mark{Class: "claimed", Start: 50 - size, Size: size})
	}
	return column
}
