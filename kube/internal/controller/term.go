package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/optional"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

const (
	// decideTimeout bounds a round up to its decision.
	decideTimeout = 30 * time.Second
	// A leader whose caches stay stale for staleLimit makes way for one with new caches.
	staleLimit = time.Minute
	// leastPause separates rounds that something on a held node has brought forward.
	leastPause = time.Second
)

// term is one spell as leader, with one epoch.
type term struct {
	*bridge
	caches *caches
	writer writer
	state  state
	// config is the last good one, and judged the last text that was accepted or refused.
	config *config.Config
	judged *string
	wake   chan struct{}

	// last is the latest decision, and validUntil its end on the local clock.
	last       *wire.Decision
	validUntil time.Time
	held       map[string]*hold
	warnings   warnings
	remarks    remarks

	// mu guards what the writes of one round record side by side.
	mu sync.Mutex
	// refused says until when a container is offered to the service as protected.
	refused map[string]time.Time
	// throttledUntil is when the API server is willing to hear of evictions again.
	throttledUntil time.Time
}

// errService marks a failure to get a decision.
var errService = errors.New("ask the service")

func (b *bridge) serveTerm(ctx context.Context) error {
	t := &term{bridge: b, wake: make(chan struct{}, 1), refused: map[string]time.Time{}, remarks: remarks{}}
	inherited, err := loadState(ctx, b.control.CoreV1().ConfigMaps(b.Namespace))
	if err != nil {
		return err
	}
	inherited.epoch = inherited.nextEpoch(time.Now())
	if err := t.saveState(ctx, inherited); err != nil {
		return err
	}
	if b.Enforce {
		// The last leader's holds stand until their time is up or a decision replaces them.
		t.validUntil = inherited.holdUntil
	}
	// With no stored configuration there is none to fall back on.
	t.config, _ = config.Parse(inherited.config)
	b.metrics.epoch.Set(float64(inherited.epoch))
	b.Log.Info("leading", "epoch", inherited.epoch)
	if t.caches, err = startCaches(ctx, b.api, t.hurry); err != nil {
		return err
	}
	if t.caches.optional, err = optional.Start(ctx, b.API, b.Log); err != nil {
		return err
	}
	t.writer = writer{api: b.api, wrotePod: t.caches.pods.wrote, wroteNode: t.caches.nodes.wrote}
	return t.loop(ctx)
}

// hurry brings the next round forward.
func (t *term) hurry() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

func (t *term) loop(ctx context.Context) error {
	lastNotStale := time.Now()
	for {
		t.withdrawIfExpired(ctx)
		began := time.Now()
		err := t.round(ctx)
		if ctx.Err() != nil {
			return errors.New("the Lease was lost")
		}
		t.metrics.roundEnded(err, time.Since(began))
		if serviceStatus(err) == http.StatusConflict {
			return fmt.Errorf("another bridge has spoken for the cluster %q: %w", t.Cluster, err)
		}
		pause := min(leastPause, t.Interval)
		if err != nil {
			t.Log.Error("no decision this round, so nothing is evicted", "error", err)
			if refusal, ok := errors.AsType[*client.Error](err); ok {
				pause = max(pause, min(refusal.RetryAfter, decideTimeout))
			}
		}
		if !errors.Is(err, errStale) {
			lastNotStale = time.Now()
		} else if time.Since(lastNotStale) > staleLimit {
			return err
		}

		t.rest(ctx, began, pause)
	}
}

// rest waits for the next round, and for at least pause unless the last decision expires first.
func (t *term) rest(ctx context.Context, began time.Time, pause time.Duration) {
	if t.validUntil.After(began) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, t.validUntil)
		defer cancel()
	}
	sleep(ctx, pause)
	select {
	case <-ctx.Done():
	case <-t.wake:
	case <-time.After(t.Interval - time.Since(began)):
	}
}

// round is a decision with the view of the cluster that led to it.
type round struct {
	*translate.Result
	cluster  translate.Cluster
	nodes    map[string]*translate.Node
	decision *wire.Decision
	// provenAt is when the caches were shown to be current. It is zero if they were not.
	provenAt time.Time
	// askedAt is just before the decision's time, on the local clock.
	askedAt time.Time
}

func (t *term) round(ctx context.Context) error {
	r, err := t.decide(ctx)
	if err != nil {
		return err
	}
	t.report(r)
	t.last = r.decision
	if !t.Enforce {
		return nil
	}
	// The service's clock may differ from this one, so only its durations are used.
	lifetime := r.decision.ValidUntil.Sub(r.decision.Time)
	t.validUntil = r.askedAt.Add(lifetime)
	if time.Now().After(t.validUntil) {
		// Going straight on would ask again without a pause.
		t.validUntil = time.Time{}
		return fmt.Errorf("%w: the decision expired before it arrived, because maxGap is %s", errService, lifetime)
	}
	t.held = planHolds(r)
	t.warnings.update(r)
	if len(t.held)+len(t.warnings.open) > 0 && time.Until(t.state.holdUntil) < lifetime/2 {
		saved := t.state
		saved.holdUntil = t.validUntil
		if err := t.saveState(ctx, saved); err != nil {
			return err
		}
	}

	valid, cancel := context.WithDeadline(ctx, t.validUntil)
	defer cancel()
	t.evict(valid, r)
	// A victim may leave the moment that it is warned, so its room is held first.
	placed := t.placeHolds(valid, r)
	t.admit(valid, placed)
	t.releaseHolds(ctx, r.cluster.Nodes)
	t.writeWarnings(valid, placed)
	t.eraseWarnings(ctx, r.cluster.Pods)
	t.explain(r)
	t.metrics.holds.Set(float64(len(placed)))
	t.metrics.countWarnings(t.warnings.open)
	return nil
}

func (t *term) decide(ctx context.Context) (*round, error) {
	// A slow service must not keep holds past their time.
	deadline := time.Now().Add(decideTimeout)
	if time.Now().Before(t.validUntil) && t.validUntil.Before(deadline) {
		deadline = t.validUntil
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err := t.refreshConfig(ctx); err != nil {
		return nil, err
	}
	r := &round{provenAt: t.probe(ctx)}
	if err := t.caches.catchUp(ctx); err != nil {
		return nil, err
	}

	began := time.Now()
	r.cluster = t.caches.cluster()
	r.nodes = make(map[string]*translate.Node, len(r.cluster.Nodes))
	for _, node := range r.cluster.Nodes {
		r.nodes[node.Name] = node
	}
	r.Result = translate.Build(t.config, r.cluster, t.history(began))
	t.metrics.buildSeconds.Observe(time.Since(began).Seconds())

	applied := t.warnings.applied()
	r.Snapshot.Cluster, r.Snapshot.Epoch, r.Snapshot.Applied = t.Cluster, t.state.epoch, &applied
	if !t.Enforce {
		r.Snapshot.Policy.ObserveOnly = new(true)
	}
	var err error
	r.askedAt = time.Now()
	if r.decision, err = t.Service.Decide(ctx, r.Snapshot); err != nil {
		return nil, fmt.Errorf("%w: %w", errService, err)
	}
	return r, nil
}

func (t *term) history(now time.Time) translate.History {
	maps.DeleteFunc(t.refused, func(_ string, until time.Time) bool { return now.After(until) })
	history := translate.History{Now: now, Refused: t.refused, Warned: make(map[string]translate.Membership, len(t.warnings.open))}
	for id, w := range t.warnings.open {
		history.Warned[id] = w.membership
	}
	patience := wire.DefaultPolicy().With(t.config.Policy).Patience
	if t.last != nil {
		history.Claims, patience = t.last.Claims, t.last.Policy.Patience
	}
	if patience > 0 {
		history.NewSince = now.Add(-time.Duration(patience))
	}
	return history
}

// withdrawIfExpired takes back every hold and warning unless a decision is in
// force, which it never is for an observer. The caches may be stale, so it also
// goes by what the bridge remembers having written.
func (t *term) withdrawIfExpired(ctx context.Context) {
	if time.Now().Before(t.validUntil) {
		return
	}
	var tasks []func()
	nodes, pods := map[string]bool{}, map[string]*translate.Pod{}
	for name := range t.held {
		nodes[name] = true
	}
	for id, w := range t.warnings.open {
		pods[id] = w.pod
	}
	for _, node := range t.caches.nodes.list() {
		if node.Held {
			nodes[node.Name] = true
		}
	}
	for _, pod := range t.caches.pods.list() {
		if pod.Deadline != "" {
			pods[pod.ID] = pod
		}
	}
	for name := range nodes {
		tasks = append(tasks, func() { t.releaseHold(ctx, name) })
	}
	for _, pod := range pods {
		tasks = append(tasks, func() { t.eraseWarning(ctx, pod, "No decision of preemptd is in force.") })
	}
	t.held, t.warnings = nil, warnings{}
	runForAWhile(ctx, tasks)
	t.metrics.holds.Set(0)
	t.metrics.countWarnings(nil)
}

// report logs what is new in a decision and is not acted on.
func (t *term) report(r *round) {
	t.metrics.decided(r.decision)
	known := map[string]bool{}
	if t.last != nil {
		for _, notice := range t.last.Notices {
			known[string(notice.Code)+notice.Queue] = true
		}
		for _, event := range t.last.Observed {
			known[event.Container] = true
		}
	}
	for _, notice := range r.decision.Notices {
		if !known[string(notice.Code)+notice.Queue] {
			t.Log.Warn("notice from the service", "code", notice.Code, "queue", notice.Queue, "message", notice.Message)
		}
	}
	for _, event := range r.decision.Observed {
		if !known[event.Container] && event.Type != wire.Cancel {
			t.Log.Info("would preempt", "pod", event.Container, "node", event.Node, "reason", event.Message)
		}
	}
}
