// Package live plays the same workloads on a real scheduler under its own preemption and under
// preemptd's, in compressed time, and scores both from the scheduler's record.
//
// Each scheduler's benchmark supplies a [Cluster] for each [Arm], and calls [Compare].
package live

import (
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
)

// Speed makes an hour of the workload pass in a minute.
const Speed = 60

// The size of the cluster.
const (
	Nodes       = workload.ContendedNodes
	GPUsPerNode = workload.ContendedGPUs
)

// Quick is how long a duration of the workload really takes.
func Quick(d time.Duration) time.Duration { return d / Speed }

// Team is a queue and its guarantee, which is of whole nodes.
type Team struct {
	Name string
	GPUs int
}

// Teams have guarantees that add up to the cluster.
func Teams() (teams []Team) {
	for _, q := range workload.Contended(0, 0).Queues {
		teams = append(teams, Team{q.Name, int(q.Guaranteed["gpu"])})
	}
	return teams
}

// Job needs GPUs on each of Nodes. If it is preempted, it must queue again by itself.
type Job struct {
	ID, Team    string
	Nodes, GPUs int
	// Runs is real time, and may reach past the end.
	Runs time.Duration
}

// Run is one start of a job, as the scheduler recorded it.
type Run struct {
	Job string
	// A gang starts when its last part does. End is zero while it runs.
	Start, End time.Time
	Preempted  bool
	// Kept is the work of a preempted run from which the next goes on.
	Kept time.Duration
}

// Cluster is a real scheduler under one kind of preemption.
type Cluster interface {
	// Submit is called when the job is due.
	Submit(Job) error
	// Record is called once, at the end.
	Record() ([]Run, error)
}

// The values of Arm.Policy: preemptd's, and then the peers'.
const (
	Default  = sim.Default
	NoWait   = "no-wait"
	Freezing = sim.Freezing

	Kueue           = "kueue"
	SlurmQOS        = "qos"
	SlurmPartitions = "partition_prio"
	Hadoop          = sim.YARN
	HadoopSelectors = "yarn-selectors"
)

// Arm is one way to run the cluster.
type Arm struct {
	Name, Policy string
	// Start returns an empty cluster, which the test's clean-up stops. Several may run at once.
	Start func(testing.TB) Cluster
}

func isPeer(policy string) bool {
	return policy != Default && policy != NoWait && policy != Freezing
}
