package plan

// Needed reports whether some claim would no longer fit, on its node or under a maximum, if a victim stayed.
func (p *Plan) Needed(v *Victim) bool {
	c, size := &p.Containers[v.Container], p.Size(v.Container)
	for r := range (p.Held[c.Shape] & p.Claimed(c.Node).Held()).All() {
		if p.Room(c.Node)[r]+p.Gathered(c.Node)[r] < size[r] {
			return true
		}
	}
	u := &p.Usage[p.PartitionOf(v.Container)]
	for q := p.Apps[c.App].Queue; u.capped(q) && !c.Opportunistic && v.MoveTo == 0; q = p.Tree.Parent(q) {
		if u.fitsUnderMax(q, size, u.Claimed.Row(q).Held()&p.Held[c.Shape]) == 0 {
			return true
		}
	}
	return false
}

// PutBack spares all of the victims, unless a claim needs one of them.
func (p *Plan) PutBack(victims []*Victim) {
	back := 0
	for ; back < len(victims) && !p.Needed(victims[back]); back++ {
		p.vacate(victims[back], -1)
	}
	for _, v := range victims[:back] {
		p.vacate(v, 1)
	}
	if back < len(victims) {
		return
	}
	p.widen()
	for _, v := range victims {
		if v.Adopt == nil {
			p.spare(v)
			continue
		}
		if v.Whole {
			p.apps[p.Containers[v.Container].App].TakenWhole--
		}
		v.Whole, v.Claim, v.For = false, 0, nil
		v.Adopt(v)
	}
}
