package preempt_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/wire"
)

// job is an app whose containers are all alike, and are resubmitted when they are killed.
type job struct {
	wire.App
	size wire.Resources
	// waiting is how many containers have yet to start.
	waiting int64
	arrives time.Duration
	// lasts is 0 for one that never ends. limit is sent as endsBy.
	lasts, limit time.Duration
	protected    bool

	pendingSince, began time.Time
	kills               int
}

func gpuJob(id, queue string, gpus, count int64) *job {
	return &job{App: wire.App{ID: id, Queue: queue}, size: wire.Resources{"gpu": gpus}, waiting: count}
}

func (j *job) asGang() *job {
	j.MinContainers = j.waiting
	return j
}

func (j *job) done() bool { return j.waiting == 0 && len(j.Containers) == 0 }

// site is a plain scheduler on the default policy. It starts ready claims, obeys kills, and lends what is not held.
type site struct {
	wire.Snapshot
	jobs    []*job
	step    time.Duration
	engine  service
	started int
}

func newSite(nodes int, guarantees map[string]int64) *site {
	s := &site{Snapshot: wire.Snapshot{Cluster: "test", Time: origin}, step: time.Minute}
	for i := range nodes {
		s.Nodes = append(s.Nodes, wire.Node{ID: fmt.Sprint("n", i), Capacity: wire.Resources{"gpu": 8, "cpu": 96}})
	}
	for name, gpus := range guarantees {
		s.Queues = append(s.Queues, wire.Queue{Name: name, Quota: wire.Quota{Guaranteed: wire.Resources{"gpu": gpus}}})
	}
	return s
}

func (s *site) elapsed() time.Duration { return s.Time.Sub(origin) }

func (s *site) submit(j *job) *job {
	j.pendingSince, s.jobs = origin.Add(j.arrives), append(s.jobs, j)
	return j
}

// runs submits a job that has been running for a while, with a container on each of some nodes.
func (s *site) runs(j *job, age time.Duration, nodes ...int) *job {
	for _, node := range nodes {
		s.start(j, s.Nodes[node].ID, origin.Add(-age))
	}
	return s.submit(j)
}

func (s *site) start(j *job, node string, at time.Time) {
	if s.started, j.waiting = s.started+1, j.waiting-1; j.began.IsZero() {
		j.began = at
	}
	j.Containers = append(j.Containers, wire.Container{ID: fmt.Sprint("c", s.started), Node: node, Resources: j.size, StartedAt: at, Protected: j.protected})
}

func (s *site) job(id string) *job {
	j, _ := find(s.jobs, func(j *job) bool { return j.ID == id })
	return j
}

// describe lets jobs end and arrive, and brings the snapshot up to date.
func (s *site) describe() {
	s.Apps = []wire.App{}
	for _, j := range s.jobs {
		j.Containers = filter(j.Containers, func(c wire.Container) bool { return j.lasts == 0 || s.Time.Sub(c.StartedAt) < j.lasts })
		for i := range j.Containers {
			if j.limit > 0 {
				j.Containers[i].EndsBy = j.Containers[i].StartedAt.Add(j.limit)
			}
		}
		if j.Requests = nil; j.waiting > 0 {
			j.Requests = []wire.Request{{ID: "r", Resources: j.size, Count: j.waiting, PendingSince: j.pendingSince}}
		}
		if j.arrives <= s.elapsed() && !j.done() {
			s.Apps = append(s.Apps, j.App)
		}
	}
}

// round shows each decision to watch before it acts on it.
func (s *site) round(t failer, watch func(*preempt.Result)) {
	s.describe()
	result, m := s.engine.decide(t, &s.Snapshot), modelOf(&s.Snapshot)
	watch(result)
	free, held := map[string]wire.Resources{}, map[string]int64{}
	for _, n := range s.Nodes {
		free[n.ID] = m.freeNow(n.ID)
	}
	for _, c := range result.Decision.Claims {
		j := s.job(c.App)
		addTo(free[c.Node], j.size, -c.Count)
		for held[j.ID] += c.Count; c.Ready > 0; c.Ready, held[j.ID] = c.Ready-1, held[j.ID]-1 {
			s.start(j, c.Node, s.Time.Add(time.Second))
		}
	}
	for _, app := range s.Apps {
		s.lend(s.job(app.ID), free, held[app.ID])
	}
	for _, e := range filter(result.Decision.Events, func(e wire.Event) bool { return e.Type == wire.Kill }) {
		j := s.job(e.App)
		if j.waiting == 0 {
			j.pendingSince = s.Time
		}
		j.Containers = filter(j.Containers, func(c wire.Container) bool { return c.ID != e.Container })
		j.waiting, j.kills = j.waiting+1, j.kills+1
	}
	s.Time = s.Time.Add(s.step)
}

func (s *site) lend(j *job, free map[string]wire.Resources, held int64) {
	var places []string
	for _, n := range s.Nodes {
		for int64(len(places)) < j.waiting-held && covers(free[n.ID], j.size) {
			addTo(free[n.ID], j.size, -1)
			places = append(places, n.ID)
		}
	}
	enough := int64(len(j.Containers)+len(places)) >= j.MinContainers
	for _, node := range slices.Backward(places) {
		if enough {
			s.start(j, node, s.Time.Add(time.Second))
		} else {
			addTo(free[node], j.size, 1)
		}
	}
}
