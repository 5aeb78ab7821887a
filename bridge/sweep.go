package bridge

import (
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/preemptd/preemptd/wire"
)

// Sweep is victims that are of use only together: those of one claim, or of all
// a gang's claims. Half a sweep destroys work and starts nothing.
type Sweep struct {
	// Claims are of one app. There are none for the victim of a selector that makes no claims.
	Claims []wire.Claim
	// Victims may be in other sweeps too.
	Victims []*Warning
}

// Sweeps returns those whose time has come: the round kills every victim, each
// has had its grace, and held is true of every claim. held should go by the
// snapshot, so that the scheduler has had a round in which to see the hold.
//
// gang says which apps, as claimants or as victims, are no use in part.
func (ws *Warnings) Sweeps(round *Round, gang func(app string) bool, held func(wire.Claim) bool) []*Sweep {
	var all []*Sweep
	ofGang, claimed := map[string]*Sweep{}, map[string]bool{}
	for _, claim := range round.Decision.Claims {
		s := ofGang[claim.App]
		if s == nil {
			s = &Sweep{}
			all = append(all, s)
		}
		if gang(claim.App) {
			ofGang[claim.App] = s
		}
		s.Claims = append(s.Claims, claim)
		for _, id := range claim.Victims {
			if claimed[id] = true; ws.Open[id] != nil && !slices.Contains(s.Victims, ws.Open[id]) {
				s.Victims = append(s.Victims, ws.Open[id])
			}
		}
	}
	for _, event := range round.Decision.Events {
		if w := ws.Open[event.Container]; w != nil && !claimed[event.Container] {
			all = append(all, &Sweep{Victims: []*Warning{w}})
		}
	}
	return slices.DeleteFunc(all, func(s *Sweep) bool {
		// A gang that keeps gaining containers always has one in its grace. Those go later.
		dueGangs := map[string]bool{}
		for _, w := range s.Victims {
			if gang(w.Event.App) && w.Due(round) {
				dueGangs[w.Event.App] = true
			}
		}
		s.Victims = slices.DeleteFunc(s.Victims, func(w *Warning) bool { return w.Event.Type == wire.Warn && dueGangs[w.Event.App] })
		return len(s.Victims) == 0 || slices.ContainsFunc(s.Victims, func(w *Warning) bool { return !w.Due(round) }) ||
			slices.ContainsFunc(s.Claims, func(claim wire.Claim) bool { return !held(claim) })
	})
}

// Each calls try for several victims at once, and starts no more after one has
// failed. It reports whether all succeeded.
func (s *Sweep) Each(parallel int, try func(*Warning) bool) bool {
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, w := range s.Victims {
		group.Go(func() error {
			if !failed.Load() && !try(w) {
				failed.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait()
	return !failed.Load()
}

// Kill is [Sweep.Each], except that sweeps which share a victim also share one call of stop.
func (s *Sweep) Kill(parallel int, stop func(*Warning) bool) bool {
	return s.Each(parallel, func(w *Warning) bool {
		w.stopping.Do(func() { w.stopped = stop(w) })
		return w.stopped
	})
}
