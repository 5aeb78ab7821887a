package translate

import (
	"k8s.io/apimachinery/pkg/labels"
)

// selectorIndex finds the label selectors that match a pod without trying all
// those of its namespace. It is by namespace.
type selectorIndex[T any] map[string]*selectorShelf[T]

type selectorShelf[T any] struct {
	// byLabel has the selectors that require some label to have one value, and rest has the others.
	byLabel []selectorsOfLabel[T]
	at      map[string]int
	rest    []indexed[T]
}

type selectorsOfLabel[T any] struct {
	label   string
	byValue map[string][]indexed[T]
}

type indexed[T any] struct {
	selector labels.Selector
	item     T
}

func (x selectorIndex[T]) add(namespace string, selector labels.Selector, item T) {
	if x[namespace] == nil {
		x[namespace] = &selectorShelf[T]{at: map[string]int{}}
	}
	shelf, label, value, fewest := x[namespace], "", "", 0
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		required, ok := selector.RequiresExactMatch(requirement.Key())
		// The least shared label keeps the lists short.
		if sharing := len(shelf.requiring(requirement.Key(), required)); ok && (label == "" || sharing < fewest) {
			label, value, fewest = requirement.Key(), required, sharing
		}
	}
	if label == "" {
		shelf.rest = append(shelf.rest, indexed[T]{selector, item})
		return
	}
	if _, ok := shelf.at[label]; !ok {
		shelf.at[label] = len(shelf.byLabel)
		shelf.byLabel = append(shelf.byLabel, selectorsOfLabel[T]{label, map[string][]indexed[T]{}})
	}
	byValue := shelf.byLabel[shelf.at[label]].byValue
	byValue[value] = append(byValue[value], indexed[T]{selector, item})
}

func (s *selectorShelf[T]) requiring(label, value string) []indexed[T] {
	if at, ok := s.at[label]; ok {
		return s.byLabel[at].byValue[value]
	}
	return nil
}

func (x selectorIndex[T]) matching(namespace string, podLabels labels.Set) (found []T) {
	shelf := x[namespace]
	if shelf == nil {
		return nil
	}
	try := func(candidates []indexed[T]) {
		for _, candidate := range candidates {
			if candidate.selector.Matches(podLabels) {
				found = append(found, candidate.item)
			}
		}
	}
	try(shelf.rest)
	if len(shelf.byLabel) > len(podLabels) {
		for label, value := range podLabels {
			try(shelf.requiring(label, value))
		}
		return found
	}
	for _, of := range shelf.byLabel {
		if value, ok := podLabels[of.label]; ok {
			try(of.byValue[value])
		}
	}
	return found
}
