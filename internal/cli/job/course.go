package job

import (
	"syscall"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// course is what has happened to an attempt so far, which gives its exit a meaning.
type course struct {
	// action and deadline are the standing warning's; action is "" with none.
	action   wire.ActionType
	deadline time.Time
	// warned is set once the command has had the signal for the standing warning.
	warned bool
	// askedAt is the last signal to save, and answeredAt the first id after it.
	askedAt, answeredAt time.Time
	// endedAt is when the last warning ended, and endedWarned what warned was then.
	// A heartbeat does not tell a cancel from a kill that has been ordered.
	endedAt     time.Time
	endedWarned bool
	released    bool
	// stoppedBy is the last signal from outside that asked the command to stop.
	stoppedBy syscall.Signal
}

// hear takes in a heartbeat, and returns what is still to be done about it.
func (c *course) hear(heartbeat wire.Heartbeat, now time.Time) wire.ActionType {
	if !heartbeat.Preempted {
		if c.action != "" {
			c.endedAt, c.endedWarned = now, c.warned
		}
		c.action, c.deadline, c.warned = "", time.Time{}, false
		return wire.ActionNone
	}
	// A later deadline may hide a cancel and a new warning between two heartbeats.
	// But a save that is still on time is not interrupted.
	if heartbeat.Deadline.After(c.deadline) && (!c.answeredAt.IsZero() || now.After(c.deadline)) {
		c.warned = false
	}
	c.action, c.deadline = heartbeat.Action, heartbeat.Deadline
	if c.released || c.action == wire.ActionCheckpoint && c.warned {
		return wire.ActionNone
	}
	return c.action
}

// warn notes that the command was signalled for the standing warning.
func (c *course) warn(now time.Time) {
	c.warned = true
	c.ask(now)
}

func (c *course) ask(now time.Time) { c.askedAt, c.answeredAt = now, time.Time{} }

// save notes a checkpoint, and reports whether to offer the container. An offer
// cannot be taken back, so only a standing warning earns one.
func (c *course) save(now time.Time) (offer bool) {
	if !c.askedAt.IsZero() && c.answeredAt.IsZero() {
		c.answeredAt = now
	}
	return c.warned
}

// outcome leans away from "completed" in doubt, for that forgets the checkpoint:
// a command that exits with 0 because it was asked to has not finished its task.
func (c *course) outcome(ended ending, now time.Time, exitWithin time.Duration) wire.OutcomeType {
	recent := func(then time.Time) bool { return !then.IsZero() && now.Sub(then) < exitWithin }
	asked := c.warned || recent(c.askedAt) || recent(c.answeredAt) || c.endedWarned && recent(c.endedAt)
	switch {
	case ended.frozen, c.released, c.stoppedBy == syscall.SIGTERM:
		return wire.OutcomePreempted
	case (c.action != "" || recent(c.endedAt)) && (ended.signal == syscall.SIGKILL || ended.signal == syscall.SIGTERM):
		return wire.OutcomePreempted
	case asked && (ended.exitCode() == 0 || !c.answeredAt.IsZero()):
		return wire.OutcomePreempted
	case ended.exitCode() == 0 && c.stoppedBy == 0:
		return wire.OutcomeCompleted
	}
	return wire.OutcomeFailed
}

// failedForGood tells a command that failed by itself, or that its user interrupted, from one that was
// stopped from outside and may go on. A shell shows its child's signal as 128 plus the number.
func (c *course) failedForGood(ended ending, now time.Time, exitWithin time.Duration) bool {
	if c.action != "" || now.Sub(c.endedAt) < exitWithin || c.stoppedBy == syscall.SIGHUP {
		return false
	}
	switch syscall.Signal(ended.exitCode() - 128) {
	case syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGXCPU:
		return false
	case syscall.SIGILL, syscall.SIGBUS:
		// These are more often the node's fault than the command's.
		return false
	}
	return true
}
