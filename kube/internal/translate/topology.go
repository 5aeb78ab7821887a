package translate

import (
	"math/rand/v2"
)

// eachNode stands for a label that has a different value on every node.
const eachNode = ""

// topology is the nodes in domains, one for each value of a label.
type topology struct {
	// domainOf is by node, and is -1 for a node without the label.
	domainOf []int
	// nodes and first, its first node, are by domain.
	nodes []nodeSet
	first []uint
	// shuffled has every domain, in an order that the index's seed decides.
	shuffled []int
	labelled nodeSet
	perNode  bool
}

func (x *nodeIndex) topology(label string) *topology {
	if t := x.topologies[label]; t != nil {
		return t
	}
	t, domains := &topology{labelled: x.none()}, map[string]int{}
	for i, node := range x.nodes {
		value, ok := node.Labels[label]
		if label == eachNode {
			value, ok = node.Name, true
		}
		domain, seen := domains[value]
		switch {
		case !ok:
			t.domainOf = append(t.domainOf, -1)
			continue
		case !seen:
			domain, domains[value] = len(t.nodes), len(t.nodes)
			t.nodes, t.first = append(t.nodes, x.none()), append(t.first, uint(i))
		}
		t.domainOf = append(t.domainOf, domain)
		t.nodes[domain].Set(uint(i))
		t.labelled.Set(uint(i))
	}
	t.perNode = uint(len(t.nodes)) == t.labelled.Count()
	t.shuffled = rand.New(rand.NewPCG(x.seed, 0)).Perm(len(t.nodes))
	x.topologies[label] = t
	return t
}

// reaches reports whether a domain has one of some nodes.
func (t *topology) reaches(domain int, nodes nodeSet) bool {
	return nodes.Test(t.first[domain]) || !t.perNode && t.nodes[domain].IntersectionCardinality(nodes) > 0
}

// where returns the nodes of the domains that pass a test.
func (t *topology) where(test func(domain int) bool) nodeSet {
	set := t.labelled.Clone()
	for node, domain := range t.domainOf {
		if domain >= 0 && !test(domain) {
			set.Clear(uint(node))
		}
	}
	return set
}
