package selector

import (
	"cmp"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
)

// sayUse writes "queue batch uses 8", with the usage that the snapshot shows.
func (p *planner) sayUse(partition, queue int32, r int) *round.Text {
	return p.text.Add("queue ", p.Queues[queue].Name, " uses ").Number(p.usage[partition].atStart.Row(queue)[r])
}

// explain gives each of a placement's victims its reason: why its owner must
// give something up, who needs it and why they may have it, and why this container.
func (p *planner) explain(placed *placement, victims int) {
	a := placed.ask
	for v := range p.victimsOf(placed) {
		c := &p.Containers[v.Container]
		var spokenOf resource.Set
		if c.Opportunistic {
			p.text.Add("this container is opportunistic, so it runs only on room that nobody else needs")
		} else {
			placed.rule.accuse(a, c.App, v.because)
			spokenOf = spokenOf.With(v.because)
		}
		p.text.Add("; ")
		p.sayNeed(placed, placed.rule.plead(a, c.App, spokenOf), p.Held[c.Shape])
		p.text.Add("; ")
		p.sayChoice(v, victims, c.Node == placed.node)
		v.Reason = p.text.Done()
	}
}

// sayNeed writes "needs 4 on node n1 for rank/r1", naming the resource unless it was just spoken of.
func (p *planner) sayNeed(placed *placement, spokenOf int, held resource.Set) {
	a, lacks := placed.ask, placed.lacks
	for _, n := range placed.capped {
		lacks = lacks.With(n.resource)
	}
	lacks = cmp.Or(lacks&held, lacks)
	if p.text.Add("needs "); spokenOf >= 0 && lacks.Has(spokenOf) {
		p.text.Number(a.size[spokenOf])
	} else {
		p.text.Amounts(p.Resources, a.size, lacks)
	}
	if node := p.Nodes[placed.node].ID; node != "" {
		p.text.Add(" on node ", node)
	}
	p.text.Add(" for ", a.claimant.App, "/", a.claimant.Request)
	if len(placed.capped) > 0 {
		n := placed.capped[0]
		p.text.Add(", which would take queue ", p.Queues[n.queue].Name, " past its max of ").
			Number(p.usage[a.Partition].Max.Row(n.queue)[n.resource]).Add(" ", p.Resources[n.resource])
	}
}

func (p *planner) sayChoice(v *victim, victims int, onNode bool) {
	first := "of those first in line there, "
	if !onNode {
		first = "of those first in line, "
	}
	switch {
	case v.whole && v.forMaster:
		p.text.Add("that takes this app's master, and so all its containers (this one loses ")
	case v.whole:
		p.text.Add("that leaves this gang with fewer than the ").Number(p.AppOf(v.Container).MinContainers).
			Add(" containers it needs, so all of them go (this one loses ")
	case victims > 1:
		p.text.Add(first, "this container is one of the ").Number(int64(victims)).Add(" that together lose the least work (")
	default:
		p.text.Add(first, "this container loses the least work (")
	}
	lost := p.ExpectedLoss(v.Container, v.Grace)
	if p.text.Seconds(lost); lost < p.LostSeconds(v.Container) {
		p.text.Add(" if it checkpoints in time")
	}
	p.text.Add(").")
}
