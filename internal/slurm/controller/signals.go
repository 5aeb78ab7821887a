package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/slurm/command"
)

const (
	// signalsPerRound bounds the scripts that are read for jobs that are not victims.
	signalsPerRound = 16
	// recordedWithin is how long after a job's start slurmdbd may still lack its submit line.
	recordedWithin = time.Minute
)

// signals has each batch job's --signal, by its submission, once that has been looked for.
type signals struct {
	found map[int64]command.Signal
	// whole marks those for which both the script and the submit line were read.
	whole map[int64]bool
}

func (s *signals) has(job *command.Job) bool {
	_, found := s.found[job.Submission()]
	return found || !job.Batch
}

// readSignals takes the victims first, and then the youngest jobs, which are the likeliest to become so.
func (t *term) readSignals(ctx context.Context, view *command.View) {
	warned, live := map[string]bool{}, map[int64]bool{}
	for _, w := range t.warnings.Open {
		warned[w.Event.App] = w.ToldAt.IsZero()
	}
	var victims, others []*command.Job
	for _, job := range view.Jobs {
		live[job.Submission()] = true
		switch {
		case !job.Running() || !job.Batch || t.signals.whole[job.Submission()]:
		case len(warned) > 0 && warned[job.ID()]:
			victims = append(victims, job)
		case !t.signals.has(job) || time.Since(job.Started.Time()) < recordedWithin:
			others = append(others, job)
		}
	}
	maps.DeleteFunc(t.signals.found, func(id int64, _ command.Signal) bool { return !live[id] })
	maps.DeleteFunc(t.signals.whole, func(id int64, _ bool) bool { return !live[id] })
	slices.SortFunc(others, func(a, b *command.Job) int { return cmp.Compare(b.Started, a.Started) })

	var tasks []func()
	asked := map[int64]bool{}
	for i, job := range slices.Concat(victims, others) {
		if i >= len(victims) && len(tasks) >= signalsPerRound {
			break
		} else if asked[job.Submission()] {
			continue
		}
		asked[job.Submission()] = true
		tasks = append(tasks, func() {
			signal, whole := command.AskSignal(ctx, view.Settings, job)
			t.mu.Lock()
			defer t.mu.Unlock()
			t.signals.found[job.Submission()] = cmp.Or(signal, t.signals.found[job.Submission()])
			t.signals.whole[job.Submission()] = whole
		})
	}
	runAll(ctx, tasks)
}
