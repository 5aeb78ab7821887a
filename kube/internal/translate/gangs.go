package translate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/kube/internal/jobs"
)

const (
	maxGangSize = math.MaxInt32
	// workloadPatience is how long a new pod is kept out of the snapshot while the
	// object that knows its gang's size has not come through its own watch.
	workloadPatience = 30 * time.Second
)

// members sums up an app's pods.
type members struct {
	// stated is the largest size that one of them states. Once some are bound it is the least
	// that those state, so that a later pod cannot make a gang of pods that started singly.
	stated int64
	// podGroup and workload are the least that any names, so that the pods' order does not matter.
	podGroup, workload string
	// live counts those that are not stopping, and bound those of them that have a node.
	live, bound int64
	// controllers made the pods.
	controllers     []types.UID
	succeeded       int64
	headed, waiting bool
	closeness       closenesses
}

func (m *members) count(pod *Pod, member *Membership) {
	switch isBound := pod.Node != "" && !pod.Stopping(); {
	case isBound && m.bound == 0:
		m.stated, m.bound = member.gangSize, 1
	case isBound:
		m.stated, m.bound = min(m.stated, member.gangSize), m.bound+1
	case m.bound == 0:
		m.stated = max(m.stated, member.gangSize)
	}
	m.podGroup, m.workload = leastID(m.podGroup, member.podGroup), leastID(m.workload, member.workload)
	m.headed, m.waiting = m.headed || member.head, m.waiting || pod.Waiting()
	if !pod.Stopping() {
		m.closeness.add(pod.closeness)
		m.live++
	}
	if member.controller != "" && !slices.Contains(m.controllers, member.controller) {
		m.controllers = append(m.controllers, member.controller)
	}
}

func leastID(a, b string) string { return cmp.Or(min(a, b), max(a, b)) }

// Workloads finds the objects that make and group pods.
type Workloads struct{ byID map[string]*Workload }

// JobsOf returns the jobs whose controllers judge how a pod ends.
func (ws Workloads) JobsOf(member *Membership) (found []*jobs.Job) {
	for _, id := range []string{member.job, member.workload} {
		w := ws.byID[id]
		if w != nil && w.rayJob != "" {
			w = ws.byID[w.rayJob]
		}
		if w != nil && w.Job != nil && !slices.Contains(found, w.Job) {
			found = append(found, w.Job)
		}
	}
	return found
}

// IndexWorkloads also gives each JobSet the size that it has now.
func IndexWorkloads(all []*Workload) Workloads {
	byID, parts := make(map[string]*Workload, len(all)), map[string][]*Workload{}
	for _, w := range all {
		// Volcano and coscheduling may both have a PodGroup of one name.
		if other := byID[w.id]; other == nil || other.size < w.size {
			byID[w.id] = w
		}
		if w.jobSet != "" {
			parts[w.jobSet] = append(parts[w.jobSet], w)
		}
	}
	for _, w := range all {
		if w.parts != nil {
			byID[w.id] = w.withJobs(parts[w.id])
		}
	}
	return Workloads{byID}
}

// awaitsWorkload keeps the first pods of a gang from being served one by one.
func (b *builder) awaitsWorkload(pod *Pod) bool {
	id := cmp.Or(pod.podGroup, pod.workload)
	if id == "" || pod.gangSize > 0 || b.byID[id] != nil {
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
		size := b.gangSize(&app.members)
		// A suspension takes every pod, and so does the freeing of a shared device, so the service must pay for them all.
		if b.sharers[app.ID] != "" || slices.ContainsFunc(b.JobsOf(&Membership{workload: app.workload}), func(job *jobs.Job) bool { return job.Suspends }) {
			size = max(size, app.bound)
		}
		if size > 0 {
			app.MinContainers, b.Gangs[app.ID] = size, size
		}
		if app.waiting {
			b.askCloseness(app)
		}
	}
}

// gangSize is 0 for an app that is no gang.
func (b *builder) gangSize(m *members) int64 {
	job := cmp.Or(b.byID[m.workload], &Workload{})
	size, succeeded := m.stated, m.succeeded
	if group := b.byID[m.podGroup]; size <= 0 && group != nil {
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
	if job.first > 0 && m.bound == 0 {
		expected = min(expected, job.first)
	}
	// Pods that are there anyway, such as a Job's second wave, go together up to the full size.
	return min(size, max(expected, m.live, 1))
}

// advice is for the owner of a Job that counts as a gang without having said so.
func (b *builder) advice(app *app) string {
	job := b.byID[app.workload]
	if job == nil || job.implied == "" || app.stated > 0 || app.ID != job.id || app.MinContainers < 2 {
		return ""
	}
	return fmt.Sprintf("This Job counts as a gang of %d pods that start together or not at all, because %s. "+
		"If its pods are independent tasks, say so: kubectl annotate job %s -n %s %s=1", app.MinContainers, job.implied, job.Name, job.Namespace, GangSizeAnnotation)
}
