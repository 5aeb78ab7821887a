package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

// checkLifetime is how long a dry run of letting a pod in is believed.
const checkLifetime = 5 * time.Minute

// checkClaimants tries, as a dry run, the writes that will let each waiting pod in.
// Nobody is warned or evicted for a pod until that has worked.
func (t *term) checkClaimants(ctx context.Context) {
	dry := t.writer
	dry.dryRun = []string{metav1.DryRunAll}
	unchecked := func(pod *translate.Pod) bool { return t.checked[pod.ID].IsZero() }
	var tasks []func()
	for node, h := range t.holds {
		for _, pod := range h.waiting {
			if !unchecked(pod) {
				continue
			}
			tasks = append(tasks, func() {
				err := dry.letIn(ctx, pod, node, h.key, time.Now())
				t.metrics.wrote("check", err)
				t.mu.Lock()
				defer t.mu.Unlock()
				if err == nil {
					t.checked[pod.ID] = time.Now().Add(checkLifetime)
				} else if !apierrors.IsNotFound(err) && !isThrottling(err) {
					t.barred.Put(pod.App, err.Error(), 0)
				}
			})
		}
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
	for _, h := range t.holds {
		h.unchecked = slices.ContainsFunc(h.waiting, unchecked)
	}
}

// holdBackBarred lets the barred apps claim free room only.
func (t *term) holdBackBarred(r *round, now time.Time) {
	barred := t.barred.BeginRound(now)
	for _, app := range r.Snapshot.Apps {
		if setback, is := barred[app.ID]; is {
			for i := range app.Requests {
				demand := r.Requests[translate.RequestKey{App: app.ID, Request: app.Requests[i].ID}]
				app.Requests[i].NoPreempt, demand.Placeable = true, false
				demand.Obstacle = "the API server would not let preemptd change it: " + setback.Why
			}
		}
	}
}

// closeNodes writes the taints, and returns how many nodes are now closed.
func (t *term) closeNodes(ctx context.Context, r *round) (closed int) {
	var tasks []func()
	for _, name := range slices.Sorted(maps.Keys(t.holds)) {
		h := t.holds[name]
		if h.placed = h.closed() && r.nodes[name].HoldKey == h.key; h.placed || !h.closed() || h.unchecked {
			continue
		}
		tasks = append(tasks, func() {
			err := t.writer.setHold(ctx, name, h.key)
			if h.placed = t.logWrite("hold", err, "node", name); !h.placed {
				t.failedOn(err, h.victims...)
			}
		})
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
	for _, h := range t.holds {
		if h.placed {
			closed++
		}
	}
	return closed
}

// nominate gives each gated pod the node that it is to have, or none. It returns the pods that are not yet as they should be.
func (t *term) nominate(ctx context.Context, r *round, holds map[string]*hold) (behind map[*translate.Pod]bool) {
	wanted := map[*translate.Pod]string{}
	for node, h := range holds {
		for _, pod := range h.ready {
			wanted[pod] = node
		}
		for _, pod := range h.waiting {
			// Until a taint is there to take over, a nomination stays.
			if !h.closed() || !h.placed && pod.Nominated == node {
				wanted[pod] = node
			}
		}
	}
	behind = map[*translate.Pod]bool{}
	var tasks []func()
	for _, pod := range r.gated {
		node := wanted[pod]
		if pod.Nominated == node {
			continue
		}
		behind[pod] = true
		tasks = append(tasks, func() {
			if err := t.nominatePod(ctx, pod, node); err == nil {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(behind, pod)
			} else if h := holds[node]; h != nil {
				t.failedOn(err, h.victims...)
			}
		})
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
	for _, h := range holds {
		if !h.closed() {
			h.placed = !h.unchecked && !slices.ContainsFunc(h.waiting, func(pod *translate.Pod) bool { return behind[pod] })
		}
	}
	return behind
}

func (t *term) nominatePod(ctx context.Context, pod *translate.Pod, node string) error {
	err := t.writer.nominate(ctx, &pod.ObjectMeta, node)
	t.logWrite("nominate", err, "pod", pod.ID, "node", node)
	return err
}

// openNodes takes the taint off the nodes that need it no more.
func (t *term) openNodes(ctx context.Context, r *round) {
	var tasks []func()
	for _, node := range r.cluster.Nodes {
		if h := t.holds[node.Name]; node.Held && (h == nil || !h.closed() && h.placed) {
			tasks = append(tasks, func() { t.openNode(ctx, node.Name) })
		}
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}

func (t *term) openNode(ctx context.Context, node string) {
	t.logWrite("release", t.writer.setHold(ctx, node, ""), "node", node)
}

// logWrite records how a write went, and reports whether it succeeded.
func (t *term) logWrite(action string, err error, attributes ...any) bool {
	t.metrics.wrote(action, err)
	if err == nil {
		t.Log.Info(action, attributes...)
	} else if !apierrors.IsNotFound(err) {
		t.Log.Error(action+" failed", append(attributes, "error", err)...)
	}
	return err == nil
}
