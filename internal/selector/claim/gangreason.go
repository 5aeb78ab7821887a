package claim

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/gather"
	"github.com/preemptd/preemptd/internal/selector/plan"
	"github.com/preemptd/preemptd/wire"
)

// reason is the answer to why a request is unserved.
type reason struct {
	code    wire.Reason
	message string
	until   cluster.Instant
	wait    *wire.Wait
}

// ofGang is the reason of the member that stops a gang, which all its requests give.
func (w *whyNot) ofGang(app int32) reason {
	p, missing := w.plan, w.plan.Missing(app)
	var asked int64
	var all []*plan.Request
	for i := range p.RequestsOf(app) {
		if r := &p.RequestsOf(app)[i]; r.Remaining() > 0 && !p.Withdrawn(r) {
			asked, all = resource.SaturatingAdd(asked, r.Remaining()), append(all, r)
		}
	}
	short := new(round.Text).Add("this gang is ").Number(missing).Add(" short of its minimum of ").Number(p.Apps[app].MinContainers).Add(" containers").Done()
	stop, placed := w.stoppedByQuota(app, all)
	if stop.code == "" && (asked < missing || w.planner.waits[gather.Unit{App: app}] != nil) {
		if waiting := w.of(all[0], stopsByRoom[:1]); waiting.code != "" {
			return waiting
		}
		return reason{wire.GangIncomplete, short + w.text.Add(" and asks for only ").Number(asked).Add(", so no room is held for it").Done(), cluster.Unset, nil}
	}
	if stop.code == "" {
		stop, placed = w.stoppedByRoom(app)
	}
	if stop.code == "" || stop.code == wire.NoRoom {
		return reason{wire.GangIncomplete, short + ", and they cannot all be given room at once, so none is", cluster.Unset, nil}
	}
	if w.text.Add(short, ", and "); placed > 0 {
		w.text.Add("with claims for ").Number(placed).Add(" of them, ")
	}
	stop.message = w.text.Add(stop.message).Done()
	return stop
}

// stoppedByQuota gives the members claims with no regard to room, and returns the first reason that leaves the gang short.
func (w *whyNot) stoppedByQuota(app int32, members []*plan.Request) (first reason, placed int64) {
	p, missing := w.plan, w.plan.Missing(app)
	rank := func(r reason) int {
		return slices.IndexFunc(stopsByQuota, func(t test) bool { return t.code == r.code })
	}
	p.Try(func() bool {
		for _, r := range members {
			for r.Remaining() > 0 && p.Missing(app) > 0 {
				if stop := w.of(r, stopsByQuota); stop.code != "" {
					if first.code == "" || rank(stop) < rank(first) {
						first, placed = stop, missing-p.Missing(app)
						first.message = "request " + r.Claimant.Request + " is stopped: " + stop.message
					}
					break
				}
				var entitled int64
				for _, rule := range w.planner.rules {
					entitled = max(entitled, rule.Entitled(r, false))
				}
				anywhere := slices.Concat(r.Nodes.Cordoned[:min(len(r.Nodes.Cordoned), 1)], r.Nodes.Open[:min(len(r.Nodes.Open), 1)])[0]
				p.Add(plan.Claim{Request: r, Node: anywhere, Count: min(r.Remaining(), p.Missing(app), entitled, p.UnderMax(r))}, nil)
			}
		}
		if p.Missing(app) == 0 {
			first = reason{}
		}
		return false
	})
	return first, placed
}

// stoppedByRoom places the members under each selector, and returns the reason of the one that stops the furthest try.
func (w *whyNot) stoppedByRoom(app int32) (stop reason, placed int64) {
	p, g, missing := w.plan, w.planner.gangOf(app), w.plan.Missing(app)
	placed = -1
	for _, rule := range w.planner.rules {
		if !g.entitled(rule) {
			continue
		}
		p.Try(func() bool {
			a := attempt{rule: rule, order: w.planner.costs.FirstOrder(), ungoverned: w.planner.reclaimsUngoverned(rule)}
			if _, member := g.placeAll(a, g.members, true, false); member != nil && missing-p.Missing(app) > placed && p.Missing(app) > 0 {
				stop, placed = w.of(member, stopsByRoom), missing-p.Missing(app)
				stop.message = "request " + member.Claimant.Request + " is stopped: " + stop.message
			}
			return false
		})
	}
	return stop, placed
}
