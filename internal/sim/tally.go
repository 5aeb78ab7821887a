package sim

import (
	"slices"
	"time"
)

// samples is how many points a timeline has after its first.
const samples = 144

// tally is what a run has counted so far. Work is in seconds of the measured resource.
type tally struct {
	work                            Work
	started, victims, repeatVictims int
	cancelled, checkpoints, rounds  int
	completed, neverStarted, moves  int
	// capacity is the room on nodes that were up, over time.
	capacity float64
	// heldIdle is the free room that gathering claims held, and gatheringNodes the nodes that had one, over time.
	heldIdle, gatheringNodes float64
	// largest is the most that any task or gang asks for.
	largest                 int64
	gangWaits, largestWaits []time.Duration
	timeline                []Sample

	// These hold until the scheduler next acts.
	up, idle, gathering     int64
	anyWaiting, anyDraining bool
}

type queueTally struct {
	below               time.Duration
	shortfall, borrowed float64
	victims             int
	// waits has one entry for each task: all the time that it was ready and not running.
	waits []time.Duration

	// These hold until the scheduler next acts.
	owed  bool
	short int64
}

// over is an amount held for a time. The conversion rounds the product, which
// keeps processors that fuse it with a sum from giving other figures.
func over(amount int64, elapsed time.Duration) float64 {
	return float64(float64(amount) * elapsed.Seconds())
}

// assess notes who is waiting for what, once the scheduler has done what it can.
func (s *simulation) assess() {
	s.tally.up, s.tally.anyWaiting, s.tally.anyDraining = 0, false, false
	for _, n := range s.nodes {
		s.tally.anyDraining = s.tally.anyDraining || len(n.drains) > 0
		if n.open() {
			s.tally.up += n.capacity[s.measure]
		}
	}
	s.assessGathering()
	for _, q := range s.leaves {
		q.tally.owed = false
		var pending int64
		for _, j := range q.jobs {
			if count := len(j.waiting) + len(j.requeued); count > 0 {
				s.tally.anyWaiting = true
				pending += int64(count) * j.ask[s.measure]
				q.tally.owed = q.tally.owed || q.entitles(q.used, j.ask)
			}
		}
		q.tally.short = max(0, min(pending, q.guaranteed[s.measure]-q.used[s.measure]))
	}
}

// assessGathering gives a node's free room to its other claims first, as the engine does.
func (s *simulation) assessGathering() {
	gathered, claimed := map[*node]int64{}, map[*node]int64{}
	for _, h := range s.holds {
		if h.gathering {
			gathered[h.node] += h.job.size[s.measure]
		} else {
			claimed[h.node] += h.job.size[s.measure]
		}
	}
	s.tally.idle, s.tally.gathering = 0, 0
	for n, amount := range gathered {
		if n.open() {
			s.tally.idle += min(amount, max(0, n.free[s.measure]-claimed[n]))
			s.tally.gathering++
		}
	}
}

func (s *simulation) advanceTo(next time.Duration) {
	elapsed := next - s.now
	s.now = next
	s.tally.capacity += over(s.tally.up, elapsed)
	s.tally.heldIdle += over(s.tally.idle, elapsed)
	s.tally.gatheringNodes += over(s.tally.gathering, elapsed)
	for _, q := range s.leaves {
		q.tally.shortfall += over(q.tally.short, elapsed)
		q.tally.borrowed += over(max(0, q.used[s.measure]-q.guaranteed[s.measure]), elapsed)
		if q.tally.owed {
			q.tally.below += elapsed
		}
	}
}

// account books the time that u has spent in its phase.
func (s *simulation) account(u *unit) {
	elapsed := s.now - u.since
	u.since = s.now
	amount, work := over(u.job.ask[s.measure], elapsed), &s.tally.work
	switch u.phase {
	case waiting:
		u.waited += elapsed
	case working:
		u.done += elapsed
		work.Useful += amount
	case collecting, starting:
		work.Starting += amount
	case restoring:
		if u.crashed {
			work.Failures += amount
		} else {
			work.Restoring += amount
		}
	case savingRoutinely:
		work.RoutineSaving += amount
	case savingWarned:
		work.Saving += amount
	case stopping:
		work.Stopping += amount
	}
}

// discard moves what u has done since its checkpoint from useful work to a loss.
func (s *simulation) discard(u *unit, loss *float64) {
	amount := over(u.job.ask[s.measure], u.done-u.saved)
	s.tally.work.Useful -= amount
	*loss += amount
	u.done = u.saved
}

func (s *simulation) countVictim(u *unit) {
	u.crashed = false
	s.tally.victims += len(u.tasks)
	u.job.queue.tally.victims += len(u.tasks)
	if u.preemptions++; u.preemptions == 2 {
		s.tally.repeatVictims += len(u.tasks)
	}
}

// countTasks is called once for each unit: when it finishes, or else at the end.
func (s *simulation) countTasks(u *unit) {
	q := u.job.queue
	q.tally.waits = append(q.tally.waits, slices.Repeat([]time.Duration{u.waited}, len(u.tasks))...)
	if u.job.Gang {
		s.tally.gangWaits = append(s.tally.gangWaits, u.waited)
	}
	if u.job.ask[s.measure] == s.tally.largest {
		s.tally.largestWaits = append(s.tally.largestWaits, u.waited)
	}
	if u.phase == finished {
		s.tally.completed += len(u.tasks)
	}
	if u.runs == 0 {
		s.tally.neverStarted += len(u.tasks)
	}
}

func (s *simulation) expectSamples() {
	for i := range samples {
		// The first waits a second, for the jobs that are there from the start.
		s.at(max(time.Second, (s.workload.Duration/samples*time.Duration(i)).Truncate(time.Second)), s.sample)
	}
}

func (s *simulation) sample() {
	sample := Sample{Hours: s.now.Hours(), LostHours: s.tally.work.Lost() / 3600}
	for _, q := range s.leaves {
		sample.Used = append(sample.Used, q.used[s.measure])
		sample.BelowGuaranteeHours += q.tally.below.Hours()
	}
	s.tally.timeline = append(s.tally.timeline, sample)
}
