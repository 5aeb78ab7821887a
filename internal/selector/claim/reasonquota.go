package claim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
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
	u := w.usage()
	w.sayBound(u, m.Queue, m.Resource, " may use at most ", u.Max.Row(m.Queue)[m.Resource], u.Held(m.Queue, m.Resource))
	w.sayNeeds(m.Resource, w.request.Size[m.Resource]).Add(", so it waits for the queue's own jobs to end")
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
	var spent string
	if p.CapsLeft.LetsNoApp(limit, r.App) {
		if w.text.Number(stated.Apps).Add(" more jobs start"); stated.Apps > left.Apps {
			spent = strconv.FormatInt(stated.Apps-left.Apps, 10)
		}
	} else {
		in := left.Resources.Lacks(r.Size).First()
		if w.text.Add("another ", p.Quantity(in, stated.Resources[in]), " start, and each container needs ", p.Figure(in, r.Size[in])); stated.Resources[in] > left.Resources[in] {
			spent = p.Figure(in, stated.Resources[in]-left.Resources[in])
		}
	}
	if spent != "" && w.supposing {
		w.text.Add(", with ", spent, " taken by those before it")
	} else if spent != "" {
		w.text.Add(", with room already held for ", spent)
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
	u, leaf := quota.Usage, request.Leaf
	in, past := w.firstPast(cmp.Or(quota.Governed&u.Named[leaf], quota.Governed), u.Stated)
	bound, verb := u.Stated, isGuaranteed
	// The fair share is what stops it only where some selector goes by that.
	if fair, pastFair := w.firstPast(quota.Tested, u.Fair); pastFair && (!past || u.Fair.Row(leaf)[fair] > u.Stated.Row(leaf)[fair]) && w.planner.sharesFairly() {
		in, past, bound, verb = fair, true, u.Fair, " has a fair share of "
	}
	switch {
	case past && quota.Size[in] == 0:
		w.sayBound(u, leaf, in, verb, bound.Row(leaf)[in], u.Promised(leaf, in))
	case past:
		w.sayBound(u, leaf, in, verb, bound.Row(leaf)[in], u.Promised(leaf, in))
		w.sayNeeds(in, quota.Size[in])
	case quota.Governed == 0:
		w.text.Add("this request asks only for ")
		w.saySize().Add(", which no guarantee covers")
	default:
		w.text.Add("this request needs ")
		w.saySize().Add(", and the policy's selectors take no room back for it")
	}
	w.text.Add(", so it waits for room to borrow")
	if until := w.planner.recalled.PausedUntil(request.App); until != cluster.Unset {
		w.text.Add("; it also failed to start in room that was held for it, so none is held for another ").Seconds(until.SecondsSince(w.plan.Now))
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

// sharesFairly reports whether a selector that goes by fair shares is at work.
func (p *Planner) sharesFairly() bool {
	return slices.ContainsFunc(p.rules, func(rule *Rule) bool { return rule.ByFairShare && !rule.Idle })
}

func (w *whyNot) inBackoff() bool {
	if w.until = w.planner.recalled.PausedUntil(w.request.App); w.until == cluster.Unset {
		return false
	}
	w.text.Add("room was held for this app ").Number(recall.StrikesToPause).Add(" times and it did not start there, so none is held for it for another ").
		Seconds(w.until.SecondsSince(w.plan.Now)).Add("; it may have a placement rule that the snapshot does not show")
	return true
}
