// Package resource is arithmetic on amounts of several resources at once.
package resource

import (
	"iter"
	"math"
	"math/bits"
)

// MaxKinds is how many resources a snapshot may name: one for each bit of a Set.
const MaxKinds = 64

// Unlimited is the amount of a resource that a maximum does not name.
const Unlimited = math.MaxInt64

// Vector holds one amount for each resource of a snapshot. Validation bounds
// every total by 2⁶³ − 1, so the engine's sums need no checks of their own.
type Vector []int64

// Add adds other to v.
func (v Vector) Add(other Vector) {
	for r, amount := range other {
		v[r] += amount
	}
}

// Sub subtracts other from v.
func (v Vector) Sub(other Vector) {
	for r, amount := range other {
		v[r] -= amount
	}
}

// AddTimes adds count copies of other to v; a negative count subtracts.
func (v Vector) AddTimes(other Vector, count int64) {
	for r, amount := range other {
		v[r] += amount * count
	}
}

// AddChecked is AddTimes for amounts that are not negative and not yet known to
// fit. It returns the first resource whose sum passes 2⁶³ − 1, or -1.
func (v Vector) AddChecked(other Vector, count int64) int {
	for r, amount := range other {
		high, low := bits.Mul64(uint64(amount), uint64(count))
		if high != 0 || low > uint64(math.MaxInt64-v[r]) {
			return r
		}
		v[r] += int64(low)
	}
	return -1
}

// Held is the set of resources of which v has some.
func (v Vector) Held() Set {
	var held Set
	for r, amount := range v {
		if amount > 0 {
			held = held.With(r)
		}
	}
	return held
}

// Lacks is the set of resources that size asks for and v has too little of.
func (v Vector) Lacks(size Vector) Set {
	var lacking Set
	for r, amount := range size {
		if amount > 0 && amount > v[r] {
			lacking = lacking.With(r)
		}
	}
	return lacking
}

// Holds is how many copies of size fit in v. A size of nothing fits without end.
func (v Vector) Holds(size Vector) int64 {
	copies := int64(math.MaxInt64)
	for r, amount := range size {
		if amount > 0 {
			copies = min(copies, max(v[r], 0)/amount)
		}
	}
	return copies
}

// Table is a list of vectors in one allocation.
type Table struct {
	width int
	cells []int64
}

// NewTable returns rows vectors of width zeros.
func NewTable(rows, width int) Table { return Table{width, make([]int64, rows*width)} }

// Row is the i-th vector. Writing to it writes to the table.
func (t Table) Row(i int32) Vector {
	start := int(i) * t.width
	return t.cells[start : start+t.width : start+t.width]
}

// Clone returns a table that shares nothing with t.
func (t Table) Clone() Table { return Table{t.width, append([]int64(nil), t.cells...)} }

// Set is a set of resources, by index.
type Set uint64

// Has reports whether r is in s.
func (s Set) Has(r int) bool { return s>>uint(r)&1 != 0 }

// With returns s with r in it.
func (s Set) With(r int) Set { return s | 1<<uint(r) }

// First is the lowest member of s, which must not be empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// All yields the members of s in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(rest.First()) {
				return
			}
		}
	}
}
