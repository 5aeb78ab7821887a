package sim

import (
	"time"

	"github.com/preemptd/preemptd/wire"
)

// graceMargin is what a checkpointing app asks for beyond the time of its save.
const graceMargin = 15 * time.Second

func (s *simulation) snapshot() *wire.Snapshot {
	snapshot := &wire.Snapshot{
		Cluster: s.Cluster,
		Time:    s.clock(s.now),
		Epoch:   s.Epoch,
		Applied: new(s.rounds.applied),
		Policy:  *s.Policy.Settings,
		Queues:  s.workload.Queues,
		Nodes:   make([]wire.Node, 0, len(s.nodes)),
		Apps:    make([]wire.App, 0, len(s.jobByID)),
	}
	for _, n := range s.nodes {
		if !n.down {
			snapshot.Nodes = append(snapshot.Nodes, *n.spec)
		}
	}
	containers := make([]wire.Container, 0, len(s.containers))
	for _, q := range s.leaves {
		for _, j := range q.jobs {
			app, first := s.app(j), len(containers)
			for _, u := range j.running {
				for i := range u.containers {
					containers = append(containers, s.container(u, i))
				}
			}
			app.Containers = containers[first:]
			snapshot.Apps = append(snapshot.Apps, app)
		}
	}
	return snapshot
}

func (s *simulation) savesWhenWarned(j *job) bool { return s.Policy.Checkpointing && j.Checkpointable }

func (s *simulation) statesLimit(j *job) bool { return s.Scheduler.TimeLimits && j.Limit > 0 }

func (s *simulation) app(j *job) wire.App {
	app := wire.App{ID: j.ID, Queue: j.Queue, User: j.User, Priority: j.Priority, SubmittedAt: s.clock(j.Submit)}
	app.RestartTime = wire.Duration(s.Scheduler.StartDelay)
	if j.Gang {
		app.MinContainers = int64(j.Width())
	}
	if s.savesWhenWarned(j) {
		app.OnPreempt, app.Grace = wire.OnPreemptCheckpoint, wire.Duration(j.Save+graceMargin)
	}
	if len(j.waiting) > 0 {
		app.Requests = []wire.Request{{
			ID:           requestID,
			Resources:    j.Size,
			Count:        int64(len(j.waiting) * j.Width()),
			PendingSince: s.clock(j.waiting[0].since),
		}}
	}
	return app
}

func (s *simulation) container(u *unit, i int) wire.Container {
	container := wire.Container{
		ID:             u.containers[i],
		Node:           u.nodes[i].spec.ID,
		Resources:      u.job.Size,
		StartedAt:      s.clock(u.started),
		Checkpointable: s.savesWhenWarned(u.job),
	}
	if container.Checkpointable || u.job.Every > 0 {
		container.Task = u.tasks[i]
	}
	if s.statesLimit(u.job) {
		container.EndsBy = s.clock(u.endsBy)
	}
	if u.phase == stopping {
		container.TerminatingSince, container.TerminationGrace = s.clock(u.since), wire.Duration(s.Scheduler.KillDelay)
	}
	return container
}
