package plan

import (
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// awaitedOn is the containers on one node whose ends claims wait for.
type awaitedOn struct {
	// sure is the room for claims that needs none of them.
	sure resource.Vector
	last cluster.Instant
}

// heldFor is the room that a node has for its claims, with all that is taken there gone.
func (p *Plan) heldFor(node int32) resource.Vector {
	room := slices.Clone(p.Room(node))
	room.Add(p.Gathered(node))
	room.Add(p.Claimed(node))
	room.Sub(p.moving[node])
	return room
}

// EndsAwaited gives, for each claim, the last known end that it needs, or 0. That may be one that another claim chose to wait for.
func (p *Plan) EndsAwaited() []cluster.Instant {
	ends, nodes := make([]cluster.Instant, len(p.Claims)), map[int32]*awaitedOn{}
	for i := range p.Claims {
		for v := range p.AwaitedBy(&p.Claims[i]) {
			node := p.Containers[v.Container].Node
			if nodes[node] == nil {
				nodes[node] = &awaitedOn{sure: p.heldFor(node)}
			}
			ends[i] = max(ends[i], p.KnownEnd(v.Container))
			nodes[node].last = max(nodes[node].last, p.KnownEnd(v.Container))
			nodes[node].sure.Sub(p.Size(v.Container))
		}
	}
	// Those that chose no wait have first call on the room that is sure.
	chose := slices.Clone(ends)
	for _, waits := range []bool{false, true} {
		for i := range p.Claims {
			c, on := &p.Claims[i], nodes[p.Claims[i].Node]
			if on == nil || waits != (chose[i] != 0) {
				continue
			}
			for v := range p.AwaitedBy(c) {
				if p.Containers[v.Container].Node == c.Node {
					on.sure.Add(p.Size(v.Container))
				}
			}
			fitting := min(on.sure.Holds(c.Request.Size), c.Count)
			if on.sure.AddTimes(c.Request.Size, -fitting); fitting < c.Count {
				ends[i] = max(ends[i], on.last)
			}
		}
	}
	return ends
}

// errand is a claim, or a gang's claims, that waits for a known end.
type errand struct {
	victims []*Victim
	// due is when its victims are needed.
	due cluster.Instant
}

// Postpone sets each claim's ReadyBy, and holds back the victims that would be warned earlier than they must be.
// They stay in the plan as containers that are waited for, so nothing more may be claimed. It follows MarkReady.
func (p *Plan) Postpone() {
	ends, gangs := p.EndsAwaited(), map[int32]*errand{}
	errandOf, errands := make([]*errand, len(p.Claims)), []*errand(nil)
	for i := range p.Claims {
		c := &p.Claims[i]
		e := gangs[c.Request.App]
		if e == nil {
			e = &errand{}
			if errands = append(errands, e); p.GoesTogether(c.Request.App) {
				gangs[c.Request.App] = e
			}
		}
		if errandOf[i], e.victims = e, slices.AppendSeq(e.victims, p.VictimsOf(c)); c.Ready < c.Count {
			e.due = max(e.due, ends[i])
		}
	}
	for i := range p.Claims {
		if c := &p.Claims[i]; c.Ready < c.Count {
			c.ReadyBy = errandOf[i].due
		}
	}
	for p.hurry(errands, errandOf) {
	}
	for _, e := range errands {
		if e.due != 0 {
			p.postpone(e)
		}
	}
	// Nothing of an app stays behind when another claim takes the rest of it whole.
	goesNow := map[int32]bool{}
	for v := range p.Victims() {
		if v.Whole {
			goesNow[p.Containers[v.Container].App] = true
		}
	}
	for _, e := range errands {
		for _, v := range e.victims {
			if v.Awaited && goesNow[p.Containers[v.Container].App] {
				v.Awaited, v.NotBefore = false, 0
			}
		}
	}
}

// hurry brings errands forward where another claim needs the room of their victims sooner, and reports whether it did.
func (p *Plan) hurry(errands, errandOf []*errand) (changed bool) {
	late, onNode := map[int32][]*errand{}, map[int32][]int{}
	for _, e := range errands {
		for i := 0; i < len(e.victims) && e.due != 0; i++ {
			if node := p.Containers[e.victims[i].Container].Node; !slices.Contains(late[node], e) {
				late[node] = append(late[node], e)
			}
		}
	}
	for i := range p.Claims {
		if node := p.Claims[i].Node; late[node] != nil {
			onNode[node] = append(onNode[node], i)
		}
	}
	for _, node := range slices.Sorted(maps.Keys(onNode)) {
		for _, e := range late[node] {
			room, soonest := p.heldFor(node), e.due
			for _, other := range late[node] {
				for i := 0; i < len(other.victims) && other.due >= e.due; i++ {
					if v := other.victims[i].Container; p.Containers[v].Node == node {
						room.Sub(p.Size(v))
					}
				}
			}
			for _, i := range onNode[node] {
				if c := &p.Claims[i]; errandOf[i].due < e.due {
					if room.Holds(c.Request.Size) < c.Count {
						soonest = min(soonest, errandOf[i].due)
					}
					room.AddTimes(c.Request.Size, -c.Count)
				}
			}
			changed, e.due = changed || soonest < e.due, soonest
		}
	}
	return changed
}

func (p *Plan) postpone(e *errand) {
	var grace wire.Duration
	warned := false
	// An app that goes whole is spared only if all of it ends first.
	outlasts := map[int32]bool{}
	endsFirst := func(v *Victim) bool {
		end := p.KnownEnd(v.Container)
		return end != cluster.Unset && end <= e.due && !p.Is(v.Container, round.Warned)
	}
	for _, v := range e.victims {
		if open := p.OpenOf(v.Container); open != nil && open.Killed() {
			return
		}
		if !endsFirst(v) {
			grace, warned = max(grace, p.Grace(v.Container, v.Selector.Grace)), warned || p.Is(v.Container, round.Warned)
			outlasts[p.Containers[v.Container].App] = true
		}
	}
	// This is the last round whose warning gives a full grace by then. One that was given is not withdrawn for a round's difference.
	last := p.NextRound()
	if warned {
		last = max(last, p.Now.Add(p.Policy.MaxGap))
	}
	early := last.Add(grace) <= e.due && p.Now.Add(grace) < e.due
	for _, v := range e.victims {
		v.NotBefore, v.Awaited = e.due, early || (endsFirst(v) && (!v.Whole || !outlasts[p.Containers[v.Container].App]))
	}
}

// Awaited lists the containers whose known ends claims wait for.
func (p *Plan) Awaited() (containers []int32) {
	for i := 0; i < len(p.Claims) && p.AnyKnownEnd; i++ {
		for v := range p.AwaitedBy(&p.Claims[i]) {
			if p.KnownEnd(v.Container) != cluster.Unset {
				containers = append(containers, v.Container)
			}
		}
	}
	return containers
}
