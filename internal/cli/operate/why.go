package operate

import (
	"context"
	"errors"
	"fmt"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

type whyCommand struct {
	Name string `arg:"" help:"A container, an app, a request, or a Kubernetes pod as POD or NAMESPACE/POD."`
	periodFlags
	clockFlag
	Limit uint32 `default:"10" help:"The most preemptions to explain."`
}

// Run explains a name: why it waits, why it was preempted, and who made room for it.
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
	c.teller = explain.NewTeller(ctx, c.service, when)
	explanation, err := explain.Why(ctx, c.service, c.Name, c.on(client.ListQuery{Scope: c.scope(), Limit: int(c.Limit)}))
	switch {
	case err != nil:
		return err
	case c.JSON:
		c.writeJSON(explanation)
	case c.CSV:
		writeSheet(&c.operator, findingLayout, c.findingsOf(explanation))
	case explanation.Known():
		c.tell(c.Name, explanation)
	default:
		c.say("The name %q is unknown: no latest snapshot has it, and no preemption of it or for it was found.", c.Name)
		for _, near := range explanation.Near {
			c.say("  Did you mean the %s %s in cluster %s?", near.Kind, near.ID, near.Cluster)
		}
	}
	if len(explanation.Cut) > 0 {
		c.note("There are more than these %d, which have the kills first. Raise --limit, or give --since and --until.", c.Limit)
	}
	return nil
}

func (o *operator) tell(name string, explanation *explain.Explanation) {
	gap := ""
	paragraph := func() {
		fmt.Fprint(o.out, gap)
		gap = "\n"
	}
	for _, remark := range o.teller.Remarks(explanation) {
		o.say("%s", remark)
		gap = "\n"
	}
	for _, w := range explanation.Waiting {
		paragraph()
		o.tellWaiting(&w)
	}
	for _, total := range explanation.Totals {
		paragraph()
		o.say("%s", explain.Total(total))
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
	for i, s := range append(explanation.Shadow, explanation.ShadowMadeRoom...) {
		if paragraph(); i == 0 {
			o.say(shadowTitle)
		}
		o.say("%s of app %s %s.", s.Container, s.App, explain.ShadowFate(s))
		o.sayChoice(s.Message, s.For, s.Selector, s.MoveTo)
		o.sayDetail("Named", "%s by %s in decision %d of cluster %s", when(s.OpenedAt), s.Selector, s.OpenedDecision, s.Cluster)
		o.sayDetail("Really", "%s", explain.Followed(s))
	}
}

func (o *operator) sayDetail(label, format string, args ...any) {
	o.say("  %-10s%s", label, fmt.Sprintf(format, args...))
}

func (o *operator) sayChoice(message string, claimant *wire.Claimant, selector, moveTo string) {
	o.sayDetail("Why", "%s", message)
	if claimant != nil {
		o.sayDetail("For", "request %s of app %s in queue %s", claimant.Request, claimant.App, claimant.Queue)
	} else if purpose := explain.Purpose(selector); purpose != "" {
		o.sayDetail("For", "%s", purpose)
	}
	if moveTo != "" {
		o.sayDetail("Moves to", "node %s, where room is held for it", moveTo)
	}
}

func (o *operator) tellPreemption(p *wire.Preemption) {
	o.say("%s of app %s %s.", p.Container, p.App, fate(p))
	add := o.sayDetail
	o.sayChoice(p.Message, p.For, p.Selector, p.MoveTo)
	if first := p.FirstFor; first != nil {
		add("At first", "it was chosen for request %s of app %s in queue %s", first.Request, first.App, first.Queue)
	}
	add("Where", "cluster %s, queue %s%s, %s", p.Cluster, p.Queue, onNode(", node ", p.Node), o.teller.Amounts(p.Cluster, p.Resources))
	if p.KilledDecision == p.OpenedDecision || p.Type == wire.Unreserve {
		add("Chosen", "by %s in decision %d, with no warning", p.Selector, p.OpenedDecision)
	} else {
		add("Warned", "%s by %s in decision %d, with %s of grace", when(p.OpenedAt), p.Selector, p.OpenedDecision, phrase.Duration(p.Deadline.Sub(p.OpenedAt)))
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
	if saving := o.teller.Saving(*p); saving != "" {
		add("Its work", "%s", saving)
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
