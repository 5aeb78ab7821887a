package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

// move is a job on its way to another node. The service lists no claim for it between its
// runs, while Slurm clears the old one away, so the bridge remembers whose room it holds.
type move struct {
	// run is the job as it was when it was chosen.
	run  *command.Job
	node string
	// decidedAt is the time of the last decision that had the move.
	decidedAt time.Time
}

// followMoves returns the claimants with those of the moves under way.
func (t *term) followMoves(decision *wire.Decision, claimants []*claimant) []*claimant {
	if t.moves == nil {
		t.moves = map[string]*move{}
	}
	// Of the claimants, only one that moves is running.
	claimants = slices.DeleteFunc(claimants, func(c *claimant) bool {
		if c.job.Running() {
			t.moves[c.id] = &move{c.job, c.nodes[0], decision.Time}
		}
		return c.job.Running()
	})
	for _, id := range slices.Sorted(maps.Keys(t.moves)) {
		m, job := t.moves[id], t.built.Jobs[id]
		ended := job == nil && !slices.ContainsFunc(t.view.Jobs, func(j *command.Job) bool { return j.Record == m.run.Record && j.Leaving() })
		switch since := decision.Time.Sub(m.decidedAt); {
		case ended, since > time.Duration(decision.Policy.StuckAfter), job != nil && job.Running() && since > 0,
			slices.ContainsFunc(claimants, func(c *claimant) bool { return c.id == id }):
			delete(t.moves, id)
		case job != nil && job.Pending():
			claimants = append(claimants, &claimant{id: id, job: job, stage: ready, nodes: []string{m.node}, moves: true})
		default:
			claimants = append(claimants, &claimant{id: id, job: m.run, stage: leaving, nodes: []string{m.node}, moves: true})
		}
	}
	return claimants
}

// withTargetsHeld narrows tried to the claims whose moving victims have a hold, in the view, where they are to go.
func (t *term) withTargetsHeld(tried func(wire.Claim) bool) func(wire.Claim) bool {
	held := map[string]bool{}
	for _, r := range reservationsOf(t.view) {
		for _, node := range r.nodes {
			held[node] = r.live(time.Now())
		}
	}
	return func(claim wire.Claim) bool {
		return tried(claim) && !slices.ContainsFunc(claim.Victims, func(id string) bool {
			w := t.warnings.Open[id]
			return w != nil && w.Event.MoveTo != "" && !held[w.Event.MoveTo]
		})
	}
}

// hurryMoves lifts the two minutes for which Slurm keeps a requeued job pending. They
// guard a return to the same node, and would outlast the room that the service holds.
func (t *term) hurryMoves(ctx context.Context) {
	var tasks []func()
	for id := range t.moves {
		if job := t.built.Jobs[id]; job != nil && job.Pending() && job.Priority != 0 && (job.Reason == "BeginTime" || job.Eligible.Time().After(t.view.Time)) {
			tasks = append(tasks, func() { t.did("hurry", command.Update(ctx, id, "StartTime", "now"), "job", id) })
		}
	}
	runAll(ctx, tasks)
}
