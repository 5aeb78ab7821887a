package workload

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/preemptd/preemptd/wire"
)

// The labels of nodes, and the two kinds of card.
const (
	RackLabel = "rack"
	CardLabel = "card"
	NewCard   = "new"
	OldCard   = "old"
)

// Layout adds racks, kinds of card and moves to a workload. Its zero value adds none.
type Layout struct {
	// RackSize is the number of nodes in a rack. Every gang that one rack can hold must stay within one.
	RackSize int
	// OldCards is the fraction of the nodes that have the old kind of card.
	OldCards float64
	// EitherCard is the fraction of the jobs that prefer new cards and accept old ones.
	// Each other job needs one kind, drawn in proportion to the nodes.
	EitherCard float64
	// Movable lets the tasks of every job but a gang be restarted on another node.
	Movable bool
}

// Placement is where a job may run.
type Placement struct {
	// InOneRack is set for a gang whose members must share a rack.
	InOneRack bool
	// Cards are the kinds that it can use, in order of preference. With none, it can use any.
	Cards   []string
	Movable bool
}

// Arrange labels the nodes and binds the jobs, but none so that it could never start.
func (w *Workload) Arrange(seed uint64, layout Layout) {
	if w.Layout = layout; layout == (Layout{}) {
		return
	}
	w.Nodes, w.Jobs = slices.Clone(w.Nodes), slices.Clone(w.Jobs)
	firstOld := len(w.Nodes) - int(math.Round(layout.OldCards*float64(len(w.Nodes))))
	for i := range w.Nodes {
		labels := map[string]string{}
		maps.Copy(labels, w.Nodes[i].Labels)
		if layout.RackSize > 0 {
			labels[RackLabel] = fmt.Sprintf("rack-%02d", 1+i/layout.RackSize)
		}
		if layout.OldCards > 0 {
			labels[CardLabel] = NewCard
		}
		if i >= firstOld {
			labels[CardLabel] = OldCard
		}
		w.Nodes[i].Labels = labels
	}

	random, room := rand.New(rand.NewPCG(seed, cardStream)), map[string]int64{}
	fits := func(job *Job) bool {
		key := fmt.Sprint(job.Size, job.Placement)
		if _, known := room[key]; !known {
			room[key] = w.roomInOneDomain(job)
		}
		return room[key] >= int64(job.Width())
	}
	for i := range w.Jobs {
		job := &w.Jobs[i]
		job.Placement = Placement{Cards: layout.drawCards(random), Movable: layout.Movable && !job.Gang}
		if !fits(job) {
			job.Cards = nil
		}
		if job.InOneRack = job.Gang && layout.RackSize > 0; !fits(job) {
			job.InOneRack = false
		}
	}
}

func (l Layout) drawCards(random *rand.Rand) []string {
	switch either, old := random.Float64(), random.Float64(); {
	case l.OldCards == 0:
		return nil
	case either < l.EitherCard:
		return []string{NewCard, OldCard}
	case old < l.OldCards:
		return []string{OldCard}
	}
	return []string{NewCard}
}

// Domains lists the sets of nodes, by index, of which one must hold all of a task or gang.
// There is a list of them for each kind of card, in order of preference.
func (c *Cluster) Domains(p Placement) [][][]int {
	domains := make([][][]int, max(1, len(p.Cards)))
	for choice := range domains {
		places := map[string]int{}
		for i, node := range c.Nodes {
			if len(p.Cards) > 0 && node.Labels[CardLabel] != p.Cards[choice] {
				continue
			}
			rack := ""
			if p.InOneRack {
				rack = node.Labels[RackLabel]
			}
			if _, known := places[rack]; !known {
				places[rack], domains[choice] = len(places), append(domains[choice], nil)
			}
			domains[choice][places[rack]] = append(domains[choice][places[rack]], i)
		}
	}
	return domains
}

// roomInOneDomain is the most tasks of a job that any one of its domains holds when empty.
func (c *Cluster) roomInOneDomain(job *Job) (most int64) {
	for _, domain := range slices.Concat(c.Domains(job.Placement)...) {
		part := Cluster{Nodes: make([]wire.Node, len(domain))}
		for i, node := range domain {
			part.Nodes[i] = c.Nodes[node]
		}
		most = max(most, part.roomFor(job.Size))
	}
	return most
}
