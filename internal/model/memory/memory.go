// Package memory is what the engine carries from one round of a cluster to the next.
//
// The store keeps these types with encoding/gob, which matches fields by name:
// a field may be added, but never renamed or given another type.
package memory

import (
	"github.com/preemptd/preemptd/internal/model/cluster"
	"github.com/preemptd/preemptd/wire"
)

// Previous is the cluster's last decision. Its ID is 0 when there has been none.
type Previous struct {
	ID    int64
	Time  cluster.Instant
	Epoch int64
}

// Reports is what the store knows beyond the snapshot and the Memory.
type Reports struct {
	// Offers are those that no round has taken into its Memory yet.
	Offers []Offer
	// Checkpoints are the latest of each task of the apps that preempt.TaskApps names.
	Checkpoints []Checkpoint
	// Saving has the latest word of each container that has given one.
	Saving []Saving
	// ForeignApplied is set when the snapshot's "applied" is no decision of this cluster.
	ForeignApplied bool
	// UndeliveredSince is the first of the latest decisions, if none of them can
	// have reached the caller. Otherwise it is 0.
	UndeliveredSince int64
	// ClockStepped is set when the time since the last decision may not be what has really passed.
	ClockStepped bool
}

// Offer is an app's word that it would rather lose this container than another.
type Offer struct{ App, Container string }

// Saving is a running container's own word on whether it could save its work, and how long that would take.
type Saving struct {
	App, Container string
	Able           bool
	// Reason says why it could not.
	Reason string
	Grace  wire.Duration
}

// Checkpoint is when a task last saved its work.
type Checkpoint struct {
	App, Task string
	TakenAt   cluster.Instant
}

// Memory is empty for a new cluster. It holds no maps and no time that moves
// with each round, so a round that changes nothing leaves it equal.
type Memory struct {
	Open       []Preemption
	Unkillable []Unkillable
	Claims     []Claim
	Strikes    []Strikes
	// Saving lists the containers that are checkpointing for a fungible ask.
	Saving  []Run
	Offered []Run
	// Unreserved lists the reservations that the last round took.
	Unreserved []Run
	Gatherings []Gathering
	// Preempted is sorted by app and task.
	Preempted []Preempted
	// Withdrawn lists what was cancelled lately, and may yet be carried out.
	Withdrawn []Withdrawn
	Moves     []Move
	PastUsage []PastUsage
	Ends      []End
	// Undone is sorted by app.
	Undone []Undone
	// Intervals are those between the last rounds, the latest first. One too short to bear on maxGap is 0.
	Intervals [3]wire.Duration
}

// End is the earliest endsBy that a container has had.
type End struct {
	Run
	At cluster.Instant
	// Moved is set once a later one has come, which is not believed.
	Moved bool
}

// Run is one run of a container. The same id in another app, on another node
// or with a start after Since is another run.
type Run struct {
	App, Container, Node string
	Since                cluster.Instant
}

// Preemption is a warning or a kill that is still open.
type Preemption struct {
	Run
	Selector string
	// Opened is the decision that began it. Announced is the first that carried
	// the current warning, which differs once it has started again.
	Opened, Announced  int64
	WarnedAt, Deadline cluster.Instant
	// KilledAt is the first kill, or Unset.
	KilledAt cluster.Instant
	// Heard is set once the caller has named a decision that carried it.
	Heard bool
	// Task, Started and Saved tell what was lost after the container has gone.
	Task           string
	Started, Saved cluster.Instant
	Stateless      bool
	// Saves is set if it was priced as one that will checkpoint, Told if its app may act on a warning, and Whole if all its app goes with it.
	Saves, Told, Whole bool
	// Claim is 1 + the index in Memory.Claims of the claim that it serves, or 0.
	Claim int32
}

// Unkillable is a container whose kill was never carried out.
type Unkillable struct {
	Run
	Until cluster.Instant
}

// Claim is room that the last round asked the scheduler to hold. Claims are in
// the order in which they were placed, and several may share a request and a node.
type Claim struct {
	App, Request, Node, Selector string
	Count                        int64
	// Opened is the decision in which it first had victims, or 0.
	Opened int64
	// Paid is set once a victim of its has been killed or has gone.
	Paid bool
	// ReadySince is Unset while none of Count is ready.
	ReadySince cluster.Instant
	// Running is how many containers its app ran on the node.
	Running int64
	// Awaits is the last of the known ends that it waits for, or 0.
	Awaits      cluster.Instant
	Alternative int64
	// Moved is set if its room is that of a move.
	Moved bool
	// Discretionary is set if its victims are not taken by the right of a guarantee alone.
	Discretionary bool
}

// Undone counts the times that an app's discretionary claims came to nothing: it did not start, or was then preempted itself.
type Undone struct {
	App   string
	Count int
	// First and Last are when victims were first and last warned for such a claim, and Lost is set if it has lost a container since.
	First, Last cluster.Instant
	Lost        bool
	// Until is the end of its pause, or when Count last rose, or else Last.
	Until cluster.Instant
}

// Strikes counts the times that an app did not use room that was held for it.
type Strikes struct {
	App   string
	Count int
	// Until is the end of its backoff, or Unset.
	Until cluster.Instant
}

// Gathering is a request, or with no Request a gang, for which room is being gathered.
type Gathering struct {
	App, Request string
	Places       []Place
	Since        cluster.Instant
	// Short is the least that it has lacked, in containers, and Nearer is when it first lacked so little.
	Short  float64
	Nearer cluster.Instant
	// RestUntil is set, and Places empty, for an app that has let go.
	RestUntil cluster.Instant
}

// Place is room that is gathered on one node.
type Place struct {
	Request, Node      string
	Count, Alternative int64
}

// Move is room that is held on Node for a container to start again, until its app asks for it.
type Move struct {
	App, Container, Node string
	Size                 []cluster.Amount
	// Gone is when the container was first found to have gone, or 0.
	Gone cluster.Instant
}

// UsageKey is one resource of one queue in one partition.
type UsageKey struct{ Partition, Queue, Resource string }

// PastUsage is a sum of usage beyond the guarantee, as it was at Since. It holds all that
// says how the sum has gone on from there, so it stays the same while the usage does.
type PastUsage struct {
	UsageKey
	Sum      float64
	Since    cluster.Instant
	Excess   int64
	HalfLife wire.Duration
}

// Preempted counts the preemptions of a task, or with no Task of an app.
type Preempted struct {
	App, Task string
	Count     uint8
	// Opened is the decision that began the last one, and At when that ended.
	Opened int64
	At     cluster.Instant
}

// Withdrawn is a preemption that was cancelled when its container may have been on its way out.
type Withdrawn struct {
	Preemption
	Until cluster.Instant
}

// MayHaveBeenActedOn reports whether the scheduler or the app could end the container before it hears of a cancel.
func (p Preemption) MayHaveBeenActedOn() bool { return p.KilledAt != cluster.Unset || p.Told }

// Withdraw keeps p for as long after its deadline, or after now, as its container may take to go.
func (p Preemption) Withdraw(now cluster.Instant, stuckAfter wire.Duration) Withdrawn {
	p.Claim = 0
	return Withdrawn{p, max(now, p.Deadline).Add(stuckAfter)}
}
