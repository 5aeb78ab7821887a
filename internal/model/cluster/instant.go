package cluster

import (
	"math"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Instant is a time in microseconds since 1970.
type Instant int64

// Unset is a time that was not stated. It is earlier than every other.
const Unset Instant = math.MinInt64

// InstantOf cuts t to microseconds. The zero time is Unset.
func InstantOf(t time.Time) Instant {
	if t.IsZero() {
		return Unset
	}
	return Instant(t.UnixMicro())
}

// Time is i in UTC, or the zero time for Unset.
func (i Instant) Time() time.Time {
	if i == Unset {
		return time.Time{}
	}
	return time.UnixMicro(int64(i)).UTC()
}

// Add returns the instant d after i.
func (i Instant) Add(d wire.Duration) Instant {
	return i + Instant(time.Duration(d).Microseconds())
}

// SecondsSince is the whole seconds from earlier to i: 0 if earlier is later or Unset.
func (i Instant) SecondsSince(earlier Instant) int64 {
	if earlier == Unset || earlier > i {
		return 0
	}
	return int64(i-earlier) / 1e6
}
