package operate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/text/setting"
	"github.com/preemptd/preemptd/wire"
)

// findCluster returns the cluster with this name, or for "" the only one there is.
func (o *Operator) findCluster(ctx context.Context, name string) (*wire.ClusterSummary, error) {
	const mostNamed = 10
	page, err := o.Client.Clusters(ctx, client.ListQuery{Scope: client.Scope{Cluster: name}, Limit: mostNamed})
	switch {
	case err != nil:
		return nil, err
	case len(page.Items) == 1:
		return &page.Items[0], nil
	case name != "":
		return nil, fmt.Errorf("no cluster named %q has sent a snapshot; `preemptd history clusters` lists those that have", name)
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

// PolicyView is a cluster's overrides beside the policy of its last decision.
type PolicyView struct {
	Cluster   string           `json:"cluster"`
	Overrides wire.PolicyPatch `json:"overrides"`
	// LastPolicy is nil before the first decision.
	LastPolicy *wire.Policy `json:"lastPolicy,omitzero"`
}

// ShowPolicy shows the named cluster's policy, or for "" the only cluster's.
func (o *Operator) ShowPolicy(ctx context.Context, name string) error {
	cluster, err := o.findCluster(ctx, name)
	if err != nil {
		return err
	}
	view := PolicyView{Cluster: cluster.Cluster, Overrides: cluster.Overrides}
	if cluster.LastDecision != nil {
		decision, err := o.Client.Decision(ctx, cluster.LastDecision.ID)
		if err != nil {
			return err
		}
		view.LastPolicy = &decision.Policy
	}
	if o.Format == JSON {
		return o.writeJSON(view)
	}
	var last []setting.Setting
	if view.LastPolicy != nil {
		last = setting.Of(*view.LastPolicy)
	}
	in := func(settings []setting.Setting) func(string) any {
		return func(name string) any {
			value, _ := setting.Find(settings, name)
			return value
		}
	}
	return writeSheet(o, []column[string]{
		{"cluster", everyone, func(string) any { return view.Cluster }},
		{"field", everyone, func(name string) any { return name }},
		{"default", everyone, in(setting.Of(wire.DefaultPolicy()))},
		{"lastDecision", everyone, in(last)},
		{"override", everyone, in(setting.Of(view.Overrides))},
	}, setting.Names())
}

// PolicyEdit is a change to one cluster's overrides.
type PolicyEdit struct {
	wire.OverridesEdit
	// Clear removes every override first.
	Clear bool
	// Cluster may be "" if there is only one.
	Cluster string
	// NewCluster allows one that is not known. Without it, a brake pulled on a
	// misspelt name would seem to have worked.
	NewCluster bool
	Reason     string
}

// EditPolicy changes overrides, and shows what they now are.
func (o *Operator) EditPolicy(ctx context.Context, edit PolicyEdit) error {
	name := edit.Cluster
	if !edit.NewCluster || name == "" {
		cluster, err := o.findCluster(ctx, name)
		if err != nil {
			return err
		}
		name = cluster.Cluster
	}
	var overrides *wire.PolicyPatch
	var err error
	if edit.Clear {
		overrides, err = o.Client.SetOverrides(ctx, name, edit.Set, edit.Reason)
	} else {
		overrides, err = o.Client.EditOverrides(ctx, name, edit.OverridesEdit, edit.Reason)
	}
	switch {
	case err != nil:
		return err
	case o.Format == JSON:
		return o.writeJSON(PolicyView{Cluster: name, Overrides: *overrides})
	case o.Format == CSV:
		type item = setting.Setting
		return writeSheet(o, []column[item]{
			{"cluster", everyone, func(item) any { return name }},
			{"field", everyone, func(s item) any { return s.Name }},
			{"override", everyone, func(s item) any { return s.Value }},
		}, setting.Of(*overrides))
	}
	lines := []string{fmt.Sprintf("From its next round, %s has no overrides.", name)}
	if words := spell(*overrides); words != nil {
		lines[0] = fmt.Sprintf("From its next round, %s has these overrides: %s", name, strings.Join(words, " "))
	}
	if overrides.ObserveOnly != nil && *overrides.ObserveOnly {
		lines = append(lines, "Its open warnings and kills are then cancelled, and nothing is ordered until `preemptd policy unset observeOnly`.")
	}
	return o.say(lines...)
}

// PolicyLog lists the changes made to overrides.
func (o *Operator) PolicyLog(ctx context.Context, query client.ListQuery) error {
	type item = wire.PolicyChange
	return writeList(o, "changes", []column[item]{
		{"recordedAt", everyone, func(c item) any { return c.RecordedAt }},
		{"cluster", everyone, func(c item) any { return c.Cluster }},
		{"actor", everyone, func(c item) any { return c.Actor }},
		{"before", everyone, func(c item) any { return spell(c.Before) }},
		{"after", everyone, func(c item) any { return spell(c.After) }},
		{"reason", everyone, func(c item) any { return c.Reason }},
		{"id", programs, func(c item) any { return c.ID }},
	}, &query, func() (*wire.Page[item], error) { return o.Client.PolicyChanges(ctx, query) })
}
