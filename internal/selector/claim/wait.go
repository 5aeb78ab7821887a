package claim

import (
	"cmp"
	"math"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// wait is the answer to a request whose cheapest victims would lose too much.
type wait struct {
	wire.Wait
	cost.Losses
	limit  plan.Limit
	waited int64
	until  cluster.Instant
	// node is one of those that it would claim.
	node int32
}

// waitWeight is how many seconds of lost work one second of a claim's wait counts as.
const waitWeight = 4

// weigh follows "The allowance" and "How long a request waits" in docs/waiting.md. It returns nil if the offer may be taken.
// The offer is the cheapest, and not the one that priorities then choose. Otherwise a team could delay others by giving its dearest job its lowest priority.
//
// Waiting is likely to pay while the loss that it may save in each second, which is the loss times the rate at which room
// comes free, is more than that second costs: the victims' size, by which their loss grows, and the claim's own wait.
func (p *Planner) weigh(rule *Rule, o *offer, limit plan.Limit, pendingSince cluster.Instant) *wait {
	r, lacks := o.steps[0].claim.Request, resource.Set(0)
	for _, s := range o.steps {
		if lacks |= s.claim.Lacks; s.claim.Request.Part > r.Part {
			r = s.claim.Request
		}
	}
	terms, waited := p.plan.Waiting(r.Leaf), p.plan.Now.SecondsSince(pendingSince)
	allowed := time.Duration(terms.LossAllowance).Seconds() + float64(terms.Urgency*float64(waited))
	waits := func(size float64) bool {
		return o.Loss*cost.SameCost > size*allowed &&
			(!terms.Adapts || o.Loss*p.costs.Turnover(r, cmp.Or(lacks, r.Held), size)*cost.SameCost > o.Size+float64(waitWeight*size))
	}
	if !waits(o.size) || (o.Size > o.size && !waits(o.Size) && !waits(p.sizeTogether(rule, o, waits))) {
		return nil
	}
	loss := min(math.Ceil(o.Loss/o.size*cost.SameCost), math.MaxInt64/2)
	return &wait{
		Wait:   wire.Wait{LossSeconds: int64(loss), AllowedSeconds: int64(allowed), Urgency: terms.Urgency, LimitSeconds: int64(time.Duration(limit.Duration).Seconds())},
		Losses: o.Losses, limit: limit, waited: waited, until: p.plan.EndOfWait(limit, pendingSince), node: o.steps[0].claim.Node,
	}
}

// together keeps the weighing of requests together from growing with the square of their number.
type together struct {
	// stuck holds the apps that a rule entitles and that have no free room, with how much they may claim, as of this pass.
	rule  *Rule
	stuck []int32
	total float64
	// spent counts the apps and victims that the round's trials have gone through.
	spent int64
}

// mostWeighed bounds together.spent. Past it, a request is weighed alone.
const mostWeighed = 1 << 16

func (t *together) forget() { t.rule = nil }

// sizeTogether is the size of all the entitled containers that an offer's victims would let start. It stops once they no longer wait.
func (p *Planner) sizeTogether(rule *Rule, o *offer, waits func(size float64) bool) (size float64) {
	t, own := &p.together, o.steps[0].claim.Request.App
	if t.spent > mostWeighed {
		return o.size
	}
	if p.listStuck(rule); waits(max(min(t.total, o.Size), o.size)) {
		return o.size
	}
	size, t.spent = o.size, t.spent+o.Count
	p.plan.Try(func() bool {
		p.accept(o)
		for i := 0; i < len(t.stuck) && size < o.Size && waits(size); i++ {
			t.spent++
			g := p.wholeApp(t.stuck[i], rule)
			// The requests in hand are confined already, and an offer that places no more of them has nothing to add.
			if len(g.members) == 0 || g.short() == 0 || (t.stuck[i] == own && p.domain.Topology != nil) {
				continue
			}
			if more := g.bestInBounds(attempt{rule: rule, freeOnly: true}); more != nil {
				p.accept(more)
				for _, s := range more.steps {
					size += float64(s.claim.Request.Part * float64(s.claim.Count))
				}
			}
		}
		return false
	})
	return min(size, o.Size)
}

func (p *Planner) listStuck(rule *Rule) {
	t := &p.together
	if t.rule == rule {
		return
	}
	t.rule, t.stuck, t.total = rule, t.stuck[:0], 0
	for i := range p.plan.Requests {
		r := &p.plan.Requests[i]
		if !p.mayAsk(r) || !r.Preempts() {
			continue
		}
		most := min(r.Remaining(), p.entitled(rule, r, false))
		if most == 0 || (p.plan.Missing(r.App) <= 1 && p.HasFreeRoom(r)) {
			continue
		}
		if t.total += float64(r.Part * float64(most)); len(t.stuck) == 0 || t.stuck[len(t.stuck)-1] != r.App {
			t.stuck = append(t.stuck, r.App)
		}
	}
}

// HoldingUp lists the apps that wait for a known end whose room has gone to a claim that may not wait so long.
func (p *Planner) HoldingUp() (apps []int32) {
	if !p.plan.AnyKnownEnd {
		return nil
	}
	late := map[int32]int32{}
	for i, end := range p.plan.EndsAwaited() {
		c := &p.plan.Claims[i]
		if r := c.Request; end > p.plan.Now.Add(c.Selector.Grace) && takesVictims(p.ruleNamed(c.Selector.Name), r) &&
			end > p.plan.EndOfWait(p.plan.WaitLimit(r), r.PendingSince) {
			late[c.Node] = r.App
		}
	}
	for i := range p.plan.Claims {
		c := &p.plan.Claims[i]
		for v := range p.plan.AwaitedBy(c) {
			if app, found := late[p.plan.Containers[v.Container].Node]; found && app != c.Request.App {
				apps = append(apps, c.Request.App)
			}
		}
	}
	return apps
}
