package selector

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

// putBack spares every victim that no claim needs, for room or for a maximum:
// a later claim's victims may have left enough over. The dearest go back first.
func (p *planner) putBack() {
	type bundle struct {
		victims []*victim
		price   price
	}
	var bundles []bundle
	wholeAt := map[int32]int{}
	for v := range p.standing() {
		app := p.Containers[v.Container].App
		switch {
		case v.Claim == 0:
		case p.apps[app].takenWhole > 0:
			at, seen := wholeAt[app]
			if !seen {
				at, wholeAt[app] = len(bundles), len(bundles)
				bundles = append(bundles, bundle{})
			}
			bundles[at].victims = append(bundles[at].victims, v)
		case !p.needed(v.Container):
			bundles = append(bundles, bundle{victims: []*victim{v}})
		}
	}
	for i := range bundles {
		for _, v := range bundles[i].victims {
			r, _ := p.census.describe(v.Container)
			own := p.census.priceOf(&r, v.Grace)
			bundles[i].price = bundles[i].price.plus(&own)
		}
	}
	slices.SortStableFunc(bundles, func(a, b bundle) int { return b.price.compare(&a.price) })
	for _, b := range bundles {
		p.putBackAll(b.victims)
	}
}

// putBackAll spares all of the victims or none.
func (p *planner) putBackAll(victims []*victim) {
	for i, v := range victims {
		if p.needed(v.Container) {
			for _, back := range victims[:i] {
				p.vacate(back.Container, 1)
			}
			return
		}
		p.vacate(v.Container, -1)
	}
	for _, v := range victims {
		p.vacate(v.Container, 1)
		if v.owedTo == nil {
			p.spareVictim(v)
			continue
		}
		v.owedTo.adopt(v)
		if v.whole {
			p.apps[p.Containers[v.Container].App].takenWhole--
		}
	}
}

// needed reports whether some claim would no longer fit, on its node or under a maximum, if a victim stayed.
func (p *planner) needed(container int32) bool {
	c, size := &p.Containers[container], p.Size(container)
	if p.room.Row(c.Node).Lacks(size)&p.claimed.Row(c.Node).Held() != 0 {
		return true
	}
	u := &p.usage[p.PartitionOf(container)]
	for q := p.Apps[c.App].Queue; q != cluster.None && u.capped[q] && !c.Opportunistic; q = p.tree.parent[q] {
		if asked := u.claimed.Row(q).Held() & p.Held[c.Shape]; u.fitsUnder(u.Max, q, size, asked) == 0 {
			return true
		}
	}
	return false
}
