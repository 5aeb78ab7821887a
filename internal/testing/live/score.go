package live

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
)

// warmUp is left out of the waits, because the first jobs all come at once.
const warmUp = 15 * time.Minute

// Score is what came of one workload, in its own time.
type Score struct {
	// Lost is the GPU-hours that preempted jobs held and have nothing to show for.
	Lost float64 `json:"lost"`
	// Below adds up, over the teams, the hours in which a waiting job would have fitted in the guarantee.
	Below float64 `json:"below"`
	// Useful is the GPU-hours of work that was kept.
	Useful float64 `json:"useful"`
	// LongestOwed is the most hours that one job waited at a stretch while it would have fitted in the guarantee.
	LongestOwed float64 `json:"longestOwed"`
	Victims     int     `json:"victims"`
}

// score fails on a record that cannot be true.
func score(w *workload.Workload, stints []sim.Stint) (Score, error) {
	byJob := map[string][]sim.Stint{}
	for _, stint := range slices.SortedFunc(slices.Values(stints), func(a, b sim.Stint) int { return cmp.Compare(a.Start, b.Start) }) {
		if stint.Start < w.Duration {
			if stint.End > w.Duration {
				stint.End, stint.Preempted = w.Duration, false
			}
			byJob[stint.Job] = append(byJob[stint.Job], stint)
		}
	}
	var s Score
	changes := map[string][]change{}
	for i := range w.Jobs {
		job := &w.Jobs[i]
		if err := s.addWork(job, byJob[job.ID], w.Duration); err != nil {
			return s, err
		}
		changes[job.Queue] = append(changes[job.Queue], changesOf(job, byJob[job.ID])...)
		delete(byJob, job.ID)
	}
	if len(byJob) > 0 {
		return s, fmt.Errorf("the record has jobs that were not submitted: %v", byJob)
	}
	for _, q := range w.Queues {
		s.addWaits(changes[q.Name], q.Guaranteed["gpu"], w.Duration)
	}
	return s, nil
}

func gpusOf(job *workload.Job) int64 { return job.Size["gpu"] * int64(job.Width()) }

func (s *Score) addWork(job *workload.Job, stints []sim.Stint, end time.Duration) error {
	// A record in whole seconds may be this far out.
	const slack = 2 * time.Second * Speed
	var done, lost time.Duration
	for i, stint := range stints {
		held, left := stint.End-stint.Start, job.Tasks[0]-done
		switch {
		case stint.Preempted:
			done, lost = done+stint.Kept, lost+held-stint.Kept
			s.Victims++
		case i < len(stints)-1:
			return fmt.Errorf("%s ran again though it was not preempted: %v", job.ID, stints)
		case stint.End < end && held < left-slack:
			return fmt.Errorf("%s ended after %s with no preemption, and needed %s", job.ID, held, left)
		default:
			// What a resumed job holds beyond its need went on restoring it.
			if done > 0 {
				lost += max(0, held-left)
			}
			done += min(held, left)
		}
	}
	s.Useful += done.Hours() * float64(gpusOf(job))
	s.Lost += lost.Hours() * float64(gpusOf(job))
	return nil
}

type state int

const (
	absent state = iota
	waiting
	running
)

type change struct {
	at  time.Duration
	job *workload.Job
	to  state
}

func changesOf(job *workload.Job, stints []sim.Stint) []change {
	changes := []change{{job.Submit, job, waiting}}
	add := func(at time.Duration, to state) {
		changes = append(changes, change{max(at, changes[len(changes)-1].at), job, to})
	}
	for _, stint := range stints {
		if add(stint.Start, running); stint.Preempted {
			add(stint.End, waiting)
		} else {
			add(stint.End, absent)
		}
	}
	return changes
}

// addWaits is for one team.
func (s *Score) addWaits(changes []change, guaranteed int64, end time.Duration) {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	states, owedFor := map[*workload.Job]state{}, map[*workload.Job]time.Duration{}
	var used int64
	for i, now := range changes {
		if states[now.job] == running {
			used -= gpusOf(now.job)
		}
		if states[now.job] = now.to; now.to == running {
			used += gpusOf(now.job)
		}
		until := end
		if i+1 < len(changes) {
			until = min(end, changes[i+1].at)
		}
		lasts, below := until-max(now.at, warmUp), false
		if lasts <= 0 {
			continue
		}
		for job, state := range states {
			if state != waiting || used+gpusOf(job) > guaranteed {
				delete(owedFor, job)
				continue
			}
			owedFor[job] += lasts
			below, s.LongestOwed = true, max(s.LongestOwed, owedFor[job].Hours())
		}
		if below {
			s.Below += lasts.Hours()
		}
	}
}
