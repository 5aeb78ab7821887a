// Package round is a cluster as one round sees it: the snapshot, read in the
// light of the time, the policy and the memory. It gives the terms that all
// three stages share their one definition.
package round

import (
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

// View is not changed once built, but for its caches.
type View struct {
	*cluster.Cluster
	// ID is the decision being made.
	ID  int64
	Now cluster.Instant
	// Policy has the maxGap of this decision, and LastGap is that of the last.
	Policy   Policy
	LastGap  wire.Duration
	Previous memory.Previous
	Memory   *memory.Memory
	// ClockStepped is that of the round's memory.Reports.
	ClockStepped bool

	// Open has an entry for each of Memory.Open.
	Open []Open
	// These five are for the next round's memory.
	Unkillable  []memory.Unkillable
	Offered     []memory.Run
	TakenOffers []memory.Offer
	Intervals   [3]wire.Duration
	Undone      []memory.Undone
	// Held has the resources of each shape.
	Held []resource.Set
	// LossAllowance is the policy's, or the one that follows the running work if it states none.
	LossAllowance wire.Duration
	// AnyMinRuntime is set if some queue has one.
	AnyMinRuntime bool
	// Withdrawn has an entry for each of Memory.Withdrawn.
	Withdrawn []Open

	marks       []Mark
	openOf      []int32
	checkpoints map[taskKey]cluster.Instant
	named       []wire.Resources
	spellings   spellings
	lastCounted memory.Preempted
	saving      map[int32]*memory.Saving
	ends        map[int32]memory.End
	// running is 1 + each app's count, once it has been asked for.
	running []int64
}

type taskKey struct{ app, task string }

// Mark is what the memory says of a container.
type Mark uint8

// The marks. A container is Warned while it has an open warning or kill.
const (
	Warned Mark = 1 << iota
	Offered
	Unkillable
	Saving
	Unreserved
	EndMoved
	// Reweighed marks one that was warned as cheap, and has since turned out unable to save.
	Reweighed
)

// New reads the memory against the snapshot.
func New(c *cluster.Cluster, id int64, now cluster.Instant, policy Policy,
	previous memory.Previous, remembered *memory.Memory, reports memory.Reports) *View {
	v := &View{
		Cluster: c, ID: id, Now: now, Policy: policy, Previous: previous, Memory: remembered, ClockStepped: reports.ClockStepped,
		Held:        make([]resource.Set, len(c.Shapes)),
		marks:       make([]Mark, len(c.Containers)),
		checkpoints: make(map[taskKey]cluster.Instant, len(reports.Checkpoints)),
		named:       make([]wire.Resources, len(c.Shapes)),
	}
	for shape, size := range c.Shapes {
		v.Held[shape] = size.Held()
	}
	v.AnyMinRuntime = slices.ContainsFunc(c.TopDown, func(q int32) bool { return v.MinRuntime(q) > 0 })
	for _, checkpoint := range reports.Checkpoints {
		v.checkpoints[taskKey{checkpoint.App, checkpoint.Task}] = checkpoint.TakenAt
	}
	v.LossAllowance = v.lossAllowance()
	v.hearSaving(reports.Saving)
	v.followPace()
	v.recallEnds()
	v.recallUnkillable()
	v.recallOpen(reports)
	v.recallUndone()
	v.recallWithdrawn()
	v.recallOffers(reports.Offers)
	v.markAll(remembered.Saving, Saving)
	v.markAll(remembered.Unreserved, Unreserved)
	return v
}

// Is reports whether the container has any of these marks.
func (v *View) Is(container int32, mark Mark) bool { return v.marks[container]&mark != 0 }

// AppOf is the app of a container.
func (v *View) AppOf(container int32) *cluster.App { return &v.Apps[v.Containers[container].App] }

// Running counts an app's containers that run and are not leaving.
func (v *View) Running(app int32) int64 {
	if v.running == nil {
		v.running = make([]int64, len(v.Apps))
	}
	if v.running[app] == 0 {
		v.running[app] = 1
		for i := v.Apps[app].Containers.Start; i < v.Apps[app].Containers.End; i++ {
			if Alive(&v.Containers[i]) {
				v.running[app]++
			}
		}
	}
	return v.running[app] - 1
}

// PartitionOf is the partition of a container's node.
func (v *View) PartitionOf(container int32) int32 {
	if len(v.Partitions) == 1 {
		return 0
	}
	return v.Nodes[v.Containers[container].Node].Partition
}

// NamedSize is a container's resources by name. Equal shapes share one map.
func (v *View) NamedSize(container int32) wire.Resources {
	shape := v.Containers[container].Shape
	if v.named[shape] == nil {
		v.named[shape] = v.Named(v.Shapes[shape], v.Held[shape])
	}
	return v.named[shape]
}

// Marks is all of a container's marks.
func (v *View) Marks(container int32) Mark { return v.marks[container] }
