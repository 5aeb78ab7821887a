package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/sim"
)

// The geometry of the trade-off, in SVG units.
const (
	scatterLeft, scatterRight, scatterTop, scatterBottom = 64.0, 620.0, 14.0, 320.0
	labelWidth, labelHeight                              = 90.0, 13.0
)

// scatter is each policy's lost work against its time below guarantee.
type scatter struct {
	Measure        string
	XTicks, YTicks []tick
	Points         []point
	// Line joins the policies that differ only in their allowance.
	Line string
}

type point struct {
	Label, Title string
	X, Y, LabelY float64
	Colour       int
}

func newTradeoff(c *sim.Comparison) scatter {
	var mostBelow, mostLost float64
	for i := range c.Policies {
		mostBelow, mostLost = max(mostBelow, c.Mean(i).BelowGuaranteeHours), max(mostLost, c.Mean(i).LostHours)
	}
	x, xTicks := newAxis(mostBelow, scatterLeft, scatterRight)
	y, yTicks := newAxis(mostLost, scatterBottom, scatterTop)
	chart := scatter{Measure: c.Trials[0].Workload.Measure, XTicks: xTicks, YTicks: yTicks}
	for i, policy := range c.Policies {
		mean := c.Mean(i)
		p := point{
			Label: shorten(policy.Name), X: x(mean.BelowGuaranteeHours), Y: y(mean.LostHours), Colour: i % colours,
			Title: fmt.Sprintf("%s: %s %s-hours lost, %s hours below guarantee",
				policy.Name, amount(mean.LostHours), chart.Measure, amount(mean.BelowGuaranteeHours)),
		}
		p.LabelY = chart.freeRow(p)
		chart.Points = append(chart.Points, p)
		if policy.Swept {
			chart.Line += fmt.Sprintf("%g,%g ", p.X, p.Y)
		}
	}
	return chart
}

// freeRow is the nearest height at which p's label covers no other, toward the middle of the plot.
func (s *scatter) freeRow(p point) float64 {
	row, step := p.Y, math.Copysign(labelHeight/4, (scatterTop+scatterBottom)/2-p.Y)
	for slices.ContainsFunc(s.Points, func(other point) bool {
		return math.Abs(other.X-p.X) < labelWidth && math.Abs(other.LabelY-row) < labelHeight
	}) {
		row += step
	}
	return tenths(row)
}
