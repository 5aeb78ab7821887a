package selector

import (
	"cmp"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

// excuse is one reason for leaving an ask unserved. If it applies it writes its
// message, and may say until when.
type excuse struct {
	reason  wire.Reason
	applies func(p *planner, a *ask) (until cluster.Instant, ok bool)
}

// The first that applies is given.
var excuses = []excuse{
	{wire.NeverFits, (*planner).neverFits},
	{wire.OverMax, (*planner).overMax},
	{wire.OverShare, (*planner).overShare},
	{wire.InBackoff, (*planner).inBackoff},
	{wire.NotPreempting, (*planner).notPreempting},
	{wire.GangIncomplete, (*planner).gangIncomplete},
	{wire.RoundLimit, (*planner).pastRoundLimit},
	{wire.OverBudget, (*planner).pastBudget},
	{wire.MinRuntime, (*planner).tooYoung},
	{wire.NoRoom, (*planner).noRoom},
}

const never = cluster.Unset

func (p *planner) unserved() []wire.Unserved {
	p.forgetMarkets()
	list := []wire.Unserved{}
	for i := 0; i < len(p.asks) && p.ctx.Err() == nil; i++ {
		a := &p.asks[i]
		if a.remaining() == 0 || p.withdrawn(a) {
			continue
		}
		for _, e := range excuses {
			if until, ok := e.applies(p, a); ok {
				list = append(list, wire.Unserved{
					App: a.claimant.App, Request: a.claimant.Request, Queue: a.claimant.Queue, Count: a.remaining(),
					Reason: e.reason, Message: p.text.Add(".").Done(), Until: until.Time(),
				})
				break
			}
		}
	}
	return list
}

func (p *planner) saySize(a *ask) { p.text.Amounts(p.Resources, a.size, a.held) }

func (p *planner) neverFits(a *ask) (cluster.Instant, bool) {
	if p.pools.couldHold(a.pool, a.size) {
		return never, false
	}
	if matching := len(a.pool.nodes) + len(a.pool.cordoned); matching > 0 {
		p.text.Add("no matching node could hold ")
		p.saySize(a)
		p.text.Add(", even if it were empty (matching nodes: ").Number(int64(matching)).Add(")")
	} else {
		p.text.Add("no node matches this request's partition, nodeSelector and nodes (nodes in the cluster: ").Number(int64(len(p.Nodes))).Add(")")
	}
	return never, true
}

func (p *planner) overMax(a *ask) (cluster.Instant, bool) {
	if p.underMax(a) > 0 {
		return never, false
	}
	u, n := &p.usage[a.Partition], p.needsOf(a)[0]
	p.sayHeld(a, n.queue, n.resource)
	p.text.Add(" of a max of ").Number(u.Max.Row(n.queue)[n.resource]).Add(", and each container needs ").Number(a.size[n.resource])
	return never, true
}

// sayHeld writes "queue ads has 4 gpu", counting this round's claims and victims.
func (p *planner) sayHeld(a *ask, queue int32, r int) {
	u := &p.usage[a.Partition]
	p.text.Add("queue ", p.Queues[queue].Name, " has ").Number(u.held(queue, r)).Add(" ", p.Resources[r])
	if claimed := u.claimed.Row(queue)[r]; claimed > 0 {
		p.text.Add(" (").Number(claimed).Add(" of that claimed)")
	}
}

func (p *planner) overShare(a *ask) (cluster.Instant, bool) {
	if slices.ContainsFunc(p.rules, func(rule claimRule) bool { return rule.allowance(a) > 0 }) {
		return never, false
	}
	u := &p.usage[a.Partition]
	tested := u.FairTested(a.held)
	if tested == 0 {
		p.text.Add("this request asks for 0 of every resource, so there is no room to hold for it")
		return never, true
	}
	r := tested.First()
	for other := range tested.All() {
		if u.held(a.leaf, other)+a.size[other] > u.Guaranteed.Row(a.leaf)[other] {
			r = other
			break
		}
	}
	p.sayHeld(a, a.leaf, r)
	p.text.Add(", a guarantee of ").Number(u.Guaranteed.Row(a.leaf)[r]).Add(" and a fair share of ").Number(u.Fair.Row(a.leaf)[r]).
		Add("; none of the policy's selectors lets it claim ").Number(a.size[r]).Add(" more, so it waits for the scheduler to find it idle room")
	if s := &p.apps[a.App].strikes; s.pausedAt(p.Now) {
		p.text.Add("; the app is also in backoff for another ").Seconds(s.until.SecondsSince(p.Now))
	}
	return never, true
}

func (p *planner) inBackoff(a *ask) (cluster.Instant, bool) {
	s := &p.apps[a.App].strikes
	if !s.pausedAt(p.Now) {
		return never, false
	}
	p.text.Add("room was held for this app ").Number(strikesToPause).Add(" times and it did not start there, so it gets no claims for another ").
		Seconds(s.until.SecondsSince(p.Now)).Add("; it may have a placement rule that the snapshot does not show")
	return s.until, true
}

func (p *planner) notPreempting(a *ask) (cluster.Instant, bool) {
	if a.preempts() {
		return never, false
	}
	p.text.Add("there is not enough free room for ")
	if p.saySize(a); a.noPreempt {
		p.text.Add(", and this request has noPreempt")
		return never, true
	}
	p.text.Add(", and a request waits ", p.Policy.Patience.String(), " before it takes victims; this one has ").
		Seconds(a.patientUntil.SecondsSince(p.Now)).Add(" to go")
	return a.patientUntil, true
}

func (p *planner) gangIncomplete(a *ask) (cluster.Instant, bool) {
	missing := p.missing(a.App)
	if missing == 0 {
		return never, false
	}
	var asked int64
	for _, member := range p.asksOf(a.App) {
		if asked = resource.SaturatingAdd(asked, member.count); asked >= missing {
			break
		}
	}
	p.text.Add("this gang is ").Number(missing).Add(" short of its minimum of ").Number(p.Apps[a.App].MinContainers).Add(" containers")
	if asked < missing {
		p.text.Add(" and asks for only ").Number(asked).Add(", so no room is held for it")
	} else {
		p.text.Add(", and they cannot all be given room at once, so none is")
	}
	return never, true
}

// withLifted returns the victims that would serve a if one protection were lifted, or nil.
func (p *planner) withLifted(a *ask, lifted lift) *solution {
	for _, rule := range p.rules {
		if p.mayAsk(a) && rule.allowance(a) > 0 {
			q := p.newQuery(rule, a, lifted)
			if found := p.find(&q); found != nil {
				return found
			}
		}
	}
	return nil
}

func (p *planner) pastRoundLimit(a *ask) (cluster.Instant, bool) {
	if !p.limited(a) {
		return never, false
	}
	found := p.withLifted(a, liftRoundLimit)
	if found == nil || len(found.victims) == 0 {
		return never, false
	}
	limit, left := p.roundLimit(a.Partition), p.limitLeft.Row(a.Partition)
	size := p.Size(found.victims[0].container)
	r := cmp.Or(left.Lacks(size), found.lacks, a.held).First()
	p.text.Add("its victims would pass the round limit: ").Number(limit[r]-left[r]).Add(" ", p.Resources[r], " is being preempted already, and at most ").
		Number(limit[r]).Add(" may be at once")
	return never, true
}

func (p *planner) pastBudget(a *ask) (cluster.Instant, bool) {
	if len(p.Budgets) == 0 {
		return never, false
	}
	found := p.withLifted(a, liftBudgets)
	if found == nil {
		return never, false
	}
	needed := map[int32]int64{}
	for _, v := range found.victims {
		uses := []budgetUse{{p.Containers[v.container].Budget, 1}}
		if v.whole {
			uses = p.wholeOf(p.Containers[v.container].App, a.Partition, p.Policy.Grace).budgets
		}
		for _, use := range uses {
			if needed[use.budget] += use.count; use.budget != cluster.None && needed[use.budget] > p.budgetLeft[use.budget] {
				budget := p.Budgets[use.budget]
				p.text.Add("making room would bring the disruptions under budget ", budget.Name, " to at least ").
					Number(budget.Allowed - p.budgetLeft[use.budget] + needed[use.budget]).Add(", and it allows ").Number(budget.Allowed)
				return never, true
			}
		}
	}
	return never, false
}

func (p *planner) tooYoung(a *ask) (cluster.Instant, bool) {
	if !p.anyMinRuntime {
		return never, false
	}
	found := p.withLifted(a, liftMinRuntime)
	if found == nil || found.price.rank == 0 {
		return never, false
	}
	wait := wire.Duration(time.Duration(found.price.rank) * time.Microsecond)
	p.text.Add("the containers that could make room are younger than minRuntime; enough of them can be taken in ").
		Seconds(p.Now.Add(wait).SecondsSince(p.Now))
	return p.Now.Add(wait), true
}

func (p *planner) noRoom(a *ask) (cluster.Instant, bool) {
	switch {
	case p.apps[a.App].takenWhole > 0:
		p.text.Add("all ").Number(int64(p.apps[a.App].takenWhole)).Add(" containers of this app are being preempted, so no room is held for more")
		return never, true
	case len(a.pool.nodes) == 0:
		p.text.Add("every matching node is cordoned (matching nodes: ").Number(int64(len(a.pool.cordoned))).Add(")")
		return never, true
	}
	p.text.Add("no matching node has ")
	p.saySize(a)
	p.text.Add(" free, or enough containers that this request may take (matching nodes: ").Number(int64(len(a.pool.nodes))).
		Add("); the others are protected, or within their queue's share")
	if fence := p.tree.fence[a.leaf]; fence != cluster.None {
		p.text.Add(", or outside the fence of queue ", p.Queues[fence].Name)
	}
	if parent := p.tree.parent[a.leaf]; parent != cluster.None {
		u := &p.usage[a.Partition]
		for r := range (a.held & u.Governed).All() {
			if guarantee := u.Guaranteed.Row(parent)[r]; u.held(parent, r)+a.size[r] > guarantee {
				p.text.Add("; its parent ")
				p.sayHeld(a, parent, r)
				p.text.Add(" of a guaranteed ").Number(guarantee).Add(", so the family has no claim on others")
				break
			}
		}
	}
	return never, true
}
