package claim

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/internal/selector/search"
)

// These reasons are for a request that may claim, and finds no room that it may have.

func (w *whyNot) keptBack() bool {
	p, r := w.plan, w.request
	if p.Lendable(r) > 0 || !w.planner.HasFreeRoom(r) && !slices.ContainsFunc(w.planner.rules, func(rule *Rule) bool {
		q := w.planner.query(attempt{rule: rule}, r)
		q.AnyWillDo = true
		return takesVictims(rule, r) && w.planner.entitled(rule, r, false) > 0 && w.planner.waitOf(w.unit) == nil && w.planner.nodes.Best(&q) != nil
	}) {
		return false
	}
	in, kept, queue := p.LendingLimitInTheWay(r)
	u := w.usage()
	w.sayBound(u, r.Leaf, in, isGuaranteed, u.Stated.Row(r.Leaf)[in], u.Held(r.Leaf, in))
	w.sayNeeds(in, r.Size[in]).Add(", but only ", p.Figure(in, p.FreeRoom(r.Partition)[in]), " is free and lending limits keep ", p.Figure(in, kept),
		" idle; queue ", p.Queues[queue].Name, " lends at most ", p.Figure(in, u.Guaranteed.Row(queue)[in]-u.KeptBack.Row(queue)[in]))
	return true
}

func (w *whyNot) undone() bool {
	until := w.plan.DiscretionPausedUntil(w.request.App)
	if until == cluster.Unset || w.planner.waitOf(w.unit) != nil || w.withLifted(func(q *search.Query, rule *Rule) {
		*q = w.planner.query(attempt{rule: rule, reach: w.planner.widest(rule, w.request), unpaused: true}, w.request)
		q.AnyWillDo = true
	}) == nil {
		return false
	}
	w.until = until
	w.text.Add("other jobs have been told to make room for this app ").Number(round.UndoneToPause).
		Add(" times or more, and it did not start or was then preempted itself, so for another ").Seconds(until.SecondsSince(w.plan.Now)).
		Add(" it takes only what is borrowed from its queue's guarantee")
	return true
}

// onlyBorrows reports whether the only rules that entitle the request take no victims.
func (w *whyNot) onlyBorrows() bool {
	return w.planner.Entitled(w.request, false) > 0 &&
		!slices.ContainsFunc(w.planner.rules, func(rule *Rule) bool {
			return rule.Means != FreeRoom && w.planner.entitled(rule, w.request, false) > 0
		})
}

func (w *whyNot) notPreempting() bool {
	if wait := w.planner.waitOf(w.unit); wait != nil {
		w.until, w.wait = wait.until, &wait.Wait
		w.sayWait(wait)
		return true
	}
	if w.request.Preempts() || w.onlyBorrows() {
		return false
	}
	w.text.Add("there is not enough free room for ")
	if w.saySize(); w.request.NoPreempt {
		w.text.Add(", and this request may not stop other jobs (noPreempt)")
		return true
	}
	w.until = w.request.PatientUntil
	w.text.Add(", and a request waits ", w.plan.Policy.Patience.String(), " before other jobs are stopped for it; this one has ").
		Seconds(w.until.SecondsSince(w.plan.Now)).Add(" to go")
	return true
}

func (w *whyNot) sayWait(wait *wait) {
	p := w.plan
	if w.text.Add("the cheapest way to make room is to stop "); wait.Count == 1 {
		w.text.Add("1 container and lose its ")
	} else {
		w.text.Number(wait.Count).Add(" containers that would each lose up to ")
	}
	w.text.Seconds(wait.Longest).Add(" of work, which is too much for a request of this size, so it waits for cheaper room; it has waited ").
		Seconds(wait.waited).Add(" of at most ").Seconds(wait.LimitSeconds)
	switch q, in := wait.limit.Queue, wait.limit.Resource; {
	case !p.Waiting(w.request.Leaf).Adapts:
		w.text.Add(", the maxWait that is set")
	case q != cluster.None:
		u := w.request.Stated.Quota.Usage
		w.text.Add(", since queue ", p.Queues[q].Name, " already runs ", p.Quantity(in, u.AtStart.Row(q)[in]), " of its guaranteed ", p.Figure(in, u.Stated.Row(q)[in]))
	case wait.limit.Duration < p.Policy.MaxWait:
		w.text.Add(", since queue ", w.request.Claimant.Queue, " runs nothing of this kind yet")
	}
	w.text.Add(", and takes its room in ").Seconds(wait.until.SecondsSince(p.Now)).Add(" at the latest")
}

// withLifted returns victims that would serve the request on other terms, or nil.
func (w *whyNot) withLifted(lift func(*search.Query, *Rule)) *search.Set {
	for _, rule := range w.planner.rules {
		if w.planner.mayAsk(w.request) && w.planner.entitled(rule, w.request, false) > 0 {
			q := w.planner.query(attempt{rule: rule, order: w.planner.costs.FirstOrder(), reach: w.planner.widest(rule, w.request)}, w.request)
			lift(&q, rule)
			if found := w.planner.victims(rule, &q, w.planner.nodes.Best); found != nil {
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
	found := w.withLifted(func(q *search.Query, _ *Rule) { q.Limited, q.AnyWillDo = false, true })
	if found == nil || len(found.Victims) == 0 {
		return false
	}
	limit, left := w.plan.RoundLimit(w.request.Partition), w.plan.LimitLeft(w.request.Partition)
	added := slices.Clone(left)
	w.plan.Try(func() bool {
		w.plan.Add(plan.Claim{Request: w.request, Node: found.Node}, found.Victims)
		added.Sub(left)
		return false
	})
	if left.Lacks(added) == 0 {
		return false
	}
	r := left.Lacks(added).First()
	w.text.Add("the round limit lets ", w.plan.Quantity(r, limit[r]), " be preempted at once; ", w.plan.Figure(r, limit[r]-left[r]),
		" of that is in use, and room for this request would take ", w.plan.Figure(r, added[r]), " more")
	return true
}

func (w *whyNot) pastBudget() bool {
	p := w.plan
	if len(p.Budgets) == 0 {
		return false
	}
	found := w.withLifted(func(q *search.Query, _ *Rule) { q.Lifted = search.Budgets })
	if found == nil {
		return false
	}
	needed := map[int32]int64{}
	for _, v := range found.Victims {
		uses := []cost.BudgetUse{{Budget: p.Containers[v.Container].Budget, Count: 1}}
		if v.Whole {
			uses = w.planner.costs.Whole(p.Containers[v.Container].App, w.request.Partition, cost.ByCost, p.Policy.Grace).Budgets
		}
		for _, use := range uses {
			if needed[use.Budget] += use.Count; use.Budget != cluster.None && needed[use.Budget] > p.BudgetLeft[use.Budget] {
				budget := p.Budgets[use.Budget]
				w.budget = budget.Name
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
	found := w.withLifted(func(q *search.Query, _ *Rule) { q.Lifted, q.Order = search.MinRuntime, cost.Soonest })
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
		w.text.Add("every matching node is cordoned or draining (matching nodes: ").Number(int64(request.Nodes.Len())).Add(")")
		return true
	case w.onlyBorrows():
		w.text.Add("no matching node has ")
		w.saySize().Add(" free (matching nodes: ").Number(int64(len(request.Nodes.Open))).Add("), and nothing is stopped for a request that would borrow")
		return true
	}
	w.text.Add("no matching node has ")
	w.saySize().Add(" free, or enough containers that may be stopped for it (matching nodes: ").Number(int64(len(request.Nodes.Open))).
		Add("); the others are protected, or within their queue's share")
	if w.planner.gatherer.Any(request.Partition) {
		w.text.Add(", or on nodes where room is gathering for an earlier request")
	}
	if fence := p.Tree.Fence(request.Leaf); fence != cluster.None {
		w.text.Add(", or outside the fence of queue ", p.Queues[fence].Name)
	}
	if parent, u := p.Tree.Parent(request.Leaf), w.usage(); parent != cluster.None {
		for r := range (request.Held & u.Governed).All() {
			if guarantee := u.Stated.Row(parent)[r]; u.Held(parent, r)+request.Size[r] > guarantee {
				w.text.Add("; its parent ")
				w.sayBound(u, parent, r, isGuaranteed, guarantee, u.Held(parent, r))
				w.sayNeeds(r, request.Size[r]).Add(", so it can take room only from its parent's other queues")
				break
			}
		}
	}
	w.sayUngoverned()
	return true
}

// sayUngoverned names a container that only reclaimUngoverned would take.
func (w *whyNot) sayUngoverned() {
	p := w.plan
	if p.Policy.ReclaimUngoverned || !w.usage().HasUngoverned {
		return
	}
	found := w.withLifted(func(q *search.Query, rule *Rule) {
		if rule.LastResort != nil {
			q.Permission = rule.LastResort(w.request, true)
		}
		q.AnyWillDo = true
	})
	for i := 0; found != nil && i < len(found.Victims); i++ {
		c := &p.Containers[found.Victims[i].Container]
		if held := p.Held[c.Shape]; held&w.usage().Governed == 0 && !c.Opportunistic {
			w.text.Add("; container ", c.ID, " of queue ", p.QueueName(p.Apps[c.App].Queue), " is in the way with ", p.Amounts(p.Shapes[c.Shape], held),
				", which no guarantee covers, and only the setting reclaimUngoverned would let it be stopped")
			return
		}
	}
}
