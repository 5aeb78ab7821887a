package resource

import (
	"math"
	"slices"
	"testing"
)

func TestFractionsAreExactDecimals(t *testing.T) {
	for _, c := range []struct {
		fraction            Fraction
		amount, floor, ceil int64
	}{
		{FractionOf(0.3), 10, 3, 3},
		{FractionOf(0.1), 30, 3, 3},
		{FractionOf(0.29), 100, 29, 29},
		{FractionOf(0.5), 7, 3, 4},
		{FractionOf(0), 7, 0, 0},
		{FractionOf(2.5), 3, 7, 8},
		{FractionOf(1e-300), math.MaxInt64, 0, 1},
		{FractionOf(1), math.MaxInt64, math.MaxInt64, math.MaxInt64},
		{FractionOf(1e300), 2, Unlimited, Unlimited},
		{Percent(57), 100, 57, 57},
		{Percent(25), 1<<62 + 4, 1<<60 + 1, 1<<60 + 1},
	} {
		if floor, ceil := c.fraction.Floor(c.amount), c.fraction.Ceil(c.amount); floor != c.floor || ceil != c.ceil {
			t.Errorf("%s of %d is %d to %d, want %d to %d", c.fraction.value.FloatString(3), c.amount, floor, ceil, c.floor, c.ceil)
		}
	}
}

func TestProductsPassSixtyFourBits(t *testing.T) {
	const big = 1 << 62
	if CompareProducts(big, big, big+1, big-1) <= 0 || CompareProducts(big, 6, big/2*3, 4) != 0 {
		t.Error("products are compared wrongly")
	}
	if quotient, remainder := MulDiv(big+1, 3, 4); quotient != 3<<60 || remainder != 3 {
		t.Errorf("got %d remainder %d", quotient, remainder)
	}
}

func TestAddCheckedNamesTheResourceThatOverflows(t *testing.T) {
	for count, want := range map[int64]int{1: -1, 2: 1, math.MaxInt64: 0} {
		if got := (Vector{0, math.MaxInt64 - 3}).AddChecked(Vector{4, 3}, count); got != want {
			t.Errorf("count %d: got %d, want %d", count, got, want)
		}
	}
}

func TestAResourceThatIsNotAskedForIsNeverLacking(t *testing.T) {
	overfull := Vector{-2, 9, 1}
	if lacks := slices.Collect(overfull.Lacks(Vector{0, 4, 2}).All()); !slices.Equal(lacks, []int{2}) {
		t.Errorf("lacks %v, want [2]", lacks)
	}
	if some, none := overfull.Holds(Vector{0, 4, 0}), overfull.Holds(Vector{1, 4, 0}); some != 2 || none != 0 {
		t.Errorf("holds %d and %d, want 2 and 0", some, none)
	}
}
