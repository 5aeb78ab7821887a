package resource

import "slices"

// Frontier is the largest of many vectors: what fits in one of them fits in one of these.
type Frontier struct {
	points []Vector
	// merged is set once points have been joined to keep them few.
	merged bool
}

const frontierPoints = 32

// MayCover is true for every size that fits in a vector that was added, and while Exact for no other.
func (f *Frontier) MayCover(size Vector) bool {
	return slices.ContainsFunc(f.points, func(point Vector) bool { return point.Lacks(size) == 0 })
}

// Exact reports whether MayCover has no false positives.
func (f *Frontier) Exact() bool { return !f.merged }

// Add keeps no reference to v.
func (f *Frontier) Add(v Vector) {
	if f.MayCover(v) {
		return
	}
	f.points = slices.DeleteFunc(f.points, func(point Vector) bool { return v.Lacks(point) == 0 })
	if len(f.points) < frontierPoints {
		f.points = append(f.points, slices.Clone(v))
		return
	}
	f.merged = true
	last := f.points[len(f.points)-1]
	for r, amount := range v {
		last[r] = max(last[r], amount)
	}
}
