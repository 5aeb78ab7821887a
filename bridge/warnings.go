package bridge

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// writeLag is the part of a grace that passing the warning on may use up without putting the kill off.
const writeLag = time.Second

// Warning is a container that the latest decision warns or kills.
type Warning struct {
	// Event is the latest decision's.
	Event wire.Event
	// Deadline is the time to tell the container, on the service's clock. It is
	// later than the event's if the warning was heard late.
	Deadline time.Time
	// Grace is how long the container is owed from the moment that it is told.
	Grace time.Duration
	// ToldAt is for the scheduler to set when the warning has reached the container.
	ToldAt time.Time
	// before is the id of the last decision that did not have the warning.
	before int64
	// stopping and stopped are this round's try at the kill.
	stopping sync.Once
	stopped  bool
}

// Due reports whether the round kills the container and it has had its grace,
// counted from when it was really told.
func (w *Warning) Due(round *Round) bool {
	return w.Event.Type == wire.Kill && !round.Decision.Time.Before(w.Deadline) &&
		!w.ToldAt.IsZero() && time.Since(w.ToldAt) >= w.Grace-writeLag
}

// Warnings follows the open warnings from decision to decision, for a scheduler
// in which passing one on takes time or can fail. The zero value has none, and
// [Scheduler.Withdraw] goes back to it.
type Warnings struct {
	// Open is by container id.
	Open map[string]*Warning
	// latest is the id of the decision that Open comes from.
	latest int64
}

// Update opens the warnings that are new in a decision, and drops those that it no longer has.
func (ws *Warnings) Update(decision *wire.Decision) {
	open := map[string]*Warning{}
	for _, event := range decision.Events {
		if event.Type != wire.Warn && event.Type != wire.Kill {
			continue
		}
		w := ws.Open[event.Container]
		if w == nil {
			// The service may have warned long ago, in replies that were lost or withdrawn.
			grace := time.Duration(event.Grace)
			w = &Warning{before: ws.latest, Grace: grace, Deadline: decision.Time.Add(grace)}
		}
		if event.Deadline.After(w.Deadline) {
			w.Deadline = event.Deadline
		}
		w.Event, w.stopping, w.stopped = event, sync.Once{}, false
		open[event.Container] = w
	}
	*ws = Warnings{Open: open, latest: decision.ID}
}

// Tellable returns the open warnings that may be passed on. A victim may leave
// the moment that it is told, so placed must be true of each claim that it makes
// room for: its hold has been written. Those never told come first, the oldest first.
func (ws *Warnings) Tellable(round *Round, placed func(wire.Claim) bool) []*Warning {
	open := maps.Clone(ws.Open)
	for _, claim := range round.Decision.Claims {
		if len(claim.Victims) > 0 && !placed(claim) {
			for _, id := range claim.Victims {
				delete(open, id)
			}
		}
	}
	return slices.SortedFunc(maps.Values(open), func(a, b *Warning) int {
		return cmp.Or(a.ToldAt.Compare(b.ToldAt), cmp.Compare(a.before, b.before), cmp.Compare(a.Event.Container, b.Event.Container))
	})
}

// Applied is the last decision all of whose warnings have been told.
//
// A container that was told an earlier deadline than the present one counts as
// told. If it did not, a backlog longer than the grace would never end, because
// the service moves the deadline of every warning that is due and not yet applied.
func (ws *Warnings) Applied() int64 {
	applied := ws.latest
	for _, w := range ws.Open {
		if w.ToldAt.IsZero() {
			applied = min(applied, w.before)
		}
	}
	return applied
}
