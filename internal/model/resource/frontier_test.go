package resource

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomVector(random *rand.Rand, width int, below int64) Vector {
	v := make(Vector, width)
	for r := range v {
		v[r] = random.Int64N(below)
	}
	return v
}

func TestFrontierNeverMissesASizeThatFits(t *testing.T) {
	random, merged := rand.New(rand.NewPCG(2, 2)), 0
	for count := 1; count <= 300; count += 13 {
		var f Frontier
		var all []Vector
		for range count {
			all = append(all, randomVector(random, 5, 100))
			f.Add(all[len(all)-1])
		}
		if !f.Exact() {
			merged++
		}
		for range 500 {
			size := randomVector(random, 5, 100)
			fits := slices.ContainsFunc(all, func(v Vector) bool { return v.Lacks(size) == 0 })
			if covered := f.MayCover(size); covered != fits && (fits || f.Exact()) {
				t.Fatalf("%d vectors: %v fits: %t, covered: %t", count, size, fits, covered)
			}
		}
	}
	if merged == 0 {
		t.Error("no frontier grew large enough to merge points")
	}
}
