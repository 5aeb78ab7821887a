package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/text/terminal"
	"github.com/preemptd/preemptd/wire"
)

// Text writes a table for a terminal: a row for each seed and policy, then the means.
func Text(to io.Writer, c *sim.Comparison) error {
	out := bufio.NewWriter(to)
	w := c.Trials[0].Workload
	for _, line := range append([]string{describe(c)}, w.Notes...) {
		fmt.Fprintln(out, terminal.Safe(line))
	}
	fmt.Fprintln(out)

	columns := figures(w)
	header := []string{"SEED", "POLICY"}
	for _, column := range columns {
		header = append(header, column.Heading)
	}
	var rows [][]string
	for _, trial := range c.Trials {
		for _, result := range trial.Results {
			rows = append(rows, cells(columns, result.Figures, strconv.FormatUint(trial.Seed, 10), result.Policy))
		}
	}
	if len(c.Trials) > 1 {
		for p, policy := range c.Policies {
			rows = append(rows, cells(columns, c.Mean(p), "mean", policy.Name))
		}
	}
	if err := terminal.Table(out, header, rows); err != nil {
		return err
	}

	fmt.Fprintln(out)
	for _, column := range columns {
		fmt.Fprintf(out, "%-14s %s\n", column.Heading, terminal.Safe(column.Meaning))
	}
	return out.Flush()
}

// JSON writes every figure of every run.
func JSON(out io.Writer, c *sim.Comparison) error {
	type policy struct {
		sim.Policy
		Mean sim.Figures `json:"mean"`
	}
	w := c.Trials[0].Workload
	document := struct {
		Engine         string        `json:"engine"`
		Workload       string        `json:"workload"`
		Description    string        `json:"description"`
		Duration       wire.Duration `json:"duration"`
		Interval       wire.Duration `json:"interval"`
		KillDelay      wire.Duration `json:"killDelay"`
		Cautious       bool          `json:"cautious"`
		NoReservations bool          `json:"noReservations"`
		TimeLimits     bool          `json:"timeLimits"`
		StartDelay     wire.Duration `json:"startDelay"`
		Nodes          int           `json:"nodes"`
		Measure        string        `json:"measure"`
		Notes          []string      `json:"notes"`
		Policies       []policy      `json:"policies"`
		Trials         []sim.Trial   `json:"trials"`
	}{
		Engine: preempt.Version, Workload: w.Name, Description: describe(c), Duration: wire.Duration(w.Duration),
		Interval: wire.Duration(c.Scheduler.Interval), KillDelay: wire.Duration(c.Scheduler.KillDelay),
		Cautious: c.Scheduler.Cautious, NoReservations: c.Scheduler.NoReservations,
		TimeLimits: c.Scheduler.TimeLimits, StartDelay: wire.Duration(c.Scheduler.StartDelay),
		Nodes: len(w.Nodes), Measure: w.Measure, Notes: append([]string{}, w.Notes...), Trials: c.Trials,
	}
	for p := range c.Policies {
		document.Policies = append(document.Policies, policy{c.Policies[p], c.Mean(p)})
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}
