// Package event is stage 3: it turns this round's victims and the open
// preemptions into warnings, kills and cancels. Nothing else orders a kill.
package event

import (
	"github.com/preemptd/preemptd/internal/model/audit"
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/round"
	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/wire"
)

// Warning is a container that stands warned after this round.
type Warning struct {
	Container int32
	Deadline  cluster.Instant
	Fungible  bool
}

// Orders is the outcome of stage 3.
type Orders struct {
	Events  []wire.Event
	Notices []wire.Notice
	// Warnings are sorted by container.
	Warnings []Warning
	// StillOpen, Unreserved and Cancelled, which is Memory.Withdrawn, are for the next round's memory.
	StillOpen  []memory.Preemption
	Unreserved []memory.Run
	Cancelled  []memory.Withdrawn
	Changes    []audit.Preemption
}

type stage struct {
	*round.View
	Orders
	text round.Text
	// broken has the apps that were to go whole, and of which a container has gone.
	broken map[string]bool
}

// Order gives the events for this round's victims, which are sorted by container.
func Order(v *round.View, victims []*selector.Victim) *Orders {
	s := &stage{View: v, broken: map[string]bool{}}
	for i := range v.Open {
		if open := &v.Open[i]; open.Ended && open.Whole {
			s.broken[open.App] = true
		}
	}
	next, restarted := s.schedule(victims)
	needed := make([]bool, len(v.Containers))
	continued := 0
	for i := range victims {
		needed[victims[i].Container] = true
		if v.Is(victims[i].Container, round.Warned) {
			continued++
		}
	}
	// Changes points into Events, which therefore must never move.
	s.Events = make([]wire.Event, 0, len(victims)+len(v.Open)-continued)
	s.Warnings = make([]Warning, 0, len(victims))
	s.Changes = make([]audit.Preemption, 0, cap(s.Events)-continued)

	for i := range v.Open {
		switch open := &v.Open[i]; {
		case open.Ended:
			s.close(open, stateOf(open))
		case !needed[open.Index]:
			s.cancel(open)
		}
	}
	for i := range v.Withdrawn {
		switch kill := &v.Withdrawn[i]; {
		case v.Now > v.Memory.Withdrawn[i].Until:
		case kill.Ended:
			s.close(kill, wire.PreemptionCancelled)
		case !needed[kill.Index]:
			s.Cancelled = append(s.Cancelled, v.Memory.Withdrawn[i])
		}
	}
	var unreserved []int32
	s.StillOpen = next[:0]
	for i := range victims {
		if victim := victims[i]; v.Containers[victim.Container].State == cluster.Reserved {
			s.unreserve(victim)
			unreserved = append(unreserved, victim.Container)
		} else {
			s.warnOrKill(victim, &next[i])
			s.StillOpen = append(s.StillOpen, next[i])
		}
	}
	s.Unreserved = v.Remember(unreserved, v.Memory.Unreserved)
	if restarted > 0 {
		s.Notices = []wire.Notice{s.restartNotice(restarted)}
	}
	return &s.Orders
}

// emit appends an event about a container, with the fields that every type has.
func (s *stage) emit(kind wire.EventType, container int32, selector, message string) *wire.Event {
	c := &s.Containers[container]
	app := &s.Apps[c.App]
	s.Events = s.Events[:len(s.Events)+1]
	e := &s.Events[len(s.Events)-1]
	e.Type, e.Container, e.App, e.Queue, e.Node = kind, c.ID, app.ID, s.QueueName(app.Queue), s.Nodes[c.Node].ID
	e.Resources, e.Selector, e.Message = s.NamedSize(container), selector, message
	return e
}

// warnOrKill is the one place that orders a kill: only for a victim of this
// round, and only once its deadline has come.
func (s *stage) warnOrKill(victim *selector.Victim, next *memory.Preemption) {
	event := s.emit(wire.Warn, victim.Container, victim.Selector.Name, victim.Reason)
	event.For, event.Deadline = victim.For, next.Deadline.Time()
	event.Grace = wire.Duration(event.Deadline.Sub(next.WarnedAt.Time()))
	if victim.MoveTo != 0 {
		event.MoveTo = s.Nodes[victim.MoveTo-1].ID
	}
	wasKilled, state := next.KilledAt != cluster.Unset, wire.PreemptionWarned
	open := s.OpenOf(victim.Container)
	continues := open != nil && !open.Restart
	if wasKilled || s.Now >= next.Deadline {
		if !wasKilled {
			next.KilledAt = s.Now
		}
		event.Type, state = wire.Kill, wire.PreemptionKilled
		event.Repeat, event.LostSeconds = wasKilled, s.LostSeconds(victim.Container)
	} else {
		event.Repeat = continues && open.Deadline == next.Deadline
		event.LostSeconds = s.ExpectedLoss(victim.Container, victim.Selector.Grace)
		s.Warnings = append(s.Warnings, Warning{victim.Container, next.Deadline, victim.Fungible})
	}
	if !event.Repeat || open.Selector != next.Selector || s.claimantChanged(open, victim) {
		s.record(victim.Container, event, audit.Preemption{Opened: next.Opened, State: state, Was: stateOf(open)})
	}
}

func (s *stage) claimantChanged(open *round.Open, victim *selector.Victim) bool {
	if open.Claim == 0 || victim.For == nil {
		return (open.Claim == 0) != (victim.For == nil)
	}
	was := &s.Memory.Claims[open.Claim-1]
	return was.App != victim.For.App || was.Request != victim.For.Request
}

func (s *stage) unreserve(victim *selector.Victim) {
	event := s.emit(wire.Unreserve, victim.Container, victim.Selector.Name, victim.Reason)
	event.Repeat = s.Is(victim.Container, round.Unreserved)
	change := audit.Preemption{Opened: s.ID, State: wire.PreemptionReleased, Closed: true}
	if open := s.OpenOf(victim.Container); open != nil {
		change.Opened, change.Was = open.Opened, stateOf(open)
	}
	if !event.Repeat {
		s.record(victim.Container, event, change)
	}
}

func (s *stage) cancel(open *round.Open) {
	order, since := "warning", open.WarnedAt
	if open.Killed() {
		order, since = "kill", open.KilledAt
	}
	// An app that has lost a part that it needs will follow it.
	if open.MayHaveBeenActedOn() || s.broken[open.App] {
		s.Cancelled = append(s.Cancelled, open.Withdraw(s.Now, s.Policy.StuckAfter))
	}
	switch {
	case open.Stuck:
		s.text.Add("the kill ordered ").Seconds(s.Now.SecondsSince(since)).
			Add(" ago was not carried out, so this container is left alone for ", s.Policy.Backoff.String(), ".")
	case s.Policy.ObserveOnly:
		s.text.Add("observeOnly is on, so the ", order, " is withdrawn after ").Seconds(s.Now.SecondsSince(since)).Add(".")
	default:
		s.text.Add("this container is no longer needed, or may no longer be taken, so the ", order, " is withdrawn after ").
			Seconds(s.Now.SecondsSince(since)).Add(".")
	}
	event := s.emit(wire.Cancel, open.Index, open.Selector, s.text.Done())
	event.Stuck = open.Stuck
	s.record(open.Index, event, audit.Preemption{Opened: open.Opened, State: wire.PreemptionCancelled, Was: stateOf(open), Closed: true})
}

func (s *stage) restartNotice(restarted int64) wire.Notice {
	switch {
	case s.NewLeader():
		s.text.Add("the epoch rose from ").Number(s.Previous.Epoch).Add(" to ").Number(s.Epoch)
	case s.Silent():
		s.text.Add("the last decision was ").Seconds(s.Now.SecondsSince(s.Previous.Time)).
			Add(" ago and maxGap is ", s.LastGap.String())
	case s.ClockStepped:
		s.text.Add("the database's clock may have been set since the last decision")
	case s.LostRounds():
		s.text.Add("applied names a decision after the last one that is remembered")
	case s.Applied == nil:
		s.text.Add("no reply that carried them reached the caller")
	default:
		s.text.Add("applied has never named a decision that carried them")
	}
	s.text.Add(", so open warnings and kills start again with a full grace (").Number(restarted).Add(" in all).")
	return wire.Notice{Code: wire.NoticeWarningsRestarted, Message: s.text.Done()}
}
