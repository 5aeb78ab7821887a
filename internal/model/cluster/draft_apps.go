package cluster

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/preemptd/preemptd/wire"
)

// ContainerDraft is a wire.Container. Of the Container in it, the reader leaves
// App, Node, Shape, Budget, State, Opportunistic and Preempted alone.
type ContainerDraft struct {
	Container
	NodeID, BudgetName       string
	StateName, ExecutionType string
	Resources                Amounts
	StatedPreempted          *int64
}

// The values of the enumerations. The first is the default, and they are in the order of State and OnPreempt.
var (
	states         = []string{string(wire.StateRunning), string(wire.StateReserved), string(wire.StateQueued)}
	executionTypes = []string{string(wire.Guaranteed), string(wire.Opportunistic)}
	appPolicies    = []string{string(wire.OnPreemptNoop), string(wire.OnPreemptKill), string(wire.OnPreemptCheckpoint)}
)

// AddContainer adds a container to the app that will be added next.
func (d *Draft) AddContainer(draft *ContainerDraft) {
	at := item("/apps", len(d.apps)).in("/containers", len(d.containers)-d.ownedContainers)
	if d.full(&at, len(d.containers), MaxContainers, "containers") {
		return
	}
	d.containers = push(d.containers, draft.Container)
	c := &d.containers[len(d.containers)-1]
	d.id(&at, "id", c.ID)
	d.idHashes = push(d.idHashes, d.ids.hash(c.ID))
	d.text(&at, "task", c.Task)
	d.requiredAmounts(&at, "resources", draft.Resources)
	d.instant(&at, "startedAt", c.Started)
	d.instant(&at, "checkpointedAt", c.Checkpointed)
	d.instant(&at, "terminatingSince", c.TerminatingSince)
	d.instant(&at, "endsBy", c.EndsBy)
	if stated := draft.StatedPreempted; stated != nil {
		d.notNegative(&at, "preempted", *stated)
		c.Preempted = 1 + uint8(min(max(*stated, 0), MostDoublings))
	}
	d.duration(&at, "terminationGrace", &c.TerminationGrace)
	c.App, c.Shape = int32(len(d.apps)), int32(draft.Resources)
	c.Node = d.mentionNode(&at, "node", draft.NodeID)
	if draft.BudgetName != "" {
		c.Budget = d.mention(&at, "budget", &d.budgetNames, draft.BudgetName, 2*MaxBudgets, "different budget names")
	}
	if draft.StateName != "" {
		c.State = State(d.oneOf(&at, "state", draft.StateName, states))
	}
	if draft.ExecutionType != "" {
		c.Opportunistic = d.oneOf(&at, "executionType", draft.ExecutionType, executionTypes) != 0
	}
}

// RequestDraft is a wire.Request. Of the Request in it, the reader leaves Nodes,
// Caps, Alternatives, App, Shape and Partition alone.
type RequestDraft struct {
	Request
	PartitionName string
	// NodeIDs is nil when any node is allowed. It is not kept.
	NodeIDs   []string
	CapNames  []string
	Resources Amounts
	Stated    []AlternativeDraft
}

// AddRequest adds a request to the app that will be added next.
func (d *Draft) AddRequest(draft *RequestDraft) {
	at := item("/apps", len(d.apps)).in("/requests", len(d.requests)-d.ownedRequests)
	if d.allowedNodes += len(draft.NodeIDs); d.allowedNodes > MaxAllowedNodes {
		d.Exceed(at.pointer("nodes"), MaxAllowedNodes, "entries in the node lists of all requests")
	}
	if d.full(&at, len(d.requests), MaxRequests, "requests") {
		return
	}
	r := draft.Request
	d.id(&at, "id", r.ID)
	d.requiredAmounts(&at, "resources", draft.Resources)
	d.notNegative(&at, "count", r.Count)
	d.text(&at, "blocked", r.Blocked)
	d.instant(&at, "pendingSince", r.PendingSince)
	r.App, r.Shape = int32(len(d.apps)), int32(draft.Resources)
	r.NodeSelector = d.checkLabels(&at, "nodeSelector", r.NodeSelector)
	r.Partition = d.mentionPartition(&at, "partition", draft.PartitionName)
	d.duration(&at, "duration", &r.Duration)
	r.Alternatives = d.alternatives(&at, &r, draft.Stated)
	r.Caps = d.mentionCaps(&at, draft.CapNames)
	if draft.NodeIDs != nil {
		r.Nodes = make([]int32, len(draft.NodeIDs))
	}
	for i := 0; i < len(draft.NodeIDs) && !d.Stopped(); i++ {
		if id := draft.NodeIDs[i]; storable(id) {
			r.Nodes[i] = d.mentionNode(&at, "nodes", id)
		} else {
			d.text(&at, "nodes/"+strconv.Itoa(i), id)
		}
	}
	d.requests = push(d.requests, r)
}

// AppDraft is a wire.App. Of the App in it, the reader leaves Queue, OnPreempt,
// Containers, Requests and Placement alone.
type AppDraft struct {
	App
	QueueName, OnPreemptName string
	Stated                   Placement
}

// AddApp adds the next app, with the containers and requests added since the last.
func (d *Draft) AddApp(draft *AppDraft) {
	at := item("/apps", len(d.apps))
	if d.full(&at, len(d.apps), MaxApps, "apps") {
		return
	}
	a := draft.App
	d.id(&at, "id", a.ID)
	d.text(&at, "user", a.User)
	d.instant(&at, "submittedAt", a.Submitted)
	d.duration(&at, "grace", &a.Grace)
	d.duration(&at, "restartTime", &a.RestartTime)
	d.notNegative(&at, "minContainers", a.MinContainers)
	a.Placement = d.placement(&at, &draft.Stated)
	a.Queue = d.mention(&at, "queue", &d.queueNames, draft.QueueName, 2*MaxQueues, "different queue names")
	if draft.OnPreemptName != "" {
		a.OnPreempt = OnPreempt(d.oneOf(&at, "onPreempt", draft.OnPreemptName, appPolicies))
	}
	a.Containers = Span{int32(d.ownedContainers), int32(len(d.containers))}
	a.Requests = Span{int32(d.ownedRequests), int32(len(d.requests))}
	if draft.QueueName == "" && len(d.requests) > d.ownedRequests {
		d.Add(at.pointer("queue"), "is required for an app that has requests")
	}
	d.containerOrder = appendSorted(d.containerOrder, a.Containers, func(i int32) string { return d.containers[i].ID })
	d.ownedContainers, d.ownedRequests = len(d.containers), len(d.requests)
	d.apps = push(d.apps, a)
}

// AlternativeDraft is a wire.Alternative.
type AlternativeDraft struct {
	Resources    Amounts
	NodeSelector map[string]string
}

func (d *Draft) alternatives(at *place, of *Request, stated []AlternativeDraft) (list []Alternative) {
	if len(stated) > MaxAlternatives {
		d.Add(at.pointer("alternatives"), "must have at most %d entries", MaxAlternatives)
		return nil
	}
	for i, draft := range stated {
		within := object(at.pointer("alternatives/" + strconv.Itoa(i)))
		if draft.Resources == 0 && draft.NodeSelector == nil {
			d.Add(within.pointer(""), `must have "resources" or "nodeSelector", or it is the request over again`)
		}
		d.optionalAmounts(&within, "resources", draft.Resources)
		way := Alternative{cmp.Or(int32(draft.Resources), of.Shape), of.NodeSelector}
		if draft.NodeSelector != nil {
			way.NodeSelector = d.checkLabels(&within, "nodeSelector", draft.NodeSelector)
		}
		list = append(list, way)
	}
	return list
}

func (d *Draft) placement(at *place, stated *Placement) *Placement {
	if stated.Within == "" && len(stated.PreferWithin) == 0 && !stated.Movable && len(stated.MoveSelector) == 0 {
		return nil
	}
	p := &Placement{Within: stated.Within, Movable: stated.Movable, MoveSelector: d.checkLabels(at, "moveSelector", stated.MoveSelector)}
	d.text(at, "within", p.Within)
	if len(stated.PreferWithin) > MaxPreferences {
		d.Add(at.pointer("preferWithin"), "must have at most %d labels", MaxPreferences)
		return p
	}
	for i, label := range stated.PreferWithin {
		field := "preferWithin/" + strconv.Itoa(i)
		if d.id(at, field, label); slices.Contains(p.PreferWithin, label) {
			d.Add(at.pointer(field), "%s is already in the list", Quote(label))
		}
		p.PreferWithin, d.topologies[[2]string{label, p.Within}] = append(p.PreferWithin, label), true
	}
	if p.Within != "" {
		d.topologies[[2]string{p.Within}] = true
	}
	if len(d.topologies) > MaxTopologies {
		d.Exceed(at.pointer(""), MaxTopologies, "different labels in within and preferWithin")
	}
	return p
}
