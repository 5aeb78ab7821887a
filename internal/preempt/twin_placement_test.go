package preempt_test

import (
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Topology

// domainOf is the value of its app's within on the nodes that most of it runs on, or else on which it has room held.
func (w *twin) domainOf(app *wire.App) (values []string) {
	count, most := map[string]int{}, 0
	for _, r := range w.liveRuns(app) {
		if value, labelled := w.node(r.Node).Labels[app.Within]; labelled {
			count[value]++
			most = max(most, count[value])
		}
	}
	for value := range count {
		if count[value] == most {
			values = append(values, value)
		}
	}
	if c, holds := find(slices.Concat(w.claims, w.gathered), func(c earlierClaim) bool { return c.app == app }); values == nil && holds {
		return []string{w.node(c.node).Labels[app.Within]}
	}
	return values
}

func (w *twin) staysWithin(app *wire.App, node wire.Node) bool {
	values := w.domainOf(app)
	return app.Within == "" || values == nil || slices.Contains(values, node.Labels[app.Within])
}

// mayUse is for the request in hand.
func (w *twin) mayUse(node wire.Node) bool {
	return w.admits(w.app, node, w.request) && w.staysWithin(w.app, node) && (w.confined == nil || slices.Contains(w.confined, node.ID))
}

// Alternatives

// ways lists a twin for each way in which the next container may run.
func (w *twin) ways() (ways []*twin) {
	_, stated, _ := w.model.request(w.app.ID, w.request.ID)
	var running []*twin
	for i := range int64(1 + len(stated.Alternatives)) {
		way := *w
		way.request, way.alternative = wayOf(stated, i), i
		ways = append(ways, &way)
		if slices.ContainsFunc(w.liveRuns(w.app), func(r run) bool {
			_, labelled := w.node(r.Node).Labels[w.app.Within]
			return sameSize(r.Resources, way.request.Resources) && matches(w.node(r.Node), way.request) && (labelled || w.app.Within == "")
		}) {
			running = append(running, &way)
		}
	}
	if w.app.MinContainers == 0 {
		return ways
	}
	if c, claimed := find(w.claims, func(c earlierClaim) bool { return c.app == w.app && c.request.ID == stated.ID }); claimed {
		return ways[c.alternative : c.alternative+1]
	}
	if running != nil {
		return running
	}
	return ways
}

func sameSize(a, b wire.Resources) bool { return covers(a, b) && covers(b, a) }

// Lending limits

func (w *twin) freeInAll(r string, taken []run) (free int64) {
	for _, node := range w.nodes {
		if node.Partition == w.here() && !node.Unschedulable && node.DrainBy.IsZero() {
			free += max(w.roomOn(node.ID, taken)[r], 0)
		}
	}
	return free
}

func (w *twin) keptAndUnused(queue, r string, taken []run) int64 {
	var below int64
	for _, child := range w.children(queue) {
		below += w.keptAndUnused(child, r, taken)
	}
	return max(below, division{w.model, w.here(), r}.keptBack(queue)-(w.wouldHave(queue, r, taken)-w.request.Resources[r]))
}

// lendable reports whether the claim leaves free what others keep back, up to the queue whose guarantee covers it.
func (w *twin) lendable(taken []run) bool {
	return every(held(w.request.Resources), func(r string) bool {
		var kept int64
		for _, queue := range w.path(w.app.Queue) {
			if w.wouldHave(queue, r, taken) <= w.stated(queue, w.here())[r] {
				break
			}
			for _, sibling := range filter(w.children(w.queue(queue).Parent), func(q string) bool { return q != queue }) {
				kept += w.keptAndUnused(sibling, r, taken)
			}
		}
		return kept == 0 || w.freeInAll(r, taken)-w.request.Resources[r] >= kept
	})
}

// compact

func (w *twin) hasFreeRoom() bool {
	return slices.ContainsFunc(w.nodes, func(n wire.Node) bool { return w.mayUse(n) && covers(w.roomOn(n.ID, nil), w.request.Resources) })
}

func (w *twin) mayCompact(again bool) bool {
	entitled := slices.ContainsFunc(w.policy.Selectors, func(selector string) bool {
		other := *w
		other.selector = selector
		return selector != "compact" && !byAmount(selector) && other.mayClaim(again)
	})
	scattered := every(held(w.request.Resources), func(r string) bool { return w.freeInAll(r, nil) >= w.request.Resources[r] }) &&
		(w.missing() > 0 || !w.hasFreeRoom())
	return entitled && len(w.passedMaxima(nil)) == 0 && (again || scattered) &&
		!w.request.PendingSince.IsZero() && w.Time.Sub(w.request.PendingSince) >= time.Duration(w.policy.GatherAfter)
}

// destinations lists the other nodes that have room for a container that may move.
func (w *twin) destinations(v run) []wire.Node {
	return filter(w.nodes, func(n wire.Node) bool {
		return w.mayMove(v, n) && w.staysWithin(v.app, n) && covers(w.roomOn(n.ID, nil), v.Resources)
	})
}
