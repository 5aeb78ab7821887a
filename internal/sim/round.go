package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// requestID names the one request that each job has.
const requestID = "tasks"

// rounds is what the scheduler knows of its talk with the service.
type rounds struct {
	applied int64
	// earliest is the first time at which another round may be held.
	earliest time.Duration
	// stale is set when the cluster has changed since the last round.
	stale bool
	// open is set while the last decision has events or claims.
	open bool
	// due is when the answer may next differ although the cluster has not changed.
	due time.Duration
}

// nextRound is the time of the next round, as things stand. Rounds fall on
// multiples of the interval, and those whose answer is known are skipped.
func (s *simulation) nextRound() time.Duration {
	when := max(s.now, s.rounds.earliest)
	switch {
	case s.Policy.Settings == nil:
		return never
	case s.EveryRound || s.clockMatters():
	case !s.rounds.open && !s.tally.anyWaiting:
		return never
	case !s.rounds.stale:
		when = max(when, min(s.rounds.due, s.workload.Duration))
	}
	return (when + s.Scheduler.Interval - 1) / s.Scheduler.Interval * s.Scheduler.Interval
}

// clockMatters reports whether a drain may fall due in any round, or each adds to past usage.
func (s *simulation) clockMatters() bool {
	halfLife := s.Policy.Settings.UsageHalfLife
	return s.tally.anyDraining && !s.Scheduler.Withhold || halfLife != nil && *halfLife > 0
}

func (s *simulation) round(ctx context.Context) error {
	decision, err := s.Service.Decide(ctx, s.snapshot())
	if err != nil {
		return err
	}
	s.tally.rounds++
	s.rounds = rounds{
		applied:  decision.ID,
		earliest: s.now + s.Scheduler.Interval,
		open:     len(decision.Events)+len(decision.Claims) > 0,
	}
	before := slices.Clone(s.holds)
	if err := s.obey(decision); err != nil {
		return fmt.Errorf("decision %d: %w", decision.ID, err)
	}
	if slices.Equal(before, s.holds) {
		s.rounds.due = s.answerLastsUntil(decision)
	} else {
		s.changed = true
	}
	return nil
}

// answerLastsUntil is the first time at which the clock alone could change the decision.
func (s *simulation) answerLastsUntil(decision *wire.Decision) time.Duration {
	due := never
	notAfter := func(when time.Duration) {
		if when > s.now {
			due = min(due, when)
		}
	}
	policy := &decision.Policy
	if s.rounds.open {
		due = s.now + time.Duration(policy.MaxGap)/2 - s.Scheduler.Interval
	}
	for _, event := range decision.Events {
		if event.Type != wire.Warn {
			return s.now
		}
		notAfter(event.Deadline.Sub(s.Start))
	}
	if slices.ContainsFunc(decision.Claims, func(c wire.Claim) bool { return !c.ReadyBy.IsZero() }) {
		return s.now // Its victims' warning may be due in any round.
	}
	for _, unserved := range decision.Unserved {
		notAfter(unserved.Until.Sub(s.Start))
		if unserved.Wait != nil && (s.Scheduler.TimeLimits || slices.Contains(decision.Adaptive, "maxWait")) {
			return s.now // Any round may be the first in which an end is near enough to wait for, or waiting no longer pays.
		}
		// Short of a checkpoint, the victims' loss can only grow.
		if wait := unserved.Wait; wait != nil && wait.Urgency > 0 {
			seconds := min(float64(wait.LossSeconds-wait.AllowedSeconds-2)/wait.Urgency, s.workload.Duration.Seconds())
			notAfter(s.now + max(time.Duration(seconds)*time.Second, time.Second))
		}
	}
	for _, q := range s.leaves {
		minRuntime := q.minRuntime(policy)
		for _, j := range q.jobs {
			if len(j.waiting) > 0 {
				notAfter(j.waiting[0].since + time.Duration(policy.Patience))
				notAfter(j.waiting[0].since + time.Duration(policy.GatherAfter))
			}
			for _, u := range j.running {
				notAfter(u.started + minRuntime)
				if u.phase == stopping {
					notAfter(u.since + time.Duration(policy.StuckAfter) + s.Scheduler.KillDelay)
				}
			}
		}
	}
	return due
}

func (q *queue) minRuntime(policy *wire.Policy) time.Duration {
	for ; q != nil; q = q.parent {
		if q.spec.MinRuntime != nil {
			return time.Duration(*q.spec.MinRuntime)
		}
	}
	return time.Duration(policy.MinRuntime)
}

// obey carries out a decision. It fails on one that no scheduler could carry out.
func (s *simulation) obey(decision *wire.Decision) error {
	for _, event := range decision.Events {
		u := s.containers[event.Container]
		switch {
		case event.Type == wire.Unreserve:
			s.nodeByID[event.Node].reserved, s.changed = nil, true
		case u == nil:
			return fmt.Errorf("it has a %s for %q, which is not running", event.Type, event.Container)
		case event.Type == wire.Kill:
			s.kill(u)
		case event.Type == wire.Cancel:
			s.tally.cancelled++
		}
	}
	if err := s.hold(decision.Claims); err != nil {
		return err
	}
	for _, message := range decision.Messages {
		for _, action := range message.Actions {
			// The first member of a gang to exit takes the others with it.
			if u := s.containers[action.Container]; u != nil && action.Action == wire.ActionCheckpoint {
				s.askToSave(u)
			}
		}
	}
	return nil
}
