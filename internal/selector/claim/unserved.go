package claim

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/gather"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// whyNot finds the reason for leaving one request unserved.
type whyNot struct {
	planner *Planner
	plan    *plan.Plan
	request *plan.Request
	text    *round.Text
	details
	unit gather.Unit
	// supposing is set while the plan has claims that the decision will not, for the first members of a gang.
	supposing bool
}

// test is one reason. If it applies it writes its message, and otherwise nothing.
type test struct {
	code    wire.Reason
	applies func(*whyNot) bool
}

// The reasons, in the order in which they are tried.
var (
	stopsByQuota = []test{
		{wire.Blocked, (*whyNot).blocked},
		{wire.NeverFits, (*whyNot).neverFits},
		{wire.OverMax, (*whyNot).overMax},
		{wire.OverCap, (*whyNot).overCap},
		{wire.OverShare, (*whyNot).overShare},
		{wire.InBackoff, (*whyNot).inBackoff},
	}
	waiting     = test{wire.NotPreempting, (*whyNot).notPreempting}
	stopsByRoom = []test{
		{wire.OverShare, (*whyNot).keptBack},
		{wire.InBackoff, (*whyNot).undone},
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
			Reason: why.code, Message: why.message, Until: why.until.Time(), Wait: why.wait, Budget: why.budget,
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
	w.request, w.details = r, noDetails
	for _, t := range tests {
		if t.applies(w) {
			if r.Alternative > 0 {
				w.text.Add(" (this is for its alternative ").Number(r.Alternative).Add(")")
			}
			return reason{t.code, w.text.Done(), w.details}
		}
	}
	return reason{}
}

func (w *whyNot) usage() *plan.Usage { return &w.plan.Usage[w.request.Partition] }

func (w *whyNot) saySize() *round.Text {
	return w.text.Add(w.plan.Amounts(w.request.Size, w.request.Held))
}

// sayBound writes "queue ads is guaranteed 8 GPUs and uses 4". held counts this round's claims and victims.
func (w *whyNot) sayBound(u *plan.Usage, queue int32, r int, verb string, bound, held int64) *round.Text {
	p, running := w.plan, u.Running.Row(queue)[r]
	switch w.text.Add("queue ", p.Queues[queue].Name, verb, p.Quantity(r, bound)); {
	case w.supposing:
		return w.text.Add(" and would use ", p.Figure(r, held), " with those")
	case held > running:
		return w.text.Add(" and uses ", p.Figure(r, held), ", counting ", p.Figure(r, held-running), " about to start")
	}
	return w.text.Add(" and uses ", p.Figure(r, held))
}

const isGuaranteed = " is guaranteed "

// sayNeeds writes "; this request needs 4".
func (w *whyNot) sayNeeds(r int, size int64) *round.Text {
	switch {
	case w.supposing:
		return w.text.Add("; the next needs ", w.plan.Figure(r, size))
	case w.request.Count > 1 || w.unit.Request == nil:
		return w.text.Add("; each container needs ", w.plan.Figure(r, size))
	}
	return w.text.Add("; this request needs ", w.plan.Figure(r, size))
}
