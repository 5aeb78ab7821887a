package plan

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
)

// addAlternatives gives r a Request for each of its other ways to run.
func (p *Plan) addAlternatives(r *Request, stated cluster.Request) {
	r.ways = slices.Clip(r.ways)
	for i, alternative := range stated.Alternatives {
		stated.Shape, stated.NodeSelector = alternative.Shape, alternative.NodeSelector
		way := p.requestOf(&stated)
		way.Stated, way.Alternative = r, int64(i+1)
		r.ways = append(r.ways, &way)
	}
	// A gang that runs in one of the ways already grows in that way.
	app := &p.Apps[r.App]
	runs := func(way *Request) bool {
		return slices.ContainsFunc(p.Containers[app.Containers.Start:app.Containers.End], func(c cluster.Container) bool {
			_, closed := slices.BinarySearch(way.Nodes.Closed, c.Node)
			return round.Alive(&c) && slices.Equal(p.Shapes[c.Shape], way.Size) && (closed || way.Nodes.Has(c.Node))
		})
	}
	if app.MinContainers > 0 && slices.ContainsFunc(r.ways, runs) {
		r.ways = slices.DeleteFunc(r.ways, func(way *Request) bool { return !runs(way) })
	}
	for _, way := range r.ways {
		way.ways = r.ways
	}
	p.AnyAlternatives = true
}

// Ways lists the ways in which a request's next container may run, in order of preference. A gang keeps to one.
func (p *Plan) Ways(r *Request) []*Request {
	if len(r.ways) > 1 && p.Apps[r.App].MinContainers > 0 {
		if i := slices.IndexFunc(r.ways, func(way *Request) bool { return way.Claimed > 0 }); i >= 0 {
			return r.ways[i : i+1]
		}
	}
	return r.ways
}

// Way is one of a request's ways by its number, or nil. r may be nil.
func (r *Request) Way(alternative int64) *Request {
	for i := 0; r != nil && i < len(r.ways); i++ {
		if r.ways[i].Alternative == alternative {
			return r.ways[i]
		}
	}
	return nil
}
