package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// writeLag is the part of a grace that writing the warning may use up without putting the eviction off.
const writeLag = time.Second

// writeTries is in how many rounds a warning or its hold may fail before another victim is sought.
const writeTries = 3

// warning is a pod that the latest decision warns or kills.
type warning struct {
	pod        *translate.Pod
	membership translate.Membership
	event      wire.Event
	// until is the deadline on the service's clock, deadline its text, and due the same moment on the local clock.
	until    time.Time
	deadline string
	due      time.Time
	// grace is how long the pod is owed from the moment that it is told.
	grace time.Duration
	// before is the id of the last decision that did not have the warning.
	before int64
	// toldAt is when the pod was first told in this term.
	toldAt time.Time
	// unwritable marks a pod with no room for another annotation. It gets only the Event.
	unwritable bool
	// failures counts the failed writes that have kept the pod from being told.
	failures int
}

// served reports whether the pod has had its grace, counted from when it was really told.
func (w *warning) served(now time.Time) bool {
	return !w.toldAt.IsZero() && now.Sub(w.toldAt) >= w.grace-writeLag
}

// warnings follows the open warnings from decision to decision.
type warnings struct {
	// open is by container id.
	open map[string]*warning
	// latest is the id of the decision that open comes from.
	latest int64
	// cancelled has the reasons that this decision gave for its cancels.
	cancelled map[string]string
}

func (ws *warnings) update(r *round) {
	open, cancelled := map[string]*warning{}, map[string]string{}
	for _, event := range r.decision.Events {
		pod := r.Containers[event.Container]
		if event.Type == wire.Cancel {
			cancelled[event.Container] = event.Message
		}
		if pod == nil || event.Type != wire.Warn && event.Type != wire.Kill {
			continue
		}
		w := ws.open[pod.ID]
		if w == nil {
			// The service may have warned long ago, in replies that were lost or withdrawn.
			// One that is older than the bridge states only the deadline.
			grace := max(event.Deadline.Sub(r.decision.Time), time.Duration(event.Grace))
			w = &warning{membership: pod.Membership, before: ws.latest, grace: grace, until: r.decision.Time.Add(grace)}
		}
		if event.Deadline.After(w.until) {
			w.until = event.Deadline
		}
		// The annotation is cut to the second, so it is never later than the truth.
		w.deadline, w.due = w.until.UTC().Format(time.RFC3339), r.askedAt.Add(w.until.Sub(r.decision.Time))
		w.pod, w.event = pod, event
		open[pod.ID] = w
	}
	*ws = warnings{open: open, latest: r.decision.ID, cancelled: cancelled}
}

// applied is the last decision all of whose warnings have reached their pods.
//
// A pod that shows an earlier deadline than the present one has been told. If it
// had not, a backlog of writes longer than the grace would never end, because the
// service moves the deadline of every warning that is due and not yet applied.
func (ws *warnings) applied() int64 {
	applied := ws.latest
	for _, w := range ws.open {
		if w.toldAt.IsZero() {
			applied = min(applied, w.before)
		}
	}
	return applied
}

// unwritten lists the warnings that the pods do not show: those never told first, and the oldest of them first.
func (ws *warnings) unwritten() []*warning {
	list := slices.DeleteFunc(slices.Collect(maps.Values(ws.open)), func(w *warning) bool {
		return w.unwritable || !w.toldAt.IsZero() && w.pod.Deadline == w.deadline
	})
	slices.SortFunc(list, func(a, b *warning) int {
		return cmp.Or(a.toldAt.Compare(b.toldAt), cmp.Compare(a.before, b.before), cmp.Compare(a.pod.ID, b.pod.ID))
	})
	return list
}

func (t *term) writeWarnings(ctx context.Context, placed map[string]*hold) {
	unheld := map[string]bool{}
	for node, h := range t.held {
		if placed[node] == nil {
			for _, victim := range h.victims {
				unheld[victim] = true
			}
		}
	}
	var tasks []func()
	for _, w := range t.warnings.unwritten() {
		if !unheld[w.pod.ID] {
			tasks = append(tasks, func() { t.writeWarning(ctx, w) })
		}
	}
	runForAWhile(ctx, tasks)
}

func (t *term) writeWarning(ctx context.Context, w *warning) {
	err := t.writer.annotatePod(ctx, &w.pod.ObjectMeta, map[string]any{translate.DeadlineAnnotation: w.deadline})
	t.logWrite("warn", err, "pod", w.pod.ID, "deadline", w.deadline, "reason", w.event.Message)
	// A pod that has filled its annotations must not gain by it.
	w.unwritable = hasInvalidField(err, "metadata.annotations")
	if err != nil && !w.unwritable {
		t.couldNotTell(err, w.pod.ID)
	} else if w.toldAt.IsZero() {
		w.toldAt = time.Now()
		t.events.send(reference("Pod", &w.pod.ObjectMeta), corev1.EventTypeWarning, "PreemptionWarning",
			fmt.Sprintf("This pod may be evicted from %s. %s", w.deadline, w.event.Message))
	}
}

// couldNotTell gives up on victims whose warning or hold cannot be written. One
// of them would otherwise pin applied, and so stop every eviction in the cluster.
func (t *term) couldNotTell(err error, victims ...string) {
	if apierrors.IsTooManyRequests(err) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range victims {
		if w := t.warnings.open[id]; w != nil {
			if w.failures++; w.failures >= writeTries || isRefusal(err) {
				t.refused[id] = time.Now().Add(refusalTime)
			}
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
func (t *term) eraseWarnings(ctx context.Context, pods []*translate.Pod) {
	var tasks []func()
	for _, pod := range pods {
		// A pod that is stopping keeps it, so that it can tell why.
		if pod.Deadline != "" && t.warnings.open[pod.ID] == nil && !pod.Stopping() {
			reason := cmp.Or(t.warnings.cancelled[pod.ID], "The pod's room is no longer needed.")
			tasks = append(tasks, func() { t.eraseWarning(ctx, pod, reason) })
		}
	}
	runForAWhile(ctx, tasks)
}

func (t *term) eraseWarning(ctx context.Context, pod *translate.Pod, reason string) {
	if t.logWrite("cancel", t.writer.eraseWarning(ctx, &pod.ObjectMeta), "pod", pod.ID, "reason", reason) && !pod.Stopping() {
		t.events.send(reference("Pod", &pod.ObjectMeta), corev1.EventTypeNormal, "PreemptionCancelled", reason)
	}
}
