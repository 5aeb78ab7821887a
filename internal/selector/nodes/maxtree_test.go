package nodes

import (
	"math/rand/v2"
	"testing"

	"github.com/preemptd/preemptd/internal/model/resource"
)

func randomVector(random *rand.Rand, width int, below int64) resource.Vector {
	v := make(resource.Vector, width)
	for r := range v {
		v[r] = random.Int64N(below)
	}
	return v
}

func TestMaxTreeAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for slots := 1; slots <= 40; slots++ {
		tree := newMaxTree(slots, 2)
		for range 200 {
			changed := random.IntN(slots)
			copy(tree.leaf(changed), randomVector(random, 2, 8))
			tree.raise(changed)

			from, size, want := random.IntN(slots), randomVector(random, 2, 8), -1
			for slot := slots - 1; slot >= from; slot-- {
				if tree.leaf(slot).Lacks(size) == 0 {
					want = slot
				}
			}
			if got := tree.next(from, size); got != want {
				t.Fatalf("%d slots: the first from %d that holds %v is %d, want %d", slots, from, size, got, want)
			}
		}
	}
}
