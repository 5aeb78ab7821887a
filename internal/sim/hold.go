package sim

import (
	"fmt"
	"slices"

	"github.com/preemptd/preemptd/wire"
)

// hold is room that is kept on a node for one container.
type hold struct {
	job       *job
	node      *node
	gathering bool
	// mover is the task that is to restart here. Such a hold is not one of the job's claimed.
	mover *unit
}

// hold replaces the holds with those of claims, and starts the ones that are ready.
func (s *simulation) hold(claims []wire.Claim) error {
	for _, h := range s.holds {
		h.job.claimed = 0
	}
	s.holds = s.holds[:0]
	ready := map[*job][]*node{}
	for _, claim := range claims {
		j, n := s.jobByID[claim.App], s.nodeByID[claim.Node]
		if mover := s.containers[claim.Request]; mover != nil && n != nil {
			if !mover.job.Movable || !mover.job.accepts(n) {
				return fmt.Errorf("it moves %q to %q, where it may not go", claim.Request, claim.Node)
			}
			s.holds = append(s.holds, hold{job: mover.job, node: n, mover: mover})
			continue
		}
		if j == nil || n == nil || !n.open() || j.claimed+int(claim.Count) > len(j.waiting)*j.Width() {
			return fmt.Errorf("it holds room on %q for more than %q is waiting for", claim.Node, claim.App)
		}
		for i := range claim.Count {
			s.holds = append(s.holds, hold{job: j, node: n, gathering: claim.Gathering})
			j.claimed++
			if i >= claim.Ready {
				continue
			}
			if ready[j] = append(ready[j], n); len(ready[j]) < j.Width() {
				continue
			}
			if err := s.startClaim(j, claim.Alternative, ready[j]); err != nil {
				return err
			}
			ready[j] = nil
		}
	}
	return nil
}

func (s *simulation) startClaim(j *job, alternative int64, nodes []*node) error {
	if !j.allowsTogether(alternative, nodes) {
		if s.Scheduler.Withhold {
			return nil
		}
		return fmt.Errorf("it calls a claim of %q ready on the wrong card, or on several racks", j.ID)
	}
	u := j.waiting[0]
	s.start(u, nodes)
	for _, n := range nodes {
		s.release(j, n)
		if slices.Min(n.free) < 0 {
			return fmt.Errorf("it calls a claim of %q ready, but %q has no room for it", j.ID, n.spec.ID)
		}
		if len(n.drains) > 0 && (!s.statesLimit(j) || u.endsBy > n.drains[0]) {
			return fmt.Errorf("it calls a claim of %q ready, but %q drains before it would end", j.ID, n.spec.ID)
		}
	}
	return nil
}

// finishMoves restarts each task that has left its node in the room that is held for it.
func (s *simulation) finishMoves() {
	s.holds = slices.DeleteFunc(s.holds, func(h hold) bool {
		u := h.mover
		if u == nil || u.phase != waiting && u.phase != finished || slices.Contains(u.job.requeued, u) {
			return false
		}
		if u.phase == waiting && h.node.takesWork() && h.node.free.Holds(u.job.size) > 0 {
			s.start(u, []*node{h.node})
			s.tally.moves++
		}
		return true
	})
}

// release drops one of j's holds, on n or, if n is nil, on any node.
func (s *simulation) release(j *job, n *node) *node {
	i := slices.IndexFunc(s.holds, func(h hold) bool { return h.job == j && h.mover == nil && (n == nil || h.node == n) })
	n = s.holds[i].node
	s.holds = slices.Delete(s.holds, i, i+1)
	j.claimed--
	return n
}
