package controller

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/preemptd/preemptd/kube/internal/translate"
)

// ProbeAnnotation is written to one pod and one node before an eviction, to see it come back through the watches.
const ProbeAnnotation = "preemptd.io/checked-at"

const (
	callTimeout    = 15 * time.Second
	parallelWrites = 16
)

// writer makes every change that the bridge ever makes to a pod or a node.
type writer struct {
	api kubernetes.Interface
	// taint is the key of the hold taint.
	taint string
	// dryRun is metav1.DryRunAll for a writer that only asks whether pods can be changed.
	dryRun []string
	// These hear the resource version of each write that the watches will show.
	wrotePod, wroteNode func(version string)
}

// annotatePod removes the annotations whose value is nil. It never touches another pod of the same name.
func (w writer) annotatePod(ctx context.Context, pod *metav1.ObjectMeta, annotations map[string]any) error {
	return w.patchPod(ctx, pod, types.MergePatchType, map[string]any{"metadata": map[string]any{"uid": pod.UID, "annotations": annotations}})
}

func (w writer) eraseWarning(ctx context.Context, pod *translate.Pod) error {
	annotations := map[string]any{translate.DeadlineAnnotation: nil, ProbeAnnotation: nil}
	if pod.Uncounted && !pod.Stopping() {
		return w.recount(ctx, pod, annotations)
	}
	annotations[translate.UncountedAnnotation] = nil
	return w.annotatePod(ctx, &pod.ObjectMeta, annotations)
}

// uncount removes the finalizer by which a Job follows its pod. version, unless it is "", is the only one that may be changed.
func (w writer) uncount(ctx context.Context, pod *translate.Pod, version string) error {
	metadata := map[string]any{
		"uid": pod.UID, "annotations": map[string]any{translate.UncountedAnnotation: "true"},
		"$deleteFromPrimitiveList/finalizers": []string{batchv1.JobTrackingFinalizer},
	}
	if version != "" {
		metadata["resourceVersion"] = version
	}
	return w.patchPod(ctx, &pod.ObjectMeta, types.StrategicMergePatchType, map[string]any{"metadata": metadata})
}

// recount undoes uncount, and sets annotations as it does so.
func (w writer) recount(ctx context.Context, pod *translate.Pod, annotations map[string]any) error {
	annotations[translate.UncountedAnnotation] = nil
	return w.patchPod(ctx, &pod.ObjectMeta, types.StrategicMergePatchType, map[string]any{
		"metadata": map[string]any{"uid": pod.UID, "annotations": annotations, "finalizers": []string{batchv1.JobTrackingFinalizer}},
	})
}

// tolerate lets a pod onto the node whose hold has the key.
func (w writer) tolerate(ctx context.Context, pod *translate.Pod, key string) error {
	toleration := corev1.Toleration{Key: w.taint, Operator: corev1.TolerationOpEqual, Value: key, Effect: corev1.TaintEffectNoSchedule}
	add := map[string]any{"op": "add", "path": "/spec/tolerations/-", "value": toleration}
	if !pod.HasTolerations {
		add["path"], add["value"] = "/spec/tolerations", []corev1.Toleration{toleration}
	}
	return w.patchPod(ctx, &pod.ObjectMeta, types.JSONPatchType, []any{map[string]any{"op": "test", "path": "/metadata/uid", "value": pod.UID}, add})
}

// nominate has the scheduler keep room for a gated pod on a node, and try that node first. The node "" takes that back.
func (w writer) nominate(ctx context.Context, pod *metav1.ObjectMeta, node string) error {
	return w.patchPod(ctx, pod, types.MergePatchType,
		map[string]any{"metadata": map[string]any{"uid": pod.UID}, "status": map[string]any{"nominatedNodeName": node}}, "status")
}

// ungate leaves a pod to the scheduler, and sets annotations as it does so.
func (w writer) ungate(ctx context.Context, pod *metav1.ObjectMeta, annotations map[string]any) error {
	return w.patchPod(ctx, pod, types.StrategicMergePatchType, map[string]any{
		"metadata": map[string]any{"uid": pod.UID, "annotations": annotations},
		"spec":     map[string]any{"schedulingGates": []any{map[string]any{"name": translate.Gate, "$patch": "delete"}}},
	})
}

// open takes the gate off a pod that has no claim.
func (w writer) open(ctx context.Context, pod *translate.Pod) error {
	if pod.Nominated != "" {
		if err := w.nominate(ctx, &pod.ObjectMeta, ""); err != nil {
			return err
		}
	}
	return w.ungate(ctx, &pod.ObjectMeta, map[string]any{translate.AdmittedAtAnnotation: nil, translate.AdmittedToAnnotation: nil})
}

// letIn gives a pod what it lacks to start on a node. key is that of the node's hold, if it has one.
func (w writer) letIn(ctx context.Context, pod *translate.Pod, node, key string, now time.Time) error {
	if key != "" && !slices.Contains(pod.HoldKeys, key) {
		if err := w.tolerate(ctx, pod, key); err != nil {
			return err
		}
	}
	if !pod.Gated {
		return nil
	}
	return w.ungate(ctx, &pod.ObjectMeta, map[string]any{
		translate.AdmittedAtAnnotation: clockTime(now), translate.AdmittedToAnnotation: node,
	})
}

func (w writer) patchPod(ctx context.Context, pod *metav1.ObjectMeta, kind types.PatchType, patch any, subresource ...string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	patched, err := w.api.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, kind, body, metav1.PatchOptions{DryRun: w.dryRun}, subresource...)
	if err != nil || w.dryRun != nil {
		return err
	}
	if patched.Status.Phase == corev1.PodSucceeded || patched.Status.Phase == corev1.PodFailed {
		// The watch leaves finished pods out, so to the bridge this one is gone.
		return apierrors.NewNotFound(corev1.Resource("pods"), pod.Name)
	}
	w.wrotePod(patched.ResourceVersion)
	return nil
}

// setHold gives a node the hold taint with the key, or takes it off if the key is empty.
func (w writer) setHold(ctx context.Context, name, key string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A patch replaces all the taints, so it must be of the version that was read.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := w.api.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		taints := slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return translate.IsHoldTaint(taint.Key) })
		if key != "" {
			taints = append(taints, corev1.Taint{Key: w.taint, Value: key, Effect: corev1.TaintEffectNoSchedule})
		}
		metadata := map[string]any{"resourceVersion": node.ResourceVersion}
		if _, probed := node.Annotations[ProbeAnnotation]; probed {
			metadata["annotations"] = map[string]any{ProbeAnnotation: nil}
		}
		return w.patchNode(ctx, name, map[string]any{"metadata": metadata, "spec": map[string]any{"taints": taints}})
	})
}

func (w writer) annotateNode(ctx context.Context, name string, annotations map[string]any) error {
	return w.patchNode(ctx, name, map[string]any{"metadata": map[string]any{"annotations": annotations}})
}

func (w writer) patchNode(ctx context.Context, name string, patch any) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	patched, err := w.api.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
	if err == nil {
		w.wroteNode(patched.ResourceVersion)
	}
	return err
}

// stopOptions give the pod its own time to stop, up to longest.
func stopOptions(pod *translate.Pod, longest time.Duration, dryRun bool) *metav1.DeleteOptions {
	options := &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if seconds := int64(longest / time.Second); pod.StopSeconds > seconds {
		options.GracePeriodSeconds = &seconds
	}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return options
}

// remove does what an eviction does, without asking a budget.
func (w writer) remove(ctx context.Context, pod *translate.Pod, longest time.Duration, dryRun bool) error {
	options := stopOptions(pod, longest, dryRun)
	w.dryRun = options.DryRun
	disrupted := corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now(),
		Reason: "PreemptionByPreemptd", Message: "Its borrowed room is being taken back.",
	}
	if err := w.patchPod(ctx, &pod.ObjectMeta, types.StrategicMergePatchType,
		map[string]any{"metadata": map[string]any{"uid": pod.UID}, "status": map[string]any{"conditions": []any{disrupted}}}, "status"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return w.api.CoreV1().RESTClient().Delete().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).Body(options).MaxRetries(0).Do(ctx).Error()
}

func (w writer) evict(ctx context.Context, pod *translate.Pod, longest time.Duration, dryRun bool) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options := stopOptions(pod, longest, dryRun)
	request := w.api.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction")
	if dryRun {
		// Webhooks are told of a dry run only if the address says so.
		request.Param("dryRun", metav1.DryRunAll)
	}
	// The client would retry a 429 by itself, long after the decision.
	return request.Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: options}).
		MaxRetries(0).Do(ctx).Error()
}

// isRefusal reports whether the API server has said no to this very write, so that repeating it will not help.
func isRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	switch status.Status().Code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge:
		return true
	}
	// A webhook picks its own code, and those that guard pods often pick 429. Only the API server's wording tells it apart.
	return isBudgetRefusal(err) || strings.HasPrefix(status.Status().Message, "admission webhook ")
}

// isBudgetRefusal reports whether an eviction failed only for the pod's PodDisruptionBudgets.
func isBudgetRefusal(err error) bool {
	return apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) || err != nil && strings.Contains(err.Error(), "has more than one PodDisruptionBudget")
}

// isThrottling reports whether the API server is too busy for any write.
func isThrottling(err error) bool { return apierrors.IsTooManyRequests(err) && !isRefusal(err) }
