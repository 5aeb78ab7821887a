package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/kube/internal/config"
	"github.com/preemptd/preemptd/kube/internal/translate"
	"github.com/preemptd/preemptd/wire"
)

// review looks for what would keep a valid configuration from honouring its guarantees.
type review struct {
	*config.Config
	policy wire.Policy
	byName map[string]wire.Queue
	// guaranteed is by queue and partition, with percentages worked out.
	guaranteed map[string]map[string]wire.Resources
	// governed is by partition.
	governed map[string]map[string]bool
	leaves   []wire.Queue
	found    []string
}

func (r *review) warn(format string, arguments ...any) {
	r.found = append(r.found, fmt.Sprintf(format, arguments...))
}

func warnings(cfg *config.Config, decision *wire.Decision, cluster translate.Cluster) []string {
	r := &review{
		Config: cfg, policy: decision.Policy, byName: map[string]wire.Queue{},
		guaranteed: map[string]map[string]wire.Resources{}, governed: map[string]map[string]bool{},
	}
	parents := map[string]bool{}
	for _, q := range cfg.Queues {
		r.byName[q.Name], r.guaranteed[q.Name], parents[q.Parent] = q, map[string]wire.Resources{}, true
	}
	r.leaves = slices.DeleteFunc(slices.Clone(cfg.Queues), func(q wire.Queue) bool { return parents[q.Name] })
	for _, share := range decision.Shares {
		if r.governed[share.Partition] == nil {
			r.governed[share.Partition] = map[string]bool{}
		}
		held := maps.Clone(share.Guaranteed)
		maps.DeleteFunc(held, func(_ string, amount int64) bool { return amount == 0 })
		for name := range held {
			r.governed[share.Partition][name] = true
		}
		if len(held) > 0 {
			r.guaranteed[share.Queue][share.Partition] = held
		}
	}
	for _, notice := range decision.Notices {
		r.found = append(r.found, notice.Message)
	}
	r.reviewPolicy()
	r.reviewWaits()
	r.reviewNamespaces(cluster.Namespaces)
	for _, q := range cfg.Queues {
		r.reviewQuotas(q, len(cluster.Nodes) > 0)
	}
	for _, leaf := range r.leaves {
		r.reviewLeaf(leaf)
	}
	return r.found
}

func (r *review) reviewPolicy() {
	if !slices.Contains(r.policy.Selectors, "fit") && !slices.Contains(r.policy.Selectors, "balance") {
		r.warn("policy: selectors has neither fit nor balance, so no queue can take back what it has lent.")
	}
	if r.policy.ObserveOnly {
		r.warn("policy: observeOnly is on, so nothing is taken back.")
	}
	if r.policy.RoundLimit == 0 {
		r.warn("policy: roundLimit is 0, so nothing is taken back.")
	}
	if r.TrustPreempted {
		r.warn("trustPreempted is on, so a team can make its pods the last to go by saying that they were preempted before.")
	}
	if r.KeepOwnerless {
		r.warn("keepOwnerless is on, so a team can hold any room for good with pods that have no controller.")
	}
	for _, namespace := range []string{"kube-system", "preemptd", "preemptd-kube"} {
		if queue := r.Queue(namespace); queue != "" {
			r.warn(`namespaces: %s is in the queue %s, so its pods can be evicted unless they are system-critical. Map it to "".`, namespace, queue)
		}
	}
}

// longWait is longer than a team expects to wait for its own guarantee.
const longWait = wire.Duration(time.Hour)

func (r *review) reviewWaits() {
	review := func(place string, maxWait, minRuntime *wire.Duration) {
		if maxWait != nil && *maxWait >= longWait {
			r.warn("%s: maxWait is kept to the letter, so a team that runs nothing can wait %s for its guarantee. Without it, such a team waits 15 minutes at most.", place, maxWait)
		}
		if minRuntime != nil && *minRuntime >= longWait {
			r.warn("%s: minRuntime shields borrowers too, so a team can wait %s for its guarantee.", place, minRuntime)
		}
	}
	review("policy", r.Policy.MaxWait, r.Policy.MinRuntime)
	for _, q := range r.Queues {
		review(q.Name, q.MaxWait, q.MinRuntime)
	}
	if wait := wire.Duration(r.MaxBudgetWait); wait >= longWait {
		r.warn("maxBudgetWait lets any team keep borrowed room for %s with a PodDisruptionBudget.", wait)
	}
}

func (r *review) reviewNamespaces(namespaces []*translate.Namespace) {
	for _, namespace := range namespaces {
		if queue := r.Queue(namespace.Name); queue != "" && !namespace.Admits() {
			r.warn("The namespace %s lacks the label %s=true, so its pods can pass the max of %s, start as part of a gang, and take room that is held for others.",
				namespace.Name, translate.AdmissionLabel, queue)
		}
	}
}

func (r *review) reviewQuotas(q wire.Queue, realNodes bool) {
	all := quotas(q)
	for _, partition := range slices.Sorted(maps.Keys(all)) {
		quota := all[partition]
		if len(quota.Guaranteed) == 0 && quota.GuaranteedPercent == nil {
			continue
		}
		if partition == "" && r.PartitionLabel != "" && len(q.Partitions) == 0 && (!realNodes || r.governed[""] == nil) {
			r.warn("%s has a guarantee only on nodes without the label %s. Put it under partitions.", q.Name, r.PartitionLabel)
		}
		if quota.GuaranteedPercent != nil && quota.MaxPercent != nil && *quota.MaxPercent < *quota.GuaranteedPercent && q.Parent == "" {
			r.warn("%s has a maxPercent below its guaranteedPercent%s, so it can never use all its guarantee.", q.Name, in(partition))
		}
		for _, name := range slices.Sorted(maps.Keys(quota.Guaranteed)) {
			amount := quota.Guaranteed[name]
			if amount > 0 && r.Policy.Governed != nil && !slices.Contains(r.Policy.Governed, name) {
				r.warn("%s is guaranteed %s%s, which the policy's governed leaves out, so it is not taken back.", q.Name, name, in(partition))
			}
			for _, above := range r.lineage(q) {
				if most, limited := quotas(above)[partition].Max[name]; limited && most < amount {
					r.warn("%s is guaranteed %s %s%s, and the max of %s is %s.",
						q.Name, config.Quantity(name, amount), name, in(partition), above.Name, config.Quantity(name, most))
				}
			}
		}
	}
}

func (r *review) reviewLeaf(leaf wire.Queue) {
	guaranteed := r.guaranteed[leaf.Name]
	if len(guaranteed) > 0 && !r.Queued(leaf.Name) {
		r.warn("%s has a guarantee, and no namespace maps to it.", leaf.Name)
	}
	for _, partition := range slices.Sorted(maps.Keys(guaranteed)) {
		missing := slices.DeleteFunc(slices.Clone(everyPodAsks), func(name string) bool {
			governed := r.governed[partition][name]
			if r.Policy.Governed != nil {
				governed = slices.Contains(r.Policy.Governed, name)
			}
			return !governed || guaranteed[partition][name] > 0
		})
		if len(missing) > 0 {
			r.warn("%s is guaranteed no %s%s, though quotas are about that too, so its pods get that only where it is free, and can be preempted for it. "+
				"Guarantee it some, or name under the policy's governed only the resources that matter.", leaf.Name, strings.Join(missing, " or "), in(partition))
		}
	}
	if !r.Queued(leaf.Name) || !r.canBorrow(leaf) {
		return
	}
	lineage := r.lineage(leaf)
	if says := slices.IndexFunc(lineage, func(q wire.Queue) bool { return q.Protected != nil }); says >= 0 && *lineage[says].Protected {
		if slices.ContainsFunc(r.leaves, func(q wire.Queue) bool { return q.Name != leaf.Name && len(r.guaranteed[q.Name]) > 0 }) {
			r.warn("%s is protected and can borrow, so what it borrows never comes back. Give it a max equal to its guarantee.", leaf.Name)
		}
	}
	for _, fence := range r.Queues {
		inside := slices.ContainsFunc(lineage, func(q wire.Queue) bool { return q.Name == fence.Name })
		warning := fence.Name + " has a fence, so it cannot take back what queues outside it borrow."
		if fence.Fence && !inside && len(r.guaranteed[fence.Name]) > 0 && !slices.Contains(r.found, warning) {
			r.found = append(r.found, warning)
		}
	}
}

// canBorrow is false for a leaf whose max is at or below its guarantee wherever anything is guaranteed.
func (r *review) canBorrow(leaf wire.Queue) bool {
	for partition, governed := range r.governed {
		quota := quotas(leaf)[partition]
		if quota.MaxPercent != nil && quota.GuaranteedPercent != nil && *quota.MaxPercent <= *quota.GuaranteedPercent {
			continue
		}
		for name := range governed {
			if most, limited := quota.Max[name]; !limited || most > max(quota.Guaranteed[name], r.guaranteed[leaf.Name][partition][name]) {
				return true
			}
		}
	}
	return false
}

// lineage is a queue and those above it.
func (r *review) lineage(q wire.Queue) []wire.Queue {
	lineage := []wire.Queue{q}
	for q.Parent != "" {
		q = r.byName[q.Parent]
		lineage = append(lineage, q)
	}
	return lineage
}

func in(partition string) string {
	if partition == "" {
		return ""
	}
	return " in partition " + partition
}
