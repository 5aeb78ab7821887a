package claim

import (
	"cmp"
	"strings"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/recall"
)

// These reasons hold whatever room the nodes have.

func (w *whyNot) blocked() bool {
	if w.request.Blocked == "" {
		return false
	}
	w.text.Add("the scheduler would not start it now, even with room: ", strings.TrimSuffix(w.request.Blocked, "."))
	return true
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

func (w *whyNot) overCap() bool {
	p, r := w.plan, w.request
	count, limit := p.CapsLeft.Allow(r.Caps, r.App, r.Size)
	if count > 0 {
		return false
	}
	stated, left := &p.Caps[limit], p.CapsLeft.Of(limit)
	w.text.Add("the scheduler's limit ", stated.Name, " lets ")
	allowed, spent := stated.Apps, stated.Apps-left.Apps
	if p.CapsLeft.LetsNoApp(limit, r.App) {
		w.text.Number(allowed).Add(" more jobs start")
	} else {
		in := left.Resources.Lacks(r.Size).First()
		allowed, spent = stated.Resources[in], stated.Resources[in]-left.Resources[in]
		w.text.Number(allowed).Add(" more ", p.Resources[in], " start, and each container needs ").Number(r.Size[in])
	}
	if spent > 0 {
		w.text.Add(", with room already held for ").Number(spent)
	}
	w.text.Add("; stopping other jobs would not help")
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
	guaranteed, pastGuarantee := w.firstPast(cmp.Or(quota.Governed&quota.Usage.Named[request.Leaf], quota.Governed), quota.Usage.Stated)
	fair, pastFair := w.firstPast(quota.Tested, quota.Usage.Fair)
	stated, shares := quota.Usage.Stated.Row(request.Leaf), quota.Usage.Fair.Row(request.Leaf)
	if quota.Governed == 0 {
		w.text.Add("this request asks for ")
		w.saySize().Add(", of which nothing is governed; ")
	}
	if pastGuarantee && (!pastFair || fair != guaranteed) {
		w.sayPassing(guaranteed).Add("guarantee of ").Number(stated[guaranteed]).Add("; ")
	}
	switch first := quota.Tested.First(); {
	case !pastFair:
		w.text.Add("it would stay within its fair share of ").Number(shares[first]).Add(" ", w.plan.Resources[first], ", but ")
	case pastGuarantee && fair == guaranteed:
		w.sayPassing(fair).Add("guarantee of ").Number(stated[fair]).Add(" and its fair share of ").Number(shares[fair]).Add("; ")
	default:
		w.sayPassing(fair).Add("fair share of ").Number(shares[fair]).Add("; ")
	}
	w.text.Add("no selector of the chain claims for it, so it waits for the scheduler to find it idle room")
	if until := w.planner.recalled.PausedUntil(request.App); until != cluster.Unset {
		w.text.Add("; the app is also in backoff for another ").Seconds(until.SecondsSince(w.plan.Now))
	}
	return true
}

// firstPast finds a resource in which the request would take its leaf past a bound.
func (w *whyNot) firstPast(tested resource.Set, bound resource.Table) (r int, found bool) {
	leaf, quota := w.request.Leaf, &w.request.Quota
	for r := range tested.All() {
		if quota.Usage.Promised(leaf, r)+quota.Size[r] > bound.Row(leaf)[r] {
			return r, true
		}
	}
	return 0, false
}

// sayPassing writes what the leaf has and asks for, up to the name of the bound that this passes.
func (w *whyNot) sayPassing(r int) *round.Text {
	leaf, u, size := w.request.Leaf, w.request.Quota.Usage, w.request.Quota.Size
	w.text.Add("queue ", w.request.Claimant.Queue, " has ").Number(u.Promised(leaf, r)).Add(" ", w.plan.Resources[r])
	if claimed := u.Promised(leaf, r) - u.Running.Row(leaf)[r]; claimed > 0 {
		w.text.Add(" (").Number(claimed).Add(" of that claimed)")
	}
	if size[r] == 0 {
		return w.text.Add(", which is past its ")
	}
	return w.text.Add(", and ").Number(size[r]).Add(" more would pass its ")
}

func (w *whyNot) inBackoff() bool {
	if w.until = w.planner.recalled.PausedUntil(w.request.App); w.until == cluster.Unset {
		return false
	}
	w.text.Add("room was held for this app ").Number(recall.StrikesToPause).Add(" times and it did not start there, so it gets no claims for another ").
		Seconds(w.until.SecondsSince(w.plan.Now)).Add("; it may have a placement rule that the snapshot does not show")
	return true
}
