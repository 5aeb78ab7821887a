package translate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/preemptd/preemptd/wire"
)

// placement is what a waiting pod asks of a node.
type placement struct {
	nodeSelector map[string]string
	affinity     *corev1.NodeSelector
	tolerations  []corev1.Toleration
	// volumeClaims name PersistentVolumeClaims of the pod's namespace.
	volumeClaims []string
	// rulesKey is equal for equal selectors, affinity and tolerations, and sizeKey for equal resources.
	rulesKey, tolerationsKey, sizeKey string
	// unknown says why freeing room on an allowed node might not start the pod.
	unknown string
	// tried is true once a scheduler has given up on the pod.
	tried         bool
	neverPreempts bool
	// nominated is the node that the scheduler is freeing for the pod.
	nominated string
}

func newPlacement(pod *corev1.Pod, resources wire.Resources) *placement {
	p := &placement{
		nodeSelector:  pod.Spec.NodeSelector,
		nominated:     pod.Status.NominatedNodeName,
		unknown:       unknownConstraint(&pod.Spec),
		neverPreempts: ptr.Deref(pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever,
		// A nominated pod is getting room from the scheduler's own preemption.
		tried: pod.Status.NominatedNodeName == "" && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
		}),
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		p.affinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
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
	p.rulesKey = digest(fmt.Sprintf("%q", p.nodeSelector), p.affinity.String(), p.tolerationsKey)
	p.sizeKey = digest(fmt.Sprint(resources))
	return p
}

func isHoldKey(toleration corev1.Toleration) bool {
	return toleration.Key == HoldTaint && toleration.Value != ""
}

// unknownConstraint names a rule of the pod that no list of nodes can express.
func unknownConstraint(spec *corev1.PodSpec) string {
	if a := spec.Affinity; a != nil {
		if a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
			return "it has required pod affinity"
		}
		if a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
			return "it has required pod anti-affinity"
		}
	}
	for _, spread := range spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == corev1.DoNotSchedule {
			return "it has a topology spread constraint with DoNotSchedule"
		}
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, port := range container.Ports {
			if port.HostPort != 0 || spec.HostNetwork {
				return "it uses a host port"
			}
		}
	}
	for _, v := range spec.Volumes {
		if v.GCEPersistentDisk != nil || v.AWSElasticBlockStore != nil || v.AzureDisk != nil || v.RBD != nil || v.ISCSI != nil {
			return "it attaches a disk without a PersistentVolumeClaim"
		}
	}
	switch {
	case len(spec.ResourceClaims) > 0:
		return "it has dynamic resource claims"
	case spec.SchedulingGroup != nil:
		return "it belongs to a scheduling group"
	}
	return ""
}

// repulsion is a running pod's required anti-affinity, which keeps the pods that
// it selects out of the running pod's topology domain.
type repulsion struct {
	// key is equal for equal repulsions.
	key string
	// namespace is anyNamespace for a term that selects namespaces by label.
	namespace string
	topology  string
	selector  labels.Selector
}

const anyNamespace = "*"

func repulsions(pod *corev1.Pod) []repulsion {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	var found []repulsion
	for _, term := range pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		if err != nil || term.LabelSelector == nil {
			continue
		}
		namespaces := term.Namespaces
		if term.NamespaceSelector != nil {
			namespaces = []string{anyNamespace}
		} else if len(namespaces) == 0 {
			namespaces = []string{pod.Namespace}
		}
		for _, namespace := range namespaces {
			found = append(found, repulsion{digest(namespace, term.TopologyKey, selector.String()), namespace, term.TopologyKey, selector})
		}
	}
	return found
}

// repulsionIndex finds the repulsions that apply to a waiting pod.
type repulsionIndex struct {
	selectors selectorIndex[*repelled]
	byKey     map[string]*repelled
}

// repelled is a repulsion with the values of its topology label where it is in force.
type repelled struct {
	repulsion
	domains map[string]bool
}

func (x *repulsionIndex) add(pod *Pod, node *Node) {
	for _, r := range pod.repels {
		domain, ok := node.Labels[r.topology]
		if !ok {
			continue
		}
		entry := x.byKey[r.key]
		if entry == nil {
			entry = &repelled{r, map[string]bool{}}
			x.byKey[r.key] = entry
			x.selectors.add(r.namespace, r.selector, entry)
		}
		entry.domains[domain] = true
	}
}

// matching is in a fixed order.
func (x *repulsionIndex) matching(pod *Pod) []*repelled {
	found := slices.Concat(x.selectors.matching(pod.Namespace, pod.Labels), x.selectors.matching(anyNamespace, pod.Labels))
	slices.SortFunc(found, func(a, b *repelled) int { return cmp.Compare(a.key, b.key) })
	return found
}
