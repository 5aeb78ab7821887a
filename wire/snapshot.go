// Package wire holds the JSON types of preemptd's HTTP API. It does no I/O.
//
// Ids are the caller's own text. A higher priority is more important, everywhere.
package wire

import "time"

// Resources maps the caller's resource names to whole amounts. A missing name
// is 0, except in a maximum, where it is unlimited.
type Resources map[string]int64

// Snapshot is the state of one cluster at one moment: the body of POST /decide.
type Snapshot struct {
	Cluster string `json:"cluster"`
	// Time defaults to the database's clock. Deadlines run on it.
	Time time.Time `json:"time,omitzero"`
	// Epoch is raised by each new leader of the scheduler.
	Epoch int64 `json:"epoch,omitzero"`
	// Applied is the id of the last decision that the scheduler acted on, or 0
	// for none yet. While it is set, no kill follows a warning that was not heard.
	Applied *int64      `json:"applied,omitzero"`
	Policy  PolicyPatch `json:"policy,omitzero"`
	Queues  []Queue     `json:"queues"`
	Nodes   []Node      `json:"nodes,omitzero"`
	// Capacity stands in for Nodes: the cluster is then one node with the id "".
	Capacity Resources `json:"capacity,omitzero"`
	Apps     []App     `json:"apps"`
	Budgets  []Budget  `json:"budgets,omitzero"`
	Caps     []Cap     `json:"caps,omitzero"`
	// Units is for showing amounts to people. It has no bearing on a decision.
	Units Scales `json:"units,omitzero"`
}

// Quota is what a queue is promised and allowed in one partition, each as an
// amount or as a percentage of its parent's.
type Quota struct {
	Guaranteed        Resources `json:"guaranteed,omitzero"`
	GuaranteedPercent *float64  `json:"guaranteedPercent,omitzero"`
	Max               Resources `json:"max,omitzero"`
	MaxPercent        *float64  `json:"maxPercent,omitzero"`
	// LendingLimit is the most of its guarantee that others may use while it is idle. A missing name has no limit.
	LendingLimit Resources `json:"lendingLimit,omitzero"`
}

// Queue is one queue of the tree. Its own Quota applies to the partition "".
type Queue struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitzero"`
	Quota
	Partitions map[string]Quota `json:"partitions,omitzero"`
	// Weight divides what lies beyond the guarantees among siblings.
	Weight   *float64 `json:"weight,omitzero"`
	Priority int64    `json:"priority,omitzero"`
	// Protected and MinRuntime are inherited by children that leave them nil.
	Protected  *bool     `json:"protected,omitzero"`
	MinRuntime *Duration `json:"minRuntime,omitzero"`
	// Fence keeps claims from inside this queue to victims inside it.
	Fence bool `json:"fence,omitzero"`
	// NoIntraQueue keeps the selector intra-queue out of this leaf.
	NoIntraQueue bool `json:"noIntraQueue,omitzero"`
	// UserFloorPercent is the part of this leaf that one user may hold without losing any of it to another user.
	UserFloorPercent float64 `json:"userFloorPercent,omitzero"`
	// LossAllowance, Urgency and MaxWait are the terms on which its requests wait
	// before they take victims. Children inherit them, and the policy has the defaults.
	LossAllowance *Duration `json:"lossAllowance,omitzero"`
	Urgency       *float64  `json:"urgency,omitzero"`
	MaxWait       *Duration `json:"maxWait,omitzero"`
}

// Node is one live machine.
type Node struct {
	ID            string            `json:"id"`
	Capacity      Resources         `json:"capacity"`
	Partition     string            `json:"partition,omitzero"`
	Labels        map[string]string `json:"labels,omitzero"`
	Unschedulable bool              `json:"unschedulable,omitzero"`
	// DrainBy is when it must be empty. Its containers are warned in time for that.
	DrainBy time.Time `json:"drainBy,omitzero"`
}

// OnPreempt names what an app does when its containers are warned.
type OnPreempt string

// The policies of an app. The empty string means OnPreemptNoop.
const (
	OnPreemptNoop       OnPreempt = "noop"
	OnPreemptKill       OnPreempt = "kill"
	OnPreemptCheckpoint OnPreempt = "checkpoint"
)

// App is a job: what it runs and what it is waiting for.
type App struct {
	ID string `json:"id"`
	// Queue is a leaf. With none, the app only takes room and is never a victim.
	Queue string `json:"queue,omitzero"`
	// Grace is the time that the app needs to save its work.
	Grace       Duration  `json:"grace,omitzero"`
	User        string    `json:"user,omitzero"`
	Priority    int64     `json:"priority,omitzero"`
	SubmittedAt time.Time `json:"submittedAt,omitzero"`
	// MinContainers makes the app a gang, which is no use with fewer.
	MinContainers int64       `json:"minContainers,omitzero"`
	OnPreempt     OnPreempt   `json:"onPreempt,omitzero"`
	Containers    []Container `json:"containers,omitzero"`
	Requests      []Request   `json:"requests,omitzero"`
	// RestartTime is what a restart wastes besides the lost work: pulling, loading, warming up.
	RestartTime Duration `json:"restartTime,omitzero"`
	// Stateless marks a service, which loses nothing but its RestartTime when a container is stopped.
	Stateless bool `json:"stateless,omitzero"`
	// NoRestart marks an app that a kill ends for good. It is taken only when no other set works.
	NoRestart bool `json:"noRestart,omitzero"`
	// Interactive marks one that somebody is waiting at. Where no maxWait is stated, it does not wait for cheaper victims.
	Interactive bool `json:"interactive,omitzero"`
	// Within is a node label, such as "rack". All its containers are on nodes with one value of it.
	Within string `json:"within,omitzero"`
	// PreferWithin is such labels from narrow to wide. They are followed only where that costs nothing.
	PreferWithin []string `json:"preferWithin,omitzero"`
	// Movable lets the selector compact restart its containers on other nodes, which must match MoveSelector.
	Movable      bool              `json:"movable,omitzero"`
	MoveSelector map[string]string `json:"moveSelector,omitzero"`
}

// ContainerState says whether a container has started.
type ContainerState string

// The states of a container. The empty string means StateRunning.
const (
	StateRunning  ContainerState = "running"
	StateReserved ContainerState = "reserved"
	StateQueued   ContainerState = "queued"
)

// ExecutionType says whether a container counts toward its queue.
type ExecutionType string

// The execution types. The empty string means Guaranteed.
const (
	Guaranteed    ExecutionType = "guaranteed"
	Opportunistic ExecutionType = "opportunistic"
)

// Container is one run of one task on one node.
type Container struct {
	ID        string    `json:"id"`
	Node      string    `json:"node,omitzero"`
	Resources Resources `json:"resources"`
	// StartedAt defaults to the snapshot's time.
	StartedAt time.Time `json:"startedAt,omitzero"`
	Priority  int64     `json:"priority,omitzero"`
	// Master marks a container whose loss takes the whole app.
	Master        bool           `json:"master,omitzero"`
	Protected     bool           `json:"protected,omitzero"`
	Budget        string         `json:"budget,omitzero"`
	State         ContainerState `json:"state,omitzero"`
	ExecutionType ExecutionType  `json:"executionType,omitzero"`
	// TerminatingSince marks a container that is already shutting down.
	TerminatingSince time.Time `json:"terminatingSince,omitzero"`
	TerminationGrace Duration  `json:"terminationGrace,omitzero"`
	// Task names the work across runs; checkpoints are stored under it.
	Task           string    `json:"task,omitzero"`
	Checkpointable bool      `json:"checkpointable,omitzero"`
	CheckpointedAt time.Time `json:"checkpointedAt,omitzero"`
	// Preempted is how often this work has been preempted before. With nil, the service counts.
	Preempted *int64 `json:"preempted,omitzero"`
	// EndsBy is when a limit that the scheduler enforces will have ended it.
	EndsBy time.Time `json:"endsBy,omitzero"`
}

// Request is a number of identical containers that an app is waiting for.
type Request struct {
	ID string `json:"id"`
	// Resources is the size of one container.
	Resources Resources `json:"resources"`
	// Count is left out of the JSON when it is 0, and so means 1.
	Count        int64             `json:"count,omitzero"`
	Partition    string            `json:"partition,omitzero"`
	NodeSelector map[string]string `json:"nodeSelector,omitzero"`
	// Nodes are the only nodes allowed. Nil allows all; an empty list allows none.
	Nodes        []string  `json:"nodes,omitzero"`
	Master       bool      `json:"master,omitzero"`
	PendingSince time.Time `json:"pendingSince,omitzero"`
	NoPreempt    bool      `json:"noPreempt,omitzero"`
	// Alternatives are up to 8 other ways to run it, in order of preference.
	Alternatives []Alternative `json:"alternatives,omitzero"`
	// Duration is its enforced time limit, or 0 for none. It can start on a node that drains later than that.
	Duration Duration `json:"duration,omitzero"`
	// Caps names those of the snapshot's caps that it counts against.
	Caps []string `json:"caps,omitzero"`
	// Blocked, unless it is empty, says why the scheduler would not start it now even with room.
	Blocked string `json:"blocked,omitzero"`
}

// Alternative is another way to run a request. What it leaves nil is the request's.
type Alternative struct {
	Resources    Resources         `json:"resources,omitzero"`
	NodeSelector map[string]string `json:"nodeSelector,omitzero"`
}

// Budget limits how many more of its containers may be disrupted.
type Budget struct {
	Name    string `json:"name"`
	Allowed int64  `json:"allowed"`
}

// Cap is what is left of one of the scheduler's own limits, which may cut across queues.
type Cap struct {
	Name string `json:"name"`
	// Resources is how much more may start. A missing name is unlimited.
	Resources Resources `json:"resources,omitzero"`
	// Apps is how many more apps that run nothing now may start. Nil is unlimited.
	Apps *int64 `json:"apps,omitzero"`
}
