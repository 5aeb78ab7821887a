// Package config reads the administrator's queues, accounts and policy.
package config

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/internal/codec/file"
	"github.com/preemptd/preemptd/wire"
)

// Anyone in an account's users lets every user charge the account's queue.
const Anyone = "*"

// Config is a configuration that Parse has accepted.
type Config struct {
	Queues   []wire.Queue       `json:"queues"`
	Policy   wire.PolicyPatch   `json:"policy"`
	Accounts map[string]Account `json:"accounts"`
	// DefaultQueue has every other job, so that no choice of account escapes preemption.
	DefaultQueue string `json:"defaultQueue"`
	// Pools gives each partition of the snapshot the Slurm partitions whose nodes it has. A node in two belongs to the first by name.
	Pools map[string][]string `json:"pools"`
	// AllowCancel is about jobs that cannot be requeued. With true they are victims like any
	// other, with false they never are, and with nil they are the last resort.
	AllowCancel *bool `json:"allowCancel"`
}

// Account is the queue of a Slurm account, and who may charge it.
type Account struct {
	Queue  string   `json:"queue"`
	Users  []string `json:"users"`
	Groups []string `json:"groups"`
}

// Parse reads a configuration in YAML or JSON. Errors call the file name.
func Parse(name string, text []byte) (*Config, error) {
	c := new(Config)
	if err := file.ReadInto(name, bytes.NewReader(text), "configuration", c, c.check); err != nil {
		return nil, err
	}
	return c, nil
}

// Unlisted names the accounts that leave it to Slurm to say who may use them.
func (c *Config) Unlisted() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Accounts)), func(name string) bool { return !c.Accounts[name].Unlisted() })
}

// Unlisted reports whether the account names neither users nor groups.
func (a Account) Unlisted() bool { return len(a.Users)+len(a.Groups) == 0 }

// Admits reports whether a user may charge the account, whatever the user's groups.
func (a Account) Admits(user string) bool {
	return a.Unlisted() || slices.Contains(a.Users, Anyone) || slices.Contains(a.Users, user)
}

// Remarks points out what is valid and lets a user escape preemption or spend others' guarantee.
func (c *Config) Remarks() []string {
	var remarks []string
	if unlisted := c.Unlisted(); len(unlisted) > 0 {
		remarks = append(remarks, fmt.Sprintf(
			"These accounts name no users or groups, so the bridge will run only where Slurm enforces associations: %s.", strings.Join(unlisted, ", ")))
	}
	if c.AllowCancel != nil && !*c.AllowCancel {
		remarks = append(remarks, "With allowCancel: false, a job from srun, from salloc or with --no-requeue is never preempted.")
	}
	if slices.ContainsFunc(c.Queues, func(q wire.Queue) bool { return q.Name == c.DefaultQueue && q.Protected != nil && *q.Protected }) {
		remarks = append(remarks, "The default queue is protected, so a job escapes preemption by naming an account that is not listed.")
	}
	return remarks
}

type faults []wire.Fault

func (f *faults) add(detail string, path ...string) {
	var pointer jsontext.Pointer
	for _, step := range path {
		pointer = pointer.AppendToken(step)
	}
	*f = append(*f, wire.Fault{Pointer: string(pointer), Detail: detail})
}

func (c *Config) check() error {
	if len(c.Queues) == 0 {
		return &engine.InvalidError{Faults: []wire.Fault{{Detail: "needs at least one entry in queues"}}}
	}
	// The engine has the last word on the queues and the policy, which have the same places in a snapshot.
	trial := &wire.Snapshot{Cluster: "trial", Queues: c.Queues, Policy: c.Policy, Nodes: []wire.Node{}, Apps: []wire.App{}}
	if _, _, err := engine.Step(context.Background(), engine.State{}, trial, engine.Options{Now: time.Now(), DryRun: true}); err != nil {
		return err
	}
	var found faults
	c.checkLeaf(&found, c.DefaultQueue, "defaultQueue")
	for _, name := range slices.Sorted(maps.Keys(c.Accounts)) {
		if name != strings.ToLower(name) {
			found.add("must be in lower case, as Slurm keeps it", "accounts", name)
		}
		c.checkLeaf(&found, c.Accounts[name].Queue, "accounts", name, "queue")
	}
	c.checkQuotas(&found)
	pooled := map[string]string{}
	for _, pool := range slices.Sorted(maps.Keys(c.Pools)) {
		for _, partition := range c.Pools[pool] {
			if other, taken := pooled[partition]; taken {
				found.add(fmt.Sprintf("the partition %q is in the pool %q already", partition, other), "pools", pool)
			}
			pooled[partition] = pool
		}
	}
	for _, selector := range c.Policy.Selectors {
		if selector == "fifo" || selector == "fifo-balance" {
			found.add(fmt.Sprintf("%q makes no claims, so any job could take the freed room; use fit or balance", selector), "policy", "selectors")
		}
	}
	if len(found) > 0 {
		return &engine.InvalidError{Faults: found}
	}
	return nil
}

func (c *Config) checkLeaf(found *faults, queue string, path ...string) {
	switch {
	case queue == "":
		found.add("must name a queue", path...)
	case !slices.ContainsFunc(c.Queues, func(q wire.Queue) bool { return q.Name == queue }):
		found.add(fmt.Sprintf("there is no queue %q", queue), path...)
	case slices.ContainsFunc(c.Queues, func(q wire.Queue) bool { return q.Parent == queue }):
		found.add(fmt.Sprintf("the queue %q has children; name a leaf", queue), path...)
	}
}

// spellings has Slurm's other words for the resources, which no node would be found to have.
var spellings = map[string]string{"mem": "memory", "cpus": "cpu", "gpus": "gpu"}

func (c *Config) checkQuotas(found *faults) {
	check := func(quota wire.Quota, path ...string) {
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(quota.Guaranteed)), slices.Sorted(maps.Keys(quota.Max))) {
			if right := spellings[name]; right != "" {
				found.add(fmt.Sprintf("write %q for %q", right, name), path...)
			} else if strings.ContainsAny(name, "/:") {
				found.add(fmt.Sprintf(`%q is not a resource; write a bare name such as "gpu", and use pools for types`, name), path...)
			}
		}
	}
	for i, q := range c.Queues {
		check(q.Quota, "queues", fmt.Sprint(i))
		for _, pool := range slices.Sorted(maps.Keys(q.Partitions)) {
			path := []string{"queues", fmt.Sprint(i), "partitions", pool}
			if check(q.Partitions[pool], path...); c.Pools[pool] == nil {
				found.add("is not one of pools", path...)
			}
		}
	}
}
