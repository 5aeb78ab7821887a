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
	details
}

// details are what some reasons have beside their message.
type details struct {
	// until is set where waiting will help.
	until  cluster.Instant
	wait   *wire.Wait
	budget string
}

var noDetails = details{until: cluster.Unset}

// nearness has the reasons of those that are furthest from being served first.
var nearness = []wire.Reason{
	"", wire.Blocked, wire.NeverFits, wire.OverShare, wire.OverCap, wire.OverMax, wire.InBackoff, wire.NoRoom, wire.MinRuntime, wire.OverBudget, wire.RoundLimit, wire.NotPreempting,
}

func (r reason) nearerThan(other reason) bool {
	return slices.Index(nearness, r.code) > slices.Index(nearness, other.code)
}

// ofGang is the reason of the member that stops a gang, which all its requests give.
func (w *whyNot) ofGang(app int32) reason {
	p, missing, all := w.plan, w.plan.Missing(app), &gang{planner: w.planner, app: app}
	var asked int64
	for i := range p.RequestsOf(app) {
		if r := &p.RequestsOf(app)[i]; r.Remaining() > 0 && !p.Withdrawn(r) {
			asked, all.members = resource.SaturatingAdd(asked, r.Remaining()), append(all.members, r)
		}
	}
	short := new(round.Text).Add("this gang is ").Number(missing).Add(" short of its minimum of ").Number(p.Apps[app].MinContainers).Add(" containers").Done()
	var stop reason
	var placed int64
	w.planner.confine(all.members, all.topologies().Bounds(), func() {
		for i, members := range all.lineups() {
			if own, count := w.stoppedByQuota(app, members); i == 0 || (stop.code != "" && (own.code == "" || own.nearerThan(stop))) {
				stop, placed = own, count
			}
		}
	})
	var domains []plan.Domain
	for d := range all.largeEnough() {
		if domains = append(domains, d); !all.exact() {
			break
		}
	}
	switch {
	case domains == nil && asked >= missing && stop.code != wire.NeverFits && stop.code != wire.Blocked:
		return reason{wire.NeverFits, short + ", and no " + all.topologies().Required.Label + " that it may use could hold them, even if it were empty", noDetails}
	case stop.code == "" && (asked < missing || w.planner.waitOf(gather.Unit{App: app}) != nil):
		if waiting := w.of(all.members[0], []test{waiting}); waiting.code != "" {
			return waiting
		}
		return reason{wire.GangIncomplete, short + w.text.Add(" and asks for only ").Number(asked).Add(", so no room is held for it").Done(), noDetails}
	case stop.code == "":
		stop, placed = w.stoppedInDomains(app, domains)
	}
	if stop.code == "" || stop.code == wire.NoRoom {
		return reason{wire.GangIncomplete, short + ", and they cannot all be given room at once, so none is", noDetails}
	}
	if w.text.Add(short); placed > 0 {
		w.text.Add(", and only ").Number(placed).Add(" more could start")
	}
	w.text.Add(": ")
	stop.message = w.text.Add(stop.message).Done()
	return stop
}

// stoppedInDomains is stoppedByRoom for the domain and the lineup that come nearest.
func (w *whyNot) stoppedInDomains(app int32, domains []plan.Domain) (stop reason, placed int64) {
	g := w.planner.gangOf(app)
	for _, d := range domains {
		w.planner.confine(g.members, d, func() {
			for _, members := range g.lineups() {
				// Room that only a lending limit withholds is nearer than none.
				if own, count := w.stoppedByRoom(g, members); (own.nearerThan(stop) && (own.code != wire.NoRoom || stop.code == "")) || (own.code != "" && stop.code == wire.NoRoom) {
					stop, placed = own, count
				}
			}
		})
	}
	return stop, placed
}

// ofMember is the reason of one of a gang's requests, in a trial that began with so many missing.
func (w *whyNot) ofMember(r *plan.Request, tests []test, missing int64) reason {
	w.supposing = w.plan.Missing(r.App) < missing
	why := w.of(r, tests)
	if w.supposing = false; why.code != "" && len(w.plan.RequestsOf(r.App)) > 1 {
		why.message += " (this is for its request " + r.Claimant.Request + ")"
	}
	return why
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
				if stop := w.ofMember(r, stopsByQuota, missing); stop.code != "" {
					if first.code == "" || rank(stop) < rank(first) {
						first, placed = stop, missing-p.Missing(app)
					}
					break
				}
				anywhere := slices.Concat(r.Nodes.Closed[:min(len(r.Nodes.Closed), 1)], r.Nodes.Open[:min(len(r.Nodes.Open), 1)])[0]
				p.Add(plan.Claim{Request: r, Node: anywhere, Count: min(r.Remaining(), p.Missing(app), w.planner.Entitled(r, false), p.UnderMax(r))}, nil)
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
func (w *whyNot) stoppedByRoom(g *gang, members []*plan.Request) (stop reason, placed int64) {
	p, app, missing := w.plan, g.app, w.plan.Missing(g.app)
	placed = -1
	for _, rule := range w.planner.rules {
		if !g.entitledAs(rule, members) {
			continue
		}
		p.Try(func() bool {
			a := attempt{rule: rule, order: w.planner.costs.FirstOrder(), reach: w.planner.widest(rule, members[0])}
			if _, member := g.placeAll(a, members, true, false); member != nil && missing-p.Missing(app) > placed && p.Missing(app) > 0 {
				stop, placed = w.ofMember(member, stopsByRoom, missing), missing-p.Missing(app)
			}
			return false
		})
	}
	return stop, placed
}
