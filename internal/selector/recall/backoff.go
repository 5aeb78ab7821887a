package recall

import (
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
)

// StrikesToPause is how often an app may fail to use its room before it gets no
// claims for a while. It guards against placement rules that the snapshot does
// not show, which would otherwise have victims killed for nothing, again and again.
const StrikesToPause = 2

type strikes struct {
	count int
	// until is the end of the pause, or Unset.
	until cluster.Instant
	// struck and cleared are about this round.
	struck, cleared bool
}

func (r *Round) strikesOf(app int32) *strikes {
	if r.strikes[app] == nil {
		r.strikes[app] = &strikes{until: cluster.Unset}
	}
	return r.strikes[app]
}

// PausedUntil is the end of an app's backoff, or Unset if it is in none.
func (r *Round) PausedUntil(app int32) cluster.Instant {
	if s := r.strikes[app]; s != nil && r.plan.Now < s.until {
		return s.until
	}
	return cluster.Unset
}

func (r *Round) readStrikes() {
	for _, remembered := range r.plan.Memory.Strikes {
		if app := r.plan.FindApp(remembered.App); app != cluster.None {
			s := r.strikesOf(app)
			if s.until = remembered.Until; !r.startedAny(app) {
				s.count = remembered.Count
			}
		}
	}
}

// startedAny reports whether a container of the app has started since the last round.
func (r *Round) startedAny(app int32) bool {
	s, span := r.strikesOf(app), r.plan.Apps[app].Containers
	for i := span.Start; i < span.End && !s.cleared; i++ {
		s.cleared = r.startedSinceLastRound(&r.plan.Containers[i])
	}
	return s.cleared
}

// Strike drops a claim, and counts it against its app at most once a round.
func (r *Round) Strike(c *Claim) {
	c.Struck = true
	s := r.strikesOf(c.App)
	if s.struck {
		return
	}
	if s.struck = true; r.startedAny(c.App) {
		return
	}
	if s.count++; s.count >= StrikesToPause {
		s.count, s.until = 0, r.plan.Now.Add(r.plan.Policy.Backoff)
	}
}

// Strikes are for the next round's memory. An app that is briefly out of the snapshot keeps its pause.
func (r *Round) Strikes() []memory.Strikes {
	p := r.plan
	var next []memory.Strikes
	for _, app := range slices.Sorted(maps.Keys(r.strikes)) {
		if count, until := r.strikes[app].count, r.PausedUntil(app); count > 0 || until != cluster.Unset {
			next = append(next, memory.Strikes{App: p.Apps[app].ID, Count: count, Until: until})
		}
	}
	for _, remembered := range p.Memory.Strikes {
		if p.Now < remembered.Until && p.FindApp(remembered.App) == cluster.None {
			next = append(next, remembered)
		}
	}
	return next
}
