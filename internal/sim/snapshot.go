package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/sim/workload"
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
	// The rounds that are skipped must not pass for a slow scheduler.
	snapshot.Policy.MaxGap = cmp.Or(snapshot.Policy.MaxGap, new(max(wire.DefaultPolicy().MaxGap, wire.Duration(3*s.Scheduler.Interval))))
	for _, n := range s.nodes {
		if !n.down {
			snapshot.Nodes = append(snapshot.Nodes, s.node(n))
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
			if s.Scheduler.Heartbeats && slices.Contains(snapshot.Policy.Selectors, "fifo") {
				s.describeReservations(j, &app)
			}
			snapshot.Apps = append(snapshot.Apps, app)
		}
	}
	return snapshot
}

func (s *simulation) node(n *node) wire.Node {
	node := *n.spec
	switch {
	case len(n.drains) == 0:
	case s.Scheduler.Withhold:
		node.Unschedulable = true
	default:
		node.DrainBy = s.clock(n.drains[0])
	}
	return node
}

func (s *simulation) savesWhenWarned(j *job) bool {
	return s.Policy.Checkpointing && j.Checkpointable || s.Policy.Freezing && j.Width() == 1
}

func (s *simulation) statesLimit(j *job) bool { return s.Scheduler.TimeLimits && j.Limit > 0 }

func (s *simulation) app(j *job) wire.App {
	app := wire.App{ID: j.ID, Queue: j.Queue, User: j.User, Priority: j.Priority, SubmittedAt: s.clock(j.Submit)}
	app.RestartTime = wire.Duration(s.Scheduler.StartDelay)
	if j.Gang {
		app.MinContainers = int64(j.Width())
	}
	if s.savesWhenWarned(j) {
		app.OnPreempt, app.Grace = wire.OnPreemptCheckpoint, wire.Duration(max(j.Save+graceMargin, s.Scheduler.LeastGrace))
	}
	if len(j.waiting) > 0 {
		app.Requests = []wire.Request{s.request(j)}
	}
	if j.InOneRack && !s.Scheduler.Withhold {
		app.Within = workload.RackLabel
	}
	if app.Movable = j.Movable; j.Movable && len(j.Cards) == 1 {
		app.MoveSelector = withCard(j.Cards[0])
	}
	return app
}

func (s *simulation) request(j *job) wire.Request {
	request := wire.Request{
		ID:           requestID,
		Resources:    j.Size,
		Count:        int64(len(j.waiting) * j.Width()),
		PendingSince: s.clock(j.waiting[0].since),
	}
	for i, card := range j.Cards {
		if i == 0 {
			request.NodeSelector = withCard(card)
		} else if !s.Scheduler.Withhold {
			request.Alternatives = append(request.Alternatives, wire.Alternative{NodeSelector: withCard(card)})
		}
	}
	if s.statesLimit(j) && s.tally.anyDraining {
		for _, u := range j.waiting {
			request.Duration = max(request.Duration, wire.Duration(s.timeLimit(u)))
		}
	}
	return request
}

func withCard(card string) map[string]string { return map[string]string{workload.CardLabel: card} }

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
