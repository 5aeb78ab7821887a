package sim

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

type job struct {
	*workload.Job
	queue *queue
	// size is that of one container, and ask that of one unit.
	size, ask resource.Vector
	// shape is the same for jobs whose units need the same room.
	shape int
	// domains has a list for each kind of card that it can use.
	domains [][]domain
	// waiting is in order of waiting time, longest first.
	waiting, running []*unit
	// requeued are victims that may not start again yet.
	requeued []*unit
	// claimed is how many of its waiting containers have room held for them.
	claimed int
	// collects is set for a gang whose members start one by one, and whole is since when they have all worked, or never.
	collects bool
	whole    time.Duration
}

// phase is what a unit is doing.
type phase int

const (
	waiting phase = iota
	// collecting holds its room while it waits for the rest of its gang.
	collecting
	// starting is a first start, and restoring any later one with the loading of its checkpoint.
	starting
	restoring
	working
	savingRoutinely
	savingWarned
	stopping
	finished
)

// unit is what starts and stops as one: a task, or a whole gang.
type unit struct {
	job *job
	// tasks has one name for each container; containers and nodes are those of this run.
	tasks, containers []string
	nodes             []*node
	// needs is all its work, done what it has done, and saved what a checkpoint holds.
	needs, done, saved time.Duration

	phase phase
	// since is when the phase began, and changes counts phases, to void old timers.
	since   time.Duration
	changes int

	started, waited time.Duration
	// resumed is what was saved when this run started.
	resumed time.Duration
	// endsBy is when this run's time limit is up.
	endsBy            time.Duration
	runs, preemptions int
	// crashed is set when a failure, not a preemption, ended its last run.
	crashed bool
	// upper is set while it runs in the tier that cannot be preempted.
	upper bool
	// askedIn is the last decision that asked it to checkpoint.
	askedIn int64
}

func (s *simulation) expectJobs() error {
	leaves := map[string]*queue{}
	for _, q := range s.leaves {
		leaves[q.spec.Name] = q
	}
	shapes, domains := map[string]int{}, map[string][][]domain{}
	for i := range s.workload.Jobs {
		spec := &s.workload.Jobs[i]
		j := &job{Job: spec, queue: leaves[spec.Queue], size: s.vector(spec.Size), ask: s.vector(nil)}
		if j.queue == nil {
			return fmt.Errorf("job %q is in %q, which is not a leaf queue", spec.ID, spec.Queue)
		}
		if s.Scheduler.Heartbeats && j.Width() > 1 {
			j.Job, j.collects, j.whole = new(*spec), true, never
			j.Gang = false
		}
		j.ask.AddTimes(j.size, int64(j.Width()))
		where := fmt.Sprint(j.InOneRack, j.Cards)
		if domains[where] == nil {
			domains[where] = s.domainsOf(j.Placement)
		}
		key := fmt.Sprint(j.size, j.Width(), where)
		if _, known := shapes[key]; !known {
			shapes[key] = len(shapes)
		}
		j.shape, j.domains = shapes[key], domains[where]
		s.tally.largest = max(s.tally.largest, j.ask[s.measure])
		s.at(spec.Submit, func() { s.arrive(j) })
	}
	return nil
}

func (s *simulation) arrive(j *job) {
	for first := 0; first < len(j.Tasks); first += j.Width() {
		u := &unit{job: j, needs: j.Tasks[first], since: s.now}
		for task := range j.Width() {
			u.tasks = append(u.tasks, fmt.Sprintf("task-%d", first+task+1))
		}
		j.waiting = append(j.waiting, u)
	}
	q := j.queue
	place := sort.Search(len(q.jobs), func(i int) bool { return q.jobs[i].Priority < j.Priority })
	q.jobs = slices.Insert(q.jobs, place, j)
	s.jobByID[j.ID], s.changed = j, true
}

// enter accounts for the phase that ends and begins another.
func (s *simulation) enter(u *unit, next phase) {
	s.account(u)
	u.phase = next
	u.changes++
}

// after calls then once delay has passed, unless u has left its phase by then.
func (s *simulation) after(u *unit, delay time.Duration, then func(*unit)) {
	changes := u.changes
	s.at(s.now+delay, func() {
		if u.changes == changes {
			then(u)
		}
	})
}

// start runs a waiting unit, with one container on each of nodes.
func (s *simulation) start(u *unit, nodes []*node) {
	j := u.job
	// Moving those ahead of it costs nothing when it is the first, as it nearly always is.
	copy(j.waiting[1:], j.waiting[:slices.Index(j.waiting, u)])
	j.waiting, j.running = j.waiting[1:], append(j.running, u)
	u.nodes, u.containers, u.started, u.resumed = nodes, nil, s.now, u.saved
	u.runs++
	for i, n := range nodes {
		id := fmt.Sprintf("%s/%s/%d", j.ID, u.tasks[i], u.runs)
		u.containers, s.containers[id] = append(u.containers, id), u
		n.free.Sub(j.size)
	}
	j.queue.use(j.ask, 1)
	s.tally.started += len(nodes)
	s.changed = true
	if j.collects {
		s.collect(u)
	} else {
		s.begin(u)
	}
}

func (s *simulation) begin(u *unit) {
	u.endsBy = s.now + s.timeLimit(u)
	switch delay := s.startUp(u); {
	case delay == 0 && u.saved == 0:
		s.work(u)
	case u.runs == 1:
		s.enter(u, starting)
		s.after(u, delay, s.work)
	default:
		s.enter(u, restoring)
		s.after(u, delay, s.work)
	}
}

// startUp is how long the unit's next run takes before it works.
func (s *simulation) startUp(u *unit) time.Duration {
	if u.saved == 0 {
		return s.Scheduler.StartDelay
	}
	return s.Scheduler.StartDelay + u.job.Restore
}

// timeLimit is that of the unit's next run. It is never less than the run needs,
// so the same work is done with limits and without.
func (s *simulation) timeLimit(u *unit) time.Duration {
	left := u.needs - u.saved
	needs := (s.startUp(u) + left).Seconds()
	if every := u.job.Every; every > 0 {
		needs += float64(float64((left-1)/every) * u.job.Save.Seconds())
	}
	return max(u.job.Limit, time.Duration(min(needs, workload.MaxDuration.Seconds()))*time.Second)
}

func (s *simulation) work(u *unit) {
	s.enter(u, working)
	if left, every := u.needs-u.done, u.job.Every; every == 0 || left <= every {
		s.after(u, left, s.finish)
	} else {
		s.after(u, every, func(u *unit) { s.save(u, savingRoutinely) })
	}
}

func (s *simulation) save(u *unit, why phase) {
	s.enter(u, why)
	s.after(u, u.job.Save, s.endSave)
}

// endSave exits if the room is still wanted, and otherwise works on.
func (s *simulation) endSave(u *unit) {
	u.saved, s.rounds.stale = u.done, true
	s.tally.checkpoints += len(u.tasks)
	for i, task := range u.tasks {
		checkpoint := wire.Checkpoint{
			CheckpointID: fmt.Sprintf("%s@%s", u.containers[i], wire.Duration(u.saved)),
			DurationMs:   u.job.Save.Milliseconds(),
			TakenAt:      s.clock(s.now),
		}
		s.reports = append(s.reports, func(ctx context.Context) error {
			return s.Service.RecordCheckpoint(ctx, u.job.ID, task, checkpoint)
		})
	}
	if u.askedIn != 0 && u.askedIn == s.rounds.applied {
		s.exit(u)
	} else {
		s.work(u)
	}
}

// askToSave is what a checkpointing app does with a warning.
func (s *simulation) askToSave(u *unit) {
	u.askedIn = s.rounds.applied
	switch u.phase {
	case starting, restoring:
		s.exit(u)
	case working:
		s.save(u, savingWarned)
	}
}

// exit gives up the room of a unit that has nothing unsaved. Like one that
// completes, it is gone at once.
func (s *simulation) exit(u *unit) {
	s.countVictim(u)
	s.vacate(u, waiting, wire.OutcomePreempted)
}

// kill stops a unit. The rest of a gang is no use without the victim, and goes too.
func (s *simulation) kill(u *unit) {
	if u.phase == stopping {
		return
	}
	s.enter(u, stopping)
	s.discard(u, &s.tally.work.Discarded)
	s.countVictim(u)
	u.job.queue.use(u.job.ask, -1)
	s.changed = true
	s.after(u, s.Scheduler.KillDelay, func(u *unit) { s.vacate(u, waiting, wire.OutcomePreempted) })
	s.breakUp(u.job)
}

func (s *simulation) crash(u *unit) {
	if u.phase == stopping {
		s.vacate(u, waiting, wire.OutcomePreempted)
		return
	}
	s.vacate(u, waiting, wire.OutcomeFailed)
	s.discard(u, &s.tally.work.Failures)
	u.crashed = true
}

func (s *simulation) finish(u *unit) {
	s.vacate(u, finished, wire.OutcomeCompleted)
	s.countTasks(u)
	if j := u.job; len(j.waiting)+len(j.running)+len(j.requeued) == 0 {
		j.queue.jobs = slices.DeleteFunc(j.queue.jobs, func(other *job) bool { return other == j })
		delete(s.jobByID, j.ID)
	}
}

// vacate ends the unit's containers and frees their room.
func (s *simulation) vacate(u *unit, next phase, how wire.OutcomeType) {
	j := u.job
	if u.phase != stopping {
		j.queue.use(j.ask, -1)
	}
	s.enter(u, next)
	u.upper = false
	s.tellOfRun(u, how == wire.OutcomePreempted)
	for i, id := range u.containers {
		u.nodes[i].free.Add(j.size)
		delete(s.containers, id)
		s.reports = append(s.reports, func(ctx context.Context) error {
			return s.Service.ReportOutcome(ctx, j.ID, id, wire.Outcome{Outcome: how, Task: u.tasks[i]})
		})
	}
	j.running = slices.DeleteFunc(j.running, func(other *unit) bool { return other == u })
	if how == wire.OutcomePreempted && s.Scheduler.RequeueDelay > 0 {
		j.requeued = append(j.requeued, u)
		s.after(u, s.Scheduler.RequeueDelay, func(u *unit) {
			j.requeued, j.waiting, s.changed = j.requeued[1:], append(j.waiting, u), true
		})
	} else if next == waiting {
		j.waiting = append(j.waiting, u)
	}
	if s.changed = true; next == waiting {
		s.breakUp(j)
	}
}

func (s *simulation) tellOfRun(u *unit, preempted bool) {
	if u.job.collects {
		s.tellOfGang(u.job, preempted)
	} else if s.Ran != nil {
		s.Ran(Stint{Job: u.job.ID, Start: u.started, End: s.now, Preempted: preempted, Kept: u.saved - u.resumed})
	}
}
