package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
)

const callTimeout = 15 * time.Second

// The values of SuspendedAnnotation.
const (
	forPreemption = "for a preemption"
	withShutdown  = "for a preemption, with shutdownAfterJobFinishes"
)

// Keeper makes every change that the bridge ever makes to a job.
type Keeper struct{ api dynamic.Interface }

// NewKeeper returns one that uses an API server.
func NewKeeper(config *rest.Config) (Keeper, error) {
	api, err := dynamic.NewForConfig(config)
	return Keeper{api}, err
}

func (k Keeper) objects(j *Job) dynamic.ResourceInterface {
	return k.api.Resource(j.resource).Namespace(j.Reference.Namespace)
}

// Interrupt readies a job for the eviction of its pods: it gives the job all its
// time again, and suspends it if its kind needs that. The pods may be evicted at
// once, since a controller that has not seen the change can no longer write a status.
func (k Keeper) Interrupt(ctx context.Context, known *Job, now time.Time) error {
	if !known.Suspends && !known.Timed() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	object, err := k.objects(known).Get(ctx, known.Reference.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	j := Read(known.resource, object)
	if j == nil || j.Reference.UID != known.Reference.UID || j.suspended || j.finished {
		return nil
	}
	annotations, fields := map[string]any{}, map[string]any{}
	if j.timed() {
		afresh := j.stop(j.stated(), now)
		annotations[ClockAnnotation], fields["activeDeadlineSeconds"] = afresh.String(), afresh.Written
	}
	if j.Suspends {
		annotations[SuspendedAnnotation], fields["suspend"] = forPreemption, true
		// KubeRay fails a job that is suspended without it.
		if j.keepsCluster {
			annotations[SuspendedAnnotation], fields["shutdownAfterJobFinishes"] = withShutdown, true
		}
	}
	// No version is asked for, or an owner could put the preemption off by editing the job without end.
	return k.patch(ctx, j, "", annotations, fields)
}

// Resume ends the bridge's suspension of a job, unless that is too early. It reports whether it did.
func (k Keeper) Resume(ctx context.Context, j *Job) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if j.suspended && !j.finished {
		if !j.atRest {
			return false, nil
		}
		// Kubeflow would judge a pod that has ended and is not yet gone.
		if j.resource.Group == kubeflow {
			pods, err := k.api.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(j.Reference.Namespace).
				List(ctx, metav1.ListOptions{LabelSelector: kubeflowPods + "=" + j.Reference.Name})
			if err != nil {
				return false, err
			}
			for _, pod := range pods.Items {
				if metav1.IsControlledBy(&pod, &metav1.ObjectMeta{UID: j.Reference.UID}) {
					return false, nil
				}
			}
		}
	}
	fields := map[string]any{"suspend": false}
	if j.undo == withShutdown {
		fields["shutdownAfterJobFinishes"] = false
	}
	return applied(k.patch(ctx, j, j.Reference.ResourceVersion, map[string]any{SuspendedAnnotation: nil}, fields))
}

// Retime stops a job's clock while any of its pods waits, and starts it again when they run. It reports whether it did either.
func (k Keeper) Retime(ctx context.Context, j *Job, pods Pods, now time.Time) (bool, error) {
	next := j.follow(pods, now)
	if next == j.note {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return applied(k.patch(ctx, j, j.Reference.ResourceVersion,
		map[string]any{ClockAnnotation: next.String()}, map[string]any{"activeDeadlineSeconds": next.Written}))
}

// applied leaves a job that has changed since it was read for the next look.
func applied(err error) (bool, error) {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

func (k Keeper) patch(ctx context.Context, j *Job, version string, annotations, fields map[string]any) error {
	metadata := map[string]any{"uid": j.Reference.UID, "annotations": annotations}
	if version != "" {
		metadata["resourceVersion"] = version
	}
	body, err := json.Marshal(map[string]any{"metadata": metadata, "spec": j.policyPatch(fields)})
	if err == nil {
		_, err = k.objects(j).Patch(ctx, j.Reference.Name, types.MergePatchType, body, metav1.PatchOptions{})
	}
	return err
}

// Held lists the jobs that the bridge has suspended.
func (k Keeper) Held(ctx context.Context) (all []*Job, err error) {
	for _, resource := range Resources {
		err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return k.api.Resource(resource).List(ctx, options)
		}).EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
			if j := Read(resource, object.(*unstructured.Unstructured)); j != nil && j.Held() {
				all = append(all, j)
			}
			return nil
		})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("list %s: %w", resource.GroupResource(), err)
		}
	}
	return all, nil
}
