// Package cluster is a snapshot that has been validated and indexed.
//
// Every list is sorted by name or id, so an index is also a tie-break that does
// not depend on the order in which the caller wrote things.
package cluster

import (
	"github.com/preemptd/preemptd/internal/model/resource"
	"github.com/preemptd/preemptd/wire"
)

// None is the index of something that is absent: a parent, a queue or a budget.
const None int32 = -1

// Cluster is never changed once built. In each resource, the capacity of all
// nodes, the sum of all containers and requests, and the sum of all the stated
// guarantees of any set of siblings are each at most 2⁶³ − 1.
type Cluster struct {
	Name    string
	Time    Instant
	Epoch   int64
	Applied *int64
	Policy  wire.PolicyPatch

	// Resources are all the names in nodes, quotas, containers and requests.
	// Every Vector has one amount for each.
	Resources []string
	// Shapes are the sizes of containers and requests, in no particular order.
	// Most that are equal share one.
	Shapes []resource.Vector
	// Partitions are those that a node or a request names, or else just "".
	Partitions []Partition
	Queues     []Queue
	// Roots are the queues with no parent; TopDown is every queue, each after its parent.
	Roots, TopDown []int32
	Nodes          []Node
	Apps           []App
	// Containers and Requests are sorted by app, and then by id.
	Containers []Container
	Requests   []Request
	Budgets    []wire.Budget
	Caps       []Cap
	// Units may name resources that the snapshot does not have.
	Units wire.Scales
}

// Cap is how much more a limit of the scheduler's lets start. Both amounts are resource.Unlimited where it names none.
type Cap struct {
	Name      string
	Resources resource.Vector
	Apps      int64
}

// Partition is a set of nodes that is decided on its own.
type Partition struct {
	Name     string
	Nodes    []int32
	Capacity resource.Vector
}

// Queue has its inherited fields filled in.
type Queue struct {
	Name     string
	Parent   int32
	Children []int32
	// Depth is 0 for a queue with no parent.
	Depth int32
	// Quotas are by the partition's name, and may name one that has no nodes.
	Quotas    map[string]Quota
	Weight    *float64
	Priority  int64
	Protected bool
	// MinRuntime is nil where the policy's applies.
	MinRuntime          *wire.Duration
	Fence, NoIntraQueue bool
	UserFloorPercent    float64
	Waiting             Waiting
}

// Waiting is the terms on which a queue's requests wait before they take victims. Each is nil where the policy's applies.
type Waiting struct {
	LossAllowance, MaxWait *wire.Duration
	Urgency                *float64
}

// Quota is a queue's limits in one partition, as stated. What is not stated is nil.
type Quota struct {
	Guaranteed resource.Vector
	// Max and LendingLimit are resource.Unlimited in what they do not name.
	Max, LendingLimit resource.Vector
	// LimitNames are those that Max and LendingLimit name.
	GuaranteedNames, LimitNames   resource.Set
	GuaranteedPercent, MaxPercent *float64
}

// Node is one machine. A snapshot with only a capacity has one, with the id "".
type Node struct {
	ID            string
	Capacity      resource.Vector
	Labels        map[string]string
	DrainBy       Instant
	Partition     int32
	Unschedulable bool
}

// Span is the indexes from Start up to, and not including, End.
type Span struct{ Start, End int32 }

// App is a job. Its Queue is a leaf, or None.
type App struct {
	ID, User                          string
	Queue                             int32
	OnPreempt                         OnPreempt
	Stateless, NoRestart, Interactive bool
	Priority                          int64
	Submitted                         Instant
	Grace, RestartTime                wire.Duration
	MinContainers                     int64
	Containers, Requests              Span
	// Placement is nil for an app that states none of it.
	Placement *Placement
}

// Placement is where an app's containers may go.
type Placement struct {
	Within       string
	PreferWithin []string
	Movable      bool
	MoveSelector map[string]string
}

// OnPreempt is what an app does when it is warned.
type OnPreempt uint8

// The policies of an app.
const (
	OnPreemptNoop OnPreempt = iota
	OnPreemptKill
	OnPreemptCheckpoint
)

// State says whether a container has started.
type State uint8

// The states of a container.
const (
	Running State = iota
	Reserved
	Queued
)

// Container is one run of a task. Times that were not stated are Unset.
type Container struct {
	ID, Task                                         string
	Started, Checkpointed, TerminatingSince, EndsBy  Instant
	TerminationGrace                                 wire.Duration
	Priority                                         int64
	App, Node, Shape, Budget                         int32
	State                                            State
	Master, Protected, Opportunistic, Checkpointable bool
	// Preempted is 1 + the stated number of earlier preemptions, cut to MostDoublings, or 0 if none is stated.
	Preempted uint8
}

// MostDoublings is how many earlier preemptions can raise a container's cost.
const MostDoublings = 10

// Leaving reports whether the container is already shutting down.
func (c *Container) Leaving() bool { return c.TerminatingSince != Unset }

// Request is a number of identical pending containers. Count may be 0.
type Request struct {
	ID, Blocked  string
	Count        int64
	PendingSince Instant
	NodeSelector map[string]string
	// Nodes is nil when any node is allowed. Otherwise it is sorted, has no
	// repeats, and leaves out the ids that are not in the snapshot.
	Nodes []int32
	// Caps is sorted, and has no repeats.
	Caps                  []int32
	Alternatives          []Alternative
	Duration              wire.Duration
	App, Shape, Partition int32
	Master, NoPreempt     bool
}

// Startable is Count, or 0 if the request is blocked.
func (r *Request) Startable() int64 {
	if r.Blocked != "" {
		return 0
	}
	return r.Count
}

// Alternative is another way to run a request, with what it left out filled in.
type Alternative struct {
	Shape        int32
	NodeSelector map[string]string
}
