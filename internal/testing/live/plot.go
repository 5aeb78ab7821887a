package live

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/preemptd/preemptd/internal/chart"
)

//go:embed plot.svg.tmpl
var plotSource string

var plotTemplate = template.Must(template.New("plot").Parse(plotSource))

// Plot sets each arm's lost work against its time below guarantee, as an SVG file.
func Plot(all []*Results) (string, error) {
	type point struct {
		Shape string
		X, Y  chart.Percent
	}
	type series struct {
		Name, Colour string
		Row          int
		Points       []point
	}
	var page struct {
		X, Y   []chart.Mark
		Series []series
	}
	var right, top float64
	for _, results := range all {
		for _, arm := range results.Arms {
			right, top = max(right, figure(below).mean(arm.Live)), max(top, figure(lost).mean(arm.Live))
		}
	}
	right, page.X = chart.Axis(right)
	top, page.Y = chart.Axis(top)
	// These stay apart for readers who are colour-blind.
	colours := []string{"#0072b2", "#d55e00", "#009e73"}
	for i, results := range all {
		s := series{Name: results.Scheduler, Colour: colours[i%len(colours)], Row: 24 * i}
		for _, arm := range results.Arms {
			shape := arm.Policy
			if isPeer(arm.Policy) {
				shape = "peer"
			}
			s.Points = append(s.Points, point{shape, chart.Part(figure(below).mean(arm.Live), right), 100 - chart.Part(figure(lost).mean(arm.Live), top)})
		}
		page.Series = append(page.Series, s)
	}
	var text strings.Builder
	err := plotTemplate.Execute(&text, page)
	return text.String(), err
}
