package translate

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/preemptd/preemptd/wire"
)

// placement is what a waiting pod asks of a node.
type placement struct {
	nodeSelector map[string]string
	affinity     *corev1.NodeSelector
	preferred    []*corev1.NodeSelector
	tolerations  []corev1.Toleration
	// attracts are the terms of its required pod affinity.
	attracts []*term
	spreads  []spread
	// limit is the longest that it can hold a node, or 0 for no limit.
	limit time.Duration
	// volumeClaims name PersistentVolumeClaims of the pod's namespace.
	volumeClaims []string
	// rulesKey is equal for equal selectors, affinity, spread and tolerations, and sizeKey for equal resources.
	rulesKey, tolerationsKey, sizeKey string
	// unknown says why freeing room on an allowed node might not start the pod.
	unknown string
	// tried is true once a scheduler has given up on the pod.
	tried         bool
	neverPreempts bool
	scope         quotaScope
	// nominated is the node that the scheduler is freeing for the pod.
	nominated string
}

func newPlacement(pod *corev1.Pod, resources wire.Resources) *placement {
	p := &placement{
		nodeSelector:  pod.Spec.NodeSelector,
		nominated:     pod.Status.NominatedNodeName,
		unknown:       unknownConstraint(&pod.Spec),
		neverPreempts: ptr.Deref(pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever,
		scope:         scopeOf(pod),
		// A nominated pod is getting room from the scheduler's own preemption.
		tried: pod.Status.NominatedNodeName == "" && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
		}),
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		p.affinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		p.preferred = preferences(affinity.NodeAffinity)
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		p.attracts = newTerms(pod.Namespace, affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	p.spreads, p.limit = spreads(pod), timeLimit(pod)
	// The bridge's own tolerations are left out, so that admitting a pod does not change its request.
	var tolerations []string
	for _, toleration := range pod.Spec.Tolerations {
		if !isHoldKey(toleration) {
			p.tolerations = append(p.tolerations, toleration)
			tolerations = append(tolerations, toleration.Key, string(toleration.Operator), toleration.Value, string(toleration.Effect))
		}
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			p.volumeClaims = append(p.volumeClaims, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			p.volumeClaims = append(p.volumeClaims, pod.Name+"-"+volume.Name)
		}
	}
	p.tolerationsKey = digest(tolerations...)
	rules := []string{fmt.Sprintf("%q", p.nodeSelector), p.affinity.String(), p.tolerationsKey, fmt.Sprint(p.preferred, p.spreads)}
	for _, t := range p.attracts {
		rules = append(rules, t.key)
	}
	p.rulesKey = digest(rules...)
	p.sizeKey = digest(fmt.Sprint(resources))
	return p
}

func isHoldKey(toleration corev1.Toleration) bool {
	return IsHoldTaint(toleration.Key) && toleration.Value != ""
}

// unknownConstraint names a rule of the pod that no list of nodes can express.
func unknownConstraint(spec *corev1.PodSpec) string {
	for _, v := range spec.Volumes {
		if v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.AzureDisk != nil || v.RBD != nil || v.ISCSI != nil {
			return "it attaches a disk without a PersistentVolumeClaim"
		}
	}
	if spec.SchedulingGroup != nil {
		return "it belongs to a scheduling group"
	}
	return ""
}
