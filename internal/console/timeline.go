package console

import (
	"fmt"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// timeline is a plot of the preemptions that began in each step.
type timeline struct {
	// Peak is the most that began in one step.
	Peak, StepSeconds int64
	Columns           []column
	Ticks             []segment
}

// column is the preemptions that began in one step. Its Stack runs from the top down.
type column struct {
	segment
	Link  string
	Stack []segment
}

// layer is one part of a column.
type layer struct {
	class string
	count int64
}

func (p period) timelineStep() time.Duration {
	const mostColumns = 64
	return p.step(mostColumns, time.Minute, 10*time.Minute, time.Hour, 3*time.Hour, day)
}

func readReport(v *visit, p period) (*wire.Report, error) {
	return v.api.Report(v.ctx, client.ReportQuery{Scope: p.scope(v.cluster.Cluster), Step: p.timelineStep()})
}

// drawTimeline draws real preemptions, or else shadow ones. Each column leads to who lost, and for whom.
func drawTimeline(v *visit, p period, buckets []wire.TimeBucket, shadow bool) timeline {
	step := p.timelineStep()
	t, totals, layers := timeline{StepSeconds: int64(step.Seconds())}, make([]int64, len(buckets)), make([][]layer, len(buckets))
	for i, b := range buckets {
		layers[i] = []layer{{"warned", b.Warned}, {"cancelled", b.Cancelled}, {"released", b.Released}, {"killed", b.Killed}}
		if shadow {
			layers[i] = []layer{{"shadow", b.Shadow}}
		}
		for _, l := range layers[i] {
			totals[i] += l.count
		}
		t.Peak = max(t.Peak, totals[i])
	}
	width := part(1, float64(len(buckets)))
	for i, b := range buckets {
		if totals[i] == 0 {
			continue
		}
		counts := fmt.Sprintf("%s killed, %s released, %s cancelled, %s still warned", number(b.Killed), number(b.Released), number(b.Cancelled), number(b.Warned))
		if shadow {
			counts = number(b.Shadow) + " would have been preempted"
		}
		t.Columns = append(t.Columns, column{
			segment: segment{Label: "From " + b.Start.UTC().Format("Jan 2 15:04") + ": " + counts, Start: width * (percentage(i) + 0.1), Size: width * 0.8},
			Link:    p.within(b.Start, step).link("/ui/cost", v.cluster.Cluster, "by", string(wire.ByApp), "shadow", flag(shadow)),
			Stack:   stack(layers[i], totals[i], t.Peak),
		})
	}
	if len(buckets) > 0 {
		t.Ticks = p.ticks(buckets[0].Start, step, len(buckets))
	}
	return t
}

// flag is a parameter that is left out when it is not set.
func flag(set bool) string {
	if set {
		return "true"
	}
	return ""
}

func stack(layers []layer, total, peak int64) []segment {
	// One preemption must still show beside thousands.
	height := max(part(float64(total), float64(peak)), 2)
	top := 100 - height
	var segments []segment
	for _, l := range layers {
		if l.count > 0 {
			size := height * part(float64(l.count), float64(total)) / 100
			segments = append(segments, segment{Class: l.class, Start: top, Size: size})
			top += size
		}
	}
	return segments
}
