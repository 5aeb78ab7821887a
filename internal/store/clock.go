package store

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/preempt"
)

const (
	// clockTolerance is the largest step of the database's clock that goes unnoticed.
	clockTolerance = 500 * time.Millisecond
	// clockDrift is the part by which two sound clocks may differ in pace: twice what NTP corrects.
	clockDrift = 1000
	// longestBlindness is how long the clock may go unread, and still count as watched.
	longestBlindness = 5 * watchInterval
)

// uptime is the machine's steady clock. Nobody can set it, and all its processes share it.
func uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}

// reading is the database's clock, at some moment between two uptimes. A decision above newestDecision was made after it.
type reading struct {
	clock           time.Time
	newestDecision  int64
	asked, answered time.Duration
}

// origin bounds what the database's clock would have read at an uptime of 0. Only setting that clock moves it.
type origin struct{ earliest, latest time.Time }

func (r reading) origin() origin { return origin{r.clock.Add(-r.answered), r.clock.Add(-r.asked)} }

func (o origin) near(other origin) bool {
	return other.earliest.Sub(o.latest) <= clockTolerance && o.earliest.Sub(other.latest) <= clockTolerance
}

// clockWatch holds the database's clock against the steady one.
type clockWatch struct {
	mutex  sync.Mutex
	origin origin
	lastAt time.Duration
	// steadyAfter is a decision after which the clock has been watched, and has not been set.
	steadyAfter int64
}

// observe takes in a reading. It returns steadyAfter, and the best guess at the origin.
func (w *clockWatch) observe(r reading) (steadyAfter int64, likely time.Time) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	passed, seen := max(r.answered-w.lastAt, 0), r.origin()
	known := origin{w.origin.earliest.Add(-passed / clockDrift), w.origin.latest.Add(passed / clockDrift)}
	if passed > longestBlindness || !known.near(seen) {
		known, w.steadyAfter = seen, r.newestDecision
	}
	// The bounds only narrow, so that many small steps add up to one that is noticed.
	within := func(t time.Time) time.Time {
		return known.earliest.Add(min(max(t.Sub(known.earliest), 0), known.latest.Sub(known.earliest)))
	}
	w.origin, w.lastAt = origin{within(seen.earliest), within(seen.latest)}, w.lastAt+passed
	return w.steadyAfter, w.origin.earliest.Add(w.origin.latest.Sub(w.origin.earliest) / 2)
}

// clockStepped reports whether the time from the cluster's last decision to this one may differ from what has really passed.
func (r *Round) clockStepped(state *clusterState, steadyAfter int64) bool {
	previous, now := r.Input.Previous, state.reading
	switch {
	case previous.ID == 0:
		return false
	case r.request.Cluster.Time != cluster.Unset:
		// A scheduler answers for its own clock. But a time that would now be refused must not outrank it.
		return previous.Time.Time().Sub(now.clock) > preempt.MaxClockLead
	case state.recordedAt.Sub(now.clock) > clockTolerance, state.recordedAt.Sub(previous.Time.Time()) > clockTolerance:
		// The clock has gone back, or the last decision was made by another that is behind it.
		return true
	}
	return previous.ID <= steadyAfter && !now.origin().near(origin{state.clockOrigin, state.clockOrigin})
}
