package sim

import (
	"cmp"
	"slices"
)

// takeNewest makes room for one unit of j as Kueue and Slurm do: it kills, at once, the newest
// borrowers that make room on a node. It returns the unit's nodes, or nil if no borrowers would do.
func (s *simulation) takeNewest(j *job) []*node {
	var leaving []*unit
	candidates := map[*node][]*unit{}
	for _, q := range s.leaves {
		for _, other := range q.jobs {
			for _, u := range other.running {
				if u.phase == stopping {
					leaving = append(leaving, u)
				} else if q != j.queue && q.borrows() {
					for _, n := range u.nodes {
						candidates[n] = append(candidates[n], u)
					}
				}
			}
		}
	}
	countAsFree(leaving, 1)
	defer countAsFree(leaving, -1)

	for _, d := range slices.Concat(j.domains...) {
		var victims []*unit
		nodes := tryEach(j, func() (best *node) {
			var newest []*unit
			for _, n := range d {
				others := slices.DeleteFunc(slices.Clone(candidates[n]), func(u *unit) bool { return slices.Contains(victims, u) })
				if these, enough := newestOn(n, j, others); enough && (best == nil || newer(these, newest)) {
					best, newest = n, these
				}
			}
			countOut(newest, 1)
			victims = append(victims, newest...)
			return best
		})
		if countOut(victims, -1); len(nodes) == j.Width() {
			for _, u := range victims {
				s.kill(u)
			}
			return nodes
		}
	}
	return nil
}

// newestOn takes candidates in order until n has room for a container of j, and then spares those that it can.
func newestOn(n *node, j *job, candidates []*unit) (victims []*unit, enough bool) {
	fits := func() bool { return n.takesWork() && n.shortOf(j.size) == 0 }
	slices.SortStableFunc(candidates, goesFirst)
	for _, u := range slices.Compact(candidates) {
		if !fits() && u.job.queue.borrows() {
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
