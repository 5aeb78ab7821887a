package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/translate"
)

// victim is a running job with the warnings of its containers.
type victim struct {
	job      *command.Job
	warnings []*bridge.Warning
	// killed and failed say what this round has done to it, or could not.
	killed, failed bool
}

// victims is by job id.
func (t *term) victims() map[string]*victim {
	victims := map[string]*victim{}
	for _, container := range slices.Sorted(maps.Keys(t.warnings.Open)) {
		w := t.warnings.Open[container]
		if victims[w.Event.App] == nil {
			victims[w.Event.App] = &victim{job: t.built.Jobs[w.Event.App]}
		}
		victims[w.Event.App].warnings = append(victims[w.Event.App].warnings, w)
	}
	return victims
}

func (v *victim) due(round *bridge.Round) bool {
	return !slices.ContainsFunc(v.warnings, func(w *bridge.Warning) bool { return !w.Due(round) })
}

// requeueable counts a job whose owner has turned requeueing off since its
// warning, unless it can be cancelled instead.
func (v *victim) requeueable(allowCancel bool) bool {
	return v.job.Batch && (v.job.Requeue || !allowCancel)
}

// sweep is victims that are of use only together: all those of one claimant.
type sweep struct {
	// claimant is nil for a victim of a selector that makes no claims, which an operator's override can bring in.
	claimant *claimant
	victims  []*victim
}

// planSweeps returns the sweeps whose time has come: every victim has had its
// grace, and Slurm has found that the claimant, in its hold, lacks only room.
func planSweeps(round *bridge.Round, view *command.View, claimants []*claimant, victims map[string]*victim) []sweep {
	// Slurm tries only the first job of a reservation, and gives the rest the reason Priority.
	tried := map[string]bool{}
	for _, job := range view.Jobs {
		if job.Reason == "Resources" && job.Pending() {
			tried[job.Reservation] = true
		}
	}
	owners := map[string]*victim{}
	for _, v := range victims {
		for _, w := range v.warnings {
			owners[w.Event.Container] = v
		}
	}
	var sweeps []sweep
	found, claimed := reservationsOf(view), map[*victim]bool{}
	for _, c := range claimants {
		s := sweep{claimant: c}
		for _, container := range c.victims {
			if v := owners[container]; v != nil && !slices.Contains(s.victims, v) {
				s.victims, claimed[v] = append(s.victims, v), true
			}
		}
		r := found[c.job.Reservation]
		if r != nil && r.live(time.Now()) && tried[r.name] && (c.job.Reason == "Resources" || c.job.Reason == "Priority" || c.job.Reason == "None") &&
			!slices.ContainsFunc(c.nodes, func(node string) bool { return !slices.Contains(r.nodes, node) }) {
			sweeps = append(sweeps, s)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(victims)) {
		if !claimed[victims[id]] {
			sweeps = append(sweeps, sweep{victims: []*victim{victims[id]}})
		}
	}
	return slices.DeleteFunc(sweeps, func(s sweep) bool {
		return len(s.victims) == 0 || slices.ContainsFunc(s.victims, func(v *victim) bool { return !v.due(round) })
	})
}

// stands reports whether a glance shows the sweep's jobs as the view did. If one
// has started, ended or been held since, the next decision may be another.
func (s sweep) stands(now map[int64]*command.Job) bool {
	if s.claimant != nil {
		if job := now[s.claimant.job.Record]; job == nil || !job.Pending() || job.Priority == 0 {
			return false
		}
	}
	return !slices.ContainsFunc(s.victims, func(v *victim) bool {
		job := now[v.job.Record]
		return job == nil || !job.Running() || job.Restarts != v.job.Restarts
	})
}

func (t *term) kill(ctx context.Context, round *bridge.Round, claimants []*claimant, victims map[string]*victim) {
	if len(victims) == 0 {
		return
	}
	sweeps := planSweeps(round, t.view, claimants, victims)
	var records []int64
	for _, s := range sweeps {
		if s.claimant != nil {
			records = append(records, s.claimant.job.Record)
		}
		for _, v := range s.victims {
			records = append(records, v.job.Record)
		}
	}
	if len(records) == 0 {
		return
	}
	now, err := command.Glance(ctx, records...)
	if err != nil {
		t.Log.Error("the kills wait, because their jobs could not be checked", "error", err)
		return
	}
	var tasks []func()
	for _, s := range slices.DeleteFunc(sweeps, func(s sweep) bool { return !s.stands(now) }) {
		for _, v := range s.victims {
			if !v.killed {
				v.killed, tasks = true, append(tasks, func() { t.stop(ctx, v) })
			}
		}
	}
	runAll(tasks)
}

func (t *term) stop(ctx context.Context, v *victim) {
	id, action := v.job.ID(), "requeue"
	var err error
	switch {
	case !v.requeueable(t.file.config.AllowCancel):
		action, err = "cancel", command.Cancel(ctx, id)
	case !v.job.Requeue:
		err = command.Update(ctx, id, "Requeue", "1")
	}
	if action == "requeue" && err == nil {
		err = command.Requeue(ctx, id)
	}
	v.failed = !t.did(action, err, "job", id, "reason", v.warnings[0].Event.Message)
}

// warn tells the victims whose room is held, and brings every other job's note up to date.
func (t *term) warn(ctx context.Context, claimants []*claimant, victims map[string]*victim) {
	unheld := map[string]bool{}
	for _, c := range claimants {
		for _, container := range c.victims {
			unheld[container] = unheld[container] || c.failed
		}
	}
	var tasks []func()
	for _, v := range victims {
		if !v.killed && !slices.ContainsFunc(v.warnings, func(w *bridge.Warning) bool { return unheld[w.Event.Container] }) {
			tasks = append(tasks, func() { t.tell(ctx, v) })
		}
	}
	for _, job := range t.view.Jobs {
		if job.AdminComment != "" && victims[job.ID()] == nil {
			tasks = t.tidyNote(ctx, tasks, job)
		}
	}
	runAll(tasks)
}

// tell signals a job once, and keeps its note showing the deadline.
func (t *term) tell(ctx context.Context, v *victim) {
	id, message := v.job.ID(), v.warnings[0].Event.Message
	// It is cut to the second, so it is never later than the truth.
	deadline := slices.MaxFunc(v.warnings, func(a, b *bridge.Warning) int { return a.Deadline.Compare(b.Deadline) }).Deadline.UTC().Format(time.RFC3339)
	note := translate.ReadNote(v.job)
	var noteErr error
	if note.Deadline != deadline {
		note.Deadline, note.Reason = deadline, message
		noteErr = command.Update(ctx, id, "AdminComment", note.AdminComment(v.job))
		t.did("note", noteErr, "job", id)
	}
	if !slices.ContainsFunc(v.warnings, func(w *bridge.Warning) bool { return w.ToldAt.IsZero() }) {
		return
	}
	// Slurm cannot signal a job in the moment of its launch, so that gets a second
	// try. After it the note has to do: a job must not gain by being out of reach.
	signalled := t.did("warn", command.Signal(ctx, id), "job", id, "deadline", deadline, "reason", message)
	if v.failed = !signalled && (noteErr != nil || t.failures[id] == 0); v.failed {
		return
	}
	for _, w := range v.warnings {
		w.ToldAt = time.Now()
	}
	fate := "requeued"
	if !v.requeueable(t.file.config.AllowCancel) {
		fate = "cancelled"
	}
	// This fails for a job that has no output to write to.
	_ = command.Notify(ctx, v.job.Record, fmt.Sprintf("preemptd: this job may be %s from %s. %s", fate, deadline, message))
}

// tidyNote adds a task if the job's note shows a warning, whoever wrote it. The
// warning of this run is withdrawn, and that of an earlier run was a preemption.
func (t *term) tidyNote(ctx context.Context, tasks []func(), job *command.Job) []func() {
	if !job.Running() && !job.Pending() || job.Leader != 0 && int64(job.Leader) != job.Record {
		return tasks
	}
	note := translate.ReadNote(job)
	if note.Warned() {
		comment := translate.Note{Preempted: note.Preempted}.AdminComment(job)
		return append(tasks, func() {
			if t.did("withdraw", command.Update(ctx, job.ID(), "AdminComment", comment), "job", job.ID()) {
				_ = command.Notify(ctx, job.Record, "preemptd: the warning is withdrawn.")
			}
		})
	}
	if comment := note.AdminComment(job); note.Preempted > 0 && comment != job.AdminComment {
		return append(tasks, func() { t.did("note", command.Update(ctx, job.ID(), "AdminComment", comment), "job", job.ID()) })
	}
	return tasks
}
