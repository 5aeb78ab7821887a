package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/wire"
)

type policyCommands struct {
	Show  policyShowCommand  `cmd:"" default:"withargs" help:"Show a cluster's policy and overrides. This is the default."`
	Set   policySetCommand   `cmd:"" help:"Override fields of a cluster's policy. observeOnly=true is the emergency brake."`
	Unset policyUnsetCommand `cmd:"" help:"Remove some overrides."`
	Clear policyClearCommand `cmd:"" help:"Remove all of a cluster's overrides."`
	Log   policyLogCommand   `cmd:"" help:"List who changed overrides, and when."`
}

// findCluster returns the cluster that --cluster names, or else the only one there is.
func (o *operator) findCluster(ctx context.Context) (*wire.ClusterSummary, error) {
	const mostNamed = 10
	page, err := o.service.Clusters(ctx, client.ListQuery{Scope: client.Scope{Cluster: o.Cluster}, Limit: mostNamed})
	switch {
	case err != nil:
		return nil, err
	case len(page.Items) == 1:
		return &page.Items[0], nil
	case o.Cluster != "":
		return nil, fmt.Errorf("no cluster named %q has sent a snapshot; `preemptd history clusters` lists those that have", o.Cluster)
	case len(page.Items) == 0:
		return nil, errors.New("no cluster has sent a snapshot yet")
	}
	var names []string
	for _, cluster := range page.Items {
		names = append(names, cluster.Cluster)
	}
	if page.Next != "" {
		names = append(names, "…")
	}
	return nil, fmt.Errorf("there are several clusters, so choose one with --cluster: %s", strings.Join(names, ", "))
}

// policyView is a cluster's overrides beside the policy of its last decision.
type policyView struct {
	Cluster   string           `json:"cluster"`
	Overrides wire.PolicyPatch `json:"overrides"`
	// LastPolicy is nil before the first decision.
	LastPolicy *wire.Policy `json:"lastPolicy,omitzero"`
	// Adaptive names the settings of LastPolicy that nobody stated, and that follow the cluster.
	Adaptive []string `json:"adaptive,omitzero"`
}

// policyRow is one field of a policyView.
type policyRow struct{ Cluster, Field, Default, LastDecision, Override, Adaptive string }

type policyShowCommand struct{ operator }

func (c *policyShowCommand) Run(ctx context.Context) error {
	cluster, err := c.findCluster(ctx)
	if err != nil {
		return err
	}
	view := policyView{Cluster: cluster.Cluster, Overrides: cluster.Overrides}
	var last []setting.Setting
	if cluster.LastDecision != nil {
		decision, err := c.service.Decision(ctx, cluster.LastDecision.ID)
		if err != nil {
			return err
		}
		view.LastPolicy, view.Adaptive, last = &decision.Policy, decision.Adaptive, setting.Of(decision.Policy)
	}
	if c.JSON {
		c.writeJSON(view)
		return nil
	}
	s := newSheet(&c.operator, layout[policyRow]{columns: "cluster field default lastDecision override adaptive"})
	for _, name := range setting.Names() {
		row := policyRow{Cluster: view.Cluster, Field: name}
		row.Default, _ = setting.Find(setting.Of(wire.DefaultPolicy()), name)
		row.LastDecision, _ = setting.Find(last, name)
		row.Override, _ = setting.Find(setting.Of(view.Overrides), name)
		if slices.Contains(view.Adaptive, name) {
			row.Adaptive = setting.Adaptive(name, row.LastDecision)
		}
		s.add(row)
	}
	s.close()
	return nil
}

type policyEditFlags struct {
	operator
	Reason string `help:"Why, for the audit trail."`
}

type policySetCommand struct {
	Settings []string `arg:"" sep:"none" name:"field=value" help:"Such as grace=2m or selectors=fit,balance."`
	policyEditFlags
	NewCluster bool `help:"Allow a cluster that has sent no snapshot yet."`
}

func (c *policySetCommand) Run(ctx context.Context) error {
	patch, err := ParseSettings(c.Settings)
	if err != nil {
		return err
	}
	return c.edit(ctx, c.NewCluster, func(cluster string) (*wire.PolicyPatch, error) {
		return c.service.EditOverrides(ctx, cluster, wire.OverridesEdit{Set: patch}, c.Reason)
	})
}

type policyUnsetCommand struct {
	Fields []string `arg:"" name:"field" help:"Such as grace or observeOnly."`
	policyEditFlags
}

func (c *policyUnsetCommand) Run(ctx context.Context) error {
	return c.edit(ctx, false, func(cluster string) (*wire.PolicyPatch, error) {
		return c.service.EditOverrides(ctx, cluster, wire.OverridesEdit{Unset: c.Fields}, c.Reason)
	})
}

type policyClearCommand struct{ policyEditFlags }

func (c *policyClearCommand) Run(ctx context.Context) error {
	return c.edit(ctx, false, func(cluster string) (*wire.PolicyPatch, error) {
		return c.service.SetOverrides(ctx, cluster, wire.PolicyPatch{}, c.Reason)
	})
}

// edit changes overrides, and shows what they now are. It refuses an unknown cluster
// unless mayBeNew, since a brake pulled on a misspelt name would seem to have worked.
func (o *operator) edit(ctx context.Context, mayBeNew bool, change func(cluster string) (*wire.PolicyPatch, error)) error {
	name := o.Cluster
	if !mayBeNew || name == "" {
		cluster, err := o.findCluster(ctx)
		if err != nil {
			return err
		}
		name = cluster.Cluster
	}
	overrides, err := change(name)
	switch {
	case err != nil:
		return err
	case o.JSON:
		o.writeJSON(policyView{Cluster: name, Overrides: *overrides})
	case o.CSV:
		o.writeCSV([]string{"cluster", "field", "override"})
		for _, s := range setting.Of(*overrides) {
			o.writeCSV([]string{name, s.Name, s.Value})
		}
	case spell(*overrides) == "":
		o.say("From its next round, %s has no overrides.", name)
	default:
		o.say("From its next round, %s has these overrides: %s", name, spell(*overrides))
		if *orZero(overrides.ObserveOnly) {
			o.say("Its open warnings and kills are then cancelled, and nothing is ordered until `preemptd policy unset observeOnly`.")
		}
	}
	return nil
}

type policyLogCommand struct{ listFlags }

var policyChangeLayout = layout[wire.PolicyChange]{columns: "recordedAt cluster actor before after reason [id]"}

func (c *policyLogCommand) Run(ctx context.Context) error {
	return writeList(&c.listFlags, "changes", policyChangeLayout, func(page client.ListQuery) (*wire.Page[wire.PolicyChange], error) {
		return c.service.PolicyChanges(ctx, page)
	})
}
