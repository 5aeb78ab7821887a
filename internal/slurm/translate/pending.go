package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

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

// SubmissionID is that under which a pending job is set aside, with all the other tasks of its array.
func SubmissionID(job *command.Job) string { return strconv.FormatInt(job.Submission(), 10) }

func (b *builder) addPending(p *placer) {
	running := map[command.Number]int64{}
	var singles, arrays []*command.Job
	for _, job := range b.view.Jobs {
		switch {
		case job.Running():
			running[job.Array]++
		case !job.Pending():
		case job.PendingTasks == "":
			singles = append(singles, job)
		default:
			arrays = append(arrays, job)
		}
	}
	// A job that has a hold keeps its turn at a licence.
	slices.SortStableFunc(singles, func(x, y *command.Job) int { return strings.Compare(y.Reservation, x.Reservation) })

	var confined []bridge.Confined
	for _, job := range slices.Concat(singles, arrays) {
		app := b.newApp("", job)
		if app.Queue == "" {
			continue
		}
		d, shown := p.ask(job, app.Queue, running[job.Array])
		if app.Interactive = !job.Batch; d.nodes > 1 {
			app.MinContainers = d.nodes
		}
		for _, id := range b.idsOf(job, shown) {
			if b.Jobs[id] != nil {
				continue
			}
			app.ID, app.Requests = id, slices.Clone(d.requests)
			for i, nodes := range d.allowed {
				confined = append(confined, bridge.Confined{App: id, Request: &app.Requests[i], Nodes: nodes})
			}
			b.Snapshot.Apps, b.Jobs[id] = append(b.Snapshot.Apps, app), job
		}
	}
	bridge.NameNodes(b.nodes, confined, b.outside.Claims, maxLabels)
}

// ask gives a record's requests with their caps, and how many of its tasks are worth showing.
// Slurm names a limit as the reason only for a job that has reached it, so the bridge counts for itself.
func (p *placer) ask(job *command.Job, queue string, tasksRunning int64) (d *demand, shown int) {
	d, limits := p.choosePartitions(job, queue)
	blocked := cmp.Or(p.obstacle(job), d.obstacle)
	var caps []string
	if shown = 1; blocked == "" {
		limits = slices.Concat(limits, p.licenseLimits(job, d))
		if job.MaxTasks > 0 {
			limits = append(limits, limit{name: fmt.Sprintf("%%%d of the array %d", job.MaxTasks, job.Array), left: int64(job.MaxTasks) - tasksRunning})
		}
		setback, setAside := p.outside.SetAside[SubmissionID(job)]
		switch first, capped := exceeded(limits, job, d); {
		case capped:
			limits = []limit{first}
		case !WaitsForRoom(job):
			blocked = "Slurm keeps it pending for the reason " + job.Reason
		case setAside:
			blocked = fmt.Sprintf("%s, so it asks again at %s", setback.Why, setback.Until.UTC().Format(time.RFC3339))
		default:
			shown = tasksShown
		}
		var fits bool
		if caps, fits = p.capsFor(limits, job, d); !fits {
			blocked = "it is under more limits than a snapshot can state"
		}
	}
	for i := range d.requests {
		d.requests[i].Caps, d.requests[i].Blocked = caps, clip(blocked)
	}
	if blocked != "" {
		d.allowed = nil
	}
	return d, shown
}

// obstacle says why no room and no limit would let a job start, or is "".
func (b *builder) obstacle(job *command.Job) string {
	switch {
	case job.Priority == 0:
		return "it is held (" + job.Reason + ")"
	case job.Dependency != "":
		return "it waits for its dependency " + job.Dependency
	case job.Eligible == 0:
		return "Slurm has not yet made it eligible (" + job.Reason + ")"
	case int64(job.Eligible) > b.view.Time.Unix()+1:
		return "it may not begin before " + job.Eligible.Time().Format(time.RFC3339)
	case job.Reservation != "" && !IsHold(job.Reservation):
		return "it waits for its reservation " + job.Reservation
	// No request can say that parts differ in this way, or that nodes must be neighbours.
	case job.Leader != 0:
		return "no room is made for a heterogeneous job"
	case job.Contiguous:
		return "no room is made for a job with --contiguous"
	}
	return ""
}

// choosePartitions matters where a job's partitions have different limits. It keeps
// the job to the first that can hold it and whose limits allow it, and to others like that one.
func (p *placer) choosePartitions(job *command.Job, queue string) (d *demand, limits []limit) {
	var charges []charge
	partitions := map[charge][]string{}
	for name := range strings.SplitSeq(job.Partitions, ",") {
		c := p.chargeOf(job, name)
		if partitions[c] = append(partitions[c], name); len(partitions[c]) == 1 {
			charges = append(charges, c)
		}
	}
	for _, c := range charges {
		next, its := p.demandOf(job, queue, partitions[c]), p.limitsOf(c)
		if _, capped := exceeded(its, job, next); next.fits && !capped {
			return next, its
		} else if d == nil || next.fits && !d.fits {
			d, limits = next, its
		}
	}
	return d, limits
}

func (b *builder) idsOf(job *command.Job, most int) []string {
	if job.PendingTasks == "" {
		return []string{job.ID()}
	}
	var ids []string
	for task := range command.Numbers(job.PendingTasks) {
		if ids = append(ids, command.TaskID(int64(job.Array), task)); len(ids) == most || len(b.Snapshot.Apps) > maxApps {
			break
		}
	}
	return ids
}

func newRequest(id string, job *command.Job, pool string, resources wire.Resources, count int64) wire.Request {
	return wire.Request{
		ID: id, Resources: resources, Count: count, Partition: pool,
		PendingSince: max(job.Submitted, job.Eligible, job.Accrued).Time(),
	}
}
