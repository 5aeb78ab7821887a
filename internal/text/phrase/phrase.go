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

// List joins items as a sentence does: "a, b and c".
func List(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Resources lists amounts in order of name, such as "cpu=8,gpu=4".
func Resources(amounts wire.Resources, separator string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		parts = append(parts, fmt.Sprintf("%s=%d", name, amounts[name]))
	}
	return strings.Join(parts, separator)
}

// Seconds is a length of time in its two largest units, such as "10m20s", "26h" or "3d4h".
func Seconds(count int64) string { return string(AppendSeconds(nil, count)) }

// Duration is [Seconds] to the nearest second.
func Duration(d time.Duration) string { return Seconds(int64(d.Round(time.Second) / time.Second)) }

// AppendSeconds appends [Seconds] to text.
func AppendSeconds(text []byte, count int64) []byte {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	large, small, units := int64(1), int64(1), "ss"
	switch {
	case count >= 2*day:
		large, small, units = day, hour, "dh"
	case count >= hour:
		large, small, units = hour, minute, "hm"
	case count >= minute:
		large, units = minute, "ms"
	}
	text = append(strconv.AppendInt(text, count/large, 10), units[0])
	if rest := count % large / small; rest > 0 {
		text = append(strconv.AppendInt(text, rest, 10), units[1])
	}
	return text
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
