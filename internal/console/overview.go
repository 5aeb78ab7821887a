package console

import (
	"net/http"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/chart"
	"github.com/preemptd/preemptd/wire"
)

const takingsShown = 5

type clusterView struct {
	Period period
	// Report is nil while the period is at fault.
	Report   *wire.Report
	Timeline chart.Plot
	Takings  costTable
	Losses   costTable
	Shadow   *shadowRun
	// Decision is nil once retention has removed the last.
	Decision *wire.Decision
	Notices  list[wire.Notice]
	Tree     queueTree
	Waits    waits
}

// waits sums up the requests for which a decision waits rather than kill.
type waits struct {
	// Waiting and Gathering count containers.
	Waiting, Gathering int64
	// FirstDue is when the first of them takes victims at the latest.
	FirstDue time.Time
	Idle     wire.Resources
}

func waitsOf(decision *wire.Decision) waits {
	w := waits{Idle: wire.Resources{}}
	for _, unserved := range decision.Unserved {
		if unserved.Wait == nil {
			continue
		}
		if w.Waiting += unserved.Count; w.FirstDue.IsZero() || unserved.Until.Before(w.FirstDue) {
			w.FirstDue = unserved.Until
		}
	}
	for _, claim := range decision.Claims {
		if claim.Gathering {
			w.Gathering += claim.Count
		}
		for name, amount := range claim.Idle {
			w.Idle[name] += amount
		}
	}
	return w
}

func clusterPage(v *visit) (*page, error) {
	view := clusterView{Period: v.period()}
	if view.Period.Valid() {
		if err := view.readPeriod(v); err != nil {
			return nil, err
		}
	}
	decision, err := v.api.Decision(v.ctx, v.cluster.LastDecision.ID)
	if err == nil {
		view.Decision, view.Notices = decision, paginate(v, "notices", decision.Notices, 3)
		view.Tree, view.Waits = drawQueues(v, decision), waitsOf(decision)
	} else if statusOf(err) != http.StatusGone {
		return nil, err
	}
	return &page{template: "cluster", status: view.Period.status(), Title: v.cluster.Cluster, Tab: "overview", View: view}, nil
}

func (view *clusterView) readPeriod(v *visit) (err error) {
	if view.Report, err = readReport(v, view.Period); err != nil {
		return err
	}
	view.Timeline = drawTimeline(v, view.Period, view.Report.Timeline, false)
	if view.Losses, err = readCost(v, view.Period, client.CostQuery{Limit: 1}); err != nil {
		return err
	}
	if view.Takings, err = readCost(v, view.Period, client.CostQuery{By: wire.ByPair, Limit: takingsShown}); err != nil {
		return err
	}
	view.Shadow, err = readShadowRun(v, view.Period, view.Report)
	return err
}
