package plan

import (
	"math"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/model/round"
)

// Stranded is the governed room that containers tie up without holding it: all the cores of an 8-GPU node tie up 8 GPUs.
// Its lists have an amount for each resource.
type Stranded struct {
	// Any is set if that puts some leaf over its guarantee.
	Any bool
	// These have a list for each queue.
	atStart, running, claimed [][]float64
	ofApp                     map[int32][]float64
	worst                     map[shapeOnNodes][]float64
}

type shapeOnNodes struct {
	shape int32
	nodes *NodeSet
}

// Strands is how much of a governed resource a container of this size ties up on a node, beyond what it holds.
// Only what is not governed strands anything: a queue may use the rest as its guarantee allows.
func (p *Plan) Strands(node int32, size resource.Vector, r int) float64 {
	n := &p.Nodes[node]
	governed, largest := p.Usage[n.Partition].Governed, 0.0
	for in, capacity := range n.Capacity {
		if capacity > 0 && !governed.Has(in) {
			largest = max(largest, min(float64(size[in])/float64(capacity), 1))
		}
	}
	if extra := float64(largest*float64(n.Capacity[r])) - float64(size[r]); governed.Has(r) && extra > float64(roundingError*float64(n.Capacity[r])) {
		return extra
	}
	return 0
}

// roundingError is a part of a capacity that is too small to be anything else.
const roundingError = 1e-12

// WholeUnits rounds down an amount of a partition's resource that Strands has gone into.
func (p *Plan) WholeUnits(partition int32, r int, amount float64) float64 {
	slack := float64(roundingError * float64(p.Partitions[partition].Capacity[r]))
	if amount <= slack {
		return 0
	}
	return math.Floor(amount + slack)
}

// Stranded measures a partition, and follows the plan from then on.
func (p *Plan) Stranded(partition int32) *Stranded {
	u := &p.Usage[partition]
	if u.stranded != nil {
		return u.stranded
	}
	s := &Stranded{ofApp: map[int32][]float64{}, worst: map[shapeOnNodes][]float64{}}
	if u.stranded = s; u.Governed == 0 || p.Partitions[partition].Capacity.Held()&^u.Governed == 0 {
		return s
	}
	for range p.Queues {
		s.running, s.claimed = append(s.running, make([]float64, len(p.Resources))), append(s.claimed, make([]float64, len(p.Resources)))
	}
	for i := range int32(len(p.Containers)) {
		if c := &p.Containers[i]; round.Alive(c) && !c.Opportunistic && p.PartitionOf(i) == partition {
			p.shiftStranded(c.Node, c.App, p.Size(i), 1, 0)
		}
	}
	for q := range int32(len(p.Queues)) {
		s.atStart = append(s.atStart, slices.Clone(s.running[q]))
		for r, extra := range s.running[q] {
			over := u.Overcommitted(q) || p.WholeUnits(partition, r, float64(u.AtStart.Row(q)[r]-u.tolerated.Row(q)[r])+extra) > 0
			s.Any = s.Any || (extra > 0 && over && len(p.Queues[q].Children) == 0)
		}
	}
	for v := range p.takenIn(cluster.Span{End: int32(len(p.victims))}, func(v *Victim) bool { return v.MoveTo == 0 }) {
		if c := &p.Containers[v.Container]; round.Alive(c) && !c.Opportunistic && p.PartitionOf(v.Container) == partition {
			p.shiftStranded(c.Node, c.App, p.Size(v.Container), -1, 0)
		}
	}
	for i := range p.Claims {
		if c := &p.Claims[i]; c.Request.Partition == partition {
			p.shiftStranded(c.Node, c.Request.App, c.Request.Size, 0, c.Count)
		}
	}
	return s
}

func (p *Plan) shiftStranded(node, app int32, size resource.Vector, running, claimed int64) {
	u := &p.Usage[p.Nodes[node].Partition]
	s := u.stranded
	if s == nil || s.running == nil {
		return
	}
	for r := range u.Governed.All() {
		extra := p.Strands(node, size, r)
		if extra == 0 {
			continue
		}
		for q := range p.Tree.Path(p.Apps[app].Queue) {
			s.running[q][r] += float64(extra * float64(running))
			s.claimed[q][r] += float64(extra * float64(claimed))
		}
		if s.ofApp[app] == nil {
			s.ofApp[app] = make([]float64, len(size))
		}
		s.ofApp[app][r] += float64(extra * float64(running))
	}
}

// AtStart is what a queue's containers strand as the snapshot shows them.
func (s *Stranded) AtStart(q int32) []float64 { return s.atStart[q] }

// Running is AtStart without the victims so far.
func (s *Stranded) Running(q int32) []float64 { return s.running[q] }

// Claimed is what a queue's claims will strand.
func (s *Stranded) Claimed(q int32) []float64 { return s.claimed[q] }

// OfApp is Running for one app, in one resource.
func (s *Stranded) OfApp(app int32, r int) float64 {
	if own := s.ofApp[app]; own != nil {
		return own[r]
	}
	return 0
}

// MostStrandedBy is the most that one container of r would strand, on any node that could hold it.
func (p *Plan) MostStrandedBy(r *Request) []float64 {
	s, key := p.Stranded(r.Partition), shapeOnNodes{r.Shape, r.Matching}
	if s.worst[key] == nil {
		s.worst[key] = make([]float64, len(p.Resources))
		for _, node := range p.kindsOf(r.Matching) {
			for in := 0; in < len(p.Resources) && p.Nodes[node].Capacity.Lacks(r.Size) == 0; in++ {
				s.worst[key][in] = max(s.worst[key][in], p.Strands(node, r.Size, in))
			}
		}
	}
	return s.worst[key]
}

// kindsOf lists one open node for each capacity. Nodes that state the same one share its vector.
func (p *Plan) kindsOf(set *NodeSet) []int32 {
	if set.kinds == nil {
		seen := map[*int64]bool{}
		for _, node := range set.Open {
			if capacity := &p.Nodes[node].Capacity[0]; !seen[capacity] {
				seen[capacity], set.kinds = true, append(set.kinds, node)
			}
		}
	}
	return set.kinds
}
