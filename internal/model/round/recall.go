package round

import (
	"cmp"
	"slices"

	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/internal/model/memory"
)

// Open is a remembered preemption, set against this snapshot.
type Open struct {
	*memory.Preemption
	// Index is its container, or None if that run has gone.
	Index int32
	// Ended is set when the container has gone or is leaving.
	Ended bool
	// Acknowledged is Heard, brought up to this round.
	Acknowledged bool
	// Restart is set when nobody can be assumed to have heard of it.
	Restart bool
	// Stuck is set when its kill has been waited for long enough.
	Stuck bool
}

// Killed reports whether a kill has been ordered.
func (o *Open) Killed() bool { return o.KilledAt != cluster.Unset }

// OpenOf is the container's open preemption, or nil.
func (v *View) OpenOf(container int32) *Open {
	if !v.Is(container, Warned) {
		return nil
	}
	return &v.Open[v.openOf[container]]
}

// NewLeader reports whether the epoch has risen since the last decision.
func (v *View) NewLeader() bool { return v.Previous.ID != 0 && v.Epoch > v.Previous.Epoch }

// LostRounds reports whether the scheduler has acted on a later decision than the last that is
// remembered, as after a restore or a failover. A lost round may have cancelled what is open.
func (v *View) LostRounds() bool { return v.Applied != nil && *v.Applied > v.Previous.ID }

// RunOf names this run of a container for a later round. A start that lies in
// the future, as on a node whose clock is ahead, must not make it a new run each time.
func (v *View) RunOf(container int32) memory.Run {
	c := &v.Containers[container]
	return memory.Run{App: v.Apps[c.App].ID, Container: c.ID, Node: v.Nodes[c.Node].ID, Since: max(v.Now, c.Started)}
}

// finder looks up runs, quickly when those of one app come together.
type finder struct {
	*View
	app int32
}

func (v *View) finder() finder { return finder{v, cluster.None} }

func (f *finder) find(run *memory.Run) int32 {
	if f.app == cluster.None || f.Apps[f.app].ID != run.App {
		f.app = f.FindApp(run.App)
	}
	container := f.FindContainer(f.app, run.Container)
	if container == cluster.None {
		return cluster.None
	}
	if c := &f.Containers[container]; f.Nodes[c.Node].ID != run.Node || c.Started > run.Since {
		return cluster.None
	}
	return container
}

func (v *View) recallOpen(reports memory.Reports) {
	if len(v.Memory.Open) == 0 {
		return
	}
	v.Open = make([]Open, len(v.Memory.Open))
	v.openOf = make([]int32, len(v.Containers))
	applied := int64(-1)
	if v.Applied != nil && !reports.ForeignApplied && !v.LostRounds() {
		applied = *v.Applied
	}
	restartAll, runs := v.Silent() || v.NewLeader() || v.ClockStepped || v.LostRounds(), v.finder()
	for i := range v.Open {
		open := &v.Open[i]
		open.Preemption = &v.Memory.Open[i]
		open.Index = runs.find(&open.Run)
		if open.Ended = open.Index == cluster.None || v.Containers[open.Index].Leaving(); open.Ended {
			continue
		}
		if v.marks[open.Index] |= Warned; open.Saves && !open.Killed() && !v.Saves(open.Index) {
			v.marks[open.Index] |= Reweighed
		}
		v.openOf[open.Index] = int32(i)
		open.Acknowledged = open.Heard || applied >= open.Announced
		undelivered := !open.Killed() && reports.UndeliveredSince > 0 && open.Announced >= reports.UndeliveredSince
		unheard := !open.Acknowledged && (v.Applied != nil || undelivered)
		open.Restart = restartAll || (unheard && v.Now >= open.Deadline)
		open.Stuck = !open.Restart && open.Killed() && v.Now >= open.KilledAt.Add(v.Policy.StuckAfter)
		if open.Stuck {
			v.marks[open.Index] |= Unkillable
			v.Unkillable = append(v.Unkillable, memory.Unkillable{Run: open.Run, Until: v.Now.Add(v.Policy.Backoff)})
		}
	}
}

func (v *View) recallWithdrawn() {
	runs := v.finder()
	for i := range v.Memory.Withdrawn {
		kill := Open{Preemption: &v.Memory.Withdrawn[i].Preemption}
		kill.Index = runs.find(&kill.Run)
		// After a silence, it may as well have run to its end.
		kill.Ended = (kill.Index == cluster.None || v.Containers[kill.Index].Leaving()) && v.Now <= v.Memory.Withdrawn[i].Until
		v.Withdrawn = append(v.Withdrawn, kill)
	}
}

func (v *View) recallUnkillable() {
	runs := v.finder()
	for _, unkillable := range v.Memory.Unkillable {
		if container := runs.find(&unkillable.Run); container != cluster.None && v.Now < unkillable.Until {
			v.marks[container] |= Unkillable
			v.Unkillable = append(v.Unkillable, unkillable)
		}
	}
}

func (v *View) recallOffers(fresh []memory.Offer) {
	runs := v.finder()
	for _, run := range v.Memory.Offered {
		if container := runs.find(&run); container != cluster.None {
			v.marks[container] |= Offered
			v.Offered = append(v.Offered, run)
		}
	}
	for _, offer := range fresh {
		container := v.FindContainer(v.FindApp(offer.App), offer.Container)
		if container == cluster.None {
			continue
		}
		v.TakenOffers = append(v.TakenOffers, offer)
		if !v.Is(container, Offered) {
			v.marks[container] |= Offered
			v.Offered = append(v.Offered, v.RunOf(container))
		}
	}
	slices.SortFunc(v.Offered, func(a, b memory.Run) int {
		return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.Container, b.Container))
	})
}

func (v *View) markAll(remembered []memory.Run, mark Mark) {
	runs := v.finder()
	for i := range remembered {
		if container := runs.find(&remembered[i]); container != cluster.None {
			v.marks[container] |= mark
		}
	}
}

// Remember names the runs of containers for the next round. One that is in
// earlier already keeps its entry, so that an unchanged list stays equal.
func (v *View) Remember(containers []int32, earlier []memory.Run) []memory.Run {
	known, runs := make(map[int32]memory.Run, len(earlier)), v.finder()
	for _, run := range earlier {
		known[runs.find(&run)] = run
	}
	var next []memory.Run
	for _, container := range containers {
		run, ok := known[container]
		if !ok {
			run = v.RunOf(container)
		}
		next = append(next, run)
	}
	return next
}
