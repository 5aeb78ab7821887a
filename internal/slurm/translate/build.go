// Package translate turns a view of Slurm into a snapshot. It does no I/O.
//
// A job is an app, and each of its nodes has one container. A node is listed
// once, however many of Slurm's partitions have it; a pending job's partitions
// only limit the nodes of its requests.
package translate

import (
	"slices"
	"strings"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/internal/slurm/config"
	"github.com/preemptd/preemptd/wire"
)

// The resources that are not generic ones, such as "gpu". Memory is in megabytes.
const (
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

// HoldName is the name of a reservation that IsHold knows as the bridge's.
func HoldName(suffix string) string { return holdPrefix + suffix }

// IsHold reports whether a reservation is the bridge's.
func IsHold(reservation string) bool { return strings.HasPrefix(reservation, holdPrefix) }

// Outside is what a view does not show.
type Outside struct {
	// Groups gives the groups of a user, or false if they cannot be found.
	Groups func(user string) ([]string, bool)
	// SetAside has the jobs that Slurm would not stop, or would not start, a moment ago.
	SetAside map[string]bridge.Setback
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
}

// Build makes the snapshot, with no cluster name, epoch or time.
func Build(c *config.Config, view *command.View, outside Outside) *Result {
	b := &builder{
		Result: &Result{
			Snapshot: &wire.Snapshot{Queues: c.Queues, Policy: c.Policy, Apps: make([]wire.App, 0, len(view.Jobs))},
			Jobs:     make(map[string]*command.Job, len(view.Jobs)),
		},
		config: c, view: view, outside: outside, cluster: newCluster(c, view), partitions: map[string]command.Fields{},
	}
	for _, partition := range view.Partitions {
		b.partitions[partition["PartitionName"]] = partition
	}
	b.addRunning()
	b.addPending()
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
	account, listed := b.config.Accounts[strings.ToLower(job.Account)]
	switch {
	case !listed:
		return b.config.DefaultQueue
	case account.Unlisted(), slices.Contains(account.Users, config.Anyone), slices.Contains(account.Users, job.User):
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
