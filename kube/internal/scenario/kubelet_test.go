//go:build kube

package scenario

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

// life is what has been seen of one pod.
type life struct {
	*corev1.Pod
	// deadlines has each value of the warning annotation, in order.
	deadlines []time.Time
	// evictedAt is when the pod was seen to be deleted through the Eviction API.
	evictedAt time.Time
	gone      bool
	// endedAt is when the pod was seen to have failed or succeeded.
	endedAt time.Time
}

func (l life) warned() bool  { return !l.gone && l.Annotations[translate.DeadlineAnnotation] != "" }
func (l life) evicted() bool { return !l.evictedAt.IsZero() }
func (l life) pending() bool { return !l.gone && l.Spec.NodeName == "" }
func (l life) running() bool {
	return !l.gone && l.DeletionTimestamp == nil && l.Status.Phase == corev1.PodRunning
}

func (l life) gated() bool     { return l.pending() && len(l.Spec.SchedulingGates) > 0 }
func (l life) everBound() bool { return l.Spec.NodeName != "" }

func (l life) unschedulable() bool {
	return l.pending() && slices.ContainsFunc(l.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Reason == corev1.PodReasonUnschedulable
	})
}

// exitsWith is the annotation with a pod's exit code on SIGTERM. A pod that has it stays for a
// moment after it has ended, as a real one does, so that its controller is sure to see that.
const exitsWith = "example.com/exits-with"

func ended(pod *corev1.Pod, code int32) *corev1.Pod {
	pod = pod.DeepCopy()
	if pod.Status.Phase = corev1.PodFailed; code == 0 {
		pod.Status.Phase = corev1.PodSucceeded
	}
	pod.Status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.Now()}},
		})
	}
	return pod
}

// kubelet stands in for those of all the nodes. It starts bound pods, finishes
// deleted ones, and records what happens to each.
type kubelet struct {
	plane *controlPlane
	mu    sync.Mutex
	lives map[types.UID]life
	// slowNodes do not finish deleting their pods.
	slowNodes []string
}

func newKubelet(plane *controlPlane) *kubelet {
	return &kubelet{plane: plane, lives: map[types.UID]life{}}
}

func (k *kubelet) run(ctx context.Context) {
	go k.watch(ctx, func(life) {})
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		for _, l := range k.all() {
			k.tend(ctx, l)
		}
	}
}

// watch records each change to a pod, and passes it on.
func (k *kubelet) watch(ctx context.Context, changed func(life)) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(k.plane.admin.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { changed(k.see(pod, false)) },
			UpdateFunc: func(_, pod any) { changed(k.see(pod, false)) },
			DeleteFunc: func(pod any) { changed(k.see(pod, true)) },
		},
	})
	informer.RunWithContext(ctx)
}

func (k *kubelet) see(object any, gone bool) life {
	if last, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = last.Obj
	}
	pod := object.(*corev1.Pod)
	k.mu.Lock()
	defer k.mu.Unlock()
	l := k.lives[pod.UID]
	l.Pod, l.gone = pod, gone
	if deadline, err := time.Parse(time.RFC3339, pod.Annotations[translate.DeadlineAnnotation]); err == nil && !slices.Contains(l.deadlines, deadline) {
		l.deadlines = append(l.deadlines, deadline)
	}
	if !l.evicted() && pod.DeletionTimestamp != nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Reason == "EvictionByEvictionAPI"
	}) {
		l.evictedAt = time.Now()
	}
	if l.endedAt.IsZero() && (pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded) {
		l.endedAt = time.Now()
	}
	k.lives[pod.UID] = l
	return l
}

// tend ignores errors: whatever failed is tried again on the next pass.
func (k *kubelet) tend(ctx context.Context, l life) {
	pods := k.plane.admin.CoreV1().Pods(l.Namespace)
	k.mu.Lock()
	slow := slices.Contains(k.slowNodes, l.Spec.NodeName)
	k.mu.Unlock()
	code, err := strconv.ParseInt(l.Annotations[exitsWith], 10, 32)
	switch {
	case l.gone || l.pending():
	case l.DeletionTimestamp != nil && slow:
	case l.DeletionTimestamp != nil && err == nil && l.endedAt.IsZero():
		_, _ = pods.UpdateStatus(ctx, ended(l.Pod, int32(code)), metav1.UpdateOptions{})
	case l.DeletionTimestamp != nil && err == nil && time.Since(l.endedAt) < time.Second:
	case l.DeletionTimestamp != nil && len(l.Finalizers) > 0 && l.Status.Phase == corev1.PodRunning:
		// A Job waits to hear how its pod ended.
		pod := l.DeepCopy()
		pod.Status.Phase = corev1.PodFailed
		_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	case l.DeletionTimestamp != nil:
		_ = pods.Delete(ctx, l.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(l.UID))})
	case l.Status.Phase == corev1.PodPending:
		pod := l.DeepCopy()
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue})
		_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
}

func (k *kubelet) setSlow(nodes ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.slowNodes = nodes
}

func (k *kubelet) all() []life {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(k.lives))
}
