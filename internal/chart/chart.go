// Package chart draws the bars and plots of the console and of the simulator's report, as SVG with no script.
//
// Everything is placed in percent, from the left and from the bottom, so a chart fills any width and its text keeps its size.
package chart

import (
	_ "embed"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Templates defines "bar", for a []Mark, and "plot", for a Plot.
//
//go:embed chart.html
var Templates string

// Styles goes with Templates. The page gives --text, --muted and --line, and a --tone for each class.
//
//go:embed chart.css
var Styles string

// Percent is a place or a length within a chart.
type Percent float64

func (p Percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// Part is amount as a part of whole, and at most all of it.
func Part(amount, whole float64) Percent {
	if whole <= 0 {
		return 0
	}
	return Percent(100 * min(max(amount/whole, 0), 1))
}

// Mark is a stretch of a bar or an axis. A tick has no Size.
type Mark struct {
	Class, Label string
	Start, Size  Percent
}

// Top is where an upright mark ends, as SVG counts it.
func (m Mark) Top() Percent { return 100 - m.Start - m.Size }

// Layer is an amount to be stacked.
type Layer struct {
	Class, Label string
	Amount       float64
}

// Stack lays amounts end to end, and cuts off what passes whole.
func Stack(whole float64, layers ...Layer) (marks []Mark) {
	var end Percent
	for _, l := range layers {
		if size := min(Part(l.Amount, whole), 100-end); size > 0 {
			marks, end = append(marks, Mark{l.Class, l.Label, end, size}), end+size
		}
	}
	return marks
}

// Plot is columns, lines and dots between two axes.
type Plot struct {
	Class, Title string
	X, Y         []Mark
	Columns      []Column
	Lines        []Line
	Dots         []Dot
}

// Column is an upright bar, which may lead somewhere.
type Column struct {
	Mark
	Link  string
	Stack []Mark
}

// Line joins points.
type Line struct{ Class, Label, Points string }

// NewLine scales each x by right, and each y by top.
func NewLine(class, label string, x, y []float64, right, top float64) Line {
	var points strings.Builder
	for i := range x {
		fmt.Fprintf(&points, "%.2f,%.2f ", float64(Part(x[i], right)), float64(100-Part(y[i], top)))
	}
	return Line{class, label, points.String()}
}

// Dot is a labelled point. Y and LabelY count from the top.
type Dot struct {
	Class, Label, Title string
	X, Y, LabelY        Percent
}

// Axis has ticks at round numbers, up to the first that is not below highest.
func Axis(highest float64) (end float64, ticks []Mark) {
	step := roundStep(highest / 4)
	end = step * max(1, math.Ceil(highest/step))
	return end, Ticks(end, step, compact)
}

// Ticks marks each step from 0 to end.
func Ticks(end, step float64, label func(float64) string) (ticks []Mark) {
	for i := 0.0; i*step <= end; i++ {
		ticks = append(ticks, Mark{Label: label(i * step), Start: Part(i*step, end)})
	}
	return ticks
}

// roundStep is the least of 1, 2 and 5 times a power of ten that is not below rough.
func roundStep(rough float64) float64 {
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
