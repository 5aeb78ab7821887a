package translate

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/preemptd/preemptd/kube/internal/jobs"
)

// What other projects' controllers write on pods.
const (
	kueueGroup      = "kueue.x-k8s.io/pod-group-name"
	kueueGroupSize  = "kueue.x-k8s.io/pod-group-total-count"
	volcanoGroup    = "scheduling.k8s.io/group-name"
	volcanoOwnGroup = "scheduling.volcano.sh/group-name"

	coschedulingGroup        = "scheduling.x-k8s.io/pod-group"
	oldCoschedulingGroup     = "pod-group.scheduling.sigs.k8s.io/name"
	oldCoschedulingGroupSize = "pod-group.scheduling.sigs.k8s.io/min-available"

	jobSetName        = "jobset.sigs.k8s.io/jobset-name"
	jobSetPart        = "jobset.sigs.k8s.io/replicatedjob-name"
	jobSetRestarts    = "jobset.sigs.k8s.io/restart-attempt"
	jobSetCoordinator = "jobset.sigs.k8s.io/coordinator"

	kubeflowJob      = "training.kubeflow.org/job-name"
	kubeflowOperator = "training.kubeflow.org/operator-name"
	kubeflowRole     = "training.kubeflow.org/job-role"
	kubeflowType     = "training.kubeflow.org/replica-type"

	rayNodeType = "ray.io/node-type"

	leaderSetName   = "leaderworkerset.sigs.k8s.io/name"
	leaderSetGroup  = "leaderworkerset.sigs.k8s.io/group-index"
	leaderSetWorker = "leaderworkerset.sigs.k8s.io/worker-index"
	leaderSetSize   = "leaderworkerset.sigs.k8s.io/size"
)

// systemCritical is the priority of system-cluster-critical. No class that a user makes comes near it.
const systemCritical = 2_000_000_000

// Membership is what puts a pod in an app. The pod's owner can edit nearly all of it.
type Membership struct {
	App string
	// gangSize is what the pod itself states, or 0.
	gangSize int64
	// sizeKey is the annotation or label in which the pod must state its gang's size.
	sizeKey string
	// podGroup and workload are the ids of the objects that may know the size, the first taking precedence.
	podGroup, workload string
	// job is the id of the Job that made the pod.
	job  string
	head bool

	controller types.UID
	daemonSet  bool
	ownerless  bool
	// static pods are the kubelet's own, and critical ones have a priority of the system's.
	static, critical bool
	// replica marks a pod of a Deployment.
	replica bool
	choice  queueChoice
}

func (p *Pod) readMembership(pod *corev1.Pod) {
	_, p.static = pod.Annotations[corev1.MirrorPodAnnotationKey]
	p.critical, p.choice = scheduling.PodPriority(pod) >= systemCritical, readChoice(pod.Labels)
	owner := metav1.GetControllerOfNoCopy(pod)
	p.hazard = jobs.PodHazard(owner)
	if p.ownerless = owner == nil; p.ownerless {
		p.App = pod.Namespace + "/Pod/" + pod.Name
	} else {
		p.App, p.controller, p.daemonSet = ownerID(pod.Namespace, owner.Kind, owner.Name), owner.UID, owner.Kind == "DaemonSet"
		p.replica = owner.Kind == "ReplicaSet" && pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] != ""
		p.readJobKind(pod, owner)
	}
	grouped := p.readPodGroup(pod)
	if _, stated := pod.Annotations[GangSizeAnnotation]; p.sizeKey == GangSizeAnnotation || stated && (grouped || owner != nil) {
		p.readSize(pod.Annotations, GangSizeAnnotation)
	}
}

// readJobKind joins the pods of one job, which may have several controllers, and finds its head.
func (p *Pod) readJobKind(pod *corev1.Pod, owner *metav1.OwnerReference) {
	label := pod.Labels
	if owner.Kind == "Job" && label[batchv1.ControllerUidLabel] != "" {
		p.job, p.workload = p.App, p.App
	}
	switch group, _, _ := strings.Cut(owner.APIVersion, "/"); {
	case label[jobSetName] != "":
		p.App = ownerID(pod.Namespace, "JobSet", label[jobSetName])
		p.workload = p.App
		p.head = label[jobSetCoordinator] != "" && label[jobSetCoordinator] == pod.Spec.Hostname+"."+pod.Spec.Subdomain
	case group == "kubeflow.org" || label[kubeflowOperator] == "mpi-operator":
		// The MPI operator's launcher belongs to a Job.
		if group != "kubeflow.org" {
			p.App = ownerID(pod.Namespace, "MPIJob", label[kubeflowJob])
		}
		p.workload = p.App
		p.head = label[kubeflowRole] == "master" || label[kubeflowRole] == "launcher" || label[kubeflowType] == "launcher"
	case group == "ray.io" && owner.Kind == "RayCluster":
		p.workload, p.head = p.App, label[rayNodeType] == "head"
	case label[leaderSetName] != "" && label[leaderSetGroup] != "":
		p.workload = ownerID(pod.Namespace, "LeaderWorkerSet", label[leaderSetName])
		p.App, p.head = p.workload+"-"+label[leaderSetGroup], label[leaderSetWorker] == "0"
		p.readSize(pod.Annotations, leaderSetSize)
	}
}

// readPodGroup reports whether the pod names its gang, which then takes the place of its job.
func (p *Pod) readPodGroup(pod *corev1.Pod) bool {
	// A kind starts with a capital, so no owner has the id of such a gang.
	named := func(name string) { p.App, p.gangSize = pod.Namespace+"/gang/"+printable(name), 0 }
	switch label, annotation := pod.Labels, pod.Annotations; {
	case label[GangLabel] != "":
		named(label[GangLabel])
		p.sizeKey = GangSizeAnnotation
	case label[kueueGroup] != "" || annotation[kueueGroup] != "":
		named(either(label, annotation, kueueGroup))
		p.sizeKey = kueueGroupSize
		p.readSize(annotation, kueueGroupSize)
	case label[oldCoschedulingGroup] != "":
		named(label[oldCoschedulingGroup])
		p.sizeKey = oldCoschedulingGroupSize
		p.readSize(label, oldCoschedulingGroupSize)
	default:
		for _, name := range []string{label[coschedulingGroup], annotation[volcanoGroup], annotation[volcanoOwnGroup]} {
			if name != "" {
				p.podGroup = ownerID(pod.Namespace, "PodGroup", name)
				p.App = p.podGroup
				return true
			}
		}
		return false
	}
	return true
}

func either(labels, annotations map[string]string, key string) string {
	if value := labels[key]; value != "" {
		return value
	}
	return annotations[key]
}

func (p *Pod) readSize(from map[string]string, key string) {
	if size, err := strconv.ParseInt(from[key], 10, 32); err == nil && size > 0 {
		p.gangSize = size
	} else {
		p.ignore(from, key, "the number of pods that the gang needs")
	}
}

// ownerID names an object, and the app of its pods.
func ownerID(namespace, kind, name string) string {
	if isKind(kind) && len(validation.IsDNS1123Subdomain(name)) == 0 {
		return namespace + "/" + kind + "/" + name
	}
	// The API server takes any text of any length in an owner reference.
	return namespace + "/Owner/" + digest(kind, name)
}

func isKind(kind string) bool {
	return len(validation.IsValidLabelValue(kind)) == 0 && kind != "" && 'A' <= kind[0] && kind[0] <= 'Z'
}

// printable lets an annotation, which may hold anything, be part of an id.
func printable(name string) string {
	if len(validation.IsValidLabelValue(name)) == 0 {
		return name
	}
	return digest(name)
}
