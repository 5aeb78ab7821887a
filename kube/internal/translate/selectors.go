package translate

import (
	"k8s.io/apimachinery/pkg/labels"
)

// selectorIndex finds the label selectors that match a pod without trying all
// those of its namespace.
type selectorIndex[T any] map[selectorKey][]indexed[T]

// selectorKey has a label that a selector requires, or none if it requires no one label.
type selectorKey struct{ namespace, label, value string }

type indexed[T any] struct {
	selector labels.Selector
	item     T
}

func (x selectorIndex[T]) add(namespace string, selector labels.Selector, item T) {
	key := selectorKey{namespace: namespace}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		value, ok := selector.RequiresExactMatch(requirement.Key())
		// The least shared label keeps the lists short.
		if other := (selectorKey{namespace, requirement.Key(), value}); ok && (key.label == "" || len(x[other]) < len(x[key])) {
			key = other
		}
	}
	x[key] = append(x[key], indexed[T]{selector, item})
}

func (x selectorIndex[T]) matching(namespace string, podLabels labels.Set) []T {
	if len(x) == 0 {
		return nil
	}
	var found []T
	try := func(key selectorKey) {
		for _, candidate := range x[key] {
			if candidate.selector.Matches(podLabels) {
				found = append(found, candidate.item)
			}
		}
	}
	try(selectorKey{namespace: namespace})
	for label, value := range podLabels {
		try(selectorKey{namespace, label, value})
	}
	return found
}
