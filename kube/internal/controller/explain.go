package controller

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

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

// explain tells pods why they wait, and pods, jobs and nodes what is wrong with them.
func (t *term) explain(r *round) {
	if r.Decision.Policy.ObserveOnly {
		return
	}
	for _, w := range r.cluster.Workloads {
		if w.Job != nil && w.Job.Hazard != "" && t.config.Queue(w.Namespace) != "" {
			t.remarkOn(w.Job.Reference, translate.Hazard, w.Job.Hazard)
		}
	}
	for _, node := range r.cluster.Nodes {
		if node.Mistake != "" {
			t.remarkOn(reference("Node", &node.ObjectMeta), "InvalidAnnotation", node.Mistake)
		}
	}
	t.tell(r, t.news(r))
}

func (t *term) remarkOn(about corev1.ObjectReference, reason, message string) {
	if key := (remarkKey{about.UID, message}); t.remarks[key].IsZero() && len(t.events.backlog) <= remarksPerRound/2 {
		t.remarks[key] = time.Now()
		t.events.send(about, corev1.EventTypeWarning, reason, message)
	}
}

func (t *term) tell(r *round, news []translate.Remark) {
	// Warnings and evictions have first call on the Events.
	if len(t.events.backlog) > remarksPerRound {
		return
	}
	for _, remark := range t.remarks.due(r, news, time.Now()) {
		kind := corev1.EventTypeWarning
		if remark.Reason == makingRoom || remark.Reason == awaitingRoom {
			kind = corev1.EventTypeNormal
		}
		t.events.send(reference("Pod", &remark.Pod.ObjectMeta), kind, remark.Reason, remark.Message)
	}
}

// news is for the pods whose room is held, and those of gangs that were taken back.
func (t *term) news(r *round) (news []translate.Remark) {
	for node, h := range t.holds {
		reason, message := awaitingRoom, "Room is held for this pod on node "+node+". It starts when enough running pods have ended."
		if !h.readyBy.IsZero() {
			message = fmt.Sprintf("Room is held for this pod on node %s. The pods in its way reach their time limit by %s.", node, clockTime(h.readyBy))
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
				Message: "This pod's gang did not start whole when it was last admitted. It is tried again at " + clockTime(until) + "."})
		}
	}
	return news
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
	// An owner must hear of these before the pod runs.
	for _, remark := range r.Remarks {
		if remark.Reason == translate.Hazard && len(due) < remarksPerRound/2 {
			add(remark.Reason, remark)
		}
	}
	for _, firstOnly := range []bool{true, false} {
		for _, unserved := range r.Decision.Unserved {
			demand := r.Requests[translate.RequestKey{App: unserved.App, Request: unserved.Request}]
			// The scheduler may yet place a pod that it has not tried.
			if demand == nil || !demand.Tried || len(due) == remarksPerRound {
				continue
			}
			message := whyUnserved(unserved, demand)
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
