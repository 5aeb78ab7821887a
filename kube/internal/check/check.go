// Package check judges a configuration with no cluster and no service.
package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/engine"
	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// plenty stands for the capacity of a cluster whose nodes were not given.
const plenty = 1 << 52

// Report is about a configuration that the bridge would accept.
type Report struct {
	Queues int
	// Warnings are the ways in which a guarantee would not be kept.
	Warnings []string
}

// Check fails for a configuration that a bridge with that interval, or the service, would refuse.
func (f *Files) Check(ctx context.Context, interval time.Duration) (Report, error) {
	if f.from == "" && len(f.queues) == 0 {
		if len(f.kueue) > 0 {
			return Report{}, errors.New("these are Kueue's objects; give --from-kueue to convert them")
		}
		return Report{}, fmt.Errorf("found no configuration, no ConfigMap with the key %s, and no Queue", config.Key)
	}
	cfg, err := config.Parse(f.text, f.queues...)
	if err != nil && len(f.queues) == 0 {
		return Report{}, fmt.Errorf("%s: %w", f.from, err)
	} else if err != nil {
		return Report{}, err
	}
	if err := bridge.CheckInterval(cfg.Policy, interval); err != nil {
		return Report{}, err
	}
	if _, err := decide(ctx, translate.Trial(cfg)); err != nil {
		return Report{}, errors.New(cfg.NameQueues(err.Error()))
	}

	snapshot := translate.Build(cfg, f.cluster, translate.History{}).Snapshot
	if len(f.cluster.Nodes) == 0 {
		snapshot.Nodes = ampleNodes(cfg)
	}
	decision, err := decide(ctx, snapshot)
	if err != nil {
		return Report{}, err
	}
	return Report{Queues: len(cfg.Queues), Warnings: warnings(cfg, decision, f.cluster)}, nil
}

func decide(ctx context.Context, snapshot *wire.Snapshot) (*wire.Decision, error) {
	snapshot.Cluster = "check"
	decision, _, err := engine.Step(ctx, engine.State{}, snapshot, engine.Options{Now: time.Now(), DryRun: true})
	return decision, err
}

// ampleNodes has one for each partition that a quota names, with plenty of every resource that is named.
func ampleNodes(cfg *config.Config) []wire.Node {
	capacity, partitions := wire.Resources{}, map[string]bool{"": true}
	for _, name := range slices.Concat(everyPodAsks, cfg.Policy.Governed) {
		capacity[name] = plenty
	}
	for _, q := range cfg.Queues {
		for partition, quota := range quotas(q) {
			partitions[partition] = true
			for _, resources := range []wire.Resources{quota.Guaranteed, quota.Max, quota.LendingLimit} {
				for name := range resources {
					capacity[name] = plenty
				}
			}
		}
	}
	var nodes []wire.Node
	for _, partition := range slices.Sorted(maps.Keys(partitions)) {
		nodes = append(nodes, wire.Node{ID: "node-" + partition, Partition: partition, Capacity: capacity})
	}
	return nodes
}

// quotas has a queue's quotas by partition.
func quotas(q wire.Queue) map[string]wire.Quota {
	all := map[string]wire.Quota{"": q.Quota}
	maps.Copy(all, q.Partitions)
	return all
}
