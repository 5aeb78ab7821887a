package sim

import "slices"

// hasTiers is true of Slurm's own preemption. A job starts in an upper tier, which its queue's guarantee
// limits, or in a lower one. It stays in that tier, whatever its queue comes to use.
func (s *simulation) hasTiers() bool {
	return s.Policy.Search == ByQOS || s.Policy.Search == ByPartition
}

// serveUpperTier starts what fits in each queue's upper tier, and clears nodes for what does not.
// It returns the jobs that will not try the lower tier.
func (s *simulation) serveUpperTier() (bound map[*job]bool) {
	bound, rest := map[*job]bool{}, s.nodes
	for _, q := range s.leaves {
		used, own := s.vector(nil), domain(s.nodes)
		for _, j := range q.jobs {
			for _, u := range j.running {
				if u.upper {
					used.Add(j.ask)
				}
			}
		}
		if s.Policy.Search == ByPartition {
			count := min(int(q.guaranteed[s.measure]/s.nodes[0].capacity[s.measure]), len(rest))
			own, rest = rest[:count], rest[count:]
		}
		for _, j := range q.jobs {
			for _, u := range slices.Clone(j.waiting) {
				if q.entitles(used, j.ask) && s.startUpper(u, own) {
					used.Add(j.ask)
					bound[j] = u.phase == waiting
				}
			}
		}
	}
	return bound
}

// startUpper reports whether u takes up some of its queue's upper tier.
func (s *simulation) startUpper(u *unit, own domain) bool {
	confined := u.job.confinedTo(own)
	if nodes := s.place(confined); nodes != nil {
		s.start(u, nodes)
		u.upper = true
		return true
	}
	nodes := s.takeNewest(confined)
	for _, n := range nodes {
		n.held.Add(confined.size)
	}
	return nodes != nil || s.Policy.Search == ByQOS
}
