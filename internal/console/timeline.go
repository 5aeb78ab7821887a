package console

import (
	"fmt"
	"net/url"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

type period struct {
	length, step time.Duration
	// tick is the distance between the labels of the axis, and layout their form.
	tick   time.Duration
	layout string
}

const (
	day          = 24 * time.Hour
	takingsShown = 5
)

var (
	periodNames = []string{"1h", "6h", "24h", "7d", "30d"}
	periods     = map[string]period{
		"1h":  {time.Hour, time.Minute, 10 * time.Minute, "15:04"},
		"6h":  {6 * time.Hour, 10 * time.Minute, time.Hour, "15:04"},
		"24h": {day, time.Hour, 4 * time.Hour, "15:04"},
		"7d":  {7 * day, 3 * time.Hour, day, "Jan 2"},
		"30d": {30 * day, day, 5 * day, "Jan 2"},
	}
)

type timeline struct {
	Periods []choice
	Total   wire.Figures
	// Peak is the most that began in one step.
	Peak, StepSeconds int64
	Columns           []column
	Ticks             []segment
	Takings           []wire.Taking
}

// column is the preemptions that began in one step. Its Stack runs from the top down.
type column struct {
	segment
	Link  string
	Stack []segment
}

func readTimeline(v *visit, cluster string) (timeline, error) {
	name, choices := v.choose("period", periodNames, "24h", "")
	p := periods[name]
	report, err := v.api.Report(v.ctx, client.ReportQuery{
		Scope: client.Scope{Cluster: cluster, Since: client.Ago(p.length)}, Step: p.step,
	})
	if err != nil {
		return timeline{}, err
	}
	t := timeline{Periods: choices, Total: report.Total, StepSeconds: int64(p.step.Seconds())}
	t.Takings = report.Takings[:min(len(report.Takings), takingsShown)]
	for _, bucket := range report.Timeline {
		t.Peak = max(t.Peak, began(bucket))
	}
	width := part(1, float64(len(report.Timeline)))
	for i, bucket := range report.Timeline {
		left := width * percentage(i)
		if bucket.Start.Unix()%int64(p.tick.Seconds()) == 0 && left < 96 {
			t.Ticks = append(t.Ticks, segment{Label: bucket.Start.UTC().Format(p.layout), Start: left})
		}
		if began(bucket) == 0 {
			continue
		}
		label := fmt.Sprintf("From %s: %s killed, %s released, %s cancelled, %s still warned", bucket.Start.UTC().Format("Jan 2 15:04"),
			number(bucket.Killed), number(bucket.Released), number(bucket.Cancelled), number(bucket.Warned))
		query := url.Values{
			"cluster": {cluster},
			"since":   {bucket.Start.UTC().Format(inputTime)},
			"until":   {bucket.Start.Add(p.step).UTC().Format(inputTime)},
		}
		t.Columns = append(t.Columns, column{
			segment: segment{Label: label, Start: left + width*0.1, Size: width * 0.8},
			Link:    "/ui/preemptions?" + query.Encode(),
			Stack:   stack(bucket, t.Peak),
		})
	}
	return t, nil
}

func began(b wire.TimeBucket) int64 { return b.Warned + b.Killed + b.Released + b.Cancelled }

func stack(bucket wire.TimeBucket, peak int64) []segment {
	// One preemption must still show beside thousands.
	height := max(part(float64(began(bucket)), float64(peak)), 2)
	top := 100 - height
	var segments []segment
	add := func(state wire.PreemptionState, n int64) {
		if n > 0 {
			size := height * part(float64(n), float64(began(bucket))) / 100
			segments = append(segments, segment{Class: string(state), Start: top, Size: size})
			top += size
		}
	}
	add(wire.PreemptionWarned, bucket.Warned)
	add(wire.PreemptionCancelled, bucket.Cancelled)
	add(wire.PreemptionReleased, bucket.Released)
	add(wire.PreemptionKilled, bucket.Killed)
	return segments
}
