package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
)

// carried is one of last round's claims, set against this snapshot.
type carried struct {
	*memory.Claim
	// app and node are None, and ask and rule nil, where they have gone.
	app, node int32
	ask       *ask
	rule      claimRule
	// count is how many of its containers are still pending, and waiting how
	// many of those are not placed again yet.
	count, waiting int64
	// victims are those that could still be taken. The first onNode are on its node.
	victims []resident
	onNode  int
	paid    bool
	// met is set when its app has started a container in its room, and struck
	// when it has cost its app a strike.
	met, struck bool
}

func (c *carried) wasReady() bool { return c.ReadySince != cluster.Unset }

type appNode struct{ app, node int32 }

// presence counts an app's running containers on a node, and those that started since the last round.
type presence struct{ running, started int64 }

// recallClaims works out what is left of each of last round's claims.
func (p *planner) recallClaims() {
	p.carried = make([]carried, len(p.Memory.Claims))
	findApp := cluster.Finder(p.Apps, len(p.carried), p.FindApp, func(a *cluster.App) string { return a.ID })
	findNode := cluster.Finder(p.Nodes, len(p.carried), p.FindNode, func(n *cluster.Node) string { return n.ID })
	for i := range p.carried {
		c, remembered := &p.carried[i], &p.Memory.Claims[i]
		app := findApp(remembered.App)
		*c = carried{Claim: remembered, app: app, node: findNode(remembered.Node), count: remembered.Count, paid: remembered.Paid}
		c.ask = p.findAsk(app, c.Request)
		if at := slices.IndexFunc(p.rules, func(rule claimRule) bool { return rule.terms().name == c.Selector }); at >= 0 {
			c.rule = p.rules[at]
		}
	}
	p.recallVictims()

	surplus := map[*ask]int64{}
	for i := range p.carried {
		if c := &p.carried[i]; c.ask != nil {
			surplus[c.ask] += c.count
		}
	}
	for a := range surplus {
		surplus[a] -= a.count
	}
	p.settleMet(surplus)
	p.dropSurplus(surplus)
}

func (p *planner) recallVictims() {
	counts := make([]int, len(p.carried)+1)
	for i := range p.Open {
		counts[p.Open[i].Claim]++
	}
	all := make([]resident, len(p.Open))
	p.served = make([]*ask, len(p.Open))
	for i := range p.carried {
		p.carried[i].victims, all = all[:0:counts[i+1]], all[counts[i+1]:]
	}
	for i := range p.Open {
		if open := &p.Open[i]; open.Claim != 0 {
			c := &p.carried[open.Claim-1]
			c.paid = c.paid || open.Ended || open.Killed()
			if p.served[i] = c.ask; open.Ended || !round.Alive(&p.Containers[open.Index]) || p.Shielded(open.Index) {
				continue
			}
			victim, _ := p.census.describe(open.Index)
			victim.traits |= isOwn
			c.victims = append(c.victims, victim)
			if last := len(c.victims) - 1; p.Containers[open.Index].Node == c.node {
				c.victims[last], c.victims[c.onNode] = c.victims[c.onNode], victim
				c.onNode++
			}
		}
	}
}

// settleMet takes off the containers that have started in the room held for
// them. Otherwise their claims would look for room a second time, and kill for it.
func (p *planner) settleMet(surplus map[*ask]int64) {
	unexplained := map[appNode]int64{}
	var suspects []*carried
	for i := range p.carried {
		c := &p.carried[i]
		if c.app == cluster.None {
			continue
		}
		here := p.presenceOf(c.app, c.node)
		if started := max(here.started, here.running-c.Running); started > 0 {
			p.apps[c.app].strikes.cleared = true
			unexplained[appNode{c.app, c.node}] = started
			suspects = append(suspects, c)
		}
	}
	shrank := func(c *carried) bool { return c.ask == nil || surplus[c.ask] > 0 }
	slices.SortStableFunc(suspects, func(a, b *carried) int {
		return cmp.Or(round.TrueFirst(shrank(a), shrank(b)), round.TrueFirst(a.wasReady(), b.wasReady()))
	})
	for _, c := range suspects {
		if started := min(c.count, unexplained[appNode{c.app, c.node}]); started > 0 && (shrank(c) || c.wasReady()) {
			unexplained[appNode{c.app, c.node}] -= started
			surplus[c.ask] -= started
			c.count, c.met = c.count-started, true
		}
	}
}

// dropSurplus cuts the claims of a request that has shrunk. Ready ones go
// first: if their containers did not start, another claim moves into their room.
func (p *planner) dropSurplus(surplus map[*ask]int64) {
	var over []*carried
	for i := range slices.Backward(p.carried) {
		if c := &p.carried[i]; c.ask != nil && surplus[c.ask] > 0 {
			over = append(over, c)
		}
	}
	slices.SortStableFunc(over, func(a, b *carried) int {
		return cmp.Or(round.TrueFirst(a.wasReady(), b.wasReady()), round.TrueFirst(!a.paid, !b.paid))
	})
	for _, c := range over {
		dropped := min(c.count, surplus[c.ask])
		c.count -= dropped
		surplus[c.ask] -= dropped
	}
}

func (p *planner) presenceOf(app, node int32) presence {
	span := p.Apps[app].Containers
	if span.Start == span.End {
		return presence{}
	}
	if p.apps[app].presence == nil {
		byNode := map[int32]presence{}
		for i := span.Start; i < span.End; i++ {
			if c := &p.Containers[i]; c.State == cluster.Running {
				here := byNode[c.Node]
				here.running++
				if p.startedSinceLastRound(c) {
					here.started++
				}
				byNode[c.Node] = here
			}
		}
		p.apps[app].presence = byNode
	}
	return p.apps[app].presence[node]
}

func (p *planner) startedSinceLastRound(c *cluster.Container) bool {
	return c.State == cluster.Running && c.Started > p.Previous.Time && c.Started <= p.Now
}
