package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/text/phrase"
)

// firstPartColour keeps the parts of a bar apart from the built-in policies.
const firstPartColour = 6

// colour is one of the page's eight classes.
func colour(i int) string { return fmt.Sprint("c", i%8) }

// bars has one for each policy.
type bars struct {
	Title, Caption string
	Bars           []bar
}

type bar struct {
	Name, Value string
	Marks       []chart.Mark
}

// newBars draws values[i], stacked, beside names[i]. A bar of one part has its policy's colour, and otherwise each part has its own.
func newBars(title, caption string, names []string, values [][]float64, format func(float64) string) bars {
	totals, layers := make([]float64, len(values)), make([][]chart.Layer, len(values))
	for i, parts := range values {
		for p, part := range parts {
			totals[i], layers[i] = totals[i]+part, append(layers[i], chart.Layer{Class: colour(firstPartColour + p), Amount: part})
		}
		if len(parts) == 1 {
			layers[i][0].Class = colour(i)
		}
	}
	all := bars{Title: title, Caption: caption}
	for i, name := range names {
		all.Bars = append(all.Bars, bar{name, format(totals[i]), chart.Stack(slices.Max(totals), layers[i]...)})
	}
	return all
}

type plot struct {
	chart.Plot
	Caption string
}

// newPlot draws values[i] against hours for each of names, and a dashed line at rule.
func newPlot(title, caption string, hours []float64, names []string, values [][]float64, rule float64) plot {
	end, step := hours[len(hours)-1], 1.0/60
	for _, length := range []float64{1.0 / 12, 0.25, 1, 2, 6, 12, 24} {
		if step < end/7 {
			step = length
		}
	}
	step *= math.Ceil(end / 7 / step)
	top, y := chart.Axis(max(rule, slices.Max(slices.Concat(values...))))
	p := chart.Plot{Title: title, Y: y, X: chart.Ticks(end, step, func(hour float64) string { return phrase.Seconds(int64(hour*3600 + 0.5)) })}
	for i, name := range names {
		p.Lines = append(p.Lines, chart.NewLine(colour(i), name, hours, values[i], end, top))
	}
	if rule > 0 {
		p.Lines = append(p.Lines, chart.NewLine("rule", "guaranteed", []float64{0, end}, []float64{rule, rule}, end, top))
	}
	return plot{p, caption}
}

// newTradeoff sets each policy's lost work against its time below guarantee, and joins those that differ only in their allowance.
func newTradeoff(c *sim.Comparison) plot {
	var below, lost, sweptBelow, sweptLost []float64
	for i, policy := range c.Policies {
		if below, lost = append(below, c.Mean(i).BelowGuaranteeHours), append(lost, c.Mean(i).LostHours); policy.Swept {
			sweptBelow, sweptLost = append(sweptBelow, below[i]), append(sweptLost, lost[i])
		}
	}
	right, x := chart.Axis(slices.Max(below))
	top, y := chart.Axis(slices.Max(lost))
	measure := c.Trials[0].Workload.Measure
	p := plot{chart.Plot{Title: measure + "-hours lost (up) against hours below guarantee (across)", X: x, Y: y}, "Lower and further left is better. "}
	for i, policy := range c.Policies {
		dot := chart.Dot{
			Class: colour(i), Label: fmt.Sprintf("%.15s", policy.Name), X: chart.Part(below[i], right), Y: 100 - chart.Part(lost[i], top),
			Title: fmt.Sprintf("%s: %s %s-hours lost, %s hours below guarantee", policy.Name, amount(lost[i]), measure, amount(below[i])),
		}
		// A label moves toward the middle until it covers no other.
		const width, height = 15, 4
		for dot.LabelY = dot.Y; slices.ContainsFunc(p.Dots, func(other chart.Dot) bool {
			return math.Abs(float64(other.X-dot.X)) < width && math.Abs(float64(other.LabelY-dot.LabelY)) < height
		}); {
			dot.LabelY += chart.Percent(math.Copysign(1, float64(50-dot.Y)))
		}
		p.Dots = append(p.Dots, dot)
	}
	if sweptBelow == nil {
		p.Caption += "Add --allowances to see what other values of lossAllowance would give."
		return p
	}
	p.Caption += "The line joins the allowances, from the least to the greatest."
	p.Lines = []chart.Line{chart.NewLine(colour(0), "allowances", sweptBelow, sweptLost, right, top)}
	return p
}
