package operate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

// ReplayFor replays the decision in which the latest preemption of a container
// or an app began. That fixed its deadline, so it is the one to try a grace on.
func (o *Operator) ReplayFor(ctx context.Context, name string, scope client.Scope, whatIf wire.PolicyPatch) error {
	found, _, err := o.preemptionsOf(ctx, name, client.ListQuery{Scope: scope, Limit: largestPage})
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return fmt.Errorf("no container or app named %q was preempted", name)
	}
	var clusters []string
	for _, p := range found {
		clusters = append(clusters, p.Cluster)
	}
	slices.Sort(clusters)
	if clusters = slices.Compact(clusters); len(clusters) > 1 {
		return fmt.Errorf("%q was preempted in several clusters, so choose one with --cluster: %s", name, strings.Join(clusters, ", "))
	}
	if o.Format == Text {
		o.note("%s of app %s was chosen in decision %d.", found[0].Container, found[0].App, found[0].OpenedDecision)
	}
	return o.replay(ctx, found[0].OpenedDecision, name, whatIf)
}

// change is one row of a wire.Diff.
type change struct {
	kind, queue, app, id string
	before, after        string
}

var changeColumns = []column[change]{
	{"change", everyone, func(c change) any { return c.kind }},
	{"queue", everyone, func(c change) any { return c.queue }},
	{"app", everyone, func(c change) any { return c.app }},
	{"id", everyone, func(c change) any { return c.id }},
	{"before", everyone, func(c change) any { return c.before }},
	{"after", everyone, func(c change) any { return c.after }},
}

func (o *Operator) changes(diff *wire.Diff) []change {
	order := func(event wire.Event) string {
		if event.Type == wire.Warn {
			return "warn until " + o.cell(event.Deadline)
		}
		return string(event.Type)
	}
	var changes []change
	for _, event := range diff.Spared {
		changes = append(changes, change{"spared", event.Queue, event.App, event.Container, order(event), ""})
	}
	for _, event := range diff.Hit {
		changes = append(changes, change{"hit", event.Queue, event.App, event.Container, "", order(event)})
	}
	for _, c := range diff.Changed {
		changes = append(changes, change{"changed", c.After.Queue, c.After.App, c.After.Container, order(c.Before), order(c.After)})
	}
	for _, r := range diff.Requests {
		changes = append(changes, change{"request", r.Queue, r.App, r.Request, fmt.Sprint(r.Before, " claimed"), fmt.Sprint(r.After, " claimed")})
	}
	return changes
}

// Replay decides one stored round again. With no whatIf, a difference is an error.
func (o *Operator) Replay(ctx context.Context, id int64, whatIf wire.PolicyPatch) error {
	return o.replay(ctx, id, "", whatIf)
}

func (o *Operator) replay(ctx context.Context, id int64, name string, whatIf wire.PolicyPatch) error {
	replay, err := o.Client.Replay(ctx, id, whatIf)
	if err != nil {
		return err
	}
	settings := spell(whatIf)
	switch o.Format {
	case JSON:
		err = o.writeJSON(replay)
	case CSV:
		err = writeSheet(o, changeColumns, o.changes(&replay.Diff))
	case Text:
		err = o.tellReplay(replay, name, settings)
	}
	if err == nil && settings == nil && !replay.Identical {
		return fmt.Errorf("decision %d does not replay as it was answered", id)
	}
	return err
}

func (o *Operator) tellReplay(replay *wire.Replay, name string, settings []string) error {
	diff := &replay.Diff
	subject := fmt.Sprintf("Decision %d of cluster %s at %s", replay.Decision.ID, replay.Decision.Cluster, o.cell(replay.Decision.Time))
	if settings != nil {
		subject += ", with " + strings.Join(settings, " ") + ","
	}
	if replay.Identical {
		return o.say(subject + " replays as identical.")
	}
	lines := []string{fmt.Sprintf("%s differs in: %s.", subject, strings.Join(diff.Fields, ", "))}
	if replay.EngineVersion != replay.RecordedEngineVersion {
		lines = append(lines, fmt.Sprintf("Engine %s made it and engine %s replayed it, so the upgrade may explain the difference.",
			replay.RecordedEngineVersion, replay.EngineVersion))
	}
	changes := o.changes(diff)
	if len(changes) == 0 {
		lines = append(lines, "Its victims and their deadlines are the same.")
	}
	triesGrace := slices.ContainsFunc(settings, func(s string) bool { return strings.Contains(strings.ToLower(s), "grace=") })
	warnedEarlier := slices.ContainsFunc(replay.Decision.Events, func(e wire.Event) bool { return e.Repeat || e.Type == wire.Kill })
	if triesGrace && warnedEarlier && len(diff.Changed) == 0 {
		lines = append(lines, "A deadline is fixed by the first warning. Give a container's name, not an id, to replay that decision.")
	}
	if err := o.say(lines...); err != nil {
		return err
	}
	title := fmt.Sprintf("%d spared, %d hit instead, %d with another order or deadline:", len(diff.Spared), len(diff.Hit), len(diff.Changed))
	// What was asked about comes first, since a large round changes thousands.
	isNamed := func(c change) bool { return c.id == name || c.app == name }
	named := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !isNamed(c) })
	changes = slices.Concat(named, slices.DeleteFunc(changes, isNamed))
	err := writeSection(o, title, changeColumns, changes[:min(len(changes), screenful)])
	if len(changes) > screenful {
		o.note("--csv lists all %d rows.", len(changes))
	}
	return err
}

// Verdict is the outcome of replaying one decision of many.
type Verdict struct {
	ID        int64    `json:"id"`
	Cluster   string   `json:"cluster"`
	Identical bool     `json:"identical"`
	Fields    []string `json:"fields"`
	// These four are the lengths of the lists of a wire.Diff.
	Spared   int `json:"spared"`
	Hit      int `json:"hit"`
	Changed  int `json:"changed"`
	Requests int `json:"requests"`

	RecordedEngineVersion string `json:"recordedEngineVersion"`
	EngineVersion         string `json:"engineVersion"`
}

var verdictColumns = []column[Verdict]{
	{"id", everyone, func(v Verdict) any { return v.ID }},
	{"cluster", everyone, func(v Verdict) any { return v.Cluster }},
	{"identical", programs, func(v Verdict) any { return v.Identical }},
	{"spared", everyone, func(v Verdict) any { return v.Spared }},
	{"hit", everyone, func(v Verdict) any { return v.Hit }},
	{"changed", everyone, func(v Verdict) any { return v.Changed }},
	{"requests", everyone, func(v Verdict) any { return v.Requests }},
	{"recordedEngineVersion", everyone, func(v Verdict) any { return v.RecordedEngineVersion }},
	{"engineVersion", everyone, func(v Verdict) any { return v.EngineVersion }},
	{"fields", everyone, func(v Verdict) any { return v.Fields }},
}

// ReplayAll replays every decision that still has its input. Text lists only
// those that differ. With no whatIf, a difference is an error. So is finding
// nothing to replay, because a check that looked at nothing has not passed.
func (o *Operator) ReplayAll(ctx context.Context, query client.DecisionQuery, whatIf wire.PolicyPatch) error {
	checking := spell(whatIf) == nil
	s := newSheet(o, verdictColumns)
	var replayed, differing, pruned int
	for page, err := range pages(&query.ListQuery, math.MaxInt, func() (*wire.Page[wire.DecisionSummary], error) {
		return o.Client.Decisions(ctx, query)
	}) {
		if err != nil {
			return err
		}
		for i := range page.Items {
			v, err := o.verdict(ctx, &page.Items[i], whatIf)
			if err != nil {
				return err
			}
			if v == nil {
				pruned++
				continue
			}
			replayed++
			// A what-if always differs in its policy, so there only the orders count.
			if checking && !v.Identical || v.Spared+v.Hit+v.Changed+v.Requests > 0 {
				differing++
			} else if o.Format == Text {
				continue
			}
			if err := s.add(*v); err != nil {
				return err
			}
		}
	}
	if err := s.close(); err != nil {
		return err
	}
	if pruned > 0 {
		o.note("Skipped %s whose input retention has removed.", counted(pruned, "decision"))
	}
	total := counted(replayed, "decision")
	switch {
	case replayed == 0:
		return errors.New("there is no decision to replay")
	case checking && differing > 0:
		return fmt.Errorf("%d of %s did not replay as answered", differing, total)
	case o.Format != Text:
		return nil
	case checking:
		return o.say("Replayed " + total + ": all identical.")
	}
	return o.say(fmt.Sprintf("Replayed %s with %s: %d with other victims, deadlines or claims.", total, strings.Join(spell(whatIf), " "), differing))
}

// verdict returns nil for a decision whose input is gone.
func (o *Operator) verdict(ctx context.Context, decision *wire.DecisionSummary, whatIf wire.PolicyPatch) (*Verdict, error) {
	if !decision.Replayable {
		return nil, nil
	}
	replay, err := o.Client.Replay(ctx, decision.ID, whatIf)
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusGone {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	diff := replay.Diff
	return &Verdict{
		ID: decision.ID, Cluster: decision.Cluster, Identical: replay.Identical, Fields: diff.Fields,
		Spared: len(diff.Spared), Hit: len(diff.Hit), Changed: len(diff.Changed), Requests: len(diff.Requests),
		RecordedEngineVersion: replay.RecordedEngineVersion, EngineVersion: replay.EngineVersion,
	}, nil
}
