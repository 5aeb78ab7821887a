package claim

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// explainVictims gives each victim of a claim its group and its reason: why its owner
// must give something up, who needs it and why they may have it, and why this container.
func (p *Planner) explainVictims() {
	gangGroups := map[int32]int32{}
	for i := range p.plan.Claims {
		c, group, victims := &p.plan.Claims[i], p.plan.NewGroup(), 0
		if app := c.Request.App; p.plan.GoesTogether(app) {
			gangGroups[app] = cmp.Or(gangGroups[app], group)
			group = gangGroups[app]
		}
		for range p.plan.VictimsOf(c) {
			victims++
		}
		rule := p.ruleNamed(c.Selector.Name)
		for v := range p.plan.VictimsOf(c) {
			container := &p.plan.Containers[v.Container]
			var spokenOf resource.Set
			if container.Opportunistic {
				p.text.Add("this container is opportunistic, so it runs only on room that nobody else needs")
			} else {
				rule.SayOwner(&p.text, c.Request, container.App, int(v.Because))
				spokenOf = spokenOf.With(int(v.Because))
			}
			p.text.Add("; ")
			p.sayNeed(c, rule.SayClaimant(&p.text, c.Request, container.App, spokenOf), p.plan.Held[container.Shape])
			p.text.Add("; ")
			p.sayChoice(v, victims, container.Node == c.Node)
			v.Group, v.Reason = group, p.text.Done()
		}
	}
}

// sayNeed writes "needs 4 on node n1 for rank/r1", naming the resource unless it was just spoken of.
func (p *Planner) sayNeed(c *plan.Claim, spokenOf int, held resource.Set) {
	r, lacks := c.Request, c.Lacks
	for _, m := range c.Maxima {
		lacks = lacks.With(m.Resource)
	}
	lacks = cmp.Or(lacks&held, lacks)
	if p.text.Add("needs "); spokenOf >= 0 && lacks.Has(spokenOf) {
		p.text.Add(p.plan.Figure(spokenOf, r.Size[spokenOf]))
	} else {
		p.text.Add(p.plan.Amounts(r.Size, lacks))
	}
	if node := p.plan.Nodes[c.Node].ID; node != "" {
		p.text.Add(" on node ", node)
	}
	p.text.Add(" for ", r.Claimant.App, "/", r.Claimant.Request)
	if r.Alternative > 0 {
		p.text.Add(" as its alternative ").Number(r.Alternative)
	}
	if within := p.plan.App(r.App).Topologies.Bounds(); within.Topology != nil {
		p.text.Add(" within ", within.Label, " ", p.plan.Nodes[c.Node].Labels[within.Label])
	}
	if len(c.Maxima) > 0 {
		m := c.Maxima[0]
		p.text.Add(", which would take queue ", p.plan.Queues[m.Queue].Name, " past its max of ",
			p.plan.Quantity(m.Resource, p.plan.Usage[r.Partition].Max.Row(m.Queue)[m.Resource]))
	}
}

func (p *Planner) sayChoice(v *plan.Victim, victims int, onNode bool) {
	first := "of those first in line there, "
	switch {
	case v.MoveTo != 0:
		first = "of those that can move, "
	case p.plan.Policy.VictimOrder != wire.OrderRank:
		first = "of the lowest priorities in the queues that pay, "
	case !onNode:
		first = "of those first in line, "
	}
	switch {
	case v.ForMaster:
		p.text.Add("that takes this app's master, and so all its containers (this one loses ")
	case v.Whole:
		p.text.Add("that leaves this gang with fewer than the ").Number(p.plan.AppOf(v.Container).MinContainers).
			Add(" containers it needs, so all of them go (this one loses ")
	case victims > 1:
		p.text.Add(first, "this container is one of the ").Number(int64(victims)).Add(" that together lose the least work (")
	default:
		p.text.Add(first, "this container loses the least work (")
	}
	lost := p.plan.ExpectedLoss(v.Container, v.Selector.Grace)
	if p.text.Seconds(lost); lost < p.plan.LostSeconds(v.Container) {
		p.text.Add(" if it checkpoints in time")
	} else if word := p.plan.CannotSave(v.Container); word != nil {
		p.text.Add(", since it cannot save its work: ", cmp.Or(word.Reason, "it gave no reason"))
	}
	if restart := p.plan.RestartTime(v.Container); restart > 0 {
		p.text.Add(", and ", restart.String(), " to restart")
	}
	if times := p.plan.TimesPreempted(v.Container); times > 0 {
		p.text.Add(", counted ").Number(1 << times).Add(" times over because it has been preempted before")
	}
	if p.text.Add(")"); v.MoveTo != 0 {
		p.text.Add(", and room is held for it to start again on node ", p.plan.Nodes[v.MoveTo-1].ID)
	}
	p.text.Add(".")
}
