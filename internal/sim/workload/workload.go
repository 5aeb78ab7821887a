// Package workload is what a simulation runs: a cluster, its jobs and its node
// failures. All of it is fixed before any policy is tried, so each meets the same.
package workload

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Workload is a cluster and what happens on it. Times count from the start of
// the simulation, in whole seconds.
type Workload struct {
	// Name says where the jobs come from.
	Name string
	Cluster
	// Jobs are in order of submission.
	Jobs     []Job
	Failures []Failure
	// DrainNotice is how long before each failure the scheduler knows of it, which makes it a drain.
	DrainNotice time.Duration
	// Layout is the one that Arrange was given.
	Layout   Layout
	Duration time.Duration
	// Measure is the resource in which work and utilisation are counted.
	Measure string
	// Notes tell the user what was assumed or left out.
	Notes []string
}

// Job is a number of tasks of one size.
type Job struct {
	ID, Queue, User string
	Priority        int64
	Submit          time.Duration
	// Tasks holds the running time that each task needs. A gang's are all equal.
	Tasks []time.Duration
	// Gang is set when the tasks run all together or not at all.
	Gang bool
	// Size is that of one task.
	Size wire.Resources
	// Limit is the longest that its owner says one run will take, or 0 for no limit.
	Limit time.Duration
	Saving
	Placement
}

// Saving says how a job checkpoints.
type Saving struct {
	// Checkpointable is set when it saves on a warning, under a policy with checkpointing apps.
	Checkpointable bool
	// Save and Restore are the times to write and to load a checkpoint.
	Save, Restore time.Duration
	// Every is the work between routine checkpoints under every policy, or 0 for none.
	Every time.Duration
}

// Width is how many of the job's tasks start and stop as one.
func (j *Job) Width() int {
	if j.Gang {
		return len(j.Tasks)
	}
	return 1
}

// Failure takes one node, by index, out of the cluster from At until Until.
type Failure struct {
	Node      int
	At, Until time.Duration
}

// The random streams of one seed. Each queue of the built-in workload has its
// own, so that a longer simulation begins like a shorter one.
const (
	cardStream     = 0
	queueStreams   = 1
	failureStreams = 1 << 32
)

// AddFailures makes each node fail at random, once in every interval on
// average, for 30 minutes to 2 hours. An interval of 0 means never.
func (w *Workload) AddFailures(seed uint64, interval time.Duration) {
	if interval == 0 {
		return
	}
	for node := range w.Nodes {
		random := rand.New(rand.NewPCG(seed, failureStreams+uint64(node)))
		for up := time.Duration(0); ; {
			lasts := random.ExpFloat64() * interval.Seconds()
			if lasts >= (w.Duration - up).Seconds() {
				break
			}
			at := up + seconds(lasts)
			up = at + 30*time.Minute + seconds(random.Float64()*90*60)
			w.Failures = append(w.Failures, Failure{node, at, up})
		}
	}
}

// AssumeLimits gives each job that has no time limit one of factor times its longest task.
func (w *Workload) AssumeLimits(factor float64) {
	for i := range w.Jobs {
		job := &w.Jobs[i]
		job.Limit = cmp.Or(job.Limit, seconds(min(factor*slices.Max(job.Tasks).Seconds(), MaxDuration.Seconds())))
	}
}

// Skip moves the jobs earlier. Of one that now comes before the start, only what is left remains.
func (w *Workload) Skip(from time.Duration) {
	for i := range w.Jobs {
		job := &w.Jobs[i]
		for task := range job.Tasks {
			job.Tasks[task] -= max(0, from-job.Submit)
		}
		job.Tasks = slices.DeleteFunc(job.Tasks, func(left time.Duration) bool { return left <= 0 })
		if job.Limit > 0 {
			job.Limit = max(time.Second, job.Limit-max(0, from-job.Submit))
		}
		job.Submit = max(0, job.Submit-from)
	}
	w.Jobs = slices.DeleteFunc(w.Jobs, func(job Job) bool { return len(job.Tasks) == 0 })
}

// TaskCount is the number of tasks in all jobs.
func (w *Workload) TaskCount() int {
	count := 0
	for i := range w.Jobs {
		count += len(w.Jobs[i].Tasks)
	}
	return count
}

func sortBySubmission(jobs []Job) {
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(a.Submit, b.Submit) })
}

func seconds(count float64) time.Duration { return time.Duration(count+0.5) * time.Second }
