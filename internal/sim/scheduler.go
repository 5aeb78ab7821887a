package sim

import (
	"slices"
)

// schedule starts what can start. Under the selector lend that is left to the claims.
func (s *simulation) schedule() {
	if !s.changed {
		return
	}
	s.finishMoves()
	if cycle := s.Scheduler.Cycle; cycle > 0 && s.now%cycle != 0 {
		if next := s.now.Truncate(cycle) + cycle; next != s.nextPass {
			s.nextPass = next
			s.at(next, func() { s.changed = true })
		}
	} else if s.Scheduler.Heartbeats {
		s.heartbeats()
	} else if s.Policy.Settings == nil || !slices.Contains(s.Policy.Settings.Selectors, "lend") {
		s.admit()
	}
	s.changed, s.rounds.stale = false, true
	s.assess()
}

// admit has three steps: serve the guarantees, keep room for those that could
// not be served, and lend the rest.
func (s *simulation) admit() {
	for _, n := range s.nodes {
		clear(n.held)
	}
	for _, h := range s.holds {
		h.node.held.Add(h.job.size)
	}
	if s.hasTiers() {
		bound := s.serveUpperTier()
		s.serve(func(j *job) bool { return !bound[j] })
		return
	}
	s.serve(func(j *job) bool { return j.queue.entitles(j.queue.used, j.ask) })
	owed := false
	for _, q := range s.leaves {
		owed = s.reserve(q) || owed
	}
	if !owed || !s.Scheduler.Cautious {
		s.serve(func(*job) bool { return true })
	}
}

// serve starts eligible units one by one, each from the queue that has least of
// its guarantee. A job that does not fit is passed over for those behind it.
func (s *simulation) serve(eligible func(*job) bool) {
	var hopeful []*queue
	for _, q := range s.leaves {
		if q.next = 0; len(q.jobs) > 0 {
			hopeful = append(hopeful, q)
		}
	}
	tooLarge := map[int]bool{}
	for len(hopeful) > 0 {
		neediest := 0
		for i, q := range hopeful {
			if s.fullness(q) < s.fullness(hopeful[neediest]) {
				neediest = i
			}
		}
		if !s.startNext(hopeful[neediest], eligible, tooLarge) {
			hopeful = slices.Delete(hopeful, neediest, neediest+1)
		}
	}
}

func (s *simulation) startNext(q *queue, eligible func(*job) bool, tooLarge map[int]bool) bool {
	for ; q.next < len(q.jobs); q.next++ {
		j := q.jobs[q.next]
		if len(j.waiting) == 0 || tooLarge[j.shape] && !s.usesOwnHolds(j) || !eligible(j) || !q.allows(j.ask) {
			continue
		}
		nodes := s.place(j)
		if nodes == nil {
			tooLarge[j.shape] = true
			continue
		}
		s.start(j.waiting[0], nodes)
		// It found room without its claim, so what was held for it is free again.
		for j.claimed > len(j.waiting)*j.Width() {
			s.release(j, nil).held.Sub(j.size)
			clear(tooLarge)
		}
		return true
	}
	return false
}

// fullness is the largest fraction that q uses of any guarantee. Queues with
// none come after all others, by what they use.
func (s *simulation) fullness(q *queue) float64 {
	fullest := -1.0
	for r, guaranteed := range q.guaranteed {
		if guaranteed > 0 {
			fullest = max(fullest, float64(q.used[r])/float64(guaranteed))
		}
	}
	if fullest < 0 {
		return 1e12 + float64(q.used[s.measure])
	}
	return fullest
}

// reserve stops lending the nodes that are nearest to fitting what q is owed
// and has no claim for, as YARN's reservations do. Without it, a policy that
// makes no claims would see all the room that it frees lent straight back.
// It reports whether q is owed any.
func (s *simulation) reserve(q *queue) (owed bool) {
	promised := slices.Clone(q.used)
	for _, j := range q.jobs {
		promised.AddTimes(j.size, int64(j.claimed))
	}
	for _, j := range q.jobs {
		for range len(j.waiting) - j.claimed/j.Width() {
			if !q.entitles(promised, j.ask) || !q.allows(j.ask) {
				break
			}
			promised.Add(j.ask)
			owed = true
			var nodes []*node
			if s.Policy.Newest {
				nodes = s.takeNewest(j)
			}
			if nodes == nil && !s.Scheduler.NoReservations {
				nodes = nearestFit(j)
			}
			if nodes == nil {
				break
			}
			for _, n := range nodes {
				n.held.Add(j.size)
			}
		}
	}
	return owed
}
