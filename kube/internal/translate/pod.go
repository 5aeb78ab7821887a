package translate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/wire"
)

// What a pod may say about itself.
const (
	GangLabel                = "preemptd.io/gang"
	GangSizeAnnotation       = "preemptd.io/gang-size"
	GraceAnnotation          = "preemptd.io/grace"
	CheckpointableAnnotation = "preemptd.io/checkpointable"
	CheckpointedAtAnnotation = "preemptd.io/checkpointed-at"
	TaskAnnotation           = "preemptd.io/task"
	WithinAnnotation         = "preemptd.io/within"
	PreferWithinAnnotation   = "preemptd.io/prefer-within"
	PreemptedAnnotation      = "preemptd.io/preempted"
)

// DrainByAnnotation is the time by which an administrator wants a node empty.
const DrainByAnnotation = "preemptd.io/drain-by"

// What the bridge writes.
const (
	DeadlineAnnotation = "preemptd.io/deadline"
	// UncountedAnnotation marks a pod that the bridge has taken out of its Job's count.
	UncountedAnnotation = "preemptd.io/uncounted"
	HoldTaint           = "preemptd.io/hold"
)

const (
	maxTaskBytes = 253
	aTime        = `a time such as "2026-01-02T15:04:05Z"`
	// longestGrace is beyond any sensible maxGrace, and within what the service accepts.
	longestGrace = 365 * 24 * time.Hour
)

// Pod is what the bridge keeps of a pod. It is worked out once for each version
// of the pod, and never changed.
type Pod struct {
	// ObjectMeta has the name, namespace, UID, version, creation time and labels.
	metav1.ObjectMeta
	// ID names the pod as a container of the snapshot.
	ID   string
	Node string
	Membership
	Admission
	// Deadline is the text of the bridge's warning, if there is one.
	Deadline string
	// Counted is true while its Job will count how it ends, and Uncounted while the bridge keeps the Job from that.
	Counted, Uncounted bool
	// Finished pods take no room.
	Finished bool
	// StopSeconds is how long the pod takes to stop once it is deleted.
	StopSeconds int64
	// Mistake describes an annotation that was ignored.
	Mistake string
	// HoldKeys are the values of the hold taint that the pod tolerates by name.
	HoldKeys []string
	// HasTolerations is false when spec.tolerations is absent.
	HasTolerations bool

	// hazard says why a preemption could end its work for good.
	hazard    string
	resources wire.Resources
	// charge is what it counts against a ResourceQuota.
	charge         wire.Resources
	priority       int64
	startedAt      time.Time
	deletedAt      time.Time
	succeededAt    time.Time
	running, ready bool
	grace          time.Duration
	checkpointable bool
	checkpointedAt time.Time
	task           string
	// preempted is how often the pod says that its work was preempted before.
	preempted *int64
	// endsBy is when the kubelet will have stopped it for its activeDeadlineSeconds.
	endsBy    time.Time
	closeness closeness
	// repels are the terms of its required anti-affinity.
	repels       []*term
	ports        []string
	deviceClaims []podDeviceClaim
	// placement is nil unless the pod is waiting for the scheduler.
	placement *placement
}

// Waiting reports whether the pod is waiting for a node.
func (p *Pod) Waiting() bool { return p.placement != nil }

// HeedsWarnings reports whether the pod says that it acts on a warning, and so may end before it is evicted.
func (p *Pod) HeedsWarnings() bool { return p.checkpointable || p.grace > 0 }

// Warned reports whether the pod has anything of a warning on it.
func (p *Pod) Warned() bool { return p.Deadline != "" || p.Uncounted }

// Stopping reports whether the pod has been deleted.
func (p *Pod) Stopping() bool { return !p.deletedAt.IsZero() }

// NewPod keeps what the bridge needs of a pod.
func NewPod(pod *corev1.Pod) *Pod {
	p := &Pod{
		ObjectMeta:     identity(pod),
		ID:             pod.Namespace + "/" + pod.Name + "/" + string(pod.UID),
		Node:           pod.Spec.NodeName,
		Deadline:       pod.Annotations[DeadlineAnnotation],
		Finished:       pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
		StopSeconds:    corev1.DefaultTerminationGracePeriodSeconds,
		HasTolerations: len(pod.Spec.Tolerations) > 0,
		priority:       int64(scheduling.PodPriority(pod)),
		startedAt:      pod.CreationTimestamp.UTC(),
		running:        pod.Status.Phase == corev1.PodRunning,
	}
	p.readMembership(pod)
	if p.Finished {
		// A warning on a pod that has ended is nothing to take back.
		p.Deadline = ""
		// A pod may exit well when it is preempted.
		if _, preempted := pod.Annotations[UncountedAnnotation]; pod.Status.Phase == corev1.PodSucceeded && pod.DeletionTimestamp == nil && !preempted {
			p.succeededAt = finishTime(pod)
		}
		return p
	}
	p.Labels, p.Admission = pod.Labels, readAdmission(pod)
	p.resources = amounts(podresource.PodRequests(pod, podresource.PodResourcesOptions{
		UseStatusResources: true,
		InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}))
	p.resources[string(corev1.ResourcePods)] = 1
	if p.job != "" {
		_, p.Uncounted = pod.Annotations[UncountedAnnotation]
		p.Counted = slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
	}
	if p.workload != "" || p.gangSize > 0 || p.podGroup != "" {
		p.charge = quotaCharge(&pod.Spec)
	}
	p.readLifetime(pod)
	p.readCheckpointFacts(pod)
	p.readCloseness(pod)
	for _, toleration := range pod.Spec.Tolerations {
		if isHoldKey(toleration) {
			p.HoldKeys = append(p.HoldKeys, toleration.Value)
		}
	}
	p.repels, p.ports, p.deviceClaims = antiAffinity(pod), hostPorts(pod), podDeviceClaims(pod)
	if p.Node == "" && pod.DeletionTimestamp == nil && !gatedByOthers(pod) {
		p.placement = newPlacement(pod, p.resources)
		// No scheduler tries a gated pod, so its room is for the bridge to find.
		p.placement.tried = p.placement.tried || p.Gated
	}
	return p
}

func (p *Pod) readLifetime(pod *corev1.Pod) {
	if pod.Status.StartTime != nil && plausible(pod.Status.StartTime.Time) {
		p.startedAt = pod.Status.StartTime.UTC()
	}
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == corev1.PodReady:
			p.ready = true
		case condition.Type == corev1.PodScheduled && plausible(condition.LastTransitionTime.Time):
			// The binding comes first and never moves. A start that moved would
			// make the service take the pod for a new one.
			p.startedAt = condition.LastTransitionTime.UTC()
		}
	}
	p.StopSeconds = max(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, p.StopSeconds), 0)
	if limit := timeLimit(pod); limit > 0 && pod.Status.StartTime != nil && plausible(pod.Status.StartTime.Time) {
		p.endsBy = pod.Status.StartTime.UTC().Add(limit)
	}
	if pod.DeletionTimestamp != nil {
		p.StopSeconds = max(ptr.Deref(pod.DeletionGracePeriodSeconds, 0), 0)
		// The timestamp is the end of the grace period, not its start.
		p.deletedAt = time.Unix(max(pod.DeletionTimestamp.Unix()-p.StopSeconds, 0), 0).UTC()
	}
}

// timeLimit is a pod's activeDeadlineSeconds and its time to stop, or 0 if it has no limit that matters.
func timeLimit(pod *corev1.Pod) time.Duration {
	active, stop := ptr.Deref(pod.Spec.ActiveDeadlineSeconds, 0), ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	if active <= 0 || max(active, stop) > int64(longestGrace/time.Second)/2 {
		return 0
	}
	return time.Duration(active+max(stop, 0)) * time.Second
}

// finishTime is the pod's creation if no container says when it ended.
func finishTime(pod *corev1.Pod) time.Time {
	at := pod.CreationTimestamp.UTC()
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.State.Terminated; ended != nil && ended.FinishedAt.After(at) {
			at = ended.FinishedAt.UTC()
		}
	}
	return at
}

func plausible(at time.Time) bool { return at.Unix() > 0 && at.Year() < 3000 }

func (p *Pod) readCheckpointFacts(pod *corev1.Pod) {
	if text, ok := pod.Annotations[GraceAnnotation]; ok {
		if grace, err := time.ParseDuration(text); err == nil && grace >= 0 {
			p.grace = min(grace, longestGrace)
		} else {
			p.ignore(pod.Annotations, GraceAnnotation, `a duration such as "90s"`)
		}
	}
	if text, ok := pod.Annotations[CheckpointableAnnotation]; ok {
		var err error
		if p.checkpointable, err = strconv.ParseBool(text); err != nil {
			p.ignore(pod.Annotations, CheckpointableAnnotation, `"true" or "false"`)
		}
	}
	if text, ok := pod.Annotations[CheckpointedAtAnnotation]; ok {
		if at, err := time.Parse(time.RFC3339, text); err == nil && plausible(at) {
			p.checkpointedAt = at.UTC()
		} else {
			p.ignore(pod.Annotations, CheckpointedAtAnnotation, aTime)
		}
	}
	if text, ok := pod.Annotations[PreemptedAnnotation]; ok {
		if count, err := strconv.ParseInt(text, 10, 32); err == nil && count >= 0 {
			p.preempted = &count
		} else {
			p.ignore(pod.Annotations, PreemptedAnnotation, "a whole number")
		}
	} else if count, err := strconv.ParseInt(pod.Labels[jobSetRestarts], 10, 32); err == nil && count > 0 {
		p.preempted = &count
	}
	// The service counts preemptions by task too. An index names the same work in a pod's replacement.
	p.task = pod.Labels[batchv1.JobCompletionIndexAnnotation]
	if job := pod.Labels[batchv1.JobNameLabel]; p.task != "" && job != "" && p.App != p.job && pod.Labels[GangLabel] == "" {
		p.task = job + "-" + p.task
	}
	if p.checkpointable {
		p.task = cmp.Or(p.task, pod.Name)
	}
	if text, ok := pod.Annotations[TaskAnnotation]; ok {
		if text != "" && len(text) <= maxTaskBytes && strconv.CanBackquote(text) {
			p.task = text
		} else {
			p.ignore(pod.Annotations, TaskAnnotation, fmt.Sprintf("one line of 1 to %d bytes", maxTaskBytes))
		}
	}
}

func (p *Pod) ignore(from map[string]string, key, want string) {
	p.Mistake = cmp.Or(p.Mistake, mistake(key, from[key], want))
}

func mistake(key, value, want string) string {
	return fmt.Sprintf("The value of %s must be %s, not %.64q.", key, want, value)
}

// identity is the part of an object's metadata that a cache needs.
func identity(object metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: object.GetName(), Namespace: object.GetNamespace(), UID: object.GetUID(),
		ResourceVersion: object.GetResourceVersion(), CreationTimestamp: object.GetCreationTimestamp(),
	}
}

func amounts(list corev1.ResourceList) wire.Resources {
	resources := make(wire.Resources, len(list)+1)
	for name, quantity := range list {
		resources[string(name)] = config.Amount(name, quantity)
	}
	maps.DeleteFunc(resources, func(_ string, amount int64) bool { return amount == 0 })
	return resources
}

// digest is a short name for its parts, the same in every process.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
