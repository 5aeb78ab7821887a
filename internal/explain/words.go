package explain

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// Remarks says what each name stands for, and what the rest of the explanation does not say of it.
func (e *Explanation) Remarks() []string {
	var remarks []string
	for _, n := range e.Names {
		subject := fmt.Sprintf("%s %s in cluster %s", n.Kind, n.ID, n.Cluster)
		if n.Kind != wire.KindApp {
			subject = fmt.Sprintf("%s %s of app %s in cluster %s", n.Kind, n.ID, n.App, n.Cluster)
		}
		switch n.Match {
		case wire.MatchShort:
			remarks = append(remarks, "This is the "+subject+".")
		case wire.MatchOwner:
			remarks = append(remarks, "A snapshot does not name the pods that wait. By its name, this is a pod of the "+subject+".")
		}
		switch {
		case n.Pending > 0 && len(e.Waiting) == 0:
			remarks = append(remarks, fmt.Sprintf("The %s waits for %s. %s", subject, phrase.Count(n.Pending, "container"), Unexplained(n.Selectors, n.ObserveOnly)))
		case n.Pending > 0 || e.hasHistory():
		case n.Running > 0:
			remarks = append(remarks, "The "+subject+" is running. It waits for nothing, and no preemption of it was found.")
		default:
			remarks = append(remarks, "The "+subject+" waits for nothing, and no preemption of it was found.")
		}
	}
	return remarks
}

// Work spells hours of the main units, such as "1.5 GPU-hours and 12 core-hours".
func Work(hours wire.Hours, units []wire.Unit) string {
	var parts []string
	for _, u := range unit.Main(units) {
		if hours[u.Resource] > 0 {
			parts = append(parts, phrase.Decimal(hours[u.Resource])+" "+u.Name+"-hours")
		}
	}
	return cmp.Or(strings.Join(parts, " and "), "no work")
}

// Total says what the one app of a cost has lost and caused.
func Total(cost wire.Cost) string {
	var parts []string
	if t := cost.Total; t.Victims > 0 {
		parts = append(parts, fmt.Sprintf("has lost %s in %s", Work(t.Lost, cost.Units), phrase.Count(t.Victims, "container")))
	}
	if t := cost.Total; t.Taken > 0 {
		parts = append(parts, fmt.Sprintf("has cost others %s in %s", Work(t.Caused, cost.Units), phrase.Count(t.Taken, "container")))
	}
	return fmt.Sprintf("In all, app %s of cluster %s %s.", cost.Rows[0].Name, cost.Cluster, strings.Join(parts, ", and "))
}

// ShadowFate says what would have become of a victim.
func ShadowFate(s wire.ShadowPreemption) string {
	switch {
	case s.State == wire.ShadowSpared:
		return "would have been warned, and not killed"
	case s.State == wire.ShadowStandIn:
		return "was named only in place of an earlier victim, and is not counted"
	case s.Type == wire.Unreserve:
		return "would have lost its reservation"
	}
	return "would have been preempted, and lost " + phrase.Seconds(s.WouldLoseSeconds) + " of work"
}

// Followed says what really became of a victim and of its claimant.
func Followed(s wire.ShadowPreemption) string {
	after := func(t time.Time) string { return phrase.Duration(max(0, t.Sub(s.OpenedAt))) + " later" }
	victim := "The victim was still there " + after(s.FollowedUntil) + "."
	if !s.EndedAt.IsZero() {
		victim = "The victim had ended by itself " + after(s.EndedAt) + "."
		if s.Outcome != "" {
			victim += " Its app reported it " + string(s.Outcome) + "."
		}
	}
	switch waited := phrase.Seconds(s.WaitedSeconds); {
	case s.For == nil:
		return victim
	case s.WaitOutcome == wire.WaitStarted:
		return "The request waited " + waited + " more, and then started. " + victim
	case s.WaitOutcome == wire.WaitWithdrawn:
		return "The request waited " + waited + " more, and was then withdrawn. " + victim
	default:
		return "The request was still waiting " + waited + " later. " + victim
	}
}

// ShadowRun tells a shadow run's summary, a sentence for each side.
func ShadowRun(s *wire.ShadowSummary) []string {
	told := []string{fmt.Sprintf("%s would have been preempted. %d of them have since ended by themselves, and %d of those were reported completed.",
		phrase.Count(s.Taken, "container"), s.Ended, s.Completed)}
	if s.Requests > 0 {
		told = append(told, fmt.Sprintf("They would have served %s. Those went on waiting %s on average and %s at most: %d then started, %d were withdrawn and %d still waited.",
			phrase.Count(s.Requests, "request"), phrase.Seconds(s.MeanWaitSeconds), phrase.Seconds(s.LongestWaitSeconds),
			s.Started, s.Withdrawn, s.Requests-s.Started-s.Withdrawn))
	}
	if s.Spared+s.StandIns > 0 {
		told = append(told, fmt.Sprintf("Not counted: %d that would have been spared within their grace, and %d named only in place of an earlier victim.", s.Spared, s.StandIns))
	}
	return told
}

// Purpose says what a victim with no claimant was taken for, where its selector tells.
func Purpose(selector string) string {
	if selector == "drain" {
		return "the drain of its node"
	}
	return ""
}
