package plan

// Mark is a moment in the making of a plan.
type Mark struct {
	claims, victims int
	// serial is that of the latest claim, and widened is the plan's.
	serial, widened int
}

// Mark names the plan as it is now.
func (p *Plan) Mark() Mark {
	m := Mark{claims: len(p.Claims), victims: len(p.victims), widened: p.widened}
	if m.claims > 0 {
		m.serial = p.Claims[m.claims-1].serial
	}
	return m
}

// Try runs a trial, and undoes all that it claimed and took unless it returns true.
func (p *Plan) Try(trial func() bool) bool {
	before := p.Mark()
	p.trials++
	kept := trial()
	if p.trials--; !kept {
		p.undo(before)
	}
	return kept
}

// Trying reports whether what is claimed now may yet be undone.
func (p *Plan) Trying() bool { return p.trials > 0 }

func (p *Plan) undo(m Mark) {
	for i := len(p.victims) - 1; i >= m.victims; i-- {
		p.spare(&p.victims[i])
	}
	for i := m.claims; i < len(p.Claims); i++ {
		undone := &p.Claims[i]
		p.hold(undone, -undone.Count)
		if usage := &p.Usage[undone.Request.Partition]; usage.firstTaker > m.claims {
			usage.firstTaker = 0
		}
	}
	p.victims, p.Claims, p.widened = p.victims[:m.victims], p.Claims[:m.claims], m.widened
}

// Undone reports whether any claim that stood at m has been undone.
func (p *Plan) Undone(m Mark) bool {
	return m.claims > len(p.Claims) || (m.claims > 0 && p.Claims[m.claims-1].serial != m.serial)
}

// WidenedSince reports whether a set of victims that was not allowed at m may be
// allowed now. Most changes only use up excess, budgets and the round limit.
func (p *Plan) WidenedSince(m Mark) bool { return p.widened != m.widened || p.Undone(m) }

func (p *Plan) widen() {
	p.serial++
	p.widened = p.serial
}
