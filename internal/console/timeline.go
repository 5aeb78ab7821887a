package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

func (p period) timelineStep() time.Duration {
	const mostColumns = 64
	return p.step(mostColumns, time.Minute, 10*time.Minute, time.Hour, 3*time.Hour, day)
}

func readReport(v *visit, p period) (*wire.Report, error) {
	return v.api.Report(v.ctx, client.ReportQuery{Scope: p.scope(v.cluster.Cluster), Step: p.timelineStep()})
}

// drawTimeline draws real preemptions, or else shadow ones. Each column leads to who lost, and for whom.
func drawTimeline(v *visit, p period, buckets []wire.TimeBucket, shadow bool) chart.Plot {
	step, totals := p.timelineStep(), make([]float64, len(buckets))
	plot := chart.Plot{Class: "timeline", Title: "Preemptions that began in each " + phrase.Duration(step)}
	if len(buckets) == 0 {
		return plot
	}
	for i, b := range buckets {
		if totals[i] = float64(b.Killed + b.Released + b.Cancelled + b.Warned); shadow {
			totals[i] = float64(b.Shadow)
		}
	}
	const leastTop = 4 // Its ticks are whole numbers.
	var top float64
	top, plot.Y = chart.Axis(max(slices.Max(totals), leastTop))
	plot.X = p.ticks(buckets[0].Start, step, len(buckets))
	width := chart.Part(1, float64(len(buckets)))
	for i, b := range buckets {
		if totals[i] == 0 {
			continue
		}
		counts := fmt.Sprintf("%s killed, %s released, %s cancelled, %s still warned", number(b.Killed), number(b.Released), number(b.Cancelled), number(b.Warned))
		layers := []chart.Layer{layer("killed", b.Killed), layer("released", b.Released), layer("cancelled", b.Cancelled), layer("warned", b.Warned)}
		if shadow {
			counts, layers = number(b.Shadow)+" would have been preempted", []chart.Layer{layer("shadow", b.Shadow)}
		}
		plot.Columns = append(plot.Columns, chart.Column{
			Mark: chart.Mark{Label: v.from(b.Start) + counts, Start: width * (chart.Percent(i) + 0.1), Size: width * 0.8},
			Link: p.within(b.Start, step).link("/ui/cost", v.cluster.Cluster, "by", string(wire.ByApp), "shadow", flag(shadow)),
			// One preemption must still show beside thousands.
			Stack: chart.Stack(min(top, 50*totals[i]), layers...),
		})
	}
	return plot
}

func layer[N int64 | float64](class string, amount N) chart.Layer {
	return chart.Layer{Class: class, Amount: float64(amount)}
}

// usageLayers is what a queue uses of its own, what it borrows, and what it waits for.
func usageLayers[N int64 | float64](used, guaranteed, pending N) []chart.Layer {
	return []chart.Layer{layer("used", min(used, guaranteed)), layer("borrowed", used-guaranteed), layer("pending", pending)}
}

// flag is a parameter that is left out when it is not set.
func flag(set bool) string {
	if set {
		return "true"
	}
	return ""
}
