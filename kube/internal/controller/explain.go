package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/preemptd/preemptd/kube/internal/admission"
	"github.com/preemptd/preemptd/kube/internal/translate"
)

const (
	makingRoom   = "MakingRoom"
	awaitingRoom = "AwaitingRoom"

	remarksPerRound = 25
	// remarkLifetime is well inside the hour for which Kubernetes keeps an Event.
	remarkLifetime = 30 * time.Minute
)

// remarks has the time at which each pod was last told each thing.
type remarks map[remarkKey]time.Time

type remarkKey struct {
	pod   types.UID
	topic string
}

// explain tells pods why they wait, and what is wrong with them.
func (t *term) explain(r *round) {
	// Warnings and evictions have first call on the Events.
	if r.Decision.Policy.ObserveOnly || len(t.events.backlog) > remarksPerRound {
		return
	}
	for _, remark := range t.remarks.due(r, t.news(r), time.Now()) {
		kind := corev1.EventTypeWarning
		if remark.Reason == makingRoom || remark.Reason == awaitingRoom {
			kind = corev1.EventTypeNormal
		}
		t.events.send(reference("Pod", &remark.Pod.ObjectMeta), kind, remark.Reason, remark.Message)
	}
	for _, node := range r.cluster.Nodes {
		key := remarkKey{node.UID, node.Mistake}
		if node.Mistake != "" && t.remarks[key].IsZero() && len(t.events.backlog) <= 2*remarksPerRound {
			t.remarks[key] = time.Now()
			t.events.send(reference("Node", &node.ObjectMeta), corev1.EventTypeWarning, "InvalidAnnotation", node.Mistake)
		}
	}
}

// news is for the pods whose room is held, and those of gangs that were taken back.
func (t *term) news(r *round) (news []translate.Remark) {
	for node, h := range t.holds {
		reason, message := awaitingRoom, "Room is held for this pod on node "+node+". It starts when enough running pods have ended."
		if !h.readyBy.IsZero() {
			message = fmt.Sprintf("Room is held for this pod on node %s. The pods in its way reach their time limit by %s.", node, h.readyBy.UTC().Format(time.RFC3339))
		}
		var last string
		for _, id := range h.victims {
			if w := t.warnings.open[id]; w != nil {
				last = max(last, w.deadline)
			}
		}
		if last != "" {
			reason = makingRoom
			message = fmt.Sprintf("Room is being made for this pod on node %s. Pods to be preempted: %d, the last at %s.", node, len(h.victims), last)
		}
		for i := 0; h.placed && i < len(h.waiting); i++ {
			news = append(news, translate.Remark{Pod: h.waiting[i], Reason: reason, Message: message})
		}
	}
	for _, pod := range r.gated {
		if until, paused := t.paused[pod.App]; paused {
			news = append(news, translate.Remark{Pod: pod, Reason: "AdmissionPaused",
				Message: "This pod's gang did not start whole when it was last admitted. It is tried again at " + until.UTC().Format(time.RFC3339) + "."})
		}
	}
	return news
}

// warnJob tells a pod's Job, once in a while, if it will count the pod's eviction as a failure.
func (t *term) warnJob(ctx context.Context, pod *translate.Pod) {
	id := pod.Namespace + "/" + pod.Job()
	t.mu.Lock()
	_, lately := t.warnedJobs[id]
	if !lately {
		t.warnedJobs[id] = time.Now().Add(remarkLifetime)
	}
	t.mu.Unlock()
	if lately || pod.Job() == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	job, err := t.api.BatchV1().Jobs(pod.Namespace).Get(ctx, pod.Job(), metav1.GetOptions{})
	if err != nil {
		t.Log.Warn("a Job could not be read", "job", id, "error", err)
	} else if !admission.HandlesDisruption(job) {
		about := reference("Job", &job.ObjectMeta)
		about.APIVersion = "batch/v1"
		t.events.send(about, corev1.EventTypeWarning, "PreemptionCountsAsFailure",
			"A pod of this Job is being preempted, and each such pod counts toward backoffLimit. To prevent that, give the Job "+
				"restartPolicy: Never and a podFailurePolicy whose first rule is {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}.")
	}
}

// due picks this round's few remarks and notes them as made. Each request gets
// one before any gets a second, so a job of thousands does not silence the rest.
func (made remarks) due(r *round, news []translate.Remark, now time.Time) []translate.Remark {
	maps.DeleteFunc(made, func(_ remarkKey, at time.Time) bool { return now.Sub(at) > remarkLifetime })
	var due []translate.Remark
	add := func(topic string, remark translate.Remark) {
		key := remarkKey{remark.Pod.UID, topic}
		if _, again := made[key]; again || len(due) == remarksPerRound {
			return
		}
		made[key], due = now, append(due, remark)
	}
	for _, firstOnly := range []bool{true, false} {
		for _, unserved := range r.Decision.Unserved {
			demand := r.Requests[translate.RequestKey{App: unserved.App, Request: unserved.Request}]
			// The scheduler may yet place a pod that it has not tried.
			if demand == nil || !demand.Tried || len(due) == remarksPerRound {
				continue
			}
			message := whyUnserved(unserved, demand.Obstacle)
			// Claims go to the oldest pods, which leaves the newest.
			pods := demand.Pods[max(0, len(demand.Pods)-int(unserved.Count)):]
			if firstOnly {
				pods = pods[:min(1, len(pods))]
			}
			for _, pod := range pods {
				add(string(unserved.Reason), translate.Remark{Pod: pod, Reason: "Unserved", Message: message})
			}
		}
	}
	for _, remark := range slices.Concat(news, r.Remarks) {
		add(remark.Reason, remark)
	}
	return due
}
