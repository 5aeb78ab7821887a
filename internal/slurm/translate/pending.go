package translate

import (
	"slices"
	"strings"

	"github.com/preemptd/preemptd/bridge"
	"github.com/preemptd/preemptd/internal/slurm/command"
	"github.com/preemptd/preemptd/wire"
)

const (
	// tasksShown is how many of an array's pending tasks ask at once. The rest follow as those start.
	tasksShown = 100
	// Past maxApps an array shows one task, so that no user can make the snapshot too large.
	maxApps = 150_000
	// maxLabels is within the service's limit for one node.
	maxLabels = 900
)

// roomReasons are those with which a job may lack nothing but room. The last two
// can be the doing of a hold; nodes that are really out of reach are left out of the request.
var roomReasons = []string{"None", "Priority", "Resources", "ReqNodeNotAvail", "Reservation"}

// WaitsForRoom reports whether Slurm shows no other cause for which a pending job waits.
func WaitsForRoom(job *command.Job) bool {
	return job.Priority != 0 && job.Dependency == "" && slices.Contains(roomReasons, job.Reason)
}

func (b *builder) addPending() {
	// Slurm names a licence or a throttle as the reason only for a job that its scheduler has reached.
	licenses, started := map[string]int64{}, map[command.Number]command.Number{}
	for _, license := range b.view.Licenses {
		licenses[license["LicenseName"]] = license.Int("Free")
	}
	var singles, arrays []*command.Job
	for _, job := range b.view.Jobs {
		switch {
		case job.Running():
			started[job.Array]++
		case !b.mayAsk(job):
		case job.PendingTasks == "":
			singles = append(singles, job)
		default:
			arrays = append(arrays, job)
		}
	}
	// A job that has a hold keeps its turn.
	slices.SortStableFunc(singles, func(x, y *command.Job) int { return strings.Compare(y.Reservation, x.Reservation) })

	p := newPlacer(b)
	var confined []bridge.Confined
	for _, job := range slices.Concat(singles, arrays) {
		var asked *demand
		for _, id := range b.idsOf(job) {
			app := b.newApp(id, job)
			if _, setAside := b.outside.SetAside[id]; setAside || b.Jobs[id] != nil {
				continue
			}
			if app.Queue == "" || job.MaxTasks > 0 && started[job.Array] >= job.MaxTasks || !take(licenses, job.Licenses) {
				break
			}
			started[job.Array]++
			if asked == nil {
				asked = p.demandOf(job, app.Queue)
			}
			if app.Requests = slices.Clone(asked.requests); asked.nodes > 1 {
				app.MinContainers = asked.nodes
			}
			for i, nodes := range asked.allowed {
				confined = append(confined, bridge.Confined{App: id, Request: &app.Requests[i], Nodes: nodes})
			}
			b.Snapshot.Apps, b.Jobs[id] = append(b.Snapshot.Apps, app), job
		}
	}
	bridge.NameNodes(b.nodes, confined, b.outside.Claims, maxLabels)
}

func (b *builder) mayAsk(job *command.Job) bool {
	return job.Pending() && WaitsForRoom(job) && job.Eligible != 0 && int64(job.Eligible) <= b.view.Time.Unix()+1 &&
		(job.Reservation == "" || IsHold(job.Reservation)) &&
		// No request can say that parts differ in this way, or that nodes must be neighbours.
		job.Leader == 0 && !job.Contiguous
}

func (b *builder) idsOf(job *command.Job) []string {
	if job.PendingTasks == "" {
		return []string{job.ID()}
	}
	var ids []string
	for task := range command.Numbers(job.PendingTasks) {
		if ids = append(ids, command.TaskID(int64(job.Array), task)); len(ids) == tasksShown || len(b.Snapshot.Apps) > maxApps {
			break
		}
	}
	return ids
}

// take counts out a job's licences, and reports whether they were all free.
func take(free map[string]int64, wanted string) bool {
	for license := range command.Resources(wanted) {
		if free[license.Name] < license.Count {
			return false
		}
	}
	for license := range command.Resources(wanted) {
		free[license.Name] -= license.Count
	}
	return true
}

func newRequest(id string, job *command.Job, pool string, resources wire.Resources, count int64) wire.Request {
	return wire.Request{
		ID: id, Resources: resources, Count: count, Partition: pool,
		PendingSince: max(job.Submitted, job.Eligible, job.Accrued).Time(),
	}
}
