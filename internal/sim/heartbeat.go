package sim

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/wire"
)

// heartbeats gives each node one container at a time, as YARN's CapacityScheduler does, until nothing more can start.
func (s *simulation) heartbeats() {
	for again := true; again; {
		again = false
		for _, n := range s.nodes {
			again = n.takesWork() && s.heartbeat(n) || again
		}
	}
	if s.Policy.Search == OnReservedNodes {
		s.clearReservedNodes()
	}
}

// heartbeat reports whether it started a container on n, or changed n's reservation.
func (s *simulation) heartbeat(n *node) bool {
	switch j := s.keptFor(n); {
	case j == nil:
		return n.free[s.measure] > 0 && s.offer(n)
	case n.reserved != nil && (j != n.reserved || len(s.reservations(j)) > len(j.waiting)):
		n.reserved = nil
	case n.free.Holds(j.size) > 0:
		s.startOn(j, n)
	default:
		return false
	}
	return true
}

// keptFor is the job that has n to itself. A claim displaces the scheduler's own reservation.
func (s *simulation) keptFor(n *node) *job {
	if i := slices.IndexFunc(s.holds, func(h hold) bool { return h.node == n }); i >= 0 {
		return s.holds[i].job
	}
	return n.reserved
}

func (s *simulation) reservations(j *job) []*node {
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return s.keptFor(n) != j })
}

// offer gives n to the first job of the neediest queue, or reserves it. Reservations count as
// used, and a job for which the whole cluster lacks room stops all those behind it.
func (s *simulation) offer(n *node) bool {
	used, headroom := s.usedOrReserved()
	queues := slices.Clone(s.leaves)
	slices.SortStableFunc(queues, func(a, b *queue) int {
		return cmp.Compare(used[a]*b.guaranteed[s.measure], used[b]*a.guaranteed[s.measure])
	})
	for _, q := range queues {
		for _, j := range q.jobs {
			if len(j.waiting) == 0 || !q.allows(j.ask) {
				continue
			}
			reserved, size := s.reservations(j), j.size[s.measure]
			switch {
			case size > headroom+size*int64(len(reserved)):
				return false
			case n.free.Holds(j.size) > 0:
				if size > headroom {
					reserved[0].reserved = nil
				}
				s.startOn(j, n)
				return true
			case size <= headroom && len(reserved) < len(j.waiting):
				n.reserved = j
				return true
			}
		}
	}
	return false
}

// usedOrReserved is in the measured resource, for each leaf. headroom is the rest of the cluster.
func (s *simulation) usedOrReserved() (used map[*queue]int64, headroom int64) {
	used = map[*queue]int64{}
	for _, n := range s.nodes {
		headroom += n.capacity[s.measure]
		if j := s.keptFor(n); j != nil {
			used[j.queue] += j.size[s.measure]
		}
	}
	for _, q := range s.leaves {
		used[q] += q.used[s.measure]
		headroom -= used[q]
	}
	return used, headroom
}

func (s *simulation) startOn(j *job, n *node) {
	if s.keptFor(n) == j && n.reserved == nil {
		s.release(j, n)
	}
	n.reserved = nil
	s.start(j.waiting[0], []*node{n})
	for j.claimed > len(j.waiting) {
		s.release(j, nil)
	}
}

// clearReservedNodes kills the newest borrowers on each node that is reserved within a guarantee.
func (s *simulation) clearReservedNodes() {
	for _, n := range s.nodes {
		if j := n.reserved; j != nil && j.queue.entitles(j.queue.used, j.ask) {
			s.takeNewest(j.confinedTo(domain{n}))
		}
	}
}

// describeReservations gives Hadoop's policy its view of j. With its selectors on, a reserved container also counts as pending.
func (s *simulation) describeReservations(j *job, app *wire.App) {
	reserved := s.reservations(j)
	for _, n := range reserved {
		app.Containers = append(slices.Clip(app.Containers), wire.Container{
			ID: j.ID + "@" + n.spec.ID, Node: n.spec.ID, Resources: j.Size, StartedAt: s.clock(s.now), State: wire.StateReserved,
		})
	}
	if s.Policy.Search == OnReservedNodes {
		return
	}
	if len(reserved) >= len(j.waiting) {
		app.Requests = nil
	} else {
		app.Requests[0].Count -= int64(len(reserved))
	}
}
