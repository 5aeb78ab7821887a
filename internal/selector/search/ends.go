package search

import "github.com/preemptd/preemptd/internal/selector/cost"

// waysToGo reports whether the query may wait for a candidate's known end, and whether it may take it.
func (s *Search) waysToGo(c *cost.Candidate) (await, take bool) {
	p, q := s.plan, s.query
	take = !q.WarnedOnly || c.Is(cost.IsWarned)
	if !c.Is(cost.HasKnownEnd) || q.Order == cost.Soonest || q.Request == nil {
		return false, take
	}
	end, grace := p.KnownEnd(c.Container), p.Grace(c.Container, q.Grace)
	if end <= p.Now.Add(grace) {
		return true, false
	}
	return end <= q.AwaitUntil, take
}

// waitingCost is the claim's size times the time to a candidate's end, beyond what its kill would take anyway.
func (s *Search) waitingCost(c *cost.Candidate) float64 {
	p := s.plan
	end := p.KnownEnd(c.Container)
	if end <= p.Now.Add(p.Grace(c.Container, s.query.Grace)) {
		return 0
	}
	return float64(float64(end.SecondsSince(p.Now)) * s.query.Request.Part)
}
