package sim

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
)

// hold is room that is kept on a node for one waiting container.
type hold struct {
	job       *job
	node      *node
	gathering bool
}

// schedule starts what can start, in three steps that are the same under every
// policy: serve the guarantees, keep room for those that could not be served,
// and lend the rest.
func (s *simulation) schedule() {
	if !s.changed {
		return
	}
	for _, n := range s.nodes {
		clear(n.held)
	}
	for _, h := range s.holds {
		h.node.held.Add(h.job.size)
	}
	s.serve(func(j *job) bool { return j.queue.entitles(j.queue.used, j.ask) })
	owed := false
	for _, q := range s.leaves {
		owed = s.reserve(q) || owed
	}
	if !owed || !s.Scheduler.Cautious {
		s.serve(func(*job) bool { return true })
	}
	s.changed, s.rounds.stale = false, true
	s.assess()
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
		if len(j.waiting) == 0 || tooLarge[j.shape] || !eligible(j) || !q.allows(j.ask) {
			continue
		}
		nodes := s.place(j)
		if nodes == nil {
			tooLarge[j.shape] = true
			continue
		}
		s.start(j, nodes)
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

// place finds a node for each container of one unit, or returns nil. It packs:
// of the nodes with room, it takes the fullest.
func (s *simulation) place(j *job) []*node {
	var nodes []*node
	for range j.Width() {
		var best *node
		for _, n := range s.nodes {
			if n.open() && n.shortOf(j.size) == 0 && (best == nil || n.spare(s.measure) < best.spare(s.measure)) {
				best = n
			}
		}
		if best == nil {
			break
		}
		best.held.Add(j.size)
		nodes = append(nodes, best)
	}
	for _, n := range nodes {
		n.held.Sub(j.size)
	}
	if len(nodes) < j.Width() {
		return nil
	}
	return nodes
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
			if s.Scheduler.NoReservations {
				return owed
			}
			for range j.Width() {
				if n := s.nearestFit(j.size); n != nil {
					n.held.Add(j.size)
				}
			}
		}
	}
	return owed
}

func (s *simulation) nearestFit(size resource.Vector) *node {
	var nearest *node
	least := math.Inf(1)
	for _, n := range s.nodes {
		if short := n.shortOf(size); short < least && n.open() && n.couldAlsoHold(size) {
			nearest, least = n, short
		}
	}
	return nearest
}

// release drops one of j's holds, on n or, if n is nil, on any node.
func (s *simulation) release(j *job, n *node) *node {
	i := slices.IndexFunc(s.holds, func(h hold) bool { return h.job == j && (n == nil || h.node == n) })
	n = s.holds[i].node
	s.holds = slices.Delete(s.holds, i, i+1)
	j.claimed--
	return n
}

func (n *node) spare(r int) int64 { return n.free[r] - n.held[r] }

// shortOf is the largest fraction of size, in any resource, that n cannot spare.
func (n *node) shortOf(size resource.Vector) float64 {
	short := 0.0
	for r, amount := range size {
		if amount > 0 && amount > n.spare(r) {
			short = max(short, float64(amount-n.spare(r))/float64(amount))
		}
	}
	return short
}

// couldAlsoHold reports whether n, once empty, has room for size and all that is held.
func (n *node) couldAlsoHold(size resource.Vector) bool {
	for r, amount := range size {
		if amount > n.capacity[r]-n.held[r] {
			return false
		}
	}
	return true
}
