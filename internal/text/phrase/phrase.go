// Package phrase writes counts and amounts for people.
package phrase

import (
	"fmt"
	"maps"
	"slices"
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
