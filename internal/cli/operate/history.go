package operate

import (
	"cmp"
	"context"
	"math"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/wire"
)

const (
	largestPage = 1000
	// screenful is how many rows a person gets without asking for more.
	screenful = 50
)

type historyCommands struct {
	Preemptions preemptionsCommand `cmd:"" default:"withargs" help:"List preemptions, newest first. This is the default."`
	Decisions   decisionsCommand   `cmd:"" help:"List decisions."`
	Claims      claimsCommand      `cmd:"" help:"List the claims that had victims."`
	Checkpoints checkpointsCommand `cmd:"" help:"List checkpoint records."`
	Clusters    clustersCommand    `cmd:"" help:"List clusters."`
}

type listFlags struct {
	periodFlags
	Limit uint32 `placeholder:"N" help:"The most rows. By default 50 in a table, and all in JSON or CSV."`
}

// pages reads one page of a list.
type pages[T any] func(client.ListQuery) (*wire.Page[T], error)

// walk visits up to query.Limit items over all the pages, and reports whether there are more.
func walk[T any](query client.ListQuery, fetch pages[T], visit func(T) error) (more bool, err error) {
	for left := query.Limit; ; {
		query.Limit = min(left, largestPage)
		page, err := fetch(query)
		if err != nil {
			return false, err
		}
		for _, item := range page.Items {
			if err := visit(item); err != nil {
				return false, err
			}
		}
		if left -= len(page.Items); left <= 0 || page.Next == "" {
			return page.Next != "", nil
		}
		query.Cursor = page.Next
	}
}

func writeList[T any](f *listFlags, noun string, l layout[T], fetch pages[T]) error {
	usual := math.MaxInt
	if f.forPeople() {
		usual = screenful
	}
	s := newSheet(&f.operator, l)
	more, err := walk(client.ListQuery{Scope: f.scope(), Limit: cmp.Or(int(f.Limit), usual)}, fetch, func(item T) error {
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

type preemptionsCommand struct {
	listFlags
	Queue     string               `help:"Only victims in this leaf queue."`
	App       string               `help:"Only this app's containers."`
	Container string               `help:"Only this container."`
	ForApp    string               `help:"Only victims that made room for this app."`
	State     wire.PreemptionState `placeholder:"STATE" help:"Only warned, killed, cancelled or released."`
}

var preemptionLayout = layout[wire.Preemption]{
	columns: `openedAt cluster queue app container state lostSeconds forApp openedDecision
		[forQueue] [forRequest] [node] [partition] [resources] [size] [ageSeconds] [type] [selector] [outcome] [stuck]
		[recordedAt] [deadline] [killedAt] [closedAt] [killedDecision] [closedDecision] [message] [cancelMessage]`,
	computed: map[string]func(wire.Preemption) any{
		"forApp":     func(p wire.Preemption) any { return orZero(p.For).App },
		"forQueue":   func(p wire.Preemption) any { return orZero(p.For).Queue },
		"forRequest": func(p wire.Preemption) any { return orZero(p.For).Request },
	},
}

func (c *preemptionsCommand) Run(ctx context.Context) error {
	return writeList(&c.listFlags, "preemptions", preemptionLayout, func(page client.ListQuery) (*wire.Page[wire.Preemption], error) {
		return c.service.Preemptions(ctx, client.PreemptionQuery{
			ListQuery: page, Queue: c.Queue, App: c.App, Container: c.Container, ForApp: c.ForApp, State: c.State,
		})
	})
}

type decisionsCommand struct {
	listFlags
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
		return c.service.Decisions(ctx, client.DecisionQuery{ListQuery: page, Changed: c.Changed})
	})
}

type claimsCommand struct {
	listFlags
	Queue string          `help:"Only claims from this leaf queue."`
	App   string          `help:"Only this app's."`
	State wire.ClaimState `placeholder:"STATE" help:"Only waiting, ready, met or dropped."`
}

var claimLayout = layout[wire.ClaimRecord]{
	columns: `openedAt cluster queue app request node count victimCount state readyAt
		[closedAt] [recordedAt] [selector] [victims] [openedDecision] [closedDecision]`,
	computed: map[string]func(wire.ClaimRecord) any{
		"victimCount": func(c wire.ClaimRecord) any { return len(c.Victims) },
	},
}

func (c *claimsCommand) Run(ctx context.Context) error {
	return writeList(&c.listFlags, "claims", claimLayout, func(page client.ListQuery) (*wire.Page[wire.ClaimRecord], error) {
		return c.service.Claims(ctx, client.ClaimQuery{ListQuery: page, Queue: c.Queue, App: c.App, State: c.State})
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
	columns: "cluster lastDecision recordedAt warned killed claims unserved overrides",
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
