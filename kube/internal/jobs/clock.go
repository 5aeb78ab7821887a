package jobs

import (
	"encoding/json"
	"time"
)

const (
	// A clock that stands still is set back by slack, and again when less than leastSlack remains.
	// That outlasts the wait at a gate that no bridge attends, and leaves nothing that must be undone.
	slack      = 30 * 60
	leastSlack = 20 * 60
	// longestLimit is beyond any limit that matters.
	longestLimit = 365 * 24 * 60 * 60
)

// clock is a job's activeDeadlineSeconds, which its controller counts from start whether or not its pods run.
type clock struct {
	start time.Time
	limit int64
	note  note
}

// note is in seconds. It is zero until the bridge moves the limit, and again when the owner does.
type note struct {
	Stated  int64 `json:"stated"`
	Written int64 `json:"written"`
	// Left is what remains while the clock stands still, and otherwise 0.
	Left int64 `json:"left,omitzero"`
}

func (n note) explains(limit int64) bool {
	return n.Written == limit && n.Stated > 0 && n.Stated <= limit && n.Left >= 0 && n.Left <= n.Stated
}

func (c clock) timed() bool {
	return c.limit > 0 && c.limit <= longestLimit && c.start.Unix() > 0 && c.start.Year() < 3000
}

// Timed reports whether the job has a time limit that is running out.
func (j *Job) Timed() bool { return j.timed() && !j.finished && !j.suspended }

// Moved reports whether the bridge has ever moved its limit.
func (j *Job) Moved() bool { return j.note != note{} }

// Pods sums up a job's pods.
type Pods struct {
	// WaitingSince is when the oldest pod that waits for room was made, or zero if none does.
	WaitingSince time.Time
	Running      bool
}

func (c clock) elapsed(at time.Time) int64 { return max(at.Unix()-c.start.Unix(), 0) }

// follow returns the note that the pods call for. Its Written is the limit.
func (c clock) follow(pods Pods, now time.Time) note {
	switch waiting := !pods.WaitingSince.IsZero(); {
	case c.note.Left == 0 && waiting:
		return c.stop(c.limit-c.elapsed(pods.WaitingSince), now)
	case c.note.Left == 0:
	case !waiting && pods.Running:
		return note{Stated: c.note.Stated, Written: max(c.elapsed(now)+c.note.Left, c.note.Stated)}
	case c.limit-c.elapsed(now)-c.note.Left < leastSlack:
		return c.stop(c.note.Left, now)
	}
	return c.note
}

func (c clock) stated() int64 {
	if c.note.Stated > 0 {
		return c.note.Stated
	}
	return c.limit
}

func (c clock) stop(left int64, now time.Time) note {
	if left = min(left, c.stated()); left <= 0 {
		return c.note
	}
	return note{Stated: c.stated(), Written: max(c.elapsed(now)+left+slack, c.stated()), Left: left}
}

func (n note) String() string {
	text, _ := json.Marshal(n) // It has only numbers.
	return string(text)
}

// Reapplied returns the JSON pointer and the value of a limit that the bridge has moved, if an update
// would only put back what the owner stated. The controller would count all the waiting again.
func Reapplied(old, updated *Job) (pointer string, limit int64, is bool) {
	pointer = "/spec/activeDeadlineSeconds"
	if old.resource.Group == kubeflow {
		pointer = "/spec/runPolicy/activeDeadlineSeconds"
	}
	return pointer, old.limit, old.Moved() && !updated.Moved() && updated.limit == old.note.Stated && updated.limit != old.limit
}
