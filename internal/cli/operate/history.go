package operate

import (
	"cmp"
	"context"
	"math"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/explain"
	"github.com/preemptd/preemptd/wire"
)

// screenful is how many rows a person gets without asking for more.
const screenful = 50

type historyCommands struct {
	Preemptions preemptionsCommand `cmd:"" default:"withargs" help:"List preemptions, newest first. This is the default."`
	Shadow      shadowCommand      `cmd:"" help:"List what observeOnly withheld, and what really followed."`
	Decisions   decisionsCommand   `cmd:"" help:"List decisions."`
	Claims      claimsCommand      `cmd:"" help:"List the claims that had victims."`
	Checkpoints checkpointsCommand `cmd:"" help:"List checkpoint records."`
	Clusters    clustersCommand    `cmd:"" help:"List clusters."`
}

type listFlags struct {
	periodFlags
	Limit uint32 `placeholder:"N" help:"The most rows. By default 50 in a table, and all in JSON or CSV."`
}

func writeList[T any](f *listFlags, noun string, l layout[T], fetch explain.Pages[T]) error {
	usual := math.MaxInt
	if f.forPeople() {
		usual = screenful
	}
	s := newSheet(&f.operator, l)
	more, err := explain.Walk(client.ListQuery{Scope: f.scope(), Limit: cmp.Or(int(f.Limit), usual)}, fetch, func(item T) error {
		s.add(item)
		return nil
	})
	if err != nil {
		return err
	}
	s.close()
	if more {
		f.note("There are more than these %d. Raise --limit, or narrow the list.", s.count)
	} else if s.count == 0 && f.forPeople() {
		f.note("No %s match.", noun)
	}
	return nil
}

func orZero[T any](value *T) *T { return cmp.Or(value, new(T)) }

// clockFlag is for the commands that can go by either clock.
type clockFlag struct {
	Clock wire.Clock `enum:",recorded,decision" default:"" placeholder:"CLOCK" help:"What --since and --until go by: recorded, the database's clock and the default, or decision, the snapshots'."`
}

func (f clockFlag) on(query client.ListQuery) client.ListQuery {
	query.Clock = f.Clock
	return query
}

type victimFlags struct {
	listFlags
	clockFlag
	Queue     string `help:"Only victims in this queue, or below it."`
	App       string `help:"Only this app's containers."`
	Container string `help:"Only this container."`
	ForApp    string `help:"Only victims that made room for this app."`
}

type preemptionsCommand struct {
	victimFlags
	State wire.PreemptionState `placeholder:"STATE" help:"Only warned, killed, cancelled or released."`
}

var preemptionLayout = layout[wire.Preemption]{
	columns: `openedAt cluster queue app container state lostSeconds forApp openedDecision
		[forQueue] [forRequest] [node] [partition] [resources] [size] [ageSeconds] [type] [selector] [outcome] [stuck]
		[recordedAt] [deadline] [killedAt] [closedAt] [killedDecision] [closedDecision] [message] [cancelMessage] [user] [moveTo]
		[asked] [checkpointedAt] [frozen]`,
	computed: map[string]func(wire.Preemption) any{
		"lostSeconds": func(p wire.Preemption) any {
			if p.State == wire.PreemptionWarned {
				return atStake(p.LostSeconds)
			}
			return p.LostSeconds
		},
		"forApp":     func(p wire.Preemption) any { return orZero(p.For).App },
		"forQueue":   func(p wire.Preemption) any { return orZero(p.For).Queue },
		"forRequest": func(p wire.Preemption) any { return orZero(p.For).Request },
	},
}

func (c *preemptionsCommand) Run(ctx context.Context) error {
	err := writeList(&c.listFlags, "preemptions", preemptionLayout, func(page client.ListQuery) (*wire.Page[wire.Preemption], error) {
		return c.service.Preemptions(ctx, client.PreemptionQuery{
			ListQuery: c.on(page), Queue: c.Queue, App: c.App, Container: c.Container, ForApp: c.ForApp, State: c.State,
		})
	})
	if err != nil || !c.forPeople() || c.State != "" {
		return err
	}
	const mostShadows = 10
	page, err := c.shadows(ctx, wire.ShadowTaken)(client.ListQuery{Scope: c.scope(), Limit: mostShadows})
	if err != nil {
		return err
	}
	if writeSection(&c.operator, shadowTitle+" These would have been preempted:", shadowLayout, page.Items); page.Next != "" {
		c.note("`preemptd history shadow` lists them all.")
	}
	return nil
}

const shadowTitle = "SHADOW RUN. Nothing here was ordered, and nothing was lost."

type shadowCommand struct {
	victimFlags
	State wire.ShadowState `placeholder:"STATE" help:"Only taken, spared or stand_in."`
}

var shadowLayout = layout[wire.ShadowPreemption]{
	columns: `openedAt cluster queue app container state wouldLoseSeconds forApp waitedSeconds waitOutcome endedAt
		[outcome] [followedUntil] [forQueue] [forRequest] [user] [node] [resources] [ageSeconds] [type] [selector] [moveTo]
		[recordedAt] [openedDecision] [message]`,
	computed: map[string]func(wire.ShadowPreemption) any{
		"forApp":     func(s wire.ShadowPreemption) any { return orZero(s.For).App },
		"forQueue":   func(s wire.ShadowPreemption) any { return orZero(s.For).Queue },
		"forRequest": func(s wire.ShadowPreemption) any { return orZero(s.For).Request },
	},
}

func (f *victimFlags) shadows(ctx context.Context, state wire.ShadowState) explain.Pages[wire.ShadowPreemption] {
	return func(page client.ListQuery) (*wire.Page[wire.ShadowPreemption], error) {
		return f.service.ShadowPreemptions(ctx, client.ShadowQuery{
			ListQuery: f.on(page), Queue: f.Queue, App: f.App, Container: f.Container, ForApp: f.ForApp, State: state,
		})
	}
}

func (c *shadowCommand) Run(ctx context.Context) error {
	if c.forPeople() {
		c.say(shadowTitle)
	}
	return writeList(&c.listFlags, "shadow preemptions", shadowLayout, c.shadows(ctx, c.State))
}

type decisionsCommand struct {
	listFlags
	clockFlag
	Changed bool `help:"Only those with a new event."`
}

var decisionLayout = layout[wire.DecisionSummary]{
	columns: `id time cluster warn kill cancel unreserve observed claims unserved observeOnly replayable
		[changed] [recordedAt] [engineVersion]`,
	computed: map[string]func(wire.DecisionSummary) any{
		"warn":      func(d wire.DecisionSummary) any { return d.NewEvents.Warn },
		"kill":      func(d wire.DecisionSummary) any { return d.NewEvents.Kill },
		"cancel":    func(d wire.DecisionSummary) any { return d.NewEvents.Cancel },
		"unreserve": func(d wire.DecisionSummary) any { return d.NewEvents.Unreserve },
	},
}

func (c *decisionsCommand) Run(ctx context.Context) error {
	return writeList(&c.listFlags, "decisions", decisionLayout, func(page client.ListQuery) (*wire.Page[wire.DecisionSummary], error) {
		return c.service.Decisions(ctx, client.DecisionQuery{ListQuery: c.on(page), Changed: c.Changed})
	})
}

type claimsCommand struct {
	listFlags
	clockFlag
	Queue string          `help:"Only claims from this queue, or from below it."`
	App   string          `help:"Only this app's."`
	State wire.ClaimState `placeholder:"STATE" help:"Only waiting, ready, met or dropped."`
}

var claimLayout = layout[wire.ClaimRecord]{
	columns: `openedAt cluster queue app request node count victimCount state readyAt
		[closedAt] [recordedAt] [selector] [victims] [openedDecision] [closedDecision] [alternative] [startedElsewhere]`,
	computed: map[string]func(wire.ClaimRecord) any{
		"victimCount": func(c wire.ClaimRecord) any { return len(c.Victims) },
	},
}

func (c *claimsCommand) Run(ctx context.Context) error {
	return writeList(&c.listFlags, "claims", claimLayout, func(page client.ListQuery) (*wire.Page[wire.ClaimRecord], error) {
		return c.service.Claims(ctx, client.ClaimQuery{ListQuery: c.on(page), Queue: c.Queue, App: c.App, State: c.State})
	})
}

type checkpointsCommand struct {
	listFlags
	App  string `help:"Only this app's."`
	Task string `help:"Only this task's."`
}

var checkpointLayout = layout[wire.CheckpointRecord]{columns: "takenAt cluster app task checkpointId bytes durationMs forgottenAt [recordedAt]"}

func (c *checkpointsCommand) Run(ctx context.Context) error {
	return writeList(&c.listFlags, "checkpoints", checkpointLayout, func(page client.ListQuery) (*wire.Page[wire.CheckpointRecord], error) {
		return c.service.Checkpoints(ctx, client.CheckpointQuery{ListQuery: page, App: c.App, Task: c.Task})
	})
}

type clustersCommand struct{ listFlags }

var clusterLayout = layout[wire.ClusterSummary]{
	columns: "cluster lastDecision recordedAt warned killed claims unserved overrides expired",
	computed: map[string]func(wire.ClusterSummary) any{
		"lastDecision": func(c wire.ClusterSummary) any { return orZero(c.LastDecision).ID },
		"recordedAt":   func(c wire.ClusterSummary) any { return orZero(c.LastDecision).RecordedAt },
		"unserved":     func(c wire.ClusterSummary) any { return orZero(c.LastDecision).Unserved },
		"warned":       func(c wire.ClusterSummary) any { return c.Open.Warned },
		"killed":       func(c wire.ClusterSummary) any { return c.Open.Killed },
		"claims":       func(c wire.ClusterSummary) any { return c.Open.Claims },
	},
}

func (c *clustersCommand) Run(ctx context.Context) error {
	return writeList(&c.listFlags, "clusters", clusterLayout, func(page client.ListQuery) (*wire.Page[wire.ClusterSummary], error) {
		return c.service.Clusters(ctx, page)
	})
}
