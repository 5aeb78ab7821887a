package memory

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// Retimed is a copy of m with every time in it passed through move.
func (m Memory) Retimed(move func(cluster.Instant) cluster.Instant) Memory {
	each := func(times ...*cluster.Instant) {
		for _, t := range times {
			*t = move(*t)
		}
	}
	run := func(r *Run) { each(&r.Since) }
	preemption := func(p *Preemption) { each(&p.Since, &p.WarnedAt, &p.Deadline, &p.KilledAt, &p.Started, &p.Saved) }
	edit(&m.Open, preemption)
	edit(&m.Saving, run)
	edit(&m.Offered, run)
	edit(&m.Unreserved, run)
	edit(&m.Unkillable, func(u *Unkillable) { each(&u.Since, &u.Until) })
	edit(&m.Claims, func(c *Claim) { each(&c.ReadySince, &c.Awaits) })
	edit(&m.Strikes, func(s *Strikes) { each(&s.Until) })
	edit(&m.Gatherings, func(g *Gathering) { each(&g.Since, &g.Nearer, &g.RestUntil) })
	edit(&m.Preempted, func(p *Preempted) { each(&p.At) })
	edit(&m.Withdrawn, func(w *Withdrawn) { preemption(&w.Preemption); each(&w.Until) })
	edit(&m.Moves, func(v *Move) { each(&v.Gone) })
	edit(&m.PastUsage, func(u *PastUsage) { each(&u.Since) })
	edit(&m.Ends, func(e *End) { each(&e.Since, &e.At) })
	edit(&m.Undone, func(u *Undone) { each(&u.First, &u.Last, &u.Until) })
	return m
}

func edit[T any](list *[]T, change func(*T)) {
	*list = slices.Clone(*list)
	for i := range *list {
		change(&(*list)[i])
	}
}
