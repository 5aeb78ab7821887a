package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/translate"
	"github.com/preemptd/preemptd/wire"
)

// victim is a running job with the warnings of its containers.
type victim struct {
	job      *command.Job
	warnings []*bridge.Warning
	// stopping is this round's one try at ending it, however many containers it has.
	stopping sync.Once
	stopped  bool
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

// triedInHold says of a claim whether Slurm has found that its job, in a hold that has the node, lacks only room.
func triedInHold(view *command.View, jobs map[string]*command.Job) func(wire.Claim) bool {
	// Slurm tries only the first job of a reservation, and gives the rest the reason Priority.
	tried := map[string]bool{}
	for _, job := range view.Jobs {
		if job.Reason == "Resources" && job.Pending() {
			tried[job.Reservation] = true
		}
	}
	found := reservationsOf(view)
	return func(claim wire.Claim) bool {
		job := jobs[claim.App]
		r := found[job.Reservation]
		return r != nil && r.live(time.Now()) && tried[r.name] && slices.Contains(r.nodes, claim.Node) &&
			(job.Reason == "Resources" || job.Reason == "Priority" || job.Reason == "None")
	}
}

// stands reports whether a glance shows the sweep's jobs as the view did. If one
// has started, ended or been held since, the next decision may be another.
func stands(s *bridge.Sweep, jobs map[string]*command.Job, now map[int64]*command.Job) bool {
	return !slices.ContainsFunc(s.Claims, func(claim wire.Claim) bool {
		job := now[jobs[claim.App].Record]
		return job == nil || !job.Pending() || job.Priority == 0
	}) && !slices.ContainsFunc(s.Victims, func(w *bridge.Warning) bool {
		was := jobs[w.Event.App]
		job := now[was.Record]
		return job == nil || !job.Running() || job.Restarts != was.Restarts
	})
}

// Slurm starts and stops a job whole.
func everyJobIsAGang(string) bool { return true }

func (t *term) kill(ctx context.Context, round *bridge.Round, tried func(wire.Claim) bool, victims map[string]*victim) {
	jobs := t.built.Jobs
	sweeps := t.warnings.Sweeps(round, everyJobIsAGang, tried)
	if len(sweeps) == 0 {
		return
	}
	records := map[int64]bool{}
	for _, s := range sweeps {
		for _, claim := range s.Claims {
			records[jobs[claim.App].Record] = true
		}
		for _, w := range s.Victims {
			records[jobs[w.Event.App].Record] = true
		}
	}
	now, err := command.Glance(ctx, slices.Collect(maps.Keys(records))...)
	if err != nil {
		t.Log.Error("the kills wait, because their jobs could not be checked", "error", err)
		return
	}
	stop := func(w *bridge.Warning) bool {
		v := victims[w.Event.App]
		v.stopping.Do(func() { v.stopped = t.stop(ctx, v) })
		return v.stopped
	}
	var tasks []func()
	for _, s := range sweeps {
		if stands(s, jobs, now) {
			tasks = append(tasks, func() { s.Kill(1, stop) })
		}
	}
	runAll(ctx, tasks)
}

func (t *term) stop(ctx context.Context, v *victim) bool {
	id, action := v.job.ID(), "requeue"
	note := translate.ReadNote(v.job)
	if note.Stopped = true; note.Warned() {
		t.did("note", command.Update(ctx, id, "AdminComment", note.AdminComment(v.job)), "job", id)
	}
	var err error
	switch {
	case !translate.Requeueable(t.file.config, v.job):
		action, err = "cancel", command.Cancel(ctx, id)
	case !v.job.Requeue:
		err = command.Update(ctx, id, "Requeue", "1")
	}
	if action == "requeue" && err == nil {
		err = command.Requeue(ctx, id)
	}
	if err != nil {
		t.setAside.Failed(id, "it could not be stopped")
	}
	return t.did(action, err, "job", id, "reason", v.warnings[0].Event.Message)
}

// warn tells the victims of claimants that Slurm has tried, and brings every other job's note up
// to date. Many jobs stop at their warning, so none is warned for a job that Slurm would not start.
func (t *term) warn(ctx context.Context, round *bridge.Round, tried func(wire.Claim) bool, victims map[string]*victim) {
	var tasks []func()
	tellable, graces := map[*victim]int{}, map[string]wire.Duration{}
	for _, app := range t.built.Snapshot.Apps {
		if victims[app.ID] != nil {
			graces[app.ID] = min(app.Grace, round.Decision.Policy.MaxGrace)
		}
	}
	for _, w := range t.warnings.Tellable(round, tried) {
		v := victims[w.Event.App]
		// If the job has since been found to need more grace, the service starts the untold warning again with that.
		if w.ToldAt.IsZero() && (!t.signals.has(v.job) || w.Event.Grace < graces[w.Event.App]) {
			continue
		}
		// The note must not show a deadline that the wait for Slurm has used up.
		if owed := round.Decision.Time.Add(w.Grace); w.ToldAt.IsZero() && owed.After(w.Deadline) {
			w.Deadline = owed
		}
		if tellable[v]++; tellable[v] == len(v.warnings) && !v.stopped {
			tasks = append(tasks, func() { t.tell(ctx, v, t.signals.found[v.job.Submission()]) })
		}
	}
	for _, job := range t.view.Jobs {
		if job.AdminComment != "" && victims[job.ID()] == nil {
			tasks = t.tidyNote(ctx, tasks, job)
		}
	}
	runAll(ctx, tasks)
}

// tell signals a job once, and keeps its note showing the deadline.
func (t *term) tell(ctx context.Context, v *victim, signal command.Signal) {
	id, message := v.job.ID(), v.warnings[0].Event.Message
	// It is cut to the second, so it is never later than the truth.
	deadline := slices.MaxFunc(v.warnings, func(a, b *bridge.Warning) int { return a.Deadline.Compare(b.Deadline) }).Deadline.UTC().Format(time.RFC3339)
	note := translate.ReadNote(v.job)
	var noteErr error
	cancel := !translate.Requeueable(t.file.config, v.job)
	if note.Deadline != deadline || note.Cancel != cancel {
		note.Deadline, note.Cancel, note.Reason = deadline, cancel, message
		noteErr = command.Update(ctx, id, "AdminComment", note.AdminComment(v.job))
		t.did("note", noteErr, "job", id)
	}
	if !slices.ContainsFunc(v.warnings, func(w *bridge.Warning) bool { return w.ToldAt.IsZero() }) {
		return
	}
	// Slurm cannot signal a job in the moment of its launch, so that gets a second
	// try. After it the note has to do: a job must not gain by being out of reach.
	signalled := t.did("warn", signal.Send(ctx, v.job), "job", id, "deadline", deadline, "reason", message)
	if !signalled && (noteErr != nil || !t.setAside.HasFailed(id)) {
		t.setAside.Failed(id, "it could not be warned")
		return
	}
	for _, w := range v.warnings {
		w.ToldAt = time.Now()
	}
	fate := "requeued"
	if cancel {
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
