package event

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

// schedule gives each victim its preemption with this round's deadline, and
// counts those that start again.
func (s *stage) schedule(victims []*selector.Victim) (next []memory.Preemption, restarted int64) {
	next = make([]memory.Preemption, len(victims))
	groups := int32(0)
	for i := range victims {
		victim, p := victims[i], &next[i]
		open := s.OpenOf(victim.Container)
		switch {
		case open == nil:
			p.Run, p.Opened, p.Deadline = s.RunOf(victim.Container), s.ID, cluster.Unset
			s.start(p, victim)
		case open.Restart:
			*p = *open.Preemption
			s.start(p, victim)
			restarted++
		default:
			*p = *open.Preemption
			p.Heard = open.Acknowledged
		}
		c := &s.Containers[victim.Container]
		p.Selector, p.Claim = victim.Selector.Name, victim.Claim
		p.Task, p.Started, p.Saved, p.Stateless = c.Task, c.Started, c.Checkpointed, s.Apps[c.App].Stateless
		p.Saves, p.Told, p.Whole = s.Saves(victim.Container), s.Apps[c.App].OnPreempt != cluster.OnPreemptNoop, victim.Whole
		if p.KilledAt == cluster.Unset {
			p.Deadline = max(p.Deadline, victim.NotBefore)
		}
		groups = max(groups, victim.Group)
	}
	if groups > 0 {
		s.align(victims, next, groups)
	}
	return next, restarted
}

// start gives a full grace from now. A deadline never moves earlier.
func (s *stage) start(p *memory.Preemption, victim *selector.Victim) {
	p.Announced, p.WarnedAt, p.KilledAt, p.Heard = s.ID, s.Now, cluster.Unset, false
	p.Deadline = max(p.Deadline, s.Now.Add(s.Grace(victim.Container, victim.Selector.Grace)))
}

// align makes the victims of one group go together: killing some of them early
// would lose work and let nothing start. Late arrivals cannot put one off for ever.
func (s *stage) align(victims []*selector.Victim, next []memory.Preemption, groups int32) {
	type group struct {
		latest  cluster.Instant
		longest wire.Duration
	}
	all := make([]group, groups+1)
	for i := range all {
		all[i].latest = cluster.Unset
	}
	for i := range victims {
		g := &all[victims[i].Group]
		g.latest = max(g.latest, next[i].Deadline)
		g.longest = max(g.longest, s.Grace(victims[i].Container, victims[i].Selector.Grace))
	}
	for i := range victims {
		if g, p := all[victims[i].Group], &next[i]; victims[i].Group != 0 && p.KilledAt == cluster.Unset {
			p.Deadline = max(p.Deadline, min(g.latest, p.WarnedAt.Add(g.longest).Add(g.longest)))
		}
	}
}
