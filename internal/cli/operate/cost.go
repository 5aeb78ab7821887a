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
	By        wire.Grouping `enum:"queue,pair,user,app" default:"queue" help:"The rows: queue, pair (who lost for whom), user or app."`
	Queue     string        `help:"Only this queue and those below it, such as a department."`
	Partition *string       `help:"Only the losses in this partition."`
	Shadow    bool          `help:"What observeOnly withheld, in place of real losses."`
	Limit     uint32        `placeholder:"N" help:"The most rows. By default 50 in a table, and 100,000 in JSON or CSV."`
}

func (c *costCommand) Run(ctx context.Context) error {
	scope, err := c.reportScope(ctx)
	if err != nil {
		return err
	}
	query := client.CostQuery{Scope: scope, By: c.By, Queue: c.Queue, Partition: c.Partition, Resource: c.Resource, Limit: cmp.Or(int(c.Limit), mostCostRows), Shadow: c.Shadow}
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
	if c.CSV && !cost.Final {
		c.note("%s", strings.Join(explain.CostRemarks(cost), " "))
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
	} else {
		o.say("Work that %s %s:", verb, period)
		o.writeCostTable(cost)
	}
	o.say("%s", strings.Join(explain.CostRemarks(cost), " "))
}

func (o *operator) writeCostTable(cost *wire.Cost) {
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
	for _, row := range cost.Rows {
		labels := []string{row.Queue, cmp.Or(row.Name, "(none)")}[2-names:]
		if cost.By == wire.ByQueue {
			labels[0] = indent(row.Level) + row.Queue
		}
		add(labels, row.Losses)
	}
	add([]string{"(all)", ""}[:names], cost.Total)
	o.writeGrid(header, rows)
}

func indent(level int) string { return strings.Repeat("  ", max(level-1, 0)) }
