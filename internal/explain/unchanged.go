package explain

import (
	"slices"
	"strings"

	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/wire"
)

// steady is what went on in some replays.
type steady struct {
	// fresh is set if a victim was first chosen in one of them, and standing if one was chosen before.
	fresh, standing bool
	obstacles       []string
}

var obstacles = map[wire.Reason]string{
	wire.NeverFits: "fit on no node", wire.OverMax: "would pass a queue's max", wire.OverCap: "would pass one of the scheduler's own limits",
	wire.OverShare: "are beyond their queue's share", wire.InBackoff: "are in backoff", wire.NotPreempting: "may not take victims yet",
	wire.GangIncomplete: "are gangs that cannot be placed whole", wire.RoundLimit: "would pass the roundLimit", wire.OverBudget: "would pass a disruption budget",
	wire.Blocked:    "are held by their scheduler",
	wire.MinRuntime: "need victims that are younger than minRuntime", wire.NoRoom: "find nothing that they may take",
}

func (s *steady) add(victims []wire.Event, unserved []wire.Unserved) {
	for _, e := range victims {
		s.fresh, s.standing = s.fresh || begins(e), s.standing || !begins(e)
	}
	for _, u := range unserved {
		obstacle, known := obstacles[u.Reason]
		if !known {
			obstacle = "are " + strings.ReplaceAll(string(u.Reason), "_", " ")
		}
		if !slices.Contains(s.obstacles, obstacle) {
			s.obstacles = append(s.obstacles, obstacle)
		}
	}
}

// begins reports whether an event is the first of its preemption.
func begins(e wire.Event) bool { return !e.Repeat && (e.Type != wire.Kill || e.Grace == 0) }

// Unchanged says why a tried policy left the victims, their deadlines and the claims as they were. It is empty if it did not.
func (c *Comparison) Unchanged(tried wire.PolicyPatch) string {
	settings, s := setting.Of(tried), &c.steady
	switch {
	case c.differs:
		return ""
	case len(settings) == 0:
		return "Nothing changes, since no setting was changed."
	case !s.fresh && !s.standing && s.obstacles == nil:
		return "Nothing changes, since no request was short of room and nobody was being preempted."
	}
	told := []string{"The victims, their deadlines and the claims stay as they were."}
	if s.fresh {
		told = append(told, "The same victims are still the cheapest that may be taken.")
	} else if s.standing {
		told = append(told, "These victims were warned in an earlier round. A deadline is fixed by the first warning, so replay the decision that gave it.")
	}
	if s.obstacles != nil {
		told = append(told, "The requests that still wait "+strings.Join(s.obstacles, ", or ")+".")
	}
	var ofQueues []string
	for _, tried := range settings {
		if slices.Contains([]string{"minRuntime", "lossAllowance", "urgency", "maxWait"}, tried.Name) {
			ofQueues = append(ofQueues, tried.Name)
		}
	}
	if ofQueues != nil {
		told = append(told, "A queue that states its own "+phrase.List(ofQueues)+" is not bound by the policy's.")
	}
	if tried.Grace != nil && s.fresh {
		told = append(told, "An app that asks for a longer grace gets that, up to maxGrace.")
	}
	return strings.Join(told, " ")
}

// Unchanged is [Comparison.Unchanged] for one replay.
func Unchanged(replay *wire.Replay, tried wire.PolicyPatch) string {
	var c Comparison
	c.Add(len(replay.Stored.Observed) > 0, replay)
	return c.Unchanged(tried)
}
