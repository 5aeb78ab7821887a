package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
)

// Reports are what apps would tell the service's routes for apps. Pass each once:
// the state keeps an offer while its container is in the snapshots, and a
// checkpoint while its app is.
type Reports struct {
	Offers      []Offer
	Checkpoints []Checkpoint
	// Forgotten tasks have completed, or have lost their checkpoint. They are
	// forgotten before Checkpoints are taken in.
	Forgotten []Task
}

// Offer is an app's word that it would rather lose this container than another.
type Offer struct{ App, Container string }

// Task is a container's task, within its app.
type Task struct{ App, Name string }

// Checkpoint says that a task has saved its work. The latest of each task counts.
type Checkpoint struct {
	Task Task
	// TakenAt defaults to the round's time, and counts as no later than that.
	TakenAt time.Time
}

// after lays r over the checkpoints of earlier rounds.
func (r Reports) after(earlier []memory.Checkpoint, now cluster.Instant) memory.Reports {
	var all memory.Reports
	for _, offer := range r.Offers {
		all.Offers = append(all.Offers, memory.Offer{App: offer.App, Container: offer.Container})
	}
	forgotten := make(map[Task]bool, len(r.Forgotten))
	for _, task := range r.Forgotten {
		forgotten[task] = true
	}
	all.Checkpoints = slices.DeleteFunc(slices.Clone(earlier), func(c memory.Checkpoint) bool { return forgotten[Task{c.App, c.Task}] })
	for _, c := range r.Checkpoints {
		taken := now
		if !c.TakenAt.IsZero() {
			taken = min(cluster.InstantOf(c.TakenAt), now)
		}
		all.Checkpoints = append(all.Checkpoints, memory.Checkpoint{App: c.Task.App, Task: c.Task.Name, TakenAt: taken})
	}
	if len(r.Checkpoints) > 0 {
		slices.SortFunc(all.Checkpoints, func(a, b memory.Checkpoint) int {
			return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.Task, b.Task), cmp.Compare(b.TakenAt, a.TakenAt))
		})
		all.Checkpoints = slices.CompactFunc(all.Checkpoints, func(a, b memory.Checkpoint) bool { return a.App == b.App && a.Task == b.Task })
	}
	return all
}

// ofPresentApps keeps the state from growing for ever. It reuses checkpoints.
func ofPresentApps(checkpoints []memory.Checkpoint, c *cluster.Cluster) []memory.Checkpoint {
	return slices.DeleteFunc(checkpoints, func(saved memory.Checkpoint) bool { return c.FindApp(saved.App) == cluster.None })
}
