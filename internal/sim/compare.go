package sim

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/preemptd/preemptd/internal/sim/workload"
)

// Trial is every policy's run on the workload of one seed.
type Trial struct {
	Seed     uint64             `json:"seed"`
	Workload *workload.Workload `json:"-"`
	// Results are in the order of Comparison.Policies.
	Results []*Result `json:"results"`
}

// Comparison is a number of policies, each tried on the same workloads.
type Comparison struct {
	Policies  []Policy
	Scheduler Scheduler
	Trials    []Trial

	simulatedSeconds atomic.Int64
}

// Run fills in the results of the trials, using every processor.
func (c *Comparison) Run(ctx context.Context) error {
	runs, ctx := errgroup.WithContext(ctx)
	runs.SetLimit(runtime.GOMAXPROCS(0))
	for t := range c.Trials {
		trial := &c.Trials[t]
		trial.Results = make([]*Result, len(c.Policies))
		for p, policy := range c.Policies {
			runs.Go(func() (err error) {
				var reached int64
				trial.Results[p], err = Run(ctx, trial.Workload, Options{
					Policy:    policy,
					Scheduler: c.Scheduler,
					Before: func(elapsed time.Duration) error {
						now := int64(elapsed.Seconds())
						c.simulatedSeconds.Add(now - reached)
						reached = now
						return nil
					},
				})
				return err
			})
		}
	}
	return runs.Wait()
}

// Progress is the fraction of Run that is done. It may be called meanwhile.
func (c *Comparison) Progress() float64 {
	var all float64
	for t := range c.Trials {
		all += c.Trials[t].Workload.Duration.Seconds() * float64(len(c.Policies))
	}
	return float64(c.simulatedSeconds.Load()) / all
}

// Mean averages one policy's figures over the trials.
func (c *Comparison) Mean(policy int) Figures {
	mean := func(of func(*Result) float64) float64 { return c.MeanOf(policy, of) }
	return Figures{
		UsefulUtilisation:   mean(func(r *Result) float64 { return r.UsefulUtilisation }),
		LostHours:           mean(func(r *Result) float64 { return r.LostHours }),
		BelowGuaranteeHours: mean(func(r *Result) float64 { return r.BelowGuaranteeHours }),
		ShortfallHours:      mean(func(r *Result) float64 { return r.ShortfallHours }),
		WaitMedianSeconds:   mean(func(r *Result) float64 { return r.WaitMedianSeconds }),
		WaitP99Seconds:      mean(func(r *Result) float64 { return r.WaitP99Seconds }),
		VictimsPerStart:     mean(func(r *Result) float64 { return r.VictimsPerStart }),
		RepeatVictims:       mean(func(r *Result) float64 { return r.RepeatVictims }),
		HeldIdleHours:       mean(func(r *Result) float64 { return r.HeldIdleHours }),
		GangWaitSeconds:     mean(func(r *Result) float64 { return r.GangWaitSeconds }),
		LargestWaitSeconds:  mean(func(r *Result) float64 { return r.LargestWaitSeconds }),
		FailureHours:        mean(func(r *Result) float64 { return r.FailureHours }),
	}
}

// MeanOf averages one value of one policy's results over the trials.
func (c *Comparison) MeanOf(policy int, value func(*Result) float64) float64 {
	var sum float64
	for _, trial := range c.Trials {
		sum += value(trial.Results[policy])
	}
	return sum / float64(len(c.Trials))
}
