package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/operate"
	"github.com/preemptd/preemptd/internal/text/moment"
	"github.com/preemptd/preemptd/wire"
)

type operatorCommands struct {
	Why     whyCommand `cmd:"" help:"Say why a container or an app was preempted, or why it is still waiting."`
	History struct {
		Preemptions preemptionsCommand `cmd:"" default:"withargs" help:"List preemptions, newest first. This is the default."`
		Decisions   decisionsCommand   `cmd:"" help:"List decisions."`
		Claims      claimsCommand      `cmd:"" help:"List the claims that had victims."`
		Checkpoints checkpointsCommand `cmd:"" help:"List checkpoint records."`
		Clusters    clustersCommand    `cmd:"" help:"List clusters."`
	} `cmd:"" help:"List what has happened."`
	Replay replayCommand `cmd:"" help:"Decide a stored round again, as it was or under another policy."`
	Report reportCommand `cmd:"" help:"Sum up what preemption cost and gained, by queue."`
	Policy struct {
		Show  policyShowCommand  `cmd:"" default:"withargs" help:"Show a cluster's policy and overrides. This is the default."`
		Set   policySetCommand   `cmd:"" help:"Override fields of a cluster's policy. observeOnly=true is the emergency brake."`
		Unset policyUnsetCommand `cmd:"" help:"Remove some overrides."`
		Clear policyClearCommand `cmd:"" help:"Remove all of a cluster's overrides."`
		Log   policyLogCommand   `cmd:"" help:"List who changed overrides, and when."`
	} `cmd:"" help:"Show or override a cluster's policy."`
}

type operatorFlags struct {
	URL     string `default:"http://127.0.0.1:8080" help:"The service's address."`
	Token   string `help:"A token, if the service has any. Prefer the variable: other users can see flags."`
	Cluster string `help:"The cluster. Leave it out for all, or if there is only one."`
	JSON    bool   `xor:"format" help:"Write JSON."`
	CSV     bool   `xor:"format" help:"Write CSV."`
}

func (f *operatorFlags) operate(command func(*operate.Operator) error) error {
	service, err := client.New(f.URL, client.WithToken(f.Token))
	if err != nil {
		return err
	}
	operator := &operate.Operator{Client: service, Out: os.Stdout, Notes: os.Stderr, Zone: time.Local}
	switch {
	case f.JSON:
		operator.Format = operate.JSON
	case f.CSV:
		operator.Format = operate.CSV
	}
	return command(operator)
}

type momentFlag client.Moment

func (f *momentFlag) UnmarshalText(text []byte) error {
	parsed, err := moment.Parse(string(text), time.Local)
	switch {
	case parsed.Ago != nil:
		*f = momentFlag(client.Ago(*parsed.Ago))
	case parsed.At != nil:
		*f = momentFlag(client.At(*parsed.At))
	}
	return err
}

type periodFlags struct {
	operatorFlags
	Since momentFlag `placeholder:"WHEN" help:"From this time: 2h or 30d ago, or \"2026-01-31 03:00\", which is local unless it has an offset."`
	Until momentFlag `placeholder:"WHEN" help:"Before this time."`
}

func (f *periodFlags) scope() client.Scope {
	return client.Scope{Cluster: f.Cluster, Since: client.Moment(f.Since), Until: client.Moment(f.Until)}
}

type listFlags struct {
	periodFlags
	Limit uint32 `placeholder:"N" help:"The most rows. By default 50 in a table, and all in JSON or CSV."`
}

func (f *listFlags) query() client.ListQuery {
	return client.ListQuery{Scope: f.scope(), Limit: int(f.Limit)}
}

type preemptionsCommand struct {
	listFlags
	Queue     string               `help:"Only victims in this leaf queue."`
	App       string               `help:"Only this app's containers."`
	Container string               `help:"Only this container."`
	ForApp    string               `help:"Only victims that made room for this app."`
	State     wire.PreemptionState `placeholder:"STATE" help:"Only warned, killed, cancelled or released."`
}

func (c *preemptionsCommand) Run(ctx context.Context) error {
	query := client.PreemptionQuery{ListQuery: c.query(), Queue: c.Queue, App: c.App, Container: c.Container, ForApp: c.ForApp, State: c.State}
	return c.operate(func(o *operate.Operator) error { return o.Preemptions(ctx, query) })
}

type decisionsCommand struct {
	listFlags
	Changed bool `help:"Only those with a new event."`
}

func (c *decisionsCommand) Run(ctx context.Context) error {
	query := client.DecisionQuery{ListQuery: c.query(), Changed: c.Changed}
	return c.operate(func(o *operate.Operator) error { return o.Decisions(ctx, query) })
}

type claimsCommand struct {
	listFlags
	Queue string          `help:"Only claims from this leaf queue."`
	App   string          `help:"Only this app's."`
	State wire.ClaimState `placeholder:"STATE" help:"Only waiting, ready, met or dropped."`
}

func (c *claimsCommand) Run(ctx context.Context) error {
	query := client.ClaimQuery{ListQuery: c.query(), Queue: c.Queue, App: c.App, State: c.State}
	return c.operate(func(o *operate.Operator) error { return o.Claims(ctx, query) })
}

type checkpointsCommand struct {
	listFlags
	App  string `help:"Only this app's."`
	Task string `help:"Only this task's."`
}

func (c *checkpointsCommand) Run(ctx context.Context) error {
	query := client.CheckpointQuery{ListQuery: c.query(), App: c.App, Task: c.Task}
	return c.operate(func(o *operate.Operator) error { return o.Checkpoints(ctx, query) })
}

type clustersCommand struct{ listFlags }

func (c *clustersCommand) Run(ctx context.Context) error {
	return c.operate(func(o *operate.Operator) error { return o.Clusters(ctx, c.query()) })
}

type whyCommand struct {
	Name string `arg:"" help:"A container, an app or a request."`
	periodFlags
	Limit uint32 `default:"10" help:"The most preemptions to explain."`
}

func (c *whyCommand) Run(ctx context.Context) error {
	switch {
	case c.Name == "":
		return errors.New("the name is empty")
	case c.Limit == 0:
		return errors.New("--limit must be above 0")
	}
	query := client.ListQuery{Scope: c.scope(), Limit: int(c.Limit)}
	return c.operate(func(o *operate.Operator) error { return o.Why(ctx, c.Name, query) })
}

type replayCommand struct {
	Target  string   `arg:"" optional:"" help:"A decision's id; or a container or an app, for the decision that last chose it."`
	Set     []string `sep:"none" placeholder:"FIELD=VALUE" help:"Try another policy, such as grace=2m. It may be repeated."`
	ByName  bool     `help:"Take the target as a name, even if it is a number."`
	All     bool     `help:"Replay every decision that still has its input. With no --set, fail if one differs."`
	Changed bool     `help:"With --all, only decisions with a new event."`
	periodFlags
}

func (c *replayCommand) Run(ctx context.Context) error {
	if c.All == (c.Target != "") {
		return errors.New("give either a decision's id, a container or an app, or else --all")
	}
	whatIf, err := operate.ParseSettings(c.Set)
	if err != nil {
		return err
	}
	return c.operate(func(o *operate.Operator) error {
		if c.All {
			return o.ReplayAll(ctx, client.DecisionQuery{ListQuery: client.ListQuery{Scope: c.scope()}, Changed: c.Changed}, whatIf)
		}
		id, err := strconv.ParseInt(c.Target, 10, 64)
		if err != nil || c.ByName {
			return o.ReplayFor(ctx, c.Target, c.scope(), whatIf)
		}
		return o.Replay(ctx, id, whatIf)
	})
}

type reportCommand struct {
	periodFlags
	Step  moment.Length `placeholder:"LENGTH" help:"Add a timeline in steps such as 1h or 1d."`
	Table string        `enum:",queues,takings,timeline" default:"" placeholder:"NAME" help:"Write only this table: queues, takings or timeline. CSV has queues by default."`
}

func (c *reportCommand) Run(ctx context.Context) error {
	if c.Table == operate.TableTimeline && c.Step == 0 {
		return errors.New("a timeline needs --step")
	}
	query := client.ReportQuery{Scope: c.scope(), Step: time.Duration(c.Step)}
	return c.operate(func(o *operate.Operator) error { return o.Report(ctx, query, c.Table) })
}

type policyShowCommand struct{ operatorFlags }

func (c *policyShowCommand) Run(ctx context.Context) error {
	return c.operate(func(o *operate.Operator) error { return o.ShowPolicy(ctx, c.Cluster) })
}

type policyEditFlags struct {
	operatorFlags
	Reason string `help:"Why, for the audit trail."`
}

func (f *policyEditFlags) edit(ctx context.Context, edit operate.PolicyEdit) error {
	edit.Cluster, edit.Reason = f.Cluster, f.Reason
	return f.operate(func(o *operate.Operator) error { return o.EditPolicy(ctx, edit) })
}

type policySetCommand struct {
	Settings []string `arg:"" sep:"none" name:"field=value" help:"Such as grace=2m or selectors=fit,balance."`
	policyEditFlags
	NewCluster bool `help:"Allow a cluster that has sent no snapshot yet."`
}

func (c *policySetCommand) Run(ctx context.Context) error {
	patch, err := operate.ParseSettings(c.Settings)
	if err != nil {
		return err
	}
	return c.edit(ctx, operate.PolicyEdit{OverridesEdit: wire.OverridesEdit{Set: patch}, NewCluster: c.NewCluster})
}

type policyUnsetCommand struct {
	Fields []string `arg:"" name:"field" help:"Such as grace or observeOnly."`
	policyEditFlags
}

func (c *policyUnsetCommand) Run(ctx context.Context) error {
	return c.edit(ctx, operate.PolicyEdit{OverridesEdit: wire.OverridesEdit{Unset: c.Fields}})
}

type policyClearCommand struct{ policyEditFlags }

func (c *policyClearCommand) Run(ctx context.Context) error {
	return c.edit(ctx, operate.PolicyEdit{Clear: true})
}

type policyLogCommand struct{ listFlags }

func (c *policyLogCommand) Run(ctx context.Context) error {
	return c.operate(func(o *operate.Operator) error { return o.PolicyLog(ctx, c.query()) })
}
