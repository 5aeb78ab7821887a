package operate

import (
	"context"
	"errors"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/wire"
)

type reportCommand struct {
	periodFlags
	clockFlag
	Step  moment.Length `placeholder:"LENGTH" help:"Add a timeline in steps such as 1h or 1d."`
	Table string        `enum:",queues,takings,timeline" default:"" placeholder:"NAME" help:"Write only this table: queues, takings or timeline. CSV has queues by default."`
}

var (
	queueLayout = layout[wire.QueueReport]{columns: `cluster queue preemptions [warned] killed released cancelled
		workLost workSaved [lostSeconds] [savedSeconds] claims [claimsMet] [claimsDropped] [metRatio] meanReadySeconds [claimsElsewhere] [claimsWasted] startedRatio`}
	takingLayout   = layout[wire.Taking]{columns: "cluster from for preemptions workLost"}
	timelineLayout = layout[wire.TimeBucket]{columns: "start warned killed released cancelled"}
)

func (c *reportCommand) Run(ctx context.Context) error {
	if c.Table == "timeline" && c.Step == 0 {
		return errors.New("a timeline needs --step")
	}
	query := client.ReportQuery{Scope: c.scope(), Step: time.Duration(c.Step)}
	query.Clock = c.Clock
	report, err := c.service.Report(ctx, query)
	switch {
	case err != nil:
		return err
	case c.Table == "takings":
		writeSheet(&c.operator, takingLayout, report.Takings)
	case c.Table == "timeline":
		writeSheet(&c.operator, timelineLayout, report.Timeline)
	case c.Table == "queues" || c.CSV:
		writeSheet(&c.operator, queueLayout, report.Queues)
	case c.JSON:
		c.writeJSON(report)
	default:
		c.tellReport(report)
	}
	return nil
}

func (o *operator) tellReport(report *wire.Report) {
	if len(report.Queues) == 0 {
		o.say("Nothing was preempted from %s to %s.", when(report.Since), when(report.Until))
	} else {
		o.tellLosses(report)
	}
	if report.Shadow != nil {
		o.say("")
		o.say(shadowTitle)
		for _, sentence := range explain.ShadowRun(report.Shadow) {
			o.say("%s", sentence)
		}
		o.say("`preemptd cost --shadow` says who would have lost how much, and `preemptd history shadow` lists each.")
	}
}

func (o *operator) tellLosses(report *wire.Report) {
	o.say("Preemption from %s to %s. `preemptd cost` has it in GPU-hours and core-hours.", when(report.Since), when(report.Until))
	writeSection(o, "By queue. Work is in partition-seconds: 60 is a minute of a whole partition.", queueLayout,
		append(report.Queues, wire.QueueReport{Queue: "(all)", Figures: report.Total}))
	writeSection(o, "Who took from whom:", takingLayout, report.Takings[:min(len(report.Takings), screenful)])
	if len(report.Takings) > screenful {
		o.note("--table takings lists all %d pairs.", len(report.Takings))
	}
	writeSection(o, "Timeline:", timelineLayout, report.Timeline)
}
