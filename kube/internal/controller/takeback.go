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
	}
	for app, g := range gangs {
		if g.present < r.Gangs[app] && (len(g.unbound) > 0 || leftBehind[app]) && !r.Decision.Policy.ObserveOnly {
			stalled = append(stalled, slices.Concat(g.bound, g.unbound))
		}
	}
	return stalled
}

// takeBack evicts the stalled gangs, since a gate cannot be put back, and keeps their replacements out for the policy's backoff.
func (t *term) takeBack(ctx context.Context, r *round) {
	if len(t.stalled) > 0 && time.Since(r.provenAt) > proofLifetime {
		t.loop.Hurry()
		return
	}
	backoff := r.Decision.Policy.Backoff
	message := fmt.Sprintf("This pod was admitted with its gang, and not all of the gang started within %s. "+
		"The scheduler's Events on the pods that did not start say why. The gang's next pods wait %s before they are admitted.", t.BindTimeout, backoff)
	var tasks []func()
	for _, pods := range t.stalled {
		t.paused[pods[0].App] = time.Now().Add(time.Duration(backoff))
		tasks = append(tasks, func() {
			// The unbound pods go last, so that the next round finds the gang again if this one fails.
			for _, pod := range pods {
				err := t.writer.evict(ctx, pod, t.config.MaxTerminationGrace, false)
				if t.logWrite("take_back", err, "pod", pod.ID) {
					t.events.send(reference("Pod", &pod.ObjectMeta), corev1.EventTypeWarning, "AdmissionTakenBack", message)
					t.warnJob(ctx, pod)
				} else if !apierrors.IsNotFound(err) {
					return
				}
			}
		})
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}
