package plan

import (
	"iter"
	"math/bits"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Selector is what an event says of the selector that chose its victim.
type Selector struct {
	Name string
	// Grace is the selector's, before the app's own is allowed for.
	Grace wire.Duration
	// Discretionary is set where victims are not taken by the right of a guarantee alone.
	Discretionary bool
}

// Victim is a container that this round needs.
type Victim struct {
	Choice
	Selector Selector
	// Fungible is set when other containers of the same total would do.
	Fungible bool
	// ForMaster is set when it goes because its app's master does.
	ForMaster bool
	// Group is shared by victims that go together, and 0 for one that goes alone.
	Group int32
	// Claim is 1 + the index of the claim that it serves, or 0.
	Claim int32
	For   *wire.Claimant
	// NotBefore is the known end that its claim waits for, or 0.
	NotBefore cluster.Instant
	// Reason is a whole sentence.
	Reason string
	// Adopt is set by a later fifo that counted on it. It is called in place of putting the victim back.
	Adopt func(*Victim)
}

// Choice is one container to take.
type Choice struct {
	Container int32
	// Because is the resource in which its owner has too much.
	Because uint8
	// Whole is set when all of its app goes with it.
	Whole bool
	// Awaited is set when it is no victim: the claim waits for its known end.
	Awaited bool
	// MoveTo is 1 + the node on which room is held for it to start again, or 0.
	MoveTo int32
}

// Taken reports whether a container is a victim, or is waited for.
func (p *Plan) Taken(container int32) bool { return p.taken[container>>6]>>(container&63)&1 != 0 }

// Take makes a victim of v's container, and of the rest of its app if that goes whole.
func (p *Plan) Take(v Victim) {
	if !v.Whole {
		p.takeOne(v)
		return
	}
	v.ForMaster = p.Containers[v.Container].Master
	span := p.AppOf(v.Container).Containers
	for v.Container = span.Start; v.Container < span.End; v.Container++ {
		if round.Alive(&p.Containers[v.Container]) && !p.Taken(v.Container) {
			p.takeOne(v)
		}
	}
}

func (p *Plan) takeOne(v Victim) {
	p.victims = append(p.victims, v)
	p.victimOf[v.Container] = int32(len(p.victims))
	p.account(&v, 1)
}

func (p *Plan) spare(v *Victim) {
	p.victimOf[v.Container] = 0
	p.account(v, -1)
}

// account follows a victim that was taken (1) or spared (-1).
func (p *Plan) account(v *Victim, sign int64) {
	c := &p.Containers[v.Container]
	p.taken[v.Container>>6] ^= 1 << (v.Container & 63)
	if !v.Awaited {
		if c.Budget != cluster.None {
			p.BudgetLeft[c.Budget] -= sign
		}
		p.limitLeft.Row(p.PartitionOf(v.Container)).AddTimes(p.Shapes[c.Shape], -sign)
	}
	if p.apps == nil || !round.Alive(c) {
		return
	}
	app := &p.apps[c.App]
	app.Version++
	switch {
	case v.Awaited:
		app.Awaited += int(sign)
	case v.Whole:
		app.Alive, app.TakenWhole = app.Alive-sign, app.TakenWhole+int(sign)
	default:
		app.Alive -= sign
	}
	p.vacate(v, sign)
	p.Changed = append(p.Changed, c.Node)
}

// vacate takes a container off its node and out of its queues' usage (1), or puts it back (-1).
func (p *Plan) vacate(v *Victim, sign int64) {
	c := &p.Containers[v.Container]
	p.room.Row(c.Node).AddTimes(p.Shapes[c.Shape], sign)
	if v.MoveTo != 0 {
		p.HoldForMove(v.MoveTo-1, p.Shapes[c.Shape], sign)
	} else if !c.Opportunistic {
		p.shiftUsage(p.PartitionOf(v.Container), c.App, p.Shapes[c.Shape], -sign, 0)
		p.shiftStranded(c.Node, c.App, p.Shapes[c.Shape], -sign, 0)
	}
}

// NewGroup is a Group that no victim has yet.
func (p *Plan) NewGroup() int32 {
	p.groups++
	return p.groups
}

// TakesWhole reports whether an app goes whole if it loses a container, after
// losing so many others that the plan does not count yet.
func (p *Plan) TakesWhole(app int32, master bool, others int) bool {
	least := p.Apps[app].MinContainers
	return master || (least > 0 && p.apps[app].Alive-int64(others) <= least)
}

// EndsForGood is for an app that is stateless or has noRestart. It reports whether losing a container, after so many
// others, leaves a service with too few or ends work that will not run again.
func (p *Plan) EndsForGood(app int32, master bool, others int) bool {
	return master || p.Apps[app].NoRestart || p.apps[app].Alive-int64(others) <= max(p.Apps[app].MinContainers, 1)
}

// Victims yields the victims in the order in which they were taken.
func (p *Plan) Victims() iter.Seq[*Victim] {
	return p.takenIn(cluster.Span{End: int32(len(p.victims))}, func(v *Victim) bool { return !v.Awaited })
}

// VictimsOf yields the victims of one claim.
func (p *Plan) VictimsOf(c *Claim) iter.Seq[*Victim] {
	return p.takenIn(c.victims, func(v *Victim) bool { return !v.Awaited && v.Claim != 0 })
}

// AwaitedBy yields the containers whose ends one claim waits for.
func (p *Plan) AwaitedBy(c *Claim) iter.Seq[*Victim] {
	return p.takenIn(c.victims, func(v *Victim) bool { return v.Awaited })
}

func (p *Plan) takenIn(span cluster.Span, wanted func(*Victim) bool) iter.Seq[*Victim] {
	return func(yield func(*Victim) bool) {
		for i := span.Start; i < span.End; i++ {
			if v := &p.victims[i]; p.victimOf[v.Container] == i+1 && wanted(v) && !yield(v) {
				return
			}
		}
	}
}

// SortedVictims lists the victims by container.
func (p *Plan) SortedVictims() []*Victim {
	sorted := make([]*Victim, 0, len(p.victims))
	for word, marked := range p.taken {
		for ; marked != 0; marked &= marked - 1 {
			if v := &p.victims[p.victimOf[word<<6+bits.TrailingZeros64(marked)]-1]; !v.Awaited {
				sorted = append(sorted, v)
			}
		}
	}
	return sorted
}

// BudgetAllows reports whether a container's budget, if it has one, allows one more disruption.
func (p *Plan) BudgetAllows(container int32) bool {
	budget := p.Containers[container].Budget
	return budget == cluster.None || p.BudgetLeft[budget] > 0
}

// RoundLimit is the most of a partition that may be warned or killed at once.
func (p *Plan) RoundLimit(partition int32) resource.Vector { return p.limit.Row(partition) }

// LimitLeft is what remains of the round limit. The round's first claim may leave it negative.
func (p *Plan) LimitLeft(partition int32) resource.Vector { return p.limitLeft.Row(partition) }

// WithinLimit reports whether the round limit allows victims of this total.
func (p *Plan) WithinLimit(partition int32, size resource.Vector) bool {
	return p.Policy.RoundLimit >= 1 || p.LimitLeft(partition).Lacks(size) == 0
}

// Limited reports whether the round limit binds r's next claim. It never
// refuses a round's first claim with victims, and a gang's claims count as one.
func (p *Plan) Limited(r *Request) bool {
	first := p.Usage[r.Partition].firstTaker
	if p.Policy.RoundLimit >= 1 || first == 0 {
		return false
	}
	return p.Claims[first-1].Request.App != r.App || p.Missing(r.App) == 0
}
