package admission

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/jobs"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

// maxFailureRules is the most that the API server allows a Job.
const maxFailureRules = 20

// Rules says what the webhook does to an object.
type Rules struct {
	// Without Enforce it does nothing.
	Enforce bool
	// Config returns the configuration in force, or nil.
	Config func() *config.Config
}

// addition is one step of a JSON patch.
type addition struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

type verdict struct {
	patch    []addition
	warnings []string
}

func (v *verdict) add(path string, value any) {
	v.patch = append(v.patch, addition{"add", path, value})
}

func (v *verdict) warn(warning string) {
	if warning != "" {
		v.warnings = append(v.warnings, warning)
	}
}

func (r Rules) respond(request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error) {
	if request == nil {
		return nil, errors.New("the review has no request")
	}
	var v verdict
	var err error
	switch {
	case !r.Enforce:
	case request.Operation == admissionv1.Create && request.Kind.Kind == "Pod":
		err = r.newPod(request, &v)
	case request.Operation == admissionv1.Create:
		err = newJob(request, &v)
	case request.Operation == admissionv1.Update:
		keepClock(request, &v)
	}
	response := &admissionv1.AdmissionResponse{UID: request.UID, Allowed: true, Warnings: v.warnings}
	if len(v.patch) > 0 {
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		response.Patch, err = json.Marshal(v.patch)
	}
	return response, err
}

func (r Rules) newPod(request *admissionv1.AdmissionRequest, v *verdict) error {
	var pod corev1.Pod
	if err := json.Unmarshal(request.Object.Raw, &pod); err != nil {
		return err
	}
	// The API server refuses a gate on a pod that names its node.
	if ours := (corev1.PodSchedulingGate{Name: translate.Gate}); pod.Spec.NodeName == "" && !slices.Contains(pod.Spec.SchedulingGates, ours) {
		v.add("/spec/schedulingGates", append(pod.Spec.SchedulingGates, ours))
	}
	cfg := r.Config()
	if cfg == nil || cfg.Queue(request.Namespace) == "" {
		return nil
	}
	// Nothing can shorten a termination, so a pod that its owner deletes would keep its room for all of it.
	if stated, most := pod.Spec.TerminationGracePeriodSeconds, int64(cfg.MaxTerminationGrace/time.Second); stated != nil && *stated > most {
		v.add("/spec/terminationGracePeriodSeconds", most)
		v.warn(fmt.Sprintf("terminationGracePeriodSeconds was lowered to %d, the most that this cluster's queues allow.", most))
	}
	if metav1.GetControllerOfNoCopy(&pod) == nil && !cfg.KeepOwnerless {
		v.warn(jobs.PodHazard(nil))
	}
	return nil
}

func newJob(request *admissionv1.AdmissionRequest, v *verdict) error {
	if request.Resource.Group == batchv1.GroupName {
		var job batchv1.Job
		if err := json.Unmarshal(request.Object.Raw, &job); err != nil {
			return err
		}
		// A Job with no policy gets none: with one, a pod that exits well when a drain evicts it would complete the Job.
		if policy := job.Spec.PodFailurePolicy; policy != nil && len(policy.Rules) < maxFailureRules && !slices.ContainsFunc(policy.Rules, jobs.JudgesDisruption) {
			// The rule comes first, or one about exit codes would judge a pod that was told to stop.
			v.add("/spec/podFailurePolicy/rules", append([]batchv1.PodFailurePolicyRule{{
				Action:          batchv1.PodFailurePolicyActionIgnore,
				OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}},
			}}, policy.Rules...))
			return nil
		}
	}
	if job := readJob(request, request.Object.Raw); job != nil {
		v.warn(job.Hazard)
	}
	return nil
}

// keepClock keeps a manifest that is applied again from undoing the time that its job was given for waiting.
func keepClock(request *admissionv1.AdmissionRequest, v *verdict) {
	old, updated := readJob(request, request.OldObject.Raw), readJob(request, request.Object.Raw)
	if old == nil || updated == nil {
		return
	}
	if pointer, limit, is := jobs.Reapplied(old, updated); is {
		v.add(pointer, limit)
	}
}

func readJob(request *admissionv1.AdmissionRequest, raw []byte) *jobs.Job {
	var object unstructured.Unstructured
	if object.UnmarshalJSON(raw) != nil {
		return nil
	}
	return jobs.Read(schema.GroupVersionResource(request.Resource), &object)
}
