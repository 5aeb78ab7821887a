package selector

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/resource"
)

const (
	// A node with more residents than this is a crowd. A snapshot with only a
	// capacity makes the whole cluster one.
	crowdSize = 256
	// A search of a crowd starts with the next few containers of the likeliest leaves.
	likeliestLeaves = 6
	leastFromALeaf  = 8
	// A leaf is passed over after this many of its containers in a row that the query may not take.
	mostRefusals = 8
)

// crowd is a node's residents by leaf, so that a search need not read those of
// leaves that owe nothing, nor those that are victims already.
type crowd struct {
	residents []resident
	// leaves hold positions in residents, in order. The first gone[i] of leaves[i] are victims.
	leaves [][]int32
	gone   []int
}

func (c *census) crowdOn(node int32) *crowd {
	if known := c.crowds[node]; known != nil {
		return known
	}
	made, leafAt := &crowd{residents: c.on(node)}, map[int32]int{}
	for i := range made.residents {
		at, seen := leafAt[made.residents[i].leaf]
		if !seen {
			at, leafAt[made.residents[i].leaf] = len(made.leaves), len(made.leaves)
			made.leaves = append(made.leaves, nil)
		}
		made.leaves[at] = append(made.leaves[at], int32(i))
	}
	made.gone = make([]int, len(made.leaves))
	if c.crowds == nil {
		c.crowds = map[int32]*crowd{}
	}
	c.crowds[node] = made
	return made
}

// isCrowd reports whether residents are all those of a crowded node.
func (c *census) isCrowd(node int32, residents []resident) bool {
	return len(residents) > crowdSize && c.residents != nil && len(residents) == len(c.residents[node])
}

// front is the positions in one leaf from its first candidate on.
type front struct {
	flags     priceFlags
	positions []int32
}

// likeliest returns the part of a crowd that q's best victims are probably in. It is good until the next call.
func (s *search) likeliest(q *query, node int32) []resident {
	crowd, lacks := s.census.crowdOn(node), s.room.Row(node).Lacks(q.size)
	var c candidate
	// next skips to the first position that q may take.
	next := func(positions []int32) []int32 {
		for refusals := 0; len(positions) > 0 && refusals < mostRefusals; positions = positions[1:] {
			r := &crowd.residents[positions[0]]
			if s.admit(q, r, lacks, &c) {
				return positions
			}
			if r.leaf != q.licence.under && !s.selected(r.container) {
				refusals++
			}
		}
		return nil
	}
	s.fronts = s.fronts[:0]
	for i, positions := range crowd.leaves {
		for crowd.gone[i] < len(positions) && s.selected(crowd.residents[positions[crowd.gone[i]]].container) {
			crowd.gone[i]++
		}
		if rest := next(positions[crowd.gone[i]:]); rest != nil {
			s.fronts = append(s.fronts, front{c.price.flags, rest})
		}
	}
	slices.SortFunc(s.fronts, func(a, b front) int {
		return cmp.Or(cmp.Compare(a.flags, b.flags), cmp.Compare(a.positions[0], b.positions[0]))
	})

	var chosen []int32
	held := make(resource.Vector, len(q.size))
	for _, f := range s.fronts[:min(len(s.fronts), likeliestLeaves)] {
		copy(held, s.room.Row(node))
		for rest, taken := f.positions, 0; rest != nil && (taken < leastFromALeaf || held.Lacks(q.size) != 0); rest = next(rest[1:]) {
			chosen, taken = append(chosen, rest[0]), taken+1
			held.Add(s.Shapes[crowd.residents[rest[0]].shape])
		}
	}
	slices.Sort(chosen)
	s.sample = s.sample[:0]
	for _, position := range chosen {
		s.sample = append(s.sample, crowd.residents[position])
	}
	return s.sample
}
