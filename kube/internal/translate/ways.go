package translate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/preemptd/preemptd/wire"
)

const (
	maxAlternatives = 8
	// maxWayLabels is the part of a node's labels that is kept for alternatives.
	maxWayLabels = 100
)

// preferences are the terms of a pod's preferred node affinity, the weightiest first.
func preferences(affinity *corev1.NodeAffinity) []*corev1.NodeSelector {
	terms := slices.SortedStableFunc(slices.Values(affinity.PreferredDuringSchedulingIgnoredDuringExecution),
		func(a, b corev1.PreferredSchedulingTerm) int { return cmp.Compare(b.Weight, a.Weight) })
	var selectors []*corev1.NodeSelector
	for _, term := range terms[:min(len(terms), maxAlternatives)] {
		selectors = append(selectors, &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term.Preference}})
	}
	return selectors
}

// name writes down each request's nodes, resources and alternatives.
func (b *builder) name(requests []*request) {
	labels := wayLabels{builder: b, bySet: map[string]string{}, budget: wayMentions}
	selectors := make([][]map[string]string, len(requests))
	// Devices have first call on the labels, since a request that goes without loses nodes and not just a preference.
	for i, r := range requests {
		r.ways = slices.DeleteFunc(slices.Clone(r.ways), func(w way) bool {
			return w.nodes != nil && r.allowed.Any() && w.nodes.IntersectionCardinality(r.allowed) == 0
		})
		if len(r.ways) == 1 {
			continue
		}
		if selectors[i] = labels.selectors(r, r.ways); selectors[i] == nil {
			r.ways = r.ways[:1]
			r.allowed.InPlaceIntersection(r.ways[0].nodes)
		}
	}
	for i, r := range requests {
		if ways := b.preferredWays(r); len(ways) > 1 {
			if selectors[i] = labels.selectors(r, ways); selectors[i] != nil {
				r.ways = ways
			}
		}
	}

	b.nameNodes(requests)
	for i, r := range requests {
		r.Resources = r.ways[0].resources
		if selectors[i] == nil {
			continue
		}
		for n, selector := range selectors[i] {
			if maps.Copy(selector, r.NodeSelector); n > 0 {
				r.Alternatives = append(r.Alternatives, wire.Alternative{Resources: r.ways[n].resources, NodeSelector: selector})
			}
		}
		r.NodeSelector = selectors[i][0]
	}
}

// preferredWays are a request's one way on the nodes that it prefers, and then anywhere.
func (b *builder) preferredWays(r *request) []way {
	preferred := r.Pods[0].placement.preferred
	if len(r.ways) > 1 || len(preferred) == 0 {
		return nil
	}
	var ways []way
	for _, selector := range preferred {
		if nodes := b.nodes.matching(selector); nodes.IntersectionCardinality(r.allowed) > 0 && !nodes.IsSuperSet(r.allowed) {
			ways = append(ways, way{r.ways[0].resources, nodes})
		}
	}
	return append(ways, way{resources: r.ways[0].resources})
}

// wayMentions bounds how many labels the nodes get in all for the sake of alternatives.
const wayMentions = 250_000

// wayLabels makes up labels for the nodes of alternatives, which cannot list them.
type wayLabels struct {
	*builder
	bySet  map[string]string
	budget int
}

// selectors returns one for each way, or nil if there are no more labels to be had.
func (l *wayLabels) selectors(r *request, ways []way) []map[string]string {
	var selectors []map[string]string
	for _, w := range ways {
		if w.nodes == nil || w.nodes.IsSuperSet(r.allowed) {
			selectors = append(selectors, map[string]string{})
			continue
		}
		key, _ := w.nodes.MarshalBinary() // It writes to memory.
		label := l.bySet[string(key)]
		if label == "" {
			if len(l.bySet) == maxWayLabels || l.budget <= 0 {
				return nil
			}
			label = "#way" + strconv.Itoa(len(l.bySet))
			l.bySet[string(key)], l.budget = label, l.budget-int(w.nodes.Count())
			l.label(w.nodes, label)
		}
		selectors = append(selectors, map[string]string{label: "y"})
	}
	return selectors
}
