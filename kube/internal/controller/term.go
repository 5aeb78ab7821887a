package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/optional"
	"github.com/preemptd/preemptd/kube/internal/queue"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// term is one spell as leader. It is the loop's [bridge.Scheduler].
type term struct {
	*replica
	loop   *bridge.Loop
	caches *caches
	writer writer
	state  state
	// borrowedEpoch is true while the last leader's epoch is kept, for the sake of its warnings.
	borrowedEpoch bool
	// config is the last good one, and judged the last text that was accepted or refused.
	config *config.Config
	judged *string
	// refusal says why that text is not in force, or is nil.
	refusal error
	queues  *queue.Queues

	// turn is held by the loop or by its stand-in, except while the service is being asked. It guards all below, and config and state.
	turn sync.Mutex
	// decidedAt is when the last decision came, or the term began.
	decidedAt time.Time
	// unattendedSince is when an outage began, until the gangs that started during it have been looked at.
	unattendedSince time.Time
	// overtaken is true if the stand-in has let pods in since the last snapshot.
	overtaken bool

	// asked is true once a round has begun, and current is the latest that got as far as a snapshot.
	asked   bool
	current *round
	// last is the loop's latest decision, where the stand-in may read it.
	last *wire.Decision
	// holds is by node. The pods' watch reads it through watchedHolds.
	holds        map[string]*hold
	watchedHolds atomic.Pointer[map[string]*hold]
	warnings     warnings
	remarks      remarks
	heldUp       heldUp
	// stalled has the pods of each gang that is to be taken back.
	stalled [][]*translate.Pod
	// completing has, for a gang whose last room is being made, the end of its time to bind there.
	completing map[string]time.Time
	// rivalsSeen has when each of the state's rivals last had a pod in play.
	rivalsSeen map[rival]time.Time
	// refused has the pods that cannot be warned or evicted, and barred the apps whose pods cannot be let in.
	refused, barred *bridge.SetAside

	// mu guards what the writes of one round record side by side.
	mu sync.Mutex
	// checked says until when a claimant is taken to be one that can be let in.
	checked map[string]time.Time
	// paused says until when an app that was taken back is not admitted.
	paused map[string]time.Time
	// throttledUntil is when the API server is willing to hear of evictions again.
	throttledUntil time.Time
}

func newTerm(b *replica) *term {
	return &term{
		replica: b, remarks: remarks{}, completing: map[string]time.Time{}, rivalsSeen: map[rival]time.Time{},
		refused: bridge.NewSetAside(refusalTime, b.Log), barred: bridge.NewSetAside(refusalTime, b.Log),
		checked: map[string]time.Time{}, paused: map[string]time.Time{}, heldUp: heldUp{}, decidedAt: time.Now(),
	}
}

func (b *replica) serveTerm(ctx context.Context) error {
	t := newTerm(b)
	inherited, err := loadState(ctx, b.control.CoreV1().ConfigMaps(b.Namespace))
	if err != nil {
		return err
	}
	// With no stored configuration there is none to fall back on.
	t.config, _ = config.Restore(inherited.config)
	if t.caches, err = startCaches(ctx, b.api, t.nodeChanged); err != nil {
		return err
	}
	if t.caches.optional, err = optional.Start(ctx, b.API, b.Log); err != nil {
		return err
	}
	if t.queues, err = queue.Start(ctx, b.API, b.Log); err != nil {
		return err
	}
	t.writer = writer{api: b.api, taint: b.HoldTaint, wrotePod: t.caches.pods.wrote, wroteNode: t.caches.nodes.wrote}

	// The service starts every warning again under a new epoch.
	t.borrowedEpoch = b.Enforce && time.Now().Before(inherited.holdUntil) &&
		slices.ContainsFunc(t.caches.pods.list(), func(pod *translate.Pod) bool { return pod.Deadline != "" })
	if !t.borrowedEpoch {
		inherited.epoch = inherited.nextEpoch(time.Now())
	}
	switch {
	case !b.Enforce:
		// A time in which the bridge only observed is no outage.
		inherited.openAt = time.Time{}
	case inherited.openAt.IsZero():
		inherited.openAt = time.Now().Add(b.openLater())
	default:
		t.unattendedSince = inherited.openAt.Add(-b.openLater())
	}
	if err := t.saveState(ctx, inherited); err != nil {
		return err
	}
	b.Log.Info("leading", "epoch", inherited.epoch)
	t.loop = bridge.New(t, bridge.Options{
		Service: b.Service, Cluster: b.Cluster, Epoch: inherited.epoch, Interval: b.Interval, Enforce: b.Enforce,
		InheritedUntil: inherited.holdUntil, Log: b.Log, Metrics: b.metrics.loop,
	})
	keeping, stop := context.WithCancel(ctx)
	var housekeeper sync.WaitGroup
	housekeeper.Go(func() { t.keepHouse(keeping) })
	defer housekeeper.Wait()
	defer stop()
	if err := t.loop.Run(ctx); ctx.Err() == nil {
		return err
	}
	return errors.New("the Lease was lost")
}

// openLater is a little beyond OpenAfter, so that the state need not be written in every round.
func (b *replica) openLater() time.Duration { return b.OpenAfter + b.OpenAfter/10 }

// nodeChanged brings the next round forward if the node is held.
func (t *term) nodeChanged(name string) {
	if holds := t.watchedHolds.Load(); holds != nil && (*holds)[name] != nil {
		t.loop.Hurry()
	}
}

func (t *term) setHolds(holds map[string]*hold) {
	t.holds = holds
	t.watchedHolds.Store(&holds)
}

// round is a decision with the view of the cluster that led to it.
type round struct {
	*translate.Result
	// Round is nil until the decision has come.
	*bridge.Round
	cluster translate.Cluster
	nodes   map[string]*translate.Node
	// gated has the pods with the gate, and arriving those that have lately lost it and are not yet bound.
	gated, arriving []*translate.Pod
	// provenAt is when the caches were shown to be current. It is zero if they were not.
	provenAt time.Time
	// stopped has the ids of the pods that this round has evicted.
	stopped sync.Map
}

// spares reports whether a pod lives on after the round's evictions.
func (r *round) spares(pod *translate.Pod) bool {
	_, stopped := r.stopped.Load(pod.ID)
	return !stopped && !pod.Stopping()
}

func (r *round) isGang(app string) bool { return r.Gangs[app] > 0 }

func (r *round) demand(claim wire.Claim) *translate.Demand {
	return r.Requests[translate.RequestKey{App: claim.App, Request: claim.Request}]
}

// Snapshot translates the caches, once they show all that the bridge has written.
func (t *term) Snapshot(ctx context.Context) (*wire.Snapshot, error) {
	t.turn.Lock()
	defer t.turn.Unlock()
	t.asked, t.last = true, t.loop.Last()
	if err := t.refreshConfig(ctx); err != nil {
		return nil, err
	}
	provenAt := t.probe(ctx)
	if err := t.caches.catchUp(ctx); err != nil {
		return nil, err
	}
	t.current, t.overtaken = t.look(time.Now()), false
	t.current.provenAt, t.current.Snapshot.Applied = provenAt, new(t.warnings.Applied())
	return t.current.Snapshot, nil
}

func (t *term) look(began time.Time) *round {
	r := &round{}
	for _, untils := range []map[string]time.Time{t.checked, t.paused, t.completing} {
		maps.DeleteFunc(untils, func(_ string, until time.Time) bool { return began.After(until) })
	}
	r.cluster = t.caches.cluster()
	r.nodes = make(map[string]*translate.Node, len(r.cluster.Nodes))
	for _, node := range r.cluster.Nodes {
		r.nodes[node.Name] = node
	}
	seen, admitting := t.asAdmitted(r, began)
	r.Result = translate.Build(t.config, seen, t.history(began))
	t.holdBackBarred(r, began)
	// A pod behind a gate or a lasting taint can borrow only through a claim.
	if admitting || len(t.state.rivals) > 0 {
		r.Snapshot.Policy.Selectors = withLend(r.Snapshot.Policy)
	}
	t.metrics.buildSeconds.Observe(time.Since(began).Seconds())
	t.metrics.gated.Set(float64(len(r.gated)))
	return r
}

func (t *term) history(now time.Time) translate.History {
	history := translate.History{Now: now, Refused: t.refused.BeginRound(now), Warned: make(map[string]translate.Membership, len(t.warnings.open))}
	history.Overdue = t.heldUp.overdue(now, t.config.MaxBudgetWait)
	for id, w := range t.warnings.open {
		history.Warned[id] = w.membership
	}
	patience := wire.DefaultPolicy().With(t.config.Policy).Patience
	if last := t.last; last != nil {
		history.Claims, patience = last.Claims, last.Policy.Patience
	}
	if patience > 0 {
		history.NewSince = now.Add(-time.Duration(patience))
	}
	return history
}

// Obey writes the difference between the decision and the cluster.
func (t *term) Obey(ctx context.Context, decided *bridge.Round) error {
	t.turn.Lock()
	defer t.turn.Unlock()
	if t.inOutage() && t.unattendedSince.IsZero() {
		t.unattendedSince = t.decidedAt
	}
	if t.decidedAt = time.Now(); t.overtaken {
		return fmt.Errorf("%w: pods were let in while the service was deciding", bridge.ErrStale)
	}
	r := t.current
	r.Round = decided
	t.heldUp.follow(r, time.Now())
	t.heldUp.dateWaits(r.Decision, t.config.MaxBudgetWait)
	rivals := t.followRivals(r, time.Now())
	t.setHolds(planHolds(r, t.HoldTaint, guardedNodes(r, rivals)))
	t.warnings.update(r)
	t.stalled = t.findStalled(r, time.Now())
	if err := t.keepState(ctx, r, rivals); err != nil {
		return err
	}

	t.checkClaimants(ctx)
	t.evict(ctx, r)
	t.takeBack(ctx, r)
	// A victim may leave the moment that it is warned, so its room is held first.
	closed := t.closeNodes(ctx, r)
	t.admit(ctx, r, t.holds, t.nominate(ctx, r, t.holds))
	t.openNodes(ctx, r)
	if r.Decision.Policy.ObserveOnly {
		t.openGates(ctx, r.gated)
		t.unattendedSince = time.Time{}
	} else {
		t.openGates(ctx, r.Unqueued)
		t.adoptPartialGangs(ctx, r)
	}
	t.writeWarnings(ctx, r)
	t.eraseWarnings(ctx, r)
	t.recount(ctx, r)
	t.explain(r)
	t.metrics.holds.Set(float64(closed))
	t.metrics.countWarnings(t.warnings.open)
	return nil
}

// keepState saves what a successor or the janitor must know, before it is acted on and not in every round.
func (t *term) keepState(ctx context.Context, r *round, rivals []rival) error {
	next, due := t.state, !slices.Equal(rivals, t.state.rivals)
	next.rivals = rivals
	if len(t.holds)+len(t.warnings.open) > 0 {
		due = due || time.Until(next.holdUntil) < r.ValidUntil().Sub(r.AskedAt)*3/4
		next.holdUntil = r.ValidUntil()
	}
	due = due || time.Until(next.openAt) < t.OpenAfter
	next.openAt = time.Now().Add(t.openLater())
	raise := t.borrowedEpoch && len(t.warnings.open) == 0
	if raise {
		next.epoch = next.nextEpoch(time.Now())
	}
	if !due && !raise {
		return nil
	}
	if err := t.saveState(ctx, next); err != nil {
		return err
	}
	if raise {
		t.borrowedEpoch = false
		t.loop.RaiseEpoch(next.epoch)
	}
	return nil
}

// Withdraw takes back every hold and warning, and in time every gate. The caches
// may be stale, so it also goes by what the bridge remembers having written.
func (t *term) Withdraw(ctx context.Context) {
	t.turn.Lock()
	defer t.turn.Unlock()
	var tasks []func()
	nodes, warned := map[string]bool{}, map[string]*translate.Pod{}
	for name, h := range t.holds {
		if h.closed() {
			nodes[name] = true
		}
	}
	for id, w := range t.warnings.open {
		warned[id] = w.pod
	}
	for _, node := range t.caches.nodes.list() {
		if node.Held {
			nodes[node.Name] = true
		}
	}
	// A new leader asks the service once before it gives up on it.
	open := !t.Enforce || t.asked && time.Now().After(t.state.openAt)
	var gated []*translate.Pod
	for _, pod := range t.caches.pods.list() {
		if pod.Warned() {
			warned[pod.ID] = pod
		}
		if pod.Gated && open {
			gated = append(gated, pod)
		} else if pod.Gated && pod.Nominated != "" {
			tasks = append(tasks, func() { _ = t.nominatePod(ctx, pod, "") }) // a failure is logged, and the next round tries again
		}
	}
	for name := range nodes {
		tasks = append(tasks, func() { t.openNode(ctx, name) })
	}
	for _, pod := range warned {
		tasks = append(tasks, func() { t.eraseWarning(ctx, pod, "No decision of preemptd is in force.") })
	}
	t.setHolds(nil)
	t.warnings, t.stalled = warnings{}, nil
	bridge.RunWrites(ctx, parallelWrites, tasks)
	t.openGates(ctx, gated)
	t.metrics.holds.Set(0)
	t.metrics.countWarnings(nil)
}
