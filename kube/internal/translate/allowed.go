package translate

import "github.com/preemptd/preemptd/bridge"

// maxLabels is what is left of the service's limit for one node.
const maxLabels = 1000 - maxWayLabels - maxDomainLabels

func (b *builder) nameNodes(requests []*request) {
	confined := make([]bridge.Confined, len(requests))
	for i, r := range requests {
		r.Count = int64(len(r.Pods))
		confined[i] = bridge.Confined{App: r.app.ID, Request: &r.Request, Nodes: r.allowed}
	}
	bridge.NameNodes(b.Snapshot.Nodes, confined, b.history.Claims, maxLabels)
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
