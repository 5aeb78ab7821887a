package preempt_test

import (
	"cmp"
	"math/big"
	"math/bits"
	"slices"

	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/wire"
)

// Who is a borrower

// named reports whether a queue's guarantee speaks of a resource.
func (m *model) named(queue, partition, r string) bool {
	if quota := m.quota(queue, partition); quota.Guaranteed != nil || quota.GuaranteedPercent != nil {
		_, named := m.stated(queue, partition)[r]
		return named
	}
	return slices.ContainsFunc(m.children(queue), func(child string) bool { return m.named(child, partition, r) })
}

// guaranteeOutside is what a queue has against the siblings of side.
func (m *model) guaranteeOutside(queue, side, partition, r string) int64 {
	own, parent := m.stated(queue, partition)[r], m.queue(queue).Parent
	if queue == side || !m.named(parent, partition, r) {
		return own
	}
	var promised int64
	for _, sibling := range m.children(parent) {
		promised += m.stated(sibling, partition)[r]
	}
	if available := m.guaranteeOutside(parent, side, partition, r); promised > available {
		return roundDown(quotient(product(whole(own), whole(available)), whole(promised)))
	}
	return own
}

func (m *model) toleratedOutside(queue, side, partition, r string) int64 {
	return roundDown(product(whole(m.guaranteeOutside(queue, side, partition, r)), sum(whole(1), decimal(m.policy.Tolerance))))
}

// tiesUp is how much of a governed resource a container counts as holding on a node.
func (m *model) tiesUp(size wire.Resources, on wire.Node, r string) *big.Rat {
	most := whole(size[r])
	for _, other := range filter(held(on.Capacity), func(other string) bool { return !m.governed(on.Partition, other) }) {
		part := big.NewRat(min(size[other], on.Capacity[other]), on.Capacity[other])
		most = slices.MaxFunc([]*big.Rat{most, product(part, whole(on.Capacity[r]))}, (*big.Rat).Cmp)
	}
	return most
}

func (m *model) strands(size wire.Resources, on wire.Node, r string) *big.Rat {
	return minus(m.tiesUp(size, on, r), whole(size[r]))
}

// strandedBy is for a queue's guaranteed containers, but for those that have gone.
func (m *model) strandedBy(queue, partition, r string, gone []run) *big.Rat {
	total := whole(0)
	for _, c := range m.runs {
		if c.live() && !c.opportunistic() && c.partition == partition && m.within(c.app.Queue, queue) && !slices.Contains(gone, c) {
			total = sum(total, m.strands(c.Resources, m.node(c.Node), r))
		}
	}
	return total
}

func (w *twin) gone(taken []run) []run {
	return slices.Concat(filter(w.victims, func(v run) bool { return !slices.Contains(w.moved, v) }), taken)
}

// untitled reports whether the claim asks for a governed resource that a queue's guarantee does not name.
func (w *twin) untitled(queue, r string) bool {
	return w.selector == "fit" && w.request.Resources[r] > 0 && w.governed(w.here(), r) && !w.named(queue, w.here(), r)
}

// claimantOver is how far over its guarantee, by that count, a queue that may take from others would be with this claim.
func (w *twin) claimantOver() *big.Rat {
	most, entitled := whole(0), []string(nil)
	for _, q := range w.path(w.app.Queue) {
		if w.queue(q).Fence {
			break
		}
		if w.staysWithinGuarantee(q) {
			entitled = append(entitled, q)
		}
	}
	_, asked := w.sponsor()
	for _, r := range filter(resourceNames, func(r string) bool {
		return w.governed(w.here(), r) && !slices.ContainsFunc(entitled, func(q string) bool { return w.untitled(q, r) })
	}) {
		own := whole(0)
		for _, n := range filter(w.nodes, func(n wire.Node) bool {
			return w.admits(w.app, n, w.request) && covers(n.Capacity, w.request.Resources)
		}) {
			own = slices.MaxFunc([]*big.Rat{own, w.strands(w.request.Resources, n, r)}, (*big.Rat).Cmp)
		}
		for _, q := range filter(entitled, func(q string) bool { return len(w.children(w.queue(q).Parent)) > 1 }) {
			lost := w.inUse(q, w.here())[r] - w.runningOf(r, nil, w.under(q))
			past := sum(sum(whole(w.promised(q, r)+lost-w.stated(q, w.here())[r]), own), w.strandedBy(q, w.here(), r, nil))
			for _, c := range filter(w.claims, func(c earlierClaim) bool { return c.request.Partition == w.here() && w.within(c.app.Queue, q) }) {
				past = sum(past, product(whole(c.count), w.strands(c.request.Resources, w.node(c.node), r)))
			}
			if units := roundDown(past); units > 0 && (slices.Contains(asked, r) || own.Sign() > 0) {
				rounded := int64(1) << bits.Len64(uint64(units-1))
				most = slices.MaxFunc([]*big.Rat{most, big.NewRat(rounded, max(w.capacity(w.here())[r], 1))}, (*big.Rat).Cmp)
			}
		}
	}
	return most
}

// strandsTooMuch tests a victim whose queues, from its leaf to its side, are theirs.
func (w *twin) strandsTooMuch(v run, theirs []string, mySide string, taken []run) bool {
	return slices.ContainsFunc(resourceNames, func(r string) bool {
		return w.governed(w.here(), r) && !w.untitled(mySide, r) && w.strands(v.Resources, w.node(v.Node), r).Sign() > 0 && every(theirs, func(q string) bool {
			past := whole(w.answerable(q, r, taken) - w.toleratedOutside(q, theirs[len(theirs)-1], w.here(), r))
			return big.NewRat(roundDown(sum(past, w.strandedBy(q, w.here(), r, w.gone(taken)))), max(w.capacity(w.here())[r], 1)).Cmp(w.claimantOver()) > 0
		})
	})
}

// Caps

// overCap reports whether these claims together pass a cap.
func (m *model) overCap(limit wire.Cap, claims []earlierClaim) bool {
	total, apps := wire.Resources{}, map[string]bool{}
	for _, c := range filter(claims, func(c earlierClaim) bool { return c.count > 0 && slices.Contains(c.request.Caps, limit.Name) }) {
		if addTo(total, c.request.Resources, c.count); m.liveRuns(c.app) == nil {
			apps[c.app.ID] = true
		}
	}
	for r, most := range limit.Resources {
		if total[r] > most {
			return true
		}
	}
	return limit.Apps != nil && int64(len(apps)) > *limit.Apps
}

func (m *model) withinCaps(claims []earlierClaim) bool {
	return !slices.ContainsFunc(m.Caps, func(limit wire.Cap) bool { return m.overCap(limit, claims) })
}

// demand is how many containers of a request stage 1 counts.
func (m *model) demand(app *wire.App, id string) (count int64) {
	if m.admitted == nil {
		m.admitted = m.admit()
	}
	for _, c := range filter(m.admitted, func(c earlierClaim) bool { return c.app == app && c.request.ID == id }) {
		count += c.count
	}
	return count
}

func (m *model) admit() []earlierClaim {
	admitted, turns := []earlierClaim{}, []earlierClaim(nil)
	byID := func(app *wire.App) []wire.Request {
		return slices.SortedFunc(slices.Values(app.Requests), func(a, b wire.Request) int { return cmp.Compare(a.ID, b.ID) })
	}
	for i := range m.Apps {
		for _, r := range byID(&m.Apps[i]) {
			turns = append(turns, earlierClaim{app: &m.Apps[i], request: r})
		}
	}
	owed := func(c earlierClaim) bool {
		return slices.ContainsFunc(held(c.request.Resources), func(r string) bool {
			return m.used(c.app.Queue, c.request.Partition)[r] < m.stated(c.app.Queue, c.request.Partition)[r]
		})
	}
	short := func(app *wire.App) int64 { return app.MinContainers - int64(len(m.liveRuns(app))) }
	broken := func(c earlierClaim) bool { return m.liveRuns(c.app) != nil && short(c.app) > 0 }
	size := func(c earlierClaim) *big.Rat { return m.sizeOf(c.request.Resources, c.request.Partition) }
	slices.SortStableFunc(turns, func(a, b earlierClaim) int {
		return cmp.Or(round.TrueFirst(a.request.Caps != nil, b.request.Caps != nil), round.TrueFirst(owed(a), owed(b)), cmp.Compare(b.app.Priority, a.app.Priority),
			round.TrueFirst(broken(a), broken(b)), round.TrueFirst(a.request.Master, b.request.Master), size(b).Cmp(size(a)),
			a.app.SubmittedAt.Compare(b.app.SubmittedAt), cmp.Compare(a.app.ID, b.app.ID))
	})
	done := map[*wire.App]bool{}
	for _, turn := range turns {
		requests, before := []wire.Request{turn.request}, len(admitted)
		if done[turn.app] {
			continue
		} else if done[turn.app] = short(turn.app) > 0; done[turn.app] {
			requests = byID(turn.app)
		}
		var asked, got int64
		for _, r := range requests {
			next := earlierClaim{app: turn.app, request: r, count: countOf(r)}
			for r.Caps != nil && next.count > 0 && !m.withinCaps(append(admitted, next)) {
				next.count--
			}
			admitted, asked, got = append(admitted, next), asked+countOf(r), got+next.count
		}
		if got < asked && got < short(turn.app) {
			admitted = admitted[:before]
		}
	}
	return admitted
}
