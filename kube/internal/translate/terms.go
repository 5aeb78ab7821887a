package translate

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// term selects pods, and names the node label whose values are the domains that they count in.
type term struct {
	// key is equal for equal terms.
	key        string
	selector   labels.Selector
	namespaces []string
	// namespaceSelector adds to namespaces, unless it is nil.
	namespaceSelector labels.Selector
	topology          string
}

func newTerms(namespace string, stated []corev1.PodAffinityTerm) []*term {
	var terms []*term
	for _, s := range stated {
		t := &term{selector: selectorOf(s.LabelSelector), namespaces: slices.Compact(slices.Sorted(slices.Values(s.Namespaces))), topology: s.TopologyKey}
		if s.NamespaceSelector != nil {
			t.namespaceSelector = selectorOf(s.NamespaceSelector)
		} else if len(t.namespaces) == 0 {
			t.namespaces = []string{namespace}
		}
		t.key = digest(s.LabelSelector.String(), s.NamespaceSelector.String(), fmt.Sprint(t.namespaces), t.topology)
		if !slices.ContainsFunc(terms, t.equals) {
			terms = append(terms, t)
		}
	}
	return terms
}

func (t *term) equals(other *term) bool { return t.key == other.key }

// selectorOf selects nothing for a selector that is absent or invalid.
func selectorOf(stated *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(stated)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func antiAffinity(pod *corev1.Pod) []*term {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	return newTerms(pod.Namespace, pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
}

// Namespace is what the bridge keeps of a namespace: its labels.
type Namespace struct{ metav1.ObjectMeta }

// NewNamespace keeps what the bridge needs of a namespace.
func NewNamespace(namespace *corev1.Namespace) *Namespace {
	n := &Namespace{identity(namespace)}
	n.Labels = namespace.Labels
	return n
}

// namespaceLabels are by name.
type namespaceLabels map[string]labels.Set

// selects takes a namespace that it has not seen to have any labels that are asked for.
func (n namespaceLabels) selects(t *term, pod *Pod) bool {
	set, known := n[pod.Namespace]
	return (slices.Contains(t.namespaces, pod.Namespace) || t.namespaceSelector != nil && (!known || t.namespaceSelector.Matches(set))) &&
		t.selector.Matches(labels.Set(pod.Labels))
}

// placed is a pod on a node.
type placed struct {
	*Pod
	node uint
	// app has the pod's container at an index. It is nil on a node that is left out of the snapshot.
	app *app
	at  int
}

// selected is a term with the placed pods that it selects.
type selected struct {
	*term
	pods []*placed
}

// termIndex finds the terms that select a pod, among many.
type termIndex struct {
	namespaces namespaceLabels
	byKey      map[string]*selected
	selectors  selectorIndex[*selected]
}

const anyNamespace = "*"

func newTermIndex(namespaces namespaceLabels) *termIndex {
	return &termIndex{namespaces, map[string]*selected{}, selectorIndex[*selected]{}}
}

func (x *termIndex) add(t *term) {
	if x.byKey[t.key] != nil {
		return
	}
	s := &selected{term: t}
	x.byKey[t.key] = s
	if t.namespaceSelector != nil {
		x.selectors.add(anyNamespace, t.selector, s)
		return
	}
	for _, namespace := range t.namespaces {
		x.selectors.add(namespace, t.selector, s)
	}
}

// selecting is in a fixed order.
func (x *termIndex) selecting(pod *Pod) []*selected {
	found := x.selectors.matching(pod.Namespace, pod.Labels)
	for _, s := range x.selectors.matching(anyNamespace, pod.Labels) {
		if x.namespaces.selects(s.term, pod) {
			found = append(found, s)
		}
	}
	slices.SortFunc(found, func(a, b *selected) int { return cmp.Compare(a.key, b.key) })
	return found
}

// selectPlaced finds, in one pass, the placed pods that the terms of waiting pods select.
func (b *builder) selectPlaced(waiting []*Pod) map[string]*selected {
	x := newTermIndex(b.namespaces)
	for _, pod := range waiting {
		for _, t := range slices.Concat(pod.repels, pod.placement.attracts) {
			x.add(t)
		}
		for _, s := range pod.placement.spreads {
			x.add(s.term)
		}
	}
	for i := 0; i < len(b.placed) && len(x.byKey) > 0; i++ {
		for _, s := range x.selecting(b.placed[i].Pod) {
			s.pods = append(s.pods, &b.placed[i])
		}
	}
	return x.byKey
}
