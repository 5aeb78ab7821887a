package operate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// The tables of a report.
const (
	TableQueues   = "queues"
	TableTakings  = "takings"
	TableTimeline = "timeline"
)

var queueColumns = []column[wire.QueueReport]{
	{"cluster", everyone, func(q wire.QueueReport) any { return q.Cluster }},
	{"queue", everyone, func(q wire.QueueReport) any { return q.Queue }},
	{"preemptions", everyone, func(q wire.QueueReport) any { return q.Preemptions }},
	{"warned", programs, func(q wire.QueueReport) any { return q.Warned }},
	{"killed", everyone, func(q wire.QueueReport) any { return q.Killed }},
	{"released", everyone, func(q wire.QueueReport) any { return q.Released }},
	{"cancelled", everyone, func(q wire.QueueReport) any { return q.Cancelled }},
	{"workLost", everyone, func(q wire.QueueReport) any { return q.WorkLost }},
	{"workSaved", everyone, func(q wire.QueueReport) any { return q.WorkSaved }},
	{"lostSeconds", programs, func(q wire.QueueReport) any { return q.LostSeconds }},
	{"savedSeconds", programs, func(q wire.QueueReport) any { return q.SavedSeconds }},
	{"claims", everyone, func(q wire.QueueReport) any { return q.Claims }},
	{"claimsMet", programs, func(q wire.QueueReport) any { return q.ClaimsMet }},
	{"claimsDropped", programs, func(q wire.QueueReport) any { return q.ClaimsDropped }},
	{"metRatio", everyone, func(q wire.QueueReport) any {
		if q.MetRatio == nil {
			return nil
		}
		return fraction(*q.MetRatio)
	}},
	{"meanReadySeconds", everyone, func(q wire.QueueReport) any {
		if q.MeanReadySeconds == nil {
			return nil
		}
		return seconds(math.Round(*q.MeanReadySeconds))
	}},
}

var takingColumns = []column[wire.Taking]{
	{"cluster", everyone, func(t wire.Taking) any { return t.Cluster }},
	{"from", everyone, func(t wire.Taking) any { return t.From }},
	{"for", everyone, func(t wire.Taking) any { return t.For }},
	{"preemptions", everyone, func(t wire.Taking) any { return t.Preemptions }},
	{"workLost", everyone, func(t wire.Taking) any { return t.WorkLost }},
}

var timelineColumns = []column[wire.TimeBucket]{
	{"start", everyone, func(b wire.TimeBucket) any { return b.Start }},
	{"warned", everyone, func(b wire.TimeBucket) any { return b.Warned }},
	{"killed", everyone, func(b wire.TimeBucket) any { return b.Killed }},
	{"released", everyone, func(b wire.TimeBucket) any { return b.Released }},
	{"cancelled", everyone, func(b wire.TimeBucket) any { return b.Cancelled }},
}

// Report sums up a period. With no table named, CSV holds the queues, and the other formats everything.
func (o *Operator) Report(ctx context.Context, query client.ReportQuery, table string) error {
	report, err := o.Client.Report(ctx, query)
	switch {
	case err != nil:
		return err
	case table == TableTakings:
		return writeSheet(o, takingColumns, report.Takings)
	case table == TableTimeline:
		return writeSheet(o, timelineColumns, report.Timeline)
	case table == TableQueues || o.Format == CSV:
		return writeSheet(o, queueColumns, report.Queues)
	case o.Format == JSON:
		return o.writeJSON(report)
	}
	period := fmt.Sprintf("from %s to %s", o.cell(report.Since), o.cell(report.Until))
	if len(report.Queues) == 0 {
		return o.say("Nothing was preempted " + period + ".")
	}
	if err := o.say("Preemption " + period + "."); err != nil {
		return err
	}
	queues := append(slices.Clip(report.Queues), wire.QueueReport{Queue: "(all)", Figures: report.Total})
	if err := writeSection(o, "By queue. Work is in partition-seconds: 60 is a minute of a whole partition.", queueColumns, queues); err != nil {
		return err
	}
	if err := writeSection(o, "Who took from whom:", takingColumns, report.Takings[:min(len(report.Takings), screenful)]); err != nil {
		return err
	}
	if len(report.Takings) > screenful {
		o.note("--table takings lists all %d pairs.", len(report.Takings))
	}
	return writeSection(o, "Timeline:", timelineColumns, report.Timeline)
}

// writeSection writes a table under a title, or nothing if it would be empty.
func writeSection[T any](o *Operator, title string, columns []column[T], items []T) error {
	if len(items) == 0 {
		return nil
	}
	if err := o.say("", title); err != nil {
		return err
	}
	return writeSheet(o, columns, items)
}
