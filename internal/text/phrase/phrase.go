// Package phrase writes counts and amounts for people.
package phrase

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Count is a number with its noun, such as "1 job" or "2 jobs".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Resources lists amounts in order of name, such as "cpu=8,gpu=4".
func Resources(amounts wire.Resources, separator string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		parts = append(parts, fmt.Sprintf("%s=%d", name, amounts[name]))
	}
	return strings.Join(parts, separator)
}

// Seconds is a length of time, such as "10m20s", or in whole days from 10 days on.
func Seconds(count int64) string {
	const day = 24 * 60 * 60
	if count >= 10*day {
		return fmt.Sprintf("%dd", count/day)
	}
	return wire.Duration(time.Duration(count) * time.Second).String()
}

// Decimal keeps three digits or so, such as "0.67", "12.5" or "1250".
func Decimal(x float64) string {
	switch {
	case x >= 100:
		return strconv.FormatFloat(x, 'f', 0, 64)
	case x >= 10:
		return strconv.FormatFloat(math.Round(x*10)/10, 'f', -1, 64)
	case x > 0 && x < 0.005:
		return "<0.01"
	}
	return strconv.FormatFloat(math.Round(x*100)/100, 'f', -1, 64)
}
