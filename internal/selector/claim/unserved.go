package claim

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/cost"
	"github.com/preemptd/preemptd/internal/selector/gather"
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
	wait  *wire.Wait
	unit  gather.Unit
}

// test is one reason. If it applies it writes its message, and otherwise nothing.
type test struct {
	code    wire.Reason
	applies func(*whyNot) bool
}

// The reasons, in the order in which they are tried.
var (
	stopsByQuota = []test{
		{wire.NeverFits, (*whyNot).neverFits},
		{wire.OverMax, (*whyNot).overMax},
		{wire.OverShare, (*whyNot).overShare},
		{wire.InBackoff, (*whyNot).inBackoff},
	}
	waiting     = test{wire.NotPreempting, (*whyNot).notPreempting}
	stopsByRoom = []test{
		{wire.OverShare, (*whyNot).keptBack},
		waiting,
		{wire.RoundLimit, (*whyNot).pastRoundLimit},
		{wire.OverBudget, (*whyNot).pastBudget},
		{wire.MinRuntime, (*whyNot).tooYoung},
		{wire.NoRoom, (*whyNot).noRoom},
	}
	allStops = slices.Concat(stopsByQuota, stopsByRoom)
)

func (p *Planner) unserved() []wire.Unserved {
	list, w := []wire.Unserved{}, &whyNot{planner: p, plan: p.plan, text: &p.text}
	var why reason
	var explained gather.Unit
	for i := 0; i < len(p.plan.Requests) && p.ctx.Err() == nil; i++ {
		r := &p.plan.Requests[i]
		if r.Remaining() == 0 || p.plan.Withdrawn(r) {
			continue
		}
		if unit := p.unitOf(r); unit != explained || len(list) == 0 {
			explained, why = unit, w.ofUnit(unit)
		}
		list = append(list, wire.Unserved{
			App: r.Claimant.App, Request: r.Claimant.Request, Queue: r.Claimant.Queue, Count: r.Remaining(),
			Reason: why.code, Message: why.message, Until: why.until.Time(), Wait: why.wait,
		})
	}
	return list
}

func (p *Planner) unitOf(r *plan.Request) gather.Unit {
	if p.plan.Missing(r.App) > 0 && p.plan.App(r.App).TakenWhole == 0 {
		return gather.Unit{App: r.App}
	}
	return gather.Unit{App: r.App, Request: r}
}

// ofUnit is the reason of a request or a gang, with what is being gathered for it.
func (w *whyNot) ofUnit(unit gather.Unit) (why reason) {
	w.unit = unit
	w.planner.gatherer.Without(unit, func() {
		if unit.Request == nil {
			why = w.ofGang(unit.App)
		} else {
			why = w.ofRequest(unit.Request)
		}
	})
	w.text.Add(why.message)
	if t := w.plan.App(unit.App).Topologies; t != nil && t.Required != nil {
		if t.Home() == cluster.None {
			w.text.Add("; the app must stay on nodes with one value of the label ", t.Required.Label)
		} else {
			w.text.Add("; the app must stay within ", t.Required.Label, " ", w.plan.Nodes[t.Home()].Labels[t.Required.Label])
		}
	}
	switch since, nodes, restUntil := w.planner.gatherer.Status(unit); {
	case nodes > 0:
		w.text.Add("; room has been gathering for it for ").Seconds(w.plan.Now.SecondsSince(since)).Add(" (nodes: ").Number(int64(nodes)).Add(")")
	case restUntil > w.plan.Now:
		w.text.Add("; the room gathered for it came no nearer and was let go, and it gathers again in ").Seconds(restUntil.SecondsSince(w.plan.Now))
	}
	why.message = w.text.Add(".").Done()
	return why
}

// ofRequest is the reason of the way that comes nearest to being served.
func (w *whyNot) ofRequest(r *plan.Request) (why reason) {
	w.planner.confine([]*plan.Request{r}, w.plan.App(r.App).Topologies.Bounds(), func() {
		for _, way := range w.plan.Ways(r) {
			if own := w.of(way, allStops); own.nearerThan(why) {
				why = own
			}
		}
	})
	return why
}

// of is the first of these reasons that applies to r. Its code is empty if none does.
func (w *whyNot) of(r *plan.Request, tests []test) reason {
	w.request, w.until, w.wait = r, cluster.Unset, nil
	for _, t := range tests {
		if t.applies(w) {
			if r.Alternative > 0 {
				w.text.Add(" (this is for its alternative ").Number(r.Alternative).Add(")")
			}
			return reason{t.code, w.text.Done(), w.until, w.wait}
		}
	}
	return reason{}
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
	request, quota := w.request, &w.request.Quota
	if w.planner.Entitled(request, false) > 0 {
		return false
	}
	if quota.Tested == 0 {
		w.text.Add("this request asks for 0 of every resource, so there is no room to hold for it")
		return true
	}
	if quota.Governed == 0 {
		w.text.Add("this request asks for ")
		w.saySize().Add(", of which nothing is governed; ")
	} else {
		w.sayPast(quota.Governed, quota.Usage.Stated, "guarantee")
	}
	if !w.sayPast(quota.Tested, quota.Usage.Fair, "fair share") {
		w.text.Add("it would stay within its fair share of ").Number(quota.Usage.Fair.Row(request.Leaf)[quota.Tested.First()]).Add(" ", w.plan.Resources[quota.Tested.First()], ", but ")
	}
	w.text.Add("no selector of the chain claims for it, so it waits for the scheduler to find it idle room")
	if until := w.planner.recalled.PausedUntil(request.App); until != cluster.Unset {
		w.text.Add("; the app is also in backoff for another ").Seconds(until.SecondsSince(w.plan.Now))
	}
	return true
}

// sayPast writes how the request would take its leaf past a bound, and reports whether it would.
func (w *whyNot) sayPast(tested resource.Set, bound resource.Table, name string) bool {
	leaf, u, size := w.request.Leaf, w.request.Quota.Usage, w.request.Quota.Size
	for r := range tested.All() {
		if u.Promised(leaf, r)+size[r] <= bound.Row(leaf)[r] {
			continue
		}
		w.text.Add("queue ", w.request.Claimant.Queue, " has ").Number(u.Promised(leaf, r)).Add(" ", w.plan.Resources[r])
		if claimed := u.Promised(leaf, r) - u.Running.Row(leaf)[r]; claimed > 0 {
			w.text.Add(" (").Number(claimed).Add(" of that claimed)")
		}
		if size[r] > 0 {
			w.text.Add(", and ").Number(size[r]).Add(" more would pass its ")
		} else {
			w.text.Add(", which is past its ")
		}
		w.text.Add(name, " of ").Number(bound.Row(leaf)[r]).Add("; ")
		return true
	}
	return false
}

func (w *whyNot) keptBack() bool {
	p, r := w.plan, w.request
	if p.Lendable(r) > 0 || !w.planner.HasFreeRoom(r) && !slices.ContainsFunc(w.planner.rules, func(rule Rule) bool {
		q := w.planner.query(attempt{rule: rule}, r)
		q.AnyWillDo = true
		return takesVictims(rule, r) && rule.Entitled(r, false) > 0 && w.planner.waitOf(w.unit) == nil && w.planner.nodes.Best(&q) != nil
	}) {
		return false
	}
	in, kept, queue := p.LendingLimitInTheWay(r)
	w.sayHeld(r.Leaf, in).Add(" of a guaranteed ").Number(w.usage().Stated.Row(r.Leaf)[in]).Add(" and asks for ").Number(r.Size[in]).
		Add(" more, but the partition has ").Number(p.FreeRoom(r.Partition)[in]).Add(" free and lending limits keep ").Number(kept).
		Add(" idle; the lendingLimit of queue ", p.Queues[queue].Name, " is ").Number(w.usage().Guaranteed.Row(queue)[in] - w.usage().KeptBack.Row(queue)[in])
	return true
}

// onlyBorrows reports whether the only rules that entitle the request take no victims.
func (w *whyNot) onlyBorrows() bool {
	return w.planner.Entitled(w.request, false) > 0 &&
		!slices.ContainsFunc(w.planner.rules, func(rule Rule) bool { return rule.Means() != FreeRoom && rule.Entitled(w.request, false) > 0 })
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
	if wait := w.planner.waitOf(w.unit); wait != nil {
		w.until, w.wait = wait.until, &wait.Wait
		w.text.Add("the cheapest victims would lose as much work as this request does in ").Seconds(wait.LossSeconds).
			Add(", and after a wait of ").Seconds(wait.waited).Add(" it is allowed ").Seconds(wait.AllowedSeconds).
			Add("; it takes the first chance within its allowance, and any victims in ").Seconds(wait.until.SecondsSince(w.plan.Now)).Add(" at the latest")
		return true
	}
	if w.request.Preempts() || w.onlyBorrows() {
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

// withLifted returns victims that would serve the request on other terms, or nil.
func (w *whyNot) withLifted(lift func(*search.Query, Rule)) *search.Set {
	for _, rule := range w.planner.rules {
		if w.planner.mayAsk(w.request) && rule.Entitled(w.request, false) > 0 {
			q := w.planner.query(attempt{rule: rule, order: w.planner.costs.FirstOrder(), ungoverned: w.planner.reclaimsUngoverned(rule)}, w.request)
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
	found := w.withLifted(func(q *search.Query, _ Rule) { q.Limited, q.AnyWillDo = false, true })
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
	w.text.Add("its victims would pass the round limit: ").Number(limit[r]-left[r]).Add(" ", w.plan.Resources[r], " is being preempted already, they would add ").
		Number(added[r]).Add(", and at most ").Number(limit[r]).Add(" may be at once")
	return true
}

func (w *whyNot) pastBudget() bool {
	p := w.plan
	if len(p.Budgets) == 0 {
		return false
	}
	found := w.withLifted(func(q *search.Query, _ Rule) { q.Lifted = search.Budgets })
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
	found := w.withLifted(func(q *search.Query, _ Rule) { q.Lifted, q.Order = search.MinRuntime, cost.Soonest })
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
		w.saySize().Add(" free (matching nodes: ").Number(int64(len(request.Nodes.Open))).Add("), and a request that would borrow takes no victims")
		return true
	}
	w.text.Add("no matching node has ")
	w.saySize().Add(" free, or enough containers that this request may take (matching nodes: ").Number(int64(len(request.Nodes.Open))).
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
				w.sayHeld(parent, r).Add(", and ").Number(request.Size[r]).Add(" more would pass its guarantee of ").Number(guarantee).Add(", so the family has no claim on others")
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
	found := w.withLifted(func(q *search.Query, rule Rule) {
		if rule, applies := rule.(UngovernedRule); applies {
			q.Permission = rule.Ungoverned(w.request)
		}
		q.AnyWillDo = true
	})
	for i := 0; found != nil && i < len(found.Victims); i++ {
		c := &p.Containers[found.Victims[i].Container]
		if held := p.Held[c.Shape]; held&w.usage().Governed == 0 && !c.Opportunistic {
			w.text.Add("; container ", c.ID, " of queue ", p.QueueName(p.Apps[c.App].Queue), " is in the way with ").
				Amounts(p.Resources, p.Shapes[c.Shape], held).Add(" and nothing governed, and only reclaimUngoverned would let it be taken")
			return
		}
	}
}
