package report

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"

	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/wire"
)

// mostQueues is how many queues get a plot: those with the largest guarantees.
const mostQueues = 12

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource + chart.Templates))

type page struct {
	Description, Method string
	Styles              template.CSS
	Notes               []string
	Figures             []figure
	Policies            []legendEntry
	// Means has a row for each policy, and Seeds one for each seed and policy.
	Means, Seeds [][]string
	Bars         []bars
	Tradeoff     plot
	Losses       bars
	LossLegend   []legendEntry
	FirstSeed    uint64
	Totals       []plot
	Queues       []plot
	QueueCount   int
	QueueRows    [][]string
}

type legendEntry struct {
	Name, Detail, Colour string
}

// HTML writes one page that needs no script and loads nothing else.
func HTML(out io.Writer, c *sim.Comparison) error {
	w := c.Trials[0].Workload
	p := page{
		Description: describe(c),
		Method: fmt.Sprintf("Engine %s, a round every %s, and %s from a kill until its room is free.",
			preempt.Version, wire.Duration(c.Scheduler.Interval), wire.Duration(c.Scheduler.KillDelay)),
		Styles:    template.CSS(chart.Styles),
		Notes:     w.Notes,
		Figures:   figures(w),
		FirstSeed: c.Trials[0].Seed,
	}
	var names []string
	for i, policy := range c.Policies {
		names = append(names, policy.Name)
		p.Policies = append(p.Policies, legendEntry{policy.Name, describePolicy(policy), colour(i)})
	}
	p.addFigures(c, names)
	p.Tradeoff = newTradeoff(c)
	p.addLosses(c, names)
	p.addTimelines(c.Trials[0], names)
	return pageTemplate.Execute(out, p)
}

func describePolicy(policy sim.Policy) string {
	if policy.Newest {
		return "the newest borrowers that make room on a node, at once, as under Kueue and Slurm"
	}
	if policy.Settings == nil {
		return "no preemption"
	}
	settings, _ := json.Marshal(policy.Settings) // They came as JSON.
	detail := string(settings)
	if detail == "{}" {
		detail = "preemptd's defaults"
	}
	if policy.Checkpointing {
		detail += ", with apps that checkpoint when warned"
	}
	if policy.Freezing {
		detail += ", with every job on one node frozen when warned"
	}
	return detail
}

func (p *page) addFigures(c *sim.Comparison, names []string) {
	for i, name := range names {
		p.Means = append(p.Means, cells(p.Figures, c.Mean(i), name))
	}
	for _, figure := range p.Figures {
		values := make([][]float64, len(names))
		for i := range names {
			values[i] = []float64{figure.value(c.Mean(i))}
		}
		p.Bars = append(p.Bars, newBars(figure.Title, figure.Meaning, names, values, figure.format))
	}
	if len(c.Trials) == 1 {
		return
	}
	for _, trial := range c.Trials {
		for _, result := range trial.Results {
			p.Seeds = append(p.Seeds, cells(p.Figures, result.Figures, fmt.Sprintf("%s, seed %d", result.Policy, trial.Seed)))
		}
	}
}

func (p *page) addLosses(c *sim.Comparison, names []string) {
	kinds := []struct {
		name, detail string
		value        func(*sim.Result) float64
	}{
		{"Discarded", "what victims had done since their last checkpoint", func(r *sim.Result) float64 { return r.Work.Discarded }},
		{"Stopping", "from a kill until the room is free", func(r *sim.Result) float64 { return r.Work.Stopping }},
		{"Saving", "checkpoints written because of a warning", func(r *sim.Result) float64 { return r.Work.Saving }},
		{"Restoring", "starting again and loading a checkpoint after a preemption", func(r *sim.Result) float64 { return r.Work.Restoring }},
	}
	values := make([][]float64, len(names))
	for k, kind := range kinds {
		p.LossLegend = append(p.LossLegend, legendEntry{kind.name, kind.detail, colour(firstPartColour + k)})
		for i := range names {
			values[i] = append(values[i], c.MeanOf(i, kind.value))
		}
	}
	p.Losses = newBars("Work lost, by cause", c.Trials[0].Workload.Measure+"-hours", names, values, amount)
}

func (p *page) addTimelines(trial sim.Trial, names []string) {
	lines := func(value func(sim.Sample) float64) [][]float64 {
		all := make([][]float64, len(trial.Results))
		for i, result := range trial.Results {
			for _, sample := range result.Timeline {
				all[i] = append(all[i], value(sample))
			}
		}
		return all
	}
	hours, measure := lines(func(s sim.Sample) float64 { return s.Hours })[0], trial.Workload.Measure
	p.Totals = []plot{
		newPlot("Work lost", measure+"-hours so far", hours, names, lines(func(s sim.Sample) float64 { return s.LostHours }), 0),
		newPlot("Time below guarantee", "hours so far, over all queues", hours, names,
			lines(func(s sim.Sample) float64 { return s.BelowGuaranteeHours }), 0),
	}

	queues := trial.Results[0].Queues
	largest := make([]int, len(queues))
	for q := range largest {
		largest[q] = q
	}
	slices.SortStableFunc(largest, func(a, b int) int { return cmp.Compare(queues[b].Guaranteed, queues[a].Guaranteed) })
	p.QueueCount = len(queues)
	for _, q := range largest[:min(len(largest), mostQueues)] {
		caption := fmt.Sprintf("%s in use; guaranteed %d (dashed)", measure, queues[q].Guaranteed)
		used := lines(func(s sim.Sample) float64 { return float64(s.Used[q]) })
		p.Queues = append(p.Queues, newPlot(queues[q].Queue, caption, hours, names, used, float64(queues[q].Guaranteed)))
		for _, result := range trial.Results {
			queue := result.Queues[q]
			p.QueueRows = append(p.QueueRows, []string{
				queue.Queue + ", " + result.Policy, amount(queue.BelowGuaranteeHours), amount(queue.ShortfallHours),
				wait(queue.WaitMedianSeconds), wait(queue.WaitP99Seconds), strconv.Itoa(queue.Victims), amount(queue.BorrowedHours),
			})
		}
	}
}
