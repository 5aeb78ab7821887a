package workload

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// The size of the Contended cluster.
const (
	ContendedNodes = 16
	ContendedGPUs  = 8
)

// contendedTeams' guarantees are whole nodes, and add up to the cluster's 128 GPUs. Their demands
// add up to 108, and the jobs that never end bring 24 more.
var contendedTeams = []team{
	{
		queue: "training", guaranteed: 48, demand: 36, swing: 0.3, peak: 4,
		gpus: []int64{8}, tasks: []int64{1, 1, 2, 2, 4}, gang: true, median: time.Hour, spread: 0.7,
	},
	{
		queue: "research", guaranteed: 40, demand: 26, swing: 0.7, peak: 9,
		gpus: []int64{1, 1, 2, 2, 4, 8}, tasks: []int64{1}, median: 30 * time.Minute, spread: 1,
	},
	{
		queue: "production", guaranteed: 24, demand: 16, swing: 0.8, peak: 6,
		gpus: []int64{1, 2, 2, 4}, tasks: []int64{1, 2}, median: 45 * time.Minute, spread: 0.6,
	},
	{
		queue: "batch", guaranteed: 16, demand: 30, swing: 0.3, peak: 0,
		gpus: []int64{1, 2, 4}, tasks: []int64{2, 4, 8}, median: time.Hour, spread: 0.7,
	},
}

// endlessGPUs are the sizes of the last team's jobs that never end. They come in the first hour.
var endlessGPUs = []int64{1, 1, 2, 4, 8, 8}

// Contended is a busy cluster that is small enough to be played on a real scheduler.
// Its only resource is GPUs, and each job is one task or one gang.
func Contended(seed uint64, duration time.Duration) *Workload {
	w := &Workload{Name: "the contended workload", Duration: duration, Measure: "gpu"}
	w.Nodes = numberedNodes(nil, ContendedNodes, wire.Resources{"gpu": ContendedGPUs})
	for i, team := range contendedTeams {
		w.Queues = append(w.Queues, wire.Queue{Name: team.queue, Quota: wire.Quota{Guaranteed: wire.Resources{"gpu": team.guaranteed}}})
		for _, job := range team.jobs(rand.New(rand.NewPCG(seed, queueStreams+uint64(i))), duration) {
			for first := 0; first < len(job.Tasks); first += job.Width() {
				part := job
				part.ID, part.Tasks = fmt.Sprint(job.ID, "-", first+1), job.Tasks[first:first+job.Width()]
				part.Size = wire.Resources{"gpu": job.Size["gpu"]}
				w.Jobs = append(w.Jobs, part)
			}
		}
	}
	random, borrower := rand.New(rand.NewPCG(seed, cardStream)), contendedTeams[len(contendedTeams)-1].queue
	for i, gpus := range endlessGPUs {
		w.Jobs = append(w.Jobs, Job{
			ID: fmt.Sprint(borrower, "-endless-", i+1), Queue: borrower, User: borrower + "-user-1",
			Submit: seconds(random.Float64() * 3600), Tasks: []time.Duration{2 * duration}, Size: wire.Resources{"gpu": gpus},
		})
	}
	sortBySubmission(w.Jobs)
	return w
}
