// Package translate turns a view of Slurm into a snapshot. It does no I/O.
//
// A job is an app, and each of its nodes has one container. A node is listed
// once, however many of Slurm's partitions have it; a pending job's partitions
// only limit the nodes of its requests.
package translate

import (
	"maps"
	"strings"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/config"
	"github.com/preemptd/preemptd/wire"
)

// The resources that the bridge knows by name. Memory is in megabytes.
const (
	gpu    = "gpu"
	cpu    = "cpu"
	memory = "memory"
	// Each node has one of ownNode, and each member of a pending gang asks for it,
	// so that no two are given the same node.
	ownNode = "node"
	// A job that shares its node only with its user or its MCS label holds all of
	// openNode, and while there is such a job every request asks for a little.
	openNode     = "open-node"
	openNodeSize = 1_000_000
)

// holdPrefix begins the names of the bridge's reservations.
const holdPrefix = "preemptd-"

// HoldName is the name of a reservation that IsHold knows as the bridge's. Slurm refuses an
// administrator's own on the same nodes, and the name is the one place to say how to go on.
func HoldName(id string) string { return holdPrefix + id + "-to-override-use-flag-OVERLAP" }

// IsHold reports whether a reservation is the bridge's.
func IsHold(reservation string) bool { return strings.HasPrefix(reservation, holdPrefix) }

// Outside is what a view does not show.
type Outside struct {
	// Groups gives the groups of a user, or false if they cannot be found.
	Groups func(user string) ([]string, bool)
	// SetAside has the jobs that Slurm would not stop, or would not start, a moment ago.
	SetAside map[string]bridge.Setback
	// Signals has the --signal of batch jobs, by submission.
	Signals map[int64]command.Signal
	// Terms is by QOS.
	Terms map[string]command.Terms
	// Claims are the last decision's.
	Claims []wire.Claim
}

// Result is a snapshot, with the record behind each of its apps.
type Result struct {
	Snapshot *wire.Snapshot
	Jobs     map[string]*command.Job
}

type builder struct {
	*Result
	config  *config.Config
	view    *command.View
	outside Outside
	*cluster
	partitions map[string]command.Fields
	// anyOwned is set when some running job holds openNode.
	anyOwned bool
	// offeredToMove has places in the snapshot's apps.
	offeredToMove []int

	limits map[charge][]limit
	// caps has each one's place in the snapshot.
	caps map[string]int
	// awaited has the limits that a pending job would use up some of.
	awaited map[string]bool
	// licenses are those that are free, and unassigned those that no pending job is counted against yet.
	licenses, unassigned map[string]int64
}

// Build makes the snapshot, with no cluster name, epoch or time.
func Build(c *config.Config, view *command.View, outside Outside) *Result {
	b := &builder{
		Result: &Result{
			Snapshot: &wire.Snapshot{Queues: c.Queues, Policy: c.Policy, Units: wire.Scales{memory: wire.ScaleMiB}, Apps: make([]wire.App, 0, len(view.Jobs))},
			Jobs:     make(map[string]*command.Job, len(view.Jobs)),
		},
		config: c, view: view, outside: outside, cluster: newCluster(c, view), partitions: map[string]command.Fields{},
		limits: map[charge][]limit{}, caps: map[string]int{}, awaited: map[string]bool{}, licenses: map[string]int64{},
	}
	for _, license := range view.Licenses {
		b.licenses[license["LicenseName"]] = license.Int("Free")
	}
	b.unassigned = maps.Clone(b.licenses)
	for _, partition := range view.Partitions {
		b.partitions[partition["PartitionName"]] = partition
	}
	b.addRunning()
	p := newPlacer(b)
	b.addPending(p)
	p.markMovable()
	b.Snapshot.Nodes = b.wireNodes(b.anyOwned)
	return b.Result
}

func (b *builder) newApp(id string, job *command.Job) wire.App {
	// Slurm's priority is mostly age and fair share, which say nothing of what a job is worth to its team.
	return wire.App{ID: id, Queue: b.queueOf(job), User: job.User, Priority: -int64(job.Nice), SubmittedAt: job.Submitted.Time()}
}

// queueOf is "" only while the user cannot be looked up. An outage of the
// directory must not turn a team's jobs into guests, who have no guarantee.
func (b *builder) queueOf(job *command.Job) string {
	account, listed := b.config.AccountOf(job.Account, b.view.Accounting)
	switch {
	case !listed:
		return b.config.DefaultQueue
	case account.Admits(job.User):
		return account.Queue
	case job.User == "":
		return ""
	case len(account.Groups) == 0:
		return b.config.DefaultQueue
	}
	groups, found := b.outside.Groups(job.User)
	switch {
	case !found:
		return ""
	case command.Words(groups).Has(account.Groups...):
		return account.Queue
	}
	return b.config.DefaultQueue
}
