package workload

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// Day is the length of the built-in workload, unless another is asked for.
const Day = 24 * time.Hour

const (
	builtinNodes = 32
	// warmUp is how long before the start jobs begin to arrive, so that the
	// cluster does not start empty. It is also the longest that a task runs.
	warmUp = 12 * time.Hour
	// taskSpread is how much the tasks of one job differ, as the sigma of a log-normal.
	taskSpread = 0.3
)

// team is one queue of the built-in workload and the habits of its users.
type team struct {
	queue      string
	guaranteed int64
	// demand is the mean number of GPUs that its jobs would use if none waited.
	demand float64
	// swing is the daily rise and fall of arrivals, as a fraction of their mean,
	// and peak is the hour of the most.
	swing, peak float64
	// gpus and tasks are each drawn from evenly.
	gpus, tasks []int64
	gang        bool
	// median and spread are those of a log-normal running time.
	median time.Duration
	spread float64
	saving Saving
}

// The guarantees add up to the cluster's 256 GPUs, and the demands to 224.
var teams = []team{
	{
		queue: "production", guaranteed: 48, demand: 32, swing: 0.8, peak: 9,
		gpus: []int64{1, 2, 2, 4}, tasks: []int64{1, 2, 4}, median: 45 * time.Minute, spread: 0.6,
		saving: Saving{true, 20 * time.Second, 30 * time.Second, 0},
	},
	{
		queue: "training", guaranteed: 96, demand: 72, swing: 0.3, peak: 16,
		gpus: []int64{8}, tasks: []int64{1, 1, 2, 2, 4}, gang: true, median: 2 * time.Hour, spread: 0.7,
		saving: Saving{true, time.Minute, 90 * time.Second, time.Hour},
	},
	{
		queue: "research", guaranteed: 64, demand: 52, swing: 0.7, peak: 14,
		gpus: []int64{1, 1, 1, 1, 2, 2, 4, 8}, tasks: []int64{1}, median: 30 * time.Minute, spread: 1.2,
		saving: Saving{true, 20 * time.Second, 30 * time.Second, 0},
	},
	{
		queue: "batch", guaranteed: 48, demand: 68, swing: 0.3, peak: 22,
		gpus: []int64{1}, tasks: []int64{8, 16, 16, 32}, median: 45 * time.Minute, spread: 0.7,
		saving: Saving{true, 10 * time.Second, 15 * time.Second, 0},
	},
}

// Builtin is a shared GPU cluster from midnight on, with no failures yet.
func Builtin(seed uint64, duration time.Duration) *Workload {
	w := &Workload{Name: "the built-in workload", Duration: duration, Measure: "gpu"}
	w.Nodes = numberedNodes(nil, builtinNodes, wire.Resources{"gpu": 8, "cpu": 96, "memory": 768})
	for i, team := range teams {
		w.Queues = append(w.Queues, wire.Queue{
			Name:  team.queue,
			Quota: wire.Quota{Guaranteed: wire.Resources{"gpu": team.guaranteed}},
		})
		w.Jobs = append(w.Jobs, team.jobs(rand.New(rand.NewPCG(seed, queueStreams+uint64(i))), duration)...)
	}
	sortBySubmission(w.Jobs)
	return w
}

// jobs draws Poisson arrivals at the peak rate and thins them to the hour's.
func (t team) jobs(random *rand.Rand, duration time.Duration) []Job {
	gpuSecondsPerJob := mean(t.gpus) * mean(t.tasks) * t.median.Seconds() * math.Exp(t.spread*t.spread/2)
	peakRate := t.demand / gpuSecondsPerJob * (1 + t.swing)
	var jobs []Job
	for at := -warmUp; ; {
		at += seconds(random.ExpFloat64() / peakRate)
		if at >= duration {
			return jobs
		}
		if random.Float64()*(1+t.swing) > 1+t.swing*math.Cos((at.Hours()-t.peak)*2*math.Pi/24) {
			continue
		}
		if job := t.job(random, at); len(job.Tasks) > 0 {
			job.ID = fmt.Sprintf("%s-%d", t.queue, len(jobs)+1)
			jobs = append(jobs, job)
		}
	}
}

// job draws one job. Of one that came before the start, only what is left remains.
func (t team) job(random *rand.Rand, at time.Duration) Job {
	gpus, tasks := pick(random, t.gpus), pick(random, t.tasks)
	job := Job{
		Queue:  t.queue,
		User:   fmt.Sprintf("%s-user-%d", t.queue, 1+random.IntN(4)),
		Submit: max(at, 0),
		Gang:   t.gang && tasks > 1,
		Size: wire.Resources{
			"gpu":    gpus,
			"cpu":    gpus * pick(random, []int64{4, 8, 12}),
			"memory": gpus * pick(random, []int64{32, 64, 96}),
		},
		Saving: t.saving,
	}
	typical := t.median.Seconds() * math.Exp(t.spread*random.NormFloat64())
	for range tasks {
		needs := typical
		if !t.gang {
			needs *= math.Exp(taskSpread*random.NormFloat64() - taskSpread*taskSpread/2)
		}
		if left := min(max(seconds(needs), time.Minute), warmUp) + min(at, 0); left > 0 {
			job.Tasks = append(job.Tasks, left)
		}
	}
	return job
}

// Hasten makes arrivals, running times and failures factor times as quick.
// Checkpoints take as long as before, except that routine ones are dropped.
func (w *Workload) Hasten(factor int64) {
	quicker := func(d time.Duration) time.Duration { return seconds(d.Seconds() / float64(factor)) }
	w.Duration = quicker(w.Duration)
	for i := range w.Jobs {
		job := &w.Jobs[i]
		job.Submit, job.Limit, job.Every = quicker(job.Submit), quicker(job.Limit), 0
		for task, needs := range job.Tasks {
			job.Tasks[task] = max(quicker(needs), time.Second)
		}
	}
	for i, failure := range w.Failures {
		w.Failures[i] = Failure{failure.Node, quicker(failure.At), quicker(failure.Until)}
	}
}

func pick(random *rand.Rand, from []int64) int64 { return from[random.IntN(len(from))] }

func mean(values []int64) float64 {
	var sum int64
	for _, value := range values {
		sum += value
	}
	return float64(sum) / float64(len(values))
}
