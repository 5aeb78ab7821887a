package round

import (
	"cmp"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

// Alive reports whether a container runs and is not leaving.
func Alive(c *cluster.Container) bool { return c.State == cluster.Running && !c.Leaving() }

// Counted reports whether a container is part of its queue's usage.
func Counted(c *cluster.Container) bool {
	return !c.Opportunistic && c.State != cluster.Queued && !c.Leaving()
}

// Stuck reports whether a leaving container has been waited for long enough.
func (v *View) Stuck(c *cluster.Container) bool {
	return c.Leaving() && v.Now >= c.TerminatingSince.Add(v.Policy.StuckAfter).Add(c.TerminationGrace)
}

// Started is a container's start, which defaults to now.
func (v *View) Started(container int32) cluster.Instant {
	if started := v.Containers[container].Started; started != cluster.Unset {
		return started
	}
	return v.Now
}

// Shielded reports whether a container is off limits for a reason other than
// its youth or its budget.
func (v *View) Shielded(container int32) bool {
	c := &v.Containers[container]
	queue := v.Apps[c.App].Queue
	return c.Protected || queue == cluster.None || v.Is(container, Unkillable) ||
		(!c.Opportunistic && v.Queues[queue].Protected)
}

// MinRuntime is the one that applies in a queue.
func (v *View) MinRuntime(queue int32) wire.Duration {
	if own := v.Queues[queue].MinRuntime; own != nil {
		return *own
	}
	return v.Policy.MinRuntime
}

// YoungUntil is when minRuntime stops shielding a container, or Unset if it
// does not now. The container's app must have a queue.
func (v *View) YoungUntil(container int32) cluster.Instant {
	minRuntime := v.MinRuntime(v.AppOf(container).Queue)
	if minRuntime == 0 || v.Containers[container].Opportunistic {
		return cluster.Unset
	}
	if until := v.Started(container).Add(minRuntime); until > v.Now {
		return until
	}
	return cluster.Unset
}

// OffLimits reports whether no selector may take a container, budgets aside.
func (v *View) OffLimits(container int32) bool {
	return v.Shielded(container) || v.YoungUntil(container) != cluster.Unset
}

// Grace is the time from a container's warning to its kill, given its selector's.
func (v *View) Grace(container int32, selectors wire.Duration) wire.Duration {
	if v.Containers[container].Opportunistic {
		return v.Policy.OpportunisticGrace
	}
	return max(selectors, min(v.GraceAsked(container), v.Policy.MaxGrace))
}

// StoredCheckpoint is when a task last saved its work, or Unset.
func (v *View) StoredCheckpoint(app, task string) cluster.Instant {
	if task != "" {
		if at, ok := v.checkpoints[taskKey{app, task}]; ok {
			return at
		}
	}
	return cluster.Unset
}

// LostSeconds is the work that goes if a container is killed now.
func (v *View) LostSeconds(container int32) int64 {
	c := &v.Containers[container]
	if v.Apps[c.App].Stateless {
		return 0
	}
	return v.Now.SecondsSince(max(v.Started(container), c.Checkpointed, v.StoredCheckpoint(v.Apps[c.App].ID, c.Task)))
}

// ExpectedLoss is LostSeconds, allowing for a checkpoint within the grace. With
// no grace there is no warning, and so no checkpoint.
func (v *View) ExpectedLoss(container int32, selectors wire.Duration) int64 {
	lost := v.LostSeconds(container)
	if v.Saves(container) {
		if grace := v.Grace(container, selectors); grace > 0 && v.GraceAsked(container) <= grace {
			return min(lost, v.Now.Add(grace).SecondsSince(v.Now))
		}
	}
	return lost
}

// longestRestart keeps an app from declaring itself too dear to take.
const longestRestart = wire.Duration(30 * time.Minute)

// RestartTime is as much of the app's as counts toward a container's cost.
func (v *View) RestartTime(container int32) wire.Duration {
	return min(v.AppOf(container).RestartTime, longestRestart)
}

// Waiting is the terms on which the requests of one queue wait before they take victims.
type Waiting struct {
	LossAllowance, MaxWait wire.Duration
	Urgency                float64
	// Adapts is set if nobody stated MaxWait, which is then only the longest of waits.
	Adapts bool
}

// Waiting gives a queue's own terms, or else the policy's.
func (v *View) Waiting(queue int32) Waiting {
	own, policy := v.Queues[queue].Waiting, &v.Policy
	return Waiting{*cmp.Or(own.LossAllowance, &v.LossAllowance), *cmp.Or(own.MaxWait, &policy.MaxWait), *cmp.Or(own.Urgency, &policy.Urgency),
		own.MaxWait == nil && policy.WaitAdapts}
}

// NewestFirst orders containers by start, and then by the greater id.
func (v *View) NewestFirst(a, b int32) int {
	if order := cmp.Compare(v.Started(b), v.Started(a)); order != 0 {
		return order
	}
	return cmp.Compare(v.Containers[b].ID, v.Containers[a].ID)
}

// Want is pending containers of one app, as far as their order goes.
type Want struct {
	App, Shape, Partition int32
	Reservation, Master   bool
	// Broken is set for a gang that runs below its minimum.
	Broken bool
	// Part is its largest fraction of any resource of the partition.
	Part float64
}

// ClaimOrder is the order in which a leaf's pending containers are served:
//
//  1. higher app priority;
//  2. a gang that runs below its minimum, since what it holds is useless until it is whole;
//  3. reservations, then masters, which others wait on;
//  4. larger, because small containers fill the gaps that large ones leave;
//  5. the older app.
func (v *View) ClaimOrder(a, b Want) int {
	appA, appB := &v.Apps[a.App], &v.Apps[b.App]
	return cmp.Or(
		cmp.Compare(appB.Priority, appA.Priority),
		TrueFirst(a.Broken, b.Broken),
		TrueFirst(a.Reservation, b.Reservation),
		TrueFirst(a.Master, b.Master),
		cmp.Compare(b.Part, a.Part),
		cmp.Compare(appA.Submitted, appB.Submitted),
		cmp.Compare(a.App, b.App),
	)
}

// WantOf describes a request for ClaimOrder.
func (v *View) WantOf(r *cluster.Request) Want {
	least := v.Apps[r.App].MinContainers
	return Want{
		App: r.App, Shape: r.Shape, Partition: r.Partition, Master: r.Master, Broken: least > 1 && v.Running(r.App) > 0 && v.Running(r.App) < least,
		Part: v.Shapes[r.Shape].LargestFraction(v.Partitions[r.Partition].Capacity),
	}
}

// TrueFirst orders true before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
