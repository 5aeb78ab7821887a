package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/preemptd/preemptd/wire"
)

// FromWire validates and indexes a snapshot. Its error is a *LimitError or an
// *InvalidError. Nil Queues or Apps are empty lists. The names of selectors are
// left for the engine to refuse, as this package does not know them.
//
// The Cluster shares s's labels, node selectors, policy and pointers, so those
// must not change while it is in use.
func FromWire(s *wire.Snapshot) (*Cluster, error) {
	containers := 0
	for i := range s.Apps {
		containers += len(s.Apps[i].Containers)
	}
	w := wireReader{Draft: NewDraft(containers)}
	w.Name, w.Time, w.Epoch, w.Applied, w.Policy = s.Cluster, InstantOf(s.Time), s.Epoch, s.Applied, s.Policy
	w.HasNodes, w.Capacity = s.Nodes != nil, w.resources(s.Capacity)
	for i := 0; i < len(s.Queues) && !w.Stopped(); i++ {
		w.queue(&s.Queues[i])
	}
	for i := 0; i < len(s.Nodes) && !w.Stopped(); i++ {
		n := &s.Nodes[i]
		w.AddNode(&NodeDraft{n.ID, n.Partition, w.resources(n.Capacity), n.Labels, n.Unschedulable, InstantOf(n.DrainBy)})
	}
	for i := 0; i < len(s.Apps) && !w.Stopped(); i++ {
		w.app(&s.Apps[i])
	}
	for _, budget := range s.Budgets {
		w.AddBudget(budget)
	}
	for _, limit := range s.Caps {
		w.AddCap(CapDraft{limit.Name, w.resources(limit.Resources), limit.Apps})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Units)) {
		w.AddUnit(name, s.Units[name])
	}
	return w.Build()
}

type wireReader struct {
	*Draft
	// members and last are the latest resources object.
	members []Amount
	last    Amounts
}

func (w *wireReader) resources(resources wire.Resources) Amounts {
	if resources == nil {
		return 0
	}
	// Neighbours are mostly of one size, and looking names up is quicker than ranging over a map.
	same := w.last != 0 && len(resources) == len(w.members)
	for i := 0; same && i < len(w.members); i++ {
		value, named := resources[w.members[i].Resource]
		same = named && value == w.members[i].Value
	}
	if !same {
		w.members = w.members[:0]
		for name, value := range resources {
			w.members = append(w.members, Amount{name, value})
		}
		w.last = w.Amounts(w.members)
	}
	return w.last
}

func (w *wireReader) quota(partition string, q wire.Quota) QuotaDraft {
	return QuotaDraft{partition, w.resources(q.Guaranteed), w.resources(q.Max), w.resources(q.LendingLimit), q.GuaranteedPercent, q.MaxPercent}
}

func (w *wireReader) queue(q *wire.Queue) {
	draft := QueueDraft{
		Name: q.Name, Parent: q.Parent, Own: w.quota("", q.Quota), Weight: q.Weight,
		Priority: q.Priority, Protected: q.Protected, MinRuntime: q.MinRuntime, Fence: q.Fence,
		NoIntraQueue: q.NoIntraQueue, UserFloorPercent: q.UserFloorPercent,
		Waiting: Waiting{q.LossAllowance, q.MaxWait, q.Urgency},
	}
	for _, partition := range slices.Sorted(maps.Keys(q.Partitions)) {
		draft.Partitions = append(draft.Partitions, w.quota(partition, q.Partitions[partition]))
	}
	w.AddQueue(&draft)
}

func (w *wireReader) app(a *wire.App) {
	for i := range a.Containers {
		c := &a.Containers[i]
		w.AddContainer(&ContainerDraft{
			Container: Container{
				ID: c.ID, Task: c.Task, Priority: c.Priority,
				Started: InstantOf(c.StartedAt), Checkpointed: InstantOf(c.CheckpointedAt),
				TerminatingSince: InstantOf(c.TerminatingSince), TerminationGrace: c.TerminationGrace, EndsBy: InstantOf(c.EndsBy),
				Master: c.Master, Protected: c.Protected, Checkpointable: c.Checkpointable,
			},
			NodeID: c.Node, BudgetName: c.Budget, Resources: w.resources(c.Resources),
			StateName: string(c.State), ExecutionType: string(c.ExecutionType), StatedPreempted: c.Preempted,
		})
	}
	for i := range a.Requests {
		r := &a.Requests[i]
		var alternatives []AlternativeDraft
		for _, way := range r.Alternatives {
			alternatives = append(alternatives, AlternativeDraft{w.resources(way.Resources), way.NodeSelector})
		}
		w.AddRequest(&RequestDraft{
			Request: Request{
				ID: r.ID, Blocked: r.Blocked, Count: cmp.Or(r.Count, 1), PendingSince: InstantOf(r.PendingSince),
				NodeSelector: r.NodeSelector, Master: r.Master, NoPreempt: r.NoPreempt, Duration: r.Duration,
			},
			PartitionName: r.Partition, NodeIDs: r.Nodes, CapNames: r.Caps, Resources: w.resources(r.Resources), Stated: alternatives,
		})
	}
	w.AddApp(&AppDraft{QueueName: a.Queue, OnPreemptName: string(a.OnPreempt), App: App{
		ID: a.ID, User: a.User, Priority: a.Priority, Submitted: InstantOf(a.SubmittedAt),
		Grace: a.Grace, RestartTime: a.RestartTime, MinContainers: a.MinContainers,
		Stateless: a.Stateless, NoRestart: a.NoRestart, Interactive: a.Interactive,
	}, Stated: Placement{a.Within, a.PreferWithin, a.Movable, a.MoveSelector}})
}
