package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// Explanation is all that is known about a name.
type Explanation struct {
	// Waiting is the present, whatever period was asked for.
	Waiting     []wire.Waiting    `json:"waiting"`
	Preemptions []wire.Preemption `json:"preemptions"`
	// MadeRoom holds the preemptions of others for the app of that name.
	MadeRoom []wire.Preemption `json:"madeRoom"`
}

// newestPreemptions returns query.Limit of them, and whether there are more.
func (o *Operator) newestPreemptions(ctx context.Context, query client.PreemptionQuery) ([]wire.Preemption, bool, error) {
	found, more := []wire.Preemption{}, false
	for page, err := range pages(&query.ListQuery, query.Limit, func() (*wire.Page[wire.Preemption], error) {
		return o.Client.Preemptions(ctx, query)
	}) {
		if err != nil {
			return nil, false, err
		}
		found, more = append(found, page.Items...), page.Next != ""
	}
	return found, more, nil
}

// preemptionsOf returns the newest of the container or the app with this name, and whether there are more.
func (o *Operator) preemptionsOf(ctx context.Context, name string, within client.ListQuery) ([]wire.Preemption, bool, error) {
	found, moreOfContainer, err := o.newestPreemptions(ctx, client.PreemptionQuery{ListQuery: within, Container: name})
	if err != nil {
		return nil, false, err
	}
	ofApp, moreOfApp, err := o.newestPreemptions(ctx, client.PreemptionQuery{ListQuery: within, App: name})
	if err != nil {
		return nil, false, err
	}
	found = append(found, slices.DeleteFunc(ofApp, func(p wire.Preemption) bool { return p.Container == name })...)
	slices.SortStableFunc(found, func(a, b wire.Preemption) int { return b.RecordedAt.Compare(a.RecordedAt) })
	return found[:min(len(found), within.Limit)], moreOfContainer || moreOfApp || len(found) > within.Limit, nil
}

// Why explains a container, an app or a request: why it waits, why it was preempted, and who made room for it.
func (o *Operator) Why(ctx context.Context, name string, within client.ListQuery) error {
	if within.Cluster != "" {
		// A misspelt cluster must not read as "nothing happened".
		if _, err := o.findCluster(ctx, within.Cluster); err != nil {
			return err
		}
	}
	preemptions, more, err := o.preemptionsOf(ctx, name, within)
	if err != nil {
		return err
	}
	madeRoom, moreMadeRoom, err := o.newestPreemptions(ctx, client.PreemptionQuery{ListQuery: within, ForApp: name})
	if err != nil {
		return err
	}
	waiting, err := o.Client.Waiting(ctx, client.WaitingQuery{Cluster: within.Cluster, App: name})
	if err == nil && len(waiting) == 0 {
		waiting, err = o.Client.Waiting(ctx, client.WaitingQuery{Cluster: within.Cluster, Request: name})
	}
	if err != nil {
		return err
	}
	explanation := Explanation{Waiting: waiting, Preemptions: preemptions, MadeRoom: madeRoom}
	switch o.Format {
	case JSON:
		err = o.writeJSON(explanation)
	case CSV:
		err = writeSheet(o, findingColumns, o.findings(explanation))
	case Text:
		err = o.say(o.tell(name, explanation)...)
	}
	if more || moreMadeRoom {
		o.note("These are the newest %d. Raise --limit, or give --since and --until.", within.Limit)
	}
	return err
}

func (o *Operator) tell(name string, explanation Explanation) []string {
	var paragraphs [][]string
	for i := range explanation.Waiting {
		paragraphs = append(paragraphs, o.tellWaiting(&explanation.Waiting[i]))
	}
	for i := range explanation.Preemptions {
		paragraphs = append(paragraphs, o.tellPreemption(&explanation.Preemptions[i]))
	}
	if len(explanation.MadeRoom) > 0 {
		lines := []string{fmt.Sprintf("To make room for %s:", name)}
		for i := range explanation.MadeRoom {
			lines = append(lines, "  "+o.headline(&explanation.MadeRoom[i]))
		}
		paragraphs = append(paragraphs, lines)
	}
	if paragraphs == nil {
		return []string{
			fmt.Sprintf("No container or app named %q was preempted, and no latest decision has it waiting.", name),
			"A cluster that has only fifo selectors does not list what waits, and one that is observeOnly lists only some.",
		}
	}
	var lines []string
	for _, paragraph := range paragraphs {
		lines = append(append(lines, ""), paragraph...)
	}
	return lines[1:]
}

func (o *Operator) headline(p *wire.Preemption) string {
	return fmt.Sprintf("%s of app %s %s.", p.Container, p.App, o.fate(p))
}

func (o *Operator) tellPreemption(p *wire.Preemption) []string {
	lines := []string{o.headline(p)}
	add := func(label, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("  %-10s", label)+fmt.Sprintf(format, args...))
	}
	add("Why", "%s", p.Message)
	if p.For != nil {
		add("For", "request %s of app %s in queue %s", p.For.Request, p.For.App, p.For.Queue)
	}
	add("Where", "cluster %s, queue %s%s, %s", p.Cluster, p.Queue, onNode(", node ", p.Node), o.cell(p.Resources))
	if p.KilledDecision == p.OpenedDecision || p.Type == wire.Unreserve {
		add("Chosen", "by %s in decision %d, with no warning", p.Selector, p.OpenedDecision)
	} else {
		add("Warned", "%s by %s in decision %d, with %s of grace", o.cell(p.OpenedAt), p.Selector, p.OpenedDecision,
			seconds(p.Deadline.Sub(p.OpenedAt).Round(time.Second)/time.Second))
	}
	if p.KilledDecision != 0 && p.State != wire.PreemptionKilled && !p.Stuck {
		add("Kill", "ordered at %s in decision %d, and later withdrawn", o.cell(p.KilledAt), p.KilledDecision)
	}
	switch {
	case p.State == wire.PreemptionCancelled:
		add("Cancelled", "%s", p.CancelMessage)
	case p.State == wire.PreemptionWarned:
		add("At stake", "%s of work", seconds(p.LostSeconds))
	case p.Type != wire.Unreserve:
		add("Lost", "%s of its %s of work", seconds(p.LostSeconds), seconds(p.AgeSeconds))
	}
	if p.Outcome != "" {
		add("Outcome", "%s, as its app reported", p.Outcome)
	}
	return lines
}

func (o *Operator) fate(p *wire.Preemption) string {
	switch {
	case p.Type == wire.Unreserve:
		return "lost its reservation at " + o.cell(p.OpenedAt)
	case p.State == wire.PreemptionWarned:
		return "is warned, and may be killed from " + o.cell(p.Deadline)
	case p.State == wire.PreemptionKilled && p.ClosedDecision == 0:
		return fmt.Sprintf("was ordered killed at %s (decision %d), and has not been seen to go", o.cell(p.KilledAt), p.KilledDecision)
	case p.State == wire.PreemptionKilled:
		return fmt.Sprintf("was killed at %s (decision %d)", o.cell(p.KilledAt), p.KilledDecision)
	case p.State == wire.PreemptionReleased && p.KilledDecision != 0:
		return fmt.Sprintf("was warned again after a kill, and had left by %s (decision %d)", o.cell(p.ClosedAt), p.ClosedDecision)
	case p.State == wire.PreemptionReleased:
		return fmt.Sprintf("was warned, and had left without a kill by %s (decision %d)", o.cell(p.ClosedAt), p.ClosedDecision)
	case p.Stuck:
		return fmt.Sprintf("was ordered killed but stayed, so the order was dropped at %s (decision %d)", o.cell(p.ClosedAt), p.ClosedDecision)
	case p.KilledDecision != 0:
		return fmt.Sprintf("was ordered killed, but was still there when the order was withdrawn at %s (decision %d)", o.cell(p.ClosedAt), p.ClosedDecision)
	}
	return fmt.Sprintf("was chosen, and then let off at %s (decision %d)", o.cell(p.ClosedAt), p.ClosedDecision)
}

// onNode names a node, unless the cluster has no list of them.
func onNode(prefix, node string) string {
	if node == "" {
		return ""
	}
	return prefix + node
}

func (o *Operator) tellWaiting(w *wire.Waiting) []string {
	lines := []string{fmt.Sprintf("Waiting in cluster %s, as of %s (decision %d):", w.Cluster, o.cell(w.Time), w.Decision)}
	findings := o.waitingFindings(w)
	for _, f := range findings[:min(len(findings), screenful)] {
		subject := "Request"
		if f.count > 0 {
			subject = counted(int64(f.count), "container") + " of request"
		}
		lines = append(lines, fmt.Sprintf("  %s %s of app %s: %s. %s", subject, f.request, f.app, f.status, f.message))
	}
	if left := len(findings) - screenful; left > 0 {
		lines = append(lines, fmt.Sprintf("  … and %d more, which --csv lists.", left))
	}
	if w.Policy.ObserveOnly {
		lines = append(lines, "  The cluster is observeOnly, so nothing is preempted for anyone.")
	}
	if silence := time.Since(w.RecordedAt); silence > time.Duration(w.Policy.MaxGap) {
		lines = append(lines, fmt.Sprintf("  This is out of date: its scheduler has sent nothing for %s.", seconds(silence/time.Second)))
	}
	return lines
}

// finding is one row of an Explanation.
type finding struct {
	cluster, app, request, container, node string
	decision                               int64
	// count is 0 where the decision does not give it.
	count optional
	time  time.Time
	// status is a reason, "claimed", "ready", "withheld", or the state of a preemption.
	status, message string
}

var findingColumns = []column[finding]{
	{"cluster", everyone, func(f finding) any { return f.cluster }},
	{"decision", everyone, func(f finding) any { return f.decision }},
	{"time", everyone, func(f finding) any { return f.time }},
	{"app", everyone, func(f finding) any { return f.app }},
	{"request", everyone, func(f finding) any { return f.request }},
	{"container", everyone, func(f finding) any { return f.container }},
	{"node", everyone, func(f finding) any { return f.node }},
	{"count", everyone, func(f finding) any { return f.count }},
	{"status", everyone, func(f finding) any { return f.status }},
	{"message", everyone, func(f finding) any { return f.message }},
}

func (o *Operator) findings(explanation Explanation) []finding {
	var findings []finding
	for i := range explanation.Waiting {
		findings = append(findings, o.waitingFindings(&explanation.Waiting[i])...)
	}
	for _, p := range slices.Concat(explanation.Preemptions, explanation.MadeRoom) {
		findings = append(findings, finding{
			cluster: p.Cluster, decision: p.OpenedDecision, time: p.OpenedAt, app: p.App, container: p.Container,
			node: p.Node, count: 1, status: string(p.State), message: p.Message,
		})
	}
	return findings
}

func (o *Operator) waitingFindings(w *wire.Waiting) []finding {
	var findings []finding
	for _, u := range w.Unserved {
		f := finding{app: u.App, request: u.Request, count: optional(u.Count), status: string(u.Reason), message: u.Message}
		if !u.Until.IsZero() {
			f.message += " Waiting helps until " + o.cell(u.Until) + "."
		}
		findings = append(findings, f)
	}
	victims := map[string]*wire.Event{}
	for i := range w.Victims {
		victims[w.Victims[i].Container] = &w.Victims[i]
	}
	for _, c := range w.Claims {
		f := finding{app: c.App, request: c.Request, node: c.Node}
		room := "Room" + onNode(" on ", c.Node)
		if c.Ready > 0 {
			f.count, f.status, f.message = optional(c.Ready), "ready", room+" is free, and the scheduler can use it now."
			findings = append(findings, f)
		}
		if c.Count > c.Ready {
			f.count, f.status, f.message = optional(c.Count-c.Ready), "claimed", room+" is held. "+o.awaited(c.Victims, victims)
			findings = append(findings, f)
		}
	}
	for _, e := range w.Observed {
		findings = append(findings, finding{
			app: e.For.App, request: e.For.Request, node: e.Node, status: "withheld",
			message: fmt.Sprintf("It would take %s of app %s%s.", e.Container, e.App, onNode(" on ", e.Node)),
		})
	}
	for i := range findings {
		findings[i].cluster, findings[i].decision, findings[i].time = w.Cluster, w.Decision, w.Time
	}
	return findings
}

// awaited says what a claim that is not ready waits for.
func (o *Operator) awaited(ids []string, victims map[string]*wire.Event) string {
	if len(ids) == 0 {
		return "It waits for other containers to leave, or for the rest of its gang."
	}
	var deadline time.Time
	for _, id := range ids {
		if event := victims[id]; event != nil && event.Type == wire.Warn && event.Deadline.After(deadline) {
			deadline = event.Deadline
		}
	}
	const mostNamed = 5
	names := strings.Join(ids[:min(len(ids), mostNamed)], ", ")
	if len(ids) > mostNamed {
		names += fmt.Sprintf(" and %d more", len(ids)-mostNamed)
	}
	if deadline.IsZero() {
		return fmt.Sprintf("It waits for the scheduler to kill %s.", names)
	}
	return fmt.Sprintf("It waits for %s, whose grace ends at %s.", names, o.cell(deadline))
}
