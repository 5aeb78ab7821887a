package selector

import (
	"iter"

	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/wire"
)

// askNode identifies one entry of a decision's claims.
type askNode struct {
	ask  *ask
	node int32
}

// entryState is what the audit trail needs to know of one entry.
type entryState struct {
	opened           int64
	wasReady, gained bool
}

// finish completes the plan, and gives all of the selection but its victims.
func (p *planner) finish() *Selection {
	out := &Selection{}
	p.putBack()
	p.markReady()

	// Changes points into Claims, which therefore must never move.
	out.Claims = make([]wire.Claim, 0, len(p.placements))
	entries, entryOf := make(map[askNode]int32, len(p.placements)), make([]int32, len(p.placements))
	states := make([]entryState, 0, len(p.placements))
	ids, gangGroups := make([]string, 0, len(p.victims)), map[int32]int32{}
	for i := range p.placements {
		placed := &p.placements[i]
		a := placed.ask
		at, known := entries[askNode{a, placed.node}]
		if !known {
			at = int32(len(out.Claims))
			entries[askNode{a, placed.node}], states = at, append(states, entryState{})
			out.Claims = append(out.Claims, wire.Claim{
				App: a.claimant.App, Request: a.claimant.Request, Queue: a.claimant.Queue,
				Node: p.Nodes[placed.node].ID, Selector: placed.rule.terms().name,
			})
		}
		entryOf[i] = at
		group := int32(i + 1)
		if p.goesTogether(a.App) {
			if gangGroups[a.App] == 0 {
				gangGroups[a.App] = group
			}
			group = gangGroups[a.App]
		}
		start := len(ids)
		for v := range p.victimsOf(placed) {
			v.Group = group
			ids = append(ids, p.Containers[v.Container].ID)
			states[at].gained = states[at].gained || p.servedBy(v.Container) != a
		}
		p.explain(placed, len(ids)-start)
		entry := &out.Claims[at]
		entry.Count, entry.Ready = entry.Count+placed.count, entry.Ready+placed.ready
		if known {
			entry.Victims = append(entry.Victims, ids[start:]...)
		} else {
			entry.Victims = ids[start:len(ids):len(ids)]
		}
	}
	p.audit(out, entries, states)
	out.Held = make([]memory.Claim, len(p.placements))
	for i := range p.placements {
		out.Held[i] = p.remember(&p.placements[i], states[entryOf[i]].opened)
	}
	out.Unserved, out.Strikes = p.unserved(), p.nextStrikes()
	return out
}

// victimsOf yields the victims of a placement that were not put back.
func (p *planner) victimsOf(placed *placement) iter.Seq[*victim] {
	return func(yield func(*victim) bool) {
		for v := range p.standingIn(placed.victims) {
			if v.Claim != 0 && !yield(v) {
				return
			}
		}
	}
}

func (p *planner) remember(placed *placement, opened int64) memory.Claim {
	a := placed.ask
	held := memory.Claim{
		App: a.claimant.App, Request: a.claimant.Request, Node: p.Nodes[placed.node].ID, Selector: placed.rule.terms().name,
		Count: placed.count, Opened: opened, ReadySince: cluster.Unset, Running: p.presenceOf(a.App, placed.node).running,
	}
	if placed.ready > 0 {
		held.ReadySince = p.Now
	}
	if from := placed.from; from != nil {
		held.Paid = from.paid
		if placed.ready > 0 && from.wasReady() && !from.met {
			held.ReadySince = from.ReadySince
		}
	}
	return held
}

// audit follows each claim that has had victims until it is met or dropped, and sets when each entry opened.
func (p *planner) audit(out *Selection, entries map[askNode]int32, states []entryState) {
	ending := map[audit.Claim]wire.ClaimState{}
	for i := range p.carried {
		c := &p.carried[i]
		if c.Opened == 0 {
			continue
		}
		_, continues := entries[askNode{c.ask, c.node}]
		if key := changeOf(c.Claim); c.met {
			ending[key] = wire.ClaimMet
		} else if (c.struck || !continues) && ending[key] == "" {
			ending[key] = wire.ClaimDropped
		}
	}
	reported := map[audit.Claim]bool{}
	for i := range p.carried {
		c := &p.carried[i]
		if c.Opened == 0 {
			continue
		}
		if change := changeOf(c.Claim); ending[change] == "" {
			state := &states[entries[askNode{c.ask, c.node}]]
			state.opened, state.wasReady = c.Opened, state.wasReady || c.wasReady()
		} else if !reported[change] {
			reported[change], change.State = true, ending[change]
			out.Changes = append(out.Changes, change)
		}
	}
	for i := range states {
		state, entry := &states[i], &out.Claims[i]
		begins := state.opened == 0 && len(entry.Victims) > 0
		if begins {
			state.opened = p.ID
		}
		if begins || (state.opened != 0 && (state.gained || state.wasReady != (entry.Ready > 0))) {
			change := audit.Claim{App: entry.App, Request: entry.Request, Node: entry.Node, Opened: state.opened, State: wire.ClaimWaiting, Claim: entry}
			if entry.Ready > 0 {
				change.State = wire.ClaimReady
			}
			out.Changes = append(out.Changes, change)
		}
	}
}

func changeOf(c *memory.Claim) audit.Claim {
	return audit.Claim{App: c.App, Request: c.Request, Node: c.Node, Opened: c.Opened}
}

// dropAll is the audit trail's changes for a round that holds no claims.
func dropAll(claims []memory.Claim) []audit.Claim {
	var changes []audit.Claim
	reported := map[audit.Claim]bool{}
	for i := range claims {
		if change := changeOf(&claims[i]); change.Opened != 0 && !reported[change] {
			reported[change], change.State = true, wire.ClaimDropped
			changes = append(changes, change)
		}
	}
	return changes
}
