package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

const (
	// proofLifetime is how long after the caches were shown to be current an eviction may begin.
	proofLifetime = 15 * time.Second
	// refusalTime is how long the service is steered away from a pod that the API server would not give up.
	refusalTime = time.Minute
	// probeTries bounds the objects that a probe tries before it gives up for the round.
	probeTries = 4
	// parallelEvictions is for each sweep.
	parallelEvictions = 4
)

// probe writes to one pod and one held node if an eviction may be near, and
// returns when it began, or zero if it did not write. A quiet watch may be a dead
// one; once the caches show these writes, they are known to be current.
func (t *term) probe(ctx context.Context) time.Time {
	began := time.Now()
	pods := slices.Concat(t.stalled...)
	for _, w := range t.warnings.open {
		if w.dueAt.Before(began.Add(bridge.LeastPause)) {
			pods = append(pods, w.pod)
		}
	}
	if len(pods) == 0 {
		return time.Time{}
	}
	// A claimant stands in for victims that cannot be written to.
	pods = pods[:min(len(pods), probeTries-1)]
	var nodes []string
	for name, h := range t.holds {
		if len(nodes) < probeTries && len(h.waiting) > 0 {
			nodes, pods = append(nodes, name), append(pods, h.waiting[0])
		}
	}
	stamp := map[string]any{ProbeAnnotation: began.UTC().Format(time.RFC3339Nano)}
	wrote := func(err error) bool {
		t.metrics.wrote("probe", err)
		if err != nil && !apierrors.IsNotFound(err) {
			t.Log.Error("probe failed", "error", err)
		}
		return err == nil
	}
	wrotePod := slices.ContainsFunc(pods, func(pod *translate.Pod) bool {
		return wrote(t.writer.annotatePod(ctx, &pod.ObjectMeta, stamp))
	})
	wroteNode := len(nodes) == 0 || slices.ContainsFunc(nodes, func(name string) bool {
		err := t.writer.annotateNode(ctx, name, stamp)
		// A closed node loses the annotation with its taint.
		if err == nil && !t.holds[name].closed() {
			err = t.writer.annotateNode(ctx, name, map[string]any{ProbeAnnotation: nil})
		}
		return wrote(err)
	})
	if !wrotePod || !wroteNode {
		return time.Time{}
	}
	return began
}

// isHeld goes by the snapshot, so the scheduler has had a round in which to see the hold.
func (r *round) isHeld(claim wire.Claim, h *hold) bool {
	if demand := r.demand(claim); demand == nil || !demand.Placeable || h == nil || h.unchecked {
		return false
	}
	if h.closed() {
		return r.nodes[claim.Node].Held
	}
	return !slices.ContainsFunc(h.waiting, func(pod *translate.Pod) bool { return pod.Nominated != claim.Node })
}

func (t *term) evict(ctx context.Context, r *round) {
	sweeps := t.warnings.Sweeps(r.Round, r.isGang, func(claim wire.Claim) bool { return r.isHeld(claim, t.holds[claim.Node]) })
	if len(sweeps) > 0 && r.provenAt.IsZero() {
		t.loop.Hurry()
		return
	}
	t.renewNominations(ctx, sweeps)
	var tasks []func()
	for _, s := range joinGangs(r, sweeps) {
		tasks = append(tasks, func() { t.sweep(ctx, r, s) })
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}

// renewNominations changes the pods for which room is about to be freed. A scheduler that
// has restarted keeps no room for a gated pod until then, so a pod with no gate could take it.
func (t *term) renewNominations(ctx context.Context, sweeps []*bridge.Sweep) {
	stamp := map[string]any{ProbeAnnotation: time.Now().UTC().Format(time.RFC3339Nano)}
	var tasks []func()
	renewed := map[*hold]bool{}
	for _, s := range sweeps {
		for _, claim := range s.Claims {
			h := t.holds[claim.Node]
			if h == nil || h.closed() || renewed[h] {
				continue
			}
			renewed[h] = true
			for _, pod := range h.waiting {
				tasks = append(tasks, func() {
					t.logWrite("nominate", t.writer.annotatePod(ctx, &pod.ObjectMeta, stamp), "pod", pod.ID, "node", claim.Node)
				})
			}
		}
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}

// joinGangs makes one sweep of the members of a gang that go for no claim, as in a drain.
func joinGangs(r *round, sweeps []*bridge.Sweep) []*bridge.Sweep {
	first := map[string]*bridge.Sweep{}
	return slices.DeleteFunc(sweeps, func(s *bridge.Sweep) bool {
		app := s.Victims[0].Event.App
		if len(s.Claims) > 0 || !r.isGang(app) {
			return false
		}
		if first[app] == nil {
			first[app] = s
			return false
		}
		first[app].Victims = append(first[app].Victims, s.Victims...)
		return true
	})
}

func (t *term) sweep(ctx context.Context, r *round, s *bridge.Sweep) {
	if age := time.Since(r.provenAt); age > proofLifetime {
		t.Log.Warn("an eviction waits for a newer decision", "pod", s.Victims[0].Event.Container, "age", age)
		return
	}
	if t.throttled() {
		return
	}
	// Half a sweep destroys work and starts nothing, so ask about all of it first.
	evict := func(dryRun bool) func(*bridge.Warning) bool {
		return func(w *bridge.Warning) bool { return t.evictPod(ctx, r, t.warnings.open[w.Event.Container], dryRun) }
	}
	var pods []*translate.Pod
	for _, w := range s.Victims {
		pods = append(pods, t.warnings.open[w.Event.Container].pod)
	}
	alone := len(pods) == 1 && !pods[0].Counted && !r.suspends(pods[0])
	if !alone && !s.Each(parallelEvictions, evict(true)) || !t.stillWanted(r, s) {
		return
	}
	if !t.spareJobs(ctx, r, pods) || !s.Kill(parallelEvictions, evict(false)) {
		// A pod that stays must soon count again.
		t.loop.Hurry()
	}
}

// stillWanted looks at the cache again, for claimants that have gone or started since the snapshot.
func (t *term) stillWanted(r *round, s *bridge.Sweep) bool {
	needed := map[*translate.Demand]int64{}
	for _, claim := range r.Decision.Claims {
		if len(s.Claims) > 0 && claim.App == s.Claims[0].App {
			needed[r.demand(claim)] += claim.Count
		}
	}
	for _, claim := range s.Claims {
		demand := r.demand(claim)
		for _, pod := range demand.Pods {
			if needed[demand] <= 0 {
				break
			}
			if now := t.caches.pods.get(pod.Namespace, pod.Name); now != nil && now.UID == pod.UID && now.Waiting() {
				needed[demand]--
			}
		}
		if needed[demand] > 0 {
			return false
		}
	}
	return true
}

// evictPod reports whether the pod is out of the way, or in a dry run would be.
func (t *term) evictPod(ctx context.Context, r *round, w *warning, dryRun bool) bool {
	err := t.writer.evict(ctx, w.pod, t.config.MaxTerminationGrace, dryRun)
	// Only another queue's claim takes borrowed room. For any other cause the budget holds.
	budget := r.PastBudget[w.pod.ID]
	passed := budget != "" && isBudgetRefusal(err) && w.Event.For != nil && w.Event.For.Queue != w.Event.Queue
	if passed {
		err = t.writer.remove(ctx, w.pod, t.config.MaxTerminationGrace, dryRun)
	}
	if dryRun && err == nil {
		return true
	}
	about := reference("Pod", &w.pod.ObjectMeta)
	// The controller of a suspended job may have been quicker.
	if evicted := t.logWrite("evict", err, "pod", w.pod.ID, "reason", w.Event.Message); evicted || !dryRun && apierrors.IsNotFound(err) && r.suspends(w.pod) {
		r.stopped.Store(w.pod.ID, true)
		t.events.send(about, corev1.EventTypeWarning, "Preempted", whyPreempted(w.Event))
		if passed {
			t.events.send(about, corev1.EventTypeWarning, "BudgetOverridden", fmt.Sprintf(
				"This pod was deleted although the PodDisruptionBudget %s allows no disruption. It ran on borrowed room, and the queue %s had waited %s for the budget.",
				budget, w.Event.For.Queue, t.config.MaxBudgetWait))
		}
	}
	if err == nil || apierrors.IsNotFound(err) {
		return true
	}
	t.failedOn(err, w.pod.ID)
	seconds, _ := apierrors.SuggestsClientDelay(err)
	retryAfter := time.Duration(seconds) * time.Second
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case isRefusal(err):
		// The next snapshots show the pod as protected, so that the service chooses others.
		t.refused.Put(w.pod.ID, err.Error(), retryAfter)
		t.events.send(about, corev1.EventTypeWarning, "EvictionRefused", err.Error())
	case isThrottling(err):
		t.throttledUntil = time.Now().Add(min(retryAfter, refusalTime))
	}
	return false
}

func (t *term) throttled() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Now().Before(t.throttledUntil)
}
