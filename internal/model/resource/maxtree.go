package resource

import (
	"math/bits"
)

// MaxTree is a binary tree over vectors in which each entry holds the most of
// each resource in any leaf below it.
type MaxTree struct {
	leaves  int32
	entries Table
}

// NewMaxTree has so many slots, all zeros.
func NewMaxTree(slots, width int) MaxTree {
	leaves := 1 << bits.Len(uint(max(slots, 1)-1))
	return MaxTree{int32(leaves), NewTable(2*leaves, width)}
}

// Leaf is one slot's vector. After writing to it, call Raise or Build.
func (t *MaxTree) Leaf(slot int) Vector { return t.entries.Row(t.leaves + int32(slot)) }

// Most is the most of each resource in any slot.
func (t *MaxTree) Most() Vector { return t.entries.Row(1) }

// Build brings every entry up to date.
func (t *MaxTree) Build() {
	for i := t.leaves - 1; i > 0; i-- {
		t.merge(i)
	}
}

// Raise brings the entries above a leaf up to date.
func (t *MaxTree) Raise(slot int) {
	for i := (t.leaves + int32(slot)) / 2; i > 0 && t.merge(i); {
		i /= 2
	}
}

func (t *MaxTree) merge(i int32) (changed bool) {
	entry, left, right := t.entries.Row(i), t.entries.Row(2*i), t.entries.Row(2*i+1)
	for r := range entry {
		most := max(left[r], right[r])
		changed, entry[r] = changed || entry[r] != most, most
	}
	return changed
}

// Next returns the first slot at or after from in which size fits, or -1.
func (t *MaxTree) Next(from int, size Vector) int {
	if t.entries.Row(1).Lacks(size) != 0 {
		return -1
	}
	for i := t.leaves + int32(from); ; {
		if t.entries.Row(i).Lacks(size) == 0 {
			if i >= t.leaves {
				return int(i - t.leaves)
			}
			i *= 2
			continue
		}
		// On to the next subtree to the right.
		i++
		i >>= bits.TrailingZeros32(uint32(i))
		if i == 1 {
			return -1
		}
	}
}
