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

// takeBackWindow is for how long after its time to bind a pod can be taken back. After that it may have work to lose.
const takeBackWindow = 5 * time.Minute

// findStalled returns the pods of each gang that was let in and has not come together in time, the bound ones first.
func (t *term) findStalled(r *round, now time.Time) (stalled [][]*translate.Pod) {
	type gang struct {
		present        int64
		bound, unbound []*translate.Pod
		lastAdmitted   time.Time
	}
	gangs := map[string]*gang{}
	for _, pod := range r.cluster.Pods {
		if r.Gangs[pod.App] == 0 || pod.Finished || pod.Stopping() || pod.Gated {
			continue
		}
		g := gangs[pod.App]
		if g == nil {
			g = &gang{}
			gangs[pod.App] = g
		}
		late := now.Sub(pod.AdmittedAt) - t.BindTimeout
		if pod.Node != "" || late < 0 {
			g.present++
		}
		if late < 0 || late > takeBackWindow {
			continue
		}
		if pod.Node != "" {
			g.bound = append(g.bound, pod)
		} else {
			g.unbound = append(g.unbound, pod)
		}
		if pod.AdmittedAt.After(g.lastAdmitted) {
			g.lastAdmitted = pod.AdmittedAt
		}
	}
	// A pod that came later replaces a member that was lost, which is no failure to start.
	leftBehind := map[string]bool{}
	for _, pod := range r.gated {
		if g := gangs[pod.App]; g != nil && !pod.CreationTimestamp.After(g.lastAdmitted) {
			leftBehind[pod.App] = true
		}
	}
	for _, claim := range r.Decision.Claims {
		if claim.Ready > 0 {
			delete(leftBehind, claim.App)
		}
		if gangs[claim.App] != nil && claim.Ready < claim.Count && !claim.Gathering {
			t.completing[claim.App] = now.Add(t.BindTimeout)
		}
	}
	for app, g := range gangs {
		if g.present < r.Gangs[app] && (len(g.unbound) > 0 || leftBehind[app]) && now.After(t.completing[app]) && !r.Decision.Policy.ObserveOnly {
			stalled = append(stalled, slices.Concat(g.bound, g.unbound))
		}
	}
	return append(stalled, pastMax(r)...)
}

// pastMax returns, singly, the pods that were let in, did not bind, and have since lost their place under a max.
// The scheduler would otherwise bind them whenever it could.
func pastMax(r *round) (late [][]*translate.Pod) {
	for _, unserved := range r.Decision.Unserved {
		demand := r.Requests[translate.RequestKey{App: unserved.App, Request: unserved.Request}]
		if unserved.Reason != wire.OverMax || demand == nil || r.isGang(unserved.App) || r.Decision.Policy.ObserveOnly {
			continue
		}
		for _, pod := range demand.Pods[max(0, len(demand.Pods)-int(unserved.Count)):] {
			if pod.AdmittedTo != "" {
				late = append(late, []*translate.Pod{pod})
			}
		}
	}
	return late
}

// takeBack evicts the stalled gangs, since a gate cannot be put back, and keeps their replacements out for the policy's backoff.
func (t *term) takeBack(ctx context.Context, r *round) {
	if len(t.stalled) > 0 && time.Since(r.provenAt) > proofLifetime {
		t.loop.Hurry()
		return
	}
	backoff := r.Decision.Policy.Backoff
	var tasks []func()
	for _, pods := range t.stalled {
		message := fmt.Sprintf("This pod did not start within %s of being admitted, and its queue has since reached its limit.", t.BindTimeout)
		if r.isGang(pods[0].App) {
			t.paused[pods[0].App] = time.Now().Add(time.Duration(backoff))
			message = fmt.Sprintf("This pod was admitted with its gang, and not all of the gang started within %s. "+
				"The scheduler's Events on the pods that did not start say why. The gang's next pods wait %s before they are admitted.", t.BindTimeout, backoff)
		}
		tasks = append(tasks, func() {
			if !t.spareJobs(ctx, r, pods) {
				return
			}
			// The unbound pods go last, so that the next round finds the gang again if this one fails.
			for _, pod := range pods {
				err := t.writer.evict(ctx, pod, t.config.MaxTerminationGrace, false)
				if t.logWrite("take_back", err, "pod", pod.ID) {
					r.stopped.Store(pod.ID, true)
					t.events.send(reference("Pod", &pod.ObjectMeta), corev1.EventTypeWarning, "AdmissionTakenBack", message)
				} else if !apierrors.IsNotFound(err) {
					return
				}
			}
		})
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}
