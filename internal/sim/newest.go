package sim

import (
	"cmp"
	"slices"
)

// Search is a real scheduler's way to find the newest borrowers.
type Search int

const (
	// ByNode tries each node, and takes from queues that are over their guarantees.
	ByNode Search = iota
	// InOnePass is Kueue's.
	InOnePass
	// ByQOS is Slurm's preempt/qos, which takes any job of the lower tier.
	ByQOS
	// ByPartition is preempt/partition_prio, which does so on the queue's own nodes.
	ByPartition
	// OnReservedNodes is that of Hadoop's selector for reserved containers.
	OnReservedNodes
)

// takeNewest makes room for one unit of j as Kueue and Slurm do: it kills, at once, the newest
// borrowers that make room on a node. It returns the unit's nodes, or nil if no borrowers would do.
func (s *simulation) takeNewest(j *job) []*node {
	var leaving, candidates []*unit
	for _, q := range s.leaves {
		for _, other := range q.jobs {
			for _, u := range other.running {
				if u.phase == stopping {
					leaving = append(leaving, u)
				} else if s.yields(u) && (q != j.queue || s.hasTiers()) {
					candidates = append(candidates, u)
				}
			}
		}
	}
	slices.SortStableFunc(candidates, goesFirst)
	countAsFree(leaving, 1)
	defer countAsFree(leaving, -1)

	choose := s.newestByNode
	if s.Policy.Search == InOnePass {
		choose = s.newestInOnePass
	}
	nodes, victims := choose(j, candidates)
	for _, u := range victims {
		s.kill(u)
	}
	return nodes
}

// newestByNode gives each container the node whose victims are newest.
func (s *simulation) newestByNode(j *job, candidates []*unit) (nodes []*node, victims []*unit) {
	on := map[*node][]*unit{}
	for _, u := range candidates {
		for _, n := range u.nodes {
			on[n] = append(on[n], u)
		}
	}
	for _, d := range slices.Concat(j.domains...) {
		victims = nil
		nodes = tryEach(j, func() (best *node) {
			var newest []*unit
			for _, n := range d {
				others := slices.DeleteFunc(slices.Clone(on[n]), func(u *unit) bool { return slices.Contains(victims, u) })
				these, enough := s.takeUntil(slices.Compact(others), func() bool { return n.takesWork() && n.shortOf(j.size) == 0 })
				if enough && (best == nil || newer(these, newest)) {
					best, newest = n, these
				}
			}
			countOut(newest, 1)
			victims = append(victims, newest...)
			return best
		})
		if countOut(victims, -1); len(nodes) == j.Width() {
			return nodes, victims
		}
	}
	return nil, nil
}

// newestInOnePass goes once through the whole cluster's borrowers. It often finds nobody for a large
// job, because their queues are down to their guarantees before any one node is clear.
func (s *simulation) newestInOnePass(j *job, candidates []*unit) (nodes []*node, victims []*unit) {
	victims, enough := s.takeUntil(candidates, func() bool { return s.place(j) != nil })
	if !enough {
		return nil, nil
	}
	countOut(victims, 1)
	defer countOut(victims, -1)
	return s.place(j), victims
}

// takeUntil picks candidates in order, while they still yield, until there is room. It then spares those that it can.
func (s *simulation) takeUntil(candidates []*unit, fits func() bool) (victims []*unit, enough bool) {
	for _, u := range candidates {
		if s.yields(u) && !fits() {
			countOut([]*unit{u}, 1)
			victims = append(victims, u)
		}
	}
	enough = fits()
	for i := len(victims) - 2; enough && i >= 0; i-- {
		if countOut(victims[i:i+1], -1); fits() {
			victims = slices.Delete(victims, i, i+1)
		} else {
			countOut(victims[i:i+1], 1)
		}
	}
	countOut(victims, -1)
	return victims, enough
}

func (s *simulation) yields(u *unit) bool {
	if s.hasTiers() {
		return !u.upper
	}
	return u.job.queue.borrows()
}

func goesFirst(a, b *unit) int {
	return cmp.Or(cmp.Compare(a.job.Priority, b.job.Priority), cmp.Compare(b.started, a.started))
}

// newer compares two lists of victims by their last.
func newer(a, b []*unit) bool {
	return len(b) > 0 && (len(a) == 0 || goesFirst(a[len(a)-1], b[len(b)-1]) < 0)
}

// countOut with 1 supposes that units have gone, and with -1 undoes that.
func countOut(units []*unit, sign int64) {
	countAsFree(units, sign)
	for _, u := range units {
		u.job.queue.use(u.job.ask, -sign)
	}
}

func countAsFree(units []*unit, sign int64) {
	for _, u := range units {
		for _, n := range u.nodes {
			n.free.AddTimes(u.job.size, sign)
		}
	}
}

// borrows is true of a queue with no guarantee as soon as it runs anything.
func (q *queue) borrows() bool {
	for r, used := range q.used {
		if used > q.guaranteed[r] && (q.named == 0 || q.named.Has(r)) {
			return true
		}
	}
	return false
}
