package selector

// trial is a run of placements that may be undone.
type trial struct {
	placements, victims int
	// repairs correct what the caches learned from the trial's state.
	repairs []func()
	outer   *trial
}

// attempt runs try, and undoes all that it placed and took unless it succeeds.
func (p *planner) attempt(try func() bool) bool {
	t := &trial{placements: len(p.placements), victims: len(p.victims), outer: p.trial}
	p.trial = t
	kept := try()
	p.trial = t.outer
	if kept {
		if t.outer != nil {
			t.outer.repairs = append(t.outer.repairs, t.repairs...)
		}
		return true
	}
	for i := len(p.victims) - 1; i >= t.victims; i-- {
		p.spareVictim(&p.victims[i])
	}
	for _, undone := range p.placements[t.placements:] {
		p.hold(undone.ask, undone.node, -undone.count)
	}
	p.victims, p.placements = p.victims[:t.victims], p.placements[:t.placements]
	for i, first := range p.firstTaker {
		if first >= t.placements {
			p.firstTaker[i] = -1
		}
	}
	for _, repair := range t.repairs {
		repair()
	}
	return false
}

// tentative reports whether the state holds placements that may yet be undone.
func (p *planner) tentative() bool {
	return p.trial != nil && (p.trial.outer != nil || len(p.placements) > p.trial.placements)
}

func (p *planner) onUndo(repair func()) { p.trial.repairs = append(p.trial.repairs, repair) }
