package cluster

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
)

// names numbers strings in the order in which they are first seen.
type names struct {
	list    []string
	numbers map[string]int32
}

func (n *names) number(name string) int32 {
	number, known := n.numbers[name]
	if !known {
		if n.numbers == nil {
			n.numbers = make(map[string]int32)
		}
		number = int32(len(n.list))
		n.list, n.numbers[name] = push(n.list, name), number
	}
	return number
}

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
		return cmp.Or(strings.Compare(idOf(a), idOf(b)), int(a-b))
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

// containerSet finds containers by id, in a fifth of a map's memory. The seed
// keeps a caller from choosing ids that collide, and changes no result.
type containerSet struct {
	containers []Container
	seed       maphash.Seed
	// slots hold the high half of a hash over an index plus one, or 0.
	slots []uint64
}

func newContainerSet(containers []Container) containerSet {
	return containerSet{containers, maphash.MakeSeed(), make([]uint64, 1<<bits.Len(uint(len(containers)*3/2)))}
}

// probe returns the container with this id, or None and where to put it.
func (s *containerSet) probe(id string) (found int32, free *uint64, tag uint64) {
	hash, mask := maphash.String(s.seed, id), uint64(len(s.slots)-1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := s.slots[at]
		if slot == 0 {
			return None, &s.slots[at], hash >> 32 << 32
		}
		if index := int32(slot) - 1; slot>>32 == hash>>32 && s.containers[index].ID == id {
			return index, nil, 0
		}
	}
}

// add returns an earlier container with the same id as this one, or None.
func (s *containerSet) add(index int32) int32 {
	found, free, tag := s.probe(s.containers[index].ID)
	if found == None {
		*free = tag | uint64(index+1)
	}
	return found
}

func (s *containerSet) find(id string) int32 {
	found, _, _ := s.probe(id)
	return found
}
