package cluster

import (
	"slices"
	"strings"
)

// push is append that doubles. Append's gentler growth allocates five times
// the final size of a long list.
func push[T any](list []T, element T) []T {
	if len(list) == cap(list) {
		list = append(make([]T, 0, max(2*len(list), 8)), list...)
	}
	return append(list, element)
}

// appendSorted appends the indexes of span to order, sorted by id and then by index.
func appendSorted(order []int32, span Span, idOf func(int32) string) []int32 {
	start := len(order)
	for i := span.Start; i < span.End; i++ {
		order = append(order, i)
	}
	slices.SortFunc(order[start:], func(a, b int32) int {
		if order := strings.Compare(idOf(a), idOf(b)); order != 0 {
			return order
		}
		return int(a - b)
	})
	return order
}

// sorted is the indexes below count, sorted by id and then by index.
func sorted(count int, idOf func(int32) string) []int32 {
	return appendSorted(make([]int32, 0, count), Span{0, int32(count)}, idOf)
}

// ranks inverts order: it says where each index has gone.
func ranks(order []int32) []int32 {
	rank := make([]int32, len(order))
	for position, index := range order {
		rank[index] = int32(position)
	}
	return rank
}

// rearrange moves list[order[i]] to list[i], in place. It uses order up.
func rearrange[T any](list []T, order []int32) {
	for start := range int32(len(order)) {
		if order[start] == start {
			continue
		}
		first, to := list[start], start
		for from := order[to]; from != start; from = order[to] {
			list[to], order[to] = list[from], to
			to = from
		}
		list[to], order[to] = first, to
	}
}

// GroupBy sorts the indexes below count by their group, leaving out those whose
// group is None. Group g is members[starts[g]:starts[g+1]].
func GroupBy(count, groups int, groupOf func(int32) int32) (members, starts []int32) {
	starts, of := make([]int32, groups+2), make([]int32, count)
	for i := range of {
		if of[i] = groupOf(int32(i)); of[i] != None {
			starts[of[i]+2]++
		}
	}
	for g := 2; g < len(starts); g++ {
		starts[g] += starts[g-1]
	}
	members = make([]int32, starts[groups+1])
	for i, group := range of {
		if group != None {
			members[starts[group+1]] = int32(i)
			starts[group+1]++
		}
	}
	return members, starts[:groups+1]
}
