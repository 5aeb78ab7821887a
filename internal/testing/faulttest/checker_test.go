package faulttest

import (
	"fmt"
	"maps"
	"reflect"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// rule names a promise. The checker shares no code with the engine or the store.
type rule string

const (
	storedOnce      rule = "each acknowledged decision is stored, once and as it was sent"
	inOrder         rule = "decisions never go back in time or epoch"
	replays         rule = "each stored decision replays to the same answer"
	neverEarly      rule = "no kill comes before a full grace and its deadline"
	neverUnheard    rule = "no kill reaches a scheduler that has not heard its warning"
	neverDoubled    rule = "no kill is ordered afresh twice"
	neverForgotten  rule = "no warning or kill is dropped without a word"
	trailAgrees     rule = "the list of preemptions agrees with the decisions"
	onlyFairRefusal rule = "a fault gives 409, or 429 or 503 with Retry-After, and nothing else"
	recovers        rule = "the service tells of a fault in its database, and recovers unaided"
	neverStarved    rule = "no caller keeps another cluster's round from its answer"
)

// findings lists the breaches of each rule.
type findings map[rule][]string

func (f findings) add(broken rule, format string, args ...any) {
	f[broken] = append(f[broken], fmt.Sprintf(format, args...))
}

func check(past history) findings {
	found := findings{}
	maps.Copy(found, past.witnessed)
	for _, surprise := range past.surprises {
		found.add(onlyFairRefusal, "%s", surprise)
	}
	found.checkStorage(past)
	found.checkTrail(found.checkEvents(past.stored), past.preemptions)
	found.checkHeard(past.heard)
	return found
}

// checkStorage relies on each round having a time of its own.
func (f findings) checkStorage(past history) {
	byTime := map[int64]wire.Decision{}
	for i, round := range past.stored {
		if first, twice := byTime[round.Time.Unix()]; twice {
			f.add(storedOnce, "decisions %d and %d are of one round", first.ID, round.ID)
		}
		byTime[round.Time.Unix()] = round.Decision
		if !round.Time.Equal(round.snapshot.Time) {
			f.add(storedOnce, "decision %d is stored with another round's snapshot", round.ID)
		}
		if i > 0 && (round.Time.Before(past.stored[i-1].Time) || round.snapshot.Epoch < past.stored[i-1].snapshot.Epoch) {
			f.add(inOrder, "decision %d is older than %d", round.ID, past.stored[i-1].ID)
		}
		if !round.replays {
			f.add(replays, "decision %d", round.ID)
		}
	}
	for _, reply := range past.acknowledged {
		if kept := byTime[reply.Time.Unix()]; !reflect.DeepEqual(reply, kept) {
			f.add(storedOnce, "decision %d was acknowledged, and the store differs: it has decision %d for that round", reply.ID, kept.ID)
		}
	}
}

// story is one preemption, as the decisions tell it.
type story struct {
	key      storyKey
	deadline time.Time
	last     wire.EventType
	// A kill that is cancelled still counts if its container goes by goesBy.
	goesBy time.Time
}

type storyKey struct {
	container string
	opened    int64
}

func (f findings) checkEvents(rounds []stored) (all []*story) {
	open, withdrawn := map[string]*story{}, map[string]*story{}
	for i, round := range rounds {
		// After a silence or a new leader, nobody can be assumed to have heard.
		afresh := i > 0 && (round.Time.Sub(rounds[i-1].Time) > maxGap || round.snapshot.Epoch > rounds[i-1].snapshot.Epoch)
		next, running := map[string]*story{}, round.running()
		for container, s := range withdrawn {
			if !round.Time.After(s.goesBy) && !running[container] {
				s.last = wire.Kill
			}
		}
		maps.DeleteFunc(withdrawn, func(container string, _ *story) bool { return !running[container] })
		for _, event := range round.Events {
			delete(withdrawn, event.Container)
			s := open[event.Container]
			delete(open, event.Container)
			if s == nil {
				s = &story{key: storyKey{event.Container, round.ID}}
				all = append(all, s)
			}
			f.checkEvent(round, event, s, afresh)
			if s.last == wire.Kill && event.Type == wire.Cancel {
				withdrawn[event.Container], s.goesBy = s, round.Time.Add(stuckAfter)
			}
			if s.last = event.Type; event.Type != wire.Cancel {
				next[event.Container] = s
			}
		}
		for container, s := range open {
			if running[container] {
				f.add(neverForgotten, "decision %d says nothing of %s after its %s", round.ID, container, s.last)
			}
		}
		open = next
	}
	return all
}

func (round stored) running() map[string]bool {
	running := map[string]bool{}
	for _, app := range round.snapshot.Apps {
		for _, container := range app.Containers {
			running[container.ID] = container.TerminatingSince.IsZero()
		}
	}
	return running
}

func (f findings) checkEvent(round stored, event wire.Event, s *story, afresh bool) {
	where := fmt.Sprintf("decision %d, %s %s", round.ID, event.Type, event.Container)
	switch event.Type {
	case wire.Warn:
		earliest := s.deadline
		if s.last != wire.Warn || afresh {
			earliest = round.Time.Add(grace)
		}
		if event.Deadline.Before(earliest) {
			f.add(neverEarly, "%s: the deadline is %s too soon", where, earliest.Sub(event.Deadline))
		}
		if !event.Deadline.After(round.Time) {
			f.add(neverForgotten, "%s: it is due, and still only a warning", where)
		}
		s.deadline = event.Deadline
	case wire.Kill:
		if s.last == "" || afresh {
			f.add(neverEarly, "%s: no warning stands", where)
		} else if round.Time.Before(s.deadline) {
			f.add(neverEarly, "%s: %s before its deadline", where, s.deadline.Sub(round.Time))
		}
		if s.last == wire.Kill && !event.Repeat {
			f.add(neverDoubled, "%s", where)
		}
	}
}

func (f findings) checkTrail(stories []*story, preemptions []wire.Preemption) {
	states := map[storyKey]wire.PreemptionState{}
	for _, row := range preemptions {
		states[storyKey{row.Container, row.OpenedDecision}] = row.State
	}
	if len(preemptions) != len(stories) {
		f.add(trailAgrees, "the decisions tell of %d preemptions, and the list has %d", len(stories), len(preemptions))
	}
	for _, s := range stories {
		state := states[s.key]
		agrees := map[wire.EventType]bool{
			wire.Warn:   state == wire.PreemptionWarned || state == wire.PreemptionReleased,
			wire.Kill:   state == wire.PreemptionKilled,
			wire.Cancel: state == wire.PreemptionCancelled,
		}
		if !agrees[s.last] {
			f.add(trailAgrees, "%s, from decision %d: its last event is %s, and its state %q", s.key.container, s.key.opened, s.last, state)
		}
	}
}

// checkHeard looks only at what reached the scheduler, as a job's owner would.
func (f findings) checkHeard(replies []heard) {
	deadlines := map[string]time.Time{}
	for i, reply := range replies {
		if !reply.Time.Equal(reply.at) {
			f.add(inOrder, "decision %d answered another round's request", reply.ID)
		}
		if i > 0 && reply.epoch != replies[i-1].epoch {
			clear(deadlines)
		}
		next := map[string]time.Time{}
		for _, event := range reply.Events {
			switch deadline, warned := deadlines[event.Container]; {
			case event.Type == wire.Warn:
				next[event.Container] = event.Deadline
			case event.Type != wire.Kill:
			case !warned:
				f.add(neverUnheard, "decision %d kills %s", reply.ID, event.Container)
			case reply.Time.Before(deadline):
				f.add(neverEarly, "decision %d kills %s before the deadline that was heard", reply.ID, event.Container)
			default:
				next[event.Container] = deadline
			}
		}
		deadlines = next
	}
}
