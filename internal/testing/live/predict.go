package live

import (
	"context"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

// These are about what the wrapper takes to start a job or restore it, and CRIU to freeze it, as the workload feels it.
const (
	wrapperTime = 90 * time.Second
	freezeTime  = time.Minute
)

func workloadOf(seed uint64, hours float64) *workload.Workload {
	w := workload.Contended(seed, time.Duration(hours*float64(time.Hour)))
	for i := range w.Jobs {
		w.Jobs[i].Saving = workload.Saving{Save: freezeTime}
	}
	return w
}

// These are the paces of the benchmarks, as the workload feels them.
const (
	// KubeInterval cannot shrink with the workload, or a round would take longer than it.
	// Nor can the second for which Kueue gathers changes before it retries what waits.
	KubeInterval = 30 * time.Second
	// HadoopInterval is Hadoop's default. The plug-in's rounds and the heartbeats are slower than theirs, to save CPU.
	HadoopInterval = 3 * time.Second
	PluginInterval = 9 * time.Second
	Heartbeat      = 3 * time.Second
)

// models have each scheduler's delays as the workload feels them.
var models = map[string]sim.Scheduler{
	// A pod runs about half a second after it is let in.
	"Kueue": {Admits: true, Interval: KubeInterval, Cycle: time.Minute, StartDelay: 30 * time.Second, KillDelay: 15 * time.Second, NoReservations: true},
	// Slurm schedules once a second at most, takes about as long to end a job, and keeps a requeued one pending for six.
	// Each step of the bridge waits for a round and for a pass. A job that freezes asks for eleven seconds.
	"Slurm": {
		Interval: 90 * time.Second, KillDelay: time.Minute, Cycle: time.Minute, RequeueDelay: 6 * time.Minute,
		LeastGrace: 11 * time.Minute, NoReservations: true,
	},
	"YARN": {Heartbeats: true, Interval: PluginInterval, KillDelay: Heartbeat, Cycle: Heartbeat, RequeueDelay: Heartbeat},
}

func (r *Results) predict(ctx context.Context) error {
	for i := range r.Arms {
		arm := &r.Arms[i]
		for _, seed := range r.Seeds {
			predicted, err := predict(ctx, workloadOf(seed, r.Hours), arm.Policy, models[r.Scheduler])
			if err != nil {
				return err
			}
			arm.Predicted = append(arm.Predicted, predicted)
		}
	}
	return nil
}

// predict scores the simulator's record as it would a real scheduler's.
func predict(ctx context.Context, w *workload.Workload, policy string, model sim.Scheduler) (Score, error) {
	var stints []sim.Stint
	// A scheduler's record of a run begins after its own delay, and before the wrapper's.
	unrecorded := model.StartDelay
	switch policy {
	case Freezing:
		model.StartDelay += wrapperTime
	case Hadoop, HadoopSelectors:
		model.Interval = HadoopInterval
	}
	options := sim.Options{Policy: simulated(policy), Scheduler: model, Ran: func(stint sim.Stint) {
		stint.Start = min(stint.Start+unrecorded, stint.End)
		stints = append(stints, stint)
	}}
	if _, err := sim.Run(ctx, w, options); err != nil {
		return Score{}, err
	}
	return score(w, stints)
}

func simulated(name string) sim.Policy {
	switch name {
	case Kueue:
		return sim.Policy{Name: name, Newest: true, Search: sim.InOnePass}
	case SlurmQOS:
		return sim.Policy{Name: name, Newest: true, Search: sim.ByQOS}
	case SlurmPartitions:
		return sim.Policy{Name: name, Newest: true, Search: sim.ByPartition}
	case HadoopSelectors:
		return sim.Policy{Name: name, Newest: true, Search: sim.OnReservedNodes, Settings: simulated(Hadoop).Settings}
	case NoWait:
		return sim.Policy{Name: name, Settings: &wire.PolicyPatch{MaxWait: new(wire.Duration(0))}}
	}
	policies := sim.Policies()
	return policies[slices.IndexFunc(policies, func(p sim.Policy) bool { return p.Name == name })]
}
