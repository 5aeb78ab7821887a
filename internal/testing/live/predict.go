package live

import (
	"context"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

// freezeTime is about what the wrapper and CRIU take each way, as the workload feels it.
const freezeTime = 2 * time.Minute

func workloadOf(seed uint64, hours float64) *workload.Workload {
	w := workload.Contended(seed, time.Duration(hours*float64(time.Hour)))
	for i := range w.Jobs {
		w.Jobs[i].Saving = workload.Saving{Save: freezeTime, Restore: freezeTime}
	}
	return w
}

// predict scores the simulator's record as it would a real scheduler's.
func predict(ctx context.Context, w *workload.Workload, policy string, model sim.Scheduler) (Score, error) {
	var stints []sim.Stint
	options := sim.Options{Policy: simulated(policy), Scheduler: model, Ran: func(stint sim.Stint) { stints = append(stints, stint) }}
	if _, err := sim.Run(ctx, w, options); err != nil {
		return Score{}, err
	}
	return score(w, stints)
}

func simulated(name string) sim.Policy {
	switch name {
	case OnePassPeer:
		return sim.Policy{Name: name, Newest: true, InOnePass: true}
	case NoWait:
		return sim.Policy{Name: name, Settings: &wire.PolicyPatch{MaxWait: new(wire.Duration(0))}}
	}
	policies := sim.Policies()
	return policies[slices.IndexFunc(policies, func(p sim.Policy) bool { return p.Name == name })]
}
