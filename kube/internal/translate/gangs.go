package translate

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/wire"
)

const (
	maxGangSize = math.MaxInt32
	// workloadPatience is how long a new pod is kept out of the snapshot while the
	// object that knows its gang's size has not come through its own watch.
	workloadPatience = 30 * time.Second
)

// members sums up an app's pods.
type members struct {
	// stated is the largest size that one of them states.
	stated int64
	// podGroup and workload are the least that any names, so that the pods' order does not matter.
	podGroup, workload string
	// live counts those that are not stopping, and started is true if one of those is bound.
	live    int64
	started bool
	// controllers made the pods.
	controllers     []types.UID
	succeeded       int64
	headed, waiting bool
	closeness       closenesses
}

func (m *members) count(pod *Pod, member *Membership) {
	m.stated = max(m.stated, member.gangSize)
	m.podGroup, m.workload = leastID(m.podGroup, member.podGroup), leastID(m.workload, member.workload)
	m.headed, m.waiting = m.headed || member.head, m.waiting || pod.Waiting()
	if !pod.Stopping() {
		m.closeness.add(pod.closeness)
		m.live++
		m.started = m.started || pod.Node != ""
	}
	if member.controller != "" && !slices.Contains(m.controllers, member.controller) {
		m.controllers = append(m.controllers, member.controller)
	}
}

func leastID(a, b string) string { return cmp.Or(min(a, b), max(a, b)) }

func indexWorkloads(all []*Workload) map[string]*Workload {
	byID, jobs := make(map[string]*Workload, len(all)), map[string][]*Workload{}
	for _, w := range all {
		// Volcano and coscheduling may both have a PodGroup of one name.
		if other := byID[w.id]; other == nil || other.size < w.size {
			byID[w.id] = w
		}
		if w.jobSet != "" {
			jobs[w.jobSet] = append(jobs[w.jobSet], w)
		}
	}
	for _, w := range all {
		if w.parts != nil {
			byID[w.id] = w.withJobs(jobs[w.id])
		}
	}
	return byID
}

// awaitsWorkload keeps the first pods of a gang from being served one by one.
func (b *builder) awaitsWorkload(pod *Pod) bool {
	id := cmp.Or(pod.podGroup, pod.workload)
	if id == "" || pod.gangSize > 0 || b.workloads[id] != nil {
		return false
	}
	if b.history.Now.Sub(pod.CreationTimestamp.Time).Abs() < workloadPatience {
		return true
	}
	b.Remarks = append(b.Remarks, Remark{pod, "UnknownJob",
		"preemptd cannot see " + id + ", so it cannot tell from that how many pods must start together."})
	return false
}

func (b *builder) sizeGangs(pods []*Pod) {
	for _, pod := range pods {
		if pod.succeededAt.IsZero() {
			continue
		}
		// A gang's name can be used again, and the pods of an earlier run are not members.
		if app := b.apps[pod.App]; app != nil && (slices.Contains(app.controllers, pod.controller) || pod.succeededAt.After(app.SubmittedAt)) {
			app.succeeded++
		}
	}
	for _, app := range b.apps {
		if size := b.gangSize(&app.members); size > 0 {
			app.MinContainers, b.Gangs[app.ID] = size, size
		}
		if app.waiting {
			b.askCloseness(app)
		}
	}
}

// gangSize is 0 for an app that is no gang.
func (b *builder) gangSize(m *members) int64 {
	job := cmp.Or(b.workloads[m.workload], &Workload{})
	size, succeeded := m.stated, m.succeeded
	if group := b.workloads[m.podGroup]; size <= 0 && group != nil {
		size = group.size
	}
	if size <= 0 {
		if size = min(job.size, maxGangSize); job.countsFinished {
			succeeded = 0
		}
	}
	if size <= 0 {
		return 0
	}
	expected := size - succeeded
	if job.first > 0 && !m.started {
		expected = min(expected, job.first)
	}
	// Pods that are there anyway, such as a Job's second wave, go together up to the full size.
	return min(size, max(expected, m.live, 1))
}

// detachGuardedMembers moves the members of a gang that cannot be evicted into an
// app of their own. The service takes a gang whole or not at all, so otherwise a
// label would stretch one pod's disruption budget over any number of others.
func (b *builder) detachGuardedMembers() {
	allowed := map[string]int64{}
	for _, budget := range b.Snapshot.Budgets {
		allowed[budget.Name] = budget.Allowed
	}
	for _, gang := range slices.Collect(maps.Values(b.apps)) {
		if gang.MinContainers == 0 {
			continue
		}
		members := map[string]int64{}
		for _, c := range gang.Containers {
			members[c.Budget]++
		}
		var guarded, rest []wire.Container
		for _, c := range gang.Containers {
			if c.Protected || c.Budget != "" && members[c.Budget] > allowed[c.Budget] {
				c.Protected = true
				guarded = append(guarded, c)
			} else {
				rest = append(rest, c)
			}
		}
		// A gang that is guarded throughout shields nothing more than its budget does.
		if len(guarded) == 0 || !slices.ContainsFunc(rest, func(c wire.Container) bool { return c.TerminatingSince.IsZero() }) {
			continue
		}
		detached := b.app(gang.ID + "/guarded")
		detached.Queue, detached.User, detached.Priority, detached.SubmittedAt = gang.Queue, gang.User, gang.Priority, gang.SubmittedAt
		detached.Containers, gang.Containers = guarded, rest
		gang.MinContainers = max(gang.MinContainers-int64(len(guarded)), 1)
	}
}
