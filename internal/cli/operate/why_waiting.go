package operate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

func (o *operator) tellWaiting(w *wire.Waiting) {
	o.say("Waiting in cluster %s, as of %s (decision %d):", w.Cluster, when(w.Time), w.Decision)
	findings := o.waitingFindings(w)
	for _, f := range findings[:min(len(findings), screenful)] {
		subject := "Request"
		if f.Count > 0 {
			subject = phrase.Count(f.Count, "container") + " of request"
		}
		o.say("  %s %s of app %s: %s. %s", subject, f.Request, f.App, f.Status, f.Message)
	}
	if left := len(findings) - screenful; left > 0 {
		o.say("  … and %d more, which --csv lists.", left)
	}
	if w.Policy.ObserveOnly {
		o.say("  The cluster is observeOnly, so nothing is preempted for anyone.")
	}
	if w.Expired {
		o.say("  This is out of date: its scheduler has sent nothing since.")
	}
}

// finding is one row of an explanation.
type finding struct {
	Cluster, App, Request, Container, Node string
	Decision                               int64
	// Count is 0 where the decision does not give it.
	Count int64
	Time  time.Time
	// Status is a reason, "claimed", "gathering", "ready", "withheld", "pending", or the state of a preemption, real or shadow.
	Status, Message string
	// These three are of a request that waits.
	LossSeconds, AllowedSeconds *int64
	Until                       time.Time
}

var findingLayout = layout[finding]{
	columns: "cluster decision time app request container node count status message lossSeconds allowedSeconds until",
	computed: map[string]func(finding) any{
		"count": func(f finding) any {
			if f.Count == 0 {
				return ""
			}
			return f.Count
		},
	},
}

func (o *operator) findingsOf(e *explain.Explanation) []finding {
	var findings []finding
	for _, w := range e.Waiting {
		findings = append(findings, o.waitingFindings(&w)...)
	}
	for _, p := range slices.Concat(e.Preemptions, e.MadeRoom) {
		findings = append(findings, finding{
			Cluster: p.Cluster, Decision: p.OpenedDecision, Time: p.OpenedAt, App: p.App, Container: p.Container,
			Node: p.Node, Count: 1, Status: string(p.State), Message: p.Message,
		})
	}
	for _, s := range slices.Concat(e.Shadow, e.ShadowMadeRoom) {
		findings = append(findings, finding{
			Cluster: s.Cluster, Decision: s.OpenedDecision, Time: s.OpenedAt, App: s.App, Container: s.Container,
			Node: s.Node, Count: 1, Status: "shadow_" + string(s.State), Message: s.Message + " " + explain.Followed(s),
		})
	}
	for _, n := range e.Names {
		if n.Pending > 0 && len(e.Waiting) == 0 {
			findings = append(findings, finding{Cluster: n.Cluster, App: n.App, Count: n.Pending, Status: "pending", Message: explain.Unexplained(n.Selectors, n.ObserveOnly)})
		}
	}
	return findings
}

func (o *operator) waitingFindings(w *wire.Waiting) []finding {
	var findings []finding
	add := func(app, request, node string, count int64, status, message string) {
		findings = append(findings, finding{
			Cluster: w.Cluster, Decision: w.Decision, Time: w.Time,
			App: app, Request: request, Node: node, Count: count, Status: status, Message: message,
		})
	}
	for _, u := range w.Unserved {
		add(u.App, u.Request, "", u.Count, string(u.Reason), strings.TrimSpace(u.Message+" "+o.teller.EndOfWait(u)))
		f := &findings[len(findings)-1]
		if f.Until = u.Until; u.Wait != nil {
			f.LossSeconds, f.AllowedSeconds = &u.Wait.LossSeconds, &u.Wait.AllowedSeconds
		}
	}
	for _, h := range o.teller.Holds(w.Cluster, w.Claims, w.Victims) {
		add(h.App, h.Request, h.Node, h.Count, h.State, h.Told)
	}
	for _, e := range w.Observed {
		add(e.For.App, e.For.Request, e.Node, 0, "withheld", fmt.Sprintf("It would take %s of app %s%s.", e.Container, e.App, onNode(" on ", e.Node)))
	}
	return findings
}
