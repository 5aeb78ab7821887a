package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/wire"
)

type replayCommand struct {
	Target  string   `arg:"" optional:"" help:"A decision's id; or a container or an app, for the decision that last chose it."`
	Set     []string `sep:"none" placeholder:"FIELD=VALUE" help:"Try another policy, such as grace=2m. It may be repeated."`
	ByName  bool     `help:"Take the target as a name, even if it is a number."`
	All     bool     `help:"Replay every decision that still has its input. With no --set, fail if one differs."`
	Totals  bool     `help:"With --all and --set, write only the totals. JSON and CSV otherwise have a row for each decision."`
	Changed bool     `help:"With --all, only decisions with a new event."`
	periodFlags
	clockFlag
}

func (c *replayCommand) Run(ctx context.Context) error {
	if c.All == (c.Target != "") {
		return errors.New("give either a decision's id, a container or an app, or else --all")
	}
	whatIf, err := ParseSettings(c.Set)
	if err != nil {
		return err
	}
	if c.Totals && (!c.All || len(c.Set) == 0) {
		return errors.New("--totals needs --all and --set")
	}
	if c.All {
		return c.replayAll(ctx, whatIf)
	}
	if id, err := strconv.ParseInt(strings.TrimSpace(c.Target), 10, 64); err == nil && !c.ByName {
		return c.replay(ctx, id, "", whatIf)
	}
	return c.replayFor(ctx, c.Target, whatIf)
}

// replayFor replays the decision in which the latest preemption of a container
// or an app began. That fixed its deadline, so it is the one to try a grace on.
func (c *replayCommand) replayFor(ctx context.Context, name string, whatIf wire.PolicyPatch) error {
	known, err := explain.Why(ctx, c.service, name, c.on(client.ListQuery{Scope: c.scope(), Limit: explain.LargestPage}))
	if err != nil {
		return err
	}
	found := known.Preemptions
	for _, s := range known.Shadow {
		found = append(found, wire.Preemption{Cluster: s.Cluster, Container: s.Container, App: s.App, OpenedDecision: s.OpenedDecision})
	}
	slices.SortStableFunc(found, func(a, b wire.Preemption) int { return cmp.Compare(b.OpenedDecision, a.OpenedDecision) })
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
	if c.forPeople() {
		c.note("%s of app %s was chosen in decision %d.", found[0].Container, found[0].App, found[0].OpenedDecision)
	}
	return c.replay(ctx, found[0].OpenedDecision, name, whatIf)
}

// change is one row of a wire.Diff.
type change struct{ Change, Queue, App, ID, Before, After string }

var changeLayout = layout[change]{columns: "change queue app id before after"}

func changesOf(diff *wire.Diff) []change {
	order := func(event wire.Event) string {
		if event.Type == wire.Warn {
			return "warn until " + when(event.Deadline)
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

// replay decides one stored round again. With no whatIf, a difference is an error.
func (o *operator) replay(ctx context.Context, id int64, name string, whatIf wire.PolicyPatch) error {
	replay, err := o.service.Replay(ctx, id, whatIf)
	switch {
	case err != nil:
		return err
	case o.JSON:
		o.writeJSON(replay)
	case o.CSV:
		writeSheet(o, changeLayout, changesOf(&replay.Diff))
	default:
		o.tellReplay(replay, name, whatIf)
	}
	if spell(whatIf) == "" && !replay.Identical {
		return fmt.Errorf("decision %d does not replay as it was answered", id)
	}
	return nil
}

func (o *operator) tellReplay(replay *wire.Replay, name string, whatIf wire.PolicyPatch) {
	diff, settings := &replay.Diff, spell(whatIf)
	subject := fmt.Sprintf("Decision %d of cluster %s at %s", replay.Decision.ID, replay.Decision.Cluster, when(replay.Decision.Time))
	if settings != "" {
		subject += ", with " + settings + ","
	}
	if replay.Identical {
		o.say("%s replays as identical.", subject)
	} else {
		o.say("%s differs in: %s.", subject, strings.Join(diff.Fields, ", "))
	}
	if !replay.Identical && replay.EngineVersion != replay.RecordedEngineVersion {
		o.say("Engine %s made it and engine %s replayed it, so the upgrade may explain the difference.",
			replay.RecordedEngineVersion, replay.EngineVersion)
	}
	for _, notice := range explain.NewNotices(replay) {
		o.say("Notice: %s", notice.Message)
	}
	changes := changesOf(diff)
	if why := explain.Unchanged(replay, whatIf); why != "" && settings != "" {
		o.say("%s", why)
	}
	title := fmt.Sprintf("%d spared, %d hit instead, %d with another order or deadline:", len(diff.Spared), len(diff.Hit), len(diff.Changed))
	// What was asked about comes first, since a large round changes thousands.
	isNamed := func(c change) bool { return c.ID == name || c.App == name }
	named := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !isNamed(c) })
	changes = slices.Concat(named, slices.DeleteFunc(changes, isNamed))
	writeSection(o, title, changeLayout, changes[:min(len(changes), screenful)])
	if len(changes) > screenful {
		o.note("--csv lists all %d rows.", len(changes))
	}
}
