package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// lend is the selector that lets a queue borrow free room.
const lend = "lend"

func withLend(policy wire.PolicyPatch) []string {
	selectors := wire.DefaultPolicy().With(policy).Selectors
	if slices.Contains(selectors, lend) {
		return selectors
	}
	return append(slices.Clip(selectors), lend)
}

// asAdmitted sorts out the round's gated and arriving pods, and returns the cluster as the
// service is to see it. An arriving pod is on its node, since nothing can now keep it out, so
// its room and its part of a max go to nobody else. admitting reports whether any pod has had the gate.
func (t *term) asAdmitted(r *round, now time.Time) (seen translate.Cluster, admitting bool) {
	seen = r.cluster
	seen.Pods = make([]*translate.Pod, 0, len(r.cluster.Pods))
	for _, pod := range r.cluster.Pods {
		admitting = admitting || pod.Gated || !pod.AdmittedAt.IsZero()
		switch {
		case pod.Gated:
			r.gated = append(r.gated, pod)
			if _, paused := t.paused[pod.App]; paused {
				continue
			}
		case pod.Waiting() && now.Sub(pod.AdmittedAt).Abs() < t.BindTimeout && r.nodes[pod.AdmittedTo] != nil && t.config.Queue(pod.Namespace) != "":
			r.arriving = append(r.arriving, pod)
			pod = pod.Arrived()
		}
		seen.Pods = append(seen.Pods, pod)
	}
	return seen, admitting
}

// admit lets in the pods of ready claims. A gang goes in one task, so that it is
// not cut short, and only if the taint and the nomination of every member are in place.
func (t *term) admit(ctx context.Context, r *round, holds map[string]*hold, behind map[*translate.Pod]bool) {
	units, unready, now := map[string][]func(){}, map[string]bool{}, time.Now()
	for node, h := range holds {
		for _, pod := range h.ready {
			if !pod.Gated && (!h.closed() || slices.Contains(pod.HoldKeys, h.key)) {
				continue
			}
			unit := pod.ID
			if r.Gangs[pod.App] > 0 {
				unit = pod.App
			}
			unready[unit] = unready[unit] || behind[pod] || h.closed() && !h.placed
			units[unit] = append(units[unit], func() {
				t.logWrite("admit", t.writer.letIn(ctx, pod, node, h.key, now), "pod", pod.ID, "node", node)
			})
		}
	}
	var tasks []func()
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		if !unready[unit] {
			tasks = append(tasks, func() {
				for _, write := range units[unit] {
					write()
				}
			})
		}
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}

// openGates leaves pods to the scheduler, as if there were no admission.
func (t *term) openGates(ctx context.Context, pods []*translate.Pod) {
	var tasks []func()
	for _, pod := range pods {
		tasks = append(tasks, func() { t.logWrite("open", t.writer.open(ctx, pod), "pod", pod.ID) })
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}
