package translate

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strconv"
)

const (
	// mentionBudget bounds how often nodes are mentioned for the sake of requests,
	// in lists and in labels together.
	mentionBudget = 250_000
	// sampleSize is how many nodes a request is offered once that budget is spent.
	sampleSize = 24
	// maxLabels is what is left of the service's limit for one node.
	maxLabels = 1000 - maxWayLabels - maxDomainLabels
)

// nameNodes writes each request's allowed nodes in the shortest way: not at all
// for a whole partition, as a list, or as a made-up label when requests share a
// large set. Past the budget a request gets a part of its set. That can leave it
// unserved, but never frees a node that it cannot use.
func (b *builder) nameNodes(requests []*request, partitions map[string]*partition) {
	var groups [][]*request
	groupOf := map[string]int{}
	for _, r := range requests {
		if p := partitions[r.Partition]; p == nil || r.allowed.Equal(p.nodes) {
			continue
		}
		key, _ := r.allowed.MarshalBinary() // It writes to memory.
		at, ok := groupOf[string(key)]
		if !ok {
			at, groupOf[string(key)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], r)
	}
	// The sets that serve the most requests come first, and then the oldest.
	slices.SortStableFunc(groups, func(x, y []*request) int { return cmp.Compare(len(y), len(x)) })

	budget := mentionBudget
	for number, group := range groups {
		set := group[0].allowed
		count := int(set.Count())
		if count > sampleSize && (count > budget || len(group) > 1 && number >= maxLabels) {
			for _, r := range group {
				r.Nodes = b.nodeNames(b.sample(r, count, b.claimed[r.key()]))
			}
			continue
		}
		budget -= count
		if count <= sampleSize || len(group) == 1 {
			names := b.nodeNames(set)
			for _, r := range group {
				r.Nodes = names
			}
			continue
		}
		label := "#set" + strconv.Itoa(number)
		b.label(set, label)
		for _, r := range group {
			r.NodeSelector = map[string]string{label: "y"}
		}
	}
}

// label marks some nodes. No label of Kubernetes has a "#", which those that are made up start with.
func (b *builder) label(set nodeSet, label string) {
	for i := range set.EachSet() {
		if int(i) < b.live {
			b.setLabel(i, label, "y")
		}
	}
}

func (b *builder) setLabel(i uint, label, value string) {
	node := &b.Snapshot.Nodes[i]
	if node.Labels == nil {
		node.Labels = map[string]string{}
	}
	node.Labels[label] = value
}

// nodeNames is never nil, which would allow every node.
func (b *builder) nodeNames(set nodeSet) []string {
	names := make([]string, 0, set.Count())
	for i := range set.EachSet() {
		names = append(names, b.nodes.nodes[i].Name)
	}
	return names
}

// sample spreads requests over their sets, and keeps the nodes that they have claimed.
func (b *builder) sample(r *request, count int, claimed []string) nodeSet {
	sample := b.nodes.none()
	for _, name := range claimed {
		if i, ok := b.nodes.byName[name]; ok {
			sample.SetTo(i, r.allowed.Test(i))
		}
	}
	wanted := min(count, sampleSize+len(r.Pods)-1)
	skip := crc32.ChecksumIEEE([]byte(r.app.ID+r.ID)) % uint32(count-wanted+1)
	_, run := r.allowed.NextSetMany(r.allowed.Select(uint(skip)), make([]uint, wanted))
	for _, i := range run {
		sample.Set(i)
	}
	return sample
}
