package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

type queuesCommand struct {
	Queue string `arg:"" optional:"" help:"Only this queue and those below it."`
	reportFlags
	Step moment.Length `placeholder:"LENGTH" help:"List the queue itself over time, in steps such as 15m, 1h or 1d."`
}

// usageRow is a wire.QueueUsage, or one of its points.
type usageRow struct {
	Cluster, Queue, Parent, Partition, Resource, Unit string
	Level                                             int
	Since, Until                                      time.Time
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
	if omitted := explain.Omitted(usage); omitted != "" {
		c.note("%s", omitted)
	}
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
	s := newSheet(&c.operator, layout[usageRow]{columns: columns + " [level] [since] [until]"})
	s.whole = true
	for _, q := range usage.Queues {
		row := usageRow{usage.Cluster, q.Queue, q.Parent, q.Partition, q.Resource, unitNames[q.Resource], q.Level, usage.Since, usage.Until, wire.UsagePoint{Levels: q.Levels}}
		if c.forPeople() {
			row.Queue = indent(q.Level) + q.Queue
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
