package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/round"
)

// Topology divides the nodes into domains by the value of a label, such as "rack".
type Topology struct {
	Label string
	// of numbers each node's domain, in the order of the nodes. It is None for a node without the label.
	of []int32
}

// Domain is one of a Topology's. The zero value is anywhere.
type Domain struct {
	*Topology
	index int32
}

// Of is a node's domain. That of a node without the label has no nodes.
func (t *Topology) Of(node int32) Domain { return Domain{t, t.of[node]} }

// Compare orders the domains of one Topology.
func (d Domain) Compare(other Domain) int { return cmp.Compare(d.index, other.index) }

// Has reports whether a node is in the domain.
func (d Domain) Has(node int32) bool {
	return d.Topology == nil || (d.index != cluster.None && d.of[node] == d.index)
}

// Topologies are those that bind one app.
type Topologies struct {
	// Required is its within, or nil. Preferred is its preferWithin, and each of their domains lies in one of Required's.
	Required  *Topology
	Preferred []*Topology
	// runsOn is a node of the domains in which most of it runs, and heldOn the first that holds room for it.
	runsOn, heldOn int32
	// held counts its claims and the containers that it gathers for.
	held int64
}

// Home is a node of the domains in which the app runs or has room held, or None.
func (t *Topologies) Home() int32 {
	if t.runsOn == cluster.None && t.held > 0 {
		return t.heldOn
	}
	return t.runsOn
}

// Bounds is where the app must stay. It is anywhere while it has no Home, and t may be nil.
func (t *Topologies) Bounds() Domain {
	if t == nil || t.Required == nil || t.Home() == cluster.None {
		return Domain{}
	}
	return t.Required.Of(t.Home())
}

// hold follows room that is held for the app, or let go. t may be nil.
func (t *Topologies) hold(node int32, count int64) {
	if t == nil {
		return
	}
	if t.held == 0 {
		t.heldOn = node
	}
	t.held += count
}

// topologiesOf returns nil for an app that is bound by none.
func (p *Plan) topologiesOf(app int32) *Topologies {
	stated := p.Apps[app].Placement
	if stated == nil || (stated.Within == "" && len(stated.PreferWithin) == 0) {
		return nil
	}
	t := &Topologies{runsOn: cluster.None}
	for _, label := range stated.PreferWithin {
		t.Preferred = append(t.Preferred, p.nodeSets.topology(label, stated.Within))
	}
	var running []int32
	for i := p.Apps[app].Containers.Start; i < p.Apps[app].Containers.End; i++ {
		if c := &p.Containers[i]; round.Alive(c) {
			running = append(running, c.Node)
		}
	}
	if stated.Within != "" {
		t.Required = p.nodeSets.topology(stated.Within, "")
		running = t.Required.fullest(running)
	}
	for _, preferred := range slices.Backward(t.Preferred) {
		if fullest := preferred.fullest(running); fullest != nil {
			running = fullest
		}
	}
	if len(running) > 0 {
		t.runsOn = running[0]
	}
	return t
}

// fullest returns those of the nodes that are in the domain with most of them.
func (t *Topology) fullest(nodes []int32) (most []int32) {
	byDomain := map[int32][]int32{}
	for _, node := range nodes {
		if domain := t.of[node]; domain != cluster.None {
			byDomain[domain] = append(byDomain[domain], node)
		}
	}
	for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
		if len(byDomain[domain]) > len(most) {
			most = byDomain[domain]
		}
	}
	return most
}

// topology divides by a label and, unless that is "", by an outer one too.
func (s *nodeSets) topology(name, outer string) *Topology {
	key := [2]string{name, cmp.Or(outer, name)}
	if s.topologies[key] == nil {
		t, numbers := &Topology{Label: name, of: make([]int32, len(s.cluster.Nodes))}, map[[2]string]int32{}
		for node := range t.of {
			value, labelled := s.cluster.Nodes[node].Labels[key[0]]
			outerValue, inOuter := s.cluster.Nodes[node].Labels[key[1]]
			number, known := numbers[[2]string{value, outerValue}]
			if !labelled || !inOuter {
				number = cluster.None
			} else if !known {
				number = int32(len(numbers))
				numbers[[2]string{value, outerValue}] = number
			}
			t.of[node] = number
		}
		s.topologies[key] = t
	}
	return s.topologies[key]
}

// division is one NodeSet by the domains of one Topology.
type division struct {
	domains        []Domain
	parts          map[int32]*NodeSet
	labelled, none NodeSet
}

func (s *NodeSet) divided(t *Topology) *division {
	if known := s.divisions[t]; known != nil {
		return known
	}
	d := &division{parts: map[int32]*NodeSet{}}
	sort := func(nodes []int32, list func(*NodeSet) *[]int32) {
		for _, node := range nodes {
			if domain := t.of[node]; domain != cluster.None {
				if d.parts[domain] == nil {
					d.parts[domain], d.domains = &NodeSet{CutFrom: max(len(s.Open), s.CutFrom)}, append(d.domains, Domain{t, domain})
				}
				part, all := list(d.parts[domain]), list(&d.labelled)
				*part, *all = append(*part, node), append(*all, node)
			}
		}
	}
	sort(s.Open, func(s *NodeSet) *[]int32 { return &s.Open })
	sort(s.Closed, func(s *NodeSet) *[]int32 { return &s.Closed })
	if s.divisions == nil {
		s.divisions = map[*Topology]*division{}
	}
	s.divisions[t] = d
	return d
}

// Domains lists those in which the set has nodes.
func (s *NodeSet) Domains(t *Topology) []Domain { return s.divided(t).domains }

// In is the part of the set that lies in a domain.
func (s *NodeSet) In(d Domain) *NodeSet {
	if d.Topology == nil {
		return s
	}
	if part := s.divided(d.Topology).parts[d.index]; part != nil {
		return part
	}
	return &s.divided(d.Topology).none
}

// Confine runs do while these requests, in all their ways, match only nodes of a domain.
func Confine(requests []*Request, d Domain, do func()) {
	var before []*NodeSet
	for i := 0; i < len(requests) && d.Topology != nil; i++ {
		for _, way := range requests[i].ways {
			before, way.Nodes = append(before, way.Nodes), way.Nodes.In(d)
		}
	}
	do()
	for i := 0; i < len(requests) && d.Topology != nil; i++ {
		for _, way := range requests[i].ways {
			way.Nodes, before = before[0], before[1:]
		}
	}
}
