package sim

import (
	"slices"
	"time"
)

// Result is what came of one run. Work is in hours of the measured resource.
type Result struct {
	Policy string `json:"policy"`
	Figures
	// CapacityHours is the room on the nodes while they were up.
	CapacityHours float64 `json:"capacityHours"`
	Work          Work    `json:"workHours"`
	// GatheringNodeHours adds up, over the nodes, the time for which one had a gathering claim.
	GatheringNodeHours float64 `json:"gatheringNodeHours"`

	Tasks             int `json:"tasks"`
	TasksCompleted    int `json:"tasksCompleted"`
	TasksNeverStarted int `json:"tasksNeverStarted"`
	ContainersStarted int `json:"containersStarted"`
	Victims           int `json:"victims"`
	WarningsCancelled int `json:"warningsCancelled"`
	Checkpoints       int `json:"checkpoints"`
	// Moves counts the victims that restarted in room that was held for them.
	Moves int `json:"moves"`
	// Rounds counts those that were not skipped.
	Rounds int `json:"rounds"`

	Queues   []QueueResult `json:"queues"`
	Timeline []Sample      `json:"-"`
}

// Figures are those by which policies are compared.
type Figures struct {
	// UsefulUtilisation is the fraction of the capacity that did work which was kept.
	UsefulUtilisation float64 `json:"usefulUtilisation"`
	// LostHours is all that preemption cost: see Work.Lost.
	LostHours float64 `json:"lostHours"`
	// BelowGuaranteeHours adds up, over the queues, the time for which one waited
	// for a task or gang that would have fitted in its guarantee.
	BelowGuaranteeHours float64 `json:"belowGuaranteeHours"`
	// ShortfallHours is the guaranteed room that queues wanted and did not have,
	// whether or not a whole task or gang would have fitted in it.
	ShortfallHours    float64 `json:"shortfallHours"`
	WaitMedianSeconds float64 `json:"waitMedianSeconds"`
	WaitP99Seconds    float64 `json:"waitP99Seconds"`
	VictimsPerStart   float64 `json:"victimsPerStart"`
	// RepeatVictims is how many tasks were preempted more than once.
	RepeatVictims float64 `json:"repeatVictims"`
	// HeldIdleHours is the room that stood free while a gathering claim held it.
	HeldIdleHours float64 `json:"heldIdleHours"`
	// GangWaitSeconds is the mean wait of the gangs, and LargestWaitSeconds that of the tasks or gangs that ask for most.
	GangWaitSeconds    float64 `json:"gangWaitSeconds"`
	LargestWaitSeconds float64 `json:"largestWaitSeconds"`
	// FailureHours is Work.Failures.
	FailureHours float64 `json:"failureHours"`
}

// Work divides up all the time for which containers held room.
type Work struct {
	// Useful includes the progress of tasks that were unfinished at the end.
	Useful float64 `json:"useful"`
	// Discarded is what victims had done since their last checkpoint.
	Discarded float64 `json:"discarded"`
	// Stopping is the time from a kill until the container has gone.
	Stopping float64 `json:"stopping"`
	// Saving and Restoring are those that a preemption caused. Restoring includes the start delay.
	Saving    float64 `json:"saving"`
	Restoring float64 `json:"restoring"`
	// Failures is what was discarded and restored because a node failed.
	Failures      float64 `json:"failures"`
	RoutineSaving float64 `json:"routineSaving"`
	// Starting is the start delay of each task's first run.
	Starting float64 `json:"starting"`
}

// Lost is the part of w that preemption cost.
func (w Work) Lost() float64 { return w.Discarded + w.Stopping + w.Saving + w.Restoring }

// QueueResult is how one leaf queue fared.
type QueueResult struct {
	Queue               string  `json:"queue"`
	Guaranteed          int64   `json:"guaranteed"`
	BelowGuaranteeHours float64 `json:"belowGuaranteeHours"`
	ShortfallHours      float64 `json:"shortfallHours"`
	WaitMedianSeconds   float64 `json:"waitMedianSeconds"`
	WaitP99Seconds      float64 `json:"waitP99Seconds"`
	Victims             int     `json:"victims"`
	// BorrowedHours is what it used beyond its guarantee.
	BorrowedHours float64 `json:"borrowedHours"`
}

// Sample is one moment of a run. Its losses are totals up to then.
type Sample struct {
	Hours                          float64
	LostHours, BelowGuaranteeHours float64
	// Used is in the order of Result.Queues.
	Used []int64
}

func (s *simulation) result() *Result {
	r := &Result{Policy: s.Policy.Name}
	var waits []time.Duration
	for _, q := range s.leaves {
		for _, j := range q.jobs {
			for _, u := range slices.Concat(j.running, j.waiting, j.requeued) {
				s.account(u)
				s.countTasks(u)
			}
			for _, u := range j.running {
				s.tellOfRun(u, u.phase == stopping)
			}
		}
		queue := QueueResult{
			Queue:               q.spec.Name,
			Guaranteed:          q.guaranteed[s.measure],
			BelowGuaranteeHours: q.tally.below.Hours(),
			ShortfallHours:      q.tally.shortfall / 3600,
			Victims:             q.tally.victims,
			BorrowedHours:       q.tally.borrowed / 3600,
		}
		queue.WaitMedianSeconds, queue.WaitP99Seconds = medianAndP99(q.tally.waits)
		r.Queues = append(r.Queues, queue)
		r.BelowGuaranteeHours += queue.BelowGuaranteeHours
		r.ShortfallHours += queue.ShortfallHours
		waits = append(waits, q.tally.waits...)
	}
	s.sample()

	t, work := &s.tally, s.tally.work
	r.Work = Work{
		Useful: work.Useful / 3600, Discarded: work.Discarded / 3600, Stopping: work.Stopping / 3600,
		Saving: work.Saving / 3600, Restoring: work.Restoring / 3600,
		Failures: work.Failures / 3600, RoutineSaving: work.RoutineSaving / 3600, Starting: work.Starting / 3600,
	}
	r.CapacityHours, r.LostHours = t.capacity/3600, work.Lost()/3600
	r.HeldIdleHours, r.GatheringNodeHours = t.heldIdle/3600, t.gatheringNodes/3600
	r.GangWaitSeconds, r.LargestWaitSeconds = meanSeconds(t.gangWaits), meanSeconds(t.largestWaits)
	r.FailureHours, r.Moves = r.Work.Failures, t.moves
	r.UsefulUtilisation = work.Useful / max(t.capacity, 1)
	r.WaitMedianSeconds, r.WaitP99Seconds = medianAndP99(waits)
	r.VictimsPerStart, r.RepeatVictims = float64(t.victims)/float64(max(t.started, 1)), float64(t.repeatVictims)
	r.Tasks, r.TasksCompleted, r.TasksNeverStarted = len(waits), t.completed, t.neverStarted
	r.ContainersStarted, r.Victims, r.WarningsCancelled = t.started, t.victims, t.cancelled
	r.Checkpoints, r.Rounds, r.Timeline = t.checkpoints, t.rounds, t.timeline
	return r
}

func meanSeconds(waits []time.Duration) (mean float64) {
	for _, wait := range waits {
		mean += wait.Seconds()
	}
	return mean / float64(max(len(waits), 1))
}

// medianAndP99 are by nearest rank, in seconds. It sorts waits.
func medianAndP99(waits []time.Duration) (median, p99 float64) {
	if len(waits) == 0 {
		return 0, 0
	}
	slices.Sort(waits)
	rank := func(percent int) float64 { return waits[(len(waits)*percent+99)/100-1].Seconds() }
	return rank(50), rank(99)
}
