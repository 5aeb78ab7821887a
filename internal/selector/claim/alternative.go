package claim

import (
	"slices"

	"github.com/preemptd/preemptd/internal/selector/plan"
)

// With more ways than this to combine its members' alternatives, a gang's members all use the same one.
const mostLineups = 32

func (g *gang) hasAlternatives() bool {
	p := g.planner.plan
	return p.AnyAlternatives && slices.ContainsFunc(g.members, func(r *plan.Request) bool { return len(p.Ways(r)) > 1 })
}

// lineups lists the members in each combination of their ways, in order of preference.
func (g *gang) lineups() [][]*plan.Request {
	p := g.planner.plan
	if !p.AnyAlternatives {
		return [][]*plan.Request{g.members}
	}
	ways, count, longest := make([][]*plan.Request, len(g.members)), 1, 1
	for i, r := range g.members {
		ways[i] = p.Ways(r)
		count, longest = min(count*len(ways[i]), mostLineups+1), max(longest, len(ways[i]))
	}
	alike := count > mostLineups
	if alike {
		count = longest
	}
	lineups := make([][]*plan.Request, count)
	for n := range lineups {
		lineups[n] = make([]*plan.Request, len(ways))
		rest := n
		for i, own := range slices.Backward(ways) {
			if lineups[n][i], rest = own[rest%len(own)], rest/len(own); alike {
				lineups[n][i] = own[min(n, len(own)-1)]
			}
		}
	}
	return lineups
}

// onFreeRoom is an offer of all that the gang is short of, with no victims, or nil.
func (g *gang) onFreeRoom(rule *Rule) *offer {
	if o := g.bestInBounds(attempt{rule: rule, freeOnly: true}); o != nil && o.placed >= g.short() {
		return o
	}
	return nil
}

// borrowed is free room in which another selector lets the gang run in another way, or nil.
// That spares a kill, unless the room is what some queue's guarantee is waiting for.
func (g *gang) borrowed(rule *Rule) (found *offer) {
	p := g.planner
	if !g.hasAlternatives() || rule.Means == FreeRoom || !g.entitled(rule) || g.onFreeRoom(rule) != nil {
		return nil
	}
	for _, other := range p.rules {
		if found != nil || other == rule || other.Means == Moves {
			continue
		}
		if o := g.onFreeRoom(other); o != nil {
			p.plan.Try(func() bool {
				if p.accept(o); !slices.ContainsFunc(o.steps, func(s step) bool { return !p.plan.CoversGuarantees(s.claim.Request) }) {
					found = o
				}
				return false
			})
		}
	}
	return found
}
