package preempt_test

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// model reads a snapshot in the slowest and plainest way, sharing no code with
// the engine. The root of the queue tree is "".
type model struct {
	*wire.Snapshot
	policy wire.Policy
	nodes  []wire.Node
	runs   []run
	onNode map[string][]run
	ofApp  map[*wire.App][]run
	// unkillable lists the containers whose kill got stuck.
	unkillable []string
	// admitted is what the caps let start, once it has been asked for.
	admitted []earlierClaim
	divided  map[[2]string]shares
	// userParts is by leaf, partition and resource.
	userParts map[[3]string]map[string]int64
	// setsTried counts the work of the twin.
	setsTried int
}

// run is a container with its app and the partition of its node.
type run struct {
	*wire.Container
	app       *wire.App
	partition string
}

func (r run) running() bool       { return r.State == "" || r.State == wire.StateRunning }
func (r run) leaving() bool       { return !r.TerminatingSince.IsZero() }
func (r run) live() bool          { return r.running() && !r.leaving() }
func (r run) reserved() bool      { return r.State == wire.StateReserved && !r.leaving() }
func (r run) opportunistic() bool { return r.ExecutionType == wire.Opportunistic }

func modelOf(s *wire.Snapshot) *model {
	m := &model{Snapshot: s, policy: wire.EffectivePolicy(s.Policy, wire.PolicyPatch{}), nodes: s.Nodes, userParts: map[[3]string]map[string]int64{}}
	m.onNode, m.ofApp, m.divided = map[string][]run{}, map[*wire.App][]run{}, map[[2]string]shares{}
	if s.Nodes == nil {
		m.nodes = []wire.Node{{Capacity: s.Capacity}}
	}
	for a := range s.Apps {
		for c := range s.Apps[a].Containers {
			container := &s.Apps[a].Containers[c]
			r := run{container, &s.Apps[a], m.node(container.Node).Partition}
			m.runs, m.onNode[r.Node], m.ofApp[r.app] = append(m.runs, r), append(m.onNode[r.Node], r), append(m.ofApp[r.app], r)
		}
	}
	return m
}

func find[T any](list []T, matches func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i], true
	}
	return found, false
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func every[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

// held lists the resources of which there is more than 0.
func held(r wire.Resources) []string {
	return filter(slices.Sorted(maps.Keys(r)), func(name string) bool { return r[name] > 0 })
}

func addTo(total, r wire.Resources, count int64) {
	for name, amount := range r {
		total[name] += count * amount
	}
}

func covers(room, size wire.Resources) bool {
	return every(held(size), func(name string) bool { return size[name] <= room[name] })
}

func decimal(f float64) *big.Rat {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'f', -1, 64))
	return exact
}

func whole(n int64) *big.Rat          { return new(big.Rat).SetInt64(n) }
func product(a, b *big.Rat) *big.Rat  { return new(big.Rat).Mul(a, b) }
func quotient(a, b *big.Rat) *big.Rat { return new(big.Rat).Quo(a, b) }
func sum(a, b *big.Rat) *big.Rat      { return new(big.Rat).Add(a, b) }
func minus(a, b *big.Rat) *big.Rat    { return new(big.Rat).Sub(a, b) }
func roundDown(r *big.Rat) int64      { return new(big.Int).Div(r.Num(), r.Denom()).Int64() }

func (m *model) node(id string) wire.Node {
	node, _ := find(m.nodes, func(n wire.Node) bool { return n.ID == id })
	return node
}

func (m *model) run(id string) (run, bool) {
	return find(m.runs, func(r run) bool { return r.ID == id })
}

func (m *model) queue(name string) wire.Queue {
	queue, _ := find(m.Queues, func(q wire.Queue) bool { return q.Name == name })
	return queue
}

func (m *model) children(parent string) (names []string) {
	for _, q := range m.Queues {
		if q.Parent == parent {
			names = append(names, q.Name)
		}
	}
	slices.Sort(names)
	return names
}

// path is a queue and its ancestors, without the root.
func (m *model) path(queue string) (path []string) {
	for ; queue != ""; queue = m.queue(queue).Parent {
		path = append(path, queue)
	}
	return path
}

func (m *model) within(queue, ancestor string) bool { return slices.Contains(m.path(queue), ancestor) }

// apart is the path of a leaf up to, and without, its lowest common ancestor with another.
func (m *model) apart(leaf, other string) []string {
	return filter(m.path(leaf), func(q string) bool { return !m.within(other, q) })
}

func (m *model) capacity(partition string) wire.Resources {
	total := wire.Resources{}
	for _, n := range m.nodes {
		if n.Partition == partition {
			addTo(total, n.Capacity, 1)
		}
	}
	return total
}

func (m *model) quota(queue, partition string) wire.Quota {
	if partition == "" {
		return m.queue(queue).Quota
	}
	return m.queue(queue).Partitions[partition]
}

// limit resolves a guarantee or a maximum. It is nil if the queue states none.
func (m *model) limit(queue, partition string, pick func(wire.Quota) (wire.Resources, *float64)) wire.Resources {
	amount, percent := pick(m.quota(queue, partition))
	if percent == nil {
		return amount
	}
	base := m.capacity(partition)
	for _, ancestor := range m.path(queue)[1:] {
		if stated := m.limit(ancestor, partition, pick); stated != nil {
			base = stated
			break
		}
	}
	part := wire.Resources{}
	for name, total := range base {
		part[name] = roundDown(quotient(product(whole(total), decimal(*percent)), whole(100)))
	}
	return part
}

func (m *model) maximum(queue, partition string) wire.Resources {
	return m.limit(queue, partition, func(q wire.Quota) (wire.Resources, *float64) { return q.Max, q.MaxPercent })
}

// stated is the guarantee before any scaling.
func (m *model) stated(queue, partition string) wire.Resources {
	own := m.limit(queue, partition, func(q wire.Quota) (wire.Resources, *float64) { return q.Guaranteed, q.GuaranteedPercent })
	if own != nil {
		return own
	}
	total := wire.Resources{}
	for _, child := range m.children(queue) {
		addTo(total, m.stated(child, partition), 1)
	}
	return total
}

func (m *model) governed(partition, resource string) bool {
	if m.policy.Governed != nil {
		return slices.Contains(m.policy.Governed, resource)
	}
	return slices.ContainsFunc(m.Queues, func(q wire.Queue) bool { return m.stated(q.Name, partition)[resource] > 0 })
}

func (m *model) total(queue, partition string, counts func(run) bool) wire.Resources {
	total := wire.Resources{}
	for _, r := range m.runs {
		if r.partition == partition && counts(r) && m.within(r.app.Queue, queue) {
			addTo(total, r.Resources, 1)
		}
	}
	return total
}

// used is a queue's usage in stage 1, which counts reservations.
func (m *model) used(queue, partition string) wire.Resources {
	return m.total(queue, partition, func(r run) bool { return (r.live() || r.reserved()) && !r.opportunistic() })
}

// inUse is a queue's usage as the claim selectors count it.
func (m *model) inUse(queue, partition string) wire.Resources {
	return m.total(queue, partition, func(r run) bool { return r.live() && !r.opportunistic() })
}

func countOf(r wire.Request) int64 { return cmp.Or(r.Count, 1) }

func (m *model) pending(queue, partition string) wire.Resources {
	total := m.total(queue, partition, func(r run) bool {
		return r.live() && r.opportunistic() && m.policy.ExecutionPolicy == wire.ExecutionShare
	})
	for i, app := range m.Apps {
		for _, request := range app.Requests {
			if request.Partition == partition && m.within(app.Queue, queue) {
				addTo(total, request.Resources, m.demand(&m.Apps[i], request.ID))
			}
		}
	}
	return total
}

func inherited[T any](m *model, queue string, field func(wire.Queue) *T, fallback T) T {
	for _, name := range m.path(queue) {
		if value := field(m.queue(name)); value != nil {
			return *value
		}
	}
	return fallback
}

func (m *model) protected(queue string) bool {
	return inherited(m, queue, func(q wire.Queue) *bool { return q.Protected }, false)
}

// shielded is off limits, leaving aside youth and budgets.
func (m *model) shielded(r run) bool {
	return r.Protected || slices.Contains(m.unkillable, r.ID) || r.app.Queue == "" || !r.opportunistic() && m.protected(r.app.Queue)
}

func (m *model) since(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return max(0, m.Time.Sub(t))
}

func (m *model) young(r run) bool {
	least := inherited(m, r.app.Queue, func(q wire.Queue) *wire.Duration { return q.MinRuntime }, m.policy.MinRuntime)
	return !r.opportunistic() && m.since(r.StartedAt) < time.Duration(least)
}

func (m *model) withinBudgets(victims []run) bool {
	return every(m.Budgets, func(b wire.Budget) bool {
		return int64(len(filter(victims, func(r run) bool { return r.Budget == b.Name }))) <= b.Allowed
	})
}

func (m *model) stuck(r run) bool {
	return r.leaving() && m.since(r.TerminatingSince) >= time.Duration(m.policy.StuckAfter+r.TerminationGrace)
}

// room is what a node has left beside the running containers that stay.
func (m *model) room(node string, stays func(run) bool) wire.Resources {
	room := wire.Resources{}
	addTo(room, m.node(node).Capacity, 1)
	for _, r := range m.onNode[node] {
		if r.running() && stays(r) {
			addTo(room, r.Resources, -1)
		}
	}
	return room
}

func (m *model) freeNow(node string) wire.Resources {
	return m.room(node, func(run) bool { return true })
}

func (m *model) freeWithout(node string, victims []run) wire.Resources {
	return m.room(node, func(r run) bool { return (!r.leaving() || m.stuck(r)) && !slices.Contains(victims, r) })
}

func matches(node wire.Node, request wire.Request) bool {
	for label, value := range request.NodeSelector {
		if got, ok := node.Labels[label]; !ok || got != value {
			return false
		}
	}
	return node.Partition == request.Partition && (request.Nodes == nil || slices.Contains(request.Nodes, node.ID))
}

// admits reports whether a container of an app may start on a node, whichever domain that is in.
func (m *model) admits(app *wire.App, node wire.Node, request wire.Request) bool {
	_, labelled := node.Labels[app.Within]
	endsInTime := request.Duration > 0 && !m.Time.Add(time.Duration(request.Duration)).After(node.DrainBy)
	return matches(node, request) && !node.Unschedulable && (labelled || app.Within == "") && (node.DrainBy.IsZero() || endsInTime)
}

func (m *model) mayMove(r run, to wire.Node) bool {
	return r.app.Movable && !r.Master && r.app.MinContainers == 0 && to.ID != r.Node &&
		m.admits(r.app, to, wire.Request{Partition: r.partition, NodeSelector: r.app.MoveSelector})
}

// wayOf is a request as one of its alternatives has it.
func wayOf(request wire.Request, alternative int64) wire.Request {
	if alternative == 0 {
		return request
	}
	way := request.Alternatives[alternative-1]
	if way.Resources != nil {
		request.Resources = way.Resources
	}
	if way.NodeSelector != nil {
		request.NodeSelector = way.NodeSelector
	}
	return request
}

// requestsOf lists what an app waits for, with each reservation as a request tied to its node.
func (m *model) requestsOf(app *wire.App) []wire.Request {
	requests := slices.Clone(app.Requests)
	for _, r := range m.ofApp[app] {
		if r.reserved() && app.Queue != "" {
			requests = append(requests, wire.Request{ID: r.ID, Resources: r.Resources, Partition: r.partition, Nodes: []string{r.Node}})
		}
	}
	return requests
}

func (m *model) request(appID, id string) (*wire.App, wire.Request, bool) {
	for i := range m.Apps {
		if app := &m.Apps[i]; app.ID == appID {
			request, ok := find(m.requestsOf(app), func(r wire.Request) bool { return r.ID == id })
			return app, request, ok
		}
	}
	return nil, wire.Request{}, false
}

func (m *model) liveRuns(app *wire.App) []run {
	return filter(m.ofApp[app], run.live)
}

// fencedOff reports whether a fence around the claimant's leaf keeps it from the victim's.
func (m *model) fencedOff(leaf, victim string) bool {
	return slices.ContainsFunc(m.apart(leaf, victim), func(q string) bool { return m.queue(q).Fence })
}

func (m *model) mayPreempt(request wire.Request) bool {
	return !request.NoPreempt && (request.PendingSince.IsZero() || m.since(request.PendingSince) >= time.Duration(m.policy.Patience))
}

func (m *model) grace(r run, selector string) time.Duration {
	grace := m.policy.Grace
	switch {
	case r.opportunistic():
		return time.Duration(m.policy.OpportunisticGrace)
	case selector == "balance" || selector == "fifo-balance":
		grace = m.policy.BalanceGrace
	}
	return time.Duration(max(grace, min(r.app.Grace, m.policy.MaxGrace)))
}

// shares is stage 1's answer for one resource of one partition, by queue.
type shares struct{ guarantee, tolerated, fair, plain map[string]int64 }

func (m *model) shares(partition, resource string) shares {
	key := [2]string{partition, resource}
	if _, known := m.divided[key]; !known {
		d := division{m, partition, resource}
		s := shares{map[string]int64{}, map[string]int64{}, d.shares(fairShare), d.shares(plainShare)}
		for _, q := range m.Queues {
			s.guarantee[q.Name] = d.guarantee(q.Name)
			s.tolerated[q.Name] = roundDown(product(whole(m.stated(q.Name, partition)[resource]), sum(whole(1), decimal(m.policy.Tolerance))))
		}
		m.divided[key] = s
	}
	return m.divided[key]
}
