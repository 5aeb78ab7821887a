package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The geometry of the plots, in SVG units.
const (
	colours = 8
	// firstPartColour keeps the parts of a bar apart from the built-in policies.
	firstPartColour = 5

	barsLeft, barsWidth, barPitch = 104.0, 150.0, 22
	longestLabel                  = 15

	plotLeft, plotRight, plotTop, plotBottom = 52.0, 468.0, 10.0, 200.0
)

// bars is a chart with one horizontal bar for each policy.
type bars struct {
	Title, Caption string
	Height         int
	Bars           []bar
}

type bar struct {
	Name, Label, Value string
	Y                  int
	End                float64
	Parts              []barPart
}

type barPart struct {
	X, Width float64
	Colour   int
}

// newBars draws values[i], stacked, beside names[i]. A bar of one part has its
// policy's colour, and otherwise each part has its own.
func newBars(title, caption string, names []string, values [][]float64, format func(float64) string) bars {
	totals := make([]float64, len(values))
	for i, parts := range values {
		for _, part := range parts {
			totals[i] += part
		}
	}
	scale := barsWidth / max(slices.Max(totals), math.SmallestNonzeroFloat32)
	chart := bars{Title: title, Caption: caption, Height: barPitch * len(names)}
	for i, name := range names {
		b := bar{Name: name, Label: shorten(name), Value: format(totals[i]), Y: i * barPitch, End: barsLeft}
		for p, part := range values[i] {
			colour := i
			if len(values[i]) > 1 {
				colour = firstPartColour + p
			}
			b.Parts = append(b.Parts, barPart{b.End, tenths(part * scale), colour % colours})
			b.End = tenths(b.End + part*scale)
		}
		chart.Bars = append(chart.Bars, b)
	}
	return chart
}

func shorten(name string) string {
	if letters := []rune(name); len(letters) > longestLabel {
		return string(letters[:longestLabel-1]) + "…"
	}
	return name
}

// plot is a chart of series over time.
type plot struct {
	Title, Caption string
	XTicks, YTicks []tick
	Series         []series
	// Rule is the height of a dashed line, or 0 for none.
	Rule float64
}

type tick struct {
	At    float64
	Label string
}

type series struct {
	Name, Points string
	Colour       int
}

// newPlot draws values[i] against hours for each of names, and a dashed line at rule.
func newPlot(title, caption string, hours []float64, names []string, values [][]float64, rule float64) plot {
	end, highest := hours[len(hours)-1], rule
	for _, line := range values {
		highest = max(highest, slices.Max(line))
	}
	y, yTicks := newAxis(highest, plotBottom, plotTop)
	x := func(hour float64) float64 { return tenths(plotLeft + (plotRight-plotLeft)*hour/end) }

	chart := plot{Title: title, Caption: caption, YTicks: yTicks}
	if rule > 0 {
		chart.Rule = y(rule)
	}
	unit, suffix := 1.0, "h"
	if end > 96 {
		unit, suffix = 24, "d"
	} else if end < 2 {
		unit, suffix = 1.0/60, "m"
	}
	step := niceStep(end / unit / 7)
	for i := 0.0; i*step*unit <= end; i++ {
		chart.XTicks = append(chart.XTicks, tick{x(i * step * unit), compact(i*step) + suffix})
	}
	for i, name := range names {
		var points strings.Builder
		for at, value := range values[i] {
			fmt.Fprintf(&points, "%g,%g ", x(hours[at]), y(value))
		}
		chart.Series = append(chart.Series, series{name, points.String(), i % colours})
	}
	return chart
}

// newAxis puts 0 at from, and a round number that is not below highest at to.
func newAxis(highest, from, to float64) (place func(float64) float64, ticks []tick) {
	step := niceStep(highest / 5)
	top := step * max(1, math.Ceil(highest/step))
	place = func(value float64) float64 { return tenths(from + (to-from)*value/top) }
	for i := 0.0; i*step < top+step/2; i++ {
		ticks = append(ticks, tick{place(i * step), compact(i * step)})
	}
	return place, ticks
}

// niceStep is the least of 1, 2 and 5 times a power of ten that is not below rough.
func niceStep(rough float64) float64 {
	if rough <= 0 {
		return 1
	}
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= rough {
			return digit * power
		}
	}
	return 10 * power
}

func compact(value float64) string {
	suffixes := []string{"", "k", "M", "G", "T", "P", "E"}
	for ; value >= 1000 && len(suffixes) > 1; suffixes = suffixes[1:] {
		value /= 1000
	}
	return strconv.FormatFloat(value, 'g', 4, 64) + suffixes[0]
}

func tenths(value float64) float64 { return math.Round(value*10) / 10 }
