package claim

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/recall"
	"github.com/preemptd/preemptd/internal/selector/search"
	"github.com/preemptd/preemptd/wire"
)

// whyNot finds the reason for leaving one request unserved.
type whyNot struct {
	planner *Planner
	plan    *plan.Plan
	request *plan.Request
	text    *round.Text
	// until is set by a reason for which waiting will help.
	until cluster.Instant
}

// reasons are tried in order. One that applies writes its message, and no other writes anything.
var reasons = []struct {
	code    wire.Reason
	applies func(*whyNot) bool
}{
	{wire.NeverFits, (*whyNot).neverFits},
	{wire.OverMax, (*whyNot).overMax},
	{wire.OverShare, (*whyNot).overShare},
	{wire.InBackoff, (*whyNot).inBackoff},
	{wire.NotPreempting, (*whyNot).notPreempting},
	{wire.GangIncomplete, (*whyNot).gangIncomplete},
	{wire.RoundLimit, (*whyNot).pastRoundLimit},
	{wire.OverBudget, (*whyNot).pastBudget},
	{wire.MinRuntime, (*whyNot).tooYoung},
	{wire.NoRoom, (*whyNot).noRoom},
}

func (p *Planner) unserved() []wire.Unserved {
	list, w := []wire.Unserved{}, &whyNot{planner: p, plan: p.plan, text: &p.text}
	for i := 0; i < len(p.plan.Requests) && p.ctx.Err() == nil; i++ {
		r := &p.plan.Requests[i]
		if r.Remaining() == 0 || p.plan.Withdrawn(r) {
			continue
		}
		w.request, w.until = r, cluster.Unset
		for _, reason := range reasons {
			if reason.applies(w) {
				list = append(list, wire.Unserved{
					App: r.Claimant.App, Request: r.Claimant.Request, Queue: r.Claimant.Queue, Count: r.Remaining(),
					Reason: reason.code, Message: p.text.Add(".").Done(), Until: w.until.Time(),
				})
				break
			}
		}
	}
	return list
}

func (w *whyNot) usage() *plan.Usage { return &w.plan.Usage[w.request.Partition] }

func (w *whyNot) saySize() *round.Text {
	return w.text.Amounts(w.plan.Resources, w.request.Size, w.request.Held)
}

// sayHeld writes "queue ads has 4 gpu", counting this round's claims and victims.
func (w *whyNot) sayHeld(queue int32, r int) *round.Text {
	w.text.Add("queue ", w.plan.Queues[queue].Name, " has ").Number(w.usage().Held(queue, r)).Add(" ", w.plan.Resources[r])
	if claimed := w.usage().Claimed.Row(queue)[r]; claimed > 0 {
		w.text.Add(" (").Number(claimed).Add(" of that claimed)")
	}
	return w.text
}

func (w *whyNot) neverFits() bool {
	if w.plan.CouldFit(w.request) {
		return false
	}
	if matching := w.request.Nodes.Len(); matching > 0 {
		w.text.Add("no matching node could hold ")
		w.saySize().Add(", even if it were empty (matching nodes: ").Number(int64(matching)).Add(")")
	} else {
		w.text.Add("no node matches this request's partition, nodeSelector and nodes (nodes in the cluster: ").Number(int64(len(w.plan.Nodes))).Add(")")
	}
	return true
}

func (w *whyNot) overMax() bool {
	if w.plan.UnderMax(w.request) > 0 {
		return false
	}
	m := w.plan.MaximaInTheWay(w.request)[0]
	w.sayHeld(m.Queue, m.Resource).Add(" of a max of ").Number(w.usage().Max.Row(m.Queue)[m.Resource]).
		Add(", and each container needs ").Number(w.request.Size[m.Resource])
	return true
}

func (w *whyNot) overShare() bool {
	request, u := w.request, w.usage()
	if slices.ContainsFunc(w.planner.rules, func(rule Rule) bool { return rule.Entitled(request, false) > 0 }) {
		return false
	}
	tested := u.FairTested(request.Held)
	if tested == 0 {
		w.text.Add("this request asks for 0 of every resource, so there is no room to hold for it")
		return true
	}
	r := tested.First()
	for other := range tested.All() {
		if u.Held(request.Leaf, other)+request.Size[other] > u.Guaranteed.Row(request.Leaf)[other] {
			r = other
			break
		}
	}
	w.sayHeld(request.Leaf, r).Add(", a guarantee of ").Number(u.Guaranteed.Row(request.Leaf)[r]).
		Add(" and a fair share of ").Number(u.Fair.Row(request.Leaf)[r]).
		Add("; none of the policy's selectors lets it claim ").Number(request.Size[r]).Add(" more, so it waits for the scheduler to find it idle room")
	if until := w.planner.recalled.PausedUntil(request.App); until != cluster.Unset {
		w.text.Add("; the app is also in backoff for another ").Seconds(until.SecondsSince(w.plan.Now))
	}
	return true
}

func (w *whyNot) inBackoff() bool {
	if w.until = w.planner.recalled.PausedUntil(w.request.App); w.until == cluster.Unset {
		return false
	}
	w.text.Add("room was held for this app ").Number(recall.StrikesToPause).Add(" times and it did not start there, so it gets no claims for another ").
		Seconds(w.until.SecondsSince(w.plan.Now)).Add("; it may have a placement rule that the snapshot does not show")
	return true
}

func (w *whyNot) notPreempting() bool {
	if w.request.Preempts() {
		return false
	}
	w.text.Add("there is not enough free room for ")
	if w.saySize(); w.request.NoPreempt {
		w.text.Add(", and this request has noPreempt")
		return true
	}
	w.until = w.request.PatientUntil
	w.text.Add(", and a request waits ", w.plan.Policy.Patience.String(), " before it takes victims; this one has ").
		Seconds(w.until.SecondsSince(w.plan.Now)).Add(" to go")
	return true
}

func (w *whyNot) gangIncomplete() bool {
	app := w.request.App
	missing := w.plan.Missing(app)
	if missing == 0 {
		return false
	}
	var asked int64
	for _, member := range w.plan.RequestsOf(app) {
		if asked = resource.SaturatingAdd(asked, member.Count); asked >= missing {
			break
		}
	}
	w.text.Add("this gang is ").Number(missing).Add(" short of its minimum of ").Number(w.plan.Apps[app].MinContainers).Add(" containers")
	if asked < missing {
		w.text.Add(" and asks for only ").Number(asked).Add(", so no room is held for it")
	} else {
		w.text.Add(", and they cannot all be given room at once, so none is")
	}
	return true
}

// withLifted returns victims that would serve the request on other terms, or nil.
func (w *whyNot) withLifted(lift func(*search.Query)) *search.Set {
	for _, rule := range w.planner.rules {
		if w.planner.mayAsk(w.request) && rule.Entitled(w.request, false) > 0 {
			q := w.planner.query(rule, w.request)
			lift(&q)
			if found := w.planner.nodes.Best(&q); found != nil {
				return found
			}
		}
	}
	return nil
}

func (w *whyNot) pastRoundLimit() bool {
	if !w.plan.Limited(w.request) {
		return false
	}
	found := w.withLifted(func(q *search.Query) { q.Limited, q.AnyWillDo = false, true })
	if found == nil || len(found.Victims) == 0 {
		return false
	}
	limit, left := w.plan.RoundLimit(w.request.Partition), w.plan.LimitLeft(w.request.Partition)
	r := cmp.Or(left.Lacks(w.plan.Size(found.Victims[0].Container)), found.Lacks, w.request.Held).First()
	w.text.Add("its victims would pass the round limit: ").Number(limit[r]-left[r]).Add(" ", w.plan.Resources[r], " is being preempted already, and at most ").
		Number(limit[r]).Add(" may be at once")
	return true
}

func (w *whyNot) pastBudget() bool {
	p := w.plan
	if len(p.Budgets) == 0 {
		return false
	}
	found := w.withLifted(func(q *search.Query) { q.Lifted = search.Budgets })
	if found == nil {
		return false
	}
	needed := map[int32]int64{}
	for _, v := range found.Victims {
		uses := []cost.BudgetUse{{Budget: p.Containers[v.Container].Budget, Count: 1}}
		if v.Whole {
			uses = w.planner.costs.Whole(p.Containers[v.Container].App, w.request.Partition, cost.ByRank, p.Policy.Grace).Budgets
		}
		for _, use := range uses {
			if needed[use.Budget] += use.Count; use.Budget != cluster.None && needed[use.Budget] > p.BudgetLeft[use.Budget] {
				budget := p.Budgets[use.Budget]
				w.text.Add("making room would bring the disruptions under budget ", budget.Name, " to at least ").
					Number(budget.Allowed - p.BudgetLeft[use.Budget] + needed[use.Budget]).Add(", and it allows ").Number(budget.Allowed)
				return true
			}
		}
	}
	return false
}

func (w *whyNot) tooYoung() bool {
	if !w.plan.AnyMinRuntime {
		return false
	}
	found := w.withLifted(func(q *search.Query) { q.Lifted, q.Order = search.MinRuntime, cost.Soonest })
	if found == nil || found.Price.Rank == 0 {
		return false
	}
	w.until = w.plan.Now + cluster.Instant(found.Price.Rank)
	w.text.Add("the containers that could make room are younger than minRuntime; enough of them can be taken in ").Seconds(w.until.SecondsSince(w.plan.Now))
	return true
}

func (w *whyNot) noRoom() bool {
	p, request := w.plan, w.request
	switch taken := p.App(request.App).TakenWhole; {
	case taken > 0:
		w.text.Add("all ").Number(int64(taken)).Add(" containers of this app are being preempted, so no room is held for more")
		return true
	case len(request.Nodes.Open) == 0:
		w.text.Add("every matching node is cordoned (matching nodes: ").Number(int64(request.Nodes.Len())).Add(")")
		return true
	}
	w.text.Add("no matching node has ")
	w.saySize().Add(" free, or enough containers that this request may take (matching nodes: ").Number(int64(len(request.Nodes.Open))).
		Add("); the others are protected, or within their queue's share")
	if fence := p.Tree.Fence(request.Leaf); fence != cluster.None {
		w.text.Add(", or outside the fence of queue ", p.Queues[fence].Name)
	}
	if parent, u := p.Tree.Parent(request.Leaf), w.usage(); parent != cluster.None {
		for r := range (request.Held & u.Governed).All() {
			if guarantee := u.Guaranteed.Row(parent)[r]; u.Held(parent, r)+request.Size[r] > guarantee {
				w.text.Add("; its parent ")
				w.sayHeld(parent, r).Add(" of a guaranteed ").Number(guarantee).Add(", so the family has no claim on others")
				break
			}
		}
	}
	return true
}
