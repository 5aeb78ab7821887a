package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// warning is a pod that the latest decision warns or kills.
type warning struct {
	*bridge.Warning
	pod        *translate.Pod
	membership translate.Membership
	// deadline is the text of the annotation, and dueAt the same moment on the local clock.
	deadline string
	dueAt    time.Time
	// mayEnd is true if the pod, or another of its gang, may end when it is warned.
	mayEnd bool
	// unwritable marks a pod with no room for another annotation. It gets only the Event.
	unwritable bool
}

// warnings adds the pods to the warnings that the loop follows.
type warnings struct {
	bridge.Warnings
	// open is by container id.
	open map[string]*warning
	// cancelled has the reasons that this decision gave for its cancels.
	cancelled map[string]string
}

func (ws *warnings) update(r *round) {
	ws.Update(r.Decision)
	open, cancelled := map[string]*warning{}, map[string]string{}
	for _, event := range r.Decision.Events {
		if event.Type == wire.Cancel {
			cancelled[event.Container] = inPodTerms(event.Message)
		}
	}
	for id, followed := range ws.Open {
		pod, w := r.Containers[id], ws.open[id]
		if pod == nil {
			delete(ws.Open, id)
			continue
		}
		if w == nil {
			w = &warning{Warning: followed, membership: pod.Membership}
			w.inherit(pod.Deadline)
		}
		// The annotation is cut to the second, so it is never later than the truth.
		w.pod, w.deadline, w.dueAt = pod, clockTime(w.Deadline), r.Local(w.Deadline)
		open[id] = w
	}
	heeding := map[string]bool{}
	for _, w := range open {
		heeding[w.Event.App] = heeding[w.Event.App] || w.pod.HeedsWarnings()
	}
	for _, w := range open {
		w.mayEnd = w.pod.HeedsWarnings() || r.isGang(w.Event.App) && heeding[w.Event.App]
	}
	ws.open, ws.cancelled = open, cancelled
}

// inherit keeps the deadline that an earlier leader has put on the pod, unless the service has moved it since.
func (w *warning) inherit(annotation string) {
	shown, err := time.Parse(time.RFC3339, annotation)
	if err == nil && !shown.Before(w.Event.Deadline.Truncate(time.Second)) && !shown.After(w.Deadline) {
		w.Deadline, w.Grace, w.ToldAt = shown, 0, time.Now()
	}
}

// shown reports whether the pod has all of its warning that it can be given.
func (w *warning) shown() bool {
	return w.unwritable || !w.ToldAt.IsZero() && w.pod.Deadline == w.deadline
}

func (t *term) writeWarnings(ctx context.Context, r *round) {
	var tasks []func()
	for _, tellable := range t.warnings.Tellable(r.Round, func(claim wire.Claim) bool { h := t.holds[claim.Node]; return h == nil || h.placed }) {
		if w := t.warnings.open[tellable.Event.Container]; !w.shown() {
			tasks = append(tasks, func() { t.writeWarning(ctx, r, w) })
		}
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}

func (t *term) writeWarning(ctx context.Context, r *round, w *warning) {
	// A pod that saves its work may then exit, and bring its gang down. Any other that ends in its grace has really ended.
	if w.mayEnd {
		if err := t.uncount(ctx, r, w.pod); err != nil {
			t.failedOn(err, w.pod.ID)
			return
		}
	}
	err := t.writer.annotatePod(ctx, &w.pod.ObjectMeta, map[string]any{translate.DeadlineAnnotation: w.deadline})
	t.logWrite("warn", err, "pod", w.pod.ID, "deadline", w.deadline, "reason", w.Event.Message)
	// A pod that has filled its annotations must not gain by it.
	w.unwritable = hasInvalidField(err, "metadata.annotations")
	if err != nil && !w.unwritable {
		t.failedOn(err, w.pod.ID)
	} else if w.ToldAt.IsZero() {
		w.ToldAt = time.Now()
		t.events.send(reference("Pod", &w.pod.ObjectMeta), corev1.EventTypeWarning, "PreemptionWarning",
			fmt.Sprintf("This pod may be evicted from %s. %s", w.deadline, whyPreempted(w.Event)))
	}
}

// failedOn gives up on victims for which a write is refused, or keeps failing.
func (t *term) failedOn(err error, victims ...string) {
	for _, id := range victims {
		if isRefusal(err) {
			t.refused.Put(id, err.Error(), 0)
		} else if !isThrottling(err) {
			t.refused.Failed(id, err.Error())
		}
	}
}

func hasInvalidField(err error, field string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return false
	}
	return slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool { return cause.Field == field })
}

// eraseWarnings takes the annotation from every pod that the decision does not name, whoever put it there.
func (t *term) eraseWarnings(ctx context.Context, r *round) {
	var tasks []func()
	for _, pod := range r.cluster.Pods {
		// A pod that is stopping keeps it, so that it can tell why.
		if pod.Warned() && t.warnings.open[pod.ID] == nil && r.spares(pod) {
			reason := cmp.Or(t.warnings.cancelled[pod.ID], "The pod's room is no longer needed.")
			tasks = append(tasks, func() { t.eraseWarning(ctx, pod, reason) })
		}
	}
	bridge.RunWrites(ctx, parallelWrites, tasks)
}

func (t *term) eraseWarning(ctx context.Context, pod *translate.Pod, reason string) {
	if t.logWrite("cancel", t.writer.eraseWarning(ctx, pod), "pod", pod.ID, "reason", reason) && !pod.Stopping() {
		t.events.send(reference("Pod", &pod.ObjectMeta), corev1.EventTypeNormal, "PreemptionCancelled", reason)
	}
}
