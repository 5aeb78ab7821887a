package translate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// What the bridge writes to admit pods.
const (
	Gate                 = "preemptd.io/admission"
	AdmittedAtAnnotation = "preemptd.io/admitted-at"
	AdmittedToAnnotation = "preemptd.io/admitted-to"
)

// AdmissionLabel opts a namespace in to admission, with the value "true".
const AdmissionLabel = "preemptd.io/admission"

// StatusHoldTaint serves as HoldTaint does, and the cluster autoscaler leaves it out of its node templates.
const StatusHoldTaint = "status-taint.cluster-autoscaler.kubernetes.io/preemptd-hold"

// IsHoldTaint reports whether a taint's key is one of those of a hold.
func IsHoldTaint(key string) bool { return key == HoldTaint || key == StatusHoldTaint }

// Admission is how a pod stands with the bridge's gate and with the scheduler.
type Admission struct {
	// Gated is true while the pod has the bridge's gate.
	Gated bool
	// Nominated is the node on which the scheduler keeps room for the pod.
	Nominated string
	// AdmittedAt is when the bridge took the gate off for a claim on the node AdmittedTo.
	AdmittedAt time.Time
	AdmittedTo string
	// Preempts is true if the scheduler may preempt pods of lower priority for this one.
	Preempts bool
	// Displaced is true if the scheduler has preempted this one.
	Displaced bool
}

func readAdmission(pod *corev1.Pod) Admission {
	a := Admission{
		Gated:     pod.DeletionTimestamp == nil && slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: Gate}),
		Nominated: pod.Status.NominatedNodeName,
		Preempts:  ptr.Deref(pod.Spec.PreemptionPolicy, "") != corev1.PreemptNever,
		Displaced: slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.DisruptionTarget && c.Reason == corev1.PodReasonPreemptionByScheduler
		}),
	}
	if at, err := time.Parse(time.RFC3339, pod.Annotations[AdmittedAtAnnotation]); err == nil && !a.Gated {
		a.AdmittedAt, a.AdmittedTo = at, pod.Annotations[AdmittedToAnnotation]
	}
	return a
}

// gatedByOthers reports whether the pod waits for somebody else before it waits for room.
func gatedByOthers(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool { return gate.Name != Gate })
}

// Arrived is a pod that has been admitted, as it will be once the scheduler has bound it.
func (p *Pod) Arrived() *Pod {
	arrived := *p
	arrived.Node, arrived.startedAt, arrived.placement = p.AdmittedTo, p.AdmittedAt, nil
	return &arrived
}

// Priority is the value of the pod's PriorityClass.
func (p *Pod) Priority() int64 { return p.priority }

// Admits reports whether new pods of the namespace get the gate.
func (n *Namespace) Admits() bool {
	return n.Labels[AdmissionLabel] == "true" && n.Name != metav1.NamespaceSystem
}

// StartedAt is when the pod was bound.
func (p *Pod) StartedAt() time.Time { return p.startedAt }
