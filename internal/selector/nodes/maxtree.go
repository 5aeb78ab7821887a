package nodes

import (
	"math/bits"

	"github.com/preemptd/preemptd/internal/model/resource"
)

// maxTree is a binary tree over vectors in which each entry holds the most of
// each resource in any leaf below it.
type maxTree struct {
	leaves  int32
	entries resource.Table
}

func newMaxTree(slots, width int) maxTree {
	leaves := 1 << bits.Len(uint(max(slots, 1)-1))
	return maxTree{int32(leaves), resource.NewTable(2*leaves, width)}
}

func (t *maxTree) leaf(slot int) resource.Vector { return t.entries.Row(t.leaves + int32(slot)) }

func (t *maxTree) build() {
	for i := t.leaves - 1; i > 0; i-- {
		t.merge(i)
	}
}

// raise brings the entries above a leaf up to date.
func (t *maxTree) raise(slot int) {
	for i := (t.leaves + int32(slot)) / 2; i > 0 && t.merge(i); {
		i /= 2
	}
}

func (t *maxTree) merge(i int32) (changed bool) {
	entry, left, right := t.entries.Row(i), t.entries.Row(2*i), t.entries.Row(2*i+1)
	for r := range entry {
		most := max(left[r], right[r])
		changed, entry[r] = changed || entry[r] != most, most
	}
	return changed
}

// next returns the first slot at or after from in which size fits, or -1.
func (t *maxTree) next(from int, size resource.Vector) int {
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
