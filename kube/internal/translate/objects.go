package translate

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/preemptd/preemptd/wire"
)

// Node is what the bridge keeps of a node.
type Node struct {
	metav1.ObjectMeta
	// Held is true while the node has the taint HoldTaint, whose value is HoldKey.
	Held               bool
	HoldTaint, HoldKey string
	// Mistake describes an annotation that was ignored.
	Mistake string

	allocatable   wire.Resources
	unschedulable bool
	dead          bool
	drainBy       time.Time
	// taints are those that keep pods away, the hold aside.
	taints    []corev1.Taint
	taintsKey string
}

// NewNode keeps what the bridge needs of a node.
func NewNode(node *corev1.Node) *Node {
	n := &Node{
		ObjectMeta:    identity(node),
		allocatable:   amounts(node.Status.Allocatable),
		unschedulable: node.Spec.Unschedulable || node.DeletionTimestamp != nil,
	}
	n.Labels = node.Labels
	if text, ok := node.Annotations[DrainByAnnotation]; ok {
		if at, err := time.Parse(time.RFC3339, text); err == nil && plausible(at) {
			n.drainBy = at.UTC()
		} else {
			n.Mistake = mistake(DrainByAnnotation, text, aTime)
		}
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			n.dead = condition.Status == corev1.ConditionUnknown
			n.unschedulable = n.unschedulable || condition.Status == corev1.ConditionFalse
		}
	}
	var names []string
	for _, taint := range node.Spec.Taints {
		if IsHoldTaint(taint.Key) {
			n.Held, n.HoldTaint, n.HoldKey = true, taint.Key, taint.Value
		} else if taint.Effect != corev1.TaintEffectPreferNoSchedule {
			n.taints = append(n.taints, taint)
			names = append(names, taint.ToString())
		}
	}
	n.taintsKey = digest(names...)
	return n
}

// Budget is what the bridge keeps of a PodDisruptionBudget.
type Budget struct {
	metav1.ObjectMeta
	id       string
	selector labels.Selector
	allowed  int64
	// freesUnready is true when the Eviction API lets a pod that is not ready go uncounted.
	freesUnready bool
}

// NewBudget keeps what the bridge needs of a PodDisruptionBudget.
func NewBudget(budget *policyv1.PodDisruptionBudget) *Budget {
	b := &Budget{ObjectMeta: identity(budget), id: budget.Namespace + "/" + budget.Name, selector: labels.Nothing()}
	// The API server takes a budget's name at any length.
	if len(validation.IsDNS1123Subdomain(budget.Name)) > 0 {
		b.id = budget.Namespace + "/#" + digest(budget.Name)
	}
	if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil {
		b.selector = selector
	}
	status, unhealthy := budget.Status, budget.Spec.UnhealthyPodEvictionPolicy
	if status.ObservedGeneration >= budget.Generation {
		b.allowed = max(int64(status.DisruptionsAllowed), 0)
	}
	b.freesUnready = unhealthy != nil && *unhealthy == policyv1.AlwaysAllow ||
		status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
	return b
}

// DaemonSet is what the bridge keeps of a DaemonSet: that it exists.
type DaemonSet struct{ metav1.ObjectMeta }

// NewDaemonSet keeps what the bridge needs of a DaemonSet.
func NewDaemonSet(set *appsv1.DaemonSet) *DaemonSet { return &DaemonSet{identity(set)} }
