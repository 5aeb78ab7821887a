package sim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/guarantee"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

type node struct {
	spec *wire.Node
	// free is what no container takes, stopping ones included.
	free resource.Vector
	// held is what is kept for claims and reservations. It may be more than free.
	held     resource.Vector
	capacity resource.Vector
	down     bool
	// drains are the times of the failures that have been announced, earliest first.
	drains []time.Duration
	// reserved is the job for which heartbeats keep the node, if any.
	reserved *job
}

type queue struct {
	spec            *wire.Queue
	parent          *queue
	guaranteed, max resource.Vector
	// named is the governed resources that its guarantee names.
	named resource.Set
	// used leaves out stopping containers, and includes the queue's descendants.
	used resource.Vector
	// jobs are those that have arrived and not finished, most important first.
	jobs []*job
	// next is the job that a pass of the scheduler has reached.
	next  int
	tally queueTally
}

func (s *simulation) vector(named wire.Resources) resource.Vector {
	amounts := make(resource.Vector, len(s.resources))
	for r, name := range s.resources {
		amounts[r] = named[name]
	}
	return amounts
}

func (s *simulation) buildCluster(ctx context.Context) error {
	w := s.workload
	s.resources = w.Resources()
	if s.measure = slices.Index(s.resources, w.Measure); s.measure < 0 {
		return fmt.Errorf("work cannot be measured in %q, which no node has", w.Measure)
	}
	// The engine's answer for the empty cluster has the guarantees with
	// percentages, sums and scaling worked out.
	empty, err := new(Engine).Decide(ctx, &wire.Snapshot{
		Cluster: s.Cluster, Time: time.Unix(0, 0), Nodes: w.Nodes, Queues: w.Queues, Apps: []wire.App{},
		Policy: wire.PolicyPatch{Selectors: []string{"fifo"}},
	})
	if err != nil {
		return fmt.Errorf("the nodes and queues: %w", err)
	}

	capacity := s.vector(nil)
	s.nodeByID = map[string]*node{}
	for i := range w.Nodes {
		spec := &w.Nodes[i]
		n := &node{spec: spec, capacity: s.vector(spec.Capacity), free: s.vector(spec.Capacity), held: s.vector(nil)}
		s.nodes, s.nodeByID[spec.ID] = append(s.nodes, n), n
		capacity.Add(n.capacity)
	}

	byName, parents := map[string]*queue{}, map[string]bool{}
	for i := range w.Queues {
		q := &queue{spec: &w.Queues[i], used: s.vector(nil), guaranteed: s.vector(nil)}
		s.queues, byName[q.spec.Name], parents[q.spec.Parent] = append(s.queues, q), q, true
	}
	var governed resource.Set
	for _, share := range empty.Shares {
		byName[share.Queue].guaranteed = s.vector(share.Guaranteed)
		governed |= byName[share.Queue].guaranteed.Held()
	}
	for _, q := range s.queues {
		q.parent, q.named = byName[q.spec.Parent], q.guaranteed.Held()
		for r := range governed.All() {
			if _, stated := q.spec.Guaranteed[s.resources[r]]; stated {
				q.named = q.named.With(r)
			}
		}
		if !parents[q.spec.Name] {
			s.leaves = append(s.leaves, q)
		}
	}
	for _, q := range s.queues {
		q.max = s.maxOf(q, capacity)
	}
	return nil
}

// maxOf is the most that q may use, which is never more than its parent may.
func (s *simulation) maxOf(q *queue, capacity resource.Vector) resource.Vector {
	if q == nil {
		return slices.Clone(capacity)
	}
	limit := s.maxOf(q.parent, capacity)
	for r, name := range s.resources {
		if stated, ok := q.spec.Max[name]; ok {
			limit[r] = min(limit[r], stated)
		} else if q.spec.MaxPercent != nil {
			limit[r] = int64(float64(limit[r]) * *q.spec.MaxPercent / 100)
		}
	}
	return limit
}

// entitles reports whether q's guarantee covers ask on top of used.
func (q *queue) entitles(used, ask resource.Vector) bool {
	return guarantee.HasRoom(q.guaranteed, used, ask, q.named)
}

// allows reports whether ask keeps q and its ancestors within their maximums.
func (q *queue) allows(ask resource.Vector) bool {
	for ; q != nil; q = q.parent {
		for r, amount := range ask {
			if amount > 0 && q.used[r]+amount > q.max[r] {
				return false
			}
		}
	}
	return true
}

func (q *queue) use(ask resource.Vector, times int64) {
	for ; q != nil; q = q.parent {
		q.used.AddTimes(ask, times)
	}
}

// open reports whether containers may start on n.
func (n *node) open() bool { return !n.down && !n.spec.Unschedulable }

// takesWork reports whether the scheduler may start a container on n with no claim.
func (n *node) takesWork() bool { return n.open() && len(n.drains) == 0 }

func (s *simulation) expectFailures() {
	for _, failure := range s.workload.Failures {
		n := s.nodes[failure.Node]
		if notice := s.workload.DrainNotice; notice > 0 {
			s.at(max(0, failure.At-notice), func() { n.drains, s.changed = append(n.drains, failure.At), true })
			s.at(failure.At, func() { n.drains = n.drains[1:] })
		}
		s.at(failure.At, func() { s.fail(n) })
		s.at(failure.Until, func() { n.down, s.changed = false, true })
	}
}

// fail ends every container on n, and with them the gangs that they belong to.
func (s *simulation) fail(n *node) {
	n.down, s.changed = true, true
	for _, q := range s.leaves {
		for _, j := range q.jobs {
			for _, u := range slices.Clone(j.running) {
				if slices.Contains(u.nodes, n) {
					s.crash(u)
				}
			}
		}
	}
}
