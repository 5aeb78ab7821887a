package round

import (
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

const (
	// A maxGap that nobody stated lets a scheduler miss two rounds.
	intervalsPerGap = 3
	// longestInterval keeps the deadlines of a cluster that is asked once a year in range.
	longestInterval = 24 * time.Hour
)

// followPace works out when the last decision ran out, and the maxGap of this one.
func (v *View) followPace() {
	if v.LastGap = v.Policy.MaxGap; v.Previous.ID == 0 || !v.Policy.GapAdapts {
		return
	}
	was := v.Memory.Intervals
	interval := wire.Duration(time.Duration(min(v.Now.SecondsSince(v.Previous.Time), int64(longestInterval.Seconds()))) * time.Second)
	if intervalsPerGap*interval <= v.Policy.MaxGap {
		interval = 0
	}
	v.Intervals = [3]wire.Duration{interval, was[0], was[1]}
	v.LastGap, v.Policy.MaxGap = max(v.LastGap, intervalsPerGap*usual(was)), max(v.Policy.MaxGap, intervalsPerGap*usual(v.Intervals))
}

// usual is the middle one of three intervals, if another is like it, and otherwise the shortest. So outages do not move it.
func usual(intervals [3]wire.Duration) wire.Duration {
	if slices.Sort(intervals[:]); intervals[1] <= 2*intervals[0] || intervals[2] <= 2*intervals[1] {
		return intervals[1]
	}
	return intervals[0]
}

// Silent reports whether the last decision has run out.
func (v *View) Silent() bool { return v.Previous.ID != 0 && v.Now > v.Previous.Time.Add(v.LastGap) }

// NextRound is when the next round is likely to come.
func (v *View) NextRound() cluster.Instant {
	if v.Previous.ID == 0 || v.Silent() {
		return v.Now.Add(usual(v.Intervals))
	}
	return v.Now + max(v.Now-v.Previous.Time, 0)
}
