package selector

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
)

// strikesToPause is how often an app may fail to use its room before it gets no
// claims for a while. It guards against placement rules that the snapshot does
// not show, which would otherwise have victims killed for nothing, again and again.
const strikesToPause = 2

type strikes struct {
	count int
	// until is the end of the pause, if paused is set.
	until  cluster.Instant
	paused bool
	// struck and cleared are about this round.
	struck, cleared bool
}

func (s *strikes) pausedAt(now cluster.Instant) bool { return s.paused && now < s.until }

func (p *planner) recallStrikes() {
	for _, remembered := range p.Memory.Strikes {
		if app := p.FindApp(remembered.App); app != cluster.None {
			s := &p.apps[app].strikes
			s.until, s.paused = remembered.Until, remembered.Until != cluster.Unset
			if !p.startedAny(app) {
				s.count = remembered.Count
			}
		}
	}
}

// startedAny reports whether a container of the app has started since the last round.
func (p *planner) startedAny(app int32) bool {
	s, span := &p.apps[app].strikes, p.Apps[app].Containers
	for i := span.Start; i < span.End && !s.cleared; i++ {
		s.cleared = p.startedSinceLastRound(&p.Containers[i])
	}
	return s.cleared
}

// strike drops a claim, and counts it against its app at most once a round.
func (p *planner) strike(c *carried) {
	c.struck = true
	s := &p.apps[c.app].strikes
	if s.struck {
		return
	}
	if s.struck = true; p.startedAny(c.app) {
		return
	}
	if s.count++; s.count >= strikesToPause {
		s.count, s.until, s.paused = 0, p.Now.Add(p.Policy.Backoff), true
	}
}

// nextStrikes keeps the pause of an app that is briefly out of the snapshot.
func (p *planner) nextStrikes() []memory.Strikes {
	var next []memory.Strikes
	for app := range p.apps {
		s := &p.apps[app].strikes
		if s.pausedAt(p.Now) {
			next = append(next, memory.Strikes{App: p.Apps[app].ID, Count: s.count, Until: s.until})
		} else if s.count > 0 {
			next = append(next, memory.Strikes{App: p.Apps[app].ID, Count: s.count, Until: cluster.Unset})
		}
	}
	for _, remembered := range p.Memory.Strikes {
		if p.Now < remembered.Until && p.FindApp(remembered.App) == cluster.None {
			next = append(next, remembered)
		}
	}
	return next
}
