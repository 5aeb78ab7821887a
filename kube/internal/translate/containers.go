package translate

import (
	"cmp"
	"slices"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// membership is that of a warned pod at the time of its warning.
func (b *builder) membership(pod *Pod) *Membership {
	if member, warned := b.history.Warned[pod.ID]; warned {
		return new(member)
	}
	return &pod.Membership
}

// place sorts a pod into its app. Making the containers an app at a time is much kinder to the processor's caches.
func (b *builder) place(pod *Pod, node uint) {
	if int(node) >= b.live {
		b.placed = append(b.placed, placed{Pod: pod, node: node})
		return
	}
	id := systemApp
	if member := b.membership(pod); b.queue(pod, member) != "" {
		id = b.sharedApp(member.App)
	}
	app := b.app(id)
	app.placed = append(app.placed, placed{Pod: pod, node: node, app: app})
}

func (b *builder) addContainers() {
	for _, app := range b.apps {
		slices.SortFunc(app.placed, func(x, y placed) int { return cmp.Compare(x.ID, y.ID) })
		app.Containers = slices.Grow(app.Containers, len(app.placed))
		for _, pod := range app.placed {
			pod.at = len(app.Containers)
			app.Containers, b.placed = append(app.Containers, b.container(pod)), append(b.placed, pod)
		}
	}
}

func (b *builder) container(at placed) wire.Container {
	pod := at.Pod
	container := wire.Container{ID: pod.ID, Node: pod.Node, Resources: b.resources.fit(b.devices.heldBy(pod, at.node)), EndsBy: b.endsBy(pod)}
	// A pod that has longer left to stop than an evicted one gets is still running. It counts
	// toward its queue, and is no victim, since the kubelet does not shorten a termination.
	stop := min(pod.StopSeconds, int64(b.config.MaxTerminationGrace/time.Second))
	lingers := pod.Stopping() && pod.StopSeconds-stop > max(b.history.Now.Unix()-pod.deletedAt.Unix(), 0)
	if pod.Stopping() && !lingers {
		container.TerminatingSince = pod.deletedAt.Add(time.Duration(pod.StopSeconds-stop) * time.Second)
		container.TerminationGrace = wire.Duration(time.Duration(stop) * time.Second)
	}
	if at.app.ID == systemApp {
		return container
	}
	member := b.membership(pod)
	if b.config.TrustPreempted {
		container.Preempted = pod.preempted
	}

	container.StartedAt, container.Priority, container.Master = pod.startedAt, pod.priority, member.head
	container.Task, container.Checkpointable, container.CheckpointedAt = pod.task, pod.checkpointable, pod.checkpointedAt
	_, refused := b.history.Refused[pod.ID]
	container.Protected = refused || lingers
	// The Eviction API asks no budget about a pod that is not yet running or is already deleted.
	if pod.running && !pod.Stopping() {
		container.Budget = b.budgetOf(pod)
	}
	b.join(at.app, pod, member)
	b.Containers[pod.ID] = pod
	return container
}

// endsBy is the earlier of the pod's own limit and its Job's.
func (b *builder) endsBy(pod *Pod) time.Time {
	endsBy := pod.endsBy
	if job := b.byID[pod.job]; job != nil && job.Job != nil && !job.Job.Deadline().IsZero() && pod.StopSeconds <= int64(longestGrace/time.Second) {
		if at := job.Job.Deadline().Add(time.Duration(pod.StopSeconds) * time.Second); endsBy.IsZero() || at.Before(endsBy) {
			endsBy = at
		}
	}
	return endsBy
}

// addNominee keeps claims off the room that the scheduler is freeing for a pod with no queue.
func (b *builder) addNominee(pod *Pod) {
	if i, ok := b.nodes.byName[pod.placement.nominated]; ok && int(i) < b.live && b.queue(pod, &pod.Membership) == "" {
		app := b.app(systemApp)
		app.Containers = append(app.Containers, wire.Container{ID: pod.ID, Node: pod.placement.nominated, Resources: b.resources.fit(pod.resources)})
	}
}
