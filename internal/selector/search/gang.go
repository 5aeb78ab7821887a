package search

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector/plan"
)

// membersServed is how many of a gang's claims the room of one option would serve, and at least 1.
func (s *Search) membersServed(o *option) int64 {
	p, r := s.plan, s.query.Request
	gain := func(node int32, freed resource.Vector) int64 {
		if !r.Nodes.Has(node) {
			return 0
		}
		freed.Add(p.Room(node))
		return freed.Holds(r.Size) - p.Room(node).Holds(r.Size)
	}
	if o.whole == nil {
		return min(max(gain(p.Containers[o.Container].Node, slices.Clone(p.Shapes[o.Shape])), 1), s.query.Members)
	}
	// It is the same for all of an app's containers while the plan stays as it is.
	app := &s.apps[o.App]
	if key := (servedKey{r, r.Nodes, len(p.Changed)}); app.servedFor != key {
		span := p.Apps[o.App].Containers
		if s.freed == nil {
			s.freed = new(resource.NewTable(len(p.Nodes), len(p.Resources)))
		}
		for i := span.Start; i < span.End; i++ {
			if c := &p.Containers[i]; round.Alive(c) && !p.Taken(i) {
				s.freed.Row(c.Node).Add(p.Size(i))
			}
		}
		app.served, app.servedFor = 0, key
		for _, c := range p.Containers[span.Start:span.End] {
			if freed := s.freed.Row(c.Node); freed.Held() != 0 {
				app.served += gain(c.Node, freed)
				clear(freed)
			}
		}
	}
	return min(max(app.served, 1), s.query.Members)
}

type servedKey struct {
	request *plan.Request
	nodes   *plan.NodeSet
	changes int
}
