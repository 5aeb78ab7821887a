package jobs

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// JudgesDisruption reports whether a Job's rule is about pods that are evicted.
func JudgesDisruption(rule batchv1.PodFailurePolicyRule) bool {
	return slices.ContainsFunc(rule.OnPodConditions, func(c batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
		return c.Type == corev1.DisruptionTarget
	})
}

func batchHazard(job *shape) (hazard string, countsDisruption bool) {
	if policy := job.Spec.PodFailurePolicy; policy != nil {
		for _, rule := range policy.Rules {
			if JudgesDisruption(rule) {
				countsDisruption = rule.Action != batchv1.PodFailurePolicyActionIgnore
				break
			}
			// The controller tries such a rule even on a pod that it does not count.
			if rule.Action == batchv1.PodFailurePolicyActionFailJob && rule.OnExitCodes != nil {
				return "A preemption can fail this Job, because its podFailurePolicy judges the exit code of a pod that is told to stop. " +
					"Make its first rule {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}.", false
			}
		}
	}
	if job.Spec.Completions == nil && job.Spec.Parallelism > 1 {
		hazard = "Once one pod of this Job has succeeded, Kubernetes replaces no other, so a preemption can complete it with work unfinished. Set completions."
	}
	return hazard, countsDisruption
}

func rayHazard(job *shape) string {
	const lead = "A preemption can fail this RayJob, because "
	switch {
	case len(job.Spec.ClusterSelector) > 0:
		return lead + "KubeRay cannot suspend one with a clusterSelector. Give it a rayClusterSpec of its own."
	case job.Spec.SubmissionMode == "InteractiveMode":
		return lead + "nothing submits its work again in InteractiveMode."
	case job.Spec.DeletionStrategy != nil && !job.Spec.Shutdown:
		return lead + "KubeRay suspends one only with shutdownAfterJobFinishes. Set that in place of deletionStrategy."
	}
	return ""
}

// survivors are the controllers that replace an evicted pod, or that this package looks after.
var survivors = []schema.GroupKind{
	{Group: "", Kind: "ReplicationController"}, {Group: "batch", Kind: "Job"}, {Group: "ray.io", Kind: "RayCluster"},
	{Group: "apps", Kind: "ReplicaSet"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
	{Group: kubeflow, Kind: "PyTorchJob"}, {Group: kubeflow, Kind: "TFJob"}, {Group: kubeflow, Kind: "XGBoostJob"},
	{Group: kubeflow, Kind: "PaddleJob"}, {Group: kubeflow, Kind: "JAXJob"}, {Group: kubeflow, Kind: "MPIJob"},
}

// PodHazard tells the owner of a pod with that controller why a preemption could end its work, or is "".
func PodHazard(controller *metav1.OwnerReference) string {
	if controller == nil {
		return "This pod has no controller, so nothing starts it again if it is preempted. Run it as a Job."
	}
	if slices.Contains(survivors, schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind()) {
		return ""
	}
	return fmt.Sprintf("preemptd cannot suspend a %.63s, whose controller may take a preempted pod for one that failed or finished. "+
		"Have it retry pods that are deleted, and have the pod exit with an error on SIGTERM.", controller.Kind)
}
