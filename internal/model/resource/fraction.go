package resource

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Fraction is an exact decimal that is not negative.
type Fraction struct{ value *big.Rat }

// FractionOf takes f as the shortest decimal that reads back as f, which is
// the one that its writer typed.
func FractionOf(f float64) Fraction {
	value, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	return Fraction{value}
}

// Percent is FractionOf(f) ÷ 100.
func Percent(f float64) Fraction { return FractionOf(f).Shifted(-2) }

// Shifted is f × 10 to the power of places.
func (f Fraction) Shifted(places int) Fraction {
	shifted, _ := new(big.Rat).SetString("1e" + strconv.Itoa(places))
	return Fraction{shifted.Mul(shifted, f.value)}
}

// Floor is f × amount, rounded down and cut to Unlimited.
func (f Fraction) Floor(amount int64) int64 {
	product, _ := f.times(amount)
	return product
}

// Ceil is f × amount, rounded up and cut to Unlimited.
func (f Fraction) Ceil(amount int64) int64 {
	product, inexact := f.times(amount)
	if inexact {
		return SaturatingAdd(product, 1)
	}
	return product
}

func (f Fraction) times(amount int64) (product int64, inexact bool) {
	numerator, denominator := f.value.Num(), f.value.Denom()
	if denominator.IsInt64() && numerator.Cmp(denominator) <= 0 {
		product, remainder := MulDiv(amount, numerator.Int64(), denominator.Int64())
		return product, remainder != 0
	}
	var quotient, remainder big.Int
	quotient.QuoRem(quotient.Mul(big.NewInt(amount), numerator), denominator, &remainder)
	if !quotient.IsInt64() {
		return Unlimited, false
	}
	return quotient.Int64(), remainder.Sign() != 0
}

// MulDiv divides the 128-bit product a × b by divisor. Nothing may be negative,
// and the quotient must fit, as it does when a or b is at most divisor.
func MulDiv(a, b, divisor int64) (quotient, remainder int64) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	q, r := bits.Div64(high, low, uint64(divisor))
	return int64(q), int64(r)
}

// CompareProducts compares a × b with c × d. Nothing may be negative.
func CompareProducts(a, b, c, d int64) int {
	leftHigh, leftLow := bits.Mul64(uint64(a), uint64(b))
	rightHigh, rightLow := bits.Mul64(uint64(c), uint64(d))
	return cmp.Or(cmp.Compare(leftHigh, rightHigh), cmp.Compare(leftLow, rightLow))
}

// SaturatingAdd is a + b, cut to Unlimited. Neither may be negative.
func SaturatingAdd(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// LargestFraction is the largest part of any resource of whole that v holds.
func (v Vector) LargestFraction(whole Vector) float64 {
	largest := 0.0
	for r, amount := range v {
		if whole[r] > 0 {
			largest = max(largest, float64(amount)/float64(whole[r]))
		}
	}
	return largest
}
