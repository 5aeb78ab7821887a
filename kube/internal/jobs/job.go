// Package jobs keeps waiting and preemption from failing or completing a job.
//
// A controller takes the end of a pod for the end of its work. So the pod of a
// Job is first taken out of the Job's count, as the Job controller does with pods
// that it removes itself, and a job of another kind is suspended until its pods
// have gone. A job's time limit stands still while its pods wait.
package jobs

import (
	"encoding/json"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// What the bridge writes on a job.
const (
	// SuspendedAnnotation marks a suspension as the bridge's own.
	SuspendedAnnotation = "preemptd.io/suspended"
	// ClockAnnotation has the time limit that the job's owner stated, once the bridge has moved it.
	ClockAnnotation = "preemptd.io/time-limit"
)

const (
	kubeflow = "kubeflow.org"
	// kubeflowPods is the label that names a pod's job.
	kubeflowPods = "training.kubeflow.org/job-name"
)

var (
	batchJobs = schema.GroupResource{Group: "batch", Resource: "jobs"}
	rayJobs   = schema.GroupResource{Group: "ray.io", Resource: "rayjobs"}
)

// Resources are the kinds that Read knows. An MPIJob has either version.
var Resources = []schema.GroupVersionResource{
	batchJobs.WithVersion("v1"), rayJobs.WithVersion("v1"),
	{Group: kubeflow, Version: "v1", Resource: "pytorchjobs"},
	{Group: kubeflow, Version: "v1", Resource: "tfjobs"},
	{Group: kubeflow, Version: "v1", Resource: "xgboostjobs"},
	{Group: kubeflow, Version: "v1", Resource: "paddlejobs"},
	{Group: kubeflow, Version: "v1", Resource: "jaxjobs"},
	{Group: kubeflow, Version: "v1", Resource: "mpijobs"},
	{Group: kubeflow, Version: "v2beta1", Resource: "mpijobs"},
}

// Job is what the bridge keeps of an object whose controller judges how its pods end.
type Job struct {
	Reference corev1.ObjectReference
	// Hazard tells its owner why a preemption could end it all the same, or is "".
	Hazard string
	// Suspends is true if it is suspended to be preempted, which takes all its pods.
	Suspends bool
	// CountsDisruption is true if its owner has asked that an eviction count as a failure.
	CountsDisruption bool

	resource            schema.GroupVersionResource
	finished, suspended bool
	// atRest is true once its controller has acted on a suspension.
	atRest bool
	// undo is the text of SuspendedAnnotation.
	undo string
	// keepsCluster is true for a RayJob that does not shut down when it finishes.
	keepsCluster bool
	clock
}

// shape has the fields of every kind. Kubeflow keeps under runPolicy what the others have in the spec.
type shape struct {
	Spec struct {
		Suspend   bool      `json:"suspend"`
		Limit     int64     `json:"activeDeadlineSeconds"`
		RunPolicy runPolicy `json:"runPolicy"`

		Parallelism      int32                     `json:"parallelism"`
		Completions      *int32                    `json:"completions"`
		PodFailurePolicy *batchv1.PodFailurePolicy `json:"podFailurePolicy"`

		Shutdown         bool              `json:"shutdownAfterJobFinishes"`
		ClusterSelector  map[string]string `json:"clusterSelector"`
		SubmissionMode   string            `json:"submissionMode"`
		DeletionStrategy map[string]any    `json:"deletionStrategy"`
	} `json:"spec"`
	Status struct {
		StartTime  metav1.Time `json:"startTime"`
		Conditions []condition `json:"conditions"`
		RayStatus  string      `json:"jobDeploymentStatus"`
	} `json:"status"`
}

type runPolicy struct {
	Suspend bool  `json:"suspend"`
	Limit   int64 `json:"activeDeadlineSeconds"`
}

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// Read returns nil for an object that is not of one of Resources, or does not have its kind's shape.
func Read(resource schema.GroupVersionResource, object *unstructured.Unstructured) *Job {
	var s shape
	if !slices.Contains(Resources, resource) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &s) != nil {
		return nil
	}
	is := func(kinds ...string) bool {
		return slices.ContainsFunc(s.Status.Conditions, func(c condition) bool { return c.Status == "True" && slices.Contains(kinds, c.Type) })
	}
	policy := runPolicy{s.Spec.Suspend, s.Spec.Limit}
	if resource.Group == kubeflow {
		policy = s.Spec.RunPolicy
	}
	annotations := object.GetAnnotations()
	j := &Job{
		Reference: corev1.ObjectReference{
			APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(),
			UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
		},
		resource: resource, suspended: policy.Suspend, undo: annotations[SuspendedAnnotation],
		finished: is("Complete", "Succeeded", "Failed") || slices.Contains([]string{"Complete", "Failed", "ValidationFailed"}, s.Status.RayStatus),
		atRest:   is("Suspended") || s.Status.RayStatus == "Suspended",
		clock:    clock{start: s.Status.StartTime.Time, limit: policy.Limit},
	}
	if json.Unmarshal([]byte(annotations[ClockAnnotation]), &j.note) != nil || !j.note.explains(j.limit) {
		j.note = note{}
	}
	switch {
	case j.finished:
	case resource.GroupResource() == batchJobs:
		j.Hazard, j.CountsDisruption = batchHazard(&s)
	case resource.GroupResource() == rayJobs:
		j.Hazard, j.keepsCluster = rayHazard(&s), !s.Spec.Shutdown
		j.Suspends = j.Hazard == ""
	default:
		j.Suspends = true
	}
	return j
}

// Deadline is when its controller starts to stop its pods, or the zero time if that is not known.
func (j *Job) Deadline() time.Time {
	if !j.timed() || j.note.Left > 0 {
		return time.Time{}
	}
	return j.start.UTC().Add(time.Duration(j.limit) * time.Second)
}

// Held reports whether the bridge has suspended the job.
func (j *Job) Held() bool { return j.undo != "" }

// policyPatch puts fields where the job's kind has its suspension and its time limit.
func (j *Job) policyPatch(fields map[string]any) map[string]any {
	if j.resource.Group == kubeflow {
		return map[string]any{"runPolicy": fields}
	}
	return fields
}
