package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/unit"
	"github.com/preemptd/preemptd/wire"
)

// Remarks says what each name stands for, and what the rest of the explanation does not say of it.
func (t *Teller) Remarks(e *Explanation) []string {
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
		case n.Expired && n.Current && (n.Pending > 0 || !e.hasHistory()):
			remarks = append(remarks, fmt.Sprintf("The %s had %s running and %d waiting at %s. Its scheduler has sent nothing since, so the present is not known.",
				subject, phrase.Count(n.Running, "container"), n.Pending, t.When(n.SeenAt)))
		case n.Pending > 0 && len(e.Waiting) == 0:
			remarks = append(remarks, fmt.Sprintf("The %s waits for %s. %s", subject, phrase.Count(n.Pending, "container"), Unexplained(n.Selectors, n.ObserveOnly)))
		case n.Pending > 0 || e.hasHistory():
		case n.Running > 0:
			remarks = append(remarks, "The "+subject+" is running. It waits for nothing, and no preemption of it was found.")
		default:
			remarks = append(remarks, "The "+subject+" waits for nothing, and no preemption of it was found.")
		}
		if n.CannotSave != "" {
			remarks = append(remarks, "It cannot save its work: "+n.CannotSave)
		}
		if n.Stateless {
			remarks = append(remarks, "It is a stateless service: a container that is stopped loses only the time to start again.")
		}
	}
	for _, c := range e.FailedRestores {
		remarks = append(remarks, fmt.Sprintf("Task %s of app %s failed %s to resume from its checkpoint of %s: %s",
			c.Task, c.App, phrase.Count(c.FailedRestores, "time"), t.When(c.TakenAt), c.Failure))
	}
	silent := map[string]bool{}
	for _, p := range slices.Concat(e.Preemptions, e.MadeRoom) {
		if cluster := t.Cluster(p.Cluster); p.ClosedDecision == 0 && cluster.Expired && !silent[p.Cluster] {
			silent[p.Cluster] = true
			remarks = append(remarks, fmt.Sprintf("The scheduler of cluster %s has sent nothing since %s. Its warnings and kills are as they stood then, and are no longer in force.",
				p.Cluster, t.When(cluster.LastDecision.Time)))
		}
	}
	return remarks
}

// Saving says what became of a victim's work, if there is more to that than its loss.
func (t *Teller) Saving(p wire.Preemption) string {
	saved := phrase.Seconds(max(0, p.AgeSeconds-p.LostSeconds))
	switch {
	case p.State == wire.PreemptionCancelled || p.Type == wire.Unreserve:
		return ""
	case p.Stateless:
		return "It is a stateless service, so it has no work to lose."
	case !p.GivenUpAt.IsZero():
		return "Its checkpoint could not be restored and was given up at " + t.When(p.GivenUpAt) + ", so the work in it was lost too."
	case p.Frozen:
		return "It was frozen, which saved " + saved + " of work."
	case !p.CheckpointedAt.IsZero():
		return "A checkpoint came at " + t.When(p.CheckpointedAt) + ", which saved " + saved + " of work."
	case p.Asked != wire.ActionCheckpoint || p.Outcome == wire.OutcomeCompleted:
		return ""
	case p.State == wire.PreemptionWarned:
		return "A checkpoint has been asked for, and has not come yet."
	case p.State == wire.PreemptionReleased:
		return "A checkpoint was asked for, and it left without one."
	}
	return "A checkpoint was asked for, and did not come before the kill."
}

// CostRemarks says what checkpoints saved in a period, and whether its figures can still change.
func CostRemarks(cost *wire.Cost) (remarks []string) {
	if saved := Work(cost.Total.Saved, cost.Units); saved != noWork && !cost.Shadow {
		if frozen := Work(cost.Total.Frozen, cost.Units); frozen != noWork {
			saved += ". Of that, freezing saved " + frozen
		}
		remarks = append(remarks, "Checkpoints saved "+saved+".")
	}
	switch {
	case cost.Open > 0:
		return append(remarks, "These figures are not final: "+phrase.Count(cost.Open, "preemption")+" of this period had not ended.")
	case !cost.Final:
		return append(remarks, "These figures are not final, since the period is not closed yet.")
	}
	return append(remarks, "These figures are final.")
}

// Omitted says for how long a cluster had too many queues for their history to be kept, if ever.
func Omitted(usage *wire.Usage) string {
	if usage.OmittedHours == 0 {
		return ""
	}
	return "For " + phrase.Seconds(int64(usage.OmittedHours*3600+0.5)) + " of this period nothing was recorded, since the cluster had over 100,000 shares (queues × partitions × resources)."
}

const noWork = "no work"

// Work spells hours of the main units, such as "1.5 GPU-hours and 12 core-hours".
func Work(hours wire.Hours, units []wire.Unit) string {
	var parts []string
	for _, u := range unit.Main(units) {
		if hours[u.Resource] > 0 {
			parts = append(parts, phrase.Decimal(hours[u.Resource])+" "+u.Name+"-hours")
		}
	}
	return cmp.Or(strings.Join(parts, " and "), noWork)
}

// Total says what the one app of a cost has lost and caused.
func Total(cost wire.Cost) string {
	var parts []string
	if t := cost.Total; t.Victims > 0 {
		parts = append(parts, fmt.Sprintf("has lost %s in %s", Work(t.Lost, cost.Units), phrase.Count(t.Victims, "container")))
	}
	if frozen := Work(cost.Total.Frozen, cost.Units); frozen != noWork {
		parts = append(parts, "has been saved "+frozen+" by freezing")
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
