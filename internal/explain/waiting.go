package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/selector"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

// Unexplained says why a decision may have no word on containers that are pending.
func Unexplained(selectors []string, observeOnly bool) string {
	switch {
	case !selector.Claims(selectors):
		return fmt.Sprintf("The cluster's selectors are [%s]. They take from queues that are over their share, and not for any one request, "+
			"so they explain no waits. A selector such as fit does.", strings.Join(selectors, ", "))
	case observeOnly:
		return "Nobody would be preempted for it. The cluster only observes, so no room is held for it either."
	}
	return "Nobody is being preempted for it. It starts when the scheduler finds it room."
}

// EndOfWait says by the clock when a request stops waiting, if that is known. Its message says why then.
func (t *Teller) EndOfWait(u wire.Unserved) string {
	switch {
	case u.Until.IsZero():
		return ""
	case u.Wait == nil:
		return "This holds until " + t.When(u.Until) + "."
	case u.Wait.LimitSeconds == 0: // Stored before waits had limits of their own.
		return "Room is made for it by " + t.When(u.Until) + " at the latest."
	}
	return fmt.Sprintf("Room is made for it by %s at the latest, when it will have waited %s.", t.When(u.Until), phrase.Seconds(u.Wait.LimitSeconds))
}

// Hold is some containers of a claim that are in one state.
type Hold struct {
	wire.Claim
	// State is "ready", "gathering" or "claimed".
	State, Told string
}

// Holds says what each claim waits for. A claim of which only a part is ready gives two.
func (t *Teller) Holds(cluster string, claims []wire.Claim, events []wire.Event) []Hold {
	victims := make(map[string]*wire.Event, len(events))
	for i := range events {
		victims[events[i].Container] = &events[i]
	}
	var holds []Hold
	for _, c := range claims {
		room := "Room"
		if c.Node != "" {
			room += " on " + c.Node
		}
		add := func(count int64, state string, sentences ...string) {
			if hold := (Hold{c, state, strings.Join(append(sentences, kindOf(c)...), " ")}); count > 0 {
				hold.Count = count
				holds = append(holds, hold)
			}
		}
		add(c.Ready, "ready", room+" is free, and the scheduler can use it now.")
		switch rest := c.Count - c.Ready; {
		case !c.GatheringSince.IsZero():
			add(rest, "gathering", fmt.Sprintf("%s has been held as it comes free since %s, and nobody is preempted for it. Idle so far: %s.",
				room, t.When(c.GatheringSince), t.Amounts(cluster, c.Idle)))
		case c.Gathering:
			add(rest, "gathering", room+" is held.", t.knownEnd(c))
		case !c.ReadyBy.IsZero():
			add(rest, "claimed", room+" is held.", t.awaited(c, victims), t.knownEnd(c))
		default:
			add(rest, "claimed", room+" is held.", t.awaited(c, victims))
		}
	}
	return holds
}

func (t *Teller) knownEnd(c wire.Claim) string {
	if c.ReadyBy.IsZero() {
		return "It waits for a running job to reach its time limit, which costs less than stopping it."
	}
	return "It can start by " + t.When(c.ReadyBy) + ", when a running job reaches its time limit. Waiting for that costs less than stopping the job."
}

// awaited tells a claim's victims on its own node from the rest of their gangs, which go with them.
func (t *Teller) awaited(c wire.Claim, victims map[string]*wire.Event) string {
	if len(c.Victims) == 0 {
		return "Nobody is stopped for it: it waits for other containers to leave, or for the rest of its gang."
	}
	var here []string
	var deadline time.Time
	for _, id := range c.Victims {
		e := victims[id]
		if e == nil || e.Node == c.Node {
			here = append(here, id)
		}
		if e != nil && e.Type == wire.Warn && e.Deadline.After(deadline) {
			deadline = e.Deadline
		}
	}
	const mostNamed = 5
	elsewhere, who := len(c.Victims)-len(here), here
	if len(here) > mostNamed {
		who = []string{fmt.Sprintf("%d containers there", len(here))}
	}
	if elsewhere > 0 {
		who = append(who, phrase.Count(elsewhere, "container")+" on other nodes")
	}
	if deadline.IsZero() {
		return fmt.Sprintf("It waits for the scheduler to kill %s.", phrase.List(who))
	}
	return fmt.Sprintf("It waits for %s, whose grace ends at %s.", phrase.List(who), t.When(deadline))
}

func kindOf(c wire.Claim) (told []string) {
	switch c.Selector {
	case "lend":
		told = append(told, "The room is lent, and may be taken back.")
	case "compact":
		told = append(told, "Containers move to other nodes to make room in one place.")
	}
	if c.Alternative > 0 {
		told = append(told, fmt.Sprintf("It runs as the request's alternative %d.", c.Alternative))
	}
	return told
}
