package translate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// VolumeClaim is what the bridge keeps of a PersistentVolumeClaim.
type VolumeClaim struct {
	metav1.ObjectMeta
	// volume is empty unless the claim is bound and its volume alone says where a pod may use it.
	volume string
	// unbound is what the claim asks for, while nothing has been chosen for it. shape is equal for claims that ask the same.
	unbound *corev1.PersistentVolumeClaim
	shape   string
	// node is where the scheduler has had its volume made.
	node string
}

// NewVolumeClaim keeps what the bridge needs of a PersistentVolumeClaim.
func NewVolumeClaim(claim *corev1.PersistentVolumeClaim) *VolumeClaim {
	c := &VolumeClaim{ObjectMeta: identity(claim)}
	switch {
	case claim.DeletionTimestamp != nil:
	case claim.Status.Phase == corev1.ClaimBound && !slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod):
		c.volume = claim.Spec.VolumeName
	case claim.Spec.VolumeName == "":
		c.unbound, c.node = &corev1.PersistentVolumeClaim{Spec: claim.Spec}, claim.Annotations[volume.AnnSelectedNode]
		c.unbound.Spec.StorageClassName = new(volume.GetPersistentVolumeClaimClass(claim))
		size := claim.Spec.Resources.Requests.Storage().String()
		c.shape = digest(c.unbound.Spec.String(), size, c.node)
	}
	return c
}

// Volume is what the bridge keeps of a PersistentVolume.
type Volume struct {
	metav1.ObjectMeta
	// affinity is nil for a volume that every node can reach.
	affinity    *corev1.NodeSelector
	affinityKey string
	// zonedByLabel marks a volume that gives its zone only in the old way.
	zonedByLabel bool
	// available is the whole volume, while no claim has it.
	available *corev1.PersistentVolume
}

// NewVolume keeps what the bridge needs of a PersistentVolume.
func NewVolume(pv *corev1.PersistentVolume) *Volume {
	v := &Volume{ObjectMeta: identity(pv)}
	if pv.Spec.ClaimRef == nil {
		v.available = pv
	}
	if affinity := pv.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		v.affinity, v.affinityKey = affinity.Required, digest(affinity.Required.String())
		return v
	}
	v.zonedByLabel = slices.ContainsFunc([]string{
		corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion,
	}, labels.Set(pv.Labels).Has)
	return v
}

// StorageClass is what the bridge keeps of a StorageClass.
type StorageClass struct {
	metav1.ObjectMeta
	// waits is true when a volume is chosen only once the pod's node is.
	waits bool
	// provisioner is empty for a class whose volumes are made by hand.
	provisioner string
	topologies  *corev1.NodeSelector
}

// NewStorageClass keeps what the bridge needs of a StorageClass.
func NewStorageClass(class *storagev1.StorageClass) *StorageClass {
	c := &StorageClass{ObjectMeta: identity(class), waits: ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer}
	if class.Provisioner != volume.NotSupportedProvisioner {
		c.provisioner = class.Provisioner
	}
	for _, topology := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, e := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOpIn, Values: e.Values})
		}
		c.topologies = cmp.Or(c.topologies, &corev1.NodeSelector{})
		c.topologies.NodeSelectorTerms = append(c.topologies.NodeSelectorTerms, term)
	}
	return c
}

// StorageDriver is what the bridge keeps of a CSIDriver.
type StorageDriver struct {
	metav1.ObjectMeta
	reportsCapacity bool
}

// NewStorageDriver keeps what the bridge needs of a CSIDriver.
func NewStorageDriver(driver *storagev1.CSIDriver) *StorageDriver {
	return &StorageDriver{identity(driver), ptr.Deref(driver.Spec.StorageCapacity, false)}
}

// StorageCapacity is what the bridge keeps of a CSIStorageCapacity.
type StorageCapacity struct {
	metav1.ObjectMeta
	class string
	// largest is the largest volume that can be made for the nodes, in bytes.
	largest int64
	nodes   *metav1.LabelSelector
}

// NewStorageCapacity keeps what the bridge needs of a CSIStorageCapacity.
func NewStorageCapacity(capacity *storagev1.CSIStorageCapacity) *StorageCapacity {
	c := &StorageCapacity{ObjectMeta: identity(capacity), class: capacity.StorageClassName, nodes: capacity.NodeTopology}
	if largest := cmp.Or(capacity.MaximumVolumeSize, capacity.Capacity); largest != nil {
		c.largest = largest.Value()
	}
	return c
}

// volumeIndex says which nodes a pod's volumes allow.
type volumeIndex struct {
	nodes   *nodeIndex
	cluster Cluster
	claims  map[types.NamespacedName]*VolumeClaim
	volumes map[string]*Volume
	classes map[string]*StorageClass
	// users counts the waiting pods of each claim.
	users map[*VolumeClaim]int
	// reaches fills as it is asked for, by a volume's affinityKey or a claim's shape.
	reaches map[string]reach
}

func (b *builder) newVolumeIndex(cluster Cluster, waiting []*Pod) *volumeIndex {
	x := &volumeIndex{
		nodes: b.nodes, cluster: cluster, claims: byPath(cluster.VolumeClaims), volumes: byName(cluster.Volumes), classes: byName(cluster.StorageClasses),
		users: map[*VolumeClaim]int{}, reaches: map[string]reach{},
	}
	for _, pod := range waiting {
		for _, name := range pod.placement.volumeClaims {
			x.users[x.claims[types.NamespacedName{Namespace: pod.Namespace, Name: name}]]++
		}
	}
	return x
}

func byName[R metav1.Object](records []R) map[string]R {
	index := make(map[string]R, len(records))
	for _, record := range records {
		index[record.GetName()] = record
	}
	return index
}

func byPath[R metav1.Object](records []R) map[types.NamespacedName]R {
	index := make(map[types.NamespacedName]R, len(records))
	for _, record := range records {
		index[types.NamespacedName{Namespace: record.GetNamespace(), Name: record.GetName()}] = record
	}
	return index
}

// volumeNeeds is what a pod's volumes ask of a node.
type volumeNeeds struct {
	// key is equal for equal needs.
	key     string
	reaches []reach
	unknown string
	// scarce names a class of which the pod takes a volume that was made by hand.
	scarce string
}

func (n volumeNeeds) apply(r *request) {
	for _, to := range n.reaches {
		r.narrow(to)
	}
	r.doubt(n.unknown)
}

func (x *volumeIndex) needs(pod *Pod) (n volumeNeeds) {
	add := func(key string, find func() reach) {
		if _, ok := x.reaches[key]; !ok {
			x.reaches[key] = find()
		}
		n.key, n.reaches = n.key+key, append(n.reaches, x.reaches[key])
	}
	for _, name := range pod.placement.volumeClaims {
		claim := cmp.Or(x.claims[types.NamespacedName{Namespace: pod.Namespace, Name: name}], &VolumeClaim{})
		var class *StorageClass
		if claim.unbound != nil {
			class = x.classes[*claim.unbound.Spec.StorageClassName]
		}
		switch v := x.volumes[claim.volume]; {
		case v != nil && !v.zonedByLabel:
			if v.affinity != nil {
				add(v.affinityKey, func() reach { return reach{allowed: x.nodes.matching(v.affinity)} })
			}
		case class == nil || !class.waits:
			n.unknown = "one of its PersistentVolumeClaims is waiting to be bound, is ReadWriteOncePod, or has a volume that gives its zone only as a label"
		case class.provisioner != "":
			add(claim.shape, func() reach { return reach{allowed: x.provisionable(claim, class)} })
		default:
			add(claim.shape, func() reach { return x.available(claim) })
			if n.scarce != "" {
				n.unknown = "it needs more than one volume that was made by hand"
			}
			n.scarce = class.Name
		}
		if class != nil && x.users[claim] > 1 && (class.provisioner == "" || !slices.Contains(claim.unbound.Spec.AccessModes, corev1.ReadWriteMany)) {
			n.unknown = "it shares an unbound PersistentVolumeClaim, whose place the first pod to start will decide"
		}
	}
	n.key += n.unknown
	return n
}

// provisionable returns the nodes for which the class can make the claim's volume.
func (x *volumeIndex) provisionable(claim *VolumeClaim, class *StorageClass) nodeSet {
	set := x.nodes.matching(class.topologies)
	if claim.node != "" {
		set.InPlaceIntersection(x.nodes.named(claim.node))
	}
	if !slices.ContainsFunc(x.cluster.StorageDrivers, func(d *StorageDriver) bool { return d.Name == class.provisioner && d.reportsCapacity }) {
		return set
	}
	roomy := x.nodes.none()
	for _, capacity := range x.cluster.StorageCapacities {
		if capacity.class == class.Name && capacity.largest >= claim.unbound.Spec.Resources.Requests.Storage().Value() {
			roomy.InPlaceUnion(x.nodes.byLabels(capacity.nodes))
		}
	}
	return set.Intersection(roomy)
}

// available returns the nodes that reach a volume which would suit the claim.
func (x *volumeIndex) available(claim *VolumeClaim) reach {
	found := reach{x.nodes.none(), x.nodes.none(), "the volume that it needs could go to a pod on another node"}
	for _, v := range x.cluster.Volumes {
		if v.available == nil || v.zonedByLabel || !volume.CheckAccessModes(claim.unbound, v.available) {
			continue
		}
		if match, _ := volume.FindMatchingVolume(claim.unbound, []*corev1.PersistentVolume{v.available}, nil, nil, false, true); match != nil {
			nodes := x.nodes.matching(v.affinity)
			if found.allowed.InPlaceUnion(nodes); nodes.Count() == 1 {
				found.safe.InPlaceUnion(nodes)
			}
		}
	}
	return found
}
