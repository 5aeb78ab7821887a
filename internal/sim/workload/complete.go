package workload

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

// maxQueues bounds the queues that are made up from a file's names.
const maxQueues = 5000

// complete works out whatever the user left unstated, and notes each assumption.
func (w *Workload) complete() error {
	if w.Duration == 0 {
		for _, job := range w.Jobs {
			w.Duration = min(max(w.Duration, job.Submit+job.Tasks[0]), MaxDuration)
		}
	}
	w.Jobs = slices.DeleteFunc(w.Jobs, func(job Job) bool { return job.Submit >= w.Duration })
	if len(w.Jobs) == 0 {
		return fmt.Errorf("no job runs in the %s that are simulated", wire.Duration(w.Duration))
	}
	if len(w.Nodes) == 0 {
		w.assumeNodes()
	}
	if err := w.dropOversized(); err != nil {
		return err
	}
	if w.Measure == "" {
		w.Measure = w.likelyMeasure()
	}
	if len(w.Queues) == 0 {
		return w.assumeQueues()
	}
	resources := w.Resources()
	for _, queue := range w.Queues {
		for _, name := range slices.Sorted(maps.Keys(queue.Guaranteed)) {
			if queue.Guaranteed[name] > 0 && !slices.Contains(resources, name) {
				return fmt.Errorf("queue %q is guaranteed %s, and the nodes have only %s", queue.Name, name, strings.Join(resources, ", "))
			}
		}
	}
	return nil
}

func (w *Workload) note(format string, values ...any) {
	w.Notes = append(w.Notes, fmt.Sprintf(format, values...))
}

func (c *Cluster) leaves() []string {
	parents := map[string]bool{}
	for _, queue := range c.Queues {
		parents[queue.Parent] = true
	}
	var names []string
	for _, queue := range c.Queues {
		if !parents[queue.Name] {
			names = append(names, queue.Name)
		}
	}
	return names
}

// largestTask is the most that any task asks for of each resource.
func (w *Workload) largestTask() wire.Resources {
	largest := wire.Resources{}
	for _, job := range w.Jobs {
		for name, amount := range job.Size {
			largest[name] = max(largest[name], amount)
		}
	}
	return largest
}

// likelyMeasure prefers GPUs, and then processors, among what the jobs ask for.
func (w *Workload) likelyMeasure() string {
	names := slices.Sorted(maps.Keys(w.largestTask()))
	for _, part := range []string{"gpu", "cpu", "core"} {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(name), part) }); i >= 0 {
			return names[i]
		}
	}
	return names[0]
}

// assumeNodes makes a cluster that is busy but not swamped: its nodes are as
// large as the largest task, and have room at nine in ten arrivals.
func (w *Workload) assumeNodes() {
	size, count := w.largestTask(), 1
	for name, amount := range size {
		count = max(count, int(math.Ceil(float64(w.demandAtArrivals(name, 90))/float64(amount))))
	}
	for _, job := range w.Jobs {
		count = max(count, job.Width())
	}
	w.Nodes = numberedNodes(nil, min(count, MaxNodes), size)
	w.note("No nodes were stated, so assumed --nodes %d:%s.", len(w.Nodes), phrase.Resources(size, ","))
}

// demandAtArrivals is a percentile of how much of a resource would be in use
// just after each arrival, if no job ever waited.
func (w *Workload) demandAtArrivals(name string, percent int) int64 {
	end := func(job *Job) time.Duration { return job.Submit + job.Tasks[0] }
	ask := func(job *Job) int64 { return job.Size[name] * int64(len(job.Tasks)) }
	byEnd := make([]*Job, len(w.Jobs))
	for i := range w.Jobs {
		byEnd[i] = &w.Jobs[i]
	}
	slices.SortFunc(byEnd, func(a, b *Job) int { return cmp.Compare(end(a), end(b)) })
	var demand int64
	demands := make([]int64, len(w.Jobs))
	for i := range w.Jobs {
		for ; end(byEnd[0]) <= w.Jobs[i].Submit; byEnd = byEnd[1:] {
			demand -= ask(byEnd[0])
		}
		demand += ask(&w.Jobs[i])
		demands[i] = demand
	}
	slices.Sort(demands)
	return demands[(len(demands)-1)*percent/100]
}

// assumeQueues divides the measured resource among the queues that the jobs
// name, in proportion to the work that each asks for.
func (w *Workload) assumeQueues() error {
	work := map[string]float64{}
	var all float64
	for _, job := range w.Jobs {
		asked := float64(float64(job.Size[w.Measure]*int64(len(job.Tasks))) * min(job.Tasks[0], w.Duration-job.Submit).Seconds())
		work[job.Queue] += asked
		all += asked
	}
	if len(work) > maxQueues {
		return fmt.Errorf("the jobs name %d queues, and at most %d are allowed", len(work), maxQueues)
	}
	if all == 0 {
		return fmt.Errorf("work cannot be measured in %q, which no job asks for", w.Measure)
	}
	if len(work) == 1 {
		w.note("All the jobs are in one queue, so none can take room back from another.")
	}
	capacity := float64(w.Capacity(w.Measure))
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(work)) {
		guaranteed := wire.Resources{w.Measure: int64(capacity * work[name] / all)}
		w.Queues = append(w.Queues, wire.Queue{Name: name, Quota: wire.Quota{Guaranteed: guaranteed}})
		flags = append(flags, fmt.Sprintf("--queue %s:%s", name, phrase.Resources(guaranteed, ",")))
	}
	w.note("No queues were stated, so each is guaranteed its part of the work: %s.", strings.Join(flags, " "))
	return nil
}

// dropOversized leaves out the jobs that could not start on the empty cluster.
// They would wait for ever under every policy, and hide the differences.
func (w *Workload) dropOversized() error {
	room := map[string]int64{}
	var dropped []string
	w.Jobs = slices.DeleteFunc(w.Jobs, func(job Job) bool {
		size := phrase.Resources(job.Size, ",")
		if _, known := room[size]; !known {
			room[size] = w.roomFor(job.Size)
		}
		oversized := room[size] < int64(job.Width())
		if oversized {
			dropped = append(dropped, fmt.Sprintf("%q (%d of %s)", job.ID, job.Width(), size))
		}
		return oversized
	})
	if len(w.Jobs) == 0 {
		return fmt.Errorf("no job fits on the nodes, which have %s; the first is %s", strings.Join(w.Resources(), ", "), dropped[0])
	}
	if len(dropped) > 0 {
		w.note("Left out %s too large for the empty cluster, first %s.", phrase.Count(len(dropped), "job"), dropped[0])
	}
	return nil
}

// roomFor is how many tasks of one size the empty cluster holds.
func (c *Cluster) roomFor(size wire.Resources) int64 {
	var total int64
	for _, node := range c.Nodes {
		holds := int64(MaxTasks)
		for name, amount := range size {
			holds = min(holds, node.Capacity[name]/amount)
		}
		if !node.Unschedulable {
			total += holds
		}
	}
	return total
}
