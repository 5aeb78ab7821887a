// Package report presents a comparison of policies as text, JSON or one HTML page.
package report

import (
	"fmt"
	"strconv"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

// figure is one column of the comparison.
type figure struct {
	// Heading is for a terminal, and Title for a page.
	Heading, Title, Meaning string
	value                   func(sim.Figures) float64
	format                  func(float64) string
}

// figures has more columns for a workload with racks, cards, moves or drains.
func figures(w *workload.Workload) []figure {
	measure := w.Measure
	columns := []figure{
		{"USEFUL", "Useful utilisation", "the part of all " + measure + " that did work which was kept",
			func(f sim.Figures) float64 { return f.UsefulUtilisation }, percent},
		{"LOST", "Work lost", measure + "-hours discarded by kills, or spent stopping, saving and restoring",
			func(f sim.Figures) float64 { return f.LostHours }, amount},
		{"BELOW", "Time below guarantee", "hours that queues waited for a task or gang that fits in their guarantee",
			func(f sim.Figures) float64 { return f.BelowGuaranteeHours }, amount},
		{"SHORT", "Shortfall", "guaranteed " + measure + "-hours wanted and not had, even if no whole task fits",
			func(f sim.Figures) float64 { return f.ShortfallHours }, amount},
		{"WAIT P50", "Median wait", "all that a task waited, before its start and after preemptions",
			func(f sim.Figures) float64 { return f.WaitMedianSeconds }, wait},
		{"WAIT P99", "99th percentile wait", "the same; a task that is waiting at the end counts what it has waited",
			func(f sim.Figures) float64 { return f.WaitP99Seconds }, wait},
		{"VICTIMS/START", "Victims per start", "containers preempted for each container started",
			func(f sim.Figures) float64 { return f.VictimsPerStart }, func(v float64) string { return fmt.Sprintf("%.3f", v) }},
		{"REPEAT", "Repeat victims", "tasks that were preempted more than once",
			func(f sim.Figures) float64 { return f.RepeatVictims }, whole},
		{"HELD", "Held idle", measure + "-hours that stood free while they were gathered for a request",
			func(f sim.Figures) float64 { return f.HeldIdleHours }, amount},
	}
	if w.Layout != (workload.Layout{}) {
		columns = append(columns,
			figure{"GANGS", "Wait of gangs", "the mean wait of a gang",
				func(f sim.Figures) float64 { return f.GangWaitSeconds }, wait},
			figure{"LARGEST", "Wait of the largest", "the mean wait of the tasks or gangs that ask for most",
				func(f sim.Figures) float64 { return f.LargestWaitSeconds }, wait})
	}
	if w.DrainNotice > 0 {
		columns = append(columns, figure{"CUT OFF", "Work cut off", measure + "-hours lost because a node went down with tasks still on it",
			func(f sim.Figures) float64 { return f.FailureHours }, amount})
	}
	return columns
}

// cells are one policy's figures, formatted, after the labels.
func cells(columns []figure, of sim.Figures, labels ...string) []string {
	for _, column := range columns {
		labels = append(labels, column.format(column.value(of)))
	}
	return labels
}

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func whole(value float64) string { return strconv.FormatFloat(value, 'f', 0, 64) }

func amount(value float64) string {
	switch {
	case value == 0 || value >= 1000:
		return whole(value)
	case value < 10:
		return fmt.Sprintf("%.2f", value)
	}
	return fmt.Sprintf("%.1f", value)
}

func wait(seconds float64) string { return phrase.Seconds(int64(seconds + 0.5)) }

// describe says in a sentence what was simulated.
func describe(c *sim.Comparison) string {
	first, last := c.Trials[0], c.Trials[len(c.Trials)-1]
	w := first.Workload
	setting := fmt.Sprintf("%s of %s on %s (%d %s) with %s", wire.Duration(w.Duration), w.Name,
		phrase.Count(len(w.Nodes), "node"), w.Capacity(w.Measure), w.Measure, phrase.Count(len(first.Results[0].Queues), "queue"))
	for _, option := range []struct {
		on   bool
		text string
	}{
		{c.Scheduler.Cautious, "cautious lending"},
		{c.Scheduler.NoReservations, "no reservations"},
		{c.Scheduler.TimeLimits, "time limits"},
		{c.Scheduler.Cycle > 0, "a scheduling cycle of " + wire.Duration(c.Scheduler.Cycle).String()},
		{c.Scheduler.RequeueDelay > 0, "a requeue delay of " + wire.Duration(c.Scheduler.RequeueDelay).String()},
		{c.Scheduler.StartDelay > 0, "a start delay of " + wire.Duration(c.Scheduler.StartDelay).String()},
		{w.Layout.RackSize > 0, "racks of " + phrase.Count(w.Layout.RackSize, "node")},
		{w.Layout.OldCards > 0, "two kinds of card"},
		{w.Layout.Movable, "movable tasks"},
		{w.DrainNotice > 0, "drains at " + wire.Duration(w.DrainNotice).String() + " notice"},
		{c.Scheduler.Withhold, "placement withheld from preemptd"},
	} {
		if option.on {
			setting += " and " + option.text
		}
	}
	if len(c.Trials) > 1 {
		return fmt.Sprintf("%s, seeds %d to %d.", setting, first.Seed, last.Seed)
	}
	return fmt.Sprintf("%s, seed %d: %s, %s, %s.", setting, first.Seed, phrase.Count(len(w.Jobs), "job"),
		phrase.Count(w.TaskCount(), "task"), phrase.Count(len(w.Failures), "node failure"))
}
