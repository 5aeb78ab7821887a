package recall

import (
	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// Record is the plan's claims as the reply lists them, as the next round remembers them, and as they change the audit trail.
type Record struct {
	Claims  []wire.Claim
	Held    []memory.Claim
	Changes []audit.Claim
}

// entryKey identifies one entry of the reply, which adds up the claims of one request on one node.
type entryKey struct {
	request *plan.Request
	node    int32
}

// entryState is what the audit trail needs to know of one entry.
type entryState struct {
	opened                  int64
	wasReady, hasNewVictims bool
}

// listing is the plan's claims as entries.
type listing struct {
	claims  []wire.Claim
	entries map[entryKey]int32
	// entryOf has an item for each claim of the plan, and states one for each entry.
	entryOf []int32
	states  []entryState
}

// list adds up the claims on each node, with byWay for each alternative on its own.
func (r *Round) list(byWay bool, spare int) listing {
	p := r.plan
	out := listing{
		make([]wire.Claim, 0, len(p.Claims)+spare), make(map[entryKey]int32, len(p.Claims)),
		make([]int32, len(p.Claims)), make([]entryState, 0, len(p.Claims)),
	}
	ids := make([]string, 0, len(p.Open))
	for i := range p.Claims {
		c, start := &p.Claims[i], len(ids)
		key := entryKey{c.Request.Stated, c.Node}
		if byWay {
			key.request = c.Request
		}
		at, known := out.entries[key]
		if !known {
			who := &c.Request.Claimant
			at, out.entries[key], out.states = int32(len(out.states)), int32(len(out.states)), append(out.states, entryState{})
			out.claims = append(out.claims, wire.Claim{
				App: who.App, Request: who.Request, Queue: who.Queue, Node: p.Nodes[c.Node].ID, Selector: c.Selector.Name, Alternative: c.Request.Alternative,
			})
		}
		for v := range p.VictimsOf(c) {
			ids = append(ids, p.Containers[v.Container].ID)
			out.states[at].hasNewVictims = out.states[at].hasNewVictims || p.Served(v.Container) != c.Request
		}
		entry := &out.claims[at]
		out.entryOf[i], entry.Count, entry.Ready = at, entry.Count+c.Count, entry.Ready+c.Ready
		if known {
			entry.Victims = append(entry.Victims, ids[start:]...)
		} else {
			entry.Victims = ids[start:len(ids):len(ids)]
		}
		if c.ReadyBy != 0 && c.ReadyBy.Time().After(entry.ReadyBy) {
			entry.ReadyBy = c.ReadyBy.Time()
		}
		entry.Gathering = !entry.ReadyBy.IsZero() && len(entry.Victims) == 0
	}
	return out
}

// Record describes the finished plan. The reply lists the others, which gather or are for moves, last.
func (r *Round) Record(others []wire.Claim) Record {
	p, trail := r.plan, r.list(false, len(others))
	// Changes points into the trail's claims, which therefore must never move.
	out := Record{Claims: trail.claims, Held: make([]memory.Claim, len(p.Claims)), Changes: r.closeEnded(trail.entries, trail.states)}
	if p.AnyAlternatives {
		out.Claims = r.list(true, len(others)).claims
	}
	out.Claims = append(out.Claims, others...)
	for i := range trail.states {
		if change, changed := trail.states[i].change(&trail.claims[i], p.ID); changed {
			out.Changes = append(out.Changes, change)
		}
	}
	for i := range p.Claims {
		out.Held[i] = r.remember(&p.Claims[i], trail.states[trail.entryOf[i]].opened)
	}
	return out
}

func (r *Round) remember(c *plan.Claim, opened int64) memory.Claim {
	p, who := r.plan, &c.Request.Claimant
	held := memory.Claim{
		App: who.App, Request: who.Request, Node: p.Nodes[c.Node].ID, Selector: c.Selector.Name,
		Count: c.Count, Opened: opened, ReadySince: cluster.Unset, Running: r.presenceOf(c.Request.App, c.Node).running,
		Alternative: c.Request.Alternative, Moved: c.Moved, Awaits: c.ReadyBy, Discretionary: c.Selector.Discretionary,
	}
	if c.Ready > 0 {
		held.ReadySince = p.Now
	}
	if c.Recalled != 0 {
		from := &r.Claims[c.Recalled-1]
		if held.Paid = from.Paid; c.Ready > 0 && from.WasReady() && !from.met {
			held.ReadySince = from.ReadySince
		}
	}
	return held
}

// closeEnded returns a change for each claim of the audit trail that was met or
// dropped, and tells the states of the others when they opened.
func (r *Round) closeEnded(entries map[entryKey]int32, states []entryState) (changes []audit.Claim) {
	ending := map[audit.Claim]wire.ClaimState{}
	for i := range r.Claims {
		c := &r.Claims[i]
		if c.Opened == 0 {
			continue
		}
		_, continues := entries[entryKey{c.stated(), c.Node}]
		if key := changeOf(c.Claim); c.met {
			ending[key] = wire.ClaimMet
		} else if (c.Struck || !continues) && ending[key] == "" {
			ending[key] = wire.ClaimDropped
		}
	}
	reported := map[audit.Claim]bool{}
	for i := range r.Claims {
		c := &r.Claims[i]
		if c.Opened == 0 {
			continue
		}
		if change := changeOf(c.Claim); ending[change] == "" {
			state := &states[entries[entryKey{c.stated(), c.Node}]]
			state.opened, state.wasReady = c.Opened, state.wasReady || c.WasReady()
		} else if !reported[change] {
			reported[change], change.State = true, ending[change]
			changes = append(changes, change)
		}
	}
	return changes
}

// change is what the audit trail must hear of an entry. It follows one from the decision in which it first has victims.
func (s *entryState) change(entry *wire.Claim, decision int64) (change audit.Claim, changed bool) {
	begins := s.opened == 0 && len(entry.Victims) > 0
	if begins {
		s.opened = decision
	}
	change = audit.Claim{App: entry.App, Request: entry.Request, Node: entry.Node, Opened: s.opened, State: wire.ClaimWaiting, Claim: entry}
	if entry.Ready > 0 {
		change.State = wire.ClaimReady
	}
	return change, begins || (s.opened != 0 && (s.hasNewVictims || s.wasReady != (entry.Ready > 0)))
}

func changeOf(c *memory.Claim) audit.Claim {
	return audit.Claim{App: c.App, Request: c.Request, Node: c.Node, Opened: c.Opened}
}

// DropAll is the record of a round that holds no claims.
func DropAll(remembered []memory.Claim) Record {
	out, reported := Record{Claims: []wire.Claim{}}, map[audit.Claim]bool{}
	for i := range remembered {
		if change := changeOf(&remembered[i]); change.Opened != 0 && !reported[change] {
			reported[change], change.State = true, wire.ClaimDropped
			out.Changes = append(out.Changes, change)
		}
	}
	return out
}
