package translate

import (
	"iter"
	"math/big"
	"math/bits"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
)

// nodeSet has a bit for each node of a nodeIndex.
type nodeSet = *big.Int

func newNodeSet(members ...int) nodeSet {
	set := new(big.Int)
	for _, i := range members {
		set.SetBit(set, i, 1)
	}
	return set
}

func members(set nodeSet) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at, word := range set.Bits() {
			for rest := uint(word); rest != 0; rest &= rest - 1 {
				if !yield(at*bits.UintSize + bits.TrailingZeros(rest)) {
					return
				}
			}
		}
	}
}

func size(set nodeSet) (count int) {
	for _, word := range set.Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}

// nodeIndex answers which nodes a rule allows with a few operations on sets.
// Asking the scheduler's matcher about each pair would take seconds when
// thousands of pods each have a rule of their own.
//
// No set that it returns may be changed.
type nodeIndex struct {
	nodes  []*Node
	byName map[string]int
	all    nodeSet
	// byTaints groups nodes whose taints are equal.
	byTaints map[string]nodeSet
	// These fill as they are asked for.
	byLabel       map[string]map[string]nodeSet
	byTolerations map[string]nodeSet
}

func newNodeIndex(nodes []*Node) *nodeIndex {
	x := &nodeIndex{
		nodes: nodes, byName: make(map[string]int, len(nodes)), all: newNodeSet(), byTaints: map[string]nodeSet{},
		byLabel: map[string]map[string]nodeSet{}, byTolerations: map[string]nodeSet{},
	}
	for i, node := range nodes {
		x.byName[node.Name] = i
		x.all.SetBit(x.all, i, 1)
		insert(x.byTaints, node.taintsKey, i)
	}
	return x
}

func insert(sets map[string]nodeSet, key string, i int) {
	if set := sets[key]; set != nil {
		set.SetBit(set, i, 1)
	} else {
		sets[key] = newNodeSet(i)
	}
}

// values groups the nodes that have a label by its value.
func (x *nodeIndex) values(label string) map[string]nodeSet {
	sets, ok := x.byLabel[label]
	if !ok {
		sets = map[string]nodeSet{}
		for i, node := range x.nodes {
			if value, ok := node.Labels[label]; ok {
				insert(sets, value, i)
			}
		}
		x.byLabel[label] = sets
	}
	return sets
}

func (x *nodeIndex) labelled(label string, values ...string) nodeSet {
	set := newNodeSet()
	for _, value := range values {
		if nodes := x.values(label)[value]; nodes != nil {
			set.Or(set, nodes)
		}
	}
	return set
}

// allowed applies a pod's tolerations, node selector and required node affinity.
func (x *nodeIndex) allowed(p *placement) nodeSet {
	set := newNodeSet().And(x.tolerated(p), x.matching(p.affinity))
	for label, value := range p.nodeSelector {
		set.And(set, x.labelled(label, value))
	}
	return set
}

func (x *nodeIndex) tolerated(p *placement) nodeSet {
	set, ok := x.byTolerations[p.tolerationsKey]
	if !ok {
		set = newNodeSet()
		for _, nodes := range x.byTaints {
			taints := x.nodes[nodes.TrailingZeroBits()].taints
			if _, barred := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, taints, p.tolerations, nil, true); !barred {
				set.Or(set, nodes)
			}
		}
		x.byTolerations[p.tolerationsKey] = set
	}
	return set
}

// matching allows every node for a nil selector.
func (x *nodeIndex) matching(selector *corev1.NodeSelector) nodeSet {
	if selector == nil {
		return x.all
	}
	set := newNodeSet()
	for _, term := range selector.NodeSelectorTerms {
		if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
			continue
		}
		nodes := newNodeSet().Set(x.all)
		for _, requirement := range term.MatchExpressions {
			nodes.And(nodes, x.byExpression(requirement))
		}
		for _, requirement := range term.MatchFields {
			nodes.And(nodes, x.byField(requirement))
		}
		set.Or(set, nodes)
	}
	return set
}

func (x *nodeIndex) byExpression(r corev1.NodeSelectorRequirement) nodeSet {
	set := newNodeSet()
	switch r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		set = x.labelled(r.Key, r.Values...)
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		for _, nodes := range x.values(r.Key) {
			set.Or(set, nodes)
		}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		for value, nodes := range x.values(r.Key) {
			if len(r.Values) == 1 && compares(value, r.Operator, r.Values[0]) {
				set.Or(set, nodes)
			}
		}
	}
	if r.Operator == corev1.NodeSelectorOpNotIn || r.Operator == corev1.NodeSelectorOpDoesNotExist {
		set.AndNot(x.all, set)
	}
	return set
}

func compares(value string, operator corev1.NodeSelectorOperator, bound string) bool {
	left, leftErr := strconv.ParseInt(value, 10, 64)
	right, rightErr := strconv.ParseInt(bound, 10, 64)
	// The scheduler also wants the bound to be a label value, which has no sign.
	if leftErr != nil || rightErr != nil || bound[0] == '-' || bound[0] == '+' {
		return false
	}
	return operator == corev1.NodeSelectorOpGt && left > right || operator == corev1.NodeSelectorOpLt && left < right
}

func (x *nodeIndex) byField(r corev1.NodeSelectorRequirement) nodeSet {
	set := newNodeSet()
	if r.Key != metav1.ObjectNameField || len(r.Values) != 1 {
		return set
	}
	if i, ok := x.byName[r.Values[0]]; ok {
		set.SetBit(set, i, 1)
	}
	if r.Operator == corev1.NodeSelectorOpNotIn {
		set.AndNot(x.all, set)
	}
	return set
}
