package sim

import "slices"

// collect has a gang's member wait idle until it is the last to start.
func (s *simulation) collect(u *unit) {
	s.enter(u, collecting)
	j := u.job
	if len(j.running) < len(j.Tasks) || slices.ContainsFunc(j.running, func(u *unit) bool { return u.phase != collecting }) {
		return
	}
	j.whole = s.now
	for _, member := range j.running {
		s.begin(member)
	}
}

// breakUp stops the rest of a collected gang that has lost a member.
func (s *simulation) breakUp(j *job) {
	if !j.collects {
		return
	}
	for _, member := range j.running {
		if member.phase != collecting {
			s.kill(member)
		}
	}
}

// tellOfGang tells of one run for all the members, when the first of them leaves.
func (s *simulation) tellOfGang(j *job, preempted bool) {
	if j.whole != never && s.Ran != nil {
		s.Ran(Stint{Job: j.ID, Start: j.whole, End: s.now, Preempted: preempted})
	}
	j.whole = never
}
