package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/text/phrase"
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

type whyCommand struct {
	Name string `arg:"" help:"A container, an app or a request."`
	periodFlags
	Limit uint32 `default:"10" help:"The most preemptions to explain."`
}

// newestPreemptions returns query.Limit of them, and whether there are more.
func (o *operator) newestPreemptions(ctx context.Context, query client.PreemptionQuery) ([]wire.Preemption, bool, error) {
	found := []wire.Preemption{}
	more, err := walk(query.ListQuery, func(page client.ListQuery) (*wire.Page[wire.Preemption], error) {
		query.ListQuery = page
		return o.service.Preemptions(ctx, query)
	}, func(p wire.Preemption) error {
		found = append(found, p)
		return nil
	})
	return found, more, err
}

// preemptionsOf returns the newest of the container or the app with this name, and whether there are more.
func (o *operator) preemptionsOf(ctx context.Context, name string, within client.ListQuery) ([]wire.Preemption, bool, error) {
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

// Run explains a container, an app or a request: why it waits, why it was preempted, and who made room for it.
func (c *whyCommand) Run(ctx context.Context) error {
	switch {
	case c.Name == "":
		return errors.New("the name is empty")
	case c.Limit == 0:
		return errors.New("--limit must be above 0")
	case c.Cluster != "":
		// A misspelt cluster must not read as "nothing happened".
		if _, err := c.findCluster(ctx); err != nil {
			return err
		}
	}
	within := client.ListQuery{Scope: c.scope(), Limit: int(c.Limit)}
	preemptions, more, err := c.preemptionsOf(ctx, c.Name, within)
	if err != nil {
		return err
	}
	madeRoom, moreMadeRoom, err := c.newestPreemptions(ctx, client.PreemptionQuery{ListQuery: within, ForApp: c.Name})
	if err != nil {
		return err
	}
	waiting, err := c.service.Waiting(ctx, client.WaitingQuery{Cluster: c.Cluster, App: c.Name})
	if err == nil && len(waiting) == 0 {
		waiting, err = c.service.Waiting(ctx, client.WaitingQuery{Cluster: c.Cluster, Request: c.Name})
	}
	explanation := Explanation{Waiting: waiting, Preemptions: preemptions, MadeRoom: madeRoom}
	switch {
	case err != nil:
		return err
	case c.JSON:
		c.writeJSON(explanation)
	case c.CSV:
		writeSheet(&c.operator, findingLayout, explanation.findings())
	default:
		c.tell(c.Name, explanation)
	}
	if more || moreMadeRoom {
		c.note("These are the newest %d. Raise --limit, or give --since and --until.", c.Limit)
	}
	return nil
}

func (o *operator) tell(name string, explanation Explanation) {
	gap := ""
	paragraph := func() {
		fmt.Fprint(o.out, gap)
		gap = "\n"
	}
	for _, w := range explanation.Waiting {
		paragraph()
		o.tellWaiting(&w)
	}
	for _, p := range explanation.Preemptions {
		paragraph()
		o.tellPreemption(&p)
	}
	if len(explanation.MadeRoom) > 0 {
		paragraph()
		o.say("To make room for %s:", name)
		for _, p := range explanation.MadeRoom {
			o.say("  %s of app %s %s.", p.Container, p.App, fate(&p))
		}
	}
	if gap == "" {
		o.say("No container or app named %q was preempted, and no latest decision has it waiting.", name)
		o.say("A cluster that has only fifo selectors does not list what waits, and one that is observeOnly lists only some.")
	}
}

func (o *operator) tellPreemption(p *wire.Preemption) {
	o.say("%s of app %s %s.", p.Container, p.App, fate(p))
	add := func(label, format string, args ...any) { o.say("  %-10s%s", label, fmt.Sprintf(format, args...)) }
	add("Why", "%s", p.Message)
	if p.For != nil {
		add("For", "request %s of app %s in queue %s", p.For.Request, p.For.App, p.For.Queue)
	}
	add("Where", "cluster %s, queue %s%s, %s", p.Cluster, p.Queue, onNode(", node ", p.Node), phrase.Resources(p.Resources, " "))
	if p.KilledDecision == p.OpenedDecision || p.Type == wire.Unreserve {
		add("Chosen", "by %s in decision %d, with no warning", p.Selector, p.OpenedDecision)
	} else {
		add("Warned", "%s by %s in decision %d, with %s of grace", when(p.OpenedAt), p.Selector, p.OpenedDecision,
			phrase.Seconds(int64(p.Deadline.Sub(p.OpenedAt).Round(time.Second).Seconds())))
	}
	if p.KilledDecision != 0 && p.State != wire.PreemptionKilled && !p.Stuck {
		add("Kill", "ordered at %s in decision %d, and later withdrawn", when(p.KilledAt), p.KilledDecision)
	}
	switch {
	case p.State == wire.PreemptionCancelled:
		add("Cancelled", "%s", p.CancelMessage)
	case p.State == wire.PreemptionWarned:
		add("At stake", "%s of work", phrase.Seconds(p.LostSeconds))
	case p.Type != wire.Unreserve:
		add("Lost", "%s of its %s of work", phrase.Seconds(p.LostSeconds), phrase.Seconds(p.AgeSeconds))
	}
	if p.Outcome != "" {
		add("Outcome", "%s, as its app reported", p.Outcome)
	}
}

func fate(p *wire.Preemption) string {
	switch {
	case p.Type == wire.Unreserve:
		return "lost its reservation at " + when(p.OpenedAt)
	case p.State == wire.PreemptionWarned:
		return "is warned, and may be killed from " + when(p.Deadline)
	case p.State == wire.PreemptionKilled && p.ClosedDecision == 0:
		return fmt.Sprintf("was ordered killed at %s (decision %d), and has not been seen to go", when(p.KilledAt), p.KilledDecision)
	case p.State == wire.PreemptionKilled:
		return fmt.Sprintf("was killed at %s (decision %d)", when(p.KilledAt), p.KilledDecision)
	case p.State == wire.PreemptionReleased && p.KilledDecision != 0:
		return fmt.Sprintf("was warned again after a kill, and had left by %s (decision %d)", when(p.ClosedAt), p.ClosedDecision)
	case p.State == wire.PreemptionReleased:
		return fmt.Sprintf("was warned, and had left without a kill by %s (decision %d)", when(p.ClosedAt), p.ClosedDecision)
	case p.Stuck:
		return fmt.Sprintf("was ordered killed but stayed, so the order was dropped at %s (decision %d)", when(p.ClosedAt), p.ClosedDecision)
	case p.KilledDecision != 0:
		return fmt.Sprintf("was ordered killed, but was still there when the order was withdrawn at %s (decision %d)", when(p.ClosedAt), p.ClosedDecision)
	}
	return fmt.Sprintf("was chosen, and then let off at %s (decision %d)", when(p.ClosedAt), p.ClosedDecision)
}

// onNode names a node, unless the cluster has no list of them.
func onNode(prefix, node string) string {
	if node == "" {
		return ""
	}
	return prefix + node
}

func (o *operator) tellWaiting(w *wire.Waiting) {
	o.say("Waiting in cluster %s, as of %s (decision %d):", w.Cluster, when(w.Time), w.Decision)
	findings := waitingFindings(w)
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
	if silence := time.Since(w.RecordedAt); silence > time.Duration(w.Policy.MaxGap) {
		o.say("  This is out of date: its scheduler has sent nothing for %s.", phrase.Seconds(int64(silence.Seconds())))
	}
}

// finding is one row of an Explanation.
type finding struct {
	Cluster, App, Request, Container, Node string
	Decision                               int64
	// Count is 0 where the decision does not give it.
	Count int64
	Time  time.Time
	// Status is a reason, "claimed", "gathering", "ready", "withheld", or the state of a preemption.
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

func (e Explanation) findings() []finding {
	var findings []finding
	for _, w := range e.Waiting {
		findings = append(findings, waitingFindings(&w)...)
	}
	for _, p := range slices.Concat(e.Preemptions, e.MadeRoom) {
		findings = append(findings, finding{
			Cluster: p.Cluster, Decision: p.OpenedDecision, Time: p.OpenedAt, App: p.App, Container: p.Container,
			Node: p.Node, Count: 1, Status: string(p.State), Message: p.Message,
		})
	}
	return findings
}

func waitingFindings(w *wire.Waiting) []finding {
	var findings []finding
	add := func(app, request, node string, count int64, status, message string) {
		findings = append(findings, finding{
			Cluster: w.Cluster, Decision: w.Decision, Time: w.Time,
			App: app, Request: request, Node: node, Count: count, Status: status, Message: message,
		})
	}
	for _, u := range w.Unserved {
		add(u.App, u.Request, "", u.Count, string(u.Reason), u.Message)
		f := &findings[len(findings)-1]
		if f.Until = u.Until; u.Wait != nil {
			f.LossSeconds, f.AllowedSeconds = &u.Wait.LossSeconds, &u.Wait.AllowedSeconds
			f.Message += " It acts by " + when(u.Until) + "."
		} else if !u.Until.IsZero() {
			f.Message += " Waiting helps until " + when(u.Until) + "."
		}
	}
	deadlines := map[string]time.Time{}
	for _, victim := range w.Victims {
		if victim.Type == wire.Warn {
			deadlines[victim.Container] = victim.Deadline
		}
	}
	for _, c := range w.Claims {
		room := "Room" + onNode(" on ", c.Node)
		if c.Ready > 0 {
			add(c.App, c.Request, c.Node, c.Ready, "ready", room+" is free, and the scheduler can use it now.")
		}
		switch rest := c.Count - c.Ready; {
		case rest == 0:
		case !c.GatheringSince.IsZero():
			add(c.App, c.Request, c.Node, rest, "gathering", fmt.Sprintf("%s has been held as it comes free since %s, and nobody is preempted for it. Idle so far: %s.",
				room, when(c.GatheringSince), cmp.Or(phrase.Resources(c.Idle, " "), "nothing")))
		case c.Gathering:
			add(c.App, c.Request, c.Node, rest, "gathering", room+" is held. It waits for a container to reach its known end, which costs less than a kill.")
		default:
			add(c.App, c.Request, c.Node, rest, "claimed", room+" is held. "+awaited(c.Victims, deadlines))
		}
	}
	for _, e := range w.Observed {
		add(e.For.App, e.For.Request, e.Node, 0, "withheld", fmt.Sprintf("It would take %s of app %s%s.", e.Container, e.App, onNode(" on ", e.Node)))
	}
	return findings
}

// awaited says what a claim that is not ready waits for.
func awaited(ids []string, deadlines map[string]time.Time) string {
	if len(ids) == 0 {
		return "It waits for other containers to leave, or for the rest of its gang."
	}
	var deadline time.Time
	for _, id := range ids {
		if deadlines[id].After(deadline) {
			deadline = deadlines[id]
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
	return fmt.Sprintf("It waits for %s, whose grace ends at %s.", names, when(deadline))
}
