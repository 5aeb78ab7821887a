// Package sim is a deterministic event simulation of a plain scheduler that
// obeys preemptd.
package sim

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/sim/workload"
	"github.com/preemptd/preemptd/wire"
)

const never = time.Duration(math.MaxInt64)

// Options say how to run one simulation.
type Options struct {
	Policy    Policy
	Scheduler Scheduler
	// Service defaults to a new Engine.
	Service Service
	// Cluster, Epoch and Start go into the snapshots. Each has a default.
	Cluster string
	Epoch   int64
	Start   time.Time
	// EveryRound asks the service even when its answer cannot have changed.
	EveryRound bool
	// Before is called before the simulation moves on to a later time. It may block.
	Before func(elapsed time.Duration) error
	// Ran is told of each run as it ends, and of those still going at the end.
	Ran func(Stint)
}

// Stint is one run of a task or gang.
type Stint struct {
	Job        string
	Start, End time.Duration
	Preempted  bool
	// Kept is the work of a preempted run that a checkpoint holds.
	Kept time.Duration
}

// simulation is the state of one run.
type simulation struct {
	Options
	workload *workload.Workload
	now      time.Duration
	timers   timers
	// changed is set when something has happened that the scheduler has not acted on.
	changed bool
	// nextPass is the last time for which a pass of the scheduler was set.
	nextPass time.Duration

	nodes      []*node
	nodeByID   map[string]*node
	queues     []*queue
	leaves     []*queue
	resources  []string
	measure    int
	jobByID    map[string]*job
	containers map[string]*unit

	rounds rounds
	// holds are the claims of the last decision that have not started yet.
	holds []hold
	// reports are what apps have yet to tell the service.
	reports []func(context.Context) error
	tally   tally
}

// Run simulates w under one policy. It changes nothing in w.
func Run(ctx context.Context, w *workload.Workload, options Options) (*Result, error) {
	s, err := newSimulation(ctx, w, options)
	if err != nil {
		return nil, err
	}
	if err := s.run(ctx); err != nil {
		return nil, fmt.Errorf("policy %s, after %s: %w", options.Policy.Name, wire.Duration(s.now), err)
	}
	return s.result(), nil
}

func newSimulation(ctx context.Context, w *workload.Workload, options Options) (*simulation, error) {
	if options.Service == nil {
		options.Service = &Engine{}
	}
	if options.Start.IsZero() {
		options.Start = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	if settings := options.Policy.Settings; settings != nil && options.Scheduler.Admits {
		options.Policy.Settings = new(*settings)
		options.Policy.Settings.Selectors = append(slices.Clip(wire.DefaultPolicy().With(*settings).Selectors), "lend")
	}
	options.Cluster = cmp.Or(options.Cluster, "simulation")
	s := &simulation{Options: options, workload: w, jobByID: map[string]*job{}, containers: map[string]*unit{}}
	if err := s.buildCluster(ctx); err != nil {
		return nil, err
	}
	if err := s.expectJobs(); err != nil {
		return nil, err
	}
	s.expectFailures()
	s.expectSamples()
	s.assess()
	return s, nil
}

func (s *simulation) run(ctx context.Context) error {
	for {
		next := min(s.timers.next(), s.nextRound(), s.workload.Duration)
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.Before != nil {
			if err := s.Before(next); err != nil {
				return err
			}
		}
		s.advanceTo(next)
		if s.now == s.workload.Duration {
			return nil
		}
		for s.timers.next() == s.now {
			heap.Pop(&s.timers).(timer).fire()
		}
		s.schedule()
		if err := s.sendReports(ctx); err != nil {
			return err
		}
		if s.nextRound() == s.now {
			if err := s.round(ctx); err != nil {
				return err
			}
			s.schedule()
		}
	}
}

func (s *simulation) sendReports(ctx context.Context) error {
	for _, send := range s.reports {
		if err := send(ctx); err != nil {
			return err
		}
	}
	s.reports = s.reports[:0]
	return nil
}

// clock is the time of day at which elapsed has passed.
func (s *simulation) clock(elapsed time.Duration) time.Time { return s.Start.Add(elapsed) }

// at calls fire at a time, after whatever was set for that time earlier.
func (s *simulation) at(when time.Duration, fire func()) {
	s.timers.set++
	heap.Push(&s.timers, timer{when, s.timers.set, fire})
}

type timer struct {
	when  time.Duration
	order int
	fire  func()
}

// timers is a heap with the earliest on top.
type timers struct {
	heap []timer
	set  int
}

func (t *timers) next() time.Duration {
	if len(t.heap) == 0 {
		return never
	}
	return t.heap[0].when
}

func (t *timers) Len() int      { return len(t.heap) }
func (t *timers) Swap(i, j int) { t.heap[i], t.heap[j] = t.heap[j], t.heap[i] }
func (t *timers) Push(x any)    { t.heap = append(t.heap, x.(timer)) }

func (t *timers) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(t.heap[i].when, t.heap[j].when), t.heap[i].order-t.heap[j].order) < 0
}

func (t *timers) Pop() any {
	last := t.heap[len(t.heap)-1]
	t.heap = t.heap[:len(t.heap)-1]
	return last
}
