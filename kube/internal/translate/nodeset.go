package translate

import (
	"strings"

	"github.com/bits-and-blooms/bitset"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
)

// nodeSet has a bit for each node of a nodeIndex. All the sets of one index are of one length.
type nodeSet = *bitset.BitSet

// nodeIndex answers which nodes a rule allows with a few operations on sets.
// Asking the scheduler's matcher about each pair would take seconds when
// thousands of pods each have a rule of their own.
//
// No set that it returns may be changed.
type nodeIndex struct {
	nodes  []*Node
	byName map[string]uint
	// byTaints groups nodes whose taints are equal.
	byTaints map[string]nodeSet
	// These fill as they are asked for.
	byLabel       map[string]map[string]nodeSet
	byTolerations map[string]nodeSet
	byResource    map[string]nodeSet
	topologies    map[string]*topology
	// seed shuffles the domains of topologies.
	seed uint64
}

func newNodeIndex(nodes []*Node, seed uint64) *nodeIndex {
	x := &nodeIndex{
		nodes: nodes, byName: make(map[string]uint, len(nodes)), byTaints: map[string]nodeSet{},
		byLabel: map[string]map[string]nodeSet{}, byTolerations: map[string]nodeSet{},
		byResource: map[string]nodeSet{}, topologies: map[string]*topology{}, seed: seed,
	}
	for i, node := range nodes {
		x.byName[node.Name] = uint(i)
		x.insert(x.byTaints, node.taintsKey, i)
	}
	return x
}

func (x *nodeIndex) none() nodeSet { return bitset.New(uint(len(x.nodes))) }

func (x *nodeIndex) insert(sets map[string]nodeSet, key string, i int) {
	if sets[key] == nil {
		sets[key] = x.none()
	}
	sets[key].Set(uint(i))
}

// values groups the nodes that have a label by its value.
func (x *nodeIndex) values(label string) map[string]nodeSet {
	sets, ok := x.byLabel[label]
	if !ok {
		sets = map[string]nodeSet{}
		for i, node := range x.nodes {
			if value, ok := node.Labels[label]; ok {
				x.insert(sets, value, i)
			}
		}
		x.byLabel[label] = sets
	}
	return sets
}

func (x *nodeIndex) labelled(label string, values ...string) nodeSet {
	set := x.none()
	for _, value := range values {
		if nodes := x.values(label)[value]; nodes != nil {
			set.InPlaceUnion(nodes)
		}
	}
	return set
}

func (x *nodeIndex) named(name string) nodeSet {
	set := x.none()
	if i, ok := x.byName[name]; ok {
		set.Set(i)
	}
	return set
}

// offering returns the nodes whose kubelet offers a resource.
func (x *nodeIndex) offering(resource string) nodeSet {
	if x.byResource[resource] == nil {
		x.byResource[resource] = x.none()
		for i, node := range x.nodes {
			x.byResource[resource].SetTo(uint(i), node.allocatable[resource] > 0)
		}
	}
	return x.byResource[resource]
}

// byLabels allows no node for a nil selector.
func (x *nodeIndex) byLabels(selector *metav1.LabelSelector) nodeSet {
	if selector == nil {
		return x.none()
	}
	set := x.none().SetAll()
	for label, value := range selector.MatchLabels {
		set.InPlaceIntersection(x.labelled(label, value))
	}
	for _, r := range selector.MatchExpressions {
		set.InPlaceIntersection(x.byExpression(corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values}))
	}
	return set
}

// selected applies a pod's node selector and required node affinity.
func (x *nodeIndex) selected(p *placement) nodeSet {
	set := x.matching(p.affinity)
	for label, value := range p.nodeSelector {
		set.InPlaceIntersection(x.labelled(label, value))
	}
	return set
}

func (x *nodeIndex) tolerated(p *placement) nodeSet {
	set, ok := x.byTolerations[p.tolerationsKey]
	if !ok {
		set = x.none()
		for _, nodes := range x.byTaints {
			taints := x.nodes[nodes.Select(0)].taints
			if _, barred := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, taints, p.tolerations, nil, true); !barred {
				set.InPlaceUnion(nodes)
			}
		}
		x.byTolerations[p.tolerationsKey] = set
	}
	return set
}

// matching allows every node for a nil selector.
func (x *nodeIndex) matching(selector *corev1.NodeSelector) nodeSet {
	if selector == nil {
		return x.none().SetAll()
	}
	set := x.none()
	for _, term := range selector.NodeSelectorTerms {
		if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
			continue
		}
		nodes := x.none().SetAll()
		for _, requirement := range term.MatchExpressions {
			nodes.InPlaceIntersection(x.byExpression(requirement))
		}
		for _, requirement := range term.MatchFields {
			nodes.InPlaceIntersection(x.byField(requirement))
		}
		set.InPlaceUnion(nodes)
	}
	return set
}

func (x *nodeIndex) byExpression(r corev1.NodeSelectorRequirement) nodeSet {
	set := x.none()
	switch r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		set = x.labelled(r.Key, r.Values...)
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		for _, nodes := range x.values(r.Key) {
			set.InPlaceUnion(nodes)
		}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		bound, err := labels.NewRequirement(r.Key, selection.Operator(strings.ToLower(string(r.Operator))), r.Values)
		for value, nodes := range x.values(r.Key) {
			if err == nil && bound.Matches(labels.Set{r.Key: value}) {
				set.InPlaceUnion(nodes)
			}
		}
	}
	if r.Operator == corev1.NodeSelectorOpNotIn || r.Operator == corev1.NodeSelectorOpDoesNotExist {
		return set.Complement()
	}
	return set
}

func (x *nodeIndex) byField(r corev1.NodeSelectorRequirement) nodeSet {
	if r.Key != metav1.ObjectNameField || len(r.Values) != 1 {
		return x.none()
	}
	set := x.named(r.Values[0])
	if r.Operator == corev1.NodeSelectorOpNotIn {
		return set.Complement()
	}
	return set
}
