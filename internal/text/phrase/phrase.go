// Package phrase writes counts and amounts for people.
package phrase

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
