package resource

import (
	"math/rand/v2"
	"testing"
)

func TestMaxTreeAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for slots := 1; slots <= 40; slots++ {
		tree := NewMaxTree(slots, 2)
		for range 200 {
			changed := random.IntN(slots)
			copy(tree.Leaf(changed), randomVector(random, 2, 8))
			tree.Raise(changed)

			from, size, want := random.IntN(slots), randomVector(random, 2, 8), -1
			for slot := slots - 1; slot >= from; slot-- {
				if tree.Leaf(slot).Lacks(size) == 0 {
					want = slot
				}
			}
			if got := tree.Next(from, size); got != want {
				t.Fatalf("%d slots: the first from %d that holds %v is %d, want %d", slots, from, size, got, want)
			}
		}
	}
}
