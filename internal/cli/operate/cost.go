package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// mostCostRows is the most that the service gives.
const mostCostRows = 100_000

// reportFlags are for a report on one cluster, by the decisions' clock.
type reportFlags struct {
	periodFlags
	Month    string `placeholder:"YYYY-MM" help:"A calendar month in local time, in place of --since and --until."`
	Resource string `help:"Show this resource first, or alone."`
}

func (f *reportFlags) reportScope(ctx context.Context) (client.Scope, error) {
	scope := f.scope()
	if f.Month != "" {
		first, err := time.ParseInLocation("2006-01", strings.TrimSpace(f.Month), time.Local)
		if err != nil {
			return scope, fmt.Errorf("--month: %q is not a month such as 2026-01", f.Month)
		}
		if scope != (client.Scope{Cluster: f.Cluster}) {
			return scope, errors.New("give either --month, or --since and --until")
		}
		scope.Since, scope.Until = client.At(first), client.At(first.AddDate(0, 1, 0))
	}
	cluster, err := f.findCluster(ctx)
	scope.Cluster = orZero(cluster).Cluster
	return scope, err
}

type costCommand struct {
	reportFlags
	By     wire.Grouping `enum:"queue,pair,user,app" default:"queue" help:"The rows: queue, pair (who lost for whom), user or app."`
	Queue  string        `help:"Only this queue and those below it, such as a department."`
	Shadow bool          `help:"What observeOnly withheld, in place of real losses."`
	Limit  uint32        `placeholder:"N" help:"The most rows. By default 50 in a table, and 100,000 in JSON or CSV."`
}

func (c *costCommand) Run(ctx context.Context) error {
	scope, err := c.reportScope(ctx)
	if err != nil {
		return err
	}
	query := client.CostQuery{Scope: scope, By: c.By, Queue: c.Queue, Resource: c.Resource, Limit: cmp.Or(int(c.Limit), mostCostRows), Shadow: c.Shadow}
	if c.forPeople() {
		query.Limit = cmp.Or(int(c.Limit), screenful)
	}
	cost, err := c.service.Cost(ctx, query)
	switch {
	case err != nil:
		return err
	case c.JSON:
		c.writeJSON(cost)
	case c.CSV:
		_ = terminal.Sheet(c.out, explain.CostSheet(cost)) // AfterRun has the error.
	default:
		c.tellCost(cost)
	}
	if cost.More {
		c.note("There are more than these %d rows. Raise --limit, or give --queue.", len(cost.Rows))
	}
	if c.Shadow || !c.forPeople() {
		return nil
	}
	query.Shadow = true
	shadow, err := c.service.Cost(ctx, query)
	if err == nil && len(shadow.Rows) > 0 {
		c.say("")
		c.tellCost(shadow)
	}
	return err
}

func (o *operator) tellCost(cost *wire.Cost) {
	verb := "was lost"
	if cost.Shadow {
		verb = "would have been lost"
		o.say(shadowTitle)
	}
	period := fmt.Sprintf("in cluster %s from %s to %s", cost.Cluster, when(cost.Since), when(cost.Until))
	if len(cost.Rows) == 0 {
		o.say("No work %s %s.", verb, period)
		return
	}
	o.say("Work that %s %s:", verb, period)
	header := map[wire.Grouping][]string{wire.ByQueue: {"queue"}, wire.ByPair: {"from", "for"}, wire.ByUser: {"user"}, wire.ByApp: {"queue", "app"}}[cost.By]
	names, units := len(header), unit.Main(cost.Units)
	figures := func(count int64, hours wire.Hours) []string {
		cells := []string{fmt.Sprint(count)}
		for _, u := range units {
			cells = append(cells, o.cell("", hours[u.Resource]))
		}
		return cells
	}
	for i, side := range [][2]string{{"victims", "lost"}, {"taken", "caused"}} {
		if i == 0 || cost.By != wire.ByPair {
			header = append(header, side[0])
			for _, u := range units {
				header = append(header, u.Name+"-hours "+side[1])
			}
		}
	}
	var rows [][]string
	add := func(labels []string, l wire.Losses) {
		rows = append(rows, slices.Concat(labels, figures(l.Victims, l.Lost), figures(l.Taken, l.Caused))[:len(header)])
	}
	depths := explain.Depths{}
	for _, row := range cost.Rows {
		labels := []string{row.Queue, cmp.Or(row.Name, "(none)")}[2-names:]
		if cost.By == wire.ByQueue {
			labels[0] = strings.Repeat("  ", depths.Of(row.Queue, row.Parent)) + row.Queue
		}
		add(labels, row.Losses)
	}
	add([]string{"(all)", ""}[:names], cost.Total)
	o.writeGrid(header, rows)
}

type queuesCommand struct {
	Queue string `arg:"" optional:"" help:"Only this queue and those below it."`
	reportFlags
	Step moment.Length `placeholder:"LENGTH" help:"List the queue itself over time, in steps such as 15m, 1h or 1d."`
}

// usageRow is a wire.QueueUsage, or one of its points.
type usageRow struct {
	Cluster, Queue, Parent, Partition, Resource, Unit string
	wire.UsagePoint
}

func (c *queuesCommand) Run(ctx context.Context) error {
	scope, err := c.reportScope(ctx)
	if err != nil {
		return err
	}
	usage, err := c.service.Usage(ctx, client.UsageQuery{Scope: scope, Queue: c.Queue, Step: time.Duration(c.Step)})
	if err != nil {
		return err
	}
	units := usage.Units
	if c.Resource != "" {
		if units = slices.DeleteFunc(slices.Clone(units), func(u wire.Unit) bool { return u.Resource != c.Resource }); len(units) == 0 {
			return fmt.Errorf("--resource: cluster %s has no resource %q", usage.Cluster, c.Resource)
		}
	} else if c.forPeople() {
		units = guaranteedUnits(usage)
	}
	names := map[string]string{}
	for _, u := range units {
		names[u.Resource] = u.Name
	}
	usage.Queues = slices.DeleteFunc(usage.Queues, func(q wire.QueueUsage) bool { return names[q.Resource] == "" })
	switch {
	case c.JSON:
		c.writeJSON(usage)
		return nil
	case c.CSV:
	case len(usage.Queues) == 0:
		c.say("No share was recorded in cluster %s from %s to %s.", usage.Cluster, when(usage.Since), when(usage.Until))
	default:
		c.say("Queues of cluster %s from %s to %s. Amounts are means over the hours that had a decision.", usage.Cluster, when(usage.Since), when(usage.Until))
	}
	c.writeUsage(usage, names)
	return nil
}

// guaranteedUnits keeps those of which some queue has a guarantee, or else the main ones.
func guaranteedUnits(usage *wire.Usage) []wire.Unit {
	units := slices.DeleteFunc(slices.Clone(usage.Units), func(u wire.Unit) bool {
		return !slices.ContainsFunc(usage.Queues, func(q wire.QueueUsage) bool { return q.Resource == u.Resource && q.Guaranteed > 0 })
	})
	if len(units) == 0 {
		return unit.Main(usage.Units)
	}
	return units
}

func (c *queuesCommand) writeUsage(usage *wire.Usage, unitNames map[string]string) {
	columns := "[cluster] queue [parent] partition [resource] unit hours used guaranteed pending hoursBelow"
	if c.Step != 0 {
		columns = "start " + columns + " victims lost taken caused"
	}
	if !slices.ContainsFunc(usage.Queues, func(q wire.QueueUsage) bool { return q.Partition != "" }) {
		columns = strings.Replace(columns, "partition", "[partition]", 1)
	}
	s, depths := newSheet(&c.operator, layout[usageRow]{columns: columns}), explain.Depths{}
	for _, q := range usage.Queues {
		row := usageRow{usage.Cluster, q.Queue, q.Parent, q.Partition, q.Resource, unitNames[q.Resource], wire.UsagePoint{Levels: q.Levels}}
		if c.forPeople() {
			row.Queue = strings.Repeat("  ", depths.Of(q.Queue, q.Parent)) + q.Queue
		}
		if c.Step == 0 {
			s.add(row)
		}
		for _, row.UsagePoint = range q.Points {
			s.add(row)
		}
	}
	s.close()
}
