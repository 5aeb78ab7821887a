package search

import (
	"slices"

	"github.com/preemptd/preemptd/internal/selector/cost"
)

// These tests are on the picks, of which only the last is new.

func (s *Search) withinLimit() bool {
	return !s.query.Limited || s.plan.WithinLimit(s.query.Partition, s.taken)
}

func (s *Search) withinBudgets(last *pick) bool {
	switch {
	case s.query.Lifted == Budgets || last.awaited:
		return true
	case last.whole != nil:
		return !slices.ContainsFunc(last.whole.Budgets, func(use cost.BudgetUse) bool { return s.overspends(use.Budget) })
	}
	return !last.Is(cost.IsBudgeted) || !s.overspends(s.plan.Containers[last.Container].Budget)
}

func (s *Search) overspends(budget int32) bool {
	left := s.plan.BudgetLeft[budget]
	for i := range s.picks {
		switch p := &s.picks[i]; {
		case p.whole != nil:
			for _, use := range p.whole.Budgets {
				if use.Budget == budget {
					left -= use.Count
				}
			}
		case !p.awaited && !s.apps[p.App].whole && s.plan.Containers[p.Container].Budget == budget:
			left--
		}
	}
	return left < 0
}

func (s *Search) passes(p *pick, before *Losses) bool {
	return s.query.Permission.Over(p.loss(), s.plan.Held[p.Shape], p.lacks, before) != 0
}

// passInSomeOrder looks for an order in which every pick passes its test. A
// pick that passes after all the others can come last, which only helps the
// rest; once the newest has found its place, the rest are known to pass.
func (s *Search) passInSomeOrder() bool {
	if len(s.losses.each) > reorderUpTo {
		return false
	}
	unplaced := make([]*pick, 0, reorderUpTo)
	for i := range s.picks {
		if s.picks[i].used != nil {
			unplaced = append(unplaced, &s.picks[i])
		}
	}
	others := &s.others
	others.total = append(others.total[:0], s.losses.total...)
	// The newest has just failed with all the others gone.
	for i := len(unplaced) - 2; i >= 0; i-- {
		others.each = others.each[:0]
		for j, other := range unplaced {
			if j != i {
				others.each = append(others.each, other.loss())
			}
		}
		if !s.passes(unplaced[i], others) {
			continue
		}
		if i == len(unplaced)-1 {
			return true
		}
		unplaced = slices.Delete(unplaced, i, i+1)
		i = len(unplaced)
	}
	return false
}
